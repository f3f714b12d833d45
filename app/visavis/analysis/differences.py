"""The mean difference between two conditions, from a value for each subject in each."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import stdtr, stdtrit

from visavis.analysis.censored import Bounds, censored_mean
from visavis_stimuli.array_types import Floats

MIN_IN_A_GROUP = 3
"""Welch's interval is too short with two."""
Key = TypeVar("Key")


class Difference(NamedTuple):
    """The second minus the first. All but the value are NaN if the data allow no test."""

    value: float
    low: float = np.nan
    high: float = np.nan
    t: float = np.nan
    df: float = np.nan
    p: float = np.nan


def paired(
    first: Mapping[Key, Bounds], second: Mapping[Key, Bounds], bias: float = 0
) -> Difference:
    """Student's test on the subjects who are in both. `bias` widens it, in quadrature."""
    gaps = (second[name].minus(own) for name, own in first.items() if name in second)
    return _tested(*censored_mean(gaps), bias)


def unpaired(
    first: Mapping[Key, Bounds], second: Mapping[Key, Bounds], bias: float = 0
) -> Difference:
    """Welch's test on two groups of subjects."""
    means, variances, df = np.transpose([censored_mean(each.values()) for each in (first, second)])
    value = float(means[1] - means[0])
    if not (df >= MIN_IN_A_GROUP - 1).all():
        return Difference(value)
    return _tested(value, variances.sum(), variances.sum() ** 2 / sum(variances**2 / df), bias)


def holm(p: Floats) -> Floats:
    """Each p, corrected for the number that are not NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def _tested(value: float, variance: float, df: float, bias: float) -> Difference:
    if not variance > 0:
        return Difference(value)
    critical = float(stdtrit(df, 0.975))
    half = float(np.hypot(critical * np.sqrt(variance), bias))
    t = critical * value / half
    p = 2 * float(stdtr(df, -abs(t)))
    return Difference(value, value - half, value + half, t, float(df), p)
