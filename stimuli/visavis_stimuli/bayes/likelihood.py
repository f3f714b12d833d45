"""Binomial likelihood for an observer who sometimes lapses, from counts of answers to stimuli.

A point is the observer's solution followed by the lapse rate: the share of random answers.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes.observer import BayesianObserver

LAPSE_PRIOR_B = 20
"""Lapses look much like a broad prior, so a Beta(1, b) prior makes the data argue for them."""
INTERVAL_LAPSE_PRIOR_B = 5
"""Weaker, so that an interval reaches the sharper priors that lapses could hide."""
LAPSE_BOUNDS = (0, 0.5)
LAPSE_RATES = (0, 0.06, 0.12, 0.2, 0.3)
"""Those at which each observer is also fitted, since subjects may have their lapses in common."""
_FIRST_LAPSE_RATE = 0.02
_SMALLEST_PROBABILITY = 1e-7
_FEWEST_DEGREES_OF_FREEDOM = 5


def with_lapses(belief: Floats, lapse_rate: float) -> Floats:
    """The probability of each answer."""
    return belief + lapse_rate * (0.5 - belief)


@dataclass(frozen=True)
class Likelihood:
    observer: BayesianObserver
    counts: Floats
    """Stimuli × readings: how often each answer was given."""
    bounds: Floats
    """The solution's parameters × (low, high)."""
    lapse_prior_b: float = LAPSE_PRIOR_B

    def cost(self, point: Floats) -> tuple[float, Floats]:
        """The negative logarithm of likelihood × lapse prior, and its gradient."""
        answer, slopes = self._answers(point)
        weight, attentive = self.lapse_prior_b - 1, 1 - point[-1]
        cost = -np.vdot(self.counts, np.log(answer)) - weight * np.log(attentive)
        pull = self.counts / answer
        gradient = slopes @ (pull[:, 1] - pull[:, 0])
        gradient[-1] += weight / attentive
        return float(cost), gradient

    def solve(self, starts: Iterable[Floats]) -> Floats:
        """The best point that is reached from these solutions."""
        points = (np.append(start, _FIRST_LAPSE_RATE) for start in starts)
        descents = (self._descend(point, tolerance=1e-4) for point in points)
        return min(descents, key=lambda found: found[0])[1]

    def at_lapse_rates(self, point: Floats) -> list[list[float]]:
        """For each of LAPSE_RATES: the least negative log likelihood, then its solution."""
        unpenalised, found = replace(self, lapse_prior_b=1), []
        for rate in LAPSE_RATES:
            cost, point = unpenalised._descend(np.append(point[:-1], rate), held=len(point) - 1)
            found.append([cost, *point[:-1].tolist()])
        return found

    def guessing_p(self, point: Floats) -> float:
        """A likelihood-ratio test against giving each answer at one rate, whatever is shown."""
        # SciPy is imported late: every server start imports the paradigms, and few fit anything.
        from scipy.special import chdtrc, xlogy

        totals = self.counts.sum(axis=0)
        as_observer = np.vdot(self.counts, np.log(self._answers(point)[0]))
        as_guesser = xlogy(totals, totals / totals.sum()).sum()
        # The observer has as many more parameters than a guesser as its solution has.
        return float(chdtrc(len(self.bounds), max(2 * (as_observer - as_guesser), 0)))

    def standard_errors(self, point: Floats) -> Floats:
        """Of the solution; huge for a parameter that the stimuli leave open.

        Those of the other parameters that are on a bound are held there.
        """
        information = self._information(point)
        low, high = np.vstack([self.bounds, LAPSE_BOUNDS]).T
        inside = (low < point) & (point < high)
        errors = np.empty(len(self.bounds))
        for index, itself in enumerate(np.eye(len(errors), len(point), dtype=bool)):
            free = inside | itself
            strength, axes = np.linalg.eigh(information[free][:, free])
            variances = axes**2 @ (1 / np.maximum(strength, 1e-12))
            errors[index] = np.sqrt(variances[itself[free]].item())
        return errors

    def profile_limit(self, best: Floats, index: int, error: float, furthest: float) -> float:
        """The end of a parameter's 95% profile-likelihood interval on the way to `furthest`."""
        from scipy.optimize import brentq

        lowest, reach = self.cost(best)[0], furthest - best[index]
        critical = self._critical_root(best)
        ridge = {0.0: best}
        """The best point at each share of the way that has been tried."""

        @cache
        def excess(share: float) -> float:
            """Nearly linear in the share of the way, so its root is found in few steps."""
            if share == 0:
                return -critical
            tried = sorted(ridge)
            along = np.array([ridge[each] for each in tried]).T
            start = np.array([np.interp(share, tried, values) for values in along])
            start[index] = best[index] + share * reach
            cost, ridge[share] = self._descend(start, held=index)
            return float(np.sqrt(2 * max(cost - lowest, 0)) - critical)

        if reach == 0:
            return furthest
        inner, outer = 0.0, min(1.2 * critical * error / abs(reach), 1.0)
        while excess(outer) < 0:
            if outer == 1:
                return furthest
            inner, outer = outer, min(2 * outer, 1.0)
        return float(best[index] + reach * brentq(excess, inner, outer, rtol=0.01))

    def _critical_root(self, best: Floats) -> float:
        """The square root of the deviance at which a 95% interval ends: 1.96, given many trials.

        A sharp observer is in doubt on few trials, and the others say little. There 1.96 covers
        too seldom, so Student's t takes its place, with those trials as degrees of freedom.
        """
        from scipy.special import stdtrit

        doubt = 4 * self.observer.weigh(best[:-1]).posterior.prod(axis=1)
        freedom = doubt @ self.counts.sum(axis=1) - len(best)
        return float(stdtrit(max(freedom, _FEWEST_DEGREES_OF_FREEDOM), 0.975))

    def _answers(self, point: Floats) -> tuple[Floats, Floats]:
        """Stimuli × readings, the probabilities; and parameters × stimuli, the first's slopes."""
        evidence = self.observer.weigh(point[:-1])
        belief, lapse_rate = evidence.posterior, point[-1]
        along_solution = evidence.log_odds_gradient * ((1 - lapse_rate) * belief.prod(axis=1))
        answer = with_lapses(belief, lapse_rate + 2 * _SMALLEST_PROBABILITY)
        return answer, np.concatenate([along_solution, [0.5 - belief[:, 0]]])

    def _information(self, point: Floats) -> Floats:
        """Fisher's matrix."""
        answer, slopes = self._answers(point)
        return np.asarray(slopes * (self.counts.sum(axis=1) / answer.prod(axis=1)) @ slopes.T)

    def _descend(
        self, start: Floats, *, held: int | None = None, tolerance: float = 0.03
    ) -> tuple[float, Floats]:
        """`held` is a parameter that stays. `tolerance` is a distance, in standard errors."""
        from scipy.optimize import fmin_l_bfgs_b

        bounds = np.vstack([self.bounds, LAPSE_BOUNDS])
        if held is not None:
            bounds[held] = start[held]
        # In units of about one standard error, L-BFGS-B needs far fewer steps. They are powers
        # of two, so that a point on a bound is exactly on it when scaled back.
        unit = 2 ** -np.round(np.log2(0.01 + self._information(start).diagonal()) / 2)

        def scaled_cost(point: Floats) -> tuple[float, Floats]:
            cost, gradient = self.cost(point * unit)
            return cost, gradient * unit

        scaled_bounds = [(low, high) for low, high in bounds / unit[:, None]]
        point, cost, _ = fmin_l_bfgs_b(
            scaled_cost, start / unit, bounds=scaled_bounds, factr=1e4, pgtol=tolerance
        )
        return float(cost), np.clip(point * unit, *bounds.T)
