"""A rate or a reaction time against a property of the stimulus, with error bars."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.echoes import find_echoes
from visavis.analysis.intervals import Z_95, on_log_scale, student_multiplier, wilson
from visavis.analysis.trials import Trials, centred, ratio, renumbered
from visavis_stimuli.array_types import Floats, Indices

Bars = Literal["nested", "paper"]
MIN_SUBJECTS_FOR_BARS = 3
"""Two say next to nothing of the spread between subjects: honest bars would span the axis."""
MIN_TIMES_FOR_BARS = 10
"""Fewer reaction times of one observer do not show how long their tail is."""
_PRIOR_DEGREES_OF_FREEDOM = 4
_UNSEEN_EXCEPTIONS = 0.75


@dataclass(frozen=True)
class Points:
    x: Floats
    mean: Floats
    low: Floats
    high: Floats
    trials: Floats
    singles: Floats
    """Subjects × points."""

    def at(self, which: NDArray[Any]) -> "Points":
        return Points(*(values[..., which] for values in vars(self).values()))

    def repeated_at(self, x: Floats) -> "Points":
        """A single point, at each of these levels."""
        return replace(self.at(np.zeros(len(x), np.intp)), x=x)


@dataclass(frozen=True)
class Levels:
    """The groups of stimuli along an axis."""

    x: Floats
    of_stimulus: Indices
    names: tuple[str, ...] = ()
    """Of a text column's levels, whose `x` are their places in this list."""

    @classmethod
    def single(cls, stimulus_count: int) -> "Levels":
        return cls(np.zeros(1), np.zeros(stimulus_count, dtype=np.intp))


def make_levels(values: Floats, showings: Floats, bins: int = 0) -> Levels:
    """Each distinct value, or bins of equal trial count placed at their mean.

    Equal values share a bin, so counts are as equal as the stimuli allow.
    """
    distinct, level = np.unique(values, return_inverse=True)
    if not bins or len(distinct) <= bins:
        return Levels(distinct, level)
    in_bin = equal_bins(np.zeros(len(distinct), np.intp), np.bincount(level, showings), bins)[level]
    totals = np.bincount(in_bin, showings * values, bins)
    return Levels(ratio(totals, np.bincount(in_bin, showings, bins)), in_bin)


def equal_bins(owner: Indices, trials: NDArray[Any], bins: int) -> Indices:
    """For levels sorted by owner and value: each one's bin, of about equal trial count."""
    own_total = np.bincount(owner, trials)
    before = np.cumsum(trials) - trials - (np.cumsum(own_total) - own_total)[owner]
    middle = (before + trials / 2) / own_total[owner]
    return np.asarray(np.minimum((middle * bins).astype(np.intp), bins - 1))


def rate_curve(
    subjects: Trials, levels: Levels, bars: Bars, condition: Indices | None = None
) -> Points:
    """`condition` is each stimulus's cell of the design, which narrows one subject's bars."""
    values = subjects.outcome.astype(np.float64)
    return _curve(subjects, levels, values, bars, condition, is_rate=True)


def rt_curve(
    subjects: Trials, levels: Levels, bars: Bars, condition: Indices | None = None
) -> Points:
    """In seconds."""
    timed = subjects.where(~np.isnan(subjects.rt_ms))
    return _curve(timed, levels, timed.rt_ms / 1000, bars, condition, is_rate=False)


def model_curve(
    model: Trials,
    showings: Floats,
    levels: Levels,
    bars: Bars,
    condition: Indices | None = None,
    item: Indices | None = None,
) -> Points:
    """One model on the trials that subjects saw: each stimulus counts as often as it was shown.

    It answered each only once, so its error bars rest on the effective number of stimuli. `item`
    tells which are showings of one stimulus.
    """
    model = model.where(showings[model.stimulus] > 0)
    weight = showings[model.stimulus]
    if item is not None and (is_echo := find_echoes(model, item)).any():
        own = item[model.stimulus]
        weight = np.bincount(own, weight).astype(np.float64)[own[~is_echo]]
        model = model.where(~is_echo)
    present, level = np.unique(levels.of_stimulus[model.stimulus], return_inverse=True)
    total = np.bincount(level, weight)
    rate = np.bincount(level, weight * model.outcome) / total
    effective = total**2 / np.bincount(level, weight**2)
    if bars == "paper":
        half = 2 * np.sqrt(ratio(rate * (1 - rate), effective - 1))
        low, high = rate - half, rate + half
    else:
        noise = _noise_share(model.outcome, level, len(present), _cells(model, condition))
        low, high = wilson(rate, effective / noise)
    stimuli = np.bincount(level).astype(np.float64)
    return Points(levels.x[present], rate, low, high, stimuli, np.empty((0, len(rate))))


