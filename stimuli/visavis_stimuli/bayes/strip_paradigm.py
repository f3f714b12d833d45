"""What running the two experiments on strips shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from pydantic import Field

from visavis_stimuli.bayes import strip_picture
from visavis_stimuli.bayes.canvas import IMAGE_PX, grey_level
from visavis_stimuli.bayes.choice_paradigm import (
    HOW_TO_ANSWER,
    SOURCE,
    ChoiceDesignT,
    ChoiceParadigm,
    choice_texts,
    listed,
)
from visavis_stimuli.bayes.design import ChoiceDesign, Contrasts
from visavis_stimuli.bayes.strip_model import USUAL_CONTRAST
from visavis_stimuli.bayes.strip_picture import STRIP_PERIOD, Strips
from visavis_stimuli.paradigm import Column, Conditions, Picture

StripsT = TypeVar("StripsT", bound=Strips)

SHADING_CONTRAST = Column(
    "shading_contrast",
    "Shading contrast",
    "How much lighter and darker the bevels are than the strips, as a share of the strips' "
    "luminance.",
)
TEXTS = {
    "instructions": "You will see a surface made of narrow and wide strips. Say which strips "
    f"seem to stand out towards you: the narrow ones or the wide ones.\n\n{HOW_TO_ANSWER}",
    "question": "Which strips stood out towards you?",
    **choice_texts("Narrow", "Wide"),
    "caption_narrow": "Narrow means this, seen edge on: the narrow strips stand out.",
    "caption_wide": "Wide means this, seen edge on: the wide strips stand out.",
}


class StripDesign(ChoiceDesign):
    shading_contrasts: Contrasts = Field(
        [USUAL_CONTRAST],
        title="Shading contrasts",
        description="Of the bright and dark bevels. The priors are fitted apart for each.",
    )

    def levels(self) -> dict[str, list[Any]]:
        return super().levels() | {"shading_contrast": self.shading_contrasts}


@dataclass(frozen=True, kw_only=True)
class StripParadigm(ChoiceParadigm[ChoiceDesignT, StripsT]):
    source: str = SOURCE
    image_px: int = IMAGE_PX
    background_grey: int = grey_level(strip_picture.BACKGROUND)
    outcome_label: str = "Narrow score"
    mask_description: str = "blurred, thresholded noise"
    choices: tuple[str, ...] = ("narrow", "wide")
    texts: Mapping[str, str] = field(default_factory=TEXTS.copy)

    def draw_mask(self, geometry: StripsT, size_px: int) -> Picture:
        return strip_picture.draw_noise_mask(geometry["mask_seed"], size_px)

    def draw_reading(self, choice: str) -> Picture:
        return strip_picture.draw_relief(choice == "narrow")


def make_strips(conditions: Conditions, mask_seed: int, rng: np.random.Generator) -> Strips:
    return {
        "orientation_deg": conditions["orientation_deg"],
        "shading_contrast": conditions["shading_contrast"],
        "offset": rng.uniform(0, STRIP_PERIOD),
        "mask_seed": mask_seed,
    }


def describe_strips(design: StripDesign, shape: str, lines: str = "") -> str:
    return (
        f"Stimuli were {shape} strips, alternately narrow and wide, in a soft-edged circular "
        "aperture, at a random offset. The bevels between them were alternately bright and dark, "
        f"at a Weber contrast of {listed(design.shading_contrasts)}.{lines} Subjects reported "
        "whether the narrow or the wide strips appeared raised."
    )
