"""The preview of a study's own materials: a trial frame by frame, and the images by condition."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from visavis.studies.definition import Definition
from visavis.studies.forecast import Forecast, forecast, pool_of
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.materials import TableParadigm
from visavis_stimuli.paradigm import Check, Files, Layer, Stimulus
from visavis_stimuli.png import encode_png

_FRAME_PX, _THUMBNAIL_PX = 320, 96
_LOOKED_AT = 2000
_MOST_THUMBNAILS, _MOST_FOR_A_LEVEL = 60, 4
_MOST_CONDITIONS = 4


@dataclass(frozen=True)
class Step:
    """A frame of the trial."""

    caption: str
    pngs: list[bytes]
    has_cross: bool


@dataclass(frozen=True)
class Thumbnail:
    name: str
    png: bytes
    target: Layer | None


@dataclass(frozen=True)
class Gallery:
    picture_px: tuple[int, int]
    is_scaled: bool
    test_trials: int
    sequences: int
    steps: list[Step]
    question: str
    buttons: list[str]
    by_condition: dict[str, dict[str, list[Thumbnail]]]
    """For each condition, the thumbnails of each level."""
    checks: list[Check]
    forecast: Forecast | None


def gallery(definition: Definition, files: Files) -> Gallery:
    experiment, texts = definition.experiment_with(files), definition.all_texts
    paradigm, design = experiment.paradigm, experiment.design
    assert isinstance(paradigm, TableParadigm), "Only these have materials."
    examples = list(islice(paradigm.examples(design), _LOOKED_AT))
    return Gallery(
        experiment.picture_px,
        paradigm.is_scalable,
        experiment.trial_count - design.training_trials,
        design.sequences,
        _steps(experiment, examples[0]),
        texts.get("question", ""),
        [texts[f"choice_{choice}"] for choice in experiment.task.choices],
        _by_condition(experiment, examples),
        paradigm.checks(design, examples, np.random.default_rng(0)),
        forecast(experiment, pool_of(experiment, definition.seed))
        if experiment.adaptation
        else None,
    )


def _drawn(experiment: Experiment, stimulus: Stimulus[Any], picture: str, most_px: int) -> bytes:
    width, height = experiment.picture_px
    size_px = min(width, max(1, most_px * width // max(width, height)))
    return encode_png(experiment.draw(stimulus.geometry, picture, size_px))


def _steps(experiment: Experiment, stimulus: Stimulus[Any]) -> list[Step]:
    longest_px = max(experiment.picture_px)
    shape = [max(1, _FRAME_PX * side // longest_px) for side in reversed(experiment.picture_px)]
    blank = encode_png(np.full(shape, experiment.paradigm.background_grey, np.uint8))
    task, steps = experiment.task, []
    for frame, ms in zip(task.frames, task.durations_ms(stimulus.conditions), strict=True):
        pngs = [_drawn(experiment, stimulus, name, _FRAME_PX) for name in frame.pictures]
        lasting = "until the answer" if ms is None else f"{ms:g} ms"
        caption = f"{frame.show.capitalize()}, {lasting}"
        steps += [Step(caption, pngs or [blank], frame.show == "fixation")] if ms != 0 else []
    return steps


def _by_condition(
    experiment: Experiment, examples: list[Stimulus[Any]]
) -> dict[str, dict[str, list[Thumbnail]]]:
    names = experiment.paradigm.condition_columns[:_MOST_CONDITIONS]
    levels = {name: [each.conditions[name] for each in examples] for name in names}
    answers = [each.answer for each in examples]
    if any(answers) and answers not in levels.values():
        levels = {"answer": answers} | levels
    levels = levels or {"All stimuli": [""] * len(examples)}
    level_count = sum(len(set(values)) for values in levels.values())
    most = max(1, min(_MOST_FOR_A_LEVEL, _MOST_THUMBNAILS // level_count))
    drawn: dict[object, Thumbnail] = {}

    def thumbnail(stimulus: Stimulus[Any]) -> Thumbnail:
        picture, geometry = experiment.telling_picture(stimulus)
        if (key := (stimulus.name, stimulus.variant)) not in drawn:
            png = _drawn(experiment, stimulus, picture, _THUMBNAIL_PX)
            drawn[key] = Thumbnail(stimulus.name or "", png, experiment.paradigm.target(geometry))
        return drawn[key]

    def at(level: object, values: Iterable[object]) -> list[Thumbnail]:
        own = (each for each, value in zip(examples, values, strict=True) if value == level)
        return list(map(thumbnail, islice(own, most)))

    return {
        name: {
            "(empty)" if level is None else str(level): at(level, values)
            for level in sorted(set(values), key=lambda level: (level is None, level))
        }
        for name, values in levels.items()
    }
