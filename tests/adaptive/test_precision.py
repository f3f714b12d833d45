"""Seeded subjects with known thresholds. `benchmarks.adaptive_precision` has many more."""

import pytest

from tests.support.adaptive import recover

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
