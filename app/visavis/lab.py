"""One lab: its settings and its database."""

import hmac
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import select

from visavis.settings import Settings
from visavis.store import tables
from visavis.store.database import Database
from visavis.store.scratch import scratch_folder

Key = ParamSpec("Key")
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Lab:
    settings: Settings
    database: Database
    secret_key: str
    threads: int = 2
    """For heavy work. A server's worker takes one, and leaves the other cores to subjects."""
    caches: dict[object, Any] = field(default_factory=dict, repr=False)

    def sign(self, purpose: str) -> str:
        """A token that only this lab can make, the same on every replica."""
        return hmac.new(self.secret_key.encode(), purpose.encode(), "sha256").hexdigest()[:32]

    def is_signed(self, purpose: str, token: str) -> bool:
        return hmac.compare_digest(self.sign(purpose).encode(), token.encode())

    def scratch(self) -> AbstractContextManager[Path]:
        """An empty folder for passing files, which even a kill does not leave behind for good."""
        return scratch_folder(self.settings.data_folder)

    def check_health(self) -> None:
        with self.database.read() as connection:
            connection.execute(select(tables.installation))

    def close(self) -> None:
        self.database.close()


Reader = Callable[Concatenate[Lab, Key], Value]


def cached_in_lab(
    size: int, key: Callable[..., Hashable] = lambda *arguments: arguments
) -> Callable[[Reader[Key, Value]], Reader[Key, Value]]:
    """For reading what never changes. The lab owns the cache, which ends with it.

    `key` gets the arguments after the lab, and returns all that the result depends on.
    """

    def decorate(read: Reader[Key, Value]) -> Reader[Key, Value]:
        @wraps(read)
        def cached(lab: Lab, /, *arguments: Key.args, **named: Key.kwargs) -> Value:
            if read not in lab.caches:
                lab.caches[read] = lru_cache(size)(lambda _: [])
            slot: list[Value] = lab.caches[read](key(*arguments, **named))
            if not slot:
                slot.append(read(lab, *arguments, **named))
            return slot[0]

        return cached

    return decorate
