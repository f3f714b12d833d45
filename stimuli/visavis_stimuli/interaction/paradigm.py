"""The experiment on the interaction of priors (Figures 1.11 and 1.12 of the chapter)."""

from typing import Any

import numpy as np
from pydantic import Field

from visavis_stimuli.bayes.choice_paradigm import ORIENTATION, listed
from visavis_stimuli.bayes.design import Contrasts
from visavis_stimuli.bayes.strip_model import USUAL_CONTRAST
from visavis_stimuli.bayes.strip_paradigm import (
    SHADING_CONTRAST,
    StripDesign,
    StripParadigm,
    describe_strips,
    make_strips,
)
from visavis_stimuli.bayes.strip_picture import LinedStrips, draw_lined
from visavis_stimuli.interaction.model import InteractionModel
from visavis_stimuli.paradigm import Column, Conditions, Curve, Picture, Preset


class InteractionDesign(StripDesign):
    contour_contrasts: Contrasts = Field(
        [USUAL_CONTRAST],
        title="Contour contrasts",
        description="Of the painted lines. Each is crossed with every shading contrast.",
    )

    def levels(self) -> dict[str, list[Any]]:
        # Always both mirror images: with one, the two priors cannot be told apart.
        return super().levels() | {
            "contour_contrast": self.contour_contrasts,
            "handedness": [1, -1],
        }


class Interaction(StripParadigm[InteractionDesign, LinedStrips]):
    def make_geometry(
        self, conditions: Conditions, mask_seed: int, rng: np.random.Generator
    ) -> LinedStrips:
        return {
            **make_strips(conditions, mask_seed, rng),
            "handedness": conditions["handedness"],
            "contour_contrast": conditions["contour_contrast"],
        }

    def draw(self, geometry: LinedStrips, size_px: int) -> Picture:
        return draw_lined(geometry, size_px)

    def describe_stimuli(self, design: InteractionDesign) -> str:
        lines = (
            " Dark lines crossed the strips, at a Weber contrast of "
            f"{listed(design.contour_contrasts)}, and stepped sideways at each bevel. Every "
            "combination of contrasts made two figures, each the mirror image of the other."
        )
        return describe_strips(design, "straight", lines)


COLUMNS = (
    ORIENTATION,
    Column(
        "handedness",
        "Handedness",
        "1 if the lines step upward on the narrow strips at 90°; -1 for the mirror image.",
    ),
    SHADING_CONTRAST,
    Column("contour_contrast", "Contour contrast", "The share of luminance that a line removes."),
)
NAMES = tuple(column.name for column in COLUMNS)

PARADIGM = Interaction(
    name="interaction",
    title="Light and viewpoint priors",
    version=1,
    design_type=InteractionDesign,
    presets=(
        Preset(
            "interaction", "Shaded strips with lines", InteractionDesign(blocks=5), "in background"
        ),
        Preset(
            "interaction-contrast",
            "Shaded strips with lines, at four pairs of contrasts",
            InteractionDesign(
                blocks=10, repeats=5, shading_contrasts=[0.2, 0.8], contour_contrasts=[0.2, 0.8]
            ),
        ),
    ),
    columns=COLUMNS,
    curves=(Curve("orientation_deg", split_by=NAMES[1:]),),
    condition_columns=NAMES,
    fitted_model=InteractionModel(),
)
