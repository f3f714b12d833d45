"""How often a short session of two choices is flagged, when either end may be the easy one."""

import numpy as np
from scipy.special import expit

from tests.support.adaptive import experiment_of
from visavis.sessions.conduct import Conduct


def share_at_chance(threshold, repeats, runs):
    """Of six levels from 0 to 1. With an infinite threshold, the subject guesses."""
    rng, level = np.random.default_rng(0), np.repeat(np.linspace(0, 1, 6), repeats)
    experiment, answer = experiment_of("field-1993"), np.arange(len(level), dtype=np.int8) % 2
    conditions, blank = {experiment.paradigm.difficulty_column: level}, np.zeros(len(level))
    flagged = []
    for _ in range(runs):
        correct = rng.random(len(level)) < 0.5 + 0.48 * expit((level - threshold) / 0.1)
        response = np.where(correct, answer, 1 - answer)
        answers = answer, blank, response, blank, correct, blank, blank
        flagged.append(Conduct(experiment, conditions, blank > 0, *answers, False).is_at_chance)
    return np.mean(flagged)
