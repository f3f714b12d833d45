"""The population behind several subjects' fits: a random-effects model for each parameter.

A subject's estimate is the population's mean, plus that subject's own departure from it, plus the
noise of the trials. The mean has Hartung and Knapp's interval; the spread is Paule and Mandel's
estimate, with a Q-profile interval.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes.scales import Scale
from visavis_stimuli.fitted_model import (
    NOT_IDENTIFIABLE,
    Estimate,
    ObserverFit,
    Parameter,
    PopulationFit,
)

Z_95 = 1.959964
MIN_SUBJECTS_FOR_SPREAD = 4
"""With fewer, its interval spans every plausible value."""


@dataclass(frozen=True)
class Sample:
    """Two or more subjects' estimates of one quantity."""

    scores: Floats
    noise: Floats
    """The variance that each subject's trials give its score."""

    def spread(self) -> float:
        """The SD between subjects at which the scatter is just what is expected."""
        return self._spread_giving(len(self.scores) - 1)

    def mean(self, spread: float) -> float:
        return float(np.average(self.scores, weights=self._weights(spread)))

    def mean_margin(self, spread: float) -> float:
        """Half the 95% interval. Subjects who agree by luck cannot shrink it below trial noise."""
        # SciPy is imported late: every server start imports the paradigms, and few fit anything.
        from scipy.special import stdtrit

        freedom = len(self.scores) - 1
        by_scatter = stdtrit(freedom, 0.975) * np.sqrt(self._scatter(spread) / freedom)
        return float(max(by_scatter, Z_95) / np.sqrt(self._weights(spread).sum()))

    def spread_limits(self) -> tuple[float, float]:
        from scipy.special import chdtri

        low, high = map(self._spread_giving, chdtri(len(self.scores) - 1, [0.025, 0.975]))
        # Subjects who agree by luck would close the interval on zero. It stays open as far as the
        # likelihood allows if they agree exactly.
        by_likelihood = _root(lambda spread: Z_95**2 - np.log1p(spread**2 / self.noise).sum())
        return low, max(high, by_likelihood)

    def _weights(self, spread: float) -> Floats:
        return 1 / (self.noise + spread**2)

    def _scatter(self, spread: float) -> float:
        """Cochran's Q, which at the true spread is χ² with one degree fewer than the subjects."""
        return float(self._weights(spread) @ (self.scores - self.mean(spread)) ** 2)

    def _spread_giving(self, scatter: float) -> float:
        return _root(lambda spread: self._scatter(spread) - scatter)


def fit_population(
    unknowns: Sequence[tuple[Parameter, Scale]], fits: Sequence[ObserverFit], intervals: bool
) -> PopulationFit:
    condition, fitted = fits[0].condition, [fit for fit in fits if fit.solution]
    means = {parameter.name: Estimate(flag=NOT_IDENTIFIABLE) for parameter, _ in unknowns}
    spreads, subjects = dict.fromkeys(means, Estimate()), dict.fromkeys(means, 0)
    if not fitted:
        return PopulationFit(condition, 0, means, None, [], spreads, subjects)

    solution = []
    for index, (parameter, scale) in enumerate(unknowns):
        name = parameter.name
        usable = [fit for fit in fitted if fit.identifies(parameter)]
        # A parameter that nobody pins down is not reported, but predictions need some value.
        values = np.array([fit.solution[index] for fit in usable or fitted])
        if len(usable) > 1:
            errors = np.array([fit.errors[name] for fit in usable]) * scale.score_per_value(values)
            sample = Sample(scale.scores(values), errors**2)
            mean, limits = _mean(scale, sample, np.array([fit.trials for fit in usable]))
            means[name] = scale.estimate(mean, limits if intervals else None)
            spreads[name] = _spread(scale, sample, mean, intervals)
        else:
            mean = _within(scale.value_of(scale.scores(values).mean()), scale.bounds)
            if usable:  # One subject cannot say how far the population may be from them.
                means[name] = scale.estimate(mean, None)
        subjects[name] = len(usable)
        solution.append(mean)
    lapse_rate = float(np.mean([fit.lapse_rate or 0 for fit in fitted]))
    trials = sum(fit.trials for fit in fitted)
    return PopulationFit(condition, trials, means, lapse_rate, solution, spreads, subjects)


def _mean(scale: Scale, sample: Sample, trials: Floats) -> tuple[float, tuple[float, float]]:
    """With its limits, in the optimiser's coordinates."""
    # A fit's own error goes with its estimate: a sharp prior is harder to measure. Weights from
    # such errors would bias the mean, so here all subjects share one variance for each trial.
    evened = Sample(sample.scores, np.mean(sample.noise * trials) / trials)
    spread = evened.spread()
    centre, margin = evened.mean(spread), evened.mean_margin(spread)
    mean = _within(scale.value_of(centre), scale.bounds)
    low, high = (
        _within(scale.value_of(centre + by), scale.reach(mean)) for by in (-margin, margin)
    )
    return mean, (low, high)


def _spread(scale: Scale, sample: Sample, mean: float, intervals: bool) -> Estimate:
    """In the parameter's own units, at the mean."""
    # Subjects who are all past a bound cannot be told apart.
    if len(sample.scores) < MIN_SUBJECTS_FOR_SPREAD or mean in scale.bounds:
        return Estimate()
    in_scores = (sample.spread(), *sample.spread_limits())
    unit = scale.report_per_score(mean)
    value, low, high = (min(unit * each, scale.largest_spread) for each in in_scores)
    return Estimate(value, low, high) if intervals else Estimate(value)


def _within(value: float, bounds: tuple[float, float]) -> float:
    """Exactly on a bound if past it, or if only rounding keeps it off."""
    low, high = bounds
    return low if value < low + 1e-9 else high if value > high - 1e-9 else value


def _root(falling: Callable[[float], float]) -> float:
    """Where a falling function of the spread reaches zero; 0 if it starts there or below."""
    from scipy.optimize import brentq

    if falling(0) <= 0:
        return 0.0
    far = 1.0
    while falling(far) > 0:
        far *= 4
    return float(brentq(falling, 0, far, rtol=1e-6))
