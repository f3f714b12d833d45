"""Who did what to a study, or to the lab, and when.

Entries outlive their study, and withdrawal leaves them. So they hold nothing of a subject but the
label: no recruitment ID, no reason for an exclusion and no answer.
"""

import logging
import time
from enum import StrEnum
from typing import Protocol

from sqlalchemy import Connection, select

from visavis.accounts.actors import Actor, Via, current_actor
from visavis.errors import Unavailable
from visavis.lab import Lab
from visavis.store.tables import history
from visavis.validation import storable

log = logging.getLogger(__name__)
MAX_WHAT_LENGTH = 1000
SAME_VISIT_S = 600
THE_STUDY = "the study"


class Action(StrEnum):
    """With the entry's `what`, it makes a sentence: "excluded S003"."""

    CREATED = "created"
    ADDED = "added"
    CHANGED = "changed"
    RENAMED = "renamed"
    REPLACED = "replaced"
    REMOVED = "removed"
    OPENED = "opened"
    CLOSED = "closed"
    EXCLUDED = "excluded"
    INCLUDED = "included"
    DELETED = "deleted"
    DOWNLOADED = "downloaded"
    READ = "read"


class Named(Protocol):
    """A study, as far as its history knows it."""

    @property
    def id(self) -> int: ...
    @property
    def name(self) -> str: ...


def record(
    connection: Connection,
    study: Named | None,
    action: Action,
    what: str,
    *,
    by: Actor | None = None,
) -> None:
    """Call it in the transaction that makes the change. With no study, the entry is the lab's."""
    entry = _entry(study, action, what, by or current_actor())
    connection.execute(history.insert(), entry | {"at": time.time()})


def record_reading(lab: Lab, study: Named | None, action: Action, what: str) -> None:
    """For data that leaves the lab. A reload or a loop soon afterwards adds no entry."""
    actor = current_actor()
    same = select(history.c.id).filter_by(**_entry(study, action, what, actor))
    with lab.database.read() as connection:
        if connection.scalar(same.where(history.c.at > time.time() - SAME_VISIT_S).limit(1)):
            return
    try:
        with lab.database.write() as connection:
            record(connection, study, action, what)
    except Unavailable as error:
        if actor.via is Via.ACCOUNT:
            raise
        # Whoever has the database itself must be able to rescue data from a full disk.
        log.warning("This is missing from the history: %s %s. %s", action, what, error)


def _entry(study: Named | None, action: Action, what: str, actor: Actor) -> dict[str, object]:
    is_long = len(what) > MAX_WHAT_LENGTH
    return {
        "study_id": study.id if study else None,
        "study_name": study.name if study else None,
        "actor": actor.name,
        "via": actor.via.value,
        "action": action.value,
        "what": storable(f"{what[:MAX_WHAT_LENGTH]}…" if is_long else what),
    }
