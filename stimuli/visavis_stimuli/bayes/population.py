"""The population behind several subjects' fits: a random-effects model for each parameter.

A subject's estimate is the population's mean, plus that subject's own departure from it, plus the
noise of the trials. The mean has Hartung and Knapp's interval; the spread is Paule and Mandel's
estimate, with a Q-profile interval.

One subject's lapses pass for a broader prior, and the bias of that does not average out. So the
mean's interval also spans the means at each lapse rate that their trials together allow.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes.likelihood import INTERVAL_LAPSE_PRIOR_B, LAPSE_RATES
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
_RATES_TRIED = 16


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
        weights = self._weights(spread)
        return float(weights @ self.scores / weights.sum())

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
            trials = np.array([fit.trials for fit in usable])
            others = _at_common_lapse_rates(usable, index, scale) if intervals else ()
            mean, limits = _mean(scale, sample, trials, others)
            means[name] = scale.estimate(mean, limits if intervals else None)
            spreads[name] = _spread(scale, sample, mean, intervals)
        else:
            mean = _within(scale.value_of(scale.scores(values).mean()), scale.bounds)
            if usable:  # One subject cannot say how far the population may be from them.
                means[name] = scale.estimate(mean, None)
        subjects[name] = len(usable)
        solution.append(mean)
    lapse_rate = float(np.mean([fit.lapse_rate or 0 for fit in fitted]))
    total = sum(fit.trials for fit in fitted)
    return PopulationFit(condition, total, means, lapse_rate, solution, spreads, subjects)


def _at_common_lapse_rates(
    fits: Sequence[ObserverFit], index: int, scale: Scale
) -> Iterator[tuple[Floats, float]]:
    """For each plausible rate: how far the subjects' scores move, and the share of a margin left.

    That is as in a profile likelihood, where what the rate costs is not left for the mean.
    """
    from scipy.interpolate import CubicSpline, make_interp_spline

    profiles = np.array([fit.profile for fit in fits])
    rates = np.linspace(0, LAPSE_RATES[-1], _RATES_TRIED)
    cost = CubicSpline(LAPSE_RATES, profiles[:, :, 0].sum(axis=0))(rates)
    cost -= (INTERVAL_LAPSE_PRIOR_B - 1) * np.log1p(-rates)
    left = 1 - 2 * (cost - cost.min()) / Z_95**2
    # Scored together, so that a circle of directions is cut open in one place.
    values = np.vstack([[fit.solution[index] for fit in fits], profiles[:, :, 1 + index].T])
    scores = scale.scores(values)
    shifts = make_interp_spline(LAPSE_RATES, scores[1:] - scores[0], k=1)(rates[left > 0])
    return zip(shifts, np.sqrt(left[left > 0]), strict=True)


def _mean(
    scale: Scale, sample: Sample, trials: Floats, others: Iterable[tuple[Floats, float]]
) -> tuple[float, tuple[float, float]]:
    """With its limits, in the optimiser's coordinates. They span those of the `others` too."""
    # A fit's own error goes with its estimate: a sharp prior is harder to measure. Weights from
    # such errors would bias the mean, so here all subjects share one variance for each trial.
    evened = Sample(sample.scores, np.mean(sample.noise * trials) / trials)
    spread = evened.spread()
    centre, margin = evened.mean(spread), evened.mean_margin(spread)
    mean = _within(scale.value_of(centre), scale.bounds)
    ends = [centre - margin, centre + margin]
    for shifts, share in others:
        moved = Sample(evened.scores + shifts, evened.noise)
        moved_spread = moved.spread()
        reach = share * moved.mean_margin(moved_spread)
        ends += [moved.mean(moved_spread) + by for by in (-reach, reach)]
    low, high = (_within(scale.value_of(end), scale.reach(mean)) for end in (min(ends), max(ends)))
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
