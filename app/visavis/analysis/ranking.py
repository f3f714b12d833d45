"""Which model agrees best with subjects, and how far each other is behind it, in mean κ."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from visavis.analysis.agreement import Answers, alike_in_stimuli, count_pairs
from visavis.analysis.intervals import Interval
from visavis.analysis.jackknife import (
    MIN_STIMULI,
    MIN_STIMULI_FOR_DIFFERENCE,
    Counter,
    Means,
    jackknife,
    within_limit,
)
from visavis.analysis.trials import ratio
from visavis_stimuli.array_types import Floats, Indices

MIN_SHARE_FOR_BEST = 0.8
"""Of the trials of the model that answered most. On few stimuli a high κ is too often luck."""


class Kappa(NamedTuple):
    """A model's mean κ with subjects, on the stimuli that it answered."""

    interval: Interval
    maximum: float
    """The mean of the greatest κ that each subject's rate and the model's allow."""
    subjects: int
    """Those who have a κ with it."""


class Gap(NamedTuple):
    """The best model's mean κ less another's, on the stimuli that both answered."""

    value: float
    half_width: float
    """Of the 95% interval of a pair that was named beforehand."""
    picked_half_width: float
    """Wider, since the best was picked from these data, and so is likely to have been lucky."""
    subjects: int
    stimuli: int


@dataclass(frozen=True)
class Ranking:
    """Lists have an entry for each model, in the order given."""

    kappas: list[Kappa]
    best: int | None
    """Its place in the lists. None if no contender has a κ."""
    contenders: list[int]
    """The models that answered enough to be the best."""
    gaps: list[Gap]
    """Empty if there is no best."""


def rank(answers: Answers, subjects: Indices, models: Indices) -> Ranking:
    showings = answers.showings(subjects)
    answers = answers.on(showings > 0)
    kappas = mean_kappas(answers, subjects, models)
    trials = answers.seen[models] @ showings[showings > 0]
    has_kappa = np.array([each.subjects > 0 for each in kappas])
    contenders = np.flatnonzero(has_kappa & (trials >= MIN_SHARE_FOR_BEST * trials.max()))
    if not len(contenders):
        return Ranking(kappas, None, [], [])
    fullest = models[contenders[trials[contenders].argmax()]]
    ahead = _ahead_of(fullest, answers, subjects, models[contenders])
    best = int(contenders[np.nanargmax(ahead)])
    gaps = gaps_behind(models[best], answers, subjects, models, len(contenders))
    return Ranking(kappas, best, contenders.tolist(), gaps)


def mean_kappas(answers: Answers, subjects: Indices, models: Indices) -> list[Kappa]:
    maxima = _means_of(count_pairs(answers, models, subjects).kappa_max).value
    found = {}
    for places, answered in alike_in_stimuli(answers.seen[models]):
        own = jackknife(_means, answers.on(answered), subjects, models[places])
        half_width = own.half_width(MIN_STIMULI)
        for row, at in enumerate(places):
            interval = within_limit(own.means.value[row], half_width[row], limit=1)
            found[at] = Kappa(interval, float(maxima[at]), int(own.means.subjects[row]))
    return [found[at] for at in sorted(found)]


def gaps_behind(
    leader: int, answers: Answers, subjects: Indices, models: Indices, contenders: int = 2
) -> list[Gap]:
    """Paired intervals over subjects and stimuli. `leader` was picked from `contenders` models."""
    # Any of the others might have come first by luck, so they share the 5% (Bonferroni's rule).
    # A model that truly has no better is then found behind in under 5% of experiments.
    picked_tail = 0.05 / max(contenders, 2)
    found = {}
    for places, shared in alike_in_stimuli(answers.seen[models] & answers.seen[leader]):
        compared = np.append(leader, models[places])
        own = jackknife(_with_differences, answers.on(shared), subjects, compared)
        half_width = own.half_width(MIN_STIMULI_FOR_DIFFERENCE)
        picked = own.half_width(MIN_STIMULI_FOR_DIFFERENCE, picked_tail)
        for row, at in enumerate(places, len(compared)):
            gap, counted = 0 - own.means.value[row], int(own.means.subjects[row])  # Never −0.
            found[at] = Gap(gap, half_width[row], picked[row], counted, own.stimuli)
    return [found[at] for at in sorted(found)]


def _ahead_of(other: int, answers: Answers, subjects: Indices, models: Indices) -> Floats:
    """Each model's mean κ less the other's, on the stimuli that both answered."""
    ahead = np.empty(len(models))
    for places, shared in alike_in_stimuli(answers.seen[models] & answers.seen[other]):
        pairs = count_pairs(answers.on(shared), np.append(other, models[places]), subjects)
        means = _means_of(pairs.kappa).value
        ahead[places] = means[1:] - means[0]
    return ahead


def _means(count: Counter, subjects: Indices, models: Indices) -> Means:
    return _means_of(count(models, subjects).kappa)


def _with_differences(count: Counter, subjects: Indices, models: Indices) -> Means:
    return _means(count, subjects, models).with_differences()


def _means_of(kappa: Floats) -> Means:
    """Of each row of models × subjects, over those that are known."""
    is_known, known = np.isfinite(kappa), np.nan_to_num(kappa)
    total, count = known.sum(axis=-1), is_known.sum(axis=-1)
    without = ratio(total[..., None] - known, count[..., None] - is_known)
    return Means(ratio(total, count), without, count, count.astype(np.float64))
