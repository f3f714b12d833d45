"""Trials that a subject answered in two browsers.

One browser answers offline, and the subject moves to another, which asks the same trials again.
When the first one's answers arrive they are set aside, and mark the stored ones as repeats.
"""

from typing import Any

from sqlalchemy import ColumnElement, Integer, case, cast, func, select

from visavis.lab import Lab
from visavis.sessions.participation import lock_session
from visavis.sessions.records import Session
from visavis.sessions.reports import Delivery
from visavis.store.tables import responses, sessions, set_aside, trials

_MOST_FOR_ONE_TRIAL = 10

# The same answer may be both set aside and stored.
_stamp_ms = func.coalesce(responses.c.rt_ms, responses.c.gap_ms)
_showings_elsewhere = (
    select(func.coalesce(func.sum(set_aside.c.showings), 0))
    .where(
        set_aside.c.session_id == responses.c.session_id,
        set_aside.c.trial == responses.c.trial,
        set_aside.c.stamp_ms != _stamp_ms,
    )
    .scalar_subquery()
)
_DERIVED: dict[str, ColumnElement[Any]] = {
    "is_catch": cast(trials.c.is_catch, Integer),
    "showings": responses.c.showings + _showings_elsewhere,
    "answered_elsewhere": case(
        (responses.c.showings.is_(None), None), (_showings_elsewhere > 0, 1), else_=0
    ),
}


def answer_column(name: str) -> ColumnElement[Any]:
    """A column of the stored answers, with what other browsers have reported since."""
    return _DERIVED[name] if name in _DERIVED else responses.c[name]


def set_answers_aside(lab: Lab, session: Session, delivery: Delivery) -> int:
    """Returns the session's count of stored trials."""
    aside = select(*set_aside.c["trial", "stamp_ms"]).filter_by(session_id=session.id)
    stored = select(responses.c.trial, _stamp_ms).filter_by(session_id=session.id)
    with lab.database.write() as connection:
        lock_session(connection, session)
        known = {tuple(row) for row in connection.execute(aside.union(stored))}
        for report in delivery.answers:
            key = (report.trial, report.stamp_ms)
            has_room = sum(trial == report.trial for trial, _ in known) < _MOST_FOR_ONE_TRIAL
            if key not in known and has_room and report.trial <= session.trials_planned:
                known.add(key)
                row = {
                    "trial": report.trial,
                    "stamp_ms": report.stamp_ms,
                    "showings": report.showings,
                }
                whole = {"session_id": session.id, "report": report.model_dump()}
                connection.execute(set_aside.insert(), row | whole)
        count = select(sessions.c.trials_stored).filter_by(id=session.id)
        return int(connection.execute(count).scalar_one())
