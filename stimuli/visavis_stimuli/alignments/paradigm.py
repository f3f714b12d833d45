"""The alignment experiment: find a line of Gabor patches among randomly oriented ones."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.alignments.arrays import Geometry, make_array, orientations, positions
from visavis_stimuli.alignments.design import PRESETS, AlignmentDesign
from visavis_stimuli.alignments.detector import Detection, detect
from visavis_stimuli.alignments.gabor import draw_patches
from visavis_stimuli.alignments.graph import build_graph
from visavis_stimuli.alignments.hiding import hiding_checks
from visavis_stimuli.alignments.layout import IMAGE_PX, min_distance_px
from visavis_stimuli.alignments.nfa import Floats, chain_log10_nfa
from visavis_stimuli.alignments.simulation import simulate_subject
from visavis_stimuli.alignments.wording import TEXTS, describe_design
from visavis_stimuli.fitted_model import Columns
from visavis_stimuli.paradigm import (
    MODEL,
    Answer,
    Check,
    Column,
    Conditions,
    Curve,
    Illustration,
    Layer,
    Observer,
    Paradigm,
    Picture,
    Reply,
    Stimulus,
    Task,
    Timing,
    View,
    click,
)

FIXATION_MS = 500
EASY_LOG10_NFA = -4
# With more jitter than this, a target's orientations say too little to learn the task from.
MAX_TRAINING_JITTER_DEG = 45


class Alignments(Paradigm[AlignmentDesign, Geometry]):
    def test_conditions(self, design: AlignmentDesign) -> list[Conditions]:
        return [
            {"n": n, "jitter_deg": jitter_deg, "turn_deg": turn_deg}
            for n, turn_deg in product(design.lengths, design.turns_deg)
            for jitter_deg, repeats in design.repeats_by_jitter().items()
            for _ in range(repeats)
        ]

    def training_conditions(
        self, design: AlignmentDesign, count: int, rng: np.random.Generator
    ) -> list[Conditions]:
        return [_conditions_at(design, hardness) for hardness in np.linspace(0, 1, count)]

    def make_stimulus(
        self, design: AlignmentDesign, conditions: Conditions, rng: np.random.Generator
    ) -> Stimulus[Geometry]:
        geometry = make_array(
            design, conditions["n"], conditions["jitter_deg"], conditions["turn_deg"], rng
        )
        path = geometry["path"]
        xy, theta = positions(geometry)[path], orientations(geometry)[path]
        log10_nfa = round(chain_log10_nfa(xy, theta, design.elements, design.neighbours), 6)
        return Stimulus(
            geometry, {**conditions, "target_log10_nfa": log10_nfa, "elements": design.elements}
        )

    def draw(self, geometry: Geometry, size_px: int) -> Picture:
        return draw_patches(
            positions(geometry), orientations(geometry), geometry["frequency"], size_px
        )

    def draw_mask(self, geometry: Geometry, size_px: int) -> Picture:
        mask = geometry["mask"]
        return draw_patches(positions(mask), orientations(mask), geometry["frequency"], size_px)

    def task(self, design: AlignmentDesign) -> Task:
        return click(_timing(design))

    def wording(self, design: AlignmentDesign) -> Mapping[str, str]:
        texts = dict(TEXTS)
        timed = texts.pop("instructions_timed")
        return texts | ({"instructions": timed} if design.presentation_ms else {})

    def score(self, geometry: Geometry, answer: Answer) -> bool:
        if answer.x is None or answer.y is None:
            return False
        dx, dy = (positions(geometry) - (answer.x, answer.y)).T
        return int(np.hypot(dx, dy).argmin()) in geometry["path"]

    def elements(self, geometry: Geometry) -> dict[str, Any]:
        return {"x": geometry["x"], "y": geometry["y"], "theta_deg": geometry["theta_deg"]}

    def observers(self, design: AlignmentDesign) -> Mapping[str, Observer]:
        def observe(view: View) -> Reply:
            seen = cast(Geometry, view.elements[0])
            pick = _detect(design, seen).pick
            return None if pick is None else (seen["x"][pick], seen["y"][pick])

        return {MODEL: observe}

    def simulate(
        self,
        design: AlignmentDesign,
        stimuli: Sequence[Stimulus[Geometry]],
        rng: np.random.Generator,
    ) -> list[tuple[Answer, float]]:
        return simulate_subject(design, stimuli, rng)

    def illustrations(self, design: AlignmentDesign) -> list[Illustration]:
        rng = np.random.default_rng(1)
        easy, harder = (
            self.make_stimulus(design, _conditions_at(design, hardness), rng).geometry
            for hardness in (0, 0.6)
        )
        easy_image = self.draw(easy, IMAGE_PX)
        return [
            Illustration(easy_image, "caption_plain"),
            Illustration(easy_image, "caption_marked", self.target(easy)),
            Illustration(self.draw(harder, IMAGE_PX), "caption_harder", self.target(harder)),
        ]

    def geometry_table(self, geometry: Geometry) -> dict[str, list[Any]]:
        path = set(geometry["path"])
        return {
            "x": geometry["x"],
            "y": geometry["y"],
            "theta_deg": geometry["theta_deg"],
            "on_path": [int(index in path) for index in range(len(geometry["x"]))],
        }

    def describe(self, design: AlignmentDesign) -> str:
        return describe_design(design, _timing(design))

    def target(self, geometry: Geometry) -> Layer:
        return Layer("Target", "target", rings=_rings(geometry, geometry["path"], 0.6))

    def model_layers(self, design: AlignmentDesign, geometry: Geometry) -> list[Layer]:
        xy = positions(geometry)
        graph = build_graph(xy, orientations(geometry), design.neighbours)
        edges = np.column_stack([graph.tail, graph.head])[np.isfinite(graph.omega)]
        links = graph.xy[np.unique(np.sort(edges), axis=0)].reshape(-1, 4)
        layers = [Layer("Neighbour graph", "structure", lines=links.tolist())]
        found = _detect(design, geometry)
        if found.pick is not None:
            chain = xy[found.chain]
            layers.append(
                Layer(
                    f"Model's chain: log₁₀ NFA {found.log10_nfa:.2f}",
                    "model",
                    rings=_rings(geometry, [found.pick], 0.4),
                    lines=np.hstack([chain[:-1], chain[1:]]).tolist(),
                )
            )
        return layers

    def chance(self, trials: Columns) -> Floats | None:
        n, elements = _numbers(trials, "n"), _numbers(trials, "elements")
        if n is None or elements is None or not ((n > 0) & (n < elements)).all():
            return None
        return n / elements

    def easiest(self, trials: Columns) -> NDArray[np.bool_] | None:
        log10_nfa = _numbers(trials, "target_log10_nfa")
        return None if log10_nfa is None else log10_nfa < EASY_LOG10_NFA

    def checks(
        self,
        design: AlignmentDesign,
        stimuli: Sequence[Stimulus[Geometry]],
        rng: np.random.Generator,
    ) -> list[Check]:
        return hiding_checks(design, [stimulus.geometry for stimulus in stimuli], rng)


def _timing(design: AlignmentDesign) -> Timing:
    return Timing(
        fixation_ms=FIXATION_MS if design.presentation_ms else 0,
        image_ms=design.presentation_ms,
        mask_ms=design.mask_ms,
    )


def _detect(design: AlignmentDesign, geometry: Geometry) -> Detection:
    return detect(positions(geometry), orientations(geometry), design.neighbours)


def _conditions_at(design: AlignmentDesign, hardness: float) -> Conditions:
    """From the design's easiest levels at 0 to its hardest at 1."""
    jitters = [jitter for jitter in design.jitters_deg if jitter <= MAX_TRAINING_JITTER_DEG]
    easy_to_hard: dict[str, Sequence[float]] = {
        "n": sorted(design.lengths, reverse=True),
        "jitter_deg": sorted(jitters) or [min(design.jitters_deg)],
        "turn_deg": sorted(design.turns_deg),
    }
    return {
        name: levels[round(hardness * (len(levels) - 1))] for name, levels in easy_to_hard.items()
    }


