"""Simulated subjects in two conditions, for the intervals and tests of psychometric functions."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from visavis.analysis.function_differences import log_slopes_of, thresholds_of
from visavis.analysis.goodness import goodness_of_fit
from visavis.analysis.mean_threshold import counted, mean_of_one_study
from visavis.analysis.psychometric import Psychometric
from visavis.analysis.psychometric_fits import fit_equality, fit_psychometric, fit_yes_no

# Written apart from the product's. Each has a slope of 1 at its midpoint.
_SHAPES = {
    "logistic": lambda z: stats.logistic.cdf(4 * z),
    "normal": lambda z: stats.norm.cdf(np.sqrt(2 * np.pi) * z),
    "weibull": lambda z: stats.gumbel_l.cdf(2 * z / np.log(2) + np.log(np.log(2))),
}
EFFECT = 0.08


@dataclass(frozen=True)
class Design:
    """Levels run from 0 to 1. Subjects differ in threshold, slope, lapses and the effect."""

    family: str = "logistic"
    guess: float | None = 0.5
    """None where no answer is right."""
    levels: int = 7
    trials: int = 30
    rising: bool = True
    is_yes_no: bool = False
    """`guess` is then the false-alarm rate, from as many trials again."""
    thresholds: tuple[float, float] = (0.46, 0.09)
    """Their mean and SD."""
    width: float = 0.4
    """The median of one over the slope, as a share of the function's rise."""
    most_lapses: float = 0.05
    is_guess_known: bool = True


@dataclass(frozen=True)
class Fitted:
    thresholds: np.ndarray
    slopes: np.ndarray
    fits: list
    fit_p: np.ndarray


def simulate(design, thresholds, widths, rng, shape=None):
    """`shape` replaces the true sigmoid, so that the fitted one is wrong."""
    count, x = len(thresholds), np.linspace(0, 1, design.levels)
    lapse, floor = rng.uniform(0, design.most_lapses, (2, count, 1))
    floor = floor if design.guess is None else design.guess
    true_shape = shape or _SHAPES[design.family]

    def rate(level):
        step = true_shape((level - thresholds[:, None]) / widths[:, None])
        return floor + (1 - floor - lapse) * (step if design.rising else 1 - step)

    truth = thresholds
    if design.guess is None or design.is_yes_no:
        fine = np.linspace(-0.5, 1.5, 2001)
        height = stats.norm.cdf(stats.norm.ppf(design.guess) + 1) if design.is_yes_no else 0.5
        truth = fine[np.abs(rate(fine) - height).argmin(axis=1)]
    slopes = (rate(truth[:, None] + 1e-4) - rate(truth[:, None] - 1e-4))[:, 0] / 2e-4
    level = np.repeat(x, design.trials)
    outcome = rng.random((count, len(level))) < np.repeat(rate(x), design.trials, axis=1)
    observer = np.repeat(np.arange(count), len(level))
    table = observer, np.tile(level, count), outcome.ravel(), np.ones(outcome.size)
    if design.guess is None:
        fits = fit_equality(*table, design.family)
    elif design.is_yes_no:
        absent = np.full(count, len(level))
        fits = fit_yes_no(*table, rng.binomial(absent, design.guess), absent, design.family)
    else:
        known = np.full(count, design.guess) if design.is_guess_known else None
        fits = fit_psychometric(*table, known, design.family)
    functions = [fit if isinstance(fit, Psychometric) else None for fit in fits]
    predicted = np.concatenate([fit.rate(level) if fit else 0 * level for fit in functions])
    fit_p = goodness_of_fit(*table[:3], predicted).p
    return Fitted(truth, slopes, fits, np.where([*map(bool, functions)], fit_p, np.nan))


def population(design, count, seed=0, **in_second):
    """The same subjects in two conditions, whose thresholds differ by EFFECT on average.

    `in_second` is what else differs in the design.
    """
    rng = np.random.default_rng(seed)
    own, widths = rng.normal(*design.thresholds, count), rng.lognormal(0, 0.25, count)
    shifts = rng.normal(EFFECT, 0.03, count)
    shifts += EFFECT - shifts.mean()
    second = replace(design, **in_second)
    return (
        simulate(design, own, design.width * widths, rng),
        simulate(second, own + shifts, second.width * widths, rng),
    )


def own_coverage(found):
    """Of each subject's threshold and slope; and how often a true function is rejected at 5%."""
    held = [
        (fit.low <= threshold <= fit.high, fit.slopes()[1] <= slope <= fit.slopes()[2])
        for fit, threshold, slope in zip(found.fits, found.thresholds, found.slopes, strict=True)
        if isinstance(fit, Psychometric)
    ]
    return *np.mean(held, axis=0), np.mean(found.fit_p[~np.isnan(found.fit_p)] < 0.05)


def group_coverage(first, second, subjects, runs):
    """Of the mean threshold, its paired and unpaired difference, and the paired ratio of slopes."""
    rng, held = np.random.default_rng(subjects), []

    def thresholds(found, chosen):
        return thresholds_of(counted({at: found.fits[at] for at in chosen}))

    def log_slopes(found, chosen):
        return log_slopes_of(counted({at: found.fits[at] for at in chosen}), of_d_prime=False)

    effect = np.mean(second.thresholds - first.thresholds)
    truths = first.thresholds.mean(), effect, effect, np.log10(second.slopes / first.slopes).mean()
    for _ in range(runs):
        some, others = rng.choice(len(first.fits), (2, subjects), replace=False)
        intervals = (
            mean_of_one_study({at: first.fits[at] for at in some}),
            thresholds(first, some).compare(thresholds(second, some), is_paired=True),
            thresholds(first, some).compare(thresholds(second, others), is_paired=False),
            log_slopes(first, some).compare(log_slopes(second, some), is_paired=True),
        )
        held.append(
            [
                np.nan if np.isnan(each.low) else each.low <= truth <= each.high
                for each, truth in zip(intervals, truths, strict=True)
            ]
        )
    return np.array(held, dtype=np.float64)
