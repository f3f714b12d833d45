"""The viewpoint prior, fitted along with the priors on convexity and on how contours lie."""

import math

import numpy as np

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes.observer import von_mises_per_degree
from visavis_stimuli.bayes.prior_model import PriorModel
from visavis_stimuli.bayes.scales import Concentration, Probability, Spread, kappa_of, prior_sd
from visavis_stimuli.bayes.trial_columns import numbers
from visavis_stimuli.fitted_model import Columns, Fit, Parameter
from visavis_stimuli.viewpoint.figures import BULGE_ANGLE_DEG
from visavis_stimuli.viewpoint.observer import PatchObserver

VIEWPOINT_SD = prior_sd("viewpoint_sd_deg", "Viewpoint prior SD", "about 30°")
CONVEX_PRIOR = Parameter("convex_prior", "Prior for a convex curvature", published="above 0.5")
CONTOUR_SD = prior_sd("contour_sd_deg", "Contour prior SD", "close to the lines of curvature")


class ViewpointModel(PriorModel):
    unknowns = (
        (VIEWPOINT_SD, Concentration()),
        (CONVEX_PRIOR, Probability()),
        (CONTOUR_SD, Spread()),
    )
    starts = ((1, 0.5, math.radians(29)), (5, 0.8, math.radians(11)))
    typical = (kappa_of(30), 0.7, math.radians(20))
    required_columns = ("orientation_deg",)
    optional_columns = ("figure",)

    def variants(self, trials: Columns) -> Floats:
        if "figure" not in trials:
            return np.full_like(numbers(trials, "orientation_deg"), BULGE_ANGLE_DEG["A"])
        figure = np.strings.strip(np.asarray(trials["figure"], dtype=str))
        angle_deg = np.zeros(len(figure))
        for letter, angle in BULGE_ANGLE_DEG.items():
            angle_deg[(figure == letter) | (figure == letter.lower())] = angle
        if not angle_deg.all():
            unknown = str(figure[angle_deg == 0][0])
            raise ValueError(f"The column figure must hold A, B or C, not {unknown!r}.")
        return angle_deg

    def observer(self, orientation_deg: Floats, variant: Floats) -> PatchObserver:
        return PatchObserver(orientation_deg, variant)

    def confounded(self, variants: set[float]) -> tuple[Parameter, ...]:
        # Figure A's contours cross at right angles, where the spread makes little difference.
        return (CONTOUR_SD,) if variants == {BULGE_ANGLE_DEG["A"]} else ()

    def priors(self, fit: Fit, direction_deg: Floats) -> dict[str, Floats]:
        if not fit.identifies(VIEWPOINT_SD):
            return {}
        return {"Viewpoint": von_mises_per_degree(direction_deg, 90, fit.solution[0])}
