"""A backup is a SQLite file with the whole lab in it, whichever database it came from."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, MetaData, Table, exc, func, select

from visavis.errors import Refused
from visavis.files import whole_or_nothing
from visavis.store import tables
from visavis.store.database import Database, sqlite_url
from visavis.store.schema import migrate, revision
from visavis.store.scratch import scratch_folder

# Nearly all of a lab's rows. Their values are plain, and need no converting.
_LONG_TABLES = (tables.trials, tables.responses)
_USUAL_ROWS_AT_ONCE = 5000
_ROWS_AT_ONCE = {tables.files: 10, tables.images: 100, tables.stimuli: 100}
_Copier = Callable[[Connection, Connection, Table], None]


def back_up(database: Database, path: Path) -> None:
    if path.exists():
        raise Refused(f"{path} exists already. Choose another name.")
    with whole_or_nothing(path, is_folder=False) as partial:
        partial.touch(mode=0o600)
        if database.is_sqlite:
            with database.read() as connection:  # SQLite's own consistent copy is far quicker.
                connection.exec_driver_sql("VACUUM INTO ?", (str(partial),))
        else:
            with closing(Database(sqlite_url(partial))) as copy:
                migrate(copy)
                with database.snapshot() as source, copy.write() as target:
                    _copy_tables(source, target, _copy_rows)
                with copy.read() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=DELETE")


def restore(path: Path, database: Database, data_folder: Path) -> None:
    try:
        _restore(path, database, data_folder)
    except (exc.DatabaseError, sqlite3.DatabaseError) as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise Refused(f"{path} could not be restored, and nothing was: {cause}.") from None


def _restore(path: Path, database: Database, data_folder: Path) -> None:
    with scratch_folder(data_folder) as folder:
        # An older backup is migrated as a copy, and itself stays as it is.
        scratch = Path(shutil.copyfile(path, folder / path.name))
        # The database's connections must let go of the copy before it can be removed.
        with closing(Database(sqlite_url(scratch))) as backup, closing(database):
            if revision(backup) is None:
                raise Refused(f"{path} is not a visavis backup.")
            migrate(backup)
            migrate(database)
            with backup.snapshot() as source, database.write_alone() as target:
                if target.scalar(select(func.count()).select_from(tables.installation)):
                    raise Refused(
                        "That database is in use already, and restore never overwrites. "
                        "Restore into a new data folder or an empty Postgres database."
                    )
                if database.is_sqlite:
                    target.exec_driver_sql("ATTACH ? AS backup", (str(scratch),))
                    _copy_from_attached(target)
                else:
                    _copy_tables(source, target, _copy_into_postgres)
                    _continue_ids(target)
                _pass_over_deleted_studies(target, database)


def _copy_tables(source: Connection, target: Connection, copy_long_table: _Copier) -> None:
    for table in tables.metadata.sorted_tables:
        (copy_long_table if table in _LONG_TABLES else _copy_rows)(source, target, table)


def _copy_rows(source: Connection, target: Connection, table: Table) -> None:
    at_once = _ROWS_AT_ONCE.get(table, _USUAL_ROWS_AT_ONCE)
    rows = source.execute(select(table).execution_options(yield_per=at_once))
    for some in rows.mappings().partitions():
        target.execute(table.insert(), [dict(row) for row in some])


def _copy_from_attached(target: Connection) -> None:
    for table in tables.metadata.sorted_tables:
        in_backup = table.to_metadata(MetaData(), schema="backup").alias()
        target.execute(table.insert().from_select(table.c.keys(), select(in_backup)))


def _copy_into_postgres(source: Connection, target: Connection, table: Table) -> None:
    from visavis.store import postgres

    with source.execute(select(table)) as rows:  # The driver's own tuples are quicker to send.
        postgres.load(target, table, iter(lambda: rows.cursor.fetchmany(_USUAL_ROWS_AT_ONCE), []))


def _continue_ids(postgres: Connection) -> None:
    for table in tables.metadata.sorted_tables:
        if "id" in table.c:
            counter = func.pg_get_serial_sequence(table.name, "id")
            postgres.execute(select(func.setval(counter, func.max(table.c.id))))


def _pass_over_deleted_studies(target: Connection, database: Database) -> None:
    """A new study that got the id of a deleted one would get its members and its history too."""
    known = (tables.studies.c.id, tables.history.c.study_id)
    last_id = max(target.scalar(select(func.max(ids))) or 0 for ids in known)
    if database.is_sqlite:
        target.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = 'studies'")
        target.exec_driver_sql("INSERT INTO sqlite_sequence VALUES ('studies', ?)", (last_id,))
    elif last_id:
        target.execute(select(func.setval(func.pg_get_serial_sequence("studies", "id"), last_id)))
