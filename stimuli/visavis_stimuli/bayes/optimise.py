"""Binomial maximum likelihood for an observer, from counts of answers to each stimulus."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.bayes.inference import Floats
from visavis_stimuli.bayes.observer import Observer

SMALLEST_PROBABILITY = 1e-9


@dataclass(frozen=True)
class Problem:
    observer: Observer
    counts: Floats
    """Stimuli × readings: how often each answer was given."""
    bounds: Floats
    """Parameters × (low, high)."""

    def cost(self, solution: Floats) -> tuple[float, Floats]:
        """The negative log-likelihood and its gradient."""
        evidence = self.observer.weigh(solution)
        belief = evidence.posterior
        cost = -np.vdot(self.counts, np.log(np.maximum(belief, SMALLEST_PROBABILITY)))
        pull = self.counts * belief[:, ::-1] * (belief > SMALLEST_PROBABILITY)
        return float(cost), evidence.log_odds_gradient @ (pull[:, 1] - pull[:, 0])

    def information(self, solution: Floats) -> Floats:
        """Fisher's matrix."""
        evidence = self.observer.weigh(solution)
        variance = self.counts.sum(axis=1) * evidence.posterior.prod(axis=1)
        return np.asarray(evidence.log_odds_gradient * variance @ evidence.log_odds_gradient.T)

    def solve(self, starts: Iterable[Floats]) -> Floats:
        return min((self._descend(start) for start in starts), key=lambda found: found[0])[1]

    def on_bound(self, solution: Floats) -> NDArray[np.bool_]:
        return np.asarray((np.abs(solution[:, None] - self.bounds) < 1e-6).any(axis=1))

    def standard_errors(self, solution: Floats) -> Floats:
        """Huge for a parameter that the stimuli leave open. Those on a bound are held there."""
        free = ~self.on_bound(solution)
        strength, axes = np.linalg.eigh(self.information(solution)[free][:, free])
        errors = np.zeros_like(solution)
        errors[free] = np.sqrt(axes**2 @ (1 / np.maximum(strength, 1e-12)))
        return errors

    def _descend(self, start: Floats) -> tuple[float, Floats]:
        # Imported late: every server start imports the paradigms, and few fit anything.
        from scipy.optimize import fmin_l_bfgs_b

        # In units of about one standard error, L-BFGS-B needs far fewer steps.
        unit = 1 / np.sqrt(1 + self.information(start).diagonal())

        def scaled_cost(point: Floats) -> tuple[float, Floats]:
            cost, gradient = self.cost(point * unit)
            return cost, gradient * unit

        bounds = [(low, high) for low, high in self.bounds / unit[:, None]]
        point, cost, _ = fmin_l_bfgs_b(
            scaled_cost, start / unit, bounds=bounds, factr=1e4, pgtol=1e-4
        )
        return float(cost), np.clip(point * unit, *self.bounds.T)
