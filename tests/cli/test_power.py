"""Power by simulation: its answers, its assumptions, and what it refuses."""

import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from tests.support import materials
from tests.support.error_rates import REFERENCE
from visavis.cli import main
from visavis.power.assumptions import Source
from visavis.power.request import PowerRequest
from visavis.power.runs import draw_study, simulate_run
from visavis.power.simulation import Simulation
from visavis.results.reading.files import datasets_for_analysis
from visavis.studies.definition import from_preset

SMALL = """name = "small"
title = "Small"
paradigm = "alignments"
[design]
elements = 100
repeats = [2]
"""


@pytest.fixture(autouse=True)
def few_sequences(monkeypatch):
    monkeypatch.setattr("visavis.power.stock._SEQUENCES", 2)


def simulation_of(preset, pilots=None, **asked):
    return Simulation(from_preset(preset).experiment, PowerRequest(**asked), pilots)


def power(*arguments):
    return CliRunner().invoke(main, ["power", *map(str, arguments)])


def test_more_subjects_have_more_power_and_precision(tmp_path):
    (file := tmp_path / "small.toml").write_text(SMALL)
    result = power(file, "--subjects", "12,2", "--effect", 0.5, "--runs", 12, "--json")
    found = json.loads(result.stdout)
    few, many = found["power"]
    assert (found["condition"], few["subjects"], many["subjects"]) == ("n", 2, 12)
    assert few["power"] < 0.6 < many["power"]
    assert few["threshold_half_width"] > many["threshold_half_width"]
    assert found["assumptions"][0] == {"name": "effect", "value": 0.5, "source": "stated"}


@pytest.mark.parametrize("preset", ["alignments-100", "alignments-yes-no"])
def test_pilots_give_back_the_numbers_that_they_were_drawn_from(preset):
    truth = {"threshold": -1.5, "slope": -1.1, "subject_sd": 0.9, "stimulus_sd": 0.5}
    scenario = simulation_of(preset, subjects=[60], effect=0, effect_sd=0, **truth).scenarios[0]
    assumed = simulation_of(preset, draw_study(scenario, np.random.default_rng(1))).assumptions
    assert {name: assumed.values[name] for name in truth} == pytest.approx(truth, abs=0.25)
    assert {assumed.sources[name] for name in truth} == {Source.PILOTS}


@pytest.mark.parametrize(
    ("guesses", "source", "said"),
    [(False, Source.PILOTS, "only from 6 or more"), (True, Source.SIMULATOR, "not used")],
)
def test_two_pilots_give_no_sd_and_guessers_give_nothing(tmp_path, guesses, source, said):
    trials = REFERENCE[REFERENCE.subject < 2].rename(columns={"log10_nfa": "target_log10_nfa"})
    correct = trials.stimulus % 30 == 0 if guesses else trials.correct
    trials.assign(elements=200, correct=correct * 1).to_csv(tmp_path / "pilot.csv", index=False)
    (pilots,) = datasets_for_analysis([tmp_path / "pilot.csv"], None, print)
    assumed = simulation_of("alignments-100", pilots).assumptions
    assert (assumed.sources["slope"], assumed.sources["subject_sd"]) == (source, Source.TYPICAL)
    assert said in assumed.remark


def test_an_adaptive_session_keeps_near_the_threshold():
    (scenario,) = simulation_of("alignments-adaptive", subjects=[3], threshold=-4).scenarios
    trials = draw_study(scenario, np.random.default_rng(0)).trials
    assert trials.count_by_observer().tolist() == [60] * 3
    levels = trials.stimuli["target_log10_nfa"]
    assert abs(np.median(levels[trials.stimulus]) + 4) < 1.2 < abs(np.median(levels) + 4)
    assert simulate_run(scenario, 0) == simulate_run(scenario, 0)
    assert simulate_run(scenario, 0) != simulate_run(replace(scenario, seed=1), 0)


def test_a_study_of_images_plans_the_difference_between_two_levels(tmp_path):
    rows = [(f"{at}.png", "ab"[at % 2], ("cat", "dog")[at // 2 % 2]) for at in range(24)]
    files = {"trials.csv": materials.table("image,answer,kind", rows)} | materials.pngs(24)
    materials.write(tmp_path, files | {"study.toml": materials.study_file()})
    result = power(tmp_path / "study.toml", "--subjects", 12, "--effect", 4, "--runs", 10)
    said = " ".join(result.stdout.split())
    assert "4 log odds for kind dog against cat" in said
    assert " 12 1 10 100% " in said
    assert "threshold" not in said


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["light"], "has no threshold or test of a condition"),
        (["alignments-100", "--subjects", "6,many"], "subjects: each value must be a whole number"),
        (["alignments-100", "--subjects", "0"], "must be 1 or more"),
        (["alignments-100", "--sequences", "21"], "sequences: must be 20 or less"),
        (["alignments-100", "--effect", "nan"], "effect: must be a number"),
        (["alignments-100", "--condition", "colour"], "It has: n, jitter_deg."),
        (["alignments-100", "--x", "turn_deg"], "three or more levels"),
        (["alignments-100", "--rate", "0.5"], "no use for rate"),
    ],
)
def test_what_cannot_be_planned_is_refused_with_its_cause(arguments, said):
    result = power(*arguments)
    assert (result.exit_code, said in result.stderr) == (1, True), result.stderr
