"""Whether a yes/no task's observers have one criterion, or one for each level."""

import numpy as np

from visavis.analysis.own_criteria import criteria_differ, criteria_follow_tracks
from visavis.analysis.tested_levels import tally
from visavis.analysis.trials import Trials
from visavis.results.dataset import Dataset
from visavis.results.rates.measures import curve_trials
from visavis.results.slices import absent_have
from visavis_stimuli.array_types import Flags


def has_own_criteria(study: Dataset, everyone: Trials, column: str) -> bool:
    """Whether these observers' false alarms depend on the level, as on a presentation time."""
    if not absent_have(study, column):
        return False
    absent = curve_trials(study, everyone.on_stimuli(study.lacks_target & is_within(study, column)))
    absent = absent.take(np.argsort(absent.place, kind="stable"))
    present, observer = np.unique(absent.observer, return_inverse=True)
    if not len(present):
        return False
    x = absent.stimuli[column][absent.stimulus]
    if study.specification.search and not absent.is_model[present].all():
        ranks = np.unique(x, return_inverse=True)[1].astype(np.float64)
        return criteria_follow_tracks(observer, ranks, absent.outcome)
    return criteria_differ(tally(observer, x, absent.outcome, np.ones(len(x))))


def is_within(study: Dataset, column: str) -> Flags:
    """For each stimulus: whether its level is within the range of those with a target."""
    levels = study.trials.stimuli[column]
    of_targets = levels[~study.lacks_target]
    return np.asarray((levels >= np.nanmin(of_targets)) & (levels <= np.nanmax(of_targets)))
