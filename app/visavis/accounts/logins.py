"""Experimenters' accounts."""

import re
import secrets
from functools import cache

from sqlalchemy import Connection, select
from werkzeug.security import check_password_hash, generate_password_hash

from visavis.accounts.actors import Actor, Via
from visavis.errors import Conflict, NotFound, Refused
from visavis.lab import Lab
from visavis.store.tables import admins
from visavis.validation import storable

MIN_PASSWORD_LENGTH = 8
MAX_PASSWORD_LENGTH = 1000


def account_names(lab: Lab) -> list[str]:
    with lab.database.read() as connection:
        return list(connection.scalars(select(admins.c.name).order_by(admins.c.name)))


def setup_token(lab: Lab) -> str | None:
    """For the link that creates the first account. It is void once there is one."""
    return None if account_names(lab) else lab.sign("setup")


def is_setup_token(lab: Lab, token: str) -> bool:
    return lab.is_signed("setup", token) and not account_names(lab)


def add_account(lab: Lab, name: str, password: str, *, only_if_first: bool = False) -> None:
    name = _normal(name)
    if not re.fullmatch(r"[\w.@+-]{1,100}", name):
        raise Refused("An account name has up to 100 letters, digits and . @ + - _")
    credentials = _credentials(password)
    with lab.database.write_alone() as connection:
        if only_if_first and connection.scalar(select(admins.c.name)):
            raise Conflict("This link has been used already.")
        if _exists(connection, name):
            raise Conflict(f"There is an account named {name!r} already.")
        connection.execute(admins.insert().values(name=name, **credentials))


def add_configured_account(lab: Lab) -> None:
    if lab.settings.admin_password and "admin" not in account_names(lab):
        try:
            add_account(lab, "admin", lab.settings.admin_password)
        except Conflict:
            return  # Another replica came first.


def reset_password(lab: Lab, name: str, password: str) -> None:
    credentials = _credentials(password)
    with lab.database.write() as connection:
        if not _exists(connection, _normal(name)):
            raise NotFound(f"There is no account named {name!r}.")
        connection.execute(admins.update().filter_by(name=_normal(name)).values(credentials))


def log_in(lab: Lab, name: str, password: str) -> str | None:
    """The token for the login cookie, or None."""
    with lab.database.read() as connection:
        account = connection.execute(select(admins).filter_by(name=_normal(name))).first()
    # An unknown name takes as long as a wrong password.
    matches = check_password_hash(account.password_hash if account else _decoy_hash(), password)
    return account.login_token if account and matches else None


def logged_in(lab: Lab, token: str) -> Actor | None:
    with lab.database.read() as connection:
        account = connection.execute(select(admins).filter_by(login_token=token)).first()
    return Actor(Via.ACCOUNT, account.name, account.is_administrator) if account else None


def log_out(lab: Lab, token: str) -> None:
    """Everywhere, so that a copied cookie is void too."""
    with lab.database.write() as connection:
        voided = admins.update().filter_by(login_token=token)
        connection.execute(voided.values(login_token=secrets.token_hex(16)))


def _normal(name: str) -> str:
    return storable(name.strip().lower())


def _exists(connection: Connection, name: str) -> bool:
    return connection.scalar(select(admins.c.name).filter_by(name=name)) is not None


def _credentials(password: str) -> dict[str, str]:
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise Refused(
            f"A password needs {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters."
        )
    return {"password_hash": generate_password_hash(password), "login_token": secrets.token_hex(16)}


@cache
def _decoy_hash() -> str:
    return generate_password_hash(secrets.token_hex(16))
