"""The light prior, fitted. Shading alone hardly depends on the viewpoint, so it is uniform."""

import math

import numpy as np

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes.scales import Concentration, Direction, Probability, kappa_of
from visavis_stimuli.bayes.strip_model import NARROW_PRIOR, StripModel, light_bias, light_sd
from visavis_stimuli.bayes.strip_observer import StripObserver
from visavis_stimuli.bayes.trial_columns import numbers
from visavis_stimuli.fitted_model import Columns


class LightModel(StripModel):
    unknowns = (
        (light_bias("about 25°"), Direction()),
        (light_sd(""), Concentration()),
        (NARROW_PRIOR, Probability()),
    )
    starts = ((0, 1, 0.5), (math.pi, 1, 0.5))
    typical = (math.radians(25), kappa_of(40), 0.52)
    required_columns = ("orientation_deg",)
    optional_columns = fitted_apart_by = ("shading_contrast",)

    def variants(self, trials: Columns) -> Floats:
        return np.zeros_like(numbers(trials, "orientation_deg"))

    def observer(self, orientation_deg: Floats, variant: Floats) -> StripObserver:
        return StripObserver(orientation_deg)
