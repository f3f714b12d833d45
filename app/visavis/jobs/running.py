"""Doing stored jobs, in the worker or inside a command."""

import json
import logging
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from visavis.errors import Conflict, Refused, Unavailable
from visavis.jobs.building import build
from visavis.jobs.clearing import clear
from visavis.lab import Lab
from visavis.observers.built_in import follow_definition
from visavis.review.fits import fit_study
from visavis.store import job_queue
from visavis.store.job_queue import Job
from visavis.studies.lifecycle import MODELS_JOB
from visavis.studies.records import Study, study_by_id
from visavis.validation import storable

log = logging.getLogger(__name__)

KINDS: dict[str, Callable[..., Iterator[float]]] = {
    "build": build,
    "clear": clear,
    "fit": fit_study,
    MODELS_JOB: follow_definition,
}
"""Each takes the lab, the study and the job's arguments, and yields the share done after each short
step. It stores as it goes, passes over what is stored, and may run in two processes at once."""

MAX_DEATHS = 3
WORKER_DIED = "The worker process stopped {} times while doing it, perhaps for lack of memory."
_TURN_S = 0.1
_SUSPECT_S = 5
_REPORT_EVERY_S = 1
_MAX_CAUSE_LENGTH = 1000


class Failed(Conflict):
    """A job went wrong in a way that nothing had checked for. The log has the traceback."""


def cause_of(error: Exception) -> str:
    """As a sentence."""
    said = storable(str(error))[:_MAX_CAUSE_LENGTH].rstrip(". \n")
    if not isinstance(error, Refused):
        said = f"{type(error).__name__}: {said}".removesuffix(": ")
    return f"{said}."


def request(lab: Lab, study: Study, kind: str, **arguments: Any) -> None:
    """Adds a job for a worker, or restarts it if it has failed. Asking again costs no write."""
    with lab.database.read() as connection:
        job = job_queue.find(connection, study.id, kind, **arguments)
    if job is None or job.error is not None:
        with lab.database.write() as connection:
            study_by_id(connection, study.id, lock=True)
            job_queue.add(connection, study.id, kind, **arguments)


def unfinished(lab: Lab, kind: str) -> list[Job]:
    return [job for job in job_queue.unfinished(lab.database) if job.kind == kind]


def restart_failed(lab: Lab) -> None:
    job_queue.restart_failed(lab.database)


def run_here(lab: Lab, study: Study, kind: str) -> Iterator[float]:
    """For a command: does the study's job now, if it has one, and keeps workers off it."""
    with lab.database.read() as connection:
        job = job_queue.find(connection, study.id, kind)
    return _run_here(lab, job) if job else iter(())


def prepare_here(
    lab: Lab,
    study: Study,
    follow: Callable[[str, Iterator[float]], object] = lambda _label, shares: sum(shares),
) -> None:
    """For a command or a script: builds the study and runs its models, as far as that is due."""
    labels = {"build": f"Building {study.name}", MODELS_JOB: "Running the built-in models"}
    for kind, label in labels.items():
        if any(job.study_id == study.id for job in unfinished(lab, kind)):
            follow(label, run_here(lab, study, kind))


def work_off(lab: Lab, kind: str | None = None) -> None:
    """Does the jobs that wait, with no worker process. A failure is left in its job."""
    for job in job_queue.unfinished(lab.database):
        if job.error is None and job.held_until < time.time() and kind in (None, job.kind):
            with suppress(Refused):
                sum(_run_here(lab, job))


@dataclass
class _Running:
    steps: Iterator[float]
    first_share: float
    suspect_until: float
    """Until then, or until it gets further, this job may be what killed the last worker."""


class Rota:
    """One worker's stored jobs. They take turns, so a large one holds up no small one."""

    def __init__(self, lab: Lab, worker: str) -> None:
        self._lab = lab
        self._worker = worker
        self._running: dict[int, _Running] = {}

    def go_round(self) -> bool:
        """Takes at most one more job, and gives each a turn. False if there is nothing to do."""
        # Suspects are let in one by one, so that deaths add up only for the job that causes them.
        if all(each.suspect_until < time.monotonic() for each in self._running.values()):
            self._take_one()
        was_busy = bool(self._running)
        for job_id in list(self._running):
            running = self._running.pop(job_id)
            with suppress(Refused):  # Its job has the cause.
                if _take_turn(running):
                    self._running[job_id] = running
            self._lab.database.give_way()
        return was_busy

    def _take_one(self) -> None:
        job = job_queue.take_next(self._lab.database, self._worker, self._running)
        if job and job.deaths >= MAX_DEATHS:
            job_queue.fail(self._lab.database, job, WORKER_DIED.format(job.deaths))
        elif job:
            suspect_until = time.monotonic() + _SUSPECT_S if job.deaths else 0
            steps = _perform(self._lab, job)
            self._running[job.id] = _Running(steps, job.share_done, suspect_until)


def _take_turn(running: _Running) -> bool:
    """False once the job is finished."""
    turn_ends = time.monotonic() + _TURN_S
    for share in running.steps:
        if share > running.first_share:
            running.suspect_until = 0
        if time.monotonic() > turn_ends:
            return True
    return False


def _run_here(lab: Lab, job: Job) -> Iterator[float]:
    name = f"command {secrets.token_hex(8)}"
    try:
        if taken := job_queue.take(lab.database, job, name):
            yield from _perform(lab, taken)
    finally:  # After Ctrl+C, say.
        job_queue.let_go(lab.database, name)


def _perform(lab: Lab, job: Job) -> Iterator[float]:
    """Keeps the job's row up to date. While the database is away, the job has not failed."""
    reported_share, reported_at = job.share_done, time.monotonic()
    try:
        with lab.database.read() as connection:
            study = study_by_id(connection, job.study_id, even_discarded=True)
        for share in KINDS[job.kind](lab, study, **json.loads(job.arguments)):
            is_first_gain = share > reported_share == job.share_done
            if is_first_gain or time.monotonic() > reported_at + _REPORT_EVERY_S:
                job_queue.report(lab.database, job, share)
                reported_share, reported_at = max(share, reported_share), time.monotonic()
            yield share
    except Unavailable:
        raise
    except Refused as refusal:
        job_queue.fail(lab.database, job, cause_of(refusal))
        raise
    except Exception as error:
        log.exception("The %s job of study %d failed", job.kind, job.study_id)
        job_queue.fail(lab.database, job, cause_of(error))
        raise Failed(f"The {job.kind} job failed. {cause_of(error)}", "failed") from error
    job_queue.finish(lab.database, job)
