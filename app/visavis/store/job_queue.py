"""The table of jobs. A job waits, is held by one worker, or has failed; a finished one is deleted.

A hold only saves work from being done twice. Nothing breaks if two workers do run the same job,
so the replicas' clocks need not agree.
"""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, select

from visavis.store.database import Database
from visavis.store.tables import jobs

HOLD_S = 20
_DEAD = "a worker that died"


@dataclass(frozen=True)
class Job:
    id: int
    study_id: int
    kind: str
    arguments: str
    """A JSON object."""
    share_done: float
    worker: str | None
    held_until: float
    deaths: int
    """Of workers that held it, since it last got further."""
    error: str | None
    failed_at: float | None


def add(connection: Connection, study_id: int, kind: str, **arguments: Any) -> None:
    """Call it with the study locked. The same job is never there twice; if failed, it restarts."""
    same = _same(study_id, kind, arguments)
    connection.execute(jobs.delete().filter_by(**same).where(jobs.c.error.is_not(None)))
    if not connection.scalar(select(jobs.c.id).filter_by(**same)):
        connection.execute(jobs.insert(), same)


def find(connection: Connection, study_id: int, kind: str, **arguments: Any) -> Job | None:
    row = connection.execute(select(jobs).filter_by(**_same(study_id, kind, arguments))).first()
    return Job(**row._mapping) if row else None


def unfinished(database: Database) -> list[Job]:
    with database.read() as connection:
        return [Job(**row._mapping) for row in connection.execute(select(jobs).order_by(jobs.c.id))]


def has_work_for(database: Database, worker: str) -> bool:
    with database.read() as connection:
        return connection.scalar(select(jobs.c.id).where(_is_free_for(worker)).limit(1)) is not None


def take_next(database: Database, worker: str, running: Collection[int]) -> Job | None:
    """The oldest job that nobody holds. Asking costs no write while there is none."""
    free = _is_free_for(worker)
    oldest = select(jobs.c.id).where(free, jobs.c.id.not_in(running)).order_by(jobs.c.id).limit(1)
    with database.read() as connection:
        job_id = connection.scalar(oldest)
    if job_id is None:
        return None
    deaths = jobs.c.deaths + case((jobs.c.worker != worker, 1), else_=0)
    return _change(database, free & (jobs.c.id == job_id), deaths=deaths, **_held_by(worker))


def take(database: Database, job: Job, worker: str) -> Job | None:
    """Whether it has failed, or another holds it. None if it is finished."""
    afresh = {"deaths": 0, "error": None, "failed_at": None}
    return _change(database, jobs.c.id == job.id, **afresh, **_held_by(worker))


def report(database: Database, job: Job, share_done: float) -> None:
    """Renews the hold."""
    is_further = jobs.c.share_done < share_done
    _change(
        database,
        (jobs.c.id == job.id) & (jobs.c.worker == job.worker),
        held_until=time.time() + HOLD_S,
        share_done=case((is_further, share_done), else_=jobs.c.share_done),
        deaths=case((is_further, 0), else_=jobs.c.deaths),
    )


def finish(database: Database, job: Job) -> None:
    with database.write() as connection:
        connection.execute(jobs.delete().filter_by(id=job.id))


def fail(database: Database, job: Job, cause: str) -> None:
    _change(database, jobs.c.id == job.id, error=cause, failed_at=time.time(), worker=None)


def let_go(database: Database, worker: str, *, died: bool = False) -> None:
    """Frees all that the worker holds, for anyone to take at once."""
    for job in unfinished(database):
        if job.worker == worker:
            own = (jobs.c.id == job.id) & (jobs.c.worker == worker)
            _change(database, own, worker=_DEAD if died else None, held_until=0)


def restart_failed(database: Database) -> None:
    for job in unfinished(database):
        if job.error is not None:
            afresh = {"deaths": 0, "error": None, "failed_at": None, "held_until": 0}
            _change(database, jobs.c.id == job.id, **afresh)


def _same(study_id: int, kind: str, arguments: dict[str, Any]) -> dict[str, Any]:
    return {"study_id": study_id, "kind": kind, "arguments": json.dumps(arguments, sort_keys=True)}


def _is_free_for(worker: str) -> ColumnElement[bool]:
    return jobs.c.error.is_(None) & ((jobs.c.held_until < time.time()) | (jobs.c.worker == worker))


def _held_by(worker: str) -> dict[str, Any]:
    return {"worker": worker, "held_until": time.time() + HOLD_S}


def _change(database: Database, which: ColumnElement[bool], **values: Any) -> Job | None:
    """One row a transaction, so that on Postgres it is in no deadlock."""
    with database.write() as connection:
        row = connection.execute(jobs.update().where(which).values(values).returning(jobs)).first()
    return Job(**row._mapping) if row else None
