"""The kinds of parameter: how each is bounded while fitting, and how it is reported."""

import math
from abc import ABC, abstractmethod

import numpy as np

from visavis_stimuli.bayes.inference import Floats

MAX_DIRECTION_ERROR_DEG = 20
MAX_SD_ERROR_DEG = 25
MAX_PROBABILITY_ERROR = 0.2


class Scale(ABC):
    """Every argument is in the optimiser's coordinates."""

    bounds: tuple[float, float]

    @abstractmethod
    def report(self, value: float) -> float | None: ...

    @abstractmethod
    def largest_error(self, value: float) -> float:
        """The standard error beyond which an estimate says nothing."""

    @abstractmethod
    def vary(self, value: float, rng: np.random.Generator) -> float:
        """One simulated subject's value, around a typical one."""

    def interval(self, value: float, refits: Floats) -> tuple[float | None, float | None]:
        low, high = _central_95(refits)
        return self.report(low), self.report(high)


class Direction(Scale):
    """Radians, reported in degrees from −180 to 180."""

    bounds = (-math.inf, math.inf)

    def report(self, value: float) -> float:
        return math.degrees(math.remainder(value, math.tau))

    def largest_error(self, value: float) -> float:
        return math.radians(MAX_DIRECTION_ERROR_DEG)

    def vary(self, value: float, rng: np.random.Generator) -> float:
        return rng.normal(value, math.radians(10))

    def interval(self, value: float, refits: Floats) -> tuple[float, float]:
        """An arc around the estimate, so an end may pass ±180°."""
        low, high = _central_95((refits - value + math.pi) % math.tau - math.pi)
        return self.report(value) + math.degrees(low), self.report(value) + math.degrees(high)


class Concentration(Scale):
    """A von Mises κ, so that "no preference" can be reached. Reported as an SD, 1/√κ."""

    bounds = (0, 50)

    def report(self, value: float) -> float | None:
        return math.degrees(value**-0.5) if value > 0 else None

    def largest_error(self, value: float) -> float:
        return math.radians(MAX_SD_ERROR_DEG) * 2 * math.pow(value, 1.5)

    def vary(self, value: float, rng: np.random.Generator) -> float:
        return value * rng.lognormal(0, 0.3)

    def interval(self, value: float, refits: Floats) -> tuple[float | None, float | None]:
        widest, narrowest = super().interval(value, refits)
        return narrowest, widest


class Spread(Scale):
    """An SD in radians, reported in degrees."""

    bounds = (math.radians(5), math.radians(90))

    def report(self, value: float) -> float:
        return math.degrees(value)

    def largest_error(self, value: float) -> float:
        return math.radians(MAX_SD_ERROR_DEG)

    def vary(self, value: float, rng: np.random.Generator) -> float:
        return value * rng.lognormal(0, 0.15)


class Probability(Scale):
    bounds = (0.02, 0.98)

    def report(self, value: float) -> float:
        return value

    def largest_error(self, value: float) -> float:
        return MAX_PROBABILITY_ERROR

    def vary(self, value: float, rng: np.random.Generator) -> float:
        return rng.beta(100 * value, 100 * (1 - value))


def kappa_of(sd_deg: float) -> float:
    return math.pow(math.radians(sd_deg), -2)


def _central_95(values: Floats) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
