"""A preset at a glance, for choosing among them: one picture, and its trial in a few words."""

from dataclasses import dataclass
from itertools import islice

from visavis.studies.definition import from_preset
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import Layer
from visavis_stimuli.png import encode_png

_CANDIDATES = 8
_TASKS = {
    "click": "Click the target",
    "yes/no": "Yes or no",
    "intervals": "Two intervals",
    "places": "Side by side",
    "labels": "Choose a label",
}


@dataclass(frozen=True)
class Cover:
    png: bytes
    picture_px: tuple[int, int]
    target: Layer | None


def cover(preset: str) -> Cover:
    """Of the first few test trials, the one with the largest target."""
    definition = from_preset(preset)
    tests_only = definition.design.model_copy(update={"training_runs": []})
    experiment = Experiment(definition.experiment.paradigm, tests_only)
    candidates = []
    for _, stimulus in islice(experiment.sequence(0, 1), _CANDIDATES):
        name, geometry = experiment.telling_picture(stimulus)
        candidates.append((stimulus, name, experiment.paradigm.target(geometry)))
    stimulus, name, target = max(candidates, key=lambda each: _size(each[2]))
    return Cover(
        encode_png(experiment.draw(stimulus.geometry, name)), experiment.picture_px, target
    )


def _size(target: Layer | None) -> int:
    return len(target.rings) + len(target.lines) if target else 0


def summary(experiment: Experiment) -> tuple[str, str]:
    """Such as "Yes or no, 200 ms" and "132 test trials"."""
    task = experiment.task
    shown_ms = next(frame.ms for frame in task.frames if frame.show == "image")
    trials = experiment.test_trials
    return (
        _TASKS[task.kind] + (f", {shown_ms:,} ms" if isinstance(shown_ms, int) else ""),
        f"{'Up to ' if experiment.may_stop_early else ''}{trials:,} test trials",
    )
