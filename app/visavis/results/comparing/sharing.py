"""Who shares trials with whom, a page of subjects at a time."""

import math
from dataclasses import dataclass, replace

import numpy as np

from visavis.analysis.agreement import Answers, count_pairs
from visavis.analysis.trials import group_codes
from visavis.errors import Refused
from visavis.results.dataset import Dataset, kept_with_dataset
from visavis_stimuli.array_types import Flags, Indices

SUBJECTS_PER_PAGE = 300
MAX_CELLS = 100_000_000


@dataclass(frozen=True)
class Group:
    """Subjects who share trials with nobody outside it: as a rule, those of one sequence."""

    title: str
    members: Indices
    models: Indices
    share_trials: bool
    """False for a study's subjects who are each alone on their stimuli."""


def has_room_for_agreement(dataset: Dataset) -> bool:
    return len(dataset.trials.observers) * dataset.trials.stimulus_count <= MAX_CELLS


@kept_with_dataset
def answers_of(dataset: Dataset) -> Answers:
    if not has_room_for_agreement(dataset):
        raise Refused(f"Agreement is limited to {MAX_CELLS:,} observers × distinct stimuli.")
    return replace(Answers.of(dataset.trials), item=items_of(dataset))


@kept_with_dataset
def items_of(dataset: Dataset) -> Indices:
    """For each of `Trials.stimuli`, a number that only the showings of one stimulus share."""
    trials = dataset.trials
    if not dataset.has_stimuli:
        return np.arange(trials.stimulus_count)
    study = np.repeat(
        range(len(dataset.studies)), [each.trials.stimulus_count for each in dataset.studies]
    )
    columns = [study, dataset.lacks_target, *trials.stimuli.values()]
    return group_codes(columns, trials.stimulus_count)


def page_count(dataset: Dataset) -> int:
    return max(1, math.ceil(len(dataset.observers(models=False)) / SUBJECTS_PER_PAGE))


def say_page(dataset: Dataset, page: int) -> str:
    """Whom a page includes."""
    pages = page_count(dataset)
    if pages == 1:
        return dataset.included
    shown = len(_subjects_on_page(dataset, page))
    return f"{dataset.included} Part {min(page, pages)} of {pages}, with {shown} of them."


def observers_on_page(dataset: Dataset, page: int) -> Indices:
    return np.concatenate([dataset.observers(models=True), _subjects_on_page(dataset, page)])


def _subjects_on_page(dataset: Dataset, page: int) -> Indices:
    """With those who saw the same stimuli together."""
    subjects = dataset.observers(models=False)
    first_stimulus = (
        answers_of(dataset).seen.argmax(axis=1)[subjects] if len(subjects) else subjects
    )
    start = (min(page, page_count(dataset)) - 1) * SUBJECTS_PER_PAGE
    return subjects[np.argsort(first_stimulus, kind="stable")][start : start + SUBJECTS_PER_PAGE]


@kept_with_dataset
def groups_on_page(dataset: Dataset, page: int) -> list[Group]:
    """Only those with a pair to show. With no subjects, the models take their place."""
    answers, models = answers_of(dataset), dataset.observers(models=True)
    shown = _subjects_on_page(dataset, page)
    if not len(shown):
        shown, models = models, shown
    if not len(shown):
        return []
    linked = _linked(count_pairs(answers, shown, shown).n > 0)
    is_alone = np.bincount(linked)[linked] == 1
    study = np.array([dataset.origins[at][0] for at in shown])
    sequences = [
        sequence
        for each in dataset.studies
        for sequence in each.sequences or [0] * len(each.trials.observers)
    ]
    groups = []
    for name in dict.fromkeys(study.tolist()):
        sharing = [shown[linked == each] for each in np.unique(linked[(study == name) & ~is_alone])]
        alone = shown[(study == name) & is_alone]
        for number, members in enumerate([*sharing, alone], 1):
            own_models = models[count_pairs(answers, members, models).n.any(axis=0)]
            share_trials = members is not alone
            if not (share_trials or len(own_models)):
                continue
            title = [name] if dataset.pool_of else []
            if len(sharing) + len(alone) > 1:
                own = sorted({sequences[at] for at in members})
                title.append(_say_sequences(own, number, share_trials=share_trials))
            groups.append(Group(": ".join(title), members, own_models, share_trials))
    return groups


def _say_sequences(sequences: list[int], number: int, *, share_trials: bool) -> str:
    """A sequence of 0 is unknown."""
    if len(sequences) == 1 and sequences[0]:
        return f"Sequence {sequences[0]}"
    return f"Set {number}" if share_trials else "Each alone on a sequence"


def _linked(share: Flags) -> Indices:
    """For each observer, the first of those to whom a chain of shared trials leads."""
    first = np.arange(len(share))
    while (first != (earlier := np.where(share, first, len(share)).min(axis=1))).any():
        first = earlier
    return first
