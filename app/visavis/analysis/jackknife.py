"""Intervals for means of κ, which allow for both new subjects and new stimuli."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.agreement import Answers, Counts, count_pairs, in_parts
from visavis.analysis.intervals import Interval, student_multiplier
from visavis.analysis.trials import count_earlier
from visavis_stimuli.array_types import Floats, Indices

MIN_PAIRS = 3
"""For an interval. Fewer say too little of the spread between pairs."""
MIN_STIMULI = 20
MIN_STIMULI_FOR_DIFFERENCE = 40
"""On fewer, κ hangs on a handful of errors, and intervals covered as little as 84%."""
_MAX_GROUPS = 200
"""With 20, a half-width changed by a third with the draw of the groups."""
_SUBJECTS_FOR_GROUPS = 100
_MAX_GROUPS_TIMES_SUBJECTS = 5000
_EFFECTIVE_STIMULI = 20
"""For Student's t. The few stimuli on which observers err decide κ, however many there are."""


class Means(NamedTuple):
    """A row for each mean. From a stack of counts, a stack of these."""

    value: Floats
    without_subject: Floats
    """A column for each subject left out."""
    subjects: Indices
    """Those who have a κ in it."""
    independent: Floats
    """The subjects, or the pairs where those are fewer."""

    def with_differences(self) -> "Means":
        """These rows, and then each later one less the first."""

        def extended(rows: NDArray[Any], combine: np.ufunc, axis: int = -1) -> NDArray[Any]:
            first, later = np.split(rows, [1], axis)
            return np.concatenate([rows, combine(later, first)], axis)

        return Means(
            extended(self.value, np.subtract),
            extended(self.without_subject, np.subtract, axis=-2),
            extended(self.subjects, np.minimum),
            extended(self.independent, np.minimum),
        )


Counter = Callable[[Indices, Indices], Counts]
"""As `count_pairs`, on some set of stimuli or a stack of sets."""
Measure = Callable[[Counter, Indices, Indices], Means]
"""Of the subjects and the models."""


@dataclass(frozen=True)
class Estimates:
    means: Means
    over_subjects: Floats
    over_stimuli: Floats
    """The two parts of each mean's variance."""
    stimuli: int

    def half_width(self, min_stimuli: int, tail: float = 0.025) -> Floats:
        """NaN where the data allow no interval. `tail` is the chance of missing on one side."""
        independent = self.means.independent
        squared = student_multiplier(independent, tail) ** 2 * self.over_subjects
        squared += student_multiplier(_EFFECTIVE_STIMULI, tail) ** 2 * self.over_stimuli
        usable = (independent >= MIN_PAIRS) & (squared > 1e-20) & (self.stimuli >= min_stimuli)
        return np.where(usable, np.sqrt(squared), np.nan)


def jackknife(measure: Measure, answers: Answers, subjects: Indices, models: Indices) -> Estimates:
    """Leaves out each subject; and each stimulus, or of many, each group of them."""
    rng = np.random.default_rng(0)
    subjects = rng.permutation(subjects)
    means = measure(partial(count_pairs, answers), subjects, models)
    # A model answers each stimulus once, so however many subjects there are, its luck on these
    # stimuli remains. Leaving out some stimuli at a time measures that.
    few = subjects[:_SUBJECTS_FOR_GROUPS]
    shown = np.flatnonzero(answers.showings(few))
    items, item = np.unique(answers.item[shown], return_inverse=True)
    if len(items) < MIN_STIMULI:
        unknown = np.full(len(means.value), np.nan)
        return Estimates(means, unknown, unknown, len(items))
    groups = min(len(items), _MAX_GROUPS, _MAX_GROUPS_TIMES_SUBJECTS // len(few))
    group = rng.permutation(len(items))[item] % groups
    without_group = measure(
        partial(_count_without_each, answers, _grouped(shown, group)), few, models
    )
    over_subjects = (len(subjects) - 1) * means.without_subject.var(axis=-1)
    over_stimuli = (groups - 1) * without_group.value.var(axis=0)
    # Trial noise is in both variances, and must count only once.
    centred = without_group.without_subject - without_group.without_subject.mean(axis=0)
    noise = (groups - 1) * (len(few) - 1) * centred.var(axis=-1).mean(axis=0)
    return Estimates(means, over_subjects, np.maximum(over_stimuli - noise, 0), len(items))


def _grouped(columns: Indices, group: Indices) -> Indices:
    """A row of columns for each group, padded with −1."""
    place = count_earlier(group)
    grouped = np.full((group.max() + 1, place.max() + 1), -1)
    grouped[group, place] = columns
    return grouped


def _count_without_each(answers: Answers, grouped: Indices, a: Indices, b: Indices) -> Counts:
    rows, place = np.unique(np.concatenate([a, b]), return_inverse=True)
    parts = []
    for some in in_parts(len(grouped), len(rows) * grouped.shape[1]):
        columns = grouped[some, None, :]
        seen, right = (
            each[rows[:, None], columns] & (columns >= 0) for each in (answers.seen, answers.right)
        )
        parts.append(vars(count_pairs(Answers(seen, right), *np.split(place, [len(a)]))).values())
    by_group = map(np.concatenate, zip(*parts, strict=True))
    return Counts(*(each.sum(axis=0) - each for each in by_group))


def within_limit(value: float, half_width: float, limit: int) -> Interval:
    """The interval on Fisher's z scale, from which it cannot pass ±limit."""
    share = value / limit
    if not abs(share) < 1:
        return Interval(float(value), np.nan, np.nan)
    half_z = half_width / limit / (1 - share**2)
    low, high = limit * np.tanh(np.arctanh(share) + np.array([-half_z, half_z]))
    return Interval(float(value), float(low), float(high))
