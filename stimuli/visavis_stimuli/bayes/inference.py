"""Bayes' theorem and the decision rules. States of the world run along the last axis."""

from collections.abc import Callable

import numpy as np

from visavis_stimuli.array_types import Floats, Indices

Gain = Callable[[Floats, Floats], Floats]
"""What an action earns in a state, given arrays of actions and of states that broadcast."""


def normalise(log_weight: Floats) -> Floats:
    """Probabilities in proportion to the weights, however small all of them are."""
    weight: Floats = np.exp(log_weight - log_weight.max(axis=-1, keepdims=True))
    weight /= weight.sum(axis=-1, keepdims=True)
    return weight


def posterior(log_likelihood: Floats, log_prior: Floats) -> Floats:
    """Equation 1.3. Neither factor has to be normalised."""
    return normalise(log_likelihood + log_prior)


def maximum_likelihood(likelihood: Floats) -> Indices:
    return np.asarray(likelihood.argmax(axis=-1))


def maximum_a_posteriori(belief: Floats) -> Indices:
    return np.asarray(belief.argmax(axis=-1))


def match_probability(belief: Floats, rng: np.random.Generator) -> Indices:
    """The chapter's non-committing rule: each state is chosen as often as it is believed."""
    draw = rng.random((*belief.shape[:-1], 1))
    return np.asarray((belief.cumsum(axis=-1)[..., :-1] <= draw).sum(axis=-1))


def posterior_mean(states: Floats, belief: Floats) -> float:
    return float(belief @ states)


def expected_gain(actions: Floats, states: Floats, belief: Floats, gain: Gain) -> Floats:
    """Equation 1.5, for each action."""
    possible = belief > 0
    return gain(actions[:, None], states[None, possible]) @ belief[possible]


def best_action(actions: Floats, gains: Floats, preferred: float) -> int:
    """The index of the highest expected gain; among equals, of the action nearest `preferred`."""
    tied = np.flatnonzero(gains >= gains.max() - 1e-12 * np.abs(gains).max())
    return int(tied[np.abs(actions[tied] - preferred).argmin()])
