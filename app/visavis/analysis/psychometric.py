"""The psychometric function, as a fit gives it.

    P(outcome) = guess + (1 − guess − lapse) · S((x − threshold) / scale + offset)

S is a sigmoid, or one minus it if the function falls. The offset is zero, which puts the threshold
at the midpoint, except in two cases. In a yes/no task the outcome is saying yes, the guess rate is
that of false alarms, and the threshold lies where d′ is 1, whatever the observer's criterion.
Where no answer is right, it lies where both choices are equally likely.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri

from visavis.analysis.censored import UNKNOWN, Bounds
from visavis.analysis.sigmoids import Family, from_below
from visavis_stimuli.array_types import Floats

BIAS_SHARE, BIAS_SHARE_WITH_FREE_GUESS = 0.25, 0.5
"""Of an interval's half-width: how far the priors may pull many fits the same way. Simulations
gave these."""


@dataclass(frozen=True)
class Psychometric:
    """Posterior medians, with 95% intervals of the threshold and the scale."""

    threshold: float
    low: float
    high: float
    scale: float
    scale_low: float
    scale_high: float
    lapse: float
    guess: float
    rising: bool
    height: float = 0.5
    """Of the threshold, between the guess rate and 1 − lapse."""
    family: Family = "logistic"
    shifts: tuple[tuple[float, float], ...] = ()
    """Where each level has its own criterion: the level, and its z(F) less that of `guess`."""
    bias_share: float = BIAS_SHARE

    @property
    def bounds(self) -> Bounds:
        return Bounds.at(self.threshold)

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def log10_slope(self) -> float:
        return math.log10(abs(self.slopes()[0]))

    def rate(self, x: Floats) -> Floats:
        sigmoid = from_below(self.family, rising=self.rising)
        z = (x - self.threshold) / (self.scale if self.rising else -self.scale)
        step = sigmoid.height(z + sigmoid.inverse(self.height))
        rate = self.guess + (1 - self.guess - self.lapse) * step
        if self.shifts:
            rate = ndtr(ndtri(rate) + np.interp(x, *np.transpose(self.shifts)))
        return np.asarray(rate)

    def slopes(self) -> tuple[float, float, float]:
        """The rate's change per unit of x at the threshold, and its interval from the scale's."""
        rise = (1 - self.guess - self.lapse) * _steepness_at(self.height, self.family, self.rising)
        change = rise if self.rising else -rise
        low, high = sorted((change / self.scale_low, change / self.scale_high))
        return change / self.scale, low, high


class Reason(StrEnum):
    FEW_LEVELS = "fewer than three levels"
    AT_CHANCE = "not reliably above chance"
    FLAT = "no reliable change with the level"
    OUT_OF_RANGE = "not within the tested range"
    OFF_THE_EASY_END = "ran off the easy end of the pool"
    OFF_THE_HARD_END = "ran off the hard end of the pool"
    UNCONSTRAINED = "not constrained by these trials"


@dataclass(frozen=True)
class NoThreshold:
    """Too little to report for one observer. A group's mean still needs what there is."""

    reason: Reason
    bounds: Bounds = UNKNOWN
    """The posterior median; or if that is beyond the tested range, all that lies beyond."""
    width: float = np.nan
    """Of the posterior's 95% interval."""
    rising: bool | None = None
    bias_share: float = BIAS_SHARE


Fit = Psychometric | NoThreshold


def bias_of(fit: Fit) -> float:
    """How far the priors may have pulled its threshold."""
    return fit.bias_share * fit.width / 2


@lru_cache
def _steepness_at(height: float, family: Family, rising: bool) -> float:
    sigmoid = from_below(family, rising=rising)
    return sigmoid.steepness(sigmoid.inverse(height))
