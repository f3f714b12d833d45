"""A Postgres server of the tests' own."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.programs import free_port, program

# Postgres will not run as root.
OWNER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


class Postgres:
    def __init__(self):
        self.programs = Path(program("initdb")).resolve().parent
        self.folder = Path(tempfile.mkdtemp(prefix="visavis-postgres-"))
        self.port = free_port()
        self.numbers = itertools.count()
        if OWNER:
            shutil.chown(self.folder, OWNER)
        self._run("initdb", "--username=lab", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "start", "-o", options, "-l", self.folder / "log")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self):
        name, server = f"lab{next(self.numbers)}", f"postgresql://lab@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def _run(self, name, *arguments):
        command = [self.programs / name, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=OWNER, cwd="/", check=True, stdout=subprocess.DEVNULL)
