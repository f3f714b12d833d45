"""Fits psychometric functions by their posterior on a grid.

A posterior has an interval even where maximum likelihood has none, as for a model observer that
is right below some level and wrong above it. A reported fit rests on that observer's trials alone.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from visavis.analysis.own_criteria import OwnCriteria
from visavis.analysis.posterior_grid import (
    FAR_BELOW,
    Axis,
    Singles,
    on_grid,
    summarise_posterior,
    summarise_posteriors,
)
from visavis.analysis.psychometric import (
    BIAS_SHARE_WITH_FREE_GUESS,
    Fit,
    NoThreshold,
    Psychometric,
    Reason,
)
from visavis.analysis.sigmoids import SIGMOIDS, Family, Sigmoid, from_below
from visavis.analysis.tested_levels import Rescaled, Searched, tally
from visavis.analysis.trials import ratio, rows_by_group
from visavis_stimuli.array_types import Flags, Floats, Indices

ADAPTIVE_MAX_LAPSE = 0.1
"""Trials near the threshold cannot tell a higher lapse rate from a shallower function."""


_YES_NO_AXES = (
    Axis(-0.25, 1.25, 45),
    Axis(np.log(0.015), np.log(0.6), 7),
    Axis(0, np.sqrt(0.2), 3),
)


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
    threshold (the tested range and a quarter more on each side), for log scale and for a free guess
    rate; Beta(1, 10) for the lapse.
    """
    tallies, excess_z = tally(observer, x, hits, counts), None
    if guess is not None:
        trials = tallies.total(tallies.counts)
        surplus = tallies.total(tallies.hits) - guess * trials
        excess_z = ratio(surplus, np.sqrt(guess * (1 - guess) * trials))
    rescaled = Rescaled.of(tallies, excess_z, searched)
    # Guess rates that are equal to three decimals share a table.
    guesses = np.zeros(len(rescaled.span)) if guess is None else guess.round(3)
    fits: dict[int, Fit] = {}
    for shared in np.unique(guesses):
        axes = [
            Axis(-0.25, 1.25, 120),
            Axis(np.log(0.004), np.log(0.5), 12),
            Axis(0, np.sqrt(ADAPTIVE_MAX_LAPSE if searched else 0.3), 6),
            Axis(0, 0.6, 8) if guess is None else Axis(shared, shared, 1),
        ]
        form = _Form(axes, lambda rate: (rate, 0))
        for at, fit in _fit(rescaled, form, family, guesses == shared).items():
            fits[at] = fit
            if guess is None:
                fits[at] = replace(fit, bias_share=BIAS_SHARE_WITH_FREE_GUESS)
            elif isinstance(fit, Psychometric):
                fits[at] = replace(fit, guess=float(guess[at]))
    return _for_everyone(rescaled, fits)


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
    present = tally(observer, x, hits, counts)
    excess_z = _excess_z(
        present.total(present.hits), present.total(present.counts), false_alarms, absent_trials
    )
    rescaled, count = Rescaled.of(present, excess_z, searched), len(excess_z)
    absent = (np.arange(count), np.full(count, FAR_BELOW), false_alarms, absent_trials)
    both = tally(*map(np.append, vars(rescaled.tallies).values(), absent))
    form = _Form([*_YES_NO_AXES, Axis(-2.8, 0.7, 11)], lambda z: (ndtr(z), 0), height_at_d_prime_1)
    return _for_everyone(rescaled, _fit(replace(rescaled, tallies=both), form, family))


def fit_yes_no_by_level(
    observer: Indices,
    x: Floats,
    said_yes: Flags,
    has_target: Flags,
    family: Family = "logistic",
    searched: Searched | None = None,
) -> list[Fit]:
    """As `fit_yes_no`, from trials that all have a level, and so may have its own criterion.

    The function is that of the hit rate at the observer's overall false-alarm rate.
    """
    present, absent = (tally(observer, x, said_yes & own, own) for own in (has_target, ~has_target))
    totals = (each.total(own) for each in (present, absent) for own in (each.hits, each.counts))
    rescaled = Rescaled.of(present, _excess_z(*totals), searched, absent)
    level, fits = rescaled.rescale(observer, x), {}
    for at, own in enumerate(rows_by_group(observer)):
        if rescaled.has_levels[at]:
            criteria = OwnCriteria.of(level[own], said_yes[own], has_target[own])
            fits[at] = _fit_criteria(rescaled, at, criteria, family)
    return _for_everyone(rescaled, fits)


