"""Makes a study's sequences and images. Each step is stored, so a build survives a restart.

Replicas may build the same study at once: whichever stores a step first wins.
"""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from sqlalchemy import func, select

from visavis.errors import NotFound, Unavailable
from visavis.lab.artificial import insert_finished_session, score_all
from visavis.lab.lab import Lab
from visavis.lab.studies import Study, all_studies, is_current
from visavis.store.tables import images, sequences, stimuli, studies
from visavis_stimuli.paradigm import AnyParadigm, Design
from visavis_stimuli.png import encode_png
from visavis_stimuli.registry import presets
from visavis_stimuli.sequence import make_sequence

log = logging.getLogger(__name__)
_IMAGES_AT_ONCE = 24


def image_total(study: Study) -> int:
    return study.trial_count * study.design.sequences


def images_built(lab: Lab, study: Study) -> int:
    query = (
        select(func.count())
        .select_from(images.join(stimuli).join(sequences))
        .where(sequences.c.study_id == study.id)
    )
    with lab.database.read() as connection:
        return connection.execute(query).scalar_one()


def needed_at_start(lab: Lab) -> list[Study]:
    names = [name for name, (_, preset) in presets().items() if preset.built_in == "at start"]
    return [study for study in _unbuilt(lab) if study.name in names]


def build(lab: Lab, study: Study, threads: int = 1) -> Iterator[int]:
    """Yields how many more images have been stored. Stops if the design changes meanwhile."""
    with ThreadPoolExecutor(threads) as pool:
        for number in range(1, study.design.sequences + 1):
            sequence_id = _store_sequence(lab, study, number)
            if sequence_id is None:
                return
            while undrawn := _undrawn(lab, sequence_id):
                drawn = pool.map(
                    partial(draw_native, study.paradigm, study.design), undrawn.values()
                )
                if not _store_images(lab, study, dict(zip(undrawn, drawn, strict=True))):
                    return
                yield len(undrawn)
    _update(lab, study, built=True, build_error=None)


def build_next(lab: Lab) -> bool:
    """One step of the server's background builder; False if there is nothing to build.

    The newest study goes first, as it is the one that an experimenter is waiting for.
    """
    waiting = [study for study in _unbuilt(lab) if not study.build_error]
    if not waiting:
        return False
    study = waiting[-1]
    try:
        next(build(lab, study), None)
    except (Unavailable, NotFound):
        raise
    except Exception as error:
        log.exception("Building %s failed", study.name)
        _update(lab, study, build_error=str(error) or type(error).__name__)
    return True


def draw_native(paradigm: AnyParadigm, design: Design, geometry: Any) -> dict[str, bytes | None]:
    masked = paradigm.timing(design).mask_ms > 0
    return {
        "image": encode_png(paradigm.draw(geometry, paradigm.image_px)),
        "mask": encode_png(paradigm.draw_mask(geometry, paradigm.image_px)) if masked else None,
    }


def _unbuilt(lab: Lab) -> list[Study]:
    return [study for study in all_studies(lab) if not study.built and not study.problem]


def _store_sequence(lab: Lab, study: Study, number: int) -> int | None:
    existing = select(sequences.c.id).filter_by(study_id=study.id, number=number)
    with lab.database.read() as connection:
        sequence_id = connection.scalar(existing)
    if sequence_id is not None:
        return int(sequence_id)
    trials = list(make_sequence(study.paradigm, study.design, study.seed, number))
    shown = [trial.stimulus for trial in trials]
    scored = score_all(study.paradigm, shown, [(trial.model_answer, None) for trial in trials])
    with lab.database.write() as connection:
        if not is_current(connection, study, lock=True):
            return None
        if (sequence_id := connection.scalar(existing)) is None:
            connection.execute(sequences.insert().values(study_id=study.id, number=number))
            sequence_id = connection.execute(existing).scalar_one()
            rows = [
                {"trial": at, "phase": trial.run.phase, "block": trial.run.block}
                | vars(trial.stimulus)
                for at, trial in enumerate(trials, 1)
            ]
            connection.execute(stimuli.insert().values(sequence_id=sequence_id), rows)
            insert_finished_session(connection, study, sequence_id, "model", scored)
    return int(sequence_id)


def _undrawn(lab: Lab, sequence_id: int) -> dict[int, Any]:
    query = (
        select(stimuli.c.id, stimuli.c.geometry)
        .outerjoin(images)
        .where(stimuli.c.sequence_id == sequence_id, images.c.stimulus_id.is_(None))
        .order_by(stimuli.c.trial)
        .limit(_IMAGES_AT_ONCE)
    )
    with lab.database.read() as connection:
        return {row.id: row.geometry for row in connection.execute(query)}


def _store_images(lab: Lab, study: Study, drawn: dict[int, dict[str, bytes | None]]) -> bool:
    with lab.database.write() as connection:
        if not is_current(connection, study, lock=True):
            return False
        stored = select(images.c.stimulus_id).where(images.c.stimulus_id.in_(drawn))
        if new := drawn.keys() - set(connection.scalars(stored)):
            connection.execute(images.insert(), [{"stimulus_id": at} | drawn[at] for at in new])
    return True


def _update(lab: Lab, study: Study, **values: object) -> None:
    with lab.database.write() as connection:
        if is_current(connection, study, lock=True):
            connection.execute(studies.update().where(studies.c.id == study.id).values(values))
