"""Makes a study's sequences and images. Each step is stored, so a build survives a restart.

Two processes may build the same study at once: whichever stores a step first wins.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, exists, func, select

from visavis.jobs.sizing import check_reserve
from visavis.lab import Lab
from visavis.observers.built_in import run_own_models
from visavis.observers.models import Origin, models_in
from visavis.observers.selecting import copy_pool_models
from visavis.processes import made_ahead
from visavis.store.database import JsonText
from visavis.store.tables import images, sequence_trials, sequences, stimuli, studies
from visavis.studies.lifecycle import request_models_job
from visavis.studies.pools import check_pools
from visavis.studies.records import (
    Study,
    all_studies,
    locked_unchanged,
    study_by_id,
    while_unchanged,
)
from visavis.studies.stimuli import default_name, read_geometries
from visavis_stimuli.experiment import Experiment, Run
from visavis_stimuli.paradigm import Stimulus
from visavis_stimuli.png import encode_png
from visavis_stimuli.registry import presets

Item = TypeVar("Item")
# A step ends at whichever comes first. On SQLite, saves wait while it is stored.
_STEP_STIMULI = 24
_STEP_BYTES = 500_000
_STEP_S = 0.1
# Rough shares of the time, for the progress bar.
_PLACING_SHARE, _DRAWING_SHARE, _MODELS_SHARE = 0.2, 0.6, 0.2
_is_drawn = exists().where(images.c.stimulus_id == stimuli.c.id)


def needed_at_start(lab: Lab) -> list[Study]:
    names = [name for name, (_, preset) in presets().items() if preset.built_in == "at start"]
    return [study for study in all_studies(lab) if study.name in names and not study.built]


def build(lab: Lab, study: Study) -> Iterator[float]:
    """Yields the share done after each step."""
    with while_unchanged(lab, study):
        answered = (step[-1] for step in _in_steps(run_own_models(lab, study), lambda _: 0))
        for share in chain(
            (_PLACING_SHARE * each for each in _place_all(lab, study)),
            (_PLACING_SHARE + _DRAWING_SHARE * each for each in _draw_all(lab, study)),
            (1 - _MODELS_SHARE * (1 - each) for each in answered),
        ):
            yield share
            check_reserve(lab)
        copy_pool_models(lab, study)
    with locked_unchanged(lab, study) as connection:
        connection.execute(studies.update().filter_by(id=study.id).values(built=True))
        # A job of their own, so that subjects need not wait for the rivals.
        has_had_rivals = any(
            each.origin is Origin.BUILT_IN for each in models_in(connection, study)
        )
        if has_had_rivals or study_by_id(connection, study.id).definition.models:
            request_models_job(connection, study)


def draw_native(experiment: Experiment, geometry: Any) -> dict[str, bytes]:
    return {name: encode_png(experiment.draw(geometry, name)) for name in experiment.task.pictures}


def _in_steps(items: Iterable[Item], bytes_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    step: list[Item] = []
    step_bytes, step_ends = 0, time.monotonic() + _STEP_S
    for item in items:
        step.append(item)
        step_bytes += bytes_of(item)
        if len(step) == _STEP_STIMULI or step_bytes > _STEP_BYTES or time.monotonic() > step_ends:
            yield step
            step, step_bytes, step_ends = [], 0, time.monotonic() + _STEP_S
    if step:
        yield step


def _is_own(study: Study) -> ColumnElement[bool]:
    return (stimuli.c.study_id == study.id) & (stimuli.c.generation == study.generation)


def _place_all(lab: Lab, study: Study) -> Iterator[float]:
    for number in range(1, study.design.sequences + 1):
        for placed in _place_sequence(lab, study, number):
            yield (number - 1 + placed / study.experiment.trial_count) / study.design.sequences
    check_pools(lab, study)


def _place_sequence(lab: Lab, study: Study, number: int) -> Iterator[int]:
    """Yields how many of its trials have been made."""
    existing = select(sequences.c.id).filter_by(study_id=study.id, number=number)
    with locked_unchanged(lab, study) as connection:
        if not connection.scalar(existing):
            connection.execute(sequences.insert().values(study_id=study.id, number=number))
        sequence_id = connection.execute(existing).scalar_one()
        count = select(func.count()).where(sequence_trials.c.sequence_id == sequence_id)
        stored = connection.execute(count).scalar_one()
    if stored == study.experiment.trial_count:
        return
    # A sequence has one random stream, so what is stored already is made again and passed over.
    trials = enumerate(study.experiment.sequence(study.seed, number), 1)
    for trial, _ in islice(trials, stored):
        yield trial
    encoded = (
        (trial, run, replace(each, geometry=JsonText.of(each.geometry)))
        for trial, (run, each) in trials
    )
    for step in _in_steps(encoded, lambda each: len(each[2].geometry)):
        with locked_unchanged(lab, study) as connection:
            stored = connection.execute(count).scalar_one()
            if new := [each for each in step if each[0] > stored]:
                _insert_trials(connection, study, (sequence_id, number), new)
        yield step[-1][0]


def _insert_trials(
    connection: Connection,
    study: Study,
    sequence: tuple[int, int],
    trials: Sequence[tuple[int, Run, Stimulus[Any]]],
) -> None:
    """`sequence` is its id and its number."""
    sequence_id, number = sequence
    names = [each.name or default_name(study.name, number, trial) for trial, _, each in trials]
    keys = [(name, each.variant) for name, (_, _, each) in zip(names, trials, strict=True)]
    known = select(*stimuli.c["name", "variant", "id"])
    known = known.where(_is_own(study), stimuli.c.name.in_(names))
    new = {key: stimulus for key, (_, _, stimulus) in zip(keys, trials, strict=True)}
    for row in connection.execute(known):
        new.pop((row.name, row.variant), None)
    if new:
        owner = {"study_id": study.id, "generation": study.generation}
        rows = [
            vars(each) | owner | {"name": name, "variant": variant}
            for (name, variant), each in new.items()
        ]
        connection.execute(stimuli.insert(), rows)
    ids = {(row.name, row.variant): row.id for row in connection.execute(known)}
    places = [
        {"trial": trial, "phase": run.phase, "block": run.block, "stimulus_id": ids[key]}
        for key, (trial, run, _) in zip(keys, trials, strict=True)
    ]
    connection.execute(sequence_trials.insert().values(sequence_id=sequence_id), places)


def _draw_all(lab: Lab, study: Study) -> Iterator[float]:
    if not study.paradigm.keeps_drawings:
        return
    every = select(stimuli.c.id, _is_drawn).where(_is_own(study))
    with lab.database.read() as connection:
        found = connection.execute(every).all()
    undrawn = sorted(stimulus_id for stimulus_id, is_drawn in found if not is_drawn)
    done = len(found) - len(undrawn)
    pictures = _drawn(lab, study, undrawn)
    for step in _in_steps(pictures, lambda each: sum(map(len, each[1].values()))):
        drawn = dict(step)
        still_undrawn = select(stimuli.c.id).where(stimuli.c.id.in_(drawn), ~_is_drawn)
        with locked_unchanged(lab, study) as connection:
            rows = [
                {"stimulus_id": stimulus_id, "name": name, "png": png}
                for stimulus_id in connection.scalars(still_undrawn).all()
                for name, png in drawn[stimulus_id].items()
            ]
            if rows:
                connection.execute(images.insert(), rows)
        done += len(step)
        yield done / len(found)


def _drawn(lab: Lab, study: Study, ids: Sequence[int]) -> Iterator[tuple[int, dict[str, bytes]]]:
    """With a core to spare, the next are drawn while the caller stores these."""
    draw, ahead = partial(draw_native, study.experiment), _STEP_STIMULI if lab.threads > 1 else 0
    drawings = made_ahead(draw, read_geometries(lab, ids), threads=lab.threads, ahead=ahead)
    for stimulus_id, drawing in zip(ids, drawings, strict=True):
        yield stimulus_id, drawing.result()
