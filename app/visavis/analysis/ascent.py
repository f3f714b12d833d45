"""Climbs a likelihood that is dear to evaluate, by Fisher scoring with BFGS's corrections.

SciPy's optimisers can use neither the information at each point nor a rough value while the top is
still far, and need about three times the work.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from visavis_stimuli.array_types import Floats

_MAX_STEPS, _MAX_SHORTENINGS = 200, 20
_STEPS_REMEMBERED = 8
_NEAR_GAIN = 1
"""Further from the top, the curvature changes too much for one step to tell of the next."""
_ROUGHNESS = 0.01
"""How far off a value may be, as a share of the gain that is expected from the step to it."""
_MOST_LEFT = 1e-3
"""An ascent that is stuck has converged if it expects no greater gain than this."""


@dataclass(frozen=True)
class Point:
    parameters: Floats
    value: float
    doubt: float
    """The most by which the value may be off."""
    gradient: Floats
    information: Floats
    """Positive definite, and roughly the negative Hessian."""


AnyPoint = TypeVar("AnyPoint", bound=Point)


@dataclass(frozen=True)
class Top(Generic[AnyPoint]):
    """A last, short step beyond the last point that was evaluated."""

    last: AnyPoint
    parameters: Floats
    value: float
    has_converged: bool


@dataclass(frozen=True)
class Ascent(Generic[AnyPoint]):
    evaluate: Callable[[Floats, AnyPoint, float], AnyPoint]
    """Is given the parameters, a point near them, and the doubt that is allowed."""
    length: Callable[[Floats, Floats], float]
    """Of a step from the first parameters to the second. None that is taken is longer than 1."""
    lowest: Floats
    highest: Floats

    def climb(self, point: AnyPoint, tolerance: float) -> Top[AnyPoint]:
        """Until less than `tolerance` is left to gain."""
        secants: list[tuple[Floats, Floats]] = []
        for _ in range(_MAX_STEPS):
            curvature = _corrected(point.information, secants[-_STEPS_REMEMBERED:])
            try:
                step = self._step(point, curvature)
            except np.linalg.LinAlgError:  # Where the answers hardly bound a parameter.
                curvature, secants = point.information, []
                step = self._step(point, curvature)
            gain = float(step @ (point.gradient - curvature @ step / 2))
            if max(gain, point.doubt) < tolerance:
                return Top(point, point.parameters + step, point.value + gain, True)
            higher = self._search(point, step, _ROUGHNESS * max(gain, tolerance))
            if higher is None:
                break
            secants.append((higher.parameters - point.parameters, point.gradient - higher.gradient))
            if gain > _NEAR_GAIN:
                secants.clear()
            point = higher
        return Top(point, point.parameters, point.value, gain < _MOST_LEFT)

    def _step(self, point: Point, curvature: Floats) -> Floats:
        """Newton's, as far as the bounds allow."""
        gradient = point.gradient
        floor, ceiling = self.lowest - point.parameters, self.highest - point.parameters
        is_free = ((floor < 0) | (gradient > 0)) & ((ceiling > 0) | (gradient < 0))
        step = np.zeros(len(gradient))
        while True:
            rest = np.zeros(len(step))
            rise = gradient - curvature @ step
            rest[is_free] = np.linalg.solve(curvature[is_free][:, is_free], rise[is_free])
            allowed = (step + rest).clip(floor, ceiling)
            crossing = np.flatnonzero(is_free & (allowed != step + rest))
            if not len(crossing):
                return allowed
            # Up to the first bound on the way, where that parameter stays.
            shares = (allowed - step)[crossing] / rest[crossing]
            step = (step + shares.min() * rest).clip(floor, ceiling)
            is_free[crossing[shares.argmin()]] = False

    def _search(self, point: AnyPoint, step: Floats, doubt: float) -> AnyPoint | None:
        """A higher point on the way, if there is any."""
        while self.length(point.parameters, point.parameters + step) > 1:
            step = step * 0.7
        for _ in range(_MAX_SHORTENINGS):
            parameters = (point.parameters + step).clip(self.lowest, self.highest)
            tried = self.evaluate(parameters, point, doubt)
            if tried.value + tried.doubt > point.value - point.doubt:
                return tried
            step = step / 3
        return None


def _corrected(information: Floats, secants: list[tuple[Floats, Floats]]) -> Floats:
    """So that it agrees with how the gradient fell along each step."""
    curvature = information
    for step, fall in secants:
        expected_fall = curvature @ step
        expected, found = step @ expected_fall, step @ fall
        if found < 0.2 * expected:  # Powell's damping keeps it positive definite.
            share = 0.8 * expected / (expected - found)
            fall, found = share * fall + (1 - share) * expected_fall, 0.2 * expected
        if expected > 0:
            curvature = curvature + np.outer(fall, fall / found)
            curvature -= np.outer(expected_fall, expected_fall / expected)
    return curvature
