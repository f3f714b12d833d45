"""Whether a yes/no task's observers have one criterion, or one for each level."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from visavis.analysis.curves import make_levels
from visavis.analysis.own_criteria import MAX_CRITERIA, criteria_differ, criteria_follow_tracks
from visavis.analysis.tested_levels import tally
from visavis.analysis.trials import Trials, group_codes, is_text
from visavis.results.dataset import Dataset
from visavis.results.rates.measures import curve_trials
from visavis.results.slices import absent_have
from visavis_stimuli.array_types import Flags, Floats, Indices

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


def false_alarm_rates(dataset: Dataset, trials: Trials, conditions: Sequence[str]) -> Floats:
    """For each of the subjects' trials: their own, within those conditions on which it depends."""
    absent = curve_trials(dataset, dataset.subjects).on_stimuli(dataset.lacks_target)
    own = (name for name in conditions if has_own_criteria(dataset, dataset.subjects, name))
    columns = [_grouped(trials.stimuli[name], dataset.showings) for name in own]
    cell = group_codes(columns, trials.stimulus_count)
    said_yes, shown = (
        absent.tabulate(cell, cell.max() + 1, each) for each in (absent.outcome, None)
    )
    total = shown.sum(axis=1, keepdims=True)
    overall = (said_yes.sum(axis=1, keepdims=True) + 0.5) / (total + 1) * (total > 0)
    # One more trial at the overall rate fills an empty cell, and keeps a rate from 0 and 1.
    rates = (said_yes + overall) / (shown + 1) if columns else overall
    return np.asarray(rates[trials.observer, cell[trials.stimulus]])


def _grouped(values: NDArray[Any], showings: Floats) -> Indices:
    rank = np.unique(values, return_inverse=True)[1]
    if is_text(values):
        return rank
    return make_levels(rank.astype(np.float64), showings, MAX_CRITERIA).of_stimulus


def is_within(study: Dataset, column: str) -> Flags:
    """For each stimulus: whether its level is within the range of those with a target."""
    levels = study.trials.stimuli[column]
    of_targets = levels[~study.lacks_target]
    if is_text(levels):
        return np.isin(levels, of_targets)
    return np.asarray((levels >= np.nanmin(of_targets)) & (levels <= np.nanmax(of_targets)))


def criterion_logits(false_alarms: Floats) -> Floats:
    """The log odds of a hit beyond guessing, which a looser criterion raises with no gain in d′.

    How far it does so depends little on d′, so one in the middle of a curve stands for all.
    """
    hits = ndtr(ndtri(false_alarms) + MIDDLE_D_PRIME)
    return np.asarray(np.log((hits - false_alarms) / (1 - hits)))
