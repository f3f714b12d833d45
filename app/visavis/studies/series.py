"""Studies that name the same series number their subjects together.

A recruitment ID keeps the number that it first got. The number tells only the order of arrival, so
nothing of the ID can be worked out from a label.
"""

import json

from sqlalchemy import Connection, exists, func, select

from visavis.accounts.access import is_within_reach
from visavis.errors import Conflict, Forbidden
from visavis.store.tables import installation, recruits, sessions, studies

_is_subject = sessions.c.kind == "human"
_has_had_subjects = (studies.c.withdrawals > 0) | exists().where(
    sessions.c.study_id == studies.c.id, _is_subject
)


def ids_in_series(connection: Connection, series: str) -> list[int]:
    """Of its studies. There are none in the series ""."""
    if not series:
        return []
    query = select(*studies.c["id", "definition"]).where(studies.c.status != "discarded")
    rows = connection.execute(query.where(studies.c.definition.contains(f'"{series}"')))
    return [row.id for row in rows if json.loads(row.definition).get("series") == series]


def check_move(connection: Connection, study_id: int | None, old: str, new: str) -> None:
    """For a study that is made, or changed, with the series `new`. No label ever changes."""
    if new == old:
        return
    _lock_every_series(connection)
    others = ids_in_series(connection, new)
    out_of_reach = studies.c.id.in_(others), ~is_within_reach(studies.c.id)
    if connection.scalar(select(studies.c.id).where(*out_of_reach).limit(1)):
        raise Forbidden(
            f"The series {new} has a study of which you are not a member. Choose another name, or "
            "ask to be added."
        )
    if study_id is None or not _any_had_subjects(connection, [study_id]):
        return
    if old:
        raise Conflict(
            f"This study's subjects were numbered in the series {old}, so it stays there."
        )
    if _any_had_subjects(connection, others):
        raise Conflict(
            f"This study and the series {new} both have subjects, who were numbered apart. So it "
            "cannot join."
        )


def number_in_series(connection: Connection, series: str, recruitment_id: str | None) -> int:
    """For a new subject. The number of someone who withdrew is never given to another."""
    _lock_every_series(connection)
    study_ids = ids_in_series(connection, series)
    subjects = select(sessions.c.number).where(sessions.c.study_id.in_(study_ids), _is_subject)
    same_person = subjects.join(recruits).where(recruits.c.recruitment_id == recruitment_id)
    if known := connection.scalar(same_person.limit(1)):
        return int(known)
    withdrawals = select(func.sum(studies.c.withdrawals)).where(studies.c.id.in_(study_ids))
    ever_given = func.count(sessions.c.number.distinct()) + withdrawals.scalar_subquery()
    counts = subjects.with_only_columns(ever_given, func.coalesce(func.max(sessions.c.number), 0))
    return int(max(connection.execute(counts).one())) + 1


def _any_had_subjects(connection: Connection, study_ids: list[int]) -> bool:
    query = select(studies.c.id).where(studies.c.id.in_(study_ids), _has_had_subjects)
    return connection.scalar(query.limit(1)) is not None


def _lock_every_series(connection: Connection) -> None:
    """A series has no row of its own. Take this lock after any on a study."""
    connection.execute(select(installation).with_for_update())
