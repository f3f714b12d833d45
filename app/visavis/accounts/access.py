"""Which studies an actor reaches. Every way to load a study asks here, so no page has to."""

from sqlalchemy import ColumnElement, Connection, select, true

from visavis.accounts.actors import Via, current_actor
from visavis.accounts.history import Named
from visavis.errors import Forbidden
from visavis.store.tables import members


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


def admit_creator(connection: Connection, study_id: int) -> None:
    actor = current_actor()
    if actor.via is Via.ACCOUNT:
        connection.execute(members.insert().values(study_id=study_id, account=actor.name))
