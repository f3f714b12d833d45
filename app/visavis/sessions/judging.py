"""Flagging a session as it finishes, and applying the study's exclusion rules to it.

That happens once, so an exclusion that the experimenter has undone stays undone.
"""

import logging

from sqlalchemy import Connection, bindparam
from sqlalchemy.exc import SQLAlchemyError

from visavis.accounts.actors import AUTOMATIC
from visavis.accounts.history import Action, record
from visavis.errors import Unavailable
from visavis.lab import Lab
from visavis.sessions.conduct import Conduct
from visavis.sessions.conduct_reading import read_conduct
from visavis.sessions.records import Session, is_finished, select_sessions
from visavis.store.tables import sessions
from visavis.studies.records import all_studies, study_by_id

log = logging.getLogger(__name__)

_SESSIONS_AT_ONCE = 20
_UNJUDGED = select_sessions().where(
    sessions.c.quality_flags.is_(None),
    sessions.c.kind != "model",
    is_finished,
)
_is_it = sessions.c.id == bindparam("session_id")
_LOCK = _UNJUDGED.add_columns(sessions.c.started_at).where(_is_it).with_for_update(of=sessions)
_STORE = sessions.update().where(_is_it)


def judge(lab: Lab, connection: Connection, session_id: int) -> None:
    """Call it in the transaction that stores the last answer."""
    row = connection.execute(_LOCK, {"session_id": session_id}).first()
    if row is None:
        return
    session = Session(*row[:-1])
    try:
        conduct = read_conduct(lab, connection, session, row.started_at)
        verdict = {"quality_flags": ", ".join(conduct.flags)}
        if session.kind == "human":
            verdict |= _apply_rules(connection, session, conduct)
    except SQLAlchemyError:
        raise
    except Exception:  # A lab's own paradigm may fail to say what is easy. That loses no answer.
        log.exception("%s of study %d could not be checked", session.label, session.study_id)
        return
    connection.execute(_STORE, {"session_id": session.id, **verdict})


def _apply_rules(connection: Connection, session: Session, conduct: Conduct) -> dict[str, str]:
    """Returns what to store with the session."""
    study = study_by_id(connection, session.study_id)
    rules = study.definition.exclusion
    broken = conduct.broken(rules)
    verdict = {"broken_rules": " ".join(broken)}
    if broken and session.exclusion_reason is None:
        words = rules.in_words(conduct.experiment.task)
        reasons = "; and for ".join(words[name] for name in broken)
        verdict["exclusion_reason"] = f"By rule, for {reasons}"
        what = f"{session.label}, by the study's rules"
        record(connection, study, Action.EXCLUDED, what, by=AUTOMATIC)
    return verdict


def judge_the_rest(lab: Lab) -> None:
    """Sessions that finished under a release with no flags, or while their paradigm failed."""
    with lab.database.read() as connection:
        waiting = [Session(*row) for row in connection.execute(_UNJUDGED)]
    runnable = {each.id for each in all_studies(lab) if not each.problem} if waiting else set()
    ids = [session.id for session in waiting if session.study_id in runnable]
    try:
        for start in range(0, len(ids), _SESSIONS_AT_ONCE):
            with lab.database.write() as connection:
                for session_id in sorted(ids[start : start + _SESSIONS_AT_ONCE]):
                    judge(lab, connection, session_id)
    except Unavailable as error:  # A lab on a full disk must still open, to be rescued.
        log.warning("Some sessions could not be checked. %s", error)
