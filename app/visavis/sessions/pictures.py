"""Stimulus images: stored at their native size, and drawn on demand for other screens."""

import threading
from functools import lru_cache

from sqlalchemy import bindparam, select

from visavis.errors import NotFound, Refused
from visavis.lab import Lab, cached_in_lab
from visavis.sessions.assignment import assigned_id
from visavis.sessions.participation import session_of_code
from visavis.store.image_cache import ImageCache
from visavis.store.tables import images
from visavis.studies.records import Study, by_design
from visavis.studies.stimuli import experiment_of, read_stimulus
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import Layer
from visavis_stimuli.png import encode_png, padded_png

EARLY_REQUESTS_AT_ONCE = 2
_STORED = select(images.c.png).filter_by(stimulus_id=bindparam("id"), name=bindparam("picture"))


@lru_cache
def size_steps_px(native_px: int) -> tuple[int, ...]:
    """From half to four times the native size, in 32nds of it. Common pixel ratios are exact."""
    return tuple(round(native_px * step / 32) for step in range(16, 129))


def offered_sizes_px(experiment: Experiment) -> tuple[int, ...]:
    native_px = experiment.picture_px[0]
    return size_steps_px(native_px) if experiment.paradigm.is_scalable else (native_px,)


def native_png(lab: Lab, study: Study, stimulus_id: int, picture: str) -> bytes:
    if study.paradigm.keeps_drawings or picture not in study.task.pictures:
        return stored_png(lab, stimulus_id, picture)
    return encode_png(study.experiment.draw(read_stimulus(lab, stimulus_id).geometry, picture))


def stored_png(lab: Lab, stimulus_id: int, picture: str) -> bytes:
    with lab.database.read() as connection:
        png = connection.scalar(_STORED, {"id": stimulus_id, "picture": picture})
    if png is None:
        raise NotFound("There is no such picture.")
    return bytes(png)


def stored_pngs(lab: Lab, stimulus_id: int) -> dict[str, bytes]:
    query = select(*images.c["name", "png"]).filter_by(stimulus_id=stimulus_id)
    with lab.database.read() as connection:
        return {row.name: row.png for row in connection.execute(query)}


class Painter:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._cache = ImageCache(int(lab.settings.image_cache_mb * 1e6))
        self._room_for_early = threading.Semaphore(EARLY_REQUESTS_AT_ONCE)
        # One at a time: a crowd wants the same images, and saves need the processor.
        self._turn_to_draw = threading.Lock()

    def png_if_idle(self, code: str, trial: int, picture: str, size_px: int) -> bytes | None:
        """For an image not due yet: a crowd's look-ahead must not hold up saves or due images."""
        if not self._room_for_early.acquire(blocking=False):
            return None
        try:
            self._lab.database.give_way()
            return self.png(code, trial, picture, size_px)
        finally:
            self._room_for_early.release()

    def png(self, code: str, trial: int, picture: str, size_px: int) -> bytes:
        session = session_of_code(self._lab, code)
        experiment = experiment_of(self._lab, session.sequence_id)
        if size_px not in offered_sizes_px(experiment):
            raise Refused(f"Images are not drawn at {size_px} pixels.")
        if picture not in experiment.task.pictures:
            raise NotFound("There is no such picture.")
        png = self._png(experiment, assigned_id(self._lab, session.id, trial), picture, size_px)
        could_tell = experiment.task.choices and experiment.task.has_right_answer
        return padded_png(png) if could_tell else png

    def _png(self, experiment: Experiment, stimulus_id: int, picture: str, size_px: int) -> bytes:
        if size_px == experiment.picture_px[0] and experiment.paradigm.keeps_drawings:
            return stored_png(self._lab, stimulus_id, picture)
        key = f"{stimulus_id} {picture} {size_px}"
        if cached := self._cache.get(key):
            return cached
        with self._turn_to_draw:
            if not (png := self._cache.get(key)):
                geometry = read_stimulus(self._lab, stimulus_id).geometry
                png = encode_png(experiment.draw(geometry, picture, size_px))
                self._cache.put(key, png)
        return png


Illustrated = tuple[bytes, str, Layer | None]


@cached_in_lab(32, by_design)
def illustrations(lab: Lab, study: Study) -> list[Illustrated]:
    """Each picture of the instructions, with its caption's key and its marks."""
    drawn = study.paradigm.illustrations(study.design)
    return [(encode_png(each.image), each.caption_key, each.marks) for each in drawn]