def observer_rates(trials: Trials, condition: Indices | None) -> tuple[Floats, Floats, Floats]:
    """Each observer's rate over all their trials, and the two ends of its interval."""
    rate = trials.mean_by_observer(trials.outcome)
    noise = _noise_share(trials.outcome, trials.observer, len(rate), _cells(trials, condition))
    return rate, *wilson(rate, trials.count_by_observer() / noise)


def _curve(
    trials: Trials,
    levels: Levels,
    values: Floats,
    bars: Bars,
    condition: Indices | None,
    *,
    is_rate: bool,
) -> Points:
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
    singles = ratio(totals, counts)
    if bars == "paper":
        half = 2 * np.sqrt(variance / count)
        return Points(levels.x[seen], mean, mean - half, mean + half, count, singles)

    # Several subjects take the same stimuli; one subject takes several stimuli of each condition.
    alone = len(counts) == 1
    cells = _cells(trials, condition) if alone else trials.stimulus
    level = levels.of_stimulus[trials.stimulus]
    independent = (
        count
        / _noise_share(trials.outcome if is_rate else values, level, len(levels.x), cells)[seen]
    )
    between = np.zeros_like(mean) if alone else _half_width_over_subjects(singles, counts, mean)
    # Subjects can agree by luck, so the bars are never narrower than trial noise alone makes them.
    if is_rate:
        worth = np.where(between == 0, np.inf, ratio(Z_95**2 * mean * (1 - mean), between**2))
        low, high = wilson(mean, np.minimum(independent, worth))
    else:
        within = student_multiplier(count) * np.sqrt(variance / independent)
        within[alone & (count < MIN_TIMES_FOR_BARS)] = np.nan
        low, high = on_log_scale(mean, np.maximum(within, between))
    return Points(levels.x[seen], mean, low, high, count, singles)


def _half_width_over_subjects(singles: Floats, counts: Floats, mean: Floats) -> Floats:
    """Student's, for each column. Subjects weigh by their trials, as they do in the mean."""
    share = counts / counts.sum(axis=0)
    # A subject draws the mean towards their own value, which 1 − share makes up for.
    variance = np.nansum(ratio((share * (singles - mean)) ** 2, 1 - share), axis=0)
    effective_subjects = np.maximum(1 / (share**2).sum(axis=0), 2)
    half = student_multiplier(effective_subjects) * np.sqrt(variance)
    return np.where((counts > 0).sum(axis=0) >= MIN_SUBJECTS_FOR_BARS, half, np.nan)


def _cells(trials: Trials, condition: Indices | None) -> Indices:
    return np.zeros_like(trials.stimulus) if condition is None else condition[trials.stimulus]


def _noise_share(values: NDArray[Any], group: Indices, groups: int, cell: Indices) -> Floats:
    """For each group of trials, the share of its variance that lies within cells.

    The rest lies between easy and hard cells, whose mix the design fixes: it would be the same
    in a replication, so it is no error. With few repeats the share stays near 1.
    """
    cells = cell.max(initial=0) + 1
    parts, part = renumbered(group * cells + cell)
    count = np.bincount(group, minlength=groups)
    variance = ratio(np.bincount(group, centred(values, group) ** 2, groups), count - 1)
    within = np.bincount(group, centred(values, part) ** 2, groups).astype(np.float64)
    if values.dtype == np.bool_:
        # A cell of all hits or all misses seems free of noise, yet its next trial may differ.
        within += _UNSEEN_EXCEPTIONS
    degrees_of_freedom = count - np.bincount(parts // cells, minlength=groups)
    prior = _PRIOR_DEGREES_OF_FREEDOM
    return np.fmin((ratio(within, variance) + prior) / (degrees_of_freedom + prior), 1)
