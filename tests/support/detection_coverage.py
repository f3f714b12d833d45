"""As coverage.py, for signal detection: simulated observers whose true d′ and bias are known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, ndtr, ndtri

from tests.support.coverage import PEOPLE, holds
from visavis.analysis.detection import d_prime_from_rate, many_choices, two_choices, type2_auc
from visavis.analysis.mean_threshold import mean_of_one_study
from visavis.analysis.psychometric import Psychometric
from visavis.analysis.psychometric_fits import fit_yes_no, fit_yes_no_by_level

LEVEL_GAINS = np.array([0.1, 0.4, 0.7, 1, 1.4, 2])
TRIALS_A_LEVEL = 20
MEAN_THRESHOLD = -1


@dataclass(frozen=True, eq=False)
class Population:
    """People differ in sensitivity and in bias. The levels run from near chance to ceiling."""

    pictures: int
    """1 for yes/no, 2 for intervals, or more alternatives."""
    typical_d_prime: float = 1.5

    @cached_property
    def rates(self):
        """Signal and noise × people × levels. With many alternatives, both are of being right."""
        rng = np.random.default_rng(0)
        d_prime = self.typical_d_prime * rng.lognormal(0, 0.25, (PEOPLE, 1)) * LEVEL_GAINS
        if self.pictures > 2:
            grid = ndtr(np.linspace(-3, 5, 400))
            return np.array([np.interp(d_prime, d_prime_from_rate(grid, self.pictures), grid)] * 2)
        bias, half = rng.normal(0.1, 0.25, (PEOPLE, 1)), d_prime * np.sqrt(self.pictures) / 2
        return ndtr(np.array([half - bias, -half - bias]))

    def truths(self, rates):
        if self.pictures > 2:
            return [d_prime_from_rate(rates[0], self.pictures)]
        hit, false_alarm = ndtri(rates)
        return [(hit - false_alarm) / np.sqrt(self.pictures), -(hit + false_alarm) / 2]

    def estimates(self, events, trials):
        trials = np.full(events[0].shape, float(trials))
        if self.pictures > 2:
            return [many_choices(events.sum(axis=0), 2 * trials, self.pictures)]
        return two_choices(events[0], trials, events[1], trials, pictures=self.pictures)


def indices(population, subjects, rng, *, overall, own):
    """Whether the intervals of d′ and then of c hold the truth: each one's, or the mean's."""
    people, rates, trials = (
        rng.integers(PEOPLE, size=subjects),
        population.rates,
        TRIALS_A_LEVEL // 2,
    )
    events = rng.binomial(trials, rates[:, people])
    if overall:
        rates, events = rates.mean(axis=2, keepdims=True), events.sum(axis=2, keepdims=True)
        trials *= len(LEVEL_GAINS)
    found = population.estimates(events, trials)
    if own:
        truths = population.truths(rates[:, people])
        held = [
            holds(*each.own_intervals(), truth) for each, truth in zip(found, truths, strict=True)
        ]
    else:
        truths = [each.mean(axis=0) for each in population.truths(rates)]
        held = [holds(*each.mean()[1:], truth) for each, truth in zip(found, truths, strict=True)]
    return np.array(held)


def mean_auc(trials, subjects, rng):
    """Ratings from 1 to 4, which people tie more or less closely to being right."""
    insight = np.random.default_rng(0).uniform(0, 0.4, PEOPLE)
    ratings = np.arange(4)

    def law(sureness):
        return [1, 3, 3, 1] * sureness**ratings * (1 - sureness) ** (3 - ratings)

    wins = (np.sign(ratings[:, None] - ratings) + 1) / 2
    truth = (law(0.4 + insight[:, None]) @ wins @ law(0.4)).mean()
    correct = rng.random((subjects, trials)) < 0.75
    confidence = rng.binomial(3, 0.4 + rng.choice(insight, (subjects, 1)) * correct)
    subject = np.repeat(np.arange(subjects), trials)
    _, low, high = type2_auc(subject, (subjects, 1), correct.ravel(), confidence.ravel()).mean()
    return holds(low, high, truth)


def yes_no_thresholds(shape, subjects, rng):
    """Fits to 60 trials with a target and 60 without, and the levels at which d′ is truly 1.

    The shape "own criteria" has six levels, of which the hardest has a criterion lower by 1.5.
    """
    by_level = shape == "own criteria"
    x = np.repeat(np.linspace(-5, 2, 6), 10) if by_level else np.linspace(-8, 4, 60)
    truth = rng.normal(MEAN_THRESHOLD, 0.9, (subjects, 1))
    criterion = rng.normal(0.9, 0.3, (subjects, 1)) - by_level * 1.5 * (x - x.mean()) / np.ptp(x)
    rise = (truth - x) / 1.3
    d_prime = np.log2(1 + 2**rise) if shape == "growing" else 4 * expit(rise - np.log(3))
    hits, false_alarms = rng.random((2, *d_prime.shape)) < [
        0.99 * ndtr(d_prime - criterion),
        ndtr(-criterion),
    ]
    observer, level = np.repeat(np.arange(subjects), len(x)), np.tile(x, subjects)
    if by_level:
        said_yes, has_target = np.append(hits, false_alarms), np.repeat([True, False], hits.size)
        fits = fit_yes_no_by_level(np.tile(observer, 2), np.tile(level, 2), said_yes, has_target)
    else:
        noise = false_alarms.sum(axis=1), np.full(subjects, len(x))
        fits = fit_yes_no(observer, level, hits.ravel(), np.ones(hits.size), *noise)
    return fits, truth.ravel()


def yes_no_intervals(shape, subjects, runs):
    """Whether each subject's interval holds the truth, and each run's for the mean."""
    fits, truth = yes_no_thresholds(shape, runs * subjects, np.random.default_rng(subjects))
    ends = [(f.low, f.high) if isinstance(f, Psychometric) else (np.nan,) * 2 for f in fits]
    means = [mean_of_one_study(dict(enumerate(fits[run::runs]))) for run in range(runs)]
    return holds(*np.transpose(ends), truth), holds(*np.transpose(means)[1:], MEAN_THRESHOLD)


def repeat(check, population, subjects, runs):
    rng = np.random.default_rng(subjects)
    return np.array([check(population, subjects, rng) for _ in range(runs)])
