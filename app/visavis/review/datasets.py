"""Datasets from the database."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Integer, cast, func, select

from visavis.analysis.trials import Floats, Indices, Trials, count_earlier
from visavis.lab import Lab
from visavis.results.dataset import Dataset, Who, is_included, say_included
from visavis.sessions.records import Session, list_sessions
from visavis.sessions.repeats import answer_column
from visavis.store import tables
from visavis.store.tables import answered_trials, responses
from visavis.studies.lifecycle import Study, find_study
from visavis.studies.stimuli import condition_columns, list_sequence_trials

# Short reads let subjects' saves in between.
_SESSIONS_AT_ONCE = 50
_ABSENT = -1


def load_dataset(lab: Lab, study: Study, who: Who = "subjects") -> Dataset:
    everyone = list_sessions(lab, study)
    chosen = tuple(each for each in everyone if is_included(who, each.kind, each.status))
    training = sum(study.design.training_runs)
    included = say_included(
        who, ((each.kind, each.status, each.trials_stored > training) for each in everyone)
    )
    return _described(_load(lab, study.name, who, chosen), f"{study.name}: {included}.")


@lru_cache(maxsize=6)
def _load(lab: Lab, name: str, who: Who, chosen: tuple[Session, ...]) -> Dataset:
    """Answers never change, so the sessions, with their counts of trials, are the whole key."""
    study = find_study(lab, name)
    trials, _ = load_trials(lab, study, chosen)
    first_session = {session.label: session for session in reversed(chosen)}
    sessions = [first_session[label] for label in trials.observers]
    ids, sequences = [each.id for each in sessions], [each.sequence for each in sessions]
    return Dataset(
        name, study.paradigm, study.task, trials, who, "", study.published, ids, sequences
    )


@lru_cache(maxsize=6)
def _described(dataset: Dataset, included: str) -> Dataset:
    return replace(dataset, included=included)


def load_trials(
    lab: Lab, study: Study, chosen: Sequence[Session], extras: Sequence[str] = ()
) -> tuple[Trials, Floats]:
    """The sessions' test trials, and a row for each of the `extras`, NaN where there is none."""
    by_id = sorted(chosen, key=lambda session: session.id)
    session_id, stimulus_id, outcome, rt_ms, *measures = _read(lab, study, by_id, extras)
    observers = {label: at for at, label in enumerate(dict.fromkeys(each.label for each in chosen))}
    models = {each.label for each in chosen if each.kind == "model"}
    observer_of_session = np.array([observers[each.label] for each in by_id], dtype=np.intp)
    session = np.searchsorted([each.id for each in by_id], session_id)
    stimuli, stimulus = _stimuli(lab, study, session, stimulus_id.astype(np.intp))
    trials = Trials(
        list(observers),
        np.array([label in models for label in observers], dtype=np.bool_),
        stimuli,
        observer_of_session[session],
        stimulus,
        outcome == 1,
        rt_ms,
    )
    return trials, np.array(measures)


def _stimuli(
    lab: Lab, study: Study, session: Indices, stimulus_id: Indices
) -> tuple[dict[str, NDArray[Any]], Indices]:
    """The columns of the test stimuli, and each trial's row in them.

    A stimulus that a session shows again has a row for each showing, so that observers are
    compared first with first and second with second.
    """
    tests = [each for each in list_sequence_trials(lab, study) if each.phase == "test"]
    ids = np.array([each.stimulus_id for each in tests], dtype=np.intp)
    sequence = np.array([each.sequence for each in tests], dtype=np.intp)
    span = int(ids.max(initial=0)) + 1
    planned = count_earlier(sequence * span + ids) * span + ids
    keys, first = np.unique(planned, return_index=True)
    if keys.max(initial=0) >= span:
        stimulus_id = count_earlier(session * span + stimulus_id) * span + stimulus_id
    rows = [tests[at] for at in first]
    stimuli = condition_columns([each.conditions for each in rows])
    stimuli["stimulus"] = np.array([each.name for each in rows])
    return stimuli, np.searchsorted(keys, stimulus_id)


def _read(lab: Lab, study: Study, chosen: Sequence[Session], extras: Sequence[str]) -> Floats:
    """Columns × answers: the session, the stimulus, the outcome, the time and the `extras`."""
    task = study.task
    outcome: ColumnElement[Any] = responses.c.correct
    if not task.has_right_answer:  # A miss then has no outcome.
        outcome = cast(responses.c.choice == task.choices[0], Integer)
    query = (
        select(
            responses.c.session_id,
            tables.trials.c.stimulus_id,
            outcome,
            *(func.coalesce(answer_column(name), _ABSENT) for name in ("rt_ms", *extras)),
        )
        .select_from(answered_trials)
        .where(responses.c.trial > sum(study.design.training_runs), outcome.is_not(None))
        .order_by(*responses.primary_key)
    )
    parts = [np.empty(0)]
    for start in range(0, len(chosen), _SESSIONS_AT_ONCE):
        ids = [session.id for session in chosen[start : start + _SESSIONS_AT_ONCE]]
        lab.database.give_way()
        with lab.database.read() as connection:
            rows = connection.execute(query.where(responses.c.session_id.in_(ids))).all()
        parts.append(np.fromiter(chain.from_iterable(rows), np.float64))
    columns = np.concatenate(parts).reshape(-1, 4 + len(extras)).T
    return np.where(columns == _ABSENT, np.nan, columns)
