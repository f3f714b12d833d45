"""What `tests/support/shortcuts.py` switches off for most tests."""

import subprocess
import sys


def test_a_process_with_no_shortcuts_syncs_each_commit_and_hashes_slowly(tmp_path):
    script = """
import pathlib, sys
from visavis.accounts.logins import credentials
from visavis.store.database import Database, sqlite_url
with Database(sqlite_url(pathlib.Path(sys.argv[1]))).write() as connection:
    print(connection.exec_driver_sql("PRAGMA synchronous").scalar())
print(credentials("a password")["password_hash"].split("$")[0])
"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.db"], text=True)
    assert printed.split() == ["2", "scrypt:32768:8:1"]  # SQLite's 2 is FULL.
