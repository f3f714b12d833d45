"""Datasets from the database."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, case, func, select

from visavis.analysis.trials import NO_CHOICE, Trials, as_choices, count_earlier
from visavis.lab import Lab, cached_in_lab
from visavis.results.dataset import (
    Dataset,
    Who,
    is_included,
    kept_with_dataset,
    say_flagged,
    say_included,
)
from visavis.results.specification import Specification, stimulus_columns
from visavis.sessions.records import Session, list_sessions
from visavis.sessions.repeats import answer_column
from visavis.store import tables
from visavis.store.tables import answered_trials, responses
from visavis.studies.pools import search_of
from visavis.studies.records import Study, by_design
from visavis.studies.stimuli import SequenceTrial, list_sequence_trials
from visavis_stimuli.array_types import Floats, Indices

# Short reads let subjects' saves in between.
_SESSIONS_AT_ONCE = 50
_NULL = -1


def load_dataset(lab: Lab, study: Study, who: Who = "subjects") -> Dataset:
    everyone = list_sessions(lab, study)
    chosen = tuple(each for each in everyone if is_included(who, each.kind, each.status))
    training = study.design.training_trials
    included = say_included(
        who, ((each.kind, each.status, each.trials_stored > training) for each in everyone)
    )
    said = f"{study.name}: {included}.{say_flagged(each.quality_flags for each in chosen)}"
    if selection := study.design.selection:
        said += " Its stimuli were selected to tell “{}” from “{}”.".format(*selection.models)
    # Pilots and simulated subjects are numbered by each study alone.
    people = study.definition.series if who in ("subjects", "everyone") else ""
    return _described(_load(lab, study, who, chosen), said, people)


@cached_in_lab(6, by_design)
def _load(lab: Lab, study: Study, who: Who, chosen: tuple[Session, ...]) -> Dataset:
    """Answers never change, so the sessions' counts of trials tell whether any are new."""
    trials, _ = load_trials(lab, study, chosen)
    first_session = {session.label: session for session in reversed(chosen)}
    sessions = [first_session[label] for label in trials.observers]
    ids, sequences = [each.id for each in sessions], [each.sequence for each in sessions]
    specification = Specification.of(study.paradigm, study.task).with_search(search_of(lab, study))
    return Dataset(study.name, specification, trials, who, "", study.published, ids, sequences)


@kept_with_dataset
def _described(dataset: Dataset, included: str, people: str) -> Dataset:
    return replace(dataset, included=included, people=people)


def load_trials(
    lab: Lab, study: Study, chosen: Sequence[Session], extras: Sequence[str] = ()
) -> tuple[Trials, dict[str, Floats]]:
    """The sessions' test trials, and their columns named in `extras`, NaN where there is none."""
    task, by_id = study.task, sorted(chosen, key=lambda session: session.id)
    read = _read(lab, study, by_id, extras)
    observers = {label: at for at, label in enumerate(dict.fromkeys(each.label for each in chosen))}
    models = {each.label for each in chosen if each.kind == "model"}
    observer_of_session = np.array([observers[each.label] for each in by_id], dtype=np.intp)
    session = np.searchsorted([each.id for each in by_id], read["session_id"])
    observer = observer_of_session[session]
    shown, stimulus = _showings(lab, study, observer, read["stimulus_id"].astype(np.intp))
    answers = as_choices(task.choices, (each.answer for each in shown))
    unasked = np.full(len(session), np.nan)
    response = np.nan_to_num(read.get("choice", unasked), nan=NO_CHOICE).astype(np.int8)
    counted = answers[stimulus] if task.has_right_answer else 0
    trials = Trials(
        list(observers),
        np.array([label in models for label in observers], dtype=np.bool_),
        stimulus_columns([each.name for each in shown], [each.conditions for each in shown]),
        observer,
        stimulus,
        outcome=response == counted if task.choices else read["correct"] == 1,
        rt_ms=read["rt_ms"].copy(),  # A view would keep every column that was read.
        response=response,
        answer=answers[stimulus],
        timed_out=read.get("timed_out", unasked) == 1,
        confidence=read.get("confidence", unasked).astype(np.float32),
        probability=read.get("probability", unasked).astype(np.float32),
        place=read.get("trial", np.empty(0)).astype(np.int32),
        is_catch=read.get("is_catch", unasked) == 1,
    )
    return trials, {name: read[name] for name in extras}


def _showings(
    lab: Lab, study: Study, observer: Indices, stimulus_id: Indices
) -> tuple[list[SequenceTrial], Indices]:
    """The test stimuli, and each trial's place among them.

    A stimulus that a session shows again is listed for each showing, so that observers are
    compared first with first and second with second.
    """
    tests = [each for each in list_sequence_trials(lab, study) if each.phase == "test"]
    planned_id = np.array([each.stimulus_id for each in tests], dtype=np.intp)
    sequence = np.array([each.sequence for each in tests], dtype=np.intp)
    id_count = int(planned_id.max(initial=0)) + 1

    def showing_key(owner: Indices, stimulus: Indices) -> Indices:
        """A first showing's key is the stimulus's id. Each later one's is `id_count` more."""
        earlier_showings = count_earlier(owner * id_count + stimulus)
        return earlier_showings * id_count + stimulus

    keys, first = np.unique(showing_key(sequence, planned_id), return_index=True)
    has_repeats = keys.max(initial=0) >= id_count
    trial_keys = showing_key(observer, stimulus_id) if has_repeats else stimulus_id
    return [tests[at] for at in first], np.searchsorted(keys, trial_keys)


def _read(
    lab: Lab, study: Study, chosen: Sequence[Session], extras: Sequence[str]
) -> dict[str, Floats]:
    """The answers to test trials, by column."""
    columns = _columns(study, extras)
    query = (
        select(*(func.coalesce(column, _NULL) for column in columns.values()))
        .select_from(answered_trials)
        .where(responses.c.trial > study.design.training_trials)
        .order_by(*responses.primary_key)
    )
    parts = [np.empty(0)]
    for start in range(0, len(chosen), _SESSIONS_AT_ONCE):
        ids = [session.id for session in chosen[start : start + _SESSIONS_AT_ONCE]]
        lab.database.give_way()
        some = query.where(responses.c.session_id.in_(ids))
        with lab.database.read() as connection, connection.execute(some) as result:
            rows = result.cursor.fetchall()  # The driver's own tuples take half the time.
        parts.append(np.fromiter(chain.from_iterable(rows), np.float64))
    cells = np.concatenate(parts)
    cells[cells == _NULL] = np.nan
    return dict(zip(columns, cells.reshape(-1, len(columns)).T, strict=True))


def _columns(study: Study, extras: Sequence[str]) -> dict[str, ColumnElement[Any]]:
    """Only those that the task fills, since each takes time to read. All are numbers."""
    task = study.task
    is_filled = {
        "correct": not task.choices,
        "timed_out": task.deadline_ms,
        "confidence": task.confidence_levels,
        "probability": task.choices,
        **dict.fromkeys(("trial", "is_catch"), study.experiment.adaptation),
    }
    names = ["session_id", "rt_ms", *filter(is_filled.get, is_filled), *extras]
    columns = {name: answer_column(name) for name in names}
    columns["stimulus_id"] = tables.trials.c.stimulus_id
    if task.choices:
        places = {choice: at for at, choice in enumerate(task.choices)}
        columns["choice"] = case(places, value=responses.c.choice)
    return columns
