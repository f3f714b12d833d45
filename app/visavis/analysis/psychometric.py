"""The psychometric function, fitted by its posterior on a grid.

    P(outcome) = guess + (1 − guess − lapse) · logistic(±(x − threshold) / scale)

In a yes/no task the outcome is saying yes, the guess rate is that of false alarms, and the
function is moved so that the threshold lies where d′ is 1, whatever the observer's criterion.

A posterior has an interval even where maximum likelihood has none, as for a model observer that
is right below some level and wrong above it. A fit rests on that observer's trials alone.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtr, ndtri

from visavis.analysis.posterior_grid import FAR_BELOW, Axis, Singles, Tallies, summarise_posteriors
from visavis.analysis.trials import Flags, Floats, Indices, ratio

NoThreshold = Literal[
    "fewer than three levels",
    "not reliably above chance",
    "no reliable change with the level",
    "not within the tested range",
]
_Z_99 = 2.5758293035489


@dataclass(frozen=True)
class Psychometric:
    """Posterior medians."""

    threshold: float
    low: float
    high: float
    scale: float
    lapse: float
    guess: float
    rising: bool
    logit: float = 0
    """Of the threshold's height between the guess rate and 1 − lapse: by default, halfway."""

    def rate(self, x: Floats) -> Floats:
        step = expit(
            (x - self.threshold) / (self.scale if self.rising else -self.scale) + self.logit
        )
        return np.asarray(self.guess + (1 - self.guess - self.lapse) * step)


@dataclass(frozen=True)
class _Rescaled:
    """Each observer's levels as 0 to 1, from the end at which the outcome is rarer.

    The grid holds rising functions only, so a falling one has a negative span.
    """

    tallies: Tallies
    origin: Floats
    span: Floats
    trend_z: Floats

    @classmethod
    def of(cls, tallies: Tallies) -> "_Rescaled":
        trend_z, (start, length) = _trend_z(tallies), _tested_range(tallies)
        origin, span = np.where(trend_z < 0, [start + length, -length], [start, length])
        level = ratio(tallies.x - origin[tallies.observer], span[tallies.observer])
        return cls(replace(tallies, x=np.nan_to_num(level)), origin, span, trend_z)

    def function(self, observer: int, summary: list[float]) -> Psychometric | NoThreshold:
        """From a row of `summarise_posteriors`, in the units of the levels."""
        low, high, middle, log_scale, root_lapse, guess = summary
        if not (0 <= middle <= 1 and high - low < 0.75):
            return "not within the tested range"
        start, length = float(self.origin[observer]), float(self.span[observer])
        low, high = sorted((start + length * low, start + length * high))
        scale, threshold = abs(length) * math.exp(log_scale), start + length * middle
        return Psychometric(threshold, low, high, scale, root_lapse**2, guess, length > 0)


def fit_psychometric(
    observer: Indices, x: Floats, hits: NDArray[Any], counts: NDArray[Any], guess: Floats | None
) -> list[Psychometric | NoThreshold]:
    """For each observer, numbered from 0 without gaps: their function, or why they have none.

    The first four arguments are the columns of a table of trials or of tallies. `guess` holds
    each observer's guess rate, if known. Priors: uniform for the threshold (the tested range and
    a quarter more on each side) and for log scale; Beta(1, 10) for the lapse and a free guess rate.
    """
    rescaled = _Rescaled.of(tallies := _tally(observer, x, hits, counts))
    is_at_chance = np.zeros(len(rescaled.span), np.bool_)
    if guess is not None:
        trials = tallies.total(tallies.counts)
        surplus = tallies.total(tallies.hits) - guess * trials
        is_at_chance = surplus < _Z_99 * np.sqrt(guess * (1 - guess) * trials)
    fits: list[Any] = _reasons_against(rescaled, is_at_chance).tolist()
    is_fitted = np.array([not reason for reason in fits])
    # Guess rates that are equal to three decimals share a table.
    guesses = np.zeros(len(fits)) if guess is None else guess.round(3)
    for shared in np.unique(guesses[is_fitted]):
        axes = [
            Axis(-0.25, 1.25, 120),
            Axis(np.log(0.004), np.log(0.5), 12),
            Axis(0, np.sqrt(0.3), 6),  # The root of the lapse: the cells are finest near zero.
            Axis(0, 0.6, 8) if guess is None else Axis(shared, shared, 1),
        ]
        alike = np.flatnonzero(is_fitted & (guesses == shared))
        summaries = summarise_posteriors(rescaled.tallies, alike, axes, _logistic)
        if guess is not None:
            summaries[:, -1] = guess[alike]
        for at, summary in zip(alike.tolist(), summaries.tolist(), strict=True):
            fits[at] = rescaled.function(at, summary)
    return fits


