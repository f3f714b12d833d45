"""What the server relies on, for every preset of every paradigm."""

import json
from itertools import islice

import numpy as np
import pytest

from tests.support.browser import pixels
from tests.support.programs import ROOT
from visavis.lab.definition import from_preset, from_toml
from visavis.lab.pictures import size_steps_px
from visavis.web.admin.study_form import form_values, read_form
from visavis_stimuli.png import encode_png
from visavis_stimuli.registry import paradigms, presets
from visavis_stimuli.sequence import make_sequence, plan_runs

every_preset = pytest.mark.parametrize("name", presets())


def some_trials(name, seed=1, count=20):
    paradigm, preset = presets()[name]
    return (
        paradigm,
        preset.design,
        list(islice(make_sequence(paradigm, preset.design, seed, 1), count)),
    )


@every_preset
def test_a_sequence_is_plain_data_fixed_by_its_seed(name):
    paradigm, design, trials = some_trials(name)
    assert trials == some_trials(name)[2] != some_trials(name, seed=2)[2]
    for trial in trials:
        stored = vars(trial.stimulus)
        assert json.loads(json.dumps(stored, allow_nan=False)) == stored
        assert trial.stimulus.conditions.keys() == {column.name for column in paradigm.columns}
    tests = [run.trials for run in plan_runs(paradigm, design) if run.phase == "test"]
    assert sum(tests) == len(paradigm.test_conditions(design))


@every_preset
def test_images_come_at_any_size_on_the_background_grey(name):
    paradigm, design, (trial,) = some_trials(name, count=1)
    draws = [paradigm.draw] + [paradigm.draw_mask] * bool(paradigm.timing(design).mask_ms)
    steps = size_steps_px(paradigm.image_px)
    for draw in draws:
        for size_px in (steps[0], paradigm.image_px, steps[25]):
            image = draw(trial.stimulus.geometry, size_px)
            assert (image.shape, image.dtype) == ((size_px, size_px), np.uint8)
            assert image[0, 0] == paradigm.background_grey
            assert np.ptp(image) > 20
    png = encode_png(image)
    assert (pixels(png)[..., 0] == image).all()
    assert not any(
        chunk in png[: png.index(b"IDAT")]
        for chunk in (b"gAMA", b"sRGB", b"iCCP", b"cHRM", b"tEXt")
    )


@every_preset
def test_observers_give_answers_of_the_paradigms_kind(name):
    paradigm, design, trials = some_trials(name)
    shown = [trial.stimulus for trial in trials]
    simulated = paradigm.simulate(design, shown, np.random.default_rng(0))
    assert all(rt_ms > 0 for _, rt_ms in simulated)
    for answers in ([answer for answer, _ in simulated], [trial.model_answer for trial in trials]):
        outcomes = [
            paradigm.score(each.geometry, answer)
            for each, answer in zip(shown, answers, strict=True)
        ]
        assert any(outcomes)
        if paradigm.choices:
            assert outcomes == [answer.choice == paradigm.choices[0] for answer in answers]
        else:
            assert all(0 <= answer.x < paradigm.image_px for answer in answers)


@every_preset
def test_texts_form_and_file_are_complete(name):
    definition = from_preset(name)
    paradigm, design = definition.implementation, definition.design
    needed = {"instructions", *(each.caption_key for each in paradigm.illustrations(design))}
    if paradigm.choices:
        needed |= {"question", *(f"choice_{choice}" for choice in paradigm.choices)}
    assert needed <= definition.all_texts.keys()
    assert all(field.title for field in type(design).model_fields.values())
    assert read_form(paradigm, form_values(definition)) == definition
    assert from_toml(definition.to_toml().encode(), "study.toml") == definition


def test_the_core_imports_no_paradigm():
    tools = {"detection.py", "false_alarms.py", "demon.py"}
    names = [f"visavis_stimuli.{name}" for name in (*paradigms(), "bayes")]
    files = [file for file in (ROOT / "app").rglob("*.py") if file.name not in tools]
    assert len(files) > 50
    assert [file for file in files if any(name in file.read_text() for name in names)] == []
