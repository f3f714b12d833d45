"""The likelihood of d′ at each level, for an observer who may set a criterion for each.

They can if they tell the levels apart without a target, as with presentation times. Each level's
z(F) has a uniform prior, and is integrated out.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import chdtrc, log_ndtr, ndtri

from visavis.analysis.curves import make_levels
from visavis.analysis.posterior_grid import Singles, Tallies
from visavis.analysis.tested_levels import trend
from visavis.analysis.trials import ratio, rows_by_group
from visavis_stimuli.array_types import Flags, Floats, Indices

TREND_P, SCATTER_P = 0.1, 0.02
"""Lenient: a criterion too many only widens intervals, and one too few biases thresholds."""
MAX_CRITERIA = 10
"""Along one number. More levels are put into groups."""
_TINY = 1e-300
_STEP = 0.04
_Z_OF_FALSE_ALARMS = _STEP * np.arange(-100, 75, dtype=np.float64)
_D_PRIMES = _STEP * np.arange(150)
_Z_OF_HITS = _Z_OF_FALSE_ALARMS[0] + _STEP * np.arange(len(_Z_OF_FALSE_ALARMS) + len(_D_PRIMES) - 1)


def criteria_differ(false_alarms: Tallies) -> bool:
    """Whether observers' false alarms change with the level: alike for all, or each their own way.

    Without a target a level may be only nominal, as a contrast is. One rate is then more precise.
    """
    slope, variance = trend(false_alarms)
    varies = variance > 0
    if not varies.any():
        return False
    precision = 1 / variance[varies]
    trend_p = chdtrc(1, (slope[varies] @ precision) ** 2 / precision.sum())
    hits, counts, observer = false_alarms.hits, false_alarms.counts, false_alarms.observer
    rate = (false_alarms.total(hits) / false_alarms.total(counts))[observer]
    scatter = np.nansum(ratio((hits - counts * rate) ** 2, counts * rate * (1 - rate)))
    scatter_p = chdtrc(np.sum(false_alarms.total()[varies] - 1), scatter)
    return bool(trend_p < TREND_P or scatter_p < SCATTER_P)


def criteria_follow_tracks(observer: Indices, x: Floats, said_yes: Flags) -> bool:
    """The test for a trend, from adaptive target-absent trials in the order shown.

    Their levels follow earlier answers, which would pass for a trend. So each level is compared
    only with earlier ones, and each answer with later ones.
    """
    products = [np.empty(0)]
    for own in filter(len, rows_by_group(observer)):
        count = np.arange(1, len(own))
        earlier_x = np.cumsum(x[own])[:-1] / count
        later_yes = (np.cumsum(said_yes[own][::-1])[:-1] / count)[::-1]
        products.append((x[own][1:-1] - earlier_x[:-1]) * (said_yes[own][1:-1] - later_yes[1:]))
    every = np.concatenate(products)
    return bool(every.any() and chdtrc(1, every.sum() ** 2 / (every @ every)) < TREND_P)


@dataclass(frozen=True)
class OwnCriteria:
    """One observer's answers."""

    levels: Floats
    false_alarm_rate: float
    """Over all levels."""
    of_false_alarms: Floats
    """Their likelihood: levels × z(F)."""
    of_hits: Floats
    """Levels × z(F) × d′."""

    @classmethod
    def of(cls, x: Floats, said_yes: Flags, has_target: Flags) -> "OwnCriteria":
        """From the columns of their trials. Many levels are put into groups."""
        level = make_levels(x, np.ones(len(x)), MAX_CRITERIA).of_stimulus

        def total(values: Flags | Floats) -> Floats:
            return np.bincount(level, values).astype(np.float64)

        signals, hits = total(has_target), total(has_target & said_yes)
        noises, false_alarms = total(~has_target), total(~has_target & said_yes)
        used = signals > 0
        of_hits = _likelihood(hits[used], signals[used], _Z_OF_HITS)
        return cls(
            total(has_target * x)[used] / signals[used],
            float(np.clip((false_alarms.sum() + 0.5) / (noises.sum() + 1), 0.003, 0.75)),
            _likelihood(false_alarms[used], noises[used], _Z_OF_FALSE_ALARMS),
            sliding_window_view(of_hits, len(_D_PRIMES), axis=1),
        )

    def log_likelihood(self, hit_rates: Singles) -> Floats:
        """Of each function. `hit_rates` are levels × functions, at the overall criterion."""
        by_d_prime = np.log((self.of_false_alarms[:, None] @ self.of_hits)[:, 0] + _TINY)
        pairs = zip(self._d_primes(hit_rates), by_d_prime, strict=True)
        return np.asarray(sum(np.interp(d_prime, _D_PRIMES, own) for d_prime, own in pairs))

    def shifts(self, hit_rates: Floats) -> Floats:
        """Each level's expected z(F) less the overall one, given one function's rates."""
        nearest = np.abs(self._d_primes(hit_rates)[:, None] - _D_PRIMES).argmin(axis=1)
        weights = self.of_false_alarms * self.of_hits[np.arange(len(nearest)), :, nearest] + _TINY
        expected = weights @ _Z_OF_FALSE_ALARMS / weights.sum(axis=1)
        return np.asarray(expected - ndtri(self.false_alarm_rate))

    def _d_primes(self, hit_rates: Singles | Floats) -> Floats:
        return np.asarray(ndtri(hit_rates) - ndtri(self.false_alarm_rate))


def _likelihood(events: Floats, trials: Floats, z: Floats) -> Floats:
    """Levels × z: the binomial's, as a share of its highest.

    Each count gets a half more, as for any d′. Without that, few trials make d′ too high.
    """
    log = np.outer(events + 0.5, log_ndtr(z)) + np.outer(trials - events + 0.5, log_ndtr(-z))
    return np.asarray(np.exp(log - log.max(axis=1, keepdims=True)))
