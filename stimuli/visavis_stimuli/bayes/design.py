"""The settings that the three experiments share."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, model_validator

from visavis_stimuli.design import MAX_TRIALS, Design, TrainingTrials
from visavis_stimuli.placing import MODELS, TIMING, Place, Placing

Level = TypeVar("Level")


def distinct(levels: list[Level]) -> list[Level]:
    if len(set(levels)) < len(levels):
        raise ValueError("List each value once, and use the repeats for more trials.")
    return levels


Repeats = Annotated[
    int, Field(ge=1, le=100, title="Repeats", description="Of each orientation in each condition.")
]
ImageMs = Annotated[
    int, Field(ge=10, le=10_000, title="Image duration (ms)", description="Shown in whole frames.")
]
Contrasts = Annotated[
    list[Annotated[float, Field(ge=0.02, le=1)]],
    Field(min_length=1, max_length=5),
    AfterValidator(distinct),
]


class ChoiceDesign(Design):
    placing: ClassVar[Placing] = {
        **dict.fromkeys(("gap_ms", "fixation_ms", "mask_ms"), Place(TIMING)),
        "decision_rule": Place(MODELS),
    }

    training_runs: list[TrainingTrials] = Field(
        [8],
        max_length=5,
        title="Practice runs",
        description="The number of trials in each. They give no feedback.",
    )
    # Without a title, the form does not offer them.
    feedback: Literal["none"] = "none"
    answer_during: Literal[False] = False
    training_criterion_percent: Literal[0] = 0
    training_repeats: Literal[0] = 0
    orientation_step_deg: int = Field(
        15,
        ge=1,
        le=90,
        title="Orientation step (°)",
        description="The figure is shown all the way round in these steps. It must divide 360.",
    )
    repeats: Repeats = 10
    gap_ms: int = Field(
        300, ge=0, le=5000, title="Gap (ms)", description="The blank screen before each trial."
    )
    fixation_ms: int = Field(
        500, ge=0, le=5000, title="Fixation (ms)", description="Before the image. 0 skips it."
    )
    image_ms: ImageMs = 500
    mask_ms: int = Field(
        300, ge=0, le=5000, title="Mask (ms)", description="After the image. 0 skips it."
    )
    decision_rule: Literal["probability matching", "MAP"] = Field(
        "probability matching",
        title="The model's decision rule",
        description="Probability matching picks a reading as often as it is believed. "
        "MAP always picks the more probable one.",
    )

    def levels(self) -> dict[str, list[Any]]:
        """The values of each column. Every combination is shown `repeats` times."""
        return {"orientation_deg": list(range(0, 360, self.orientation_step_deg))}

    def test_trials(self) -> int:
        return self.repeats * math.prod(map(len, self.levels().values()))

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if 360 % self.orientation_step_deg:
            raise ValueError(
                f"An orientation step of {self.orientation_step_deg}° does not go evenly round "
                "the circle. It must divide 360, as 10, 15 and 30 do."
            )
        tests = self.test_trials()
        if tests > MAX_TRIALS:
            raise ValueError(
                f"{tests // self.repeats} stimuli × {self.repeats} repeats make {tests} trials, "
                f"and the limit is {MAX_TRIALS}. Use fewer repeats or conditions, or a larger step."
            )
        if self.blocks > tests:
            raise ValueError(f"{tests} trials fill at most {tests} blocks, not {self.blocks}.")
        return self
