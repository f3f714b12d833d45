from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tests.support.models import model_answers, stimuli_of
from visavis_stimuli.interaction.paradigm import PARADIGM as INTERACTION
from visavis_stimuli.light.paradigm import PARADIGM as LIGHT
from visavis_stimuli.paradigm import Design
from visavis_stimuli.viewpoint.paradigm import PARADIGM as VIEWPOINT

each_paradigm = pytest.mark.parametrize(
    "paradigm", [LIGHT, VIEWPOINT, INTERACTION], ids=lambda paradigm: paradigm.name
)


def fit(paradigm, stimuli, answers):
    trials = {
        column.name: np.array([stimulus.conditions[column.name] for stimulus in stimuli])
        for column in paradigm.columns
    }
    outcome = np.array([answer.choice == paradigm.choices[0] for answer in answers])
    return paradigm.fitted_model.fit(trials, outcome, intervals=False)


@pytest.mark.parametrize(
    ("paradigm", "preset", "stimuli", "repeats", "image_ms"),
    [
        (LIGHT, 0, 24, 10, 120),
        (VIEWPOINT, 0, 72, 4, 500),
        (INTERACTION, 0, 48, 10, 500),
        (INTERACTION, 1, 192, 5, 500),
    ],
)
def test_presets_cross_their_conditions_evenly(paradigm, preset, stimuli, repeats, image_ms):
    design = paradigm.presets[preset].design
    counts = Counter(tuple(trial.values()) for trial in paradigm.test_conditions(design))
    assert list(counts.values()) == [repeats] * stimuli
    assert [frame.ms for frame in paradigm.task(design).frames] == [300, 500, image_ms, 300]


@pytest.mark.parametrize(
    ("paradigm", "settings", "message"),
    [
        (LIGHT, {"orientation_step_deg": 25}, "must divide 360"),
        (INTERACTION, {"repeats": 50}, "2400 trials, and the limit is 2000"),
        (LIGHT, {"orientation_step_deg": 90, "repeats": 1, "blocks": 5}, "at most 4 blocks"),
        (VIEWPOINT, {"figures": ["A", "A"]}, "each value once"),
        (VIEWPOINT, {"figures": []}, "at least 1"),
        (INTERACTION, {"contour_contrasts": [0.5, 0.5]}, "each value once"),
    ],
)
def test_an_impossible_design_is_refused_with_cause_and_limit(paradigm, settings, message):
    with pytest.raises(ValueError, match=message):
        paradigm.design_type(**settings)


def test_practice_goes_evenly_round_the_circle():
    practice = LIGHT.training_conditions(LIGHT.design_type(), 8, np.random.default_rng(0))
    assert set(np.diff(sorted(trial["orientation_deg"] for trial in practice))) == {45}


@pytest.mark.parametrize(
    ("paradigm", "repeats", "expected"),
    [
        (LIGHT, 80, {"light_bias_deg": 25, "light_sd_deg": 40}),
        (VIEWPOINT, 20, {"viewpoint_sd_deg": 30}),
        (INTERACTION, 40, {"light_bias_deg": 10, "light_sd_deg": 40, "viewpoint_sd_deg": 80}),
    ],
)
def test_the_model_subject_has_the_chapters_priors(paradigm, repeats, expected):
    design = paradigm.design_type(repeats=repeats)
    stimuli = list(stimuli_of(paradigm, design, 2))
    (found,) = fit(paradigm, stimuli, model_answers(paradigm, design, stimuli))
    values = {name: found.estimates[name].value for name in expected}
    assert values == pytest.approx(expected, rel=0.12, abs=4)


def test_the_map_model_always_gives_the_more_probable_reading():
    design = LIGHT.design_type(decision_rule="MAP")
    stimuli = list(stimuli_of(LIGHT, design))
    for stimulus, answer in zip(stimuli, model_answers(LIGHT, design, stimuli), strict=True):
        lit_from_above_left = np.cos(np.radians(stimulus.conditions["orientation_deg"] - 25))
        assert answer.choice == ("narrow" if lit_from_above_left > 0 else "wide")


def test_simulated_subjects_differ_and_hesitate_near_a_tie():
    design, rng = LIGHT.design_type(), np.random.default_rng(0)
    stimuli = list(stimuli_of(LIGHT, design))
    subjects = [LIGHT.simulate(design, stimuli, rng) for _ in range(30)]
    fits = [fit(LIGHT, stimuli, [answer for answer, _ in subject])[0] for subject in subjects]
    biases = [found.estimates["light_bias_deg"].value for found in fits]
    assert np.mean(biases) == pytest.approx(25, abs=6)
    assert 7 < np.std(biases) < 16

    rt_ms = np.mean([[rt for _, rt in subject] for subject in subjects], axis=0)
    orientation = np.array([stimulus.conditions["orientation_deg"] for stimulus in stimuli])
    assert rt_ms[orientation == 120].mean() > rt_ms[orientation == 30].mean() + 50


def test_simulated_subjects_lean_more_on_a_prior_when_its_cue_has_more_contrast():
    design, rng = INTERACTION.presets[1].design, np.random.default_rng(0)
    stimuli = list(stimuli_of(INTERACTION, design)) * 20
    answers = [answer for answer, _ in INTERACTION.simulate(design, stimuli, rng)]
    fits = fit(INTERACTION, stimuli, answers)
    following = [each for each in INTERACTION.fitted_model.parameters if each.plotted_against]
    assert len(following) == 2
    for parameter in following:
        low, high = (
            [
                found.estimates[parameter.name].value
                for found in fits
                if found.condition[parameter.plotted_against] == contrast
            ]
            for contrast in (0.2, 0.8)
        )
        assert min(low) > max(high)


def test_the_description_follows_the_settings():
    design = VIEWPOINT.design_type(
        figures=["C"], orientation_step_deg=30, image_ms=250, mask_ms=0, decision_rule="MAP"
    )
    text = VIEWPOINT.describe(design)
    for phrase in ("120° (figure C)", "12 orientations", "4 times", "250 ms", "(MAP)"):
        assert phrase in text
    # The Methods give the counts of the session in a sentence of their own.
    for phrase in ("mask", "48", "block", "practice", "feedback"):
        assert phrase not in text


@each_paradigm
def test_the_instructions_show_a_trials_figure_unnamed_and_say_which_key_is_which(paradigm):
    design, texts = paradigm.presets[-1].design, paradigm.texts
    example, *readings = paradigm.illustrations(design)
    trial = next(stimuli_of(paradigm, paradigm.presets[0].design)).geometry
    greys = [
        np.percentile(each, [1, 50, 99]) for each in (example.image, paradigm.draw(trial, 512))
    ]
    assert greys[0] == pytest.approx(greys[1], abs=5)
    assert not any(choice in texts[example.caption_key].lower() for choice in paradigm.choices)
    assert [each.caption_key for each in readings] == [f"caption_{c}" for c in paradigm.choices]
    first, second = (texts[f"choice_{choice}"] for choice in paradigm.choices)
    assert f"left arrow key ({{first}}) for {first}" in texts["keys"]
    assert f"right arrow key ({{second}}) for {second}" in texts["keys"]


@each_paradigm
def test_the_manual_names_every_field_and_parameter(paradigm):
    manual = (Path(__file__).parents[3] / "docs" / "bayesian-observers.md").read_text("utf-8")
    parameters = [parameter.name for parameter in paradigm.fitted_model.parameters]
    for name in [
        *(paradigm.design_type.model_fields.keys() - Design.model_fields.keys()),
        *parameters,
    ]:
        assert f"`{name}`" in manual
