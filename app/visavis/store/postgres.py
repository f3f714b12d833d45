"""What needs Postgres's driver: a connection that gives up on a silent server, and bulk loading."""

import time
from collections.abc import Generator, Iterable, Sequence
from typing import Any

import psycopg
from sqlalchemy import Connection, Table, exc
from sqlalchemy.schema import AddConstraint, DropConstraint

LONGEST_SILENCE_S = 8
_OPTIONS: dict[str, Any] = {
    "connect_timeout": 4,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 15,
    # Behind PgBouncer the next transaction may run on another connection, which lacks them.
    "prepare_threshold": None,
}


class WatchedConnection(psycopg.Connection[Any]):
    """A frozen server's kernel still acknowledges every packet, so no TCP timeout ever fires."""

    patient = False
    """For work that rightly takes long, such as a migration."""

    def wait(self, gen: Any, *args: Any, **options: Any) -> Any:
        return super().wait(gen if self.patient else self._watched(gen), *args, **options)

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg resumes `steps` every tenth of a second, with a false value if nothing came."""
        heard_at = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                ready = yield wanted
                if ready:
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > LONGEST_SILENCE_S:
                    self.close()
                    raise psycopg.OperationalError(f"no reply for {LONGEST_SILENCE_S} seconds")
                wanted = steps.send(ready)
        except StopIteration as done:
            return done.value


def connect(_dialect: object, _record: object, args: list[Any], options: dict[str, Any]) -> Any:
    """For SQLAlchemy's `do_connect` event. Options in the URL win."""
    return WatchedConnection.connect(*args, **_OPTIONS | options)


def load(connection: Connection, table: Table, batches: Iterable[Iterable[Sequence[Any]]]) -> None:
    """Adds rows of plain values. References are checked once at the end, and not row by row."""
    driver: Any = connection.connection.driver_connection
    names = ", ".join(f'"{each.name}"' for each in table.c)
    statement = f"COPY {table.name} ({names}) FROM STDIN"
    for key in table.foreign_key_constraints:
        connection.execute(DropConstraint(key))
    try:
        for rows in batches:  # A COPY for each, or a slow server would leave them all in memory.
            with driver.cursor() as cursor, cursor.copy(statement) as copy:
                for row in rows:
                    copy.write_row(row)
    except psycopg.Error as error:
        raise exc.DatabaseError(statement, None, error) from error
    for key in table.foreign_key_constraints:
        connection.execute(AddConstraint(key, isolate_from_table=False))
