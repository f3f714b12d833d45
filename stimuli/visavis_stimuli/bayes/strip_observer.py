"""Are the narrow or the wide strips raised? Equation 1.6, over bevel, light and viewpoint.

Tilts are tabulated as Δ, their angle from the figure's own upward direction, so the tables hold
for any orientation and only the priors turn. Slants are uniform and integrated in closed form.
"""

from functools import cache

import numpy as np

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes.observer import (
    BayesianObserver,
    Evidence,
    log_odds_slope,
    midpoints,
    von_mises_weight,
)


class StripObserver(BayesianObserver):
    """The solution is light bias, light κ, P(narrow raised) and, with lines, viewpoint κ."""

    def __init__(self, orientation_deg: Floats, handedness: Floats | None = None) -> None:
        orientation = np.radians(orientation_deg)[:, None]
        tilt = midpoints(360)
        # Light falls alike on both handednesses, so it is integrated once for each orientation.
        distinct, self._orientation_of = np.unique(orientation.ravel(), return_inverse=True)
        self._cos_from_up = np.cos(distinct[:, None] + tilt)
        self._sin_from_up = np.sin(distinct[:, None] + tilt)
        # The other handedness is the mirror image, which reads the same table with Δ reversed.
        self._view_cosine = (
            None if handedness is None else np.cos(orientation + handedness[:, None] * tilt)
        )

    def weigh(self, solution: Floats) -> Evidence:
        bias, light_kappa, narrow = solution[:3]
        cosine = self._cos_from_up * np.cos(bias) + self._sin_from_up * np.sin(bias)
        sine = self._sin_from_up * np.cos(bias) - self._cos_from_up * np.sin(bias)
        light = von_mises_weight(cosine, light_kappa)
        # The integral over light, then its slopes along the bias and along κ.
        lit = _integrate([light, light * sine * light_kappa, light * cosine], _shaded())
        lit = lit[:, self._orientation_of]

        if self._view_cosine is None:
            weights = lit @ _visible().sum(axis=0)
        else:
            view = von_mises_weight(self._view_cosine, solution[3])
            seen = _integrate([view, view * self._view_cosine], _stepped())
            weights = np.vstack([np.vecdot(lit, seen[0]), np.vecdot(lit[:1], seen[1])])

        slopes = log_odds_slope(weights[0], weights[1:])
        along_narrow = np.full((1, len(weights[0])), 1 / (narrow * (1 - narrow)))
        return Evidence(
            likelihood=weights[0],
            prior=np.array([narrow, 1 - narrow]),
            log_odds_gradient=np.concatenate([slopes[:2], along_narrow, slopes[2:]]),
        )


def _integrate(priors: list[Floats], table: Floats) -> Floats:
    """Sums over tilt, as priors × stimuli × readings × bevels."""
    return (np.array(priors) @ table).reshape(len(priors), len(priors[0]), 2, -1)


def _both_readings(narrow_raised: Floats) -> Floats:
    """Reversing the relief gives the same image with light and view turned by 180°."""
    return np.hstack([narrow_raised, np.roll(narrow_raised, len(narrow_raised) // 2, axis=0)])


@cache
def _shaded() -> Floats:
    """Tilt × (reading, bevel): the chance that one bevel is lighter than the flat, one darker."""
    facing = np.maximum(0, np.cos(midpoints(360)))[:, None]
    return _both_readings(np.arctan2(facing, np.tan(midpoints(90) / 2)) / (np.pi / 2))


@cache
def _visible() -> Floats:
    """Tilt × bevel: the chance that neither bevel is hidden."""
    across = np.abs(np.cos(midpoints(360)))[:, None]
    return np.asarray(np.arctan2(1, np.tan(midpoints(90)) * across) / (np.pi / 2))


@cache
def _stepped() -> Floats:
    """As `_shaded`: the chance that both bevels show and the lines step as for handedness +1."""
    return _both_readings(_visible() * (np.sin(midpoints(360)) < 0)[:, None])
