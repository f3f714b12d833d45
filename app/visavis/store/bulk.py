"""Inserting a session's worth of rows."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Table


def insert_plain(
    connection: Connection, table: Table, names: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """For numbers, text and None. SQLAlchemy takes longer to convert rows than to store them."""
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    columns = ", ".join(f'"{table.c[name].name}"' for name in names)
    marks = ", ".join([mark] * len(names))
    connection.exec_driver_sql(f"INSERT INTO {table.name} ({columns}) VALUES ({marks})", rows)
