"""The psychometric function, fitted by its posterior on a grid.

    P(outcome) = guess + (1 − guess − lapse) · S((x − threshold) / scale + offset)

S is a sigmoid, or one minus it if the function falls. The offset is zero, which puts the threshold
at the midpoint, except in two cases. In a yes/no task the outcome is saying yes, the guess rate is
that of false alarms, and the threshold lies where d′ is 1, whatever the observer's criterion.
Where no answer is right, it lies where both choices are equally likely.

A posterior has an interval even where maximum likelihood has none, as for a model observer that
is right below some level and wrong above it. A fit rests on that observer's trials alone.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from visavis.analysis.intervals import Z_95, Z_99
from visavis.analysis.posterior_grid import FAR_BELOW, Axis, Singles, Tallies, summarise_posteriors
from visavis.analysis.sigmoids import SIGMOIDS, Family, Sigmoid
from visavis.analysis.trials import Flags, Floats, Indices, ratio

NoThreshold = Literal[
    "fewer than three levels",
    "not reliably above chance",
    "no reliable change with the level",
    "not within the tested range",
    "ran off the easy end of the pool",
    "ran off the hard end of the pool",
    "not constrained by these trials",
]
ADAPTIVE_MAX_LAPSE = 0.1
"""Trials near the threshold cannot tell a higher lapse rate from a shallower function."""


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

    def rate(self, x: Floats) -> Floats:
        sigmoid = _from_below(self.family, rising=self.rising)
        z = (x - self.threshold) / (self.scale if self.rising else -self.scale)
        step = sigmoid.height(z + sigmoid.inverse(self.height))
        return np.asarray(self.guess + (1 - self.guess - self.lapse) * step)

    def slopes(self) -> tuple[float, float, float]:
        """The rate's change per unit of x at the threshold, and its interval from the scale's."""
        rise = (1 - self.guess - self.lapse) * _steepness_at(self.height, self.family, self.rising)
        change = rise if self.rising else -rise
        low, high = sorted((change / self.scale_low, change / self.scale_high))
        return change / self.scale, low, high


Fit = Psychometric | NoThreshold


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
class _Form:
    """One kind of function: its grid, and what its fourth axis and its threshold mean."""

    axes: list[Axis]
    """The threshold, log scale, the lapse's root (its cells are finest near zero), the floor.

    The scale is that of an equally steep logistic, so that every family has the same slopes.
    """
    floor: Callable[[Any], tuple[Any, Any]]
    """From the fourth axis: the guess rate, and its log prior."""
    height: Callable[[Any, Any], Any] = lambda _guess, _lapse: 0.5

    def rates(
        self,
        sigmoid: Sigmoid,
        level: Singles,
        threshold: Singles,
        log_scale: Singles,
        root_lapse: Singles,
        fourth: Singles,
    ) -> tuple[Singles, Singles]:
        (guess, guess_prior), (lapse, lapse_prior) = self.floor(fourth), _from_root(root_lapse)
        offset = np.asarray(sigmoid.inverse(self.height(guess, lapse)), np.float32)
        step = sigmoid.height((level - threshold) / (sigmoid.stretch * np.exp(log_scale)) + offset)
        return guess + (1 - guess - lapse) * step, lapse_prior + guess_prior


@dataclass(frozen=True)
class _Rescaled:
    """Each observer's levels as 0 to 1, from the end at which the outcome is rarer.

    The grid holds rising functions only, so a falling one has a negative span.
    """

    tallies: Tallies
    origin: Floats
    span: Floats
    trend_z: Floats
    is_adaptive: bool

    @classmethod
    def of(cls, tallies: Tallies, searched: Searched | None = None) -> "_Rescaled":
        trend_z, (start, length) = _trend_z(tallies), _tested_range(tallies)
        is_falling = trend_z < 0
        if searched:
            start[:], length[:] = searched.low, searched.high - searched.low
            is_falling[:] = trend_z.sum() < 0 if searched.rising is None else not searched.rising
        origin, span = np.where(is_falling, [start + length, -length], [start, length])
        level = ratio(tallies.x - origin[tallies.observer], span[tallies.observer])
        level = np.nan_to_num(level, neginf=FAR_BELOW, posinf=1 - FAR_BELOW)
        return cls(replace(tallies, x=level), origin, span, trend_z, searched is not None)

    def fit(self, chosen: Flags, form: _Form, family: Family) -> Iterator[tuple[int, Fit]]:
        for rising in (True, False):
            alike = np.flatnonzero(chosen & ((self.span > 0) == rising))
            if len(alike):
                model = partial(form.rates, _from_below(family, rising=rising))
                summaries = summarise_posteriors(self.tallies, alike, form.axes, model)
                for at, summary in zip(alike.tolist(), summaries.tolist(), strict=True):
                    yield at, self._function(at, summary, form, family)

    def _function(self, observer: int, summary: list[float], form: _Form, family: Family) -> Fit:
        """From a row of `summarise_posteriors`, in the units of the levels."""
        low, high, log_low, log_high, middle, log_scale, root_lapse, fourth = summary
        if not (0 <= middle <= 1 and high - low < 0.75):
            return _adaptive_reason(middle) if self.is_adaptive else "not within the tested range"
        start, length = float(self.origin[observer]), float(self.span[observer])
        low, high = sorted((start + length * low, start + length * high))
        guess, lapse = float(form.floor(fourth)[0]), root_lapse**2
        unit = abs(length) * SIGMOIDS[family].stretch
        return Psychometric(
            threshold=start + length * middle,
            low=low,
            high=high,
            scale=unit * math.exp(log_scale),
            scale_low=unit * math.exp(log_low),
            scale_high=unit * math.exp(log_high),
            lapse=lapse,
            guess=guess,
            rising=length > 0,
            height=float(form.height(guess, lapse)),
            family=family,
        )


def fit_psychometric(
    observer: Indices,
    x: Floats,
    hits: NDArray[Any],
    counts: NDArray[Any],
    guess: Floats | None,
    family: Family = "logistic",
    searched: Searched | None = None,
) -> list[Fit]:
    """For each observer, numbered from 0 without gaps: their function, or why they have none.

    The first four arguments are the columns of a table of trials or of tallies; an `x` of −∞ is the
    log of zero. `guess` holds each observer's guess rate, if known. Priors: uniform for the
    threshold (the tested range and a quarter more on each side) and for log scale; Beta(1, 10) for
    the lapse and a free guess rate.
    """
    rescaled = _Rescaled.of(tallies := _tally(observer, x, hits, counts), searched)
    excess_z = np.full(len(rescaled.span), np.inf)
    if guess is not None:
        trials = tallies.total(tallies.counts)
        surplus = tallies.total(tallies.hits) - guess * trials
        excess_z = ratio(surplus, np.sqrt(guess * (1 - guess) * trials))
    reasons = _reasons_against(rescaled, excess_z < Z_99)
    fits: list[Any] = reasons.tolist()
    # Guess rates that are equal to three decimals share a table.
    guesses = np.zeros(len(fits)) if guess is None else guess.round(3)
    for shared in np.unique(guesses[reasons == ""]):
        axes = [
            Axis(-0.25, 1.25, 120),
            Axis(np.log(0.004), np.log(0.5), 12),
            Axis(0, np.sqrt(ADAPTIVE_MAX_LAPSE if searched else 0.3), 6),
            Axis(0, 0.6, 8) if guess is None else Axis(shared, shared, 1),
        ]
        form = _Form(axes, lambda rate: (rate, 9 * np.log1p(-rate)))
        for at, fit in rescaled.fit((reasons == "") & (guesses == shared), form, family):
            fits[at] = fit
            if guess is not None and isinstance(fit, Psychometric):
                fits[at] = replace(fit, guess=float(guess[at]))
    return _without_lucky_guessers(fits, excess_z)


def fit_yes_no(
    observer: Indices,
    x: Floats,
    hits: NDArray[Any],
    counts: NDArray[Any],
    false_alarms: Floats,
    absent_trials: Floats,
    family: Family = "logistic",
    searched: Searched | None = None,
) -> list[Fit]:
    """As `fit_psychometric`, from target-present trials and each observer's target-absent ones.

    The false-alarm rate is fitted too, with a uniform prior for its z score.
    """
    rescaled = _Rescaled.of(present := _tally(observer, x, hits, counts), searched)
    excess_z = _excess_z(
        present.total(present.hits), present.total(present.counts), false_alarms, absent_trials
    )
    reasons = _reasons_against(rescaled, excess_z < Z_99)
    count = len(reasons)
    absent = (np.arange(count), np.full(count, FAR_BELOW), false_alarms, absent_trials)
    both = _tally(*map(np.append, vars(rescaled.tallies).values(), absent))
    axes = [
        Axis(-0.25, 1.25, 45),
        Axis(np.log(0.015), np.log(0.6), 7),
        Axis(0, np.sqrt(0.2), 3),
        Axis(-2.8, 0.7, 11),
    ]
    form = _Form(axes, lambda z: (ndtr(z), 0), _height_at_d_prime_1)
    fits = _fit_all(replace(rescaled, tallies=both), reasons, form, family)
    return _without_lucky_guessers(fits, excess_z)


def fit_equality(
    observer: Indices,
    x: Floats,
    hits: NDArray[Any],
    counts: NDArray[Any],
    family: Family = "logistic",
) -> list[Fit]:
    """As `fit_psychometric`, for two choices of which neither is right.

    The threshold is the point of subjective equality, and each end has a lapse rate.
    """
    rescaled = _Rescaled.of(_tally(observer, x, hits, counts))
    reasons = _reasons_against(rescaled, np.zeros(len(rescaled.span), np.bool_))
    lapse = Axis(0, np.sqrt(0.3), 6)
    axes = [Axis(-0.25, 1.25, 72), Axis(np.log(0.004), np.log(0.5), 12), lapse, lapse]
    return _fit_all(rescaled, reasons, _Form(axes, _from_root, _height_at_a_half), family)


def _fit_all(
    rescaled: _Rescaled, reasons: NDArray[np.str_], form: _Form, family: Family
) -> list[Fit]:
    fits = dict(rescaled.fit(reasons == "", form, family))
    return [fits.get(at, reason) for at, reason in enumerate(reasons.tolist())]


def _excess_z(hits: Floats, signals: Floats, false_alarms: Floats, noises: Floats) -> Floats:
    """By how many standard errors the hit rate is above the false-alarm rate; 0 if unknown."""
    either = (hits + false_alarms) / (signals + noises)
    variance = either * (1 - either) * ratio(signals + noises, signals * noises)
    return np.nan_to_num(ratio(hits / signals - ratio(false_alarms, noises), np.sqrt(variance)))


def _tally(observer: Indices, x: Floats, hits: NDArray[Any], counts: NDArray[Any]) -> Tallies:
    levels, level = np.unique(x, return_inverse=True)
    keys, entry = np.unique(observer * len(levels) + level, return_inverse=True)
    totals = (np.bincount(entry, each).astype(np.float64) for each in (hits, counts))
    return Tallies(keys // len(levels), levels[keys % len(levels)], *totals)


def _trend_z(tallies: Tallies) -> Floats:
    """Cochran and Armitage's test for a trend over the ranks of the levels."""
    trials = tallies.total(tallies.counts)
    rank = np.arange(len(tallies.x), dtype=np.float64)
    rank -= (tallies.total(rank * tallies.counts) / trials)[tallies.observer]
    rate = tallies.total(tallies.hits) / trials
    variance = rate * (1 - rate) * tallies.total(rank**2 * tallies.counts)
    return np.nan_to_num(ratio(tallies.total(rank * tallies.hits), np.sqrt(variance)))


