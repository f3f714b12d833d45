"""Connections and transactions, the same on SQLite and Postgres."""

import json
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event, exc, make_url, select

from visavis.errors import Refused, Unavailable

BUSY_TIMEOUT_S = 15
_LONGEST_GIVING_WAY_S = 0.1
_JOURNAL_ATTEMPT_MS = 50
_SHORTEST_REST_S, _LONGEST_REST_S = 0.003, 0.05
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


class JsonText(str):
    """A value for a JSON column, encoded beforehand so that the transaction stays short."""

    @classmethod
    def of(cls, value: object) -> "JsonText":
        return value if isinstance(value, cls) else cls(json.dumps(value))


class Database:
    def __init__(
        self, url: URL, *, foreign_keys: bool = True, give_way: Callable[[], None] | None = None
    ) -> None:
        self.give_way = give_way or self._give_way_to_writers
        """Long reads call this between steps, outside any transaction."""
        self.url = url
        self.is_sqlite = url.drivername == "sqlite"
        try:
            self._engine = create_engine(
                url,
                connect_args={"timeout": BUSY_TIMEOUT_S} if self.is_sqlite else {},
                pool_size=8,
                max_overflow=16,
                pool_timeout=BUSY_TIMEOUT_S if self.is_sqlite else 5,
                pool_pre_ping=not self.is_sqlite,
                json_serializer=JsonText.of,
                execution_options={"owner": self},
                hide_parameters=True,  # They may hold recruitment IDs.
            )
        except ImportError:
            raise Refused("Postgres needs its driver: pip install 'psycopg[binary]'") from None
        if self.is_sqlite:
            event.listen(self._engine, "connect", partial(_configure_sqlite, foreign_keys))
        else:
            from visavis.store import postgres

            event.listen(self._engine, "do_connect", postgres.connect)
        self._is_away = False
        self._turn_to_retry = threading.Lock()
        # Threads queue here rather than in SQLite's busy handler, which polls and is unfair.
        turn = threading.Lock if self.is_sqlite else nullcontext
        self._turn_to_write: AbstractContextManager[Any] = turn()
        self._turn_among_unhurried: AbstractContextManager[Any] = turn()
        self._rested_at = 0.0
        self._writers = 0
        self._writers_changed = threading.Condition()

    @staticmethod
    def of(connection: Connection) -> "Database":
        owner: Database = connection.get_execution_options()["owner"]
        return owner

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement sees all that was committed before it."""
        try:
            with self._connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise Unavailable(f"The database is not available: {cause}") from error

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A connection on which every statement sees the same moment."""
        with self.read() as connection, self.patiently(connection):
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
                _begin_writing(connection)
            yield connection
            connection.commit()

    @contextmanager
    def write_step(self) -> Iterator[Connection]:
        """One of a long series of transactions.

        SQLite keeps no queue between processes, so this leaves it free for half of the time.
        """
        if self.is_sqlite:
            time.sleep(max(self._rested_at - time.monotonic(), 0))
        with self.write() as connection:
            began = time.monotonic()
            yield connection
        ended = time.monotonic()
        self._rested_at = ended + min(max(ended - began, _SHORTEST_REST_S), _LONGEST_REST_S)

    @contextmanager
    def write_alone(self) -> Iterator[Connection]:
        """A transaction that no other `write_alone` overlaps, on any replica."""
        with self.write() as connection, self.patiently(connection):
            self.exclude_others(connection)
            yield connection

    def exclude_others(self, connection: Connection) -> None:
        """Makes a transaction one of `write_alone`'s from here on."""
        if not self.is_sqlite:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SETUP_LOCK_ID})")

    @contextmanager
    def patiently(self, connection: Connection) -> Iterator[None]:
        """For statements that may run long: their silence is not taken for a frozen server."""
        driver: Any = connection.connection.driver_connection
        if not self.is_sqlite:
            driver.patient = True
        try:
            yield
        finally:
            if not self.is_sqlite:
                driver.patient = False

    def rewrite(self, connection: Connection, table: Table) -> None:
        """Moves a table that nothing refers to onto fresh pages, and zeroes the old ones.

        SQLite zeroes a deleted row, but not the copies that it left when it rebalanced pages.
        """
        if self.is_sqlite:
            rows = connection.execute(select(table)).mappings().all()
            table.drop(connection)
            table.create(connection)
            if rows:
                connection.execute(table.insert(), [dict(row) for row in rows])

    def empty_journal(self) -> None:
        """Afterwards SQLite's main file is whole, and no file holds what has been deleted."""
        deadline = time.monotonic() + BUSY_TIMEOUT_S
        while self.is_sqlite and not self._try_to_empty_journal():
            if time.monotonic() > deadline:
                raise Unavailable("Another program is reading the database.")
            time.sleep(0.2)

    def free_bytes(self) -> int | None:
        """The room for more rows. Postgres does not tell."""
        if not self.is_sqlite:
            return None
        reusable = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
        with self.read() as connection:
            within_file: int = connection.exec_driver_sql(reusable).scalar_one()
        return within_file + shutil.disk_usage(Path(self.url.database or "").resolve().parent).free

    def _give_way_to_writers(self) -> None:
        """Threads share one interpreter, and saves go first."""
        with self._writers_changed:
            self._writers_changed.wait_for(lambda: not self._writers, _LONGEST_GIVING_WAY_S)

    def close(self) -> None:
        self._engine.dispose()

    def _connect(self) -> Connection:
        """While the database is away, one caller at a time tries it and the rest fail at once."""
        retrying = self._is_away
        if retrying and not self._turn_to_retry.acquire(timeout=0.05):
            raise Unavailable("The database is not available: it has stopped answering.")
        try:
            connection = self._engine.connect()
            self._is_away = False
        except (exc.OperationalError, exc.TimeoutError):
            self._is_away = True
            raise
        finally:
            if retrying:
                self._turn_to_retry.release()
        return connection

    def _try_to_empty_journal(self) -> bool:
        """Only briefly: it holds up every save while it waits for readers."""
        with self._turn_to_write, self.read() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout={_JOURNAL_ATTEMPT_MS}")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={1000 * BUSY_TIMEOUT_S}")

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


def _begin_writing(connection: Connection) -> None:
    """Asks for SQLite's lock every millisecond.

    Its own busy handler backs off to 100 ms, and would miss the gaps that another process leaves.
    """
    driver: Any = connection.connection.driver_connection
    usual = f"PRAGMA busy_timeout={1000 * BUSY_TIMEOUT_S}"
    deadline = time.monotonic() + BUSY_TIMEOUT_S
    connection.begin()
    while True:
        try:
            driver.executescript(f"PRAGMA busy_timeout=1; BEGIN IMMEDIATE; {usual}")
            return
        except sqlite3.OperationalError as error:
            is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
            if not is_busy or time.monotonic() > deadline:
                driver.execute(usual)
                raise exc.OperationalError("BEGIN", None, error) from error


def _configure_sqlite(foreign_keys: bool, connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `Database` begins transactions itself.
    # Without fullfsync, macOS reports data as written while it is still in the drive's cache.
    # secure_delete overwrites the data of a subject who withdraws.
    for pragma in ("synchronous=FULL", "fullfsync=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
    connection.execute(f"PRAGMA foreign_keys={foreign_keys:d}")
