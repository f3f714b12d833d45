"""Passwords, and logging in and out."""

import secrets
from functools import cache

from sqlalchemy import select
from werkzeug.security import check_password_hash, generate_password_hash

from visavis.accounts.actors import Actor, Via
from visavis.accounts.history import Action, record
from visavis.errors import Refused
from visavis.lab import Lab
from visavis.store.tables import admins
from visavis.validation import storable

MIN_PASSWORD_LENGTH = 8
MAX_PASSWORD_LENGTH = 1000


def normal_name(name: str) -> str:
    return storable(name.strip().lower())


def credentials(password: str) -> dict[str, str]:
    """An account's columns for a new password. Storing them ends all its logins."""
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise Refused(
            f"A password needs {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters."
        )
    return {"password_hash": generate_password_hash(password), "login_token": secrets.token_hex(16)}


def log_in(lab: Lab, name: str, password: str) -> str | None:
    """The token for the login cookie, or None."""
    with lab.database.read() as connection:
        account = connection.execute(select(admins).filter_by(name=normal_name(name))).first()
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


def change_password(lab: Lab, name: str, old: str, new: str) -> str:
    """Returns the token with which this one login goes on."""
    token, changed = log_in(lab, name, old), credentials(new)
    with lab.database.write() as connection:
        # By the token, so that a reset meanwhile is not undone.
        changing = admins.update().filter_by(login_token=token).values(changed)
        if not connection.execute(changing).rowcount:
            raise Refused("That is not your present password.")
        record(connection, None, Action.CHANGED, "their own password")
    return changed["login_token"]


@cache
def _decoy_hash() -> str:
    return generate_password_hash(secrets.token_hex(16))
