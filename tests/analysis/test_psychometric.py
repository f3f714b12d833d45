from dataclasses import astuple

import numpy as np
import pytest
from scipy.special import expit

from visavis.analysis.psychometric import Psychometric
from visavis.analysis.psychometric_fits import fit_psychometric

X = np.linspace(-10, 4, 63)


def rate(threshold, scale=1.0, guess=0.03, lapse=0.02):
    return guess + (1 - guess - lapse) * expit((threshold - X) / scale)


def fit(hits, trials=2, guess=0.03, x=X):
    """`hits` has a row for each observer; `x` and `guess` may have one too."""
    hits = np.atleast_2d(hits)
    observer = np.indices(hits.shape)[0].ravel()
    guess = None if guess is None else np.broadcast_to(guess, len(hits))
    x = np.broadcast_to(x, hits.shape).ravel()
    return fit_psychometric(observer, x, hits.ravel(), np.full(hits.size, trials), guess)


def test_thresholds_have_no_bias():
    rng = np.random.default_rng(0)
    truth = rng.uniform(-3, 1, 400)
    fits = fit(rng.binomial(2, rate(truth[:, None])))
    assert abs(np.mean([each.threshold for each in fits] - truth)) < 0.1


@pytest.mark.parametrize("guess", [0.25, None])
@pytest.mark.parametrize("direction", [1, -1])
def test_many_trials_recover_every_parameter(guess, direction):
    (found,) = fit(20_000 * rate(-2.3, 0.8, 0.25, 0.06), 20_000, guess, direction * X)
    assert found.rising == (direction < 0)
    assert found.low < direction * -2.3 < found.high < found.low + 0.06
    assert (found.scale, found.guess, found.lapse) == pytest.approx((0.8, 0.25, 0.06), rel=0.04)


def test_a_few_far_levels_do_not_move_the_threshold():
    hits = np.round(2 * rate(0.5, 0.2))
    (plain,), (stretched,) = fit(hits), fit(hits, x=np.append([-900, -500], X[2:]))
    assert (stretched.low, stretched.high) == pytest.approx((plain.low, plain.high), abs=0.15)


def test_a_step_has_an_interval_and_others_have_a_reason():
    step, *others = fit(2 * np.array([X < 0, X < 99, X < -99, rate(5.5, 2)]))
    assert -0.5 < step.low < step.high < 0.5
    assert [each.reason for each in others] == [
        "no reliable change with the level",
        "not reliably above chance",
        "not within the tested range",
    ]
    assert fit([2, 0], x=[0, 1])[0].reason == "fewer than three levels"


@pytest.mark.parametrize(("guess", "flat_rate"), [(None, 0.5), (0.5, 0.5), (0.03, 0.5)])
def test_answers_that_ignore_the_level_give_no_threshold(guess, flat_rate):
    hits = np.random.default_rng(0).binomial(2, flat_rate, (300, len(X)))
    assert sum(isinstance(each, Psychometric) for each in fit(hits, guess=guess)) <= 6


def test_a_fit_does_not_depend_on_the_other_observers():
    hits = np.random.default_rng(0).binomial(2, [rate(-1), rate(-3, guess=0.3), 1 - rate(0)])
    x, guess = np.array([X, 5 * X + 40, X]), [0.03, 0.3, 0.01]
    for at, together in enumerate(fit(hits, guess=guess, x=x)):
        (alone,) = fit(hits[at], guess=guess[at], x=x[at])
        assert astuple(together)[:10] == pytest.approx(astuple(alone)[:10], rel=1e-4)
