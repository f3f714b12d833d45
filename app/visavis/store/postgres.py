"""A Postgres connection that gives up on a silent server.

A frozen server's kernel still acknowledges every packet, so no TCP timeout ever fires.
"""

import time
from collections.abc import Generator
from typing import Any

import psycopg

LONGEST_SILENCE_S = 8
_OPTIONS: dict[str, Any] = {
    "connect_timeout": 4,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 15,
    # Behind PgBouncer the next transaction may run on another connection, which lacks them.
    "prepare_threshold": None,
}


class WatchedConnection(psycopg.Connection[Any]):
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
