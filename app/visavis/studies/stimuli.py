"""Reading a study's stored stimuli."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Text, cast, select

from visavis.errors import NotFound
from visavis.lab import Lab, cached_in_lab
from visavis.store.tables import sequence_trials, sequences, stimuli
from visavis.studies.records import Study, study_by_id
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import Conditions, Stimulus
from visavis_stimuli.stimulus import variant_in

REPLACED = "This study's stimuli have been replaced."
_GEOMETRIES_AT_ONCE = 32


@dataclass(frozen=True)
class SequenceTrial:
    """A stimulus at a place in a sequence's own order, without its geometry."""

    sequence_id: int
    sequence: int
    trial: int
    phase: str
    block: int
    stimulus_id: int
    name: str
    conditions: Conditions
    answer: str | None

    @property
    def identity(self) -> tuple[str, int]:
        return self.name, variant_in(self.conditions)


def default_name(study_name: str, sequence: int, trial: int) -> str:
    return f"{study_name}-s{sequence}-{trial:03d}"


def list_sequence_trials(lab: Lab, study: Study) -> list[SequenceTrial]:
    """One sequence after another."""
    query = (
        select(
            sequences.c.id,
            sequences.c.number,
            *sequence_trials.c["trial", "phase", "block", "stimulus_id"],
            *stimuli.c["name", "conditions", "answer"],
        )
        .select_from(sequences.join(sequence_trials).join(stimuli))
        .where(sequences.c.study_id == study.id)
        .order_by(sequences.c.number, sequence_trials.c.trial)
    )
    with lab.database.read() as connection:
        return [SequenceTrial(*row) for row in connection.execute(query)]


def first_showings(shown: Iterable[SequenceTrial]) -> list[SequenceTrial]:
    """Each stimulus once."""
    first: dict[int, SequenceTrial] = {}
    for each in shown:
        first.setdefault(each.stimulus_id, each)
    return list(first.values())


def read_geometries(lab: Lab, ids: Sequence[int]) -> Iterator[Any]:
    """A few at a time, and past the lab's cache, which they would fill for one use each."""
    for start in range(0, len(ids), _GEOMETRIES_AT_ONCE):
        some = ids[start : start + _GEOMETRIES_AT_ONCE]
        query = select(stimuli.c.id, cast(stimuli.c.geometry, Text)).where(stimuli.c.id.in_(some))
        with lab.database.read() as connection:
            # It reads numbers five times as fast as `json` does.
            found = {key: from_json(text) for key, text in connection.execute(query)}
        if found.keys() != set(some):
            raise NotFound(REPLACED)
        yield from map(found.get, some)


@cached_in_lab(1000)
def read_stimulus(lab: Lab, stimulus_id: int) -> Stimulus[Any]:
    query = select(*stimuli.c["geometry", "conditions", "answer", "name"]).filter_by(id=stimulus_id)
    with lab.database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        raise NotFound(REPLACED)
    return Stimulus(*row)


@cached_in_lab(1000)
def experiment_of(lab: Lab, sequence_id: int) -> Experiment:
    """A new design gets new sequences, so this never changes."""
    with lab.database.read() as connection:
        study_id = connection.scalar(select(sequences.c.study_id).filter_by(id=sequence_id))
        if study_id is None:
            raise NotFound(REPLACED)
        return study_by_id(connection, study_id).experiment
