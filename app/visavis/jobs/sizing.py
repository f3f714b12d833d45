"""How large a study will be and how long its build will take, from a sample of its stimuli."""

import json
import time
from dataclasses import dataclass
from itertools import islice

from visavis.errors import Refused
from visavis.lab import Lab
from visavis.store.database import JsonText
from visavis.studies.definition import Definition
from visavis.studies.records import files_of
from visavis_stimuli.observer import ask
from visavis_stimuli.png import encode_png

RESERVE_BYTES = 200_000_000
"""Of the disk, which no build may take: it is for subjects' answers."""
_SAMPLE_STIMULI = 24
_SMALLEST_SAMPLE = 3
_SAMPLE_S = 0.15
# What the database adds to each stimulus.
_ROW_BYTES = 2000
_STORING_S = 0.0015
_STORED_BYTES_PER_S = 50_000_000


@dataclass(frozen=True)
class Size:
    trials: int
    """Of all sequences together."""
    stored_bytes: int
    build_s: float
    free_bytes: int | None
    """None on Postgres, which does not tell."""

    @property
    def fits(self) -> bool:
        return self.free_bytes is None or self.stored_bytes + RESERVE_BYTES <= self.free_bytes

    def __str__(self) -> str:
        needs = (
            f"The stimuli of its {self.trials:,} trials need about {say_bytes(self.stored_bytes)}, "
            f"and about {_say_duration(self.build_s)} to build."
        )
        if self.free_bytes is None:
            return f"{needs} Postgres does not tell how much room it has."
        if self.fits:
            return f"{needs} The disk has {say_bytes(self.free_bytes)} free."
        return (
            f"{needs} They will not fit: the disk has {say_bytes(self.free_bytes)} free, of which "
            f"{say_bytes(RESERVE_BYTES)} are kept for answers. Make room, or choose fewer "
            "sequences or trials."
        )


def measure(lab: Lab, definition: Definition) -> Size:
    """Counts every trial as a stimulus of its own, so it errs high if they are shown again."""
    # Test trials come in random order, so the first few are a fair sample.
    tests_only = definition.design.model_copy(update={"training_runs": []})
    files = files_of(lab, definition)
    experiment = definition.model_copy(update={"design": tests_only}).experiment_with(files)
    models = experiment.paradigm.observers(tests_only)
    sizes, times_s = [], []
    began = time.thread_time()
    for trial, (_, stimulus) in enumerate(islice(experiment.sequence(0, 1), _SAMPLE_STIMULI), 1):
        geometry = JsonText.of(stimulus.geometry)
        pictures = experiment.task.pictures if experiment.paradigm.keeps_drawings else ()
        pngs = [encode_png(experiment.draw(stimulus.geometry, name)) for name in pictures]
        for name, observer in models.items():
            json.loads(geometry)  # As the drawing and each model will.
            ask(observer, experiment.view(stimulus, name, (0, 1, trial)))
        json.loads(geometry)
        sizes.append(len(geometry) + sum(map(len, pngs)) + _ROW_BYTES)
        times_s.append(time.thread_time() - began)
        began = time.thread_time()
        if trial >= _SMALLEST_SAMPLE and sum(times_s[1:]) > _SAMPLE_S:
            break
    warm_s = times_s[1:] or times_s  # The first has loaded the paradigm's libraries too.
    trials = definition.experiment.trial_count * definition.design.sequences
    stored_bytes = round(trials * sum(sizes) / len(sizes))
    build_s = trials * (sum(warm_s) / len(warm_s) + _STORING_S) + stored_bytes / _STORED_BYTES_PER_S
    return Size(trials, stored_bytes, build_s, lab.database.free_bytes())


def check_room(lab: Lab, definition: Definition) -> Size:
    """Refuses a study that will not fit the disk, or whose pool leaves a procedure no room."""
    experiment = definition.experiment_with(files_of(lab, definition))
    if experiment.adaptation:
        from visavis.studies.forecast import check_pool, pool_of

        check_pool(experiment, pool_of(experiment, definition.seed))
    size = measure(lab, definition)
    if not size.fits:
        raise Refused(f"{definition.name} is too large. {size}")
    return size


def check_reserve(lab: Lab) -> None:
    """During a build: another one, or another program, may be filling the disk too."""
    free_bytes = lab.database.free_bytes()
    if free_bytes is not None and free_bytes < RESERVE_BYTES:
        raise Refused(
            f"The disk has only {say_bytes(free_bytes)} free, which is kept for answers. Make room."
        )


def say_bytes(count: float) -> str:
    """To two figures."""
    count = float(f"{count:.2g}")
    unit, name = (1e9, "GB") if count >= 1e9 else (1e6, "MB") if count >= 1e6 else (1e3, "kB")
    return f"{count / unit:,g} {name}"


def _say_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours"