def _rings(geometry: Geometry, indices: list[int], of_min_distance: float) -> list[list[float]]:
    radius = round(of_min_distance * min_distance_px(len(geometry["x"])), 1)
    return [[geometry["x"][index], geometry["y"][index], radius] for index in indices]


def _numbers(trials: Columns, name: str) -> Floats | None:
    """A user's table may lack the column, or hold text in it."""
    usable = name in trials and np.issubdtype(trials[name].dtype, np.number)
    return trials[name].astype(np.float64) if usable else None


PARADIGM = Alignments(
    name="alignments",
    title="Alignments in Gabor arrays",
    source="Blusseau, Carboni, Maiche, Morel and Grompone von Gioi, “Measuring the visual salience "
    "of alignments by their non-accidentalness”, Vision Research, doi 10.1016/j.visres.2015.08.014",
    version=1,
    design_type=AlignmentDesign,
    presets=PRESETS,
    image_px=IMAGE_PX,
    background_grey=128,
    outcome_label="Detection rate",
    columns=(
        Column("n", "Target length", "The number of elements in the target."),
        Column(
            "jitter_deg",
            "Orientation jitter",
            "Each target element is turned from the path by a uniform angle of up to this much "
            "either way.",
            "deg",
        ),
        Column(
            "target_log10_nfa",
            "Target's log₁₀ NFA",
            "The base-10 logarithm of the number of false alarms (NFA) of the target's own "
            "elements, whether or not the detector finds them. Lower is less likely by accident; "
            "below 0 is significant.",
        ),
        Column(
            "turn_deg",
            "Turning angle",
            "The size of the path's turn at each inner element, left or right at random.",
            "deg",
        ),
        Column("elements", "Elements", "The number of patches in the image, target included."),
    ),
    curves=(Curve("jitter_deg"), Curve("n"), Curve("turn_deg"), Curve("target_log10_nfa", bins=10)),
    condition_columns=("n", "jitter_deg", "turn_deg"),
    difficulty_column="target_log10_nfa",
)
