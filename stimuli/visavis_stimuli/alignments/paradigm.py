"""The alignment experiment: find a line of Gabor patches among randomly oriented ones."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.alignments.arrays import (
    Geometry,
    array_for,
    draw_array,
    orientations,
    pictures_of,
    positions,
    without_target,
)
from visavis_stimuli.alignments.columns import COLUMNS, CONDITION_COLUMNS, CURVES
from visavis_stimuli.alignments.conditions import conditions_at, plan_tests, plan_training
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.foils import foil_checks
from visavis_stimuli.alignments.graph import build_graph
from visavis_stimuli.alignments.hiding import hiding_checks
from visavis_stimuli.alignments.layout import IMAGE_PX, min_distance_px
from visavis_stimuli.alignments.methods import describe_design
from visavis_stimuli.alignments.nfa import chain_log10_nfa
from visavis_stimuli.alignments.observer import best_chain, log10_searches, observe
from visavis_stimuli.alignments.presets import PRESETS
from visavis_stimuli.alignments.rivals import RIVALS
from visavis_stimuli.alignments.simulation import simulate_subject, typical_answer_ms
from visavis_stimuli.alignments.wording import texts_for
from visavis_stimuli.array_types import Floats
from visavis_stimuli.fitted_model import Columns
from visavis_stimuli.paradigm import (
    MODEL,
    Answer,
    Check,
    Conditions,
    Illustration,
    Layer,
    Observer,
    Paradigm,
    Picture,
    Stimulus,
    Task,
)

EASY_LOG10_NFA = -4


class Alignments(Paradigm[AlignmentDesign, Geometry]):
    def test_conditions(self, design: AlignmentDesign) -> list[Conditions]:
        return plan_tests(design)

    def plan(
        self, design: AlignmentDesign, seed: int, number: int, rng: np.random.Generator
    ) -> tuple[Iterator[Conditions], list[Conditions]]:
        """Every other sequence swaps the right answers, so that no cell leans to one of them."""
        training, tests = super().plan(design, seed, number, rng)
        if (choices := design.trial.choices) and number % 2 == 0:
            other = dict(zip(choices, reversed(choices), strict=True))
            tests = [each | {"answer": other[each["answer"]]} for each in tests]
        return training, tests

    def training_conditions(
        self, design: AlignmentDesign, count: int, rng: np.random.Generator
    ) -> list[Conditions]:
        return plan_training(design, count, rng)

    def make_stimulus(
        self, design: AlignmentDesign, conditions: Conditions, rng: np.random.Generator
    ) -> Stimulus[Geometry]:
        """Every trial starts with a target, and its conditions describe that one even if it is
        then taken out. So each level of each has trials with and without a target alike."""
        geometry = array_for(design, conditions, rng)
        conditions = conditions | {
            "target_log10_nfa": _target_log10_nfa(design, geometry, conditions.get("tilt_deg", 0)),
            "elements": len(geometry["x"]),
        }
        answer = conditions.pop("answer", None)
        if design.task == "yes/no":
            conditions["target_present"] = int(answer == "yes")
            geometry = geometry if answer == "yes" else without_target(geometry, rng)
        elif design.task != "click":
            geometry["foil"] = {
                "theta_deg": without_target(geometry, rng)["theta_deg"],
                "is_first": answer == design.trial.choices[1],
            }
        return Stimulus(geometry, conditions, answer)

    def pictures(self, geometry: Geometry) -> Sequence[Geometry]:
        return pictures_of(geometry)

    def picture_px(self, design: AlignmentDesign) -> tuple[int, int]:
        return design.display.image_px, design.display.image_px

    def draw(self, geometry: Geometry, size_px: int) -> Picture:
        return draw_array(geometry, size_px)

    def draw_mask(self, geometry: Geometry, size_px: int) -> Picture:
        return draw_array({**geometry, **geometry["mask"]}, size_px)

    def task(self, design: AlignmentDesign) -> Task:
        return design.trial

    def answer_ms(self, design: AlignmentDesign) -> float:
        return typical_answer_ms(design)

    def wording(self, design: AlignmentDesign) -> Mapping[str, str]:
        return texts_for(design)

    def score(self, geometry: Geometry, answer: Answer) -> bool:
        if answer.x is None or answer.y is None:
            return False
        dx = np.fromiter(geometry["x"], float) - answer.x
        dy = np.fromiter(geometry["y"], float) - answer.y
        return int((dx * dx + dy * dy).argmin()) in geometry["path"]

    def elements(self, geometry: Geometry) -> dict[str, Any]:
        return {"x": geometry["x"], "y": geometry["y"], "theta_deg": geometry["theta_deg"]}

    def observers(self, design: AlignmentDesign) -> Mapping[str, Observer]:
        return {MODEL: partial(observe, design)}

    def simulate(
        self,
        design: AlignmentDesign,
        stimuli: Sequence[Stimulus[Geometry]],
        rng: np.random.Generator,
    ) -> list[tuple[Answer, float]]:
        return simulate_subject(design, stimuli, rng)

    def illustrations(self, design: AlignmentDesign) -> list[Illustration]:
        rng, size_px = np.random.default_rng(1), design.display.image_px

        def marked(geometry: Geometry, caption_key: str) -> Illustration:
            return Illustration(self.draw(geometry, size_px), caption_key, self.target(geometry))

        easy, harder = (array_for(design, conditions_at(design, at), rng) for at in (0, 0.6))
        shown = [
            Illustration(self.draw(easy, size_px), "caption_plain"),
            marked(easy, "caption_marked"),
            marked(harder, "caption_harder"),
        ]
        if len(design.contours) > 1:
            ladder = array_for(design, conditions_at(design, 0, contour=1), rng)
            shown.append(marked(ladder, "caption_ladder"))
        if design.task != "click":
            shown.append(marked(without_target(easy, rng), "caption_absent"))
        return shown

    def geometry_table(self, geometry: Geometry) -> dict[str, list[Any]]:
        path = set(geometry["path"])
        return {
            "x": geometry["x"],
            "y": geometry["y"],
            "theta_deg": geometry["theta_deg"],
            "on_path": [int(index in path) for index in range(len(geometry["x"]))],
        }

    def describe(self, design: AlignmentDesign) -> str:
        return describe_design(design)

    def target(self, geometry: Geometry) -> Layer | None:
        rings = _rings(geometry, geometry["path"], 0.6)
        return Layer("Target", "target", rings=rings) if rings else None

    def model_layers(self, design: AlignmentDesign, geometry: Geometry) -> list[Layer]:
        xy = positions(geometry)
        found, theta = best_chain(design, geometry)
        graph = build_graph(xy, theta, design.neighbours)
        edges = np.column_stack([graph.tail, graph.head])[np.isfinite(graph.omega)]
        links = graph.xy[np.unique(np.sort(edges), axis=0)].reshape(-1, 4)
        layers = [Layer("Neighbour graph", "structure", lines=links.tolist())]
        if found.pick is not None:
            chain = xy[found.chain]
            layers.append(
                Layer(
                    f"Model's chain: log₁₀ NFA {found.log10_nfa:.2f}",
                    "model",
                    rings=_rings(geometry, [found.pick] if design.task == "click" else [], 0.4),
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
        if log10_nfa is None:
            return None
        easy = log10_nfa < EASY_LOG10_NFA
        # An NFA knows nothing of these, which make a trial hard for people.
        for name in ("presentation_ms", "patch_contrast"):
            if (levels := _numbers(trials, name)) is not None:
                easy &= levels == levels.max(initial=0)
        for name, easy_level in (("target_present", 1), ("tilt_deg", 0)):
            if (levels := _numbers(trials, name)) is not None:
                easy &= levels == easy_level
        return easy

    def checks(
        self,
        design: AlignmentDesign,
        stimuli: Sequence[Stimulus[Geometry]],
        rng: np.random.Generator,
    ) -> list[Check]:
        if design.task != "click":
            return foil_checks(design, [stimulus.geometry for stimulus in stimuli])
        return hiding_checks(design, [stimulus.geometry for stimulus in stimuli], rng)


def _target_log10_nfa(design: AlignmentDesign, geometry: Geometry, tilt_deg: float) -> float:
    path = geometry["path"]
    xy, theta = positions(geometry)[path], orientations(geometry)[path] - math.radians(tilt_deg)
    log10_nfa = chain_log10_nfa(xy, theta, len(geometry["x"]), design.neighbours)
    return round(log10_nfa + log10_searches(design), 6)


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
    columns=COLUMNS,
    curves=CURVES,
    condition_columns=CONDITION_COLUMNS,
    difficulty_column="target_log10_nfa",
    prefers_sole_condition=True,
    rivals=RIVALS,
)
