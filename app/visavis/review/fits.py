"""Fitting every observer takes too long for a page, so each fit is made once and stored."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import exc, select

from visavis.lab import Lab
from visavis.results.dataset import Dataset, Who
from visavis.results.fitting.priors import Priors, fit_observer, model_of, pool_subjects
from visavis.review.datasets import load_dataset
from visavis.store import job_queue
from visavis.store.tables import fits
from visavis.studies.records import Study
from visavis_stimuli.fitted_model import ObserverFit

log = logging.getLogger(__name__)
PROVISIONAL_S = 60
"""How long a failure, or the fit of someone who has answered more since, stands before it is made
again. If pages waited for every answer to be fitted, they would wait while anyone is answering."""


@dataclass(frozen=True)
class _Attempt:
    trials: int
    made_at: float
    fits: list[ObserverFit]
    failure: str = ""

    def is_final(self, trials: int) -> bool:
        return self.trials >= trials and not self.failure


_ATTEMPT = TypeAdapter(_Attempt)


def stored_priors(lab: Lab, study: Study, dataset: Dataset) -> tuple[Priors, int]:
    """What has been fitted, and how many fits a page should wait for."""
    stored = _stored(lab, study, dataset) | _after_failed_job(lab, study, dataset)
    whole_session = study.experiment.test_trials
    by_observer, failures = {}, {}
    missing = overdue = behind = 0
    for observer, trials in _trial_counts(dataset).items():
        name, attempt = dataset.trials.observers[observer], stored.get(observer)
        if attempt is None or attempt.trials < whole_session <= trials:
            missing += 1
            continue
        overdue += not attempt.is_final(trials) and time.time() > attempt.made_at + PROVISIONAL_S
        if attempt.failure:
            failures[name] = attempt.failure
        else:
            by_observer[name] = attempt.fits
            behind += attempt.trials < trials
    # A pool of those who happen to be fitted already would pass for the study's result.
    priors = Priors(by_observer, []) if missing else pool_subjects(dataset, by_observer)
    return replace(priors, failures=failures, behind=behind), missing + overdue


def fit_missing(lab: Lab, study: Study, dataset: Dataset) -> Iterator[int]:
    """Brings every observer's fit up to date, and yields 1 after each."""
    for observer, trials in _outdated(lab, study, dataset).items():
        session_id = dataset.session_ids[observer]
        row = {
            "study_id": study.id,
            "key": _key(dataset, observer),
            "session_id": session_id,
            "result": _ATTEMPT.dump_json(_attempt(dataset, observer, trials)).decode(),
        }
        # Another replica has stored the same fit, or the subject has withdrawn meanwhile.
        with suppress(exc.IntegrityError), lab.database.write() as connection:
            connection.execute(fits.delete().filter_by(session_id=session_id))
            connection.execute(fits.insert(), row)
        yield 1


def fit_study(lab: Lab, study: Study, who: Who) -> Iterator[float]:
    """The job. Yields the share of observers whose fits are up to date."""
    dataset = load_dataset(lab, study, who)
    total = len(_trial_counts(dataset))
    done = total - len(_outdated(lab, study, dataset))
    for _ in fit_missing(lab, study, dataset):
        done += 1
        yield min(done / total, 1)


def _outdated(lab: Lab, study: Study, dataset: Dataset) -> dict[int, int]:
    """Those observers' counts of trials."""
    stored = _stored(lab, study, dataset)
    return {
        observer: trials
        for observer, trials in _trial_counts(dataset).items()
        if not (observer in stored and stored[observer].is_final(trials))
    }


def _after_failed_job(lab: Lab, study: Study, dataset: Dataset) -> dict[int, _Attempt]:
    """A job that has failed as a whole has failed for everyone whom it had left to fit."""
    with lab.database.read() as connection:
        job = job_queue.find(connection, study.id, "fit", who=dataset.who)
    if not (job and job.error and job.failed_at):
        return {}
    return {
        observer: _Attempt(trials, job.failed_at, [], job.error.rstrip("."))
        for observer, trials in _outdated(lab, study, dataset).items()
    }


def _attempt(dataset: Dataset, observer: int, trials: int) -> _Attempt:
    try:
        fitted = fit_observer(dataset, observer)
    except Exception as error:  # Whatever it is, the page must name it and stop waiting.
        log.exception("Fitting %s of %s failed", dataset.trials.observers[observer], dataset.name)
        return _Attempt(trials, time.time(), [], str(error).rstrip(".") or type(error).__name__)
    return _Attempt(trials, time.time(), fitted)


def _trial_counts(dataset: Dataset) -> dict[int, int]:
    """With misses, for each observer who has given any answer."""
    counts, answered = dataset.table.count_by_observer(), dataset.trials.count_by_observer()
    return {observer: int(counts[observer]) for observer in np.flatnonzero(answered).tolist()}


def _key(dataset: Dataset, observer: int) -> str:
    versions = f"fit v{model_of(dataset).version} paradigm v{dataset.paradigm.version}"
    return f"{versions} session {dataset.session_ids[observer]}"


def _stored(lab: Lab, study: Study, dataset: Dataset) -> dict[int, _Attempt]:
    """By observer. Rows that other versions wrote have other keys, and are never read."""
    observers = {_key(dataset, each): each for each in range(len(dataset.session_ids))}
    with lab.database.read() as connection:
        rows = connection.execute(
            select(*fits.c["key", "result"]).where(fits.c.study_id == study.id)
        ).all()
    return {
        observers[row.key]: _ATTEMPT.validate_json(row.result)
        for row in rows
        if row.key in observers
    }
