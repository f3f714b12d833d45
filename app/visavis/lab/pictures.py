"""Stimulus images: stored at their native size, and drawn on demand for other screens."""

import threading
from functools import lru_cache
from typing import Literal

from sqlalchemy import bindparam, select

from visavis.errors import NotFound, Refused
from visavis.lab.lab import Lab
from visavis.lab.participation import session_of_code
from visavis.lab.stimuli import geometry_of, paradigm_of
from visavis.store.image_cache import ImageCache
from visavis.store.tables import images, stimuli
from visavis_stimuli.paradigm import Design, Layer
from visavis_stimuli.png import encode_png
from visavis_stimuli.registry import paradigms

Part = Literal["image", "mask"]
EARLY_REQUESTS_AT_ONCE = 2
_STORED = {
    part: select(images.c[part])
    .join(stimuli)
    .where(stimuli.c.sequence_id == bindparam("sequence_id"), stimuli.c.trial == bindparam("trial"))
    for part in ("image", "mask")
}


@lru_cache
def size_steps_px(native_px: int) -> tuple[int, ...]:
    """From half to four times the native size, in 32nds of it. Common pixel ratios are exact."""
    return tuple(round(native_px * step / 32) for step in range(16, 129))


def stored_png(lab: Lab, sequence_id: int, trial: int, part: Part = "image") -> bytes:
    with lab.database.read() as connection:
        png = connection.scalar(_STORED[part], {"sequence_id": sequence_id, "trial": trial})
    if png is None:
        raise NotFound(f"Trial {trial} has no {part}.")
    return bytes(png)


def stored_pngs(lab: Lab, sequence_id: int, trial: int) -> dict[str, bytes | None]:
    place = {"sequence_id": sequence_id, "trial": trial}
    with lab.database.read() as connection:
        return {part: connection.scalar(query, place) for part, query in _STORED.items()}


class Painter:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._cache = ImageCache(int(lab.settings.image_cache_mb * 1e6))
        self._room_for_early = threading.Semaphore(EARLY_REQUESTS_AT_ONCE)
        # One at a time: a crowd wants the same images, and saves need the processor.
        self._turn_to_draw = threading.Lock()

    def png_if_idle(self, code: str, trial: int, part: Part, size_px: int) -> bytes | None:
        """For an image not due yet: a crowd's look-ahead must not hold up saves or due images."""
        if not self._room_for_early.acquire(blocking=False):
            return None
        try:
            self._lab.database.give_way()
            return self.png(code, trial, part, size_px)
        finally:
            self._room_for_early.release()

    def png(self, code: str, trial: int, part: Part, size_px: int) -> bytes:
        session = session_of_code(self._lab, code)
        paradigm = paradigm_of(self._lab, session.study_id)
        if size_px not in size_steps_px(paradigm.image_px):
            raise Refused(f"Images are not drawn at {size_px} pixels.")
        if not 1 <= trial <= session.trials_planned:
            raise NotFound(f"There is no trial {trial}.")
        key = f"{session.sequence_id} {trial} {part} {size_px}"
        if cached := self._cache.get(key):
            return cached
        native = stored_png(self._lab, session.sequence_id, trial, part)
        if size_px == paradigm.image_px:
            return native
        with self._turn_to_draw:
            if not (png := self._cache.get(key)):
                draw = paradigm.draw if part == "image" else paradigm.draw_mask
                png = encode_png(draw(geometry_of(self._lab, session.sequence_id, trial), size_px))
                self._cache.put(key, png)
        return png


@lru_cache(maxsize=32)
def _illustrations(paradigm: str, design: str) -> list[tuple[bytes, str, Layer | None]]:
    kind = paradigms()[paradigm]
    return [
        (encode_png(each.image), each.caption_key, each.marks)
        for each in kind.illustrations(kind.design_type.model_validate_json(design))
    ]


def illustrations(paradigm: str, design: Design) -> list[tuple[bytes, str, Layer | None]]:
    """Each picture of the instructions, with its caption's key and its marks."""
    return _illustrations(paradigm, design.model_dump_json())