def _fit_criteria(rescaled: Rescaled, observer: int, criteria: OwnCriteria, family: Family) -> Fit:
    overall = Axis(criteria.false_alarm_rate, criteria.false_alarm_rate, 1)
    form = _Form([*_YES_NO_AXES, overall], lambda rate: (rate, 0), height_at_d_prime_1)
    model = partial(form.rates, from_below(family, rising=bool(rescaled.span[observer] > 0)))

    def log_posterior(grid: list[Axis]) -> Singles:
        rates, log_prior = on_grid(model, criteria.levels, grid)
        return (criteria.log_likelihood(rates) + log_prior).astype(np.float32).reshape(1, -1)

    summary = summarise_posterior(log_posterior, form.axes).tolist()
    fit = _as_fit(rescaled, observer, summary, form, family)
    if not isinstance(fit, Psychometric):
        return fit
    x = [rescaled.restore(observer, level) for level in criteria.levels.tolist()]
    shifts = criteria.shifts(fit.rate(np.array(x)))
    return replace(fit, shifts=tuple(sorted(zip(x, shifts.tolist(), strict=True))))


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
    rescaled = Rescaled.of(tally(observer, x, hits, counts))
    lapse = Axis(0, np.sqrt(0.3), 6)
    axes = [Axis(-0.25, 1.25, 72), Axis(np.log(0.004), np.log(0.5), 12), lapse, lapse]
    form = _Form(axes, _from_root, _height_at_a_half)
    return _for_everyone(rescaled, _fit(rescaled, form, family))


def _fit(
    rescaled: Rescaled, form: _Form, family: Family, chosen: Flags | bool = True
) -> dict[int, Fit]:
    """By observer, for those who have enough levels."""
    fits = {}
    for rising in (True, False):
        alike = np.flatnonzero(chosen & rescaled.has_levels & ((rescaled.span > 0) == rising))
        if len(alike):
            model = partial(form.rates, from_below(family, rising=rising))
            summaries = summarise_posteriors(rescaled.tallies, alike, form.axes, model)
            for at, summary in zip(alike.tolist(), summaries.tolist(), strict=True):
                fits[at] = _as_fit(rescaled, at, summary, form, family)
    return fits


def _as_fit(
    rescaled: Rescaled, observer: int, summary: list[float], form: _Form, family: Family
) -> Fit:
    """From a row of `summarise_posteriors`, in the units of the levels."""
    low, high, log_low, log_high, middle, log_scale, root_lapse, fourth = summary
    span = float(rescaled.span[observer])
    if reason := rescaled.reason_against(observer, middle, high - low):
        bounds = rescaled.bounds(observer, middle)
        return NoThreshold(reason, bounds, abs(span) * (high - low), rising=span > 0)
    low, high = sorted(rescaled.restore(observer, end) for end in (low, high))
    guess, lapse = float(form.floor(fourth)[0]), root_lapse**2
    unit = abs(span) * SIGMOIDS[family].stretch
    return Psychometric(
        threshold=rescaled.restore(observer, middle),
        low=low,
        high=high,
        scale=unit * math.exp(log_scale),
        scale_low=unit * math.exp(log_low),
        scale_high=unit * math.exp(log_high),
        lapse=lapse,
        guess=guess,
        rising=span > 0,
        height=float(form.height(guess, lapse)),
        family=family,
    )


def _for_everyone(rescaled: Rescaled, fits: dict[int, Fit]) -> list[Fit]:
    return [fits.get(at, NoThreshold(Reason.FEW_LEVELS)) for at in range(len(rescaled.span))]


def _excess_z(hits: Floats, signals: Floats, false_alarms: Floats, noises: Floats) -> Floats:
    """By how many standard errors the hit rate is above the false-alarm rate; 0 if unknown."""
    either = (hits + false_alarms) / (signals + noises)
    variance = either * (1 - either) * ratio(signals + noises, signals * noises)
    return np.nan_to_num(ratio(hits / signals - ratio(false_alarms, noises), np.sqrt(variance)))


def _from_root(root_lapse: Any) -> tuple[Any, Any]:
    """A lapse rate, and the log of its Beta(1, 10) prior over the root."""
    lapse = root_lapse**2
    return lapse, 9 * np.log1p(-lapse) + np.log(root_lapse)


def height_at_d_prime_1(guess: Any, lapse: Any) -> Any:
    return np.clip((ndtr(ndtri(guess) + 1) - guess) / (1 - guess - lapse), 0.01, 0.99)


def _height_at_a_half(guess: Any, lapse: Any) -> Any:
    return (0.5 - guess) / (1 - guess - lapse)
