"""The procedure: which stimulus a session gets at each place. It is decided once, and stored."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from visavis.errors import NotFound
from visavis.lab import Lab, cached_in_lab
from visavis.store.tables import sequence_trials, trials
from visavis.studies.stimuli import read_stimulus
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import Stimulus


def sequence_order(connection: Connection, sequence_id: int) -> list[int]:
    """The ids of its stimuli."""
    query = select(sequence_trials.c.stimulus_id).filter_by(sequence_id=sequence_id)
    return list(connection.scalars(query.order_by(sequence_trials.c.trial)))


def subjects_order(
    experiment: Experiment, sequence: Sequence[int], rng: np.random.Generator
) -> list[int]:
    """Training keeps its order, which may go from easy to hard."""
    if experiment.design.order != "shuffled":
        return list(sequence)
    order = list(sequence[: sum(experiment.design.training_runs)])
    sizes = [run.trials for run in experiment.runs if run.phase == "test"]
    for size in sizes if experiment.paradigm.has_fixed_blocks else [sum(sizes)]:
        order += rng.permutation(sequence[len(order) : len(order) + size]).tolist()
    return order


def assign(connection: Connection, session_id: int, stimulus_ids: Sequence[int]) -> None:
    rows = [
        {"session_id": session_id, "trial": trial, "stimulus_id": stimulus_id}
        for trial, stimulus_id in enumerate(stimulus_ids, 1)
    ]
    connection.execute(trials.insert(), rows)


def assigned_id(lab: Lab, session_id: int, trial: int) -> int:
    order = _stored_order(lab, session_id)
    if not 1 <= trial <= len(order):
        raise NotFound(f"There is no trial {trial}.")
    return int(order[trial - 1])


def assigned_stimulus(lab: Lab, session_id: int, trial: int) -> Stimulus[Any]:
    return read_stimulus(lab, assigned_id(lab, session_id, trial))


@cached_in_lab(5000)
def _stored_order(lab: Lab, session_id: int) -> Any:
    query = select(trials.c.stimulus_id).filter_by(session_id=session_id).order_by(trials.c.trial)
    with lab.database.read() as connection:
        return np.fromiter(connection.scalars(query), np.int32)
