"""Connections and transactions, the same on SQLite and Postgres."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, exc, make_url

from visavis.errors import Refused, Unavailable

BUSY_TIMEOUT_S = 15
_LONGEST_GIVING_WAY_S = 0.1
_SETUP_LOCK_ID = 0x76697361


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def parse_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        raise Refused("DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME.") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise Refused("DATABASE_URL must name a Postgres database or a SQLite file.")


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_sqlite = url.drivername == "sqlite"
        try:
            self._engine = create_engine(
                url,
                connect_args={"timeout": BUSY_TIMEOUT_S} if self.is_sqlite else _POSTGRES_OPTIONS,
                pool_size=8,
                max_overflow=16,
                pool_pre_ping=not self.is_sqlite,
                hide_parameters=True,  # They may hold recruitment IDs.
            )
        except ImportError:
            raise Refused("Postgres needs its driver: pip install 'psycopg[binary]'") from None
        if self.is_sqlite:
            event.listen(self._engine, "connect", _configure_sqlite)
        # Threads queue here rather than in SQLite's busy handler, which polls and is unfair.
        turn = threading.Lock if self.is_sqlite else nullcontext
        self._turn_to_write: AbstractContextManager[Any] = turn()
        self._turn_among_unhurried: AbstractContextManager[Any] = turn()
        self._writers = 0
        self._writers_changed = threading.Condition()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement sees all that was committed before it."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise Unavailable(f"The database is not available: {cause}") from error

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A connection on which every statement sees the same moment."""
        with self.read() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield connection

    @contextmanager
    def write(self, *, urgent: bool = False) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends.

        SQLite has one writer at a time, and an urgent one waits behind at most one other.
        On Postgres, lock the rows read with `with_for_update`.
        """
        queue = nullcontext() if urgent else self._turn_among_unhurried
        with self._counted_as_writer(), queue, self._turn_to_write, self.read() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def write_alone(self) -> Iterator[Connection]:
        """A transaction that no other `write_alone` overlaps, on any replica."""
        with self.write() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SETUP_LOCK_ID})")
            yield connection

    def give_way(self) -> None:
        """Long reads call this between steps. Threads share one interpreter, and saves go first."""
        with self._writers_changed:
            self._writers_changed.wait_for(lambda: not self._writers, _LONGEST_GIVING_WAY_S)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _counted_as_writer(self) -> Iterator[None]:
        with self._writers_changed:
            self._writers += 1
        try:
            yield
        finally:
            with self._writers_changed:
                self._writers -= 1
                self._writers_changed.notify_all()


# Without these, a server that has vanished holds a request for many minutes.
_POSTGRES_OPTIONS = {"connect_timeout": 5, "tcp_user_timeout": 15_000, "keepalives_idle": 15}


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `Database` begins transactions itself.
    # secure_delete overwrites the data of a subject who withdraws.
    for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