def fit_yes_no(
    observer: Indices,
    x: Floats,
    hits: NDArray[Any],
    counts: NDArray[Any],
    false_alarms: Floats,
    absent_trials: Floats,
) -> list[Psychometric | NoThreshold]:
    """As `fit_psychometric`, from target-present trials and each observer's target-absent ones.

    The false-alarm rate is fitted too, with a uniform prior for its z score.
    """
    rescaled = _Rescaled.of(present := _tally(observer, x, hits, counts))
    excess_z = _excess_z(
        present.total(present.hits), present.total(present.counts), false_alarms, absent_trials
    )
    fits: list[Any] = _reasons_against(rescaled, excess_z < _Z_99).tolist()
    fitted = np.flatnonzero([not reason for reason in fits])
    absent = (np.arange(len(fits)), np.full(len(fits), FAR_BELOW), false_alarms, absent_trials)
    both = _tally(*map(np.append, vars(rescaled.tallies).values(), absent))
    axes = [
        Axis(-0.25, 1.25, 45),
        Axis(np.log(0.015), np.log(0.6), 7),
        Axis(0, np.sqrt(0.2), 3),
        Axis(-2.8, 0.7, 11),
    ]
    summaries = summarise_posteriors(both, fitted, axes, _logistic_through_d_prime_1)
    summaries[:, -1] = ndtr(summaries[:, -1])
    for at, summary in zip(fitted.tolist(), summaries.tolist(), strict=True):
        fit = fits[at] = rescaled.function(at, summary)
        if isinstance(fit, Psychometric):
            fits[at] = replace(fit, logit=float(_logit_at_d_prime_1(fit.guess, fit.lapse)))
    return fits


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
    reasons: dict[NoThreshold, Flags] = {
        "fewer than three levels": rescaled.tallies.total() < 3,
        "not reliably above chance": is_at_chance,
        "no reliable change with the level": np.abs(rescaled.trend_z) < _Z_99,
    }
    return np.select(list(reasons.values()), list(reasons), "")


def _tested_range(tallies: Tallies) -> tuple[Floats, Floats]:
    """Its start and length, without far outliers, which would leave the grid too coarse."""
    levels = tallies.total()
    first = np.cumsum(levels) - levels
    places = first + np.outer([0, 0.25, 0.75, 1], levels - 1)
    least, lower, upper, most = np.interp(places, np.arange(len(tallies.x)), tallies.x)
    low = np.maximum(least, lower - 3 * (upper - lower))
    return low, np.minimum(most, upper + 3 * (upper - lower)) - low


def _logistic(
    level: Singles, threshold: Singles, log_scale: Singles, root_lapse: Singles, guess: Singles
) -> tuple[Singles, Singles]:
    lapse = root_lapse**2
    rate = guess + (1 - guess - lapse) * expit((level - threshold) / np.exp(log_scale))
    return rate, 9 * np.log1p(-lapse) + np.log(root_lapse) + 9 * np.log1p(-guess)


def _logistic_through_d_prime_1(
    level: Singles, threshold: Singles, log_scale: Singles, root_lapse: Singles, z_guess: Singles
) -> tuple[Singles, Singles]:
    guess, lapse = ndtr(z_guess), root_lapse**2
    # As a product of two small tables of odds, which is far quicker than a logistic of their sum.
    odds_against = np.exp(np.clip((threshold - level) / np.exp(log_scale), -40, 40))
    odds_against = odds_against * np.exp(-_logit_at_d_prime_1(guess, lapse))
    rate = guess + (1 - guess - lapse) / (1 + odds_against)
    return rate, 9 * np.log1p(-lapse) + np.log(root_lapse)


def _logit_at_d_prime_1(guess: Any, lapse: Any) -> Any:
    """How many scales above its midpoint the function has a d′ of 1."""
    share = (ndtr(ndtri(guess) + 1) - guess) / (1 - guess - lapse)
    return logit(np.clip(share, 0.01, 0.99))
