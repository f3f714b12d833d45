"""Brings a database to this version's schema."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, exc

from visavis.errors import Refused
from visavis.resources import RESOURCES
from visavis.store.database import Database


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(RESOURCES / "migrations").replace("%", "%%"))
    return config


def revision(database: Database) -> str | None:
    """None for a database that visavis has never used."""
    try:
        with database.read() as connection:
            return MigrationContext.configure(connection).get_current_revision()
    except exc.DatabaseError as error:
        raise Refused(f"{database.url.database} cannot be read: {error.orig}.") from None


def migrate(database: Database) -> None:
    current = revision(database)
    scripts = ScriptDirectory(RESOURCES / "migrations")
    if current is not None and current not in {each.revision for each in scripts.walk_revisions()}:
        raise Refused(
            f"This database was made by a newer version of visavis (format {current}). "
            "It has not been changed. Upgrade visavis to open it."
        )
    if database.is_sqlite:
        with database.read() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    if current != scripts.get_current_head():
        with database.write_alone() as connection:
            command.upgrade(alembic_config(connection), "head")
