"""`visavis serve` as a process."""

import os
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.programs import eventually, free_port

VISAVIS = str(Path(sys.executable).parent / "visavis")
PASSWORD = "a password for tests"


def environment(**settings):
    own = {name: value for name, value in os.environ.items() if not name.startswith("VISAVIS_")}
    return own | {f"VISAVIS_{name.upper()}": str(value) for name, value in settings.items()}


class Server:
    def __init__(self, data, command=(VISAVIS, "serve"), **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [*command, "--data", str(data), "--port", str(self.port)]
        self.settings = {"admin_password": PASSWORD} | settings
        self.log = Path(data).parent / f"server-{self.port}.log"
        self.process = None

    def launch(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command,
                env=environment(**self.settings),
                stdout=log,
                stderr=log,
                cwd=self.log.parent,
            )
        return self

    def start(self):
        return self.launch().wait()

    def wait(self):
        eventually(self.is_healthy, 180)
        return self

    def is_healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(OSError), urllib.request.urlopen(f"{self.url}/healthz", timeout=5):
            return True
        return False

    def processes(self):
        main = psutil.Process(self.process.pid)
        return [main, *main.children(recursive=True)]

    def saving_process(self):
        return psutil.Process(self.process.pid).children()[-1]

    def worker(self):
        """None while there is no worker process."""
        return next(filter(is_alive, self.saving_process().children()), None)

    def kill(self):
        if self.process and self.process.poll() is None:
            _, *workers = self.processes()
            self.process.kill()
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
            self.process.wait()
            eventually(lambda: not any(map(is_alive, workers)))

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False
