"""A model takes a study's trials. It sees only a `View` of each, and is scored like a person."""

import io
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from visavis.errors import Refused, Unavailable
from visavis.lab import Lab
from visavis.observers import unfinished
from visavis.observers.showings import showings_of, with_stimuli
from visavis.observers.unfinished import Place, Row
from visavis.sessions.pictures import stored_png
from visavis.studies.records import Study, while_unchanged
from visavis.studies.stimuli import SequenceTrial
from visavis_stimuli.model_replies import BadReply, read_reply
from visavis_stimuli.observer import Observer, View
from visavis_stimuli.paradigm import Picture, Stimulus
from visavis_stimuli.task import PICTURE_NAMES

_STORE_EVERY_S = 0.5
_STORE_AT_MOST = 500
_MOST_ASKED_AGAIN = 8
_SAME_WITHIN = 1e-3
"""In pixels or probability. A network's sums vary a little with what else is in the batch."""
Shown = tuple[SequenceTrial, Stimulus[Any]]


class ModelFailed(Refused):
    """Its cause is the model's own exception, unless the model only replied amiss."""


@dataclass(frozen=True)
class Taker:
    """A model as something that can be asked."""

    name: str
    reply_to: Callable[[list[View]], Sequence[Any]]
    stream: str
    """Names its random streams, so that no two models share one."""
    batch_size: int = 1

    @classmethod
    def of(cls, name: str, observer: Observer, stream: str) -> "Taker":
        return cls(name, lambda views: list(map(observer, views)), stream)


def take_trials(lab: Lab, study: Study, model_id: int, taker: Taker) -> Iterator[float]:
    """Answers those that the unfinished model lacks, then finishes it. Yields the share done."""
    showings, stored = showings_of(lab, study), unfinished.gathered(lab, model_id)
    remaining = with_stimuli(lab, [each for each in showings if _place(each) not in stored])
    unfinished.note_failure(lab, model_id, None)
    rows: list[Row] = []
    done, due = len(stored), time.monotonic() + _STORE_EVERY_S
    try:
        with while_unchanged(lab, study):
            while batch := list(islice(remaining, taker.batch_size)):
                rows += _answer(lab, study, taker, batch)
                done += len(batch)
                if len(rows) >= _STORE_AT_MOST or time.monotonic() > due:
                    unfinished.gather(lab, study, model_id, rows)
                    rows, due = [], time.monotonic() + _STORE_EVERY_S
                yield done / len(showings)
    except (ModelFailed, KeyboardInterrupt, GeneratorExit) as stop:
        with suppress(Refused, Unavailable):  # The first cause is the one to tell.
            unfinished.gather(lab, study, model_id, rows)
            if not isinstance(stop, GeneratorExit):
                unfinished.note_failure(lab, model_id, str(stop) or "It was interrupted.")
        raise
    unfinished.gather(lab, study, model_id, rows)
    unfinished.finish(lab, study, model_id)


def answer_first_batch(lab: Lab, study: Study, taker: Taker) -> list[Row]:
    with while_unchanged(lab, study):
        batch = list(with_stimuli(lab, showings_of(lab, study)[: taker.batch_size]))
        return _answer(lab, study, taker, batch)


def answers_as_before(
    lab: Lab, study: Study, taker: Taker, stored: Mapping[Place, Row], first_rows: list[Row]
) -> bool:
    """Asks a few more trials again, for a change that no fingerprint shows, as in a service."""
    answered = [each for each in showings_of(lab, study) if _place(each) in stored]
    count = min(math.ceil(len(answered) / 4), _MOST_ASKED_AGAIN)
    chosen = np.linspace(0, len(answered) - 1, count, dtype=np.intp)
    again = with_stimuli(lab, [answered[at] for at in chosen if at >= len(first_rows)])
    rows = list(first_rows)
    while batch := list(islice(again, taker.batch_size)):
        rows += _answer(lab, study, taker, batch)
    return all(
        _is_same(row[name], stored.get((row["sequence_id"], row["trial"]), row)[name])
        for row in rows
        for name in unfinished.ANSWER_COLUMNS
    )


def _is_same(now: object, before: object) -> bool:
    if isinstance(now, float) and isinstance(before, float):
        return abs(now - before) <= _SAME_WITHIN
    return now == before


def _place(showing: SequenceTrial) -> Place:
    return showing.sequence_id, showing.trial


def _answer(lab: Lab, study: Study, taker: Taker, batch: list[Shown]) -> list[Row]:
    views = [_view(lab, study, taker, *shown) for shown in batch]
    try:
        replies = taker.reply_to(views)
    except Unavailable:
        raise
    except (Exception, SystemExit) as error:
        if len(batch) > 1:
            for shown in batch:  # One alone may be the cause.
                _answer(lab, study, taker, [shown])
        raise _failure(taker, batch, error) from (None if isinstance(error, BadReply) else error)
    rows = []
    for shown, view, reply in zip(batch, views, replies, strict=True):
        try:
            answer = read_reply(reply, study.task.choices, view.rng)
        except BadReply as error:
            raise _failure(taker, [shown], error) from None
        rows.append(unfinished.row_of(study, *shown, answer))
    return rows


def _failure(taker: Taker, batch: list[Shown], error: BaseException) -> ModelFailed:
    where = f"the stimulus {batch[0][0].name}"
    if len(batch) > 1:
        where = f"the batch of {len(batch)} that starts with {where}"
    cause = str(error) if isinstance(error, BadReply) else f"{type(error).__name__}: {error}"
    return ModelFailed(
        f"The model {taker.name} failed on {where}. {cause.rstrip(':. ')}.", "failed"
    )


def _view(
    lab: Lab, study: Study, taker: Taker, showing: SequenceTrial, stimulus: Stimulus[Any]
) -> View:
    place = (study.seed, showing.sequence, showing.trial)
    view = study.experiment.view(stimulus, taker.stream, place)
    # They are the geometry's own lists, by which the answer will be scored.
    view = replace(view, elements=[_copied(each) for each in view.elements])
    if not study.paradigm.keeps_drawings:
        return view
    names = PICTURE_NAMES[: len(view.elements)]
    return replace(view, _draw=lambda: [_decoded(lab, showing.stimulus_id, each) for each in names])


def _copied(elements: dict[str, Any]) -> dict[str, Any]:
    return {name: copy(column) for name, column in elements.items()}


def _decoded(lab: Lab, stimulus_id: int, picture: str) -> Picture:
    """What subjects were shown, which is also quicker to decode than to draw again."""
    return np.array(Image.open(io.BytesIO(stored_png(lab, stimulus_id, picture))))
