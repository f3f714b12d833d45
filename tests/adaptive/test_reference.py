"""The same choices as questplus and PsychoPy, whose runs are in the data folder."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.support.adaptive import reference_rates
from visavis.adaptive.psi import Psi
from visavis.adaptive.staircase import Staircase

DATA = Path(__file__).parents[1] / "data"
QUESTPLUS = json.loads((DATA / "questplus.json").read_text())["cases"]
STAIRCASES = json.loads((DATA / "staircase.json").read_text())["cases"]


@pytest.mark.parametrize("case", QUESTPLUS, ids=lambda case: case["entropy_over"])
def test_psi_chooses_the_levels_that_questplus_does(case):
    rates = reference_rates(case)
    # QUEST+ is the case in which every cell counts as a threshold of its own.
    cells = (-1, 1) if case["entropy_over"] == "joint" else (len(case["thresholds"]), -1)
    psi = Psi(rates.reshape(len(rates), *cells))
    hits, misses = np.zeros((2, len(rates)))
    chosen = []
    for correct in case["correct"]:
        chosen.append(int(psi.information(psi.posterior(hits, misses)).argmax()))
        (hits if correct else misses)[chosen[-1]] += 1
    assert chosen == case["chosen_index"]
    masses = psi.posterior(hits, misses).reshape(len(case["thresholds"]), -1).sum(axis=1)
    mean = masses @ case["thresholds"]
    assert mean == pytest.approx(case["posterior_mean"]["threshold"], abs=1e-8)


@pytest.mark.parametrize("case", STAIRCASES, ids=lambda case: f"{case['down']}-down")
def test_the_staircase_takes_the_steps_that_psychopy_does(case):
    staircase = Staircase(case["down"], case["steps"], hurries=case["initial_rule"])
    levels = [case["start"]]
    for move in staircase.moves(case["correct"]):
        levels.append(min(max(levels[-1] + move, case["min"]), case["max"]))
    assert levels[:-1] == case["levels"]
