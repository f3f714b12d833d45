"""Reading the history: only of the studies that the actor reaches, deleted ones too."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, func, select, true

from visavis.accounts.access import is_within_reach
from visavis.accounts.actors import Actor, Via
from visavis.accounts.history import THE_STUDY, Action
from visavis.lab import Lab
from visavis.store.tables import history
from visavis.tabular.writing import Heading, Table

_HEADINGS = (
    Heading("time", "When (UTC)"),
    Heading("study", "Study"),
    Heading("who", "Who"),
    Heading("what", "What"),
)


@dataclass(frozen=True)
class Entry:
    study_id: int | None
    study_name: str | None
    time: str
    who: str
    what: str


def count_entries(lab: Lab, study_id: int | None = None) -> int:
    with lab.database.read() as connection:
        return connection.execute(
            select(func.count(history.c.id)).where(_of(study_id))
        ).scalar_one()


def entries(
    lab: Lab, study_id: int | None = None, skip: int = 0, most: int | None = None
) -> list[Entry]:
    """Newest first. With no study, those of the whole lab."""
    return _entries(lab, _of(study_id), skip, most)


def deletions(lab: Lab) -> list[Entry]:
    """One for each study that has been deleted."""
    is_deletion = (history.c.action == Action.DELETED.value) & (history.c.what == THE_STUDY)
    return _entries(lab, _of(None) & is_deletion)


def as_table(listed: list[Entry]) -> Table:
    rows = [(each.time, each.study_name, each.who, each.what) for each in listed]
    return Table("History", _HEADINGS, rows)


def _of(study_id: int | None) -> ColumnElement[bool]:
    is_wanted = true() if study_id is None else history.c.study_id == study_id
    return is_wanted & is_within_reach(history.c.study_id)


def _entries(
    lab: Lab, which: ColumnElement[bool], skip: int = 0, most: int | None = None
) -> list[Entry]:
    query = select(history).where(which).order_by(history.c.id.desc()).offset(skip).limit(most)
    with lab.database.read() as connection:
        return [_entry(row) for row in connection.execute(query)]


def _entry(row: Row[Any]) -> Entry:
    time = datetime.fromtimestamp(row.at, UTC).strftime("%Y-%m-%d %H:%M:%S")
    who = str(Actor(Via(row.via), row.actor))
    return Entry(row.study_id, row.study_name, time, who, f"{row.action} {row.what}")
