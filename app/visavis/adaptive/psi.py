"""The Bayesian procedure: a posterior on a grid, and the level that would sharpen it most.

Psi-marginal (Prins, 2013) minimises the expected entropy of the threshold alone, where Psi and
QUEST+ spend trials on the slope and the lapse rate too.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from visavis_stimuli.array_types import Floats

LAPSES = (0, 0.02, 0.04, 0.07, 0.1)
FALSE_ALARM_RATES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5)
MARGIN = 0.25
"""Thresholds reach this share of the pool's range beyond each end, so that missing it shows."""
_THRESHOLDS = np.linspace(-MARGIN, 1 + MARGIN, 61)
_SCALES = np.geomspace(0.02, 0.4, 10)
_LEAST = 1e-12


class Psi:
    """Its prior is uniform over the cells. All is in float64: two levels can differ by 1e-8."""

    def __init__(self, rates: Floats) -> None:
        """`rates` has the chance of a hit for each level × threshold × all else about a subject."""
        level_count, *self._shape = rates.shape
        bounded = rates.clip(_LEAST, 1 - _LEAST).reshape(level_count, -1)
        self._log_rates = np.concatenate([np.log(bounded), np.log1p(-bounded)])
        self._rates_by_threshold = np.ascontiguousarray(rates.transpose(1, 0, 2))

    def posterior(self, hits: Floats, misses: Floats) -> Floats:
        """Threshold × all else, from the counts at each level."""
        counts = np.concatenate([hits, misses])
        used = counts.nonzero()[0]
        log_mass = counts[used] @ self._log_rates[used]
        # The floor keeps clear of subnormal numbers, on which processors crawl.
        mass: Floats = np.exp(np.maximum(log_mass - log_mass.max(), -300))
        return np.reshape(mass / mass.sum(), self._shape)

    def information(self, posterior: Floats) -> Floats:
        """For each level, what an answer there is expected to tell of the threshold, in nats."""
        mass = posterior.sum(axis=1)
        with_hit = (self._rates_by_threshold @ posterior[:, :, None])[:, :, 0]
        left_open: Floats = mass @ _entropy(with_hit / mass[:, None])
        return _entropy(with_hit.sum(axis=0)) - left_open


def _entropy(rate: Floats) -> Floats:
    rate = rate.clip(_LEAST, 1 - _LEAST)
    return np.asarray(-rate * np.log(rate) - (1 - rate) * np.log(1 - rate))


@lru_cache(32)
def psi_for(shares: tuple[float, ...], signs: tuple[int, ...], guess: float | None) -> Psi:
    """The grid for levels at these shares of a pool's range, with one more level for no target.

    It has each threshold once for each sign: 1 if higher levels are easier, else -1. With no
    `guess` the task is yes/no, and the threshold lies where d′ is 1 whatever the criterion.
    """
    # SciPy is imported late: every command imports this, and few need it.
    from scipy.special import expit, logit

    from visavis.analysis.psychometric_fits import height_at_d_prime_1

    distances = np.subtract.outer(shares, _THRESHOLDS)
    towards_easy = np.hstack([sign * distances for sign in signs])
    with_blank = np.vstack([towards_easy, np.full(towards_easy.shape[1], -np.inf)])
    if guess is None:
        scale, lapse, floor = _cells(_SCALES[1::2], LAPSES[::2], FALSE_ALARM_RATES)
        shift = logit(height_at_d_prime_1(floor, lapse))
    else:
        scale, lapse, floor = _cells(_SCALES, LAPSES, [guess])
        shift = np.zeros_like(floor)
    return Psi(floor + (1 - floor - lapse) * expit(with_blank[:, :, None] / scale + shift))


def _cells(*axes: ArrayLike) -> list[Floats]:
    return [each.ravel() for each in np.meshgrid(*axes)]


def masses_by_sign(posterior: Floats) -> Floats:
    """A row for each sign of a posterior from `psi_for`, with each threshold's mass."""
    return np.reshape(posterior.sum(axis=1), (-1, len(_THRESHOLDS)))


def interval_share(posterior: Floats) -> float:
    """The width of the threshold's central 95% interval, as a share of the pool's range."""
    below = np.append(0, masses_by_sign(posterior).sum(axis=0).cumsum())
    edges = np.arange(len(below)) * (_THRESHOLDS[1] - _THRESHOLDS[0])
    low, high = np.interp([0.025, 0.975], below, edges)
    return float(high - low)
