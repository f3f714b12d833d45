"""The light and viewpoint priors, fitted together for each pair of contrasts."""

import math

import numpy as np

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes.observer import von_mises_per_degree
from visavis_stimuli.bayes.scales import Concentration, Direction, Probability, kappa_of, prior_sd
from visavis_stimuli.bayes.strip_model import (
    NARROW_PRIOR,
    StripModel,
    contrast_factor,
    light_bias,
    light_sd,
)
from visavis_stimuli.bayes.strip_observer import StripObserver
from visavis_stimuli.bayes.trial_columns import numbers
from visavis_stimuli.fitted_model import Columns, Fit, Parameter
from visavis_stimuli.paradigm import Conditions

LIGHT_BIAS = light_bias("10°")
VIEWPOINT_SD = prior_sd("viewpoint_sd_deg", "Viewpoint prior SD", "about 80°", "contour_contrast")


class InteractionModel(StripModel):
    unknowns = (
        (LIGHT_BIAS, Direction()),
        (light_sd("about 40°"), Concentration()),
        (NARROW_PRIOR, Probability()),
        (VIEWPOINT_SD, Concentration()),
    )
    starts = ((0, 1, 0.5, 1), (math.pi, 1, 0.5, 1))
    typical = (math.radians(10), kappa_of(40), 0.52, kappa_of(80))
    required_columns = ("orientation_deg", "handedness")
    optional_columns = fitted_apart_by = ("shading_contrast", "contour_contrast")

    def variants(self, trials: Columns) -> Floats:
        handedness = numbers(trials, "handedness")
        unknown = handedness[np.abs(handedness) != 1]
        if len(unknown):
            raise ValueError(f"The column handedness must hold 1 or -1, not {unknown[0]:g}.")
        return handedness

    def observer(self, orientation_deg: Floats, variant: Floats) -> StripObserver:
        return StripObserver(orientation_deg, variant)

    def confounded(self, variants: set[float]) -> tuple[Parameter, ...]:
        # Without the mirror image, a stronger viewpoint prior looks like a turn of the light.
        return (LIGHT_BIAS, VIEWPOINT_SD) if len(variants) == 1 else ()

    def at_contrast(self, solution: Floats, conditions: Conditions) -> Floats:
        scaled = super().at_contrast(solution, conditions)
        scaled[3] *= contrast_factor(conditions["contour_contrast"])
        return scaled

    def priors(self, fit: Fit, direction_deg: Floats) -> dict[str, Floats]:
        priors = super().priors(fit, direction_deg)
        if fit.identifies(VIEWPOINT_SD):
            priors["Viewpoint"] = von_mises_per_degree(direction_deg, 90, fit.solution[3])
        return priors
