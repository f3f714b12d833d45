"""Is the patch an egg or a saddle? The integral over curvatures, contour angles and viewpoint.

Surface tilt is tabulated as its angle from the figure's own upward direction, so the tables hold
for any orientation and only the prior turns.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes.observer import (
    BayesianObserver,
    Evidence,
    log_odds_slope,
    midpoints,
    von_mises_weight,
)

HALF_TURN_DEG = 180


class PatchObserver(BayesianObserver):
    """The solution is viewpoint κ, P(a curvature is convex), and the contour SD in radians."""

    def __init__(self, orientation_deg: Floats, bulge_angle_deg: Floats) -> None:
        self._view_cosine = np.cos(np.radians(orientation_deg)[:, None] + midpoints(360))
        angles, self._figure = np.unique(bulge_angle_deg, return_inverse=True)
        self._crossings = np.array([_crossings(angle) for angle in angles])
        self._bends = np.stack([_bends(angle) for angle in angles], axis=1)

    def weigh(self, solution: Floats) -> Evidence:
        kappa, convex, contour_sd = solution
        concave = 1 - convex
        both_convex, both_concave, opposed = self._bends
        # Each is (value, slope along the SD) × figures × tilts.
        crossing, opposing = np.moveaxis(self._crossings @ _contours(contour_sd), -1, 0).reshape(
            2, 2, *opposed.shape
        )
        egg = convex**2 * both_convex + concave**2 * both_concave
        egg_slope = 2 * (convex * both_convex - concave * both_concave)
        saddle = np.where(opposed, opposing, crossing - opposing)
        # (value, slope along P(convex), slope along the SD) × readings × figures × tilts.
        scenes = np.array(
            [
                [egg * crossing[0], convex * concave * saddle[0]],
                [egg_slope * crossing[0], (concave - convex) * saddle[0]],
                [egg * crossing[1], convex * concave * saddle[1]],
            ]
        )
        view = von_mises_weight(self._view_cosine, kappa)
        weight, *slopes = self._integrate(view, scenes)
        along_kappa = self._integrate(view * self._view_cosine, scenes[:1])[0]
        prior = np.array([convex**2 + concave**2, 2 * convex * concave])
        gradient = log_odds_slope(weight, np.array([along_kappa, *slopes]))
        return Evidence(likelihood=weight / prior, prior=prior, log_odds_gradient=gradient)

    def _integrate(self, view: Floats, scenes: Floats) -> Floats:
        """Sums over tilt for each stimulus's own figure, as tables × stimuli × readings."""
        every_figure = (scenes.reshape(-1, view.shape[1]) @ view.T).reshape(*scenes.shape[:3], -1)
        return every_figure[:, :, self._figure, np.arange(len(view))].swapaxes(1, 2)


def _contours(contour_sd: float) -> Floats:
    """For each whole degree at which contours cross on the surface, four columns: its density
    and that density's slope along the SD, then the same for a saddle bending them oppositely."""
    cosine = np.cos(2 * midpoints(HALF_TURN_DEG, 1))
    kappa = 1 / (4 * contour_sd**2)
    first = von_mises_weight(cosine, kappa)
    second = _ahead(np.roll(first, HALF_TURN_DEG // 2))
    # The two contours enter alike, so the slope is twice that due to the first.
    with_slope = np.column_stack([first, 2 * first * cosine * (-2 * kappa / contour_sd)])
    return np.hstack([second @ with_slope, (second * _opposed()) @ with_slope])


def _ahead(values: Floats) -> Floats:
    """Row d holds the values d degrees further round."""
    return sliding_window_view(np.concatenate([values, values[:-1]]), len(values)).copy()


@cache
def _opposed() -> Floats:
    """Crossing angle × first contour's angle: the chance that a saddle bends the two oppositely."""
    follows_first = np.arctan(np.tan(midpoints(HALF_TURN_DEG, 1)) ** -2) / (np.pi / 2)
    return np.asarray(np.abs(_ahead(follows_first) - follows_first))


def _bulges_from_tilt(bulge_angle_deg: float) -> Floats:
    """Contours × tilts."""
    return np.asarray(np.radians([[bulge_angle_deg / 2], [-bulge_angle_deg / 2]]) - midpoints(360))


@cache
def _bends(bulge_angle_deg: float) -> NDArray[np.bool_]:
    """The tilts at which the contours must be both convex, both concave, and one of each."""
    first, second = np.cos(_bulges_from_tilt(bulge_angle_deg)) > 0
    return np.array([first & second, ~first & ~second, first != second])


@cache
def _crossings(bulge_angle_deg: float) -> Floats:
    """Tilt × whole degrees of crossing on the surface: the Jacobian, summed over slant."""
    tangent = _bulges_from_tilt(bulge_angle_deg)[:, :, None] + np.pi / 2
    foreshortening = np.cos(midpoints(90))
    along, across = np.cos(tangent), foreshortening * np.sin(tangent)
    on_surface = np.arctan2(across, along)
    jacobian = np.prod(foreshortening / (along**2 + across**2), axis=0)
    below, fraction = np.divmod(np.degrees(on_surface[1] - on_surface[0]), 1)

    table = np.zeros((len(jacobian), HALF_TURN_DEG))
    tilt = np.arange(len(jacobian))[:, None]
    for degree, share in ((below, 1 - fraction), (below + 1, fraction)):
        np.add.at(table, (tilt, degree.astype(np.intp) % HALF_TURN_DEG), share * jacobian)
    return table
