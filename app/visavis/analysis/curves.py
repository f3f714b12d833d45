"""A rate or a reaction time against a property of the stimulus, with error bars."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from visavis.analysis.intervals import bootstrap_subjects, student_multiplier, wilson
from visavis.analysis.trials import Floats, Indices, Trials, ratio

Bars = Literal["nested", "paper"]


@dataclass(frozen=True)
class Points:
    x: Floats
    mean: Floats
    low: Floats
    high: Floats
    trials: Floats
    singles: Floats
    """Subjects × points."""


@dataclass(frozen=True)
class Levels:
    """The groups of stimuli along an axis."""

    x: Floats
    of_stimulus: Indices


def make_levels(values: Floats, showings: Floats, bins: int = 0) -> Levels:
    """Each distinct value, or bins of equal trial count placed at their mean.

    Equal values share a bin, so counts are as equal as the stimuli allow.
    """
    distinct, level = np.unique(values, return_inverse=True)
    if not bins or len(distinct) <= bins:
        return Levels(distinct, level)
    weight = np.bincount(level, showings)
    middle = (np.cumsum(weight) - weight / 2) / weight.sum()
    in_bin = np.minimum((middle * bins).astype(np.intp), bins - 1)[level]
    totals = np.bincount(in_bin, showings * values, bins)
    return Levels(ratio(totals, np.bincount(in_bin, showings, bins)), in_bin)


def rate_curve(subjects: Trials, levels: Levels, bars: Bars) -> Points:
    return _curve(subjects, levels, subjects.outcome.astype(np.float64), bars, is_rate=True)


def rt_curve(subjects: Trials, levels: Levels, bars: Bars) -> Points:
    """In seconds."""
    timed = subjects.where(~np.isnan(subjects.rt_ms))
    return _curve(timed, levels, timed.rt_ms / 1000, bars, is_rate=False)


def model_curve(model: Trials, showings: Floats, levels: Levels, bars: Bars) -> Points:
    """The model on the trials that subjects saw: each stimulus counts as often as it was shown.

    It answered each only once, so its error bars rest on the effective number of stimuli.
    """
    weight = showings[model.stimulus]
    level = levels.of_stimulus[model.stimulus]
    count, hits, squares = (
        np.bincount(level, values, len(levels.x))
        for values in (weight, weight * model.outcome, weight**2)
    )
    seen = count > 0
    rate, effective = hits[seen] / count[seen], count[seen] ** 2 / squares[seen]
    if bars == "paper":
        half = 2 * np.sqrt(ratio(rate * (1 - rate), effective - 1))
        low, high = rate - half, rate + half
    else:
        low, high = wilson(rate, effective)
    stimuli = np.bincount(level, weight > 0, len(levels.x))[seen]
    return Points(levels.x[seen], rate, low, high, stimuli.astype(float), np.empty((0, len(rate))))


def _curve(trials: Trials, levels: Levels, values: Floats, bars: Bars, *, is_rate: bool) -> Points:
    counts, totals, squares = (
        trials.tabulate(levels.of_stimulus, len(levels.x), each)
        for each in (None, values, values**2)
    )
    seen = counts.any(axis=0)
    present = np.ix_(counts.any(axis=1), seen)
    counts, totals, squares = counts[present], totals[present], squares[present]
    count = counts.sum(axis=0)
    mean = totals.sum(axis=0) / count
    variance = ratio(np.maximum(squares.sum(axis=0) - count * mean**2, 0), count - 1)
    error = np.sqrt(variance / count)
    if bars == "paper":
        low, high = mean - 2 * error, mean + 2 * error
    else:
        half = student_multiplier(count) * error
        low, high = wilson(mean, count) if is_rate else (np.maximum(mean - half, 0), mean + half)
        if len(counts) > 1:
            # Subjects who all score 100% give a bootstrap no width, so it only ever widens.
            between_low, between_high = bootstrap_subjects(totals, counts)
            low, high = np.minimum(low, between_low), np.maximum(high, between_high)
    return Points(levels.x[seen], mean, low, high, count, ratio(totals, counts))
