"""The parameters of an alignment study, with the paper's first experiment as the default."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import Field, PlainValidator, TypeAdapter, model_validator

from visavis_stimuli.alignments.displays import DISPLAYS, GRID, Display
from visavis_stimuli.alignments.graph import check_neighbours
from visavis_stimuli.alignments.grid import MAX_PATCH_CELLS, cell_px, longest_grid_path
from visavis_stimuli.alignments.layout import FIELD_PX, min_distance_px, target_spacing_px
from visavis_stimuli.paradigm import (
    MAX_TRIALS,
    Design,
    Task,
    Timing,
    click,
    places,
    two_intervals,
    yes_no,
)
from visavis_stimuli.placing import MODELS, STIMULI, TIMING, Place, Placing

FIXATION_MS = 500
MAX_FREQUENCY = 0.25
TILTS_DEG = {"snake": 0, "ladder": 90}
NumberT = TypeVar("NumberT", int, float)


def _one_or_several(kind: type, **bounds: Any) -> PlainValidator:
    """A number, or a list of them. A list of one is kept as its number, so that they are equal."""
    number: Any = Annotated[kind, Field(allow_inf_nan=False, **bounds)]
    numbers: Any = Annotated[list[number], Field(min_length=1, max_length=20)]
    one, several = TypeAdapter(number), TypeAdapter(numbers)

    def checked(given: object) -> object:
        if not isinstance(given, list):
            return one.validate_python(given)
        return checked(given[0]) if len(given) == 1 else several.validate_python(given)

    return PlainValidator(checked)


def _listed(levels: NumberT | list[NumberT]) -> list[NumberT]:
    return levels if isinstance(levels, list) else [levels]


class AlignmentDesign(Design):
    placing: ClassVar[Placing] = {
        **dict.fromkeys(("layout", "frequency", "contrast", "contours"), Place(STIMULI)),
        **dict.fromkeys(
            ("position_jitter", "spacing_jitter"), Place(STIMULI, when=("layout", "scattered"))
        ),
        **dict.fromkeys(("gap_ms", "fixation_ms"), Place(TIMING)),
        "between_ms": Place(TIMING, when=("task", "intervals")),
        "answer_during": Place(TIMING, unless=("presentation_ms", "0")),
        "mask_ms": Place(unless=("presentation_ms", "0")),
        "neighbours": Place(MODELS),
    }

    task: Literal["click", "yes/no", "intervals", "places"] = Field(
        "click",
        title="Task",
        description="Click on the target; say whether there is one; or say which of two images "
        "has it, shown in turn or side by side.",
    )
    layout: Literal["scattered", "grid"] = Field(
        "scattered",
        title="Layout",
        description="Scattered as by Blusseau et al., or one patch in each cell of a grid as by "
        "Field, Hayes and Hess.",
    )
    elements: Annotated[int | list[int], _one_or_several(int, ge=30, le=2000)] = Field(
        200, title="Elements (N)", description="Patches in each image: one number or several."
    )
    frequency: float = Field(
        0.077,
        ge=0.02,
        le=MAX_FREQUENCY,
        title="Frequency (cycles per pixel)",
        description="Of the stripes, in the native image. Higher makes smaller patches.",
    )
    contrast: Annotated[float | list[float], _one_or_several(float, ge=0.02, le=1)] = Field(
        1.0, title="Contrast", description="Of every patch, up to 1: one number or several."
    )
    contours: list[Literal["snake", "ladder"]] = Field(
        ["snake"],
        min_length=1,
        max_length=2,
        title="Contours",
        description="snake (elements along the path), ladder (across it), or both.",
    )
    lengths: list[Annotated[int, Field(ge=3, le=20)]] = Field(
        [4, 5, 6, 7, 8, 9],
        min_length=1,
        max_length=18,
        title="Target lengths (n)",
        description="Elements in the target.",
    )
    jitters_deg: list[Annotated[float, Field(ge=0, le=90)]] = Field(
        [9.0, 15.0, 22.5, 30.0, 45.0, 90.0],
        min_length=1,
        max_length=20,
        title="Orientation jitters (degrees)",
        description="Each target element is turned from the path by up to this much either way.",
    )
    repeats: list[Annotated[int, Field(ge=1, le=MAX_TRIALS)]] = Field(
        [4, 4, 4, 4, 4, 1],
        min_length=1,
        max_length=20,
        title="Repeats",
        description="Trials at each combination of the other levels: one number for each jitter, "
        "or one for all.",
    )
    turns_deg: list[Annotated[float, Field(ge=0, le=90)]] = Field(
        [0.0],
        min_length=1,
        max_length=20,
        title="Turning angles (degrees)",
        description="The path turns by this much at each inner element, left or right. "
        "0 is straight.",
    )
    position_jitter: float = Field(
        0,
        ge=0,
        le=0.5,
        title="Position jitter",
        description="Moves each target element across the path by up to this fraction of the "
        "spacing.",
    )
    spacing_jitter: float = Field(
        0,
        ge=0,
        le=0.35,
        title="Spacing jitter",
        description="Makes each step along the path longer or shorter by up to this fraction.",
    )
    gap_ms: int = Field(
        500, ge=100, le=10_000, title="Gap (ms)", description="The grey before each trial."
    )
    fixation_ms: int | None = Field(
        None,
        ge=0,
        le=10_000,
        title="Fixation (ms)",
        description=f"A cross before each trial. Left empty, it is {FIXATION_MS} before a timed "
        "image, and otherwise none.",
    )
    presentation_ms: Annotated[int | list[int], _one_or_several(int, ge=0, le=60_000)] = Field(
        0,
        title="Presentation (ms)",
        description="How long the image stays: one number or several. 0 keeps it until the answer.",
    )
    between_ms: int = Field(
        500,
        ge=50,
        le=10_000,
        title="Between intervals (ms)",
        description="The grey between two images shown in turn.",
    )
    mask_ms: int = Field(
        0,
        ge=0,
        le=10_000,
        title="Mask (ms)",
        description="How long an array with no target follows a timed image. 0 is no mask.",
    )
    neighbours: int = Field(
        6, ge=4, le=6, title="Model's neighbours (K)", description="6 as in the paper, or 4."
    )

    @property
    def display(self) -> Display:
        return DISPLAYS[self.layout]

    @property
    def element_counts(self) -> list[int]:
        return _listed(self.elements)

    @property
    def contrasts(self) -> list[float]:
        return _listed(self.contrast)

    @property
    def presentations_ms(self) -> list[int]:
        return _listed(self.presentation_ms)

    @property
    def tilts_deg(self) -> list[int]:
        return [TILTS_DEG[contour] for contour in self.contours]

    @property
    def timing(self) -> Timing:
        usual_fixation_ms = FIXATION_MS if self.presentation_ms else 0
        shown_ms = self.presentation_ms
        return Timing(
            gap_ms=self.gap_ms,
            fixation_ms=usual_fixation_ms if self.fixation_ms is None else self.fixation_ms,
            image_ms="presentation_ms" if isinstance(shown_ms, list) else shown_ms,
            mask_ms=self.mask_ms,
            between_ms=self.between_ms,
        )

    @property
    def trial(self) -> Task:
        if self.task == "places":
            return places(2, self.timing)
        return {"click": click, "yes/no": yes_no, "intervals": two_intervals}[self.task](
            self.timing
        )

    def crossed_levels(self) -> dict[str, Sequence[float]]:
        """By column: all that is crossed with jitter. A study has only the columns it needs."""
        levels: dict[str, Sequence[float]] = {"n": self.lengths, "turn_deg": self.turns_deg}
        if isinstance(self.elements, list):
            levels["elements"] = self.elements
        if "ladder" in self.contours:
            levels["tilt_deg"] = self.tilts_deg
        if self.contrast != 1:
            levels["patch_contrast"] = self.contrasts
        if isinstance(self.presentation_ms, list):
            levels["presentation_ms"] = self.presentation_ms
        return levels

    def repeats_by_jitter(self) -> dict[float, int]:
        repeats = self.repeats * len(self.jitters_deg) if len(self.repeats) == 1 else self.repeats
        return dict(zip(self.jitters_deg, repeats, strict=True))

    def test_trials(self) -> int:
        cells = math.prod(map(len, self.crossed_levels().values()))
        return cells * sum(self.repeats_by_jitter().values())

    @model_validator(mode="after")
    def _trials_can_be_listed(self) -> Self:
        levels: dict[str, Sequence[float]] = {
            "target lengths": self.lengths,
            "orientation jitters": self.jitters_deg,
            "turning angles": self.turns_deg,
            "numbers of elements": self.element_counts,
            "contours": self.tilts_deg,
            "contrasts": self.contrasts,
            "presentation times": self.presentations_ms,
        }
        for name, values in levels.items():
            if len(set(values)) < len(values):
                raise ValueError(f"The {name} list a value twice. Use repeats for more trials.")
        if len(self.repeats) not in (1, len(self.jitters_deg)):
            raise ValueError(
                f"There are {len(self.jitters_deg)} orientation jitters but {len(self.repeats)} "
                "numbers of repeats. Give one for each jitter, or one for all."
            )
        if self.test_trials() > MAX_TRIALS:
            raise ValueError(
                f"All combinations of the levels, with their repeats, make {self.test_trials()} "
                f"test trials; the limit is {MAX_TRIALS}."
            )
        return self

    @model_validator(mode="after")
    def _arrays_can_be_built(self) -> Self:
        if self.display is GRID and (self.position_jitter or self.spacing_jitter):
            raise ValueError(
                "Position and spacing jitter are for the scattered layout. Set both to 0 for a "
                "grid, whose paths have their own irregularity."
            )
        check = _check_grid if self.display is GRID else _check_scattered
        for elements in self.element_counts:
            check(elements, max(self.lengths), self.frequency)
        return self

    @model_validator(mode="after")
    def _trials_can_be_run(self) -> Self:
        if self.presentation_ms and 0 in self.presentations_ms:
            raise ValueError(
                "A presentation time of 0 keeps the image until the answer, and cannot be one of "
                "several. Give times above 0, or 0 alone."
            )
        _ = self.trial  # It refuses a mask, or two intervals, with no presentation time.
        check_neighbours(self.neighbours)
        return self


def _check_scattered(elements: int, length: int, frequency: float) -> None:
    spacing_px = target_spacing_px(elements)
    longest = 1 + math.floor(FIELD_PX / spacing_px)
    if length > longest:
        raise ValueError(
            f"A target of {length} elements does not fit: it spans "
            f"{(length - 1) * spacing_px:.0f} pixels in a field of {FIELD_PX}. "
            f"With {elements} elements the limit is {longest}."
        )
    # A patch is 4σ wide, which is one period of its stripes.
    gap_px = min_distance_px(elements)
    if gap_px * frequency < 1:
        most = math.floor(elements * (gap_px * frequency) ** 2)
        raise ValueError(
            f"{elements} patches cannot be packed without overlapping: each is "
            f"{1 / frequency:.1f} pixels wide and they may lie {gap_px:.1f} apart. "
            f"The limit at this frequency is {most} elements; or raise the frequency to "
            f"{math.ceil(1000 / gap_px) / 1000:g}."
        )


def _check_grid(elements: int, length: int, frequency: float) -> None:
    side = math.isqrt(elements)
    if side**2 != elements:
        raise ValueError(
            f"A grid needs a square number of elements, such as {(side + 1) ** 2}, not {elements}. "
            "Field, Hayes and Hess had 256."
        )
    if length > (longest := longest_grid_path(elements)):
        raise ValueError(
            f"A target of {length} elements does not fit a grid of {side} × {side}: "
            f"the limit is {longest}."
        )
    width_px, room_px = 4 * GRID.sigma_px(frequency), MAX_PATCH_CELLS * cell_px(elements)
    if width_px > room_px:
        needed = math.ceil(round(1000 * frequency * width_px / room_px, 6)) / 1000
        other_way = f", or raise the frequency to {needed:g}" if needed <= MAX_FREQUENCY else ""
        raise ValueError(
            f"Patches are {width_px:.1f} pixels wide, and in a grid of {side} × {side} the limit "
            f"is {room_px:.1f}, half a cell. Use fewer elements{other_way}."
        )
