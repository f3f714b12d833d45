"""The viewpoint experiment (Figures 1.9 and 1.10 of the chapter)."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field

from visavis_stimuli.bayes.canvas import IMAGE_PX, grey_level
from visavis_stimuli.bayes.choice_paradigm import (
    HOW_TO_ANSWER,
    ORIENTATION,
    SOURCE,
    ChoiceParadigm,
    choice_texts,
    listed,
)
from visavis_stimuli.bayes.design import ChoiceDesign, Repeats, distinct
from visavis_stimuli.paradigm import Column, Conditions, Curve, Picture, Preset
from visavis_stimuli.viewpoint import picture
from visavis_stimuli.viewpoint.figures import BULGE_ANGLE_DEG
from visavis_stimuli.viewpoint.model import ViewpointModel
from visavis_stimuli.viewpoint.picture import Drawing

TEXTS = {
    "instructions": "You will see four lines, as if drawn on a curved surface. Say whether the "
    "surface seems shaped like part of an egg or like a saddle. An egg, from outside or inside, "
    "curves the same way in every direction. A saddle curves one way along its length and the "
    f"opposite way across it.\n\n{HOW_TO_ANSWER}",
    "question": "Which shape did the surface have?",
    **choice_texts("Egg", "Saddle"),
    "caption_egg": "Egg: cut lengthwise and crosswise, it curves the same way.",
    "caption_saddle": "Saddle: cut lengthwise and crosswise, it curves in opposite ways.",
}


class ViewpointDesign(ChoiceDesign):
    repeats: Repeats = 4
    figures: Annotated[list[Literal["A", "B", "C"]], AfterValidator(distinct)] = Field(
        ["A", "B", "C"],
        min_length=1,
        max_length=3,
        title="Figures",
        description="The model calls B an egg more often than A, and C less often.",
    )

    def levels(self) -> dict[str, list[Any]]:
        return super().levels() | {"figure": self.figures}


class Viewpoint(ChoiceParadigm[ViewpointDesign, Drawing]):
    def make_geometry(
        self, conditions: Conditions, mask_seed: int, rng: np.random.Generator
    ) -> Drawing:
        return {
            "orientation_deg": conditions["orientation_deg"],
            "figure": conditions["figure"],
            "mask_seed": mask_seed,
        }

    def draw(self, geometry: Drawing, size_px: int) -> Picture:
        return picture.draw_figure(geometry, size_px)

    def draw_mask(self, geometry: Drawing, size_px: int) -> Picture:
        return picture.draw_line_mask(geometry["mask_seed"], size_px)

    def draw_reading(self, choice: str) -> Picture:
        return picture.draw_cuts(choice == "egg")

    def describe_stimuli(self, design: ViewpointDesign) -> str:
        angles = listed(f"{BULGE_ANGLE_DEG[name]}° (figure {name})" for name in design.figures)
        return (
            "Stimuli were two crossing pairs of parabolic arcs, black on white, that bulged in "
            f"directions {angles} apart. Subjects reported whether the surface appeared "
            "egg-shaped or saddle-shaped."
        )


PARADIGM = Viewpoint(
    name="viewpoint",
    title="Viewpoint prior",
    source=SOURCE,
    version=1,
    design_type=ViewpointDesign,
    presets=(Preset("viewpoint", "Egg or saddle", ViewpointDesign(), "in background"),),
    image_px=IMAGE_PX,
    background_grey=grey_level(picture.BACKGROUND),
    outcome_label="Egg score",
    columns=(
        ORIENTATION,
        Column("figure", "Figure", "The contours bulge 90° (A), 60° (B) or 120° (C) apart."),
    ),
    curves=(Curve("orientation_deg", split_by=("figure",)),),
    condition_columns=("orientation_deg", "figure"),
    texts=TEXTS,
    mask_description=f"{picture.MASK_DRAWINGS} overlaid drawings",
    choices=("egg", "saddle"),
    fitted_model=ViewpointModel(),
)
