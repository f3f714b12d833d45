"""Subjects that are not people: the model observer, and simulated subjects."""

import time
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from sqlalchemy import Connection

from visavis.lab.lab import Lab
from visavis.lab.sessions import Kind, next_number
from visavis.lab.stimuli import geometry_of, list_stimuli
from visavis.lab.studies import Study, is_current, while_unchanged
from visavis.store.tables import responses, sessions
from visavis_stimuli.paradigm import Answer, AnyParadigm, Stimulus

_SUBJECTS_AT_ONCE = 10  # Few enough that people's saves do not wait long behind them.


def score_all(
    paradigm: AnyParadigm,
    shown: Sequence[Stimulus[Any]],
    answers: Sequence[tuple[Answer, float | None]],
) -> list[dict[str, Any]]:
    return [
        {"trial": trial, "outcome": int(paradigm.score(stimulus.geometry, answer)), "rt_ms": rt_ms}
        | vars(answer)
        for trial, (stimulus, (answer, rt_ms)) in enumerate(zip(shown, answers, strict=True), 1)
    ]


def insert_finished_session(
    connection: Connection, study: Study, sequence_id: int, kind: Kind, scored: list[dict[str, Any]]
) -> None:
    now = time.time()
    session = {
        "study_id": study.id,
        "sequence_id": sequence_id,
        "kind": kind,
        "number": next_number(connection, study, kind),
        "trials_stored": len(scored),
        "trials_planned": len(scored),
        "started_at": now,
        "last_seen_at": now,
        "screened_out": False,
    }
    session_id = connection.execute(
        sessions.insert().returning(sessions.c.id), session
    ).scalar_one()
    connection.execute(responses.insert(), [row | {"session_id": session_id} for row in scored])


def simulate_subjects(lab: Lab, study: Study, count: int, seed: int | None) -> Iterator[int]:
    """Yields how many more have been stored. They are spread evenly over the sequences."""
    with while_unchanged(lab, study):
        yield from _simulate(lab, study, count, seed)


def _simulate(lab: Lab, study: Study, count: int, seed: int | None) -> Iterator[int]:
    shown: dict[int, list[Stimulus[Any]]] = {}
    for each in list_stimuli(lab, study):
        geometry = geometry_of(lab, each.sequence_id, each.trial)
        shown.setdefault(each.sequence_id, []).append(Stimulus(geometry, each.conditions))
    with lab.database.read() as connection:
        earlier = next_number(connection, study, "simulated") - 1
    turns = cycle(np.roll(list(shown), -earlier).tolist())
    rng = np.random.default_rng(seed)
    for start in range(0, count, _SUBJECTS_AT_ONCE):
        subjects = []
        for _ in range(min(_SUBJECTS_AT_ONCE, count - start)):
            sequence_id = next(turns)
            answers = study.paradigm.simulate(study.design, shown[sequence_id], rng)
            subjects.append((sequence_id, score_all(study.paradigm, shown[sequence_id], answers)))
        with lab.database.write() as connection:
            if not is_current(connection, study, lock=True):
                return
            for sequence_id, scored in subjects:
                insert_finished_session(connection, study, sequence_id, "simulated", scored)
        yield len(subjects)
