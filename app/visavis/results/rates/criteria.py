"""Whether a yes/no task's observers have one criterion, or one for each level."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtr, ndtri

from visavis.analysis.criterion_shifts import criterion_shifts
from visavis.analysis.own_criteria import criteria_differ, criteria_follow_tracks
from visavis.analysis.terms import condition_term, free_curve
from visavis.analysis.tested_levels import tally
from visavis.analysis.trials import Trials, is_text
from visavis.results.dataset import Dataset
from visavis.results.rates.measures import curve_trials
from visavis.results.slices import absent_have
from visavis_stimuli.array_types import Flags, Floats

MIDDLE_D_PRIME = 1.5


def has_own_criteria(study: Dataset, everyone: Trials, column: str) -> bool:
    """Whether these observers' false alarms depend on the level, as on a presentation time."""
    if not absent_have(study, column):
        return False
    absent = curve_trials(study, everyone.on_stimuli(study.lacks_target & is_within(study, column)))
    absent = absent.take(np.argsort(absent.place, kind="stable"))
    present, observer = np.unique(absent.observer, return_inverse=True)
    if not len(present):
        return False
    rank = np.unique(absent.stimuli[column][absent.stimulus], return_inverse=True)[1].astype(float)
    if study.specification.search and not absent.is_model[present].all():
        return criteria_follow_tracks(observer, rank, absent.outcome)
    return criteria_differ(tally(observer, rank, absent.outcome, np.ones(len(rank))))


def false_alarm_rates(
    dataset: Dataset, trials: Trials, held: Sequence[str] = (), tested: Sequence[str] = ()
) -> Floats:
    """For each of the subjects' trials: their own, under its conditions.

    A tested condition always counts. A shift too small to show in the false alarms alone would
    still pass for an effect on the hits.
    """
    absent = curve_trials(dataset, dataset.subjects).on_stimuli(dataset.lacks_target)
    said_yes, shown = absent.count_by_observer(absent.outcome), absent.count_by_observer()
    usual = (said_yes + 0.5) / (shown + 1) * (shown > 0)
    moving = [name for name in held if has_own_criteria(dataset, dataset.subjects, name)]
    parts = [_columns(dataset, name, free_curve) for name in moving]
    parts += [_columns(dataset, name, _slopes) for name in tested if absent_have(dataset, name)]
    if not parts:
        return np.asarray(usual[trials.observer])
    columns = np.column_stack([np.ones(trials.stimulus_count), *parts])
    shifts = criterion_shifts(absent.observer, columns[absent.stimulus], absent.outcome, usual)
    shift = np.einsum("ij,ij->i", shifts[trials.observer], columns[trials.stimulus])
    return np.asarray(expit(logit(usual)[trials.observer] + shift))


def _columns(dataset: Dataset, name: str, code: Callable[[NDArray[Any]], Floats]) -> Floats:
    """Stimuli × columns, standardised. They are 0 for a stimulus that has no level."""
    has_level = is_within(dataset, name)
    coded = code(dataset.trials.stimuli[name][has_level])
    columns = np.zeros((len(has_level), coded.shape[1]))
    columns[has_level] = (coded - coded.mean(axis=0)) / coded.std(axis=0).clip(min=1e-12)
    return columns


def _slopes(values: NDArray[Any]) -> Floats:
    return condition_term("", values).slopes


def is_within(study: Dataset, column: str) -> Flags:
    """For each stimulus: whether its level is within the range of those with a target."""
    levels = study.trials.stimuli[column]
    of_targets = levels[~study.lacks_target]
    if is_text(levels):
        return np.isin(levels, of_targets)
    return np.asarray((levels >= np.nanmin(of_targets)) & (levels <= np.nanmax(of_targets)))


def criterion_offsets(false_alarms: Floats) -> Floats:
    """How far each criterion raises the log odds of a hit beyond guessing, with no gain in d′.

    That depends little on d′, so one in the middle of a curve stands for all. A rate of 0 is that
    of a subject with no trial without a target, and is taken for the mean criterion.
    """
    is_known, rates = false_alarms > 0, false_alarms.clip(1e-3, 0.9)
    hits = ndtr(ndtri(rates) + MIDDLE_D_PRIME)
    logits = np.log((hits - rates) / (1 - hits))
    return np.asarray((logits - logits @ is_known / max(is_known.sum(), 1)) * is_known)
