"""The worker process. Its server sends calls to its standard input, and it ends when that does."""

import logging
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn

from visavis.accounts.actors import AUTOMATIC, acting_as
from visavis.errors import Refused, Unavailable
from visavis.jobs.running import Failed, Rota, cause_of
from visavis.jobs.turns import Turns
from visavis.lab import Lab
from visavis.sessions.progress import count_active
from visavis.store import job_queue
from visavis.store.database import Database
from visavis_stimuli.registry import use_data_folder

log = logging.getLogger(__name__)
_IDLE_S = 0.25
_DATABASE_AWAY_S = 2
_LAST_WRITE_S = 1
_CROWD, _CROWD_WITHIN_S = 100, 5
_WORK_S, _REST_S = 0.05, 0.3


def outcome_of(lab: Lab, call: bytes) -> bytes:
    """A pickled call's pickled result, or else the error to raise in the request that waits."""
    try:
        actor, function, arguments, named = pickle.loads(call)
        with acting_as(actor):
            return pickle.dumps(function(lab, *arguments, **named))
    except (Refused, Unavailable) as refusal:
        return pickle.dumps(refusal)
    except Exception as error:
        log.exception("A job failed")
        return pickle.dumps(Failed(f"The work failed. {cause_of(error)}", "failed"))


class _Worker:
    def __init__(self, calls: BinaryIO, replies: BinaryIO) -> None:
        self._calls, self._replies = calls, replies
        self._turn_to_reply = threading.Lock()
        self._turns = Turns()
        self._name, settings, url, secret_key = pickle.load(calls)
        use_data_folder(settings.data_folder)
        self._lab = Lab(settings, Database(url, give_way=self._give_way), secret_key, threads=1)
        self._rested_at = 0.0

    def run(self) -> NoReturn:
        _start(self._do_stored_jobs)
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                _start(self._answer, *pickle.load(self._calls))
        _start(job_queue.let_go, self._lab.database, self._name).join(_LAST_WRITE_S)
        os._exit(0)

    def _give_way(self) -> None:
        """On a small machine a busy worker slows the process beside it, so it rests for a crowd."""
        if time.monotonic() - self._rested_at > _WORK_S:
            if count_active(self._lab, _CROWD_WITHIN_S) >= _CROWD:
                time.sleep(_REST_S)
            self._rested_at = time.monotonic()
        self._turns.give_way()

    def _answer(self, number: int, call: bytes) -> None:
        with self._turns.taking_part():
            reply = outcome_of(self._lab, call)
        with self._turn_to_reply, suppress(BrokenPipeError):
            pickle.dump((number, reply), self._replies)
            self._replies.flush()

    def _do_stored_jobs(self) -> None:
        rota = None
        while True:
            try:
                with self._turns.taking_part(), acting_as(AUTOMATIC):
                    if rota is None:
                        # What is held in this name was held by this server's last worker.
                        job_queue.let_go(self._lab.database, self._name, died=True)
                        rota = Rota(self._lab, self._name)
                    was_busy = rota.go_round()
                time.sleep(0 if was_busy else _IDLE_S)
            except Unavailable as error:
                log.error("Jobs are waiting. %s", error)
                time.sleep(_DATABASE_AWAY_S)


def _start(work: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _die(fault: threading.ExceptHookArgs) -> None:
    """With a thread gone, work would wait for ever. A new worker takes it up."""
    log.error("The worker is stopping: %r", fault.exc_value)
    os._exit(1)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    threading.excepthook = _die
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a paradigm prints goes to the log.
    with suppress(EOFError):
        _Worker(sys.stdin.buffer, replies).run()
