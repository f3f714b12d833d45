"""A stimulus's pictures as the experimenter sees them: named, and with their layers of marks."""

from dataclasses import dataclass
from typing import Any

from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import Layer, Stimulus
from visavis_stimuli.task import PICTURE_NAMES


@dataclass(frozen=True)
class MarkedPicture:
    name: str
    choice: str | None
    """The interval or place that it fills, if there are several."""
    layers: list[Layer]


def marked_pictures(
    experiment: Experiment, stimulus: Stimulus[Any], *, with_model: bool
) -> list[MarkedPicture]:
    paradigm, pictures = experiment.paradigm, []
    geometries = paradigm.pictures(stimulus.geometry)
    for at, geometry in enumerate(geometries):
        layers = paradigm.model_layers(experiment.design, geometry) if with_model else []
        choice = experiment.task.choices[at] if len(geometries) > 1 else None
        marks = list(filter(None, [*layers, paradigm.target(geometry)]))
        pictures.append(MarkedPicture(PICTURE_NAMES[at], choice, marks))
    return pictures
