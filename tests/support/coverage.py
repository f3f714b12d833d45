"""Simulated populations whose true values are known, and whether each interval holds them.

Every check runs one experiment and returns, for each interval, 1 if it holds the truth, 0 if it
does not, and NaN if it is not shown.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from tests.support.models import model_outcomes
from visavis.analysis.agreement import Answers
from visavis.analysis.consistency import consistency
from visavis.analysis.curves import make_levels, model_curve, observer_rates, rate_curve, rt_curve
from visavis.analysis.mean_threshold import mean_of_one_study
from visavis.analysis.psychometric import Psychometric
from visavis.analysis.psychometric_fits import fit_psychometric
from visavis.analysis.trials import Trials, group_codes
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.paradigm import PARADIGM

PEOPLE = 1000


@dataclass(frozen=True, eq=False)
class Population:
    """A sequence has places, and each place is filled by one of several variants."""

    rate: np.ndarray
    """People × places × variants."""
    mean_rt_ms: np.ndarray
    model: np.ndarray
    """Places × variants: the chance of the model's outcome."""
    level: np.ndarray
    condition: np.ndarray
    log10_nfa: np.ndarray | None = None
    threshold: np.ndarray | None = None
    chance: float | None = None

    @cached_property
    def kappas(self):
        """Over all stimuli: the mean between people, the mean with the model, their difference."""
        rates = np.vstack([self.model.ravel(), self.rate.reshape(PEOPLE, -1)])
        mean = rates.mean(axis=1)
        kappa = 2 * np.cov(rates, bias=True) / (mean + mean[:, None] - 2 * np.outer(mean, mean))
        between, with_model = kappa[1:, 1:][np.triu_indices(PEOPLE, 1)].mean(), kappa[0, 1:].mean()
        return np.array([between, with_model, with_model - between])


def alignment_population(variants, threshold_sd=0.9, mean_threshold=0.5):
    """The paper's design with real arrays and the real detector. People differ in everything."""
    rng, design = np.random.default_rng(0), AlignmentDesign()
    places = PARADIGM.test_conditions(design)
    log10_nfa, model = np.empty((2, len(places), variants))
    for at in np.ndindex(model.shape):
        stimulus = PARADIGM.make_stimulus(design, places[at[0]], rng)
        log10_nfa[at] = stimulus.conditions["target_log10_nfa"]
        (model[at],) = model_outcomes(PARADIGM, design, [stimulus])
    n, jitter_deg = (np.array([each[name] for each in places]) for name in ("n", "jitter_deg"))
    each_person = (PEOPLE, 1, 1)
    threshold = rng.normal(mean_threshold, threshold_sd, each_person)
    slope = 0.75 * rng.lognormal(0, 0.2, each_person)
    salience = slope * (threshold - log10_nfa) + rng.normal(0, 0.9, model.shape)
    chance = n[:, None] / design.elements
    rate = chance + (1 - chance - rng.uniform(0, 0.05, each_person)) * expit(salience)
    mean_rt_ms = 9000 * rng.lognormal(0, 0.3, each_person) * (0.3 + expit(-salience))
    condition = group_codes([n, jitter_deg], len(places))
    return Population(
        rate, mean_rt_ms, model, jitter_deg, condition, log10_nfa, threshold.ravel(), chance.mean()
    )


def light_population():
    """Twelve orientations, twenty times each. People differ in their bias and its strength."""
    rng, each_person = np.random.default_rng(0), (PEOPLE, 1, 1)
    condition = np.arange(240) % 12
    angle = np.radians(30 * condition)[:, None]
    bias = np.radians(rng.normal(25, 15, each_person))
    belief = 3 * rng.lognormal(0, 0.4, each_person) * np.cos(angle - bias)
    rate = 0.01 + 0.98 * expit(belief + rng.normal(0, 0.3, each_person))
    mean_rt_ms = 700 * rng.lognormal(0, 0.2, each_person) * (1 + 2 * rate * (1 - rate))
    model = expit(3 * np.cos(angle - np.radians(25)))
    return Population(rate, mean_rt_ms, model, 30.0 * condition, condition)


