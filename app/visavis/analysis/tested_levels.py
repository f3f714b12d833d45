"""Observers' answers by level, made ready for a fit: their range, direction and worth."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.censored import Bounds
from visavis.analysis.intervals import Z_95, Z_99
from visavis.analysis.posterior_grid import FAR_BELOW, Tallies
from visavis.analysis.psychometric import Reason
from visavis.analysis.trials import ratio, renumbered
from visavis_stimuli.array_types import Flags, Floats, Indices

_WIDEST_INTERVAL = 0.75
"""Of a threshold that is reported, as a share of the tested range."""


@dataclass(frozen=True)
class Searched:
    """The levels among which an adaptive procedure looked for everyone's threshold.

    It keeps an observer's own levels close together and their rate steady, so neither their range
    nor a test of their trend says what it would in a fixed design.
    """

    low: float
    high: float
    rising: bool | None
    """If None, the functions run the way that the observers' answers do together."""


@dataclass(frozen=True)
class Rescaled:
    """Each observer's levels as 0 to 1, from the end at which the outcome is rarer.

    The grid holds rising functions only, so a falling one has a negative span.
    """

    tallies: Tallies
    origin: Floats
    span: Floats
    trend_z: Floats
    excess_z: Floats
    """By how many standard errors the rate is above a guesser's. Infinite if that is unknown."""
    has_levels: Flags
    """Whether there are enough to fit."""
    is_adaptive: bool

    @classmethod
    def of(
        cls,
        tallies: Tallies,
        excess_z: Floats | None = None,
        searched: Searched | None = None,
        false_alarms: Tallies | None = None,
    ) -> "Rescaled":
        """With `false_alarms` by level, a trend that they share is only the criterion's."""
        trend_z, (start, length) = _trend_z(tallies, false_alarms), _tested_range(tallies)
        excess_z = np.full(len(start), np.inf) if excess_z is None else excess_z
        # Whoever shows no direction of their own is taken to have everyone's.
        shows_own = (np.abs(trend_z) >= Z_99) & (excess_z >= Z_99) & (searched is None)
        is_falling = np.where(shows_own, trend_z, trend_z.sum()) < 0
        if searched:
            start[:], length[:] = searched.low, searched.high - searched.low
            if searched.rising is not None:
                is_falling[:] = not searched.rising
        origin, span = np.where(is_falling, [start + length, -length], [start, length])
        has_levels = (tallies.total() >= 3) | (searched is not None)
        own = cls(tallies, origin, span, trend_z, excess_z, has_levels, searched is not None)
        return replace(own, tallies=replace(tallies, x=own.rescale(tallies.observer, tallies.x)))

    def rescale(self, observer: Indices, x: Floats) -> Floats:
        level = ratio(x - self.origin[observer], self.span[observer])
        return np.nan_to_num(level, neginf=FAR_BELOW, posinf=1 - FAR_BELOW)

    def restore(self, observer: int, level: float) -> float:
        """The inverse of `rescale`."""
        return float(self.origin[observer]) + float(self.span[observer]) * level

    def bounds(self, observer: int, threshold: float) -> Bounds:
        """Of a rescaled threshold. How far it lies beyond the range, the trials cannot tell."""
        ends = (threshold, threshold)
        if not 0 <= threshold <= 1:
            ends = (-np.inf, 0) if threshold < 0 else (1, np.inf)
        return Bounds(*sorted(self.restore(observer, end) for end in ends))

    def reason_against(self, observer: int, threshold: float, width: float) -> Reason | None:
        """Against reporting this rescaled threshold. A fit to a guesser follows their noise."""
        is_wide, excess_z = not width < _WIDEST_INTERVAL, self.excess_z[observer]
        if self.is_adaptive:
            applies = {
                Reason.OFF_THE_EASY_END: threshold > 1,
                Reason.OFF_THE_HARD_END: threshold < 0,
                Reason.UNCONSTRAINED: is_wide,
                # A track holds rates so low that a stricter test would fail many.
                Reason.AT_CHANCE: excess_z < Z_95,
            }
        else:
            applies = {
                Reason.AT_CHANCE: excess_z < Z_99,
                Reason.FLAT: abs(self.trend_z[observer]) < Z_99,
                Reason.OUT_OF_RANGE: is_wide or not 0 <= threshold <= 1,
            }
        return next(filter(applies.get, applies), None)


def tally(observer: Indices, x: Floats, hits: NDArray[Any], counts: NDArray[Any]) -> Tallies:
    owner, level, entry = own_levels(observer, x)
    totals = (np.bincount(entry, each).astype(np.float64) for each in (hits, counts))
    return Tallies(owner, level, *totals)


def own_levels(observer: Indices, x: Floats) -> tuple[Indices, Floats, Indices]:
    """The distinct pairs of observer and level, sorted by both; and each trial's pair."""
    levels, level = np.unique(x, return_inverse=True)
    keys, entry = renumbered(observer * len(levels) + level)
    return keys // len(levels), levels[keys % len(levels)], entry


def _trend_z(tallies: Tallies, less: Tallies | None) -> Floats:
    """Cochran and Armitage's test for a trend over the ranks of the levels, or for two to differ.

    `less` has the same entries as `tallies`.
    """
    slope, variance = trend(tallies)
    if less:
        other_slope, other_variance = np.nan_to_num(trend(less))
        slope, variance = slope - other_slope, variance + other_variance
    return np.nan_to_num(ratio(slope, np.sqrt(variance)))


def trend(tallies: Tallies) -> tuple[Floats, Floats]:
    """The rate's change from one level to the next, and its variance if there is none."""
    trials = tallies.total(tallies.counts)
    rank = np.arange(len(tallies.x), dtype=np.float64)
    rank -= ratio(tallies.total(rank * tallies.counts), trials)[tallies.observer]
    rate = ratio(tallies.total(tallies.hits), trials)
    squares = tallies.total(rank**2 * tallies.counts)
    return ratio(tallies.total(rank * tallies.hits), squares), ratio(rate * (1 - rate), squares)


def _tested_range(tallies: Tallies) -> tuple[Floats, Floats]:
    """Its start and length, without far outliers, which would leave the grid too coarse."""
    levels = tallies.total()
    first = np.cumsum(levels) - levels
    # The log of zero has no place in a range, so the next level stands in for it.
    finite = np.nan_to_num(
        np.where(np.isinf(tallies.x), np.roll(tallies.x, -1), tallies.x), neginf=0
    )
    places = first + np.outer([0, 0.25, 0.75, 1], levels - 1)
    least, lower, upper, most = np.interp(places, np.arange(len(finite)), finite)
    low = np.maximum(least, lower - 3 * (upper - lower))
    return low, np.minimum(most, upper + 3 * (upper - lower)) - low
