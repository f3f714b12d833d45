"""What the two-way observers share. Directions here are in radians."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes import inference

GRID_STEP_DEG = 3


@dataclass(frozen=True)
class Evidence:
    """The case for each of two readings, with every other property of the scene integrated out."""

    likelihood: Floats
    """Stimuli × readings, up to a factor for each stimulus."""
    prior: Floats
    log_odds_gradient: Floats
    """Parameters × stimuli: the slope of the first reading's log posterior odds."""

    @property
    def posterior(self) -> Floats:
        return inference.posterior(np.log(self.likelihood), np.log(self.prior))


class BayesianObserver(ABC):
    """Made for a set of stimuli, so that all that does not depend on the priors is done once."""

    @abstractmethod
    def weigh(self, solution: Floats) -> Evidence:
        """`solution` holds the priors' parameters, in the order that the subclass states."""


def midpoints(span_deg: int, step_deg: int = GRID_STEP_DEG) -> Floats:
    return np.asarray(np.radians(np.arange(step_deg / 2, span_deg, step_deg)))


def von_mises_weight(cosine: Floats, kappa: float) -> Floats:
    """The prior at directions with this cosine to its mean, scaled to 1 at the mean."""
    return np.exp(kappa * (cosine - 1))


def von_mises_per_degree(direction_deg: Floats, mean_deg: float, kappa: float) -> Floats:
    weight = von_mises_weight(np.cos(np.radians(direction_deg - mean_deg)), kappa)
    return weight / float(360 * np.i0(kappa) * np.exp(-kappa))


def log_odds_slope(weight: Floats, weight_slope: Floats) -> Floats:
    """The slope of log(first / second), from the two readings' weights and their slopes."""
    relative = weight_slope / weight
    return relative[..., 0] - relative[..., 1]
