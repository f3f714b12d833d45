"""A Postgres server of the tests' own."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from tests.support.programs import eventually, free_port, program

# Postgres will not run as root.
OWNER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


class Postgres:
    def __init__(self):
        self.programs = Path(program("initdb")).resolve().parent
        self.folder = Path(tempfile.mkdtemp(prefix="visavis-postgres-"))
        self.port = free_port()
        self.url = f"postgresql://lab@127.0.0.1:{self.port}"
        self.numbers = itertools.count()
        if OWNER:
            shutil.chown(self.folder, OWNER)
        self._run("initdb", "--username=lab", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()

    def start(self):
        # Tests kill processes, which loses nothing that was written. Only a power cut needs fsync.
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        options += " -c full_page_writes=off -c autovacuum=off"
        self._run("pg_ctl", "start", "-o", options, "-l", self.folder / "log")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self, like=""):
        """Empty, or a copy of the database with the URL `like`."""
        name = f"lab{next(self.numbers)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {like.split('/')[-1] or 'template1'}")
        return f"{self.url}/{name}"

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.split('/')[-1]} WITH (FORCE)")

    @contextmanager
    def frozen(self):
        main = psutil.Process(int((self.folder / "data/postmaster.pid").read_text().split()[0]))
        main.suspend()
        processes = [*main.children(), main]
        try:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
            yield
        finally:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    @contextmanager
    def pooled(self, url):
        """The same database through PgBouncer, which lends a connection for one transaction."""
        port, config = free_port(), self.folder / "pgbouncer.ini"
        config.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port} user=lab\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            f"pool_mode = transaction\nserver_round_robin = 1\nlogfile = {self.folder}/{port}.log\n"
        )
        with subprocess.Popen([program("pgbouncer"), "-q", config], user=OWNER, cwd="/") as pooler:
            try:
                log = self.folder / f"{port}.log"
                eventually(lambda: log.exists() and "process up" in log.read_text())
                yield url.replace(f":{self.port}", f":{port}")
            finally:
                pooler.terminate()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def _execute(self, statement):
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, name, *arguments):
        command = [self.programs / name, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=OWNER, cwd="/", check=True, stdout=subprocess.DEVNULL)
