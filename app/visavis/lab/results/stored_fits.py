"""Fits with their bootstraps take too long for a page, so they are made once and stored."""

import hashlib
import logging
import queue
import threading
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import exc, select

from visavis.lab.lab import Lab
from visavis.lab.results.dataset import Dataset
from visavis.lab.results.priors import Priors, fit_observer
from visavis.lab.studies import Study
from visavis.store.tables import fits
from visavis_stimuli.fitted_model import Fit

log = logging.getLogger(__name__)
_FITS = TypeAdapter(list[Fit])


def stored_priors(lab: Lab, study: Study, dataset: Dataset) -> tuple[Priors, int]:
    """What has been fitted, and how many fits are still to do."""
    wanted, stored = _keys(dataset), _stored(lab, study)
    done = {
        observer: _FITS.validate_json(stored[key])
        for observer, key in wanted.items()
        if key in stored
    }
    by_name = {dataset.trials.observers[at]: own for at, own in done.items() if at is not None}
    return Priors(by_name, done.get(None, [])), len(wanted) - len(done)


def fit_missing(lab: Lab, study: Study, dataset: Dataset) -> Iterator[int]:
    """Yields 1 after each fit."""
    stored = _stored(lab, study)
    for observer, key in _keys(dataset).items():
        if key in stored:
            continue
        row = {
            "study_id": study.id,
            "key": key,
            "session_id": None if observer is None else dataset.session_ids[observer],
            "result": _FITS.dump_json(fit_observer(dataset, observer)).decode(),
        }
        # Another replica has stored the same fit, or the subject has withdrawn meanwhile.
        with suppress(exc.IntegrityError), lab.database.write() as connection:
            connection.execute(fits.insert(), row)
        yield 1


class BackgroundFitter:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._waiting: queue.Queue[tuple[Study, Dataset]] = queue.Queue(maxsize=2)
        threading.Thread(target=self._work, daemon=True).start()

    def request(self, study: Study, dataset: Dataset) -> None:
        with suppress(queue.Full):  # The page asks again until its fits are there.
            self._waiting.put_nowait((study, dataset))

    def _work(self) -> None:
        while True:
            study, dataset = self._waiting.get()
            try:
                sum(fit_missing(self._lab, study, dataset))
            except Exception:
                log.exception("Fitting %s failed", study.name)


def _keys(dataset: Dataset) -> dict[int | None, str]:
    """For each observer; None is the pooled fit, which comes first."""
    counts = dataset.trials.count_by_observer()
    keys: dict[int | None, str] = {
        at: f"v{dataset.paradigm.version} session {dataset.session_ids[at]} trials {counts[at]:.0f}"
        for at in np.flatnonzero(counts).tolist()
    }
    if not dataset.has_subjects:
        return keys
    return {None: hashlib.sha256(repr(list(keys.values())).encode()).hexdigest()} | keys


def _stored(lab: Lab, study: Study) -> dict[str, str]:
    with lab.database.read() as connection:
        rows = connection.execute(
            select(*fits.c["key", "result"]).where(fits.c.study_id == study.id)
        )
        return {row.key: row.result for row in rows}
