"""Who is acting. Each way into the lab says so once; access and the history then ask here."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum

from visavis.errors import Forbidden


class Via(StrEnum):
    ACCOUNT = "account"
    COMMAND = "command"
    PYTHON = "Python"
    VISITOR = "visitor"
    """The pages that need no login."""
    AUTOMATIC = "automatic"


@dataclass(frozen=True)
class Actor:
    via: Via
    name: str = ""
    """Of the account, or else of the operating system's user."""
    is_administrator: bool = False

    @property
    def reaches_every_study(self) -> bool:
        """Commands and Python can read the database itself, and subjects' links are public."""
        return self.is_administrator or self.via is not Via.ACCOUNT

    def __str__(self) -> str:
        match self.via:
            case Via.ACCOUNT:
                return self.name
            case Via.VISITOR:
                return "The subject"
            case Via.AUTOMATIC:
                return "visavis (automatic)"
        return f"{self.name} ({self.via})"


VISITOR = Actor(Via.VISITOR)
AUTOMATIC = Actor(Via.AUTOMATIC)
_acting: ContextVar[Actor | None] = ContextVar("acting", default=None)


def current_actor() -> Actor:
    """Unless a page, a command or the worker has said otherwise, it is somebody's program."""
    return _acting.get() or system_user(Via.PYTHON)


def system_user(via: Via) -> Actor:
    try:
        name = getpass.getuser().encode(errors="replace").decode()
    except (KeyError, OSError, ImportError):  # A container's user may have no name.
        name = "unknown user"
    return Actor(via, name, is_administrator=True)


@contextmanager
def acting_as(actor: Actor) -> Iterator[None]:
    before = _acting.set(actor)
    try:
        yield
    finally:
        _acting.reset(before)


def become(actor: Actor) -> None:
    """For the rest of the `acting_as` block around the caller."""
    _acting.set(actor)


def require_administrator() -> None:
    if not current_actor().is_administrator:
        raise Forbidden("Only the lab's administrators can do that.")
