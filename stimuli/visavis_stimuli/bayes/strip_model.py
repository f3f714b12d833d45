"""What fitting shares between the two experiments on strips."""

import math

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes.observer import von_mises_per_degree
from visavis_stimuli.bayes.prior_model import PriorModel
from visavis_stimuli.bayes.scales import prior_sd
from visavis_stimuli.fitted_model import Fit, Parameter
from visavis_stimuli.paradigm import Conditions

NARROW_PRIOR = Parameter(
    "narrow_prior", "Prior for raised narrow strips", published="very slightly above 0.5"
)
USUAL_CONTRAST = 0.8


def light_bias(published: str) -> Parameter:
    return Parameter("light_bias_deg", "Light direction, left of vertical", "deg", published)


def light_sd(published: str) -> Parameter:
    return prior_sd("light_sd_deg", "Light prior SD", published, "shading_contrast")


def contrast_factor(contrast: float) -> float:
    """Scales a simulated subject's κ. The chapter gives the sign of this effect, not its size."""
    return float((contrast / USUAL_CONTRAST) ** 0.5)


class StripModel(PriorModel):
    def at_contrast(self, solution: Floats, conditions: Conditions) -> Floats:
        scaled = solution.copy()
        scaled[1] *= contrast_factor(conditions["shading_contrast"])
        return scaled

    def priors(self, fit: Fit, direction_deg: Floats) -> dict[str, Floats]:
        direction, sd = self.parameters[:2]
        if not fit.identifies(sd):
            return {}
        bias, kappa = fit.solution[:2]
        if kappa > 0 and not fit.identifies(direction):
            return {}
        return {"Light": von_mises_per_degree(direction_deg, 90 + math.degrees(bias), kappa)}
