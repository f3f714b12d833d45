"""In a pool of studies, someone who took several of them is one subject."""

from dataclasses import replace

import numpy as np

from visavis.results.dataset import Dataset, kept_with_dataset
from visavis_stimuli.array_types import Indices


def first_places(dataset: Dataset) -> Indices:
    """For each observer, the place at which the same person first stands among the observers."""
    first: dict[tuple[object, str], int] = {}
    places: list[int] = []
    for study in dataset.studies:
        for name, is_model in zip(study.table.observers, study.table.is_model, strict=True):
            shared = study.people if study.people and not is_model else study
            places.append(first.setdefault((shared, name), len(places)))
    return np.array(places, np.intp)


@kept_with_dataset
def by_person(dataset: Dataset) -> Dataset:
    """For means over subjects, whose intervals would be too narrow if a person counted twice."""
    places, table = first_places(dataset), dataset.table
    if (places == np.arange(len(places))).all():
        return dataset
    included = f"{dataset.included} Whoever took several studies is one subject in the pool."
    table = replace(table, observer=places[table.observer])
    return replace(dataset, table=table, included=included)
