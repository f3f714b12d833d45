"""Which studies an actor reaches. Every way to load a study asks here, so no page has to."""

import time

from sqlalchemy import ColumnElement, Connection, select, true

from visavis.accounts.actors import Via, current_actor
from visavis.accounts.history import Named
from visavis.errors import Conflict, Forbidden
from visavis.store.materials import GONE
from visavis.store.tables import materials, members, studies


def is_within_reach(study_id: ColumnElement[int]) -> ColumnElement[bool]:
    actor = current_actor()
    if actor.reaches_every_study:
        return true()
    return study_id.in_(select(members.c.study_id).filter_by(account=actor.name))


def require_access(connection: Connection, study: Named) -> None:
    actor = current_actor()
    if actor.reaches_every_study:
        return
    if not connection.execute(
        select(members).filter_by(study_id=study.id, account=actor.name)
    ).first():
        raise Forbidden(
            f"You are not a member of {study.name}. "
            "One of its members, or an administrator, can add you."
        )


def require_materials(connection: Connection, table_hash: str | None) -> None:
    """A form names its table and images by hash. They must be being imported, or within reach."""
    if table_hash is None or current_actor().reaches_every_study:
        return
    held = select(materials).filter_by(hash=table_hash).where(materials.c.held_until > time.time())
    reached = (
        select(studies.c.id).filter_by(materials=table_hash).where(is_within_reach(studies.c.id))
    )
    if not connection.scalar(select(held.exists() | reached.exists())):
        raise Conflict(GONE)


def admit_creator(connection: Connection, study_id: int) -> None:
    actor = current_actor()
    if actor.via is Via.ACCOUNT:
        connection.execute(members.insert().values(study_id=study_id, account=actor.name))
