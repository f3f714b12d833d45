"""A model that never changes its mind says nothing new when a stimulus is shown again."""

from dataclasses import replace

import numpy as np

from visavis.analysis.trials import Trials
from visavis_stimuli.array_types import Flags, Indices


def find_echoes(trials: Trials, item: Indices) -> Flags:
    """For each trial: whether it is a later showing, to a model that repeated every outcome.

    `item` has a number for each of `Trials.stimuli`, which repeated showings share.
    """
    is_echo = np.zeros(len(trials.outcome), np.bool_)
    of_models = np.flatnonzero(trials.is_model[trials.observer])
    observer, outcome = trials.observer[of_models], trials.outcome[of_models]
    pairs = observer * len(item) + item[trials.stimulus[of_models]]
    _, first, pair = np.unique(pairs, return_index=True, return_inverse=True)
    varies = np.isin(observer, observer[outcome != outcome[first][pair]])
    is_echo[of_models] = ~varies & (first[pair] != np.arange(len(pair)))
    return is_echo


def without_echoes(trials: Trials, item: Indices) -> Trials:
    return trials.where(~find_echoes(trials, item))


def with_echoes(trials: Trials, item: Indices) -> Trials:
    """A model that answered each stimulus only once gives that answer at every showing."""
    rows, stimuli = [np.arange(len(trials.outcome))], [trials.stimulus]
    for model in np.flatnonzero(trials.is_model) if item.max() < len(item) - 1 else ():
        own = np.flatnonzero(trials.observer == model)
        row_of_item = np.full(len(item), -1)
        row_of_item[item[trials.stimulus[own]]] = own
        if np.count_nonzero(row_of_item >= 0) == len(own):
            later = np.setdiff1d(np.flatnonzero(row_of_item[item] >= 0), trials.stimulus[own])
            rows.append(row_of_item[item[later]])
            stimuli.append(later)
    if len(rows) == 1:
        return trials
    return replace(trials.take(np.concatenate(rows)), stimulus=np.concatenate(stimuli))
