"""Do subjects agree with a model as much as with each other? Mean κ (Geirhos et al. 2020)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from visavis.analysis.agreement import Answers, alike_in_stimuli
from visavis.analysis.intervals import Interval
from visavis.analysis.jackknife import (
    MIN_STIMULI,
    MIN_STIMULI_FOR_DIFFERENCE,
    Counter,
    Estimates,
    Means,
    jackknife,
    within_limit,
)
from visavis.analysis.trials import ratio
from visavis_stimuli.array_types import Indices

MAX_PEERS = 300
_SUBJECTS_AT_ONCE = 100


class MeanKappa(NamedTuple):
    subjects: int
    """Those who have a κ in it."""
    interval: Interval


@dataclass(frozen=True)
class Consistency:
    between_subjects: MeanKappa
    with_models: list[MeanKappa]
    differences: list[MeanKappa]
    """For each model: the mean with it, less that between subjects on the stimuli it answered."""


def consistency(answers: Answers, subjects: Indices, models: Indices) -> Consistency:
    """Means over the pairs that have a κ, with intervals for new subjects and new stimuli.

    Each subject is compared with at most MAX_PEERS others, at random, so that time stays linear.
    """
    shown = answers.showings(subjects) > 0
    between, with_models, differences = None, {}, {}
    for places, answered in alike_in_stimuli(answers.seen[models] | ~shown):
        found = jackknife(_means, answers.on(answered), subjects, models[places])
        for row, at in enumerate(places, 1):
            with_models[at] = _mean(found, row, MIN_STIMULI, limit=1)
            differences[at] = _mean(found, row + len(places), MIN_STIMULI_FOR_DIFFERENCE, limit=2)
        if answered.all():
            between = found
    between = between or jackknife(_means, answers, subjects, models[:0])
    return Consistency(
        _mean(between, 0, MIN_STIMULI, limit=1),
        [with_models[at] for at in sorted(with_models)],
        [differences[at] for at in sorted(differences)],
    )


def _mean(found: Estimates, row: int, min_stimuli: int, limit: int) -> MeanKappa:
    interval = within_limit(found.means.value[row], found.half_width(min_stimuli)[row], limit)
    return MeanKappa(int(found.means.subjects[row]), interval)


def _means(count: Counter, subjects: Indices, models: Indices) -> Means:
    """Rows: between subjects, with each model, then each difference."""
    peers = subjects[:MAX_PEERS]
    with_models = count(models, subjects).kappa
    # For each subject: the sum and the number of the κs that would go if they were left out.
    sums, counts = np.zeros((2, *with_models.shape[:-2], 1 + len(models), len(subjects)))
    sums[..., 1:, :], counts[..., 1:, :] = np.nan_to_num(with_models), np.isfinite(with_models)
    for start in range(0, len(subjects), _SUBJECTS_AT_ONCE):
        some = slice(start, start + _SUBJECTS_AT_ONCE)
        with_peers = count(subjects[some], peers).kappa
        with_peers[..., subjects[some, None] == peers] = np.nan
        for totals, part in ((sums, np.nan_to_num(with_peers)), (counts, np.isfinite(with_peers))):
            totals[..., 0, some] += part.sum(axis=-1)
            totals[..., 0, : len(peers)] += part.sum(axis=-2)
    subjects_in_a_kappa = np.array([2] + [1] * len(models))
    total, kappas = (each.sum(axis=-1) / subjects_in_a_kappa for each in (sums, counts))
    without = ratio(total[..., None] - sums, kappas[..., None] - counts)
    counted = (counts > 0).sum(axis=-1)
    independent = np.minimum(counted, kappas / subjects_in_a_kappa)  # `kappas` has a–b and b–a.
    return Means(ratio(total, kappas), without, counted, independent).with_differences()
