"""Makes a study's sequences and images. Each step is stored, so a build survives a restart.

Replicas may build the same study at once: whichever stores a step first wins.
"""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any

from sqlalchemy import Connection, exists, func, select

from visavis.errors import Refused, Unavailable
from visavis.lab import Lab
from visavis.observers.running import run_model
from visavis.store.tables import images, sequence_trials, sequences, stimuli, studies
from visavis.studies.lifecycle import Study, all_studies, locked_unchanged, while_unchanged
from visavis.studies.stimuli import default_name
from visavis_stimuli.experiment import Experiment, Run
from visavis_stimuli.paradigm import Stimulus
from visavis_stimuli.png import encode_png
from visavis_stimuli.registry import presets

log = logging.getLogger(__name__)
_STIMULI_AT_ONCE = 24
_is_drawn = exists().where(images.c.stimulus_id == stimuli.c.id)


def stimulus_total(study: Study) -> int:
    """At most: a paradigm may show a stimulus more than once."""
    return study.experiment.trial_count * study.design.sequences


def stimuli_drawn(lab: Lab, study: Study) -> int:
    query = select(func.count()).where(stimuli.c.study_id == study.id, _is_drawn)
    with lab.database.read() as connection:
        return connection.execute(query).scalar_one()


def needed_at_start(lab: Lab) -> list[Study]:
    names = [name for name, (_, preset) in presets().items() if preset.built_in == "at start"]
    return [study for study in _unbuilt(lab) if study.name in names]


def build(lab: Lab, study: Study, threads: int = 1) -> Iterator[int]:
    """Yields after each step, with how many more stimuli have been drawn."""
    with while_unchanged(lab, study):
        for number in range(1, study.design.sequences + 1):
            yield from _store_sequence(lab, study, number)
        yield from _draw_all(lab, study, threads)
        for name, observer in study.paradigm.observers(study.design).items():
            yield from (0 for _ in run_model(lab, study, name, observer))
    _update(lab, study, built=True, build_error=None)


def build_next(lab: Lab) -> bool:
    """For the server's background builder; False if there is nothing to build."""
    waiting = [study for study in _unbuilt(lab) if not study.build_error]
    if not waiting:
        return False
    study = waiting[-1]
    try:
        sum(build(lab, study))
    except (Unavailable, Refused):
        raise
    except Exception as error:
        log.exception("Building %s failed", study.name)
        _update(lab, study, build_error=str(error) or type(error).__name__)
    return True


def draw_native(experiment: Experiment, geometry: Any) -> dict[str, bytes]:
    return {name: encode_png(experiment.draw(geometry, name)) for name in experiment.task.pictures}


def _unbuilt(lab: Lab) -> list[Study]:
    return [study for study in all_studies(lab) if not study.built and not study.problem]


def _store_sequence(lab: Lab, study: Study, number: int) -> Iterator[int]:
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
    remaining = islice(study.experiment.sequence(study.seed, number), stored, None)
    while some := list(islice(remaining, _STIMULI_AT_ONCE)):
        with locked_unchanged(lab, study) as connection:
            ahead = connection.execute(count).scalar_one() - stored
            if new := list(enumerate(some, stored + 1))[ahead:]:
                _insert_trials(connection, study, (sequence_id, number), new)
        stored += len(some)
        yield 0


def _insert_trials(
    connection: Connection,
    study: Study,
    sequence: tuple[int, int],
    trials: Sequence[tuple[int, tuple[Run, Stimulus[Any]]]],
) -> None:
    """`sequence` is its id and its number."""
    sequence_id, number = sequence
    names = [each.name or default_name(study.name, number, trial) for trial, (_, each) in trials]
    known = select(stimuli.c.name, stimuli.c.id).where(
        stimuli.c.study_id == study.id, stimuli.c.name.in_(names)
    )
    new = {name: stimulus for name, (_, (_, stimulus)) in zip(names, trials, strict=True)}
    for name in connection.scalars(known):
        del new[name]
    if new:
        rows = [vars(each) | {"name": name, "study_id": study.id} for name, each in new.items()]
        connection.execute(stimuli.insert(), rows)
    ids = {row.name: row.id for row in connection.execute(known)}
    places = [
        {"trial": trial, "phase": run.phase, "block": run.block, "stimulus_id": ids[name]}
        for name, (trial, (run, _)) in zip(names, trials, strict=True)
    ]
    connection.execute(sequence_trials.insert().values(sequence_id=sequence_id), places)


def _draw_all(lab: Lab, study: Study, threads: int) -> Iterator[int]:
    undrawn = select(stimuli.c.id).where(stimuli.c.study_id == study.id, ~_is_drawn)
    with lab.database.read() as connection:
        ids = list(connection.scalars(undrawn.order_by(stimuli.c.id)))
    at_once = max(1, _STIMULI_AT_ONCE // len(study.task.pictures))
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(ids), at_once):
            some = undrawn.where(stimuli.c.id.in_(ids[start : start + at_once]))
            with lab.database.read() as connection:
                found = connection.execute(some.add_columns(stimuli.c.geometry)).all()
            pngs = pool.map(partial(draw_native, study.experiment), [row.geometry for row in found])
            drawn = dict(zip([row.id for row in found], pngs, strict=True))
            with locked_unchanged(lab, study) as connection:
                rows = [
                    {"stimulus_id": stimulus_id, "name": name, "png": png}
                    for stimulus_id in connection.scalars(some).all()
                    for name, png in drawn[stimulus_id].items()
                ]
                if rows:
                    connection.execute(images.insert(), rows)
            yield len(drawn)


def _update(lab: Lab, study: Study, **values: object) -> None:
    with locked_unchanged(lab, study) as connection:
        connection.execute(studies.update().where(studies.c.id == study.id).values(values))
