"""Flagging a session as it finishes, and applying the study's exclusion rules to it.

That happens once, so an exclusion that the experimenter has undone stays undone.
"""

import logging
from typing import Any

import numpy as np
from sqlalchemy import Connection, bindparam, select

from visavis.accounts.actors import AUTOMATIC
from visavis.accounts.history import Action, record
from visavis.analysis.attention import outruns_the_clock
from visavis.errors import Unavailable
from visavis.lab import Lab
from visavis.results.specification import stimulus_columns
from visavis.sessions.conduct import Conduct, choice_places
from visavis.sessions.records import Session, select_sessions
from visavis.store.tables import answered_trials, responses, sessions, stimuli, trials
from visavis.studies.lifecycle import Study, all_studies, study_by_id
from visavis_stimuli.experiment import Experiment

log = logging.getLogger(__name__)

_NUMBERS = ("trial", "correct", "x", "y", "rt_ms", "gap_ms", "hidden_ms", "received_at")
_ANSWERS = (
    select(
        *responses.c[(*_NUMBERS, "choice")],
        trials.c.is_catch,
        *stimuli.c["name", "conditions", "answer"],
    )
    .select_from(answered_trials.join(stimuli, stimuli.c.id == trials.c.stimulus_id))
    .where(responses.c.session_id == bindparam("session_id"))
    .order_by(responses.c.trial)
)
_STARTED_AT = select(sessions.c.started_at).where(sessions.c.id == bindparam("session_id"))
_UNJUDGED = select_sessions().where(
    sessions.c.quality_flags.is_(None),
    sessions.c.kind != "model",
    sessions.c.trials_stored == sessions.c.trials_planned,
)
_ONE_UNJUDGED = _UNJUDGED.where(sessions.c.id == bindparam("session_id"))
_STORE = sessions.update().where(sessions.c.id == bindparam("session_id"))


def judge(connection: Connection, session_id: int) -> None:
    """Call it in the transaction that stores the last answer. It never keeps one from that."""
    row = connection.execute(_ONE_UNJUDGED, {"session_id": session_id}).first()
    if row is None:
        return
    session = Session(*row)
    study = study_by_id(connection, session.study_id)
    columns = _read(connection, session.id)
    try:
        conduct = _conduct(study.experiment, columns)
        flags = conduct.flags
        broken = conduct.broken(study.definition.exclusion) if session.kind == "human" else []
    except Exception:  # A lab's own paradigm says which trials are easy, and may fail to.
        log.exception("%s of %s could not be checked", session.label, study.name)
        return
    verdict: dict[str, object] = {
        "quality_flags": ", ".join(flags),
        "broken_rules": " ".join(broken),
    }
    if broken and session.exclusion_reason is None:
        verdict["exclusion_reason"] = _reason_for(study, broken)
        what = f"{session.label}, by the study's rules"
        record(connection, study, Action.EXCLUDED, what, by=AUTOMATIC)
    connection.execute(_STORE, verdict | {"session_id": session.id})


def judge_the_rest(lab: Lab) -> None:
    """Sessions that finished under a release with no flags, or while their paradigm failed."""
    with lab.database.read() as connection:
        waiting = [Session(*row) for row in connection.execute(_UNJUDGED)]
    runnable = {each.id for each in all_studies(lab) if not each.problem} if waiting else set()
    try:
        for session in waiting:
            if session.study_id in runnable:
                with lab.database.write() as connection:
                    connection.execute(_STARTED_AT.with_for_update(), {"session_id": session.id})
                    judge(connection, session.id)
    except Unavailable as error:  # A lab on a full disk must still open, to be rescued.
        log.warning("Some sessions could not be checked. %s", error)


def _reason_for(study: Study, broken: list[str]) -> str:
    words = study.definition.exclusion.in_words(study.task)
    return f"By rule, for {'; and for '.join(words[name] for name in broken)}"


def _read(connection: Connection, session_id: int) -> dict[str, Any]:
    """The session's answers by column, with its `started_at`."""
    own = {"session_id": session_id}
    result = connection.execute(_ANSWERS, own)
    names, rows = list(result.keys()), result.all()
    columns = dict(zip(names, zip(*rows, strict=True), strict=False))
    return columns | {"started_at": connection.scalar(_STARTED_AT, own)}


def _conduct(experiment: Experiment, columns: dict[str, Any]) -> Conduct:
    task = experiment.task
    numbers = {name: np.array(columns[name], np.float64) for name in _NUMBERS}
    is_training = numbers["trial"] <= experiment.design.training_trials
    tests = slice(np.count_nonzero(is_training), None)
    conditions = columns["conditions"][tests]
    claimed_ms = numbers["gap_ms"] + np.nan_to_num(numbers["rt_ms"], nan=task.deadline_ms)
    elapsed_ms = 1000 * (numbers["received_at"] - columns["started_at"])
    return Conduct(
        experiment,
        stimulus_columns(columns["name"][tests], conditions),
        is_catch=np.array(columns["is_catch"][tests], np.bool_),
        answer=choice_places(task.choices, columns["answer"][tests]),
        locked_ms=np.array([task.locked_ms(each) for each in conditions]),
        response=choice_places(task.choices, columns["choice"][tests]),
        clicks=(numbers["x"] + 1j * numbers["y"])[tests],
        correct=numbers["correct"][tests] == 1,
        rt_ms=numbers["rt_ms"][tests],
        hidden_ms=numbers["hidden_ms"][tests],
        outran_the_clock=outruns_the_clock(claimed_ms, elapsed_ms),
    )
