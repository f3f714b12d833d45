"""What a design would give, before anything is stored; and the checks of a stored sequence."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from visavis.analysis.trials import Trials, as_choices
from visavis.lab import Lab, cached_in_lab
from visavis.results.catalogue import Results
from visavis.results.dataset import Dataset
from visavis.results.specification import Specification, stimulus_columns
from visavis.studies.definition import Definition
from visavis.studies.forecast import Forecast, forecast
from visavis.studies.marked_pictures import MarkedPicture, marked_pictures
from visavis.studies.records import Study, by_design
from visavis.studies.stimuli import list_sequence_trials, read_stimulus
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.observer import ask
from visavis_stimuli.paradigm import Check, Stimulus
from visavis_stimuli.png import encode_png

MAX_PREVIEW_TRIALS = 500


@dataclass(frozen=True)
class Preview:
    sample: list[tuple[MarkedPicture, bytes]]
    """Each picture of one stimulus, with its PNG file."""
    sample_answer: str | None
    picture_px: tuple[int, int]
    sample_caption: str
    curves_svg: bytes | None
    curves_caption: str
    checks: list[Check]
    test_trials: int
    forecast: Forecast | None


def preview(definition: Definition) -> Preview:
    paradigm = definition.implementation
    experiment = Experiment(paradigm, definition.design.model_copy(update={"training_runs": []}))
    made = (each for _, each in experiment.sequence(0, 1))
    pool = list(made if experiment.adaptation else islice(made, MAX_PREVIEW_TRIALS))
    expected = forecast(experiment, pool) if experiment.adaptation else None
    shown = pool[:MAX_PREVIEW_TRIALS]
    dataset = _prediction(definition.name, experiment, shown)
    results = Results([dataset])
    sample = _clearest(experiment, dataset, shown)
    pictures = marked_pictures(experiment, sample, with_model=False)
    crossed = [
        name for name in paradigm.condition_columns if sample.conditions.get(name) is not None
    ]
    curves = results.figure("curves")
    return Preview(
        [(each, encode_png(experiment.draw(sample.geometry, each.name))) for each in pictures],
        sample.answer,
        experiment.picture_px,
        dataset.say_condition({name: sample.conditions[name] for name in crossed}),
        results.figure_file("curves", "svg") if curves else None,
        curves.caption if curves else "",
        paradigm.checks(experiment.design, shown, np.random.default_rng(0)),
        experiment.trial_count,
        expected,
    )


def _clearest(
    experiment: Experiment, dataset: Dataset, shown: list[Stimulus[Any]]
) -> Stimulus[Any]:
    """The first that has a target and is among the easiest, as far as there are such."""
    easiest = experiment.paradigm.easiest(dataset.trials.stimuli)
    is_easy = np.zeros(len(shown), np.bool_) if easiest is None else easiest
    lacks_target = [dataset.specification.is_yes_no and each.answer == "no" for each in shown]
    return shown[min(range(len(shown)), key=lambda at: (lacks_target[at], not is_easy[at]))]


def _prediction(name: str, experiment: Experiment, shown: list[Stimulus[Any]]) -> Dataset:
    """The built-in models' outcomes."""
    task, models = experiment.task, experiment.paradigm.observers(experiment.design)
    outcomes, responses, answers = [], [], []
    for model, observer in models.items():
        for trial, stimulus in enumerate(shown, 1):
            given = ask(observer, experiment.view(stimulus, model, (0, 1, trial)))
            correct = experiment.is_correct(stimulus, given)
            outcomes.append(given.choice == task.choices[0] if correct is None else correct)
            responses.append(given.choice)
            answers.append(stimulus.answer)
    observer_of, stimulus_of = np.indices((len(models), len(shown))).reshape(2, -1)
    trials = Trials(
        list(models),
        np.ones(len(models), np.bool_),
        stimulus_columns([*map(str, range(len(shown)))], [each.conditions for each in shown]),
        observer_of,
        stimulus_of,
        outcome=np.array(outcomes, np.bool_),
        rt_ms=np.full(len(outcomes), np.nan),
        response=as_choices(task.choices, responses),
        answer=as_choices(task.choices, answers),
    )
    whose = "the model observer" if len(models) == 1 else "the model observers"
    included = f"Prediction: {whose} on {len(shown)} sample trials."
    return Dataset(name, Specification.of(experiment.paradigm, task), trials, "subjects", included)


@cached_in_lab(200, by_design)
def sequence_checks(lab: Lab, study: Study, sequence: int) -> list[Check]:
    shown = [
        read_stimulus(lab, each.stimulus_id)
        for each in list_sequence_trials(lab, study)
        if (each.sequence, each.phase) == (sequence, "test")
    ]
    rng = np.random.default_rng(study.seed)
    return study.paradigm.checks(study.design, shown, rng) if shown else []
