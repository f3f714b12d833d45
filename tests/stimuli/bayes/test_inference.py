import numpy as np
import pytest

from visavis_stimuli.bayes import inference
from visavis_stimuli.bayes.gains import named_gain

STATES = np.array([0.0, 1.0, 2.0, 3.0, 10.0])
BELIEF = np.array([0.35, 0.1, 0.15, 0.1, 0.3])


def test_posterior_follows_bayes_theorem_even_where_the_product_underflows():
    log_likelihood, log_prior = np.log([0.9, 0.1]), np.log([0.25, 0.75])
    assert inference.posterior(log_likelihood - 1e4, log_prior) == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize(
    ("gain", "action"),
    [
        (named_gain("within", tolerance_deg=0.01), 0),
        (named_gain("absolute"), 2),
        (named_gain("squared"), 3.7),
    ],
    ids=["mode", "median", "mean"],
)
def test_each_gain_leads_to_its_textbook_estimate(gain, action):
    actions = np.arange(101) / 10
    gains = inference.expected_gain(actions, STATES, BELIEF, gain)
    assert actions[inference.best_action(actions, gains, preferred=5)] == action


def test_probability_matching_picks_each_state_as_often_as_it_is_believed():
    picks = inference.match_probability(np.tile(BELIEF, (50_000, 1)), np.random.default_rng(0))
    assert np.bincount(picks) / len(picks) == pytest.approx(BELIEF, abs=0.007)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "cubic"}, "within, squared, absolute"),
        ({"tolerance_deg": 0}, "tolerance"),
        ({"win": -60}, "must exceed the loss"),
        ({"loss": float("nan")}, "finite"),
    ],
)
def test_a_senseless_gain_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        named_gain(**arguments)
