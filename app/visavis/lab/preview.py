"""What a design would give, before anything is stored; and the checks of a stored sequence."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from visavis.analysis.trials import MODEL, Trials
from visavis.lab.definition import Definition
from visavis.lab.lab import Lab
from visavis.lab.results.catalogue import Results
from visavis.lab.results.dataset import Dataset
from visavis.lab.stimuli import condition_columns, geometry_of, list_stimuli
from visavis.lab.studies import Study, find_study
from visavis_stimuli.paradigm import Check, Layer, Stimulus
from visavis_stimuli.png import encode_png
from visavis_stimuli.sequence import make_sequence

MAX_PREVIEW_TRIALS = 500


@dataclass(frozen=True)
class Preview:
    sample_png: bytes
    sample_target: Layer | None
    sample_caption: str
    curves_svg: bytes | None
    checks: list[Check]
    test_trials: int


def preview(definition: Definition) -> Preview:
    paradigm = definition.implementation
    design = definition.design.model_copy(update={"training_runs": []})
    trials = list(islice(make_sequence(paradigm, design, seed=0, number=1), MAX_PREVIEW_TRIALS))
    shown = [trial.stimulus for trial in trials]
    stimuli = condition_columns(paradigm, [each.conditions for each in shown])
    order = np.arange(len(shown))
    outcome = np.array(
        [paradigm.score(each.stimulus.geometry, each.model_answer) for each in trials]
    )
    answers = Trials(
        [MODEL],
        np.array([True]),
        stimuli | {"stimulus": order},
        0 * order,
        order,
        outcome,
        np.full(len(order), np.nan),
    )
    included = f"Prediction: the model observer on {len(shown)} sample trials."
    dataset = Dataset(definition.name, paradigm, answers, "subjects", included)
    results = Results([dataset])
    easiest = paradigm.easiest(stimuli)
    sample = shown[0 if easiest is None else int(easiest.argmax())]
    return Preview(
        encode_png(paradigm.draw(sample.geometry, paradigm.image_px)),
        paradigm.target(sample.geometry),
        dataset.say_condition(
            {name: sample.conditions[name] for name in paradigm.condition_columns}
        ),
        results.figure_file("curves", "svg") if results.figure("curves") else None,
        paradigm.checks(design, shown, np.random.default_rng(0)),
        len(paradigm.test_conditions(design)),
    )


def sequence_checks(lab: Lab, study: Study, sequence: int) -> list[Check]:
    return _sequence_checks(lab, study.name, study.seed, sequence)


@lru_cache(maxsize=200)
def _sequence_checks(lab: Lab, name: str, seed: int, sequence: int) -> list[Check]:
    study = find_study(lab, name)
    shown = [
        Stimulus(geometry_of(lab, each.sequence_id, each.trial), each.conditions)
        for each in list_stimuli(lab, study)
        if (each.sequence, each.phase) == (sequence, "test")
    ]
    return study.paradigm.checks(study.design, shown, np.random.default_rng(seed)) if shown else []
