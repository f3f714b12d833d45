"""Datasets from the database."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

import numpy as np
from sqlalchemy import func, select

from visavis.analysis.trials import Floats, Trials
from visavis.lab.lab import Lab
from visavis.lab.repeats import answer_column
from visavis.lab.results.dataset import Dataset, Who, is_included, say_included
from visavis.lab.sessions import Session, list_sessions
from visavis.lab.stimuli import condition_columns, list_stimuli
from visavis.lab.studies import Study, find_study
from visavis.store.tables import responses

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
    return Dataset(name, study.paradigm, trials, who, "", study.published, ids, sequences)


@lru_cache(maxsize=6)
def _described(dataset: Dataset, included: str) -> Dataset:
    return replace(dataset, included=included)


def load_trials(
    lab: Lab, study: Study, chosen: Sequence[Session], extras: Sequence[str] = ()
) -> tuple[Trials, Floats]:
    """The sessions' test trials, and a row for each of the `extras`, NaN where there is none."""
    tests = [each for each in list_stimuli(lab, study) if each.phase == "test"]
    stimuli = condition_columns(study.paradigm, [each.conditions for each in tests])
    stimuli["stimulus"] = np.array([each.name for each in tests])
    training = sum(study.design.training_runs)
    first_stimulus = {each.sequence_id: at for at, each in reversed(list(enumerate(tests)))}
    observers = {label: at for at, label in enumerate(dict.fromkeys(each.label for each in chosen))}
    models = {each.label for each in chosen if each.kind == "model"}

    by_id = sorted(chosen, key=lambda session: session.id)
    session_id, trial, outcome, *measures = _read(lab, by_id, training, ["rt_ms", *extras])
    session = np.searchsorted([each.id for each in by_id], session_id)
    observer = np.array([observers[each.label] for each in by_id], dtype=np.intp)
    offset = np.array([first_stimulus[each.sequence_id] for each in by_id], dtype=np.intp)
    measured = np.where(np.equal(measures, _ABSENT), np.nan, measures)
    trials = Trials(
        list(observers),
        np.array([label in models for label in observers], dtype=np.bool_),
        stimuli,
        observer[session],
        offset[session] + trial.astype(np.intp) - training - 1,
        outcome == 1,
        measured[0],
    )
    return trials, measured[1:]


def _read(lab: Lab, chosen: Sequence[Session], training: int, measures: Sequence[str]) -> Floats:
    """Columns × answers."""
    query = select(
        *responses.c["session_id", "trial", "outcome"],
        *(func.coalesce(answer_column(name), _ABSENT) for name in measures),
    ).where(responses.c.trial > training)
    parts = [np.empty(0)]
    for start in range(0, len(chosen), _SESSIONS_AT_ONCE):
        ids = [session.id for session in chosen[start : start + _SESSIONS_AT_ONCE]]
        lab.database.give_way()
        with lab.database.read() as connection:
            rows = connection.execute(query.where(responses.c.session_id.in_(ids))).all()
        parts.append(np.fromiter(chain.from_iterable(rows), np.float64))
    return np.concatenate(parts).reshape(-1, 3 + len(measures)).T
