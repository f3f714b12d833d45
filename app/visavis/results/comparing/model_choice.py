"""An analysis with only some of its models: those asked for, or as many as a figure can show."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from visavis.errors import Refused
from visavis.results.comparing.ranking_words import say_names
from visavis.results.comparing.sharing import has_room_for_agreement
from visavis.results.comparing.standings import can_rank, names_by_rank
from visavis.results.dataset import Dataset, kept_with_dataset
from visavis.results.fitting.priors import Priors

MAX_DRAWN = 5
"""Each has a colour of its own, and more would hide the subjects."""


def model_names(dataset: Dataset) -> list[str]:
    """Of the models in any of its studies."""
    return list(dict.fromkeys(name for study in dataset.studies for name in study.models))


def with_models(dataset: Dataset, names: Collection[str]) -> Dataset:
    """With no names, all stay. Observers and stimuli are numbered as before."""
    known = model_names(dataset)
    if unknown := [name for name in names if name not in known]:
        there = f"These data have {', '.join(known)}." if known else "These data have none."
        raise Refused(f"There is no model {say_names(unknown)}. {there}")
    if not names or set(names) == set(known):
        return dataset
    return _only(dataset, frozenset(names))


@kept_with_dataset
def _only(dataset: Dataset, names: frozenset[str]) -> Dataset:
    table = dataset.table
    stays = ~table.is_model | np.array([name in names for _, name in dataset.origins])
    studies = tuple(_only(study, names) for study in dataset.pool_of)
    return replace(dataset, table=table.where(stays[table.observer]), pool_of=studies)


def with_few_models(dataset: Dataset) -> Dataset:
    """With at most MAX_DRAWN: the best, and of several studies each one's best in turn."""
    names = model_names(dataset)
    if len(names) <= MAX_DRAWN:
        return dataset
    places = [
        (place, name)
        for study in _ranked(dataset)
        for place, name in enumerate(names_by_rank(study))
    ]
    in_turn = [name for _, name in sorted(places, key=lambda each: each[0])]
    return with_models(dataset, list(dict.fromkeys([*in_turn, *names]))[:MAX_DRAWN])


def say_few_models(dataset: Dataset) -> str:
    """What `with_few_models` leaves out, if anything."""
    count = len(model_names(dataset))
    if count <= MAX_DRAWN:
        return ""
    which = f"the first {MAX_DRAWN}"
    if _ranked(dataset):
        which = f"the {MAX_DRAWN} that rank highest by their mean κ with subjects"
    return f"Of {count} models, this shows {which}."


def _ranked(dataset: Dataset) -> list[Dataset]:
    return [each for each in dataset.studies if can_rank(each) and has_room_for_agreement(each)]


def fits_of(dataset: Dataset, fitted: Priors) -> Priors:
    """Without those of the models that the dataset leaves out."""
    trials = dataset.trials
    is_gone = trials.is_model & (trials.count_by_observer() == 0)
    gone = {trials.observers[at] for at in np.flatnonzero(is_gone)}
    return replace(
        fitted,
        by_observer={name: own for name, own in fitted.by_observer.items() if name not in gone},
        failures={name: cause for name, cause in fitted.failures.items() if name not in gone},
    )
