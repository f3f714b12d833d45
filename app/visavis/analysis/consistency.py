"""Do subjects agree with a model as much as with each other? Mean κ (Geirhos et al. 2020)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from visavis.analysis.agreement import Answers, count_pairs
from visavis.analysis.intervals import Interval, student_multiplier
from visavis.analysis.trials import Floats, Indices, ratio

MAX_PEERS = 300
MIN_PAIRS = 3
"""For an interval. Fewer say too little of the spread between pairs."""
MIN_STIMULI = 20
MIN_STIMULI_FOR_DIFFERENCE = 40
"""On fewer, κ hangs on a handful of errors, and intervals covered as little as 84%."""
_JACKKNIFE_GROUPS = 20
_JACKKNIFE_SUBJECTS = 100
_SUBJECTS_AT_ONCE = 1000


class MeanKappa(NamedTuple):
    subjects: int
    """Those who have a κ in it."""
    interval: Interval


@dataclass(frozen=True)
class Consistency:
    between_subjects: MeanKappa
    with_models: list[MeanKappa]
    differences: list[MeanKappa]
    """For each model: the mean with it, less the mean between subjects."""


class _Means(NamedTuple):
    """Rows: between subjects, with each model, then each difference."""

    value: Floats
    without_subject: Floats
    """A column for each subject left out."""
    subjects: Indices
    independent: Floats
    """The subjects, or the pairs where those are fewer."""


def consistency(answers: Answers, subjects: Indices, models: Indices) -> Consistency:
    """Means over the pairs that have a κ, with intervals for new subjects and new stimuli.

    Each subject is compared with at most MAX_PEERS others, at random, so that time stays linear.
    """
    rng = np.random.default_rng(0)
    subjects = rng.permutation(subjects)
    means = _means(answers, subjects, models)
    # A model answers each stimulus once, so however many subjects there are, its luck on these
    # stimuli remains. Leaving out a group of stimuli at a time measures that.
    few = subjects[:_JACKKNIFE_SUBJECTS]
    rows = np.concatenate([few, models])
    shown = rng.permutation(np.flatnonzero(answers.seen[few].any(axis=0)))
    groups = min(_JACKKNIFE_GROUPS, len(shown))
    without_group = []
    for left_out in range(groups):
        kept = np.ix_(rows, shown[np.arange(len(shown)) % groups != left_out])
        rest = Answers(answers.seen[kept], answers.right[kept])
        without_group.append(_means(rest, *np.split(np.arange(len(rows)), [len(few)])))
    half_width = _half_width(means, without_group)
    is_difference = np.arange(len(half_width)) > len(models)
    needed = np.where(is_difference, MIN_STIMULI_FOR_DIFFERENCE, MIN_STIMULI)
    half_width[len(shown) < needed] = np.nan
    limits = np.where(is_difference, 2, 1)
    found = [
        MeanKappa(int(count), _within_limit(value, half, limit))
        for count, value, half, limit in zip(
            means.subjects, means.value, half_width, limits, strict=True
        )
    ]
    return Consistency(found[0], found[1 : 1 + len(models)], found[1 + len(models) :])


def _means(answers: Answers, subjects: Indices, models: Indices) -> _Means:
    peers = subjects[:MAX_PEERS]
    # For each subject: the sum and the number of the κs that would go if they were left out.
    sums, counts = np.zeros((2, 1 + len(models), len(subjects)))
    for start in range(0, len(subjects), _SUBJECTS_AT_ONCE):
        some = slice(start, start + _SUBJECTS_AT_ONCE)
        with_peers = count_pairs(answers, subjects[some], peers).kappa
        with_peers[subjects[some, None] == peers] = np.nan
        with_models = count_pairs(answers, subjects[some], models).kappa
        for totals, part in ((sums, np.nan_to_num), (counts, np.isfinite)):
            totals[0, some] += part(with_peers).sum(axis=1)
            totals[0, : len(peers)] += part(with_peers).sum(axis=0)
            totals[1:, some] = part(with_models).T
    subjects_in_a_kappa = np.array([2] + [1] * len(models))
    total, count = (each.sum(axis=1) / subjects_in_a_kappa for each in (sums, counts))
    value, without = ratio(total, count), ratio(total[:, None] - sums, count[:, None] - counts)
    counted = (counts > 0).sum(axis=1)
    independent = np.minimum(counted, count / subjects_in_a_kappa)  # `count` has a–b and b–a.
    return _Means(
        np.concatenate([value, value[1:] - value[0]]),
        np.concatenate([without, without[1:] - without[0]]),
        np.concatenate([counted, np.minimum(counted[1:], counted[0])]),
        np.concatenate([independent, np.minimum(independent[1:], independent[0])]),
    )


def _half_width(means: _Means, without_group: list[_Means]) -> Floats:
    """From a jackknife over subjects and one over groups of stimuli."""
    without_both = np.stack([each.without_subject for each in without_group], axis=1)
    _, groups, few = without_both.shape
    over_subjects = (means.without_subject.shape[1] - 1) * means.without_subject.var(axis=1)
    over_stimuli = (groups - 1) * np.var([each.value for each in without_group], axis=0)
    # Trial noise is in both variances, and must count only once.
    centred = without_both - without_both.mean(axis=1, keepdims=True)
    noise = (groups - 1) * (few - 1) * centred.var(axis=2).mean(axis=1)
    by_subjects = student_multiplier(means.independent) ** 2 * over_subjects
    by_stimuli = student_multiplier(groups) ** 2 * np.maximum(over_stimuli - noise, 0)
    usable = (means.independent >= MIN_PAIRS) & (by_subjects + by_stimuli > 1e-20)
    return np.where(usable, np.sqrt(by_subjects + by_stimuli), np.nan)


def _within_limit(value: float, half_width: float, limit: int) -> Interval:
    """The interval on Fisher's z scale, from which it cannot pass ±limit."""
    share = value / limit
    if not abs(share) < 1:
        return Interval(float(value), np.nan, np.nan)
    half_z = half_width / limit / (1 - share**2)
    low, high = limit * np.tanh(np.arctanh(share) + np.array([-half_z, half_z]))
    return Interval(float(value), float(low), float(high))
