"""The trials that a model takes: all that any subject of the study can be shown."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import select

from visavis.errors import NotFound
from visavis.lab import Lab
from visavis.store.tables import stimuli
from visavis.studies.records import Study
from visavis.studies.stimuli import REPLACED, SequenceTrial, list_sequence_trials
from visavis_stimuli.paradigm import Stimulus

_STIMULI_AT_ONCE = 32


def showings_of(lab: Lab, study: Study) -> list[SequenceTrial]:
    """Each stimulus as often as one sequence shows it, however many sequences do.

    Analyses pair a subject's first showing with the model's first, and second with second.
    """
    so_far: Counter[tuple[int, str, int]] = Counter()
    first: dict[tuple[str, int, int], SequenceTrial] = {}
    for each in list_sequence_trials(lab, study):
        in_sequence = (each.sequence, each.phase, each.stimulus_id)
        so_far[in_sequence] += 1
        first.setdefault((each.phase, each.stimulus_id, so_far[in_sequence]), each)
    return list(first.values())


def with_stimuli(
    lab: Lab, showings: Sequence[SequenceTrial]
) -> Iterator[tuple[SequenceTrial, Stimulus[Any]]]:
    """A few at a time, and past the lab's cache, which they would fill for one use each."""
    geometries = select(*stimuli.c["id", "geometry"])
    for start in range(0, len(showings), _STIMULI_AT_ONCE):
        some = showings[start : start + _STIMULI_AT_ONCE]
        query = geometries.where(stimuli.c.id.in_([each.stimulus_id for each in some]))
        with lab.database.read() as connection:
            found = {row.id: row.geometry for row in connection.execute(query)}
        for each in some:
            if each.stimulus_id not in found:
                raise NotFound(REPLACED)
            yield each, Stimulus(found[each.stimulus_id], each.conditions, each.answer, each.name)
