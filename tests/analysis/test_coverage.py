"""A quick look at each kind of 95% interval. benchmarks/coverage.py takes the long one."""

from functools import partial
from itertools import product

import numpy as np
import pytest

from tests.support import coverage, detection_coverage
from visavis.analysis.curves import observer_rates
from visavis.analysis.intervals import mean_count_interval
from visavis.analysis.trials import Trials


@pytest.fixture(scope="session")
def population():
    return coverage.alignment_population(variants=6)


@pytest.mark.parametrize(
    ("check", "subjects", "runs"),
    [
        (coverage.rate_bars, 1, 200),
        (coverage.rate_bars, 3, 200),
        (coverage.rate_bars, 12, 200),
        (coverage.overall_rate, 3, 500),
        (coverage.rt_bars, 1, 200),
        (coverage.rt_bars, 3, 500),
        (coverage.model_bars, 1, 300),
        (coverage.overall_model_rate, 1, 500),
        (coverage.own_rates, 12, 100),
        (coverage.own_thresholds, 12, 60),
        (coverage.mean_threshold, 3, 300),
        (coverage.kappas, 3, 150),
    ],
)
def test_intervals_hold_the_truth(population, check, subjects, runs):
    assert 0.92 <= np.nanmean(coverage.repeat(check, population, subjects, runs)) <= 0.995


def test_a_rate_near_a_half_is_known_better_when_the_design_makes_it_so():
    """Plain Wilson's intervals held the truth in over 99.5% of these runs."""
    held = coverage.repeat(coverage.own_rates, coverage.light_population(), 12, 100)
    assert 0.92 <= held.mean() <= 0.98


def test_counts_in_rare_clusters():
    rng = np.random.default_rng(0)
    counts = rng.geometric(0.5, (500, 1000)) * (rng.random((500, 1000)) < 0.02)
    _, low, high = np.transpose([mean_count_interval(each) for each in counts])
    assert 0.92 <= np.nanmean(coverage.holds(low, high, 0.04)) <= 0.995
    assert np.isnan(mean_count_interval(np.zeros(1000)).high)


@pytest.mark.parametrize("pictures", [1, 2, 4])
@pytest.mark.parametrize(("own", "overall"), [*product([True, False], repeat=2)])
def test_intervals_of_d_prime_and_bias_hold_the_truth(pictures, own, overall):
    check = partial(detection_coverage.indices, own=own, overall=overall)
    held = detection_coverage.repeat(check, detection_coverage.Population(pictures), 6, 300)
    assert 0.92 <= np.nanmean(held) <= 0.995


@pytest.mark.parametrize("shape", ["saturating", "own criteria"])
def test_intervals_of_a_yes_no_threshold_hold_the_truth(shape):
    own, _ = detection_coverage.yes_no_intervals(shape, 6, 100)
    assert 0.92 <= np.nanmean(own) <= 0.995


def test_a_model_that_errs_in_one_small_cell_only():
    """Cells of all hits or all misses once passed for free of noise, and 74% were covered."""
    rng, condition = np.random.default_rng(0), np.tile(np.repeat(range(6), [4] * 5 + [1]), 4)
    for rates in ([1, 1, 1, 1, 1, 0.3], [1, 1, 1, 0.98, 0.9, 0.1]):
        rate = np.take(rates, condition)
        outcome = rng.random((500, len(rate))) < rate
        runs = Trials(
            [""] * 500,
            np.ones(500, bool),
            {"stimulus": condition},
            *np.indices(outcome.shape).reshape(2, -1),
            outcome.ravel(),
            np.full(outcome.size, np.nan),
        )
        _, low, high = observer_rates(runs, condition)
        assert coverage.holds(low, high, rate.mean()).mean() >= 0.92
