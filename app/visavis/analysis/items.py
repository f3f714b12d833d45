"""Item r: does a model find the same stimuli hard as people do?"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from visavis.analysis.trials import Flags, Floats, Indices, Trials, ratio

MIN_ITEMS = 5
"""Beyond one for each condition. An r of fewer is near ±1 whatever the model."""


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
            (subject, own), rate = np.divmod(pairs, count), _means(rate, pair)
        return cls(subject, own, rate, np.zeros(count, np.intp))

    def on(self, chosen: Flags) -> "Items":
        """With the rates on only these items."""
        kept = chosen[self.item]
        return Items(self.subject[kept], self.item[kept], self.rate[kept], self.condition)

    def correlation(self, scores: Floats) -> float:
        """Pearson's r with a score for each item, after subtracting each condition's means.

        NaN if either side is the same throughout each condition.
        """
        if self._degrees_of_freedom < MIN_ITEMS:
            return np.nan
        condition = self.condition[self._is_seen]
        people, model = (
            _centred(each[self._is_seen], condition) for each in (self._people, scores)
        )
        if min(np.abs(people).max(), np.abs(model).max()) < 1e-12:
            return np.nan
        return float(np.clip(people @ model / np.sqrt((people @ people) * (model @ model)), -1, 1))

    def ceiling(self) -> float:
        """The r that people's true rates would have with those measured: √ρ.

        ρ = 1 − mean(s²/k) / var(p̄), for items with k subjects of mean p̄ and variance s², after
        subtracting each subject's mean. var(p̄) is that within conditions. It needs two subjects on
        at least half of the items.
        """
        subjects = self._subjects[self._is_seen]
        if self._degrees_of_freedom < MIN_ITEMS or np.mean(subjects > 1) < 0.5:
            return np.nan
        own = _centred(self.rate, self.subject)
        means = _means(own, self.item, len(self.condition))
        squares = np.bincount(self.item, (own - means[self.item]) ** 2, len(means))
        variance = ratio(squares[self._is_seen], subjects - 1)
        noise = np.mean(np.nan_to_num(variance, nan=float(np.nanmean(variance))) / subjects)
        deviations = _centred(means[self._is_seen], self.condition[self._is_seen])
        spread = float(deviations @ deviations) / self._degrees_of_freedom
        return float(np.sqrt(max(1 - float(noise) / spread, 0))) if spread > 1e-20 else np.nan

    @cached_property
    def _subjects(self) -> Indices:
        return np.bincount(self.item, minlength=len(self.condition))

    @cached_property
    def _is_seen(self) -> Flags:
        return self._subjects > 0

    @cached_property
    def _people(self) -> Floats:
        return _means(self.rate, self.item, len(self.condition))

    @cached_property
    def _degrees_of_freedom(self) -> int:
        conditions = self.condition[self._is_seen]
        return len(conditions) - len(np.unique(conditions))


def item_scores(model: Trials, item: Indices) -> Floats:
    """For each item: the model's probability of the outcome, or else the outcome. NaN if none."""
    score = np.where(np.isnan(model.probability), model.outcome, model.probability)
    return _means(score.astype(np.float64), item[model.stimulus], int(item.max(initial=0)) + 1)


def _means(values: Floats, group: Indices, groups: int = 0) -> Floats:
    return ratio(np.bincount(group, values, groups), np.bincount(group, minlength=groups))


def _centred(values: Floats, group: Indices) -> Floats:
    return np.asarray(values - _means(values, group)[group])
