"""Whether a fitted function could have given an observer's answers."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, gammaln, xlogy

from visavis.analysis.curves import equal_bins
from visavis.analysis.tested_levels import own_levels
from visavis.analysis.trials import renumbered
from visavis_stimuli.array_types import Flags, Floats, Indices

MAX_GROUPS = 10
_FITTED_PARAMETERS = 2
"""The threshold and the scale. The rates at the ends are held too tightly to count."""
_MANY_EVENTS = 20
"""From this many expected, a group's deviance is close to χ² with one degree of freedom."""


class Goodness(NamedTuple):
    groups: Floats
    deviance: Floats
    p: Floats
    """NaN if the groups are too few for a test."""


def goodness_of_fit(observer: Indices, x: Floats, outcome: Flags, predicted: Floats) -> Goodness:
    """For each observer, numbered from 0 without gaps, from the columns of their trials.

    The deviance is that from the observer's own rate at each level; many levels are first put into
    groups of about equal trial count. With few trials or rates near 1 it is far from χ² (Wichmann
    and Hill, 2001), so the χ² is scaled to the exact binomial mean and variance of the deviance.
    """
    cells, cell = renumbered(observer * MAX_GROUPS + _groups(observer, x))
    trials, hits = (np.bincount(cell, each).astype(np.float64) for each in (None, outcome))
    rate = np.clip(np.bincount(cell, predicted) / trials, 1e-9, 1 - 1e-9)
    terms = (np.ones(len(cells)), _deviance(hits, trials, rate), *_moments(trials, rate))
    groups, deviance, mean, variance = (
        np.bincount(cells // MAX_GROUPS, each).astype(np.float64) for each in terms
    )
    unit = variance / (2 * mean)
    degrees_of_freedom = (mean - _FITTED_PARAMETERS) / unit
    is_testable = (groups > _FITTED_PARAMETERS + 1) & (degrees_of_freedom >= 1)
    p = chdtrc(np.where(is_testable, degrees_of_freedom, np.nan), deviance / unit)
    return Goodness(groups, deviance, p)


def _groups(observer: Indices, x: Floats) -> Indices:
    """Each trial's, among its observer's: its level, or its bin if those are many."""
    owner, _, entry = own_levels(observer, x)
    rank = np.arange(len(owner)) - np.searchsorted(owner, owner)
    binned = equal_bins(owner, np.bincount(entry), MAX_GROUPS)
    return np.where(np.bincount(owner)[owner] > MAX_GROUPS, binned, rank)[entry]


def _deviance(hits: Floats, trials: Floats, rate: Floats) -> Floats:
    misses = trials - hits
    halved = xlogy(hits, hits / (trials * rate)) + xlogy(misses, misses / (trials * (1 - rate)))
    return np.asarray(2 * halved)


def _moments(trials: Floats, rate: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of each group's deviance, over its count of the rarer outcome."""
    rare = np.minimum(rate, 1 - rate)
    is_sparse = trials * rare < _MANY_EVENTS
    n, rare = trials[is_sparse, None], rare[is_sparse, None]
    count = np.arange(min(trials.max(), 2.5 * _MANY_EVENTS) + 1)
    k = np.minimum(count, n)
    ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    mass = np.exp(ways + k * np.log(rare) + (n - k) * np.log1p(-rare)) * (count <= n)
    deviance = _deviance(k, n, rare)
    mean, variance = np.ones(len(trials)), np.full(len(trials), 2.0)
    mean[is_sparse] = (mass * deviance).sum(axis=1)
    variance[is_sparse] = (mass * deviance**2).sum(axis=1) - mean[is_sparse] ** 2
    return mean, variance
