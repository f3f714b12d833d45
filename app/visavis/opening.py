"""Opening a lab's database, and backing it up."""

import secrets
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, select

from visavis.errors import Refused
from visavis.lab import Lab
from visavis.sessions.judging import judge_the_rest
from visavis.settings import Settings
from visavis.store import backup, tables
from visavis.store.database import Database, parse_url, sqlite_url
from visavis.store.schema import migrate
from visavis.store.scratch import sweep
from visavis.studies.definition import from_preset
from visavis.studies.lifecycle import insert_study
from visavis_stimuli.registry import presets, use_data_folder


def open_lab(settings: Settings, *, create: bool = True) -> Lab:
    """Migrates the database and, the first time, gives it a secret and the built-in studies."""
    use_data_folder(settings.data_folder)
    database = _database(settings, create=create)
    migrate(database)
    sweep(settings.data_folder)
    with database.read() as connection:
        secret_key = connection.scalar(select(tables.installation.c.secret_key))
    if secret_key is None:
        with database.write_alone() as connection:
            # Another replica may have come first.
            secret_key = connection.scalar(select(tables.installation.c.secret_key))
            if secret_key is None:
                secret_key = secrets.token_hex(32)
                connection.execute(tables.installation.insert().values(secret_key=secret_key))
                for name, (_, preset) in presets().items():
                    if settings.built_in_studies and preset.built_in != "no":
                        insert_study(connection, from_preset(name), "open")
    lab = Lab(settings, database, secret_key)
    judge_the_rest(lab)
    return lab


def tidy_up(settings: Settings) -> None:
    """After the server has stopped: leaves a SQLite lab whole in one file, and no scratch files."""
    sweep(settings.data_folder)
    with closing(_database(settings, create=False)) as database:
        database.empty_journal()


def has_lab(settings: Settings) -> bool:
    url = _url(settings)
    return url.drivername != "sqlite" or Path(url.database or "").exists()


def back_up(lab: Lab, path: Path) -> None:
    backup.back_up(lab.database, path)


def restore(settings: Settings, path: Path) -> None:
    with closing(_database(settings, create=True)) as database:
        backup.restore(path, database, settings.data_folder)


def _url(settings: Settings) -> URL:
    if settings.database_url:
        return parse_url(settings.database_url)
    return sqlite_url(settings.data_folder / "visavis.db")


def _database(settings: Settings, *, create: bool) -> Database:
    url = _url(settings)
    if not has_lab(settings):
        file = Path(url.database or "")
        if not create:
            raise Refused(
                f"There is no lab in {file.parent}. Name its folder with --data, "
                "or start a new one with: visavis serve"
            )
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        file.touch(mode=0o600)  # SQLite gives its journal the same permissions.
    return Database(url)
