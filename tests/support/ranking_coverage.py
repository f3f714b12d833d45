"""Simulated people and models whose true κ are known, to check the ranking's intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from tests.support.coverage import holds
from visavis.analysis.agreement import Answers
from visavis.analysis.items import Items
from visavis.analysis.ranking import gaps_behind, rank

PEOPLE, POOL = 400, 6000


@dataclass(frozen=True, eq=False)
class Population:
    """People differ in ability, and in how far they share the stimuli's difficulty."""

    likeness: tuple[float, ...]
    """For each model, the correlation of its difficulties with those that people share."""
    ability: float = 1.0
    """People's mean, in logits."""
    model_ability: float = 1.0
    stimuli: int = 120
    missing: float = 0
    """The share of stimuli that each model but the first leaves out."""
    repeats: int = 1
    is_adaptive: bool = False
    """Whether each subject sees the third of the stimuli nearest to their own ability."""

    @cached_property
    def _drawn(self):
        rng = np.random.default_rng(0)
        ease = rng.normal(size=POOL)
        ability = rng.normal(self.ability, 0.7, (PEOPLE, 1))
        rate = expit(ability + 1.8 * rng.lognormal(0, 0.3, (PEOPLE, 1)) * ease)
        distance = np.abs(ability - self.ability + ease + rng.normal(0, 0.7, rate.shape))
        seen = distance <= np.quantile(distance, 1 / 3 if self.is_adaptive else 1, axis=1)[:, None]
        likeness = np.array(self.likeness)[:, None]
        own = likeness * ease + np.sqrt(1 - likeness**2) * rng.normal(size=(len(likeness), POOL))
        return rate, seen, self.model_ability + 2.2 * own > 0

    @cached_property
    def kappas(self):
        """Each model's mean with people, over all stimuli."""
        rate, seen, right = self._drawn
        weight = seen / seen.sum(axis=1, keepdims=True)
        people, models, both = (
            (weight * rate).sum(axis=1),
            right @ weight.T,
            right @ (weight * rate).T,
        )
        return np.mean(
            2 * (both - people * models) / (people + models - 2 * people * models), axis=1
        )

    def experiment(self, subjects, rng):
        """The answers of new people to new stimuli; the subjects' rows; and the models'."""
        rate, seen, right = self._drawn
        item = np.tile(np.arange(self.stimuli), self.repeats)
        shown = rng.integers(POOL, size=self.stimuli)[item]
        own = np.ix_(rng.integers(PEOPLE, size=subjects), shown)
        answered = (rng.random((len(right), self.stimuli)) >= self.missing)[:, item]
        answered[0] = True
        seen = np.vstack([seen[own], answered])
        right = seen & np.vstack([rng.random(rate[own].shape) < rate[own], right[:, shown]])
        return Answers(seen, right, item), *np.split(np.arange(len(seen)), [subjects])


def named_pair(population, subjects, rng):
    """Whether the interval of the first model less each other holds the truth."""
    answers, people, models = population.experiment(subjects, rng)
    gap, half_width, *_ = np.transpose(gaps_behind(models[0], answers, people, models[1:]))
    return holds(gap - half_width, gap + half_width, population.kappas[0] - population.kappas[1:])


def behind_the_best(population, subjects, rng):
    """For the models that truly have no better: the share not found behind the best.

    First by the pair's interval, and then by the one that allows for picking the best.
    """
    found = rank(*population.experiment(subjects, rng))
    has_no_better = np.equal(population.likeness, max(population.likeness))
    gap, *half_widths, _, _ = np.transpose(found.gaps)
    if np.isnan(half_widths).all():
        return np.full(2, np.nan)
    return 1 - np.mean(gap > half_widths, axis=1, where=has_no_better)


def item_r_held(population, subjects, runs):
    """For the first model. The truth is the mean over runs, since r grows with the subjects."""

    def item_r(population, subjects, rng):
        answers, people, models = population.experiment(subjects, rng)
        rates = answers.right.reshape(len(answers.right), population.repeats, -1).mean(axis=1)
        subject, item = np.indices(rates[people].shape).reshape(2, -1)
        items = Items(subject, item, rates[people].ravel(), np.zeros(population.stimuli, np.intp))
        return items.correlation(rates[models[0]])

    value, low, high = repeat(item_r, population, subjects, runs).T
    return holds(low, high, np.nanmean(value))


def repeat(check, population, subjects, runs):
    rng = np.random.default_rng(subjects)
    return np.array([check(population, subjects, rng) for _ in range(runs)])
