"""What the server relies on, for every preset and every kind of task."""

import json
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from tests.support.browser import pixels
from tests.support.labs import add_study
from tests.support.models import model_answers, stimuli_of
from visavis.sessions.pictures import size_steps_px
from visavis.studies.definition import Definition, from_preset, from_toml
from visavis.studies.stimuli import list_sequence_trials, read_stimulus
from visavis.web.admin.study_form import form_values, read_form
from visavis_stimuli.png import encode_png
from visavis_stimuli.registry import presets

KINDS = {
    "click": {"task": "click"},
    "yes/no": {"task": "yes/no", "image_ms": [50, 100], "mask_ms": 100},
    "intervals": {"task": "intervals", "image_ms": [100]},
    "places": {"task": "places", "count": 4},
    "labels": {"task": "labels", "count": 20},
}


@pytest.fixture(params=[*presets(), *KINDS])
def definition(request):
    if request.param not in KINDS:
        return from_preset(request.param)
    request.getfixturevalue("discs")
    return Definition(name="a", title="A", paradigm="discs", design=KINDS[request.param])


def some_stimuli(definition, seed=1, count=19):
    return list(islice(stimuli_of(definition.implementation, definition.design, seed), count))


def test_a_sequence_is_plain_data_fixed_by_its_seed(definition):
    stimuli = some_stimuli(definition)
    assert stimuli == some_stimuli(definition) != some_stimuli(definition, seed=2)
    for stimulus in stimuli:
        assert json.loads(json.dumps(vars(stimulus), allow_nan=False)) == vars(stimulus)
        assert stimulus.conditions.keys() == stimuli[0].conditions.keys()
    assert stimuli[0].conditions.keys() <= {each.name for each in definition.implementation.columns}


def test_pictures_come_at_any_size_on_the_background_grey(definition):
    experiment, (stimulus,) = definition.experiment, some_stimuli(definition, count=1)
    width, height = experiment.picture_px
    for name in experiment.task.pictures:
        for size_px in (size_steps_px(width)[0], width, size_steps_px(width)[25]):
            image = experiment.draw(stimulus.geometry, name, size_px)
            assert image.shape[:2] == (round(size_px * height / width), size_px)
            assert np.median(image[[0, 0, -1, -1], [0, -1, 0, -1]]) == pytest.approx(
                experiment.paradigm.background_grey, abs=1
            )
            png = encode_png(image)
            assert (pixels(png) == np.atleast_3d(image)).all()
            assert png[37:41] == b"IDAT"  # No chunk on colour or anything else comes before it.


def test_simulated_subjects_and_models_give_answers_that_a_browser_could(definition):
    experiment, shown = definition.experiment, some_stimuli(definition)
    paradigm, design, task = experiment.paradigm, experiment.design, experiment.task
    simulated = paradigm.simulate(design, shown, np.random.default_rng(0))
    for stimulus, (_, rt_ms) in zip(shown, simulated, strict=True):
        assert rt_ms > task.locked_ms(stimulus.conditions)
    for answers in ([answer for answer, _ in simulated], model_answers(paradigm, design, shown)):
        if task.choices:
            assert {answer.choice for answer in answers} <= set(task.choices)
        else:
            assert all(0 <= answer.x < experiment.picture_px[0] for answer in answers)
        scores = set(map(experiment.is_correct, shown, answers))
        assert True in scores if task.has_right_answer else scores == {None}


def public_part(view):
    shown = {name: value for name, value in vars(view).items() if name[0] != "_"}
    return shown | {"rng": view.rng.random(), "images": view.images}


def test_a_model_is_not_told_the_right_answer_and_has_its_own_stream(definition):
    experiment, (stimulus,) = definition.experiment, some_stimuli(definition, count=1)
    relabelled = replace(stimulus, name="other", conditions={}, answer="another")
    seen, same = (
        public_part(experiment.view(each, "model", (0, 1, 1))) for each in (stimulus, relabelled)
    )
    np.testing.assert_equal(seen, same)
    for observer, place in (("other", (0, 1, 1)), ("model", (0, 1, 2)), ("model", (0, 2, 1))):
        assert experiment.view(stimulus, observer, place).rng.random() != seen["rng"]


def test_a_models_elements_hold_nothing_that_the_picture_does_not(definition):
    paradigm, (stimulus,) = definition.implementation, some_stimuli(definition, count=1)
    for whole in paradigm.pictures(stimulus.geometry):
        for name in whole:
            rest = {other: value for other, value in whole.items() if other != name}
            try:
                paradigm.draw(rest, definition.experiment.picture_px[0])
            except (KeyError, ValueError):
                continue  # The picture needs it, so people see it too.
            np.testing.assert_equal(paradigm.elements(rest), paradigm.elements(whole), name)
        assert not {"path", "on_path", "answer"} & paradigm.elements(whole).keys()


def test_texts_form_and_file_are_complete(definition):
    paradigm, design = definition.implementation, definition.design
    assert {
        each.caption_key for each in paradigm.illustrations(design)
    } <= definition.all_texts.keys()
    assert read_form(paradigm, form_values(definition)) == definition
    assert from_toml(definition.to_toml().encode(), "study.toml") == definition


def test_the_decision_rule_leaves_the_stimuli_alone(lab):
    design = {"orientation_step_deg": 90, "repeats": 2, "training_runs": []}
    drawn = [
        add_study(lab, name, design | {"decision_rule": rule}, paradigm="light", seed=7)
        for name, rule in (("a", "MAP"), ("other", "probability matching"))
    ]
    first, second = (
        [read_stimulus(lab, each.stimulus_id).geometry for each in list_sequence_trials(lab, study)]
        for study in drawn
    )
    assert first == second
    assert "seed = 7" in drawn[0].to_toml()
