import numpy as np
import pytest
from scipy.stats import binomtest

from visavis.analysis.curves import make_levels, model_curve, rate_curve, rt_curve
from visavis.analysis.trials import Trials, pool


def trials_of(outcomes, rt_ms=None, models=0):
    outcomes = np.array(outcomes, dtype=bool)
    observers, stimuli = outcomes.shape
    observer, stimulus = np.indices(outcomes.shape).reshape(2, -1)
    rt_ms = np.full(outcomes.size, np.nan) if rt_ms is None else np.ravel(rt_ms).astype(float)
    names = [f"o{at}" for at in range(observers)]
    is_model = np.arange(observers) < models
    return Trials(
        names,
        is_model,
        {"stimulus": np.arange(stimuli)},
        observer,
        stimulus,
        outcomes.ravel(),
        rt_ms,
    )


def one_level(trials):
    return make_levels(np.zeros(trials.stimulus_count), trials.count_by_stimulus())


def test_one_observer_gets_wilsons_interval():
    trials = trials_of([[1] * 17 + [0] * 7])
    points = rate_curve(trials, one_level(trials), "nested")
    expected = binomtest(17, 24).proportion_ci(method="wilson")
    assert (points.low[0], points.high[0]) == pytest.approx(expected)


@pytest.mark.parametrize("outcome", [0, 1])
def test_bars_have_width_at_the_ends_and_stay_within_them(outcome):
    trials = trials_of(np.full((8, 24), outcome))
    points = rate_curve(trials, one_level(trials), "nested")
    assert 0 <= points.low[0] < points.high[0] <= 1
    assert points.mean[0] == outcome


def test_the_papers_bars():
    outcomes, rt_ms = [[1, 1, 0], [1, 0, 1]], [[1000, 2000, 6000], [1500, 900, 3000]]
    trials = trials_of(outcomes, rt_ms)
    for curve, values in ((rate_curve, np.ravel(outcomes)), (rt_curve, np.ravel(rt_ms) / 1000)):
        points = curve(trials, one_level(trials), "paper")
        half = 2 * values.std(ddof=1) / np.sqrt(6)
        assert (points.low[0], points.high[0]) == pytest.approx(
            (values.mean() - half, values.mean() + half)
        )


def test_nested_bars_cover_the_population_when_subjects_differ_and_the_papers_do_not():
    rng = np.random.default_rng(0)
    covered = {"nested": [], "paper": []}
    for _ in range(200):
        trials = trials_of(rng.random((10, 24)) < rng.beta(3, 2, (10, 1)))
        for bars, hits in covered.items():
            points = rate_curve(trials, one_level(trials), bars)
            hits.append(points.low[0] <= 0.6 <= points.high[0])
    assert np.mean(covered["nested"]) >= 0.91
    assert np.mean(covered["paper"]) < 0.8


def test_bins_hold_equal_numbers_of_trials():
    values = np.random.default_rng(0).normal(size=200)
    showings = np.repeat([1.0, 4.0], 100)
    levels = make_levels(values, showings, bins=10)
    assert np.abs(np.bincount(levels.of_stimulus, showings) - 50).max() <= 4
    assert (np.diff(levels.x) > 0).all()


def test_the_model_is_scored_on_what_subjects_saw():
    model = trials_of([[1, 0, 0]], models=1)
    points = model_curve(model, np.array([3.0, 1.0, 0.0]), one_level(model), "nested")
    assert (points.mean[0], points.trials[0]) == (0.75, 2)


def test_pooling_keeps_subjects_and_stimuli_apart_and_merges_models():
    pooled = pool(
        {"a": trials_of([[1, 1], [0, 1]], models=1), "b": trials_of([[0], [1]], models=1)}
    )
    assert pooled.observers == ["model", "a o1", "b o1"]
    assert pooled.count_by_observer(pooled.outcome).tolist() == [2, 1, 1]
    assert pooled.count_by_stimulus().tolist() == [2, 2, 2]
