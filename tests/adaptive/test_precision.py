"""Seeded subjects with known thresholds. `benchmarks.adaptive_precision` has many more."""

import numpy as np
import pytest

from tests.support.adaptive import recover
from visavis.analysis.own_criteria import criteria_follow_tracks

ADAPTIVE = "alignments-adaptive"


def test_60_adaptive_trials_are_as_good_as_the_papers_126():
    adaptive, fixed = recover(ADAPTIVE, 250), recover("alignments-200", 1000)
    assert (adaptive.mean_trials, fixed.mean_trials, adaptive.fitted_share) == (60, 126, 1)
    assert adaptive.rmse < 1.15 * fixed.rmse
    assert 0.92 <= adaptive.coverage <= 0.995


def test_a_staircases_intervals_cover_too():
    found = recover(ADAPTIVE, 200, "places", adaptive_method="staircase")
    assert 0.92 <= found.coverage <= 0.995
    assert found.fitted_share > 0.9


@pytest.mark.parametrize(("mean", "subjects"), [(-99, 100), (99, 20)], ids=["guess", "know"])
def test_those_beyond_the_pool_get_no_threshold(mean, subjects):
    assert recover(ADAPTIVE, subjects, "places", mean=mean).fitted_share < 0.05


@pytest.mark.parametrize("drift", [0, 0.05])
def test_levels_that_follow_the_false_alarms_do_not_pass_for_a_moving_criterion(drift):
    rng, x = np.random.default_rng(0), np.zeros((300, 41))
    said_yes = np.empty((300, 40), np.bool_)
    for trial in range(40):
        said_yes[:, trial] = rng.random(300) < 0.3 + drift * x[:, trial]
        x[:, trial + 1] = 0.8 * x[:, trial] + said_yes[:, trial] - 0.3 + rng.normal(0, 0.5, 300)
    found = criteria_follow_tracks(np.repeat(range(300), 40), x[:, :-1].ravel(), said_yes.ravel())
    assert found == bool(drift)
