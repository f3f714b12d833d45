"""One lab: its settings and its database."""

import hmac
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from visavis.settings import Settings
from visavis.store import tables
from visavis.store.database import Database
from visavis.store.scratch import scratch_folder


@dataclass(frozen=True, eq=False)
class Lab:
    settings: Settings
    database: Database
    secret_key: str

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
