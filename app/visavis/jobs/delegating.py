"""A server's side of its worker: starting it, restarting it, and waiting for calls."""

import itertools
import logging
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

from visavis.accounts.actors import AUTOMATIC, acting_as, current_actor
from visavis.errors import Conflict, Unavailable
from visavis.jobs import running
from visavis.jobs.worker import outcome_of
from visavis.lab import Lab
from visavis.store import job_queue
from visavis.studies.records import Study

log = logging.getLogger(__name__)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
CALLS_AT_ONCE = 4
"""Of one function. More wait, which bounds the worker's memory."""
MAX_WAITING_CALLS = 24
"""Each holds one of the request threads, and subjects need the rest."""
_LOOK_EVERY_S = 0.5
_STOPS_WITHIN_S = 2
_WORKER = (
    "from visavis.interpreter import tune_interpreter; tune_interpreter(); "
    "from visavis.jobs.worker import main; main()"
)


class Worker:
    """Does everything at once, in the caller's thread. It serves an app that has no server."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def call(
        self,
        function: Callable[Concatenate[Lab, Arguments], Result],
        /,
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Result:
        """Waits for `function`, which is at the top of a module. It may be run a second time.

        The arguments and the result are pickled. Pass files as paths in a `lab.scratch()`.
        """
        call = pickle.dumps((current_actor(), function, arguments, named))
        outcome = self._outcome(function, call)
        if isinstance(outcome, Exception):
            raise outcome
        result: Result = outcome
        return result

    def request(self, study: Study, kind: str, **arguments: Any) -> None:
        """Asks for a stored job."""
        running.request(self._lab, study, kind, **arguments)
        with acting_as(AUTOMATIC):
            running.work_off(self._lab, kind)

    def warm_up(self) -> None:
        """For a page from which a call is likely to come."""

    def _outcome(self, function: object, call: bytes) -> Any:
        return pickle.loads(outcome_of(self._lab, call))


class WorkerProcess(Worker):
    """It is started whenever there is work and it is not running: subjects alone need none."""

    def __init__(self, lab: Lab, name: str) -> None:
        """`name` is the server's own, and the same after a restart."""
        super().__init__(lab)
        self._name = name
        self._link: _Link | None = None
        self._is_stopped = False
        self._turn_to_start = threading.Lock()
        self._turn_to_retry = threading.Lock()
        self._room_to_wait = threading.Semaphore(MAX_WAITING_CALLS)
        self._room: dict[object, threading.Semaphore] = {}
        threading.Thread(target=self._watch_for_jobs, daemon=True).start()

    def request(self, study: Study, kind: str, **arguments: Any) -> None:
        running.request(self._lab, study, kind, **arguments)

    def warm_up(self) -> None:
        self._started()

    def stop(self) -> None:
        with self._turn_to_start:
            self._is_stopped = True
        if self._link:
            self._link.close()

    def _outcome(self, function: object, call: bytes) -> Any:
        if not self._room_to_wait.acquire(blocking=False):
            busy = f"{MAX_WAITING_CALLS} downloads, uploads or previews are under way already."
            return Conflict(f"{busy} Try again when one has finished.", "busy")
        try:
            return self._outcome_in_turn(function, call)
        finally:
            self._room_to_wait.release()

    def _outcome_in_turn(self, function: object, call: bytes) -> Any:
        with self._room.setdefault(function, threading.Semaphore(CALLS_AT_ONCE)):
            reply = self._started().ask(call)
            if reply is None:
                with self._turn_to_retry:  # One by one, so that only the cause fails again.
                    reply = self._started().ask(call)
        if reply is None:
            return running.Failed(f"The work failed. {running.WORKER_DIED.format(2)}", "failed")
        return pickle.loads(reply)

    def _started(self) -> "_Link":
        with self._turn_to_start:
            if self._is_stopped:
                raise Unavailable("The server is stopping.")
            if not (self._link and self._link.is_open):
                lab = self._lab
                self._link = _Link((self._name, lab.settings, lab.database.url, lab.secret_key))
            return self._link

    def _watch_for_jobs(self) -> None:
        while not self._is_stopped:
            try:
                is_running = self._link and self._link.is_open
                if not is_running and job_queue.has_work_for(self._lab.database, self._name):
                    self._started()
            except Unavailable:
                pass
            except OSError as error:
                log.error("The worker could not be started: %s", error)
            time.sleep(_LOOK_EVERY_S)


class _Link:
    """To one worker process, for as long as it lives."""

    def __init__(self, greeting: object) -> None:
        self.is_open = True
        self._waiting: dict[int, Future[bytes | None]] = {}
        self._numbers = itertools.count()
        self._turn_to_send = threading.Lock()
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", _WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl+C is for the server, which then stops its worker.
        )
        self._send(greeting)
        threading.Thread(target=self._receive, daemon=True).start()

    def ask(self, call: bytes) -> bytes | None:
        """None if the process died first."""
        reply: Future[bytes | None] = Future()
        with self._turn_to_send:
            if not self.is_open:
                return None
            number = next(self._numbers)
            self._waiting[number] = reply
            self._send((number, call))
        return reply.result()

    def close(self) -> None:
        with self._turn_to_send, suppress(OSError):
            self.is_open = False
            self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOPS_WITHIN_S)
        self._process.kill()
        self._process.wait()

    def _send(self, message: object) -> None:
        with suppress(OSError):  # It has died, as `_receive` finds too.
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _receive(self) -> None:
        with self._process.stdout as replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                number, reply = pickle.load(replies)
                self._waiting.pop(number).set_result(reply)
        was_open = self.is_open
        self.close()
        if was_open:
            log.error("The worker died, with exit code %s.", self._process.returncode)
        for reply in self._waiting.values():
            reply.set_result(None)
