"""Room for files with subjects' data in them, which must not outlast the work that made them.

It is inside the data folder, and so as private as the database. What a killed process leaves there
is swept away by the next one.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def scratch_folder(data_folder: Path) -> Iterator[Path]:
    sweep(data_folder)
    data_folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    root = data_folder / "scratch"
    root.mkdir(exist_ok=True, mode=0o700)
    try:
        with closing(_lock(root, wait_s=60)) as lock:
            lock.executescript("BEGIN; SELECT count(*) FROM sqlite_master")  # A shared lock.
            with TemporaryDirectory(dir=root, ignore_cleanup_errors=True) as folder:
                yield Path(folder)
    finally:
        sweep(data_folder)  # This folder may have kept a killed worker's from being swept.


def sweep(data_folder: Path) -> None:
    """Does nothing while any process is using a scratch folder."""
    root = data_folder / "scratch"
    if folders := [each for each in root.glob("*") if each.is_dir()]:
        with closing(_lock(root, wait_s=0)) as lock, suppress(sqlite3.OperationalError):
            lock.execute("BEGIN EXCLUSIVE")
            for folder in folders:
                shutil.rmtree(folder, ignore_errors=True)


def _lock(root: Path, wait_s: float) -> sqlite3.Connection:
    """An empty database, for SQLite's locks: they work on every system and die with a process."""
    return sqlite3.connect(root / "lock", wait_s, isolation_level=None, check_same_thread=False)
