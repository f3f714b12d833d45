import numpy as np
import pytest
from scipy.special import expit

from visavis.analysis.psychometric import fit_psychometric

X = np.linspace(-10, 4, 63)


def rate(threshold, scale=1.0, guess=0.03, lapse=0.02):
    return guess + (1 - guess - lapse) * expit((threshold - X) / scale)


def test_intervals_cover_the_true_thresholds():
    rng = np.random.default_rng(0)
    truth = rng.uniform(-3, 1, 400)
    counts = np.full((400, len(X)), 2.0)
    fits = fit_psychometric(X, rng.binomial(2, rate(truth[:, None])), counts, guess=0.03)
    assert (
        0.92
        <= np.mean([fit.low <= true <= fit.high for fit, true in zip(fits, truth, strict=True)])
        <= 0.98
    )
    assert abs(np.mean([fit.threshold for fit in fits] - truth)) < 0.1


@pytest.mark.parametrize("guess", [0.25, None])
@pytest.mark.parametrize("direction", [1, -1])
def test_many_trials_recover_every_parameter(guess, direction):
    counts = np.full((1, len(X)), 20_000.0)
    (fit,) = fit_psychometric(direction * X, counts * rate(-2.3, 0.8, 0.25, 0.06), counts, guess)
    assert fit.rising == (direction < 0)
    assert fit.low < direction * -2.3 < fit.high < fit.low + 0.06
    assert (fit.scale, fit.guess, fit.lapse) == pytest.approx((0.8, 0.25, 0.06), rel=0.04)


def test_a_few_far_levels_do_not_move_the_threshold():
    hits, counts = np.round(2 * rate(0.5, 0.2))[None], np.full((1, len(X)), 2.0)
    (plain,) = fit_psychometric(X, hits, counts, 0.03)
    (stretched,) = fit_psychometric(np.append([-900, -500], X[2:]), hits, counts, 0.03)
    assert (stretched.low, stretched.high) == pytest.approx((plain.low, plain.high), abs=0.15)


def test_a_step_has_an_interval_and_a_flat_observer_has_no_threshold():
    hits = np.array([X < 0, X < 99, X < -99], dtype=float) * 2
    step, perfect, blind = fit_psychometric(X, hits, np.full(hits.shape, 2.0), guess=0.03)
    assert -0.5 < step.low < step.high < 0.5
    assert [fit.in_range for fit in (step, perfect, blind)] == [True, False, False]