def _reasons_against(rescaled: _Rescaled, is_at_chance: Flags) -> NDArray[np.str_]:
    """Empty for an observer worth fitting. A fit to a guesser would follow their noise."""
    if rescaled.is_adaptive:  # Most guessers are then seen to run off the easy end.
        return np.full(len(is_at_chance), "")
    reasons: dict[NoThreshold, Flags] = {
        "fewer than three levels": rescaled.tallies.total() < 3,
        "not reliably above chance": is_at_chance,
        "no reliable change with the level": np.abs(rescaled.trend_z) < Z_99,
    }
    return np.select(list(reasons.values()), list(reasons), "")


def _without_lucky_guessers(fits: list[Fit], excess_z: Floats) -> list[Fit]:
    """For adaptive tracks. They hold rates so low that a stricter test would fail many."""
    return [
        "not reliably above chance" if isinstance(fit, Psychometric) and z < Z_95 else fit
        for fit, z in zip(fits, excess_z.tolist(), strict=True)
    ]


def _adaptive_reason(threshold: float) -> NoThreshold:
    """From a threshold that is 0 at the pool's hard end and 1 at its easy end."""
    if threshold > 1:
        return "ran off the easy end of the pool"
    return (
        "ran off the hard end of the pool" if threshold < 0 else "not constrained by these trials"
    )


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


def _from_below(family: Family, *, rising: bool) -> Sigmoid:
    """The shape as seen from the end at which the outcome is rarer."""
    return SIGMOIDS[family] if rising else SIGMOIDS[family].turned()


@lru_cache
def _steepness_at(height: float, family: Family, rising: bool) -> float:
    sigmoid = _from_below(family, rising=rising)
    return sigmoid.steepness(sigmoid.inverse(height))


def _from_root(root_lapse: Any) -> tuple[Any, Any]:
    """A lapse rate, and the log of its Beta(1, 10) prior over the root."""
    lapse = root_lapse**2
    return lapse, 9 * np.log1p(-lapse) + np.log(root_lapse)


def _height_at_d_prime_1(guess: Any, lapse: Any) -> Any:
    return np.clip((ndtr(ndtri(guess) + 1) - guess) / (1 - guess - lapse), 0.01, 0.99)


def _height_at_a_half(guess: Any, lapse: Any) -> Any:
    return (0.5 - guess) / (1 - guess - lapse)
