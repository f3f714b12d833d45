"""Brings a database to this version's schema.

Alembic takes a tenth of a command's start to import, so only an upgrade imports it.
"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, column, exc, func, inspect, select, table

from visavis.errors import Refused
from visavis.resources import RESOURCES
from visavis.store.database import Database

if TYPE_CHECKING:
    from alembic.config import Config

MIGRATIONS = RESOURCES / "migrations"
_VERSION = table("alembic_version", column("version_num"))


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def revision(database: Database) -> str | None:
    """None for a database that visavis has never used."""
    try:
        with database.read() as connection:
            is_used = inspect(connection).has_table(_VERSION.name)
            return connection.scalar(select(_VERSION)) if is_used else None
    except exc.DatabaseError as error:
        raise Refused(f"{database.url.database} cannot be read: {error.orig}.") from None


def migrate(database: Database) -> None:
    current = revision(database)
    # A migration's file starts with its number.
    known = sorted(file.stem.partition("_")[0] for file in MIGRATIONS.glob("versions/[!._]*.py"))
    if current is not None and current not in known:
        raise Refused(
            f"This database was made by a newer version of visavis (format {current}). "
            "It has not been changed. Upgrade visavis to open it."
        )
    if database.is_sqlite:
        with database.read() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    if current != known[-1]:
        # SQLite alters a table by copying and dropping it, and a drop would cascade.
        with closing(Database(database.url, foreign_keys=False)) as unguarded:
            _upgrade(unguarded)
    if database.is_sqlite:
        _safety_copy(database).unlink(missing_ok=True)


def _upgrade(database: Database) -> None:
    """Commits only if every row is still there, and every reference still holds."""
    from alembic import command

    with database.write_alone() as connection:
        before = _row_counts(connection)
        if database.is_sqlite and before:
            _save_copy(database)
        command.upgrade(alembic_config(connection), "head")
        after = _row_counts(connection)
        faults = [
            f"{name} would go from {count:,} rows to {after.get(name, 0):,}"
            for name, count in before.items()
            if after.get(name, 0) < count
        ]
        if database.is_sqlite:
            orphans = connection.exec_driver_sql("PRAGMA foreign_key_check").scalars()
            faults += [f"rows of {name} would refer to nothing" for name in sorted(set(orphans))]
        if faults:
            kept = f" A copy of it is in {_safety_copy(database)}." if database.is_sqlite else ""
            raise Refused(
                f"The database was not upgraded, and is as it was: {'; '.join(faults)}.{kept}"
            )


def _row_counts(connection: Connection) -> dict[str, int]:
    return {
        name: connection.execute(select(func.count()).select_from(table(name))).scalar_one()
        for name in inspect(connection).get_table_names()
    }


def _safety_copy(database: Database) -> Path:
    return Path(f"{database.url.database}.before-upgrade")


def _save_copy(database: Database) -> None:
    copy = _safety_copy(database)
    copy.unlink(missing_ok=True)
    copy.touch(mode=0o600)
    with database.read() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(copy),))
