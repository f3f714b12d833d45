"""The lab's accounts, as its administrators add, change and remove them."""

import re
from contextlib import suppress
from enum import StrEnum

from sqlalchemy import Connection, select

from visavis.accounts.actors import AUTOMATIC, acting_as
from visavis.accounts.history import Action, record
from visavis.accounts.logins import credentials, normal_name
from visavis.errors import Conflict, NotFound, Refused
from visavis.lab import Lab
from visavis.store.tables import admins, history

CONFIGURED_NAME = "admin"


class Role(StrEnum):
    EXPERIMENTER = "experimenter"
    """Reaches only the studies that they are a member of."""
    ADMINISTRATOR = "administrator"


def roles(lab: Lab) -> dict[str, Role]:
    """Every account's, by name."""
    with lab.database.read() as connection:
        rows = connection.execute(select(admins).order_by(admins.c.name))
        return {
            row.name: Role.ADMINISTRATOR if row.is_administrator else Role.EXPERIMENTER
            for row in rows
        }


def setup_token(lab: Lab) -> str | None:
    """For the link that creates the first account. It is void once there is one."""
    return None if roles(lab) else lab.sign("setup")


def is_setup_token(lab: Lab, token: str) -> bool:
    return lab.is_signed("setup", token) and not roles(lab)


def add_account(
    lab: Lab,
    name: str,
    password: str,
    role: Role = Role.ADMINISTRATOR,
    *,
    only_if_first: bool = False,
) -> None:
    name = normal_name(name)
    if not re.fullmatch(r"[\w.@+-]{1,100}", name):
        raise Refused("An account name has up to 100 letters, digits and . @ + - _")
    account = {"name": name, "is_administrator": role is Role.ADMINISTRATOR} | credentials(password)
    with lab.database.write_alone() as connection:
        if only_if_first and connection.scalar(select(admins.c.name)):
            raise Conflict("This link has been used already.")
        if connection.scalar(select(admins.c.name).filter_by(name=name)):
            raise Conflict(f"There is an account named {name!r} already.")
        connection.execute(admins.insert(), account)
        _require_an_administrator(connection)
        record(connection, None, Action.ADDED, f"{_account(name)}, as an {role}")


def add_configured_account(lab: Lab) -> None:
    """Unless it has been removed: a restart must not let its old password in again."""
    removal = select(history.c.id).filter_by(
        study_id=None, action=Action.REMOVED.value, what=_account(CONFIGURED_NAME)
    )
    with lab.database.read() as connection:
        was_removed = connection.scalar(removal.limit(1)) is not None
    if lab.settings.admin_password and not was_removed and CONFIGURED_NAME not in roles(lab):
        with acting_as(AUTOMATIC), suppress(Conflict):  # Another replica may come first.
            add_account(lab, CONFIGURED_NAME, lab.settings.admin_password)


def reset_password(lab: Lab, name: str, password: str) -> None:
    changed = credentials(password)
    with lab.database.write_alone() as connection:
        name = existing_name(connection, name)
        connection.execute(admins.update().filter_by(name=name).values(changed))
        record(connection, None, Action.REPLACED, f"the password of {name}")


def set_role(lab: Lab, name: str, role: Role) -> None:
    wanted = role is Role.ADMINISTRATOR
    with lab.database.write_alone() as connection:
        name = existing_name(connection, name)
        changing = admins.update().filter_by(name=name, is_administrator=not wanted)
        if connection.execute(changing.values(is_administrator=wanted)).rowcount:
            _require_an_administrator(connection)
            record(connection, None, Action.CHANGED, f"{_account(name)} to an {role}")


def remove_account(lab: Lab, name: str) -> None:
    """Its logins and memberships end. Its studies, and its entries in the history, stay."""
    with lab.database.write_alone() as connection:
        name = existing_name(connection, name)
        connection.execute(admins.delete().filter_by(name=name))
        _require_an_administrator(connection)
        record(connection, None, Action.REMOVED, _account(name))


def existing_name(connection: Connection, typed: str) -> str:
    name: str | None = connection.scalar(select(admins.c.name).filter_by(name=normal_name(typed)))
    if name is None:
        raise NotFound(f"There is no account named {typed[:100]!r}.")
    return name


def _account(name: str) -> str:
    return f"the account {name}"


def _require_an_administrator(connection: Connection) -> None:
    """After a change in `write_alone`, so that two who remove each other cannot both succeed."""
    if not connection.scalar(select(admins.c.name).filter_by(is_administrator=True)):
        raise Conflict("That would leave the lab with no administrator. Appoint one first.")
