"""Reading a study's stored stimuli."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from visavis.errors import NotFound
from visavis.lab.lab import Lab
from visavis.lab.studies import Study, study_by_id
from visavis.store.tables import sequences, stimuli
from visavis_stimuli.paradigm import AnyParadigm, Conditions


@dataclass(frozen=True)
class StoredStimulus:
    name: str
    sequence_id: int
    sequence: int
    trial: int
    phase: str
    block: int
    conditions: Conditions

    def cells(self, condition_names: Iterable[str]) -> list[Any]:
        """Its part of an exported row."""
        conditions = [self.conditions[name] for name in condition_names]
        return [self.sequence, self.phase, self.block, self.trial, self.name, *conditions]


def stimulus_name(study_name: str, sequence: int, trial: int) -> str:
    return f"{study_name}-s{sequence}-{trial:03d}"


def list_stimuli(lab: Lab, study: Study) -> list[StoredStimulus]:
    """In the order shown, one sequence after another."""
    query = (
        select(
            stimuli.c.sequence_id,
            sequences.c.number,
            *stimuli.c["trial", "phase", "block", "conditions"],
        )
        .join(sequences)
        .where(sequences.c.study_id == study.id)
        .order_by(sequences.c.number, stimuli.c.trial)
    )
    with lab.database.read() as connection:
        return [
            StoredStimulus(stimulus_name(study.name, row.number, row.trial), *row)
            for row in connection.execute(query)
        ]


def condition_columns(paradigm: AnyParadigm, each: list[Conditions]) -> dict[str, NDArray[Any]]:
    return {
        column.name: np.array([conditions[column.name] for conditions in each])
        for column in paradigm.columns
    }


@lru_cache(maxsize=1000)
def geometry_of(lab: Lab, sequence_id: int, trial: int) -> Any:
    query = select(stimuli.c.geometry).filter_by(sequence_id=sequence_id, trial=trial)
    with lab.database.read() as connection:
        geometry = connection.scalar(query)
    if geometry is None:
        raise NotFound(f"There is no trial {trial}.")
    return geometry


@lru_cache(maxsize=1000)
def paradigm_of(lab: Lab, study_id: int) -> AnyParadigm:
    with lab.database.read() as connection:
        return study_by_id(connection, study_id).paradigm
