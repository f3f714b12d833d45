"""The parameters of an alignment study, with the paper's first experiment as the default."""

import math
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from visavis_stimuli.alignments.graph import check_neighbours
from visavis_stimuli.alignments.layout import FIELD_PX, min_distance_px, target_spacing_px
from visavis_stimuli.paradigm import MAX_TRIALS, Design, Preset, Published


class AlignmentDesign(Design):
    elements: int = Field(
        200, ge=30, le=2000, title="Elements (N)", description="Patches in each image."
    )
    frequency: float = Field(
        0.077,
        ge=0.02,
        le=0.25,
        title="Frequency (cycles per pixel)",
        description="Of the stripes, in the 496-pixel image. Higher makes smaller patches.",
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
        description="Trials at each length and turning angle: one number for each jitter, "
        "or one for all.",
    )
    turns_deg: list[Annotated[float, Field(ge=0, le=60)]] = Field(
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
    presentation_ms: int = Field(
        0,
        ge=0,
        le=60_000,
        title="Presentation (ms)",
        description="How long the image stays. 0 keeps it until the click.",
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

    def repeats_by_jitter(self) -> dict[float, int]:
        repeats = self.repeats * len(self.jitters_deg) if len(self.repeats) == 1 else self.repeats
        return dict(zip(self.jitters_deg, repeats, strict=True))

    def test_trials(self) -> int:
        return len(self.lengths) * len(self.turns_deg) * sum(self.repeats_by_jitter().values())

    @model_validator(mode="after")
    def _trials_can_be_listed(self) -> Self:
        levels: dict[str, Sequence[float]] = {
            "target lengths": self.lengths,
            "orientation jitters": self.jitters_deg,
            "turning angles": self.turns_deg,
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
                f"Lengths × turning angles × repeats make {self.test_trials()} test trials; "
                f"the limit is {MAX_TRIALS}."
            )
        return self

    @model_validator(mode="after")
    def _arrays_can_be_built(self) -> Self:
        spacing_px = target_spacing_px(self.elements)
        longest = 1 + math.floor(FIELD_PX / spacing_px)
        if max(self.lengths) > longest:
            raise ValueError(
                f"A target of {max(self.lengths)} elements does not fit: it spans "
                f"{(max(self.lengths) - 1) * spacing_px:.0f} pixels in a field of {FIELD_PX}. "
                f"With {self.elements} elements the limit is {longest}."
            )
        # A patch is 4σ wide, which is one period of its stripes.
        gap_px = min_distance_px(self.elements)
        if gap_px * self.frequency < 1:
            most = math.floor(self.elements * (gap_px * self.frequency) ** 2)
            raise ValueError(
                f"{self.elements} patches cannot be packed without overlapping: each is "
                f"{1 / self.frequency:.1f} pixels wide and they may lie {gap_px:.1f} apart. "
                f"The limit at this frequency is {most} elements; or raise the frequency to "
                f"{math.ceil(1000 / gap_px) / 1000:g}."
            )
        return self

    @model_validator(mode="after")
    def _trials_can_be_run(self) -> Self:
        if self.mask_ms and not self.presentation_ms:
            raise ValueError("A mask needs a timed image: set a presentation time, or no mask.")
        check_neighbours(self.neighbours)
        return self


PRESETS = (
    Preset(
        "alignments-200",
        "Alignments among 200 elements",
        AlignmentDesign(sequences=4),
        built_in="at start",
        published=Published(subjects=12, rate=0.65, mean_rt_s=11.8),
    ),
    Preset(
        "alignments-100",
        "Alignments among 100 elements",
        AlignmentDesign(elements=100, frequency=0.12),
        built_in="at start",
        published=Published(subjects=10, rate=0.80, mean_rt_s=6.7),
    ),
    Preset(
        "alignments-600",
        "Alignments among 600 elements",
        AlignmentDesign(elements=600, frequency=0.12),
        built_in="at start",
        published=Published(subjects=10, rate=0.69, mean_rt_s=6.8),
    ),
    Preset(
        "alignments-curved",
        "Curved paths",
        AlignmentDesign(
            lengths=[6, 9, 12], jitters_deg=[0, 15, 30], repeats=[3], turns_deg=[0, 15, 30, 45, 60]
        ),
    ),
    Preset(
        "alignments-brief",
        "Alignments shown briefly, then masked",
        AlignmentDesign(presentation_ms=200, mask_ms=300),
    ),
    Preset(
        "alignments-jittered",
        "Alignments with jittered positions",
        AlignmentDesign(position_jitter=0.15, spacing_jitter=0.25),
    ),
)
