import numpy as np
import pytest
from scipy.stats import binomtest, ttest_1samp

from visavis.analysis.curves import make_levels, model_curve, rate_curve, rt_curve
from visavis.analysis.trials import Trials, pooled_trials, renumbered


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


def test_two_subjects_have_the_papers_bars_and_no_others():
    trials = trials_of([[1, 1, 0, 1], [1, 0, 0, 0]], [[1, 2, 3, 4], [5, 6, 7, 8]])
    for curve in (rate_curve, rt_curve):
        assert np.isnan(curve(trials, one_level(trials), "nested").low).all()
        assert np.isfinite(curve(trials, one_level(trials), "paper").low).all()


def test_many_trials_give_students_interval_over_subjects():
    rates = np.array([0.48, 0.5, 0.53, 0.46, 0.51, 0.52])
    trials = trials_of(np.arange(10_000) < 10_000 * rates[:, None])
    points = rate_curve(trials, one_level(trials), "nested")
    expected = ttest_1samp(rates, 0).confidence_interval()
    assert (points.low[0], points.high[0]) == pytest.approx(expected, abs=1e-4)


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


def test_pooling_keeps_observers_and_stimuli_apart():
    pooled = pooled_trials(
        {"a": trials_of([[1, 1], [0, 1]], models=1), "b": trials_of([[0], [1]], models=1)}
    )
    assert pooled.observers == ["a o0", "a o1", "b o0", "b o1"]
    assert pooled.count_by_observer(pooled.outcome).tolist() == [2, 1, 0, 1]
    assert pooled.count_by_stimulus().tolist() == [2, 2, 2]


@pytest.mark.parametrize("codes", [[], [3, 0, 3, 7, 0], [10**12, 5, 10**12]])
def test_codes_are_renumbered_as_by_sorting(codes):
    codes = np.array(codes, np.intp)
    expected = np.unique(codes, return_inverse=True)
    assert [each.tolist() for each in renumbered(codes)] == [each.tolist() for each in expected]