class Experiment:
    """New people, on a new sequence or on the one that has this variant in every place."""

    def __init__(self, population, subjects, rng, variant=None):
        self.population, self.rng = population, rng
        self.people = rng.integers(PEOPLE, size=subjects)
        places, variants = population.model.shape
        chosen = rng.integers(variants, size=places) if variant is None else [variant] * places
        self.shown = np.arange(places), np.array(chosen)
        own = (self.people[:, None], *self.shown)
        rates = np.vstack([population.rate[own], population.model[self.shown]])
        outcome = rng.random(rates.shape) < rates
        rt_ms = np.full(rates.shape, np.nan)
        rt_ms[:-1] = population.mean_rt_ms[own] * rng.lognormal(-0.08, 0.4, (subjects, places))
        self.trials = Trials(
            [*map(str, range(subjects)), "model"],
            np.arange(subjects + 1) == subjects,
            {"stimulus": np.arange(places)},
            *np.indices(rates.shape).reshape(2, -1),
            outcome.ravel(),
            rt_ms.ravel(),
        )

    def levels(self, overall):
        level = self.population.level
        return make_levels(level * (not overall), np.ones(len(level)))

    def true_means(self, values, levels):
        """One subject's own, on any stimuli; else the population's, on the stimuli shown."""
        if len(self.people) == 1:
            return _by_level(values[self.people[0]].mean(axis=1), levels)
        return _by_level(values[(slice(None), *self.shown)].mean(axis=0), levels)

    @cached_property
    def fits(self):
        trials, population = self.trials.of_subjects(), self.population
        x = population.log10_nfa[self.shown][trials.stimulus]
        guess = np.full(len(self.people), population.chance)
        return fit_psychometric(trials.observer, x, trials.outcome, np.ones(len(x)), guess)


def rate_bars(run, overall=False):
    levels = run.levels(overall)
    points = rate_curve(run.trials.of_subjects(), levels, "nested", run.population.condition)
    return holds(points.low, points.high, run.true_means(run.population.rate, levels))


def overall_rate(run):
    return rate_bars(run, overall=True)


def rt_bars(run):
    levels = run.levels(overall=False)
    points = rt_curve(run.trials.of_subjects(), levels, "nested", run.population.condition)
    return holds(points.low, points.high, run.true_means(run.population.mean_rt_ms, levels) / 1000)


def model_bars(run, overall=False):
    levels, population = run.levels(overall), run.population
    showings = run.trials.of_subjects().count_by_stimulus()
    points = model_curve(run.trials.of_model(), showings, levels, "nested", population.condition)
    return holds(points.low, points.high, _by_level(population.model.mean(axis=1), levels))


def overall_model_rate(run):
    return model_bars(run, overall=True)


def own_rates(run):
    _, low, high = observer_rates(run.trials, run.population.condition)
    return holds(low[:-1], high[:-1], run.population.rate[run.people].mean(axis=(1, 2)))


def own_thresholds(run):
    ends = [(f.low, f.high) if isinstance(f, Psychometric) else (np.nan,) * 2 for f in run.fits]
    return holds(*np.transpose(ends), run.population.threshold[run.people])


def mean_threshold(run):
    """It is for the stimuli shown, so its truth is the mean of a crowd that took them."""
    variant = run.shown[1][0]
    run = Experiment(run.population, len(run.people), run.rng, variant)
    _, low, high = mean_of_one_study(dict(enumerate(run.fits)))
    return holds(np.array([low]), high, _crowd_threshold(run.population, variant))


@cache
def _crowd_threshold(population, variant):
    crowd = Experiment(population, PEOPLE // 2, np.random.default_rng(0), variant)
    return mean_of_one_study(dict(enumerate(crowd.fits))).value


def kappas(run, sequences=1):
    """Between subjects, with the model, and their difference."""
    shares = map(len, np.array_split(run.people, min(sequences, len(run.people))))
    parts = [Answers.of(Experiment(run.population, share, run.rng).trials) for share in shares]
    right = np.vstack(
        [block_diag(*(part.right[:-1] for part in parts)), np.hstack([p.right[-1] for p in parts])]
    )
    seen = np.vstack([block_diag(*(part.seen[:-1] for part in parts)), np.ones_like(right[-1])])
    subjects = len(run.people)
    found = consistency(Answers(seen, right), np.arange(subjects), np.array([subjects]))
    means = (found.between_subjects, *found.with_models, *found.differences)
    _, low, high = np.transpose([each.interval for each in means])
    return holds(low, high, run.population.kappas)


def holds(low, high, truth):
    return np.where(np.isnan(low), np.nan, (low <= truth) & (truth <= high))


def repeat(check, population, subjects, runs):
    """Runs × intervals."""
    rng = np.random.default_rng(subjects)
    return np.array([check(Experiment(population, subjects, rng)) for _ in range(runs)])


def _by_level(values, levels):
    return np.bincount(levels.of_stimulus, values) / np.bincount(levels.of_stimulus)
