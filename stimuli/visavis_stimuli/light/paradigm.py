"""The illumination experiment (Figures 1.7 and 1.8 of the chapter)."""

import math

import numpy as np

from visavis_stimuli.bayes.choice_paradigm import ORIENTATION
from visavis_stimuli.bayes.design import ImageMs
from visavis_stimuli.bayes.strip_paradigm import (
    SHADING_CONTRAST,
    StripDesign,
    StripParadigm,
    describe_strips,
    make_strips,
)
from visavis_stimuli.bayes.strip_picture import WavyStrips, draw_wavy
from visavis_stimuli.light.model import LightModel
from visavis_stimuli.paradigm import Conditions, Curve, Picture, Preset


class LightDesign(StripDesign):
    image_ms: ImageMs = 120


class Light(StripParadigm[LightDesign, WavyStrips]):
    def make_geometry(
        self, conditions: Conditions, mask_seed: int, rng: np.random.Generator
    ) -> WavyStrips:
        return {**make_strips(conditions, mask_seed, rng), "phase_rad": rng.uniform(0, math.tau)}

    def draw(self, geometry: WavyStrips, size_px: int) -> Picture:
        return draw_wavy(geometry, size_px)

    def describe_stimuli(self, design: LightDesign) -> str:
        return describe_strips(design, "sinusoidal")


PARADIGM = Light(
    name="light",
    title="Light prior",
    version=1,
    design_type=LightDesign,
    presets=(Preset("light", "Shaded strips", LightDesign(), "in background"),),
    columns=(ORIENTATION, SHADING_CONTRAST),
    curves=(Curve("orientation_deg", split_by=("shading_contrast",)),),
    condition_columns=("orientation_deg", "shading_contrast"),
    fitted_model=LightModel(),
)
