"""Item r: does a model find the same stimuli hard as people do?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.intervals import NO_INTERVAL, Interval, student_multiplier
from visavis.analysis.jackknife import within_limit
from visavis.analysis.trials import Trials, centred, group_means, ratio
from visavis_stimuli.array_types import Flags, Floats, Indices

MIN_ITEMS = 5
"""Beyond one for each condition. An r of fewer is near ±1 whatever the model."""
MIN_ITEMS_FOR_INTERVAL = 30
MIN_SUBJECTS_AN_ITEM = 3
"""For an interval, on most items. With fewer, a subject's ways look like their items'."""


@dataclass(frozen=True)
class Items:
    """Subjects' rates on single stimuli, within the stimuli's conditions."""

    subject: Indices
    item: Indices
    rate: Floats
    """One entry for each subject and item, over their showings of it."""
    condition: Indices
    """For each item. With one for all, r and its ceiling are the overall ones."""

    @classmethod
    def of(cls, subjects: Trials, item: Indices) -> "Items":
        """`item` has a number for each of `Trials.stimuli`, which repeated showings share."""
        count = int(item.max(initial=0)) + 1
        subject, own = subjects.observer, item[subjects.stimulus]
        rate = subjects.outcome.astype(np.float64)
        if count < len(item):
            pairs, pair = np.unique(subject * count + own, return_inverse=True)
            (subject, own), rate = np.divmod(pairs, count), group_means(rate, pair)
        return cls(subject, own, rate, np.zeros(count, np.intp))

    def on(self, chosen: Flags) -> "Items":
        """With the rates on only these items."""
        kept = chosen[self.item]
        return Items(self.subject[kept], self.item[kept], self.rate[kept], self.condition)

    def correlation(self, scores: Floats) -> Interval:
        """Pearson's r with a score for each item, after subtracting each condition's means.

        NaN if either side is the same throughout each condition. Fewer subjects have noisier
        rates and so a lower r: the interval is for as many new subjects, on new items.
        """
        if self._degrees_of_freedom < MIN_ITEMS:
            return NO_INTERVAL
        condition = self.condition[self._is_seen]
        people, model = (centred(each[self._is_seen], condition) for each in (self._people, scores))
        if min(np.abs(people).max(), np.abs(model).max()) < 1e-12:
            return NO_INTERVAL
        length = np.sqrt(people @ people)
        people, model = people / length, model / np.sqrt(model @ model)
        r = float(np.clip(people @ model, -1, 1))
        over_items = _variance_over_items(people, model) * len(people) / self._degrees_of_freedom
        over_subjects = self._variance_over_subjects((model - r * people) / length)
        squared = student_multiplier(self._subject_count) ** 2 * over_subjects
        squared += student_multiplier(self._degrees_of_freedom) ** 2 * over_items
        has_enough = (
            self._degrees_of_freedom >= MIN_ITEMS_FOR_INTERVAL
            and np.median(self._subjects[self._is_seen]) >= MIN_SUBJECTS_AN_ITEM
        )
        return within_limit(r, float(np.sqrt(squared)) if has_enough else np.nan, 1)

    def _variance_over_subjects(self, gradient: Floats) -> float:
        """Of r, given its gradient in the items' rates; less the trial noise that items count."""
        weight = np.zeros(len(self.condition))
        weight[self._is_seen] = gradient / self._subjects[self._is_seen]
        pull = weight[self.item] * (self.rate - self._people[self.item])
        excess = float(np.sum(np.bincount(self.subject, pull) ** 2) - pull @ pull)
        return max(excess, 0) * self._subject_count / max(self._subject_count - 1, 1)

    def ceiling(self) -> float:
        """The r that people's true rates would have with those measured: √ρ.

        ρ = 1 − mean(s²/k) / var(p̄), for items with k subjects of mean p̄ and variance s², after
        subtracting each subject's mean. var(p̄) is that within conditions. It needs two subjects on
        at least half of the items.
        """
        subjects = self._subjects[self._is_seen]
        if self._degrees_of_freedom < MIN_ITEMS or np.mean(subjects > 1) < 0.5:
            return np.nan
        own = centred(self.rate, self.subject)
        means = group_means(own, self.item, len(self.condition))
        squares = np.bincount(self.item, (own - means[self.item]) ** 2, len(means))
        variance = ratio(squares[self._is_seen], subjects - 1)
        noise = np.mean(np.nan_to_num(variance, nan=float(np.nanmean(variance))) / subjects)
        deviations = centred(means[self._is_seen], self.condition[self._is_seen])
        spread = float(deviations @ deviations) / self._degrees_of_freedom
        return float(np.sqrt(max(1 - float(noise) / spread, 0))) if spread > 1e-20 else np.nan

    @cached_property
    def _subjects(self) -> Indices:
        return np.bincount(self.item, minlength=len(self.condition))

    @cached_property
    def _subject_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.subject)))

    @cached_property
    def _is_seen(self) -> Flags:
        return self._subjects > 0

    @cached_property
    def _people(self) -> Floats:
        return group_means(self.rate, self.item, len(self.condition))

    @cached_property
    def _degrees_of_freedom(self) -> int:
        conditions = self.condition[self._is_seen]
        return len(conditions) - len(np.unique(conditions))


def item_scores(model: Trials, item: Indices) -> Floats:
    """For each item: the model's probability of the outcome, or else the outcome. NaN if none."""
    score = np.where(np.isnan(model.probability), model.outcome, model.probability)
    return _by_item(score, model, item)


def item_rates(trials: Trials, item: Indices) -> Floats:
    """For each item: the rate of the outcome. NaN if it has no trials."""
    return _by_item(trials.outcome, trials, item)


def _by_item(values: NDArray[Any], trials: Trials, item: Indices) -> Floats:
    return group_means(
        values.astype(np.float64), item[trials.stimulus], int(item.max(initial=0)) + 1
    )


def _variance_over_items(first: Floats, second: Floats) -> float:
    """The jackknife's, of the r of two centred vectors of length 1. NaN if one item decides it."""
    count = len(first)
    product, *squares = (
        one @ other - one * other * count / (count - 1)
        for one, other in ((first, second), (first, first), (second, second))
    )
    if min(each.min() for each in squares) < 1e-9:
        return np.nan
    return float((count - 1) * np.var(product / np.sqrt(squares[0] * squares[1])))
