"""The mean of values of which some are only known to lie beyond a bound."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from visavis_stimuli.array_types import Floats

_MAX_STEPS = 500


class Bounds(NamedTuple):
    """They are equal if the value is known, and otherwise at least one is infinite."""

    low: float
    high: float

    @classmethod
    def at(cls, value: float) -> "Bounds":
        return cls(value, value)

    def minus(self, other: "Bounds") -> "Bounds":
        return Bounds(self.low - other.high, self.high - other.low)


UNKNOWN = Bounds(-np.inf, np.inf)


class Mean(NamedTuple):
    value: float = np.nan
    variance: float = np.nan
    """The square of its standard error."""
    df: float = np.nan


def censored_mean(values: Iterable[Bounds]) -> Mean:
    """Of a normal population, by Tobit's likelihood. With every value known, it is Student's.

    NaN if most are unknown, since it would then rest on the normal's shape more than on them.
    """
    low, high = np.reshape([each for each in values if each != UNKNOWN], (-1, 2)).T
    known, is_above = low[low == high], np.isinf(high)
    limit = np.where(is_above, low, high)[low != high]
    side = np.where(is_above, 1.0, -1.0)[low != high]
    if len(known) < 2 or not np.ptp(known):
        return Mean(float(known[0])) if len(known) and not len(limit) else Mean()
    if len(limit) > len(known):
        return Mean()
    mean, sd = _fit_normal(known, limit, side)
    variance = _variance(mean, sd, known, limit, side)
    return Mean(mean, variance, len(known) - 1)


def _fit_normal(known: Floats, limit: Floats, side: Floats) -> tuple[float, float]:
    """By expectation and maximisation. A value lies above its limit where `side` is 1."""
    values = np.append(known, limit)
    mean, sd = float(values.mean()), float(values.std(ddof=1))
    for _ in range(_MAX_STEPS if len(limit) else 0):
        shift, lost_share = _truncation(side * (mean - limit) / sd)
        values = np.append(known, mean + side * sd * shift)
        unseen = sd**2 * (1 - lost_share).sum() / (len(values) - 1)
        before, mean, sd = (mean, sd), float(values.mean()), (values.var(ddof=1) + unseen) ** 0.5
        if abs(mean - before[0]) + abs(sd - before[1]) < 1e-7 * sd:
            break
    return mean, float(sd)


def _variance(mean: float, sd: float, known: Floats, limit: Floats, side: Floats) -> float:
    """Of the mean, from the observed information, which allows for the SD being fitted too."""
    z = (np.append(known, limit) - mean) / sd
    weight = np.append(np.ones(len(known)), _truncation(side * (mean - limit) / sd)[1])
    shared = (weight @ z) ** 2 / (weight @ z**2 + len(known) - 1)
    return float(sd**2 / (weight.sum() - shared))


def _truncation(depth: Floats) -> tuple[Floats, Floats]:
    """How a standard normal changes if cut off below −depth: its mean, and its variance's loss."""
    shift = np.exp(-(depth**2) / 2 - log_ndtr(depth)) / np.sqrt(2 * np.pi)
    return shift, shift * (shift + depth)
