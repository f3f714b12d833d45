"""The kinds of parameter: how each is bounded while fitting, averaged, and reported."""

import math
from abc import ABC, abstractmethod

import numpy as np

from visavis_stimuli.array_types import Floats
from visavis_stimuli.fitted_model import Estimate, Parameter

MAX_DIRECTION_ERROR_DEG = 20
MAX_SD_ERROR_DEG = 25
MAX_WEAK_KAPPA_ERROR = 0.5
MAX_PROBABILITY_ERROR = 0.2
NO_PREFERENCE = "no preference"
LARGEST_PLOTTED_SD_DEG = 180


class Scale(ABC):
    """A value is in the optimiser's coordinates. A score is on the scale where subjects are
    averaged, which is chosen so that a fit's error depends little on its value."""

    bounds: tuple[float, float]
    beyond: tuple[float | None, float | None]
    """Where an interval that reaches each bound ends, as reported: nothing past it is ruled out."""
    flags: tuple[str, str]
    """What to say of a value on each bound."""
    largest_spread = math.inf
    """The most that reported values can have as their SD."""

    @abstractmethod
    def report(self, value: float) -> float | None: ...

    @abstractmethod
    def largest_error(self, value: float) -> float:
        """The standard error beyond which an estimate says nothing."""

    @abstractmethod
    def vary(self, value: float, rng: np.random.Generator) -> float:
        """One simulated subject's value, around a typical one."""

    @abstractmethod
    def scores(self, values: Floats) -> Floats: ...

    @abstractmethod
    def value_of(self, score: float) -> float: ...

    @abstractmethod
    def score_per_value(self, values: Floats) -> Floats:
        """The slope of `scores`."""

    @abstractmethod
    def report_per_score(self, value: float) -> float:
        """The size of a unit of score at this value, in reported units."""

    def sharpened(self, value: float) -> float:
        """The value for an observer who is much more certain, and otherwise the same."""
        return value

    def reach(self, value: float) -> tuple[float, float]:
        """How far an interval round this value may go."""
        return self.bounds

    def estimate(self, value: float, limits: tuple[float, float] | None) -> Estimate:
        flag = self.flags[self.bounds.index(value)] if value in self.bounds else ""
        reported = None if flag == NO_PREFERENCE else self.report(value)
        if limits is None:
            return Estimate(reported, flag=flag)
        ends = [
            self.beyond[side] if limit == self.bounds[side] else self.report(limit)
            for side, limit in enumerate(limits)
        ]
        low, high = sorted(ends, key=lambda end: math.inf if end is None else end)
        return Estimate(reported, low, high, flag)


class Direction(Scale):
    """Radians, reported in degrees from −180 to 180."""

    bounds = (-math.inf, math.inf)
    largest_spread = 180

    def report(self, value: float) -> float:
        return math.degrees(math.remainder(value, math.tau))

    def largest_error(self, value: float) -> float:
        return math.radians(MAX_DIRECTION_ERROR_DEG)

    def vary(self, value: float, rng: np.random.Generator) -> float:
        return rng.normal(value, math.radians(10))

    def scores(self, values: Floats) -> Floats:
        """The circle is cut open opposite the circular mean."""
        centre = np.angle(np.exp(1j * values).sum())
        return np.asarray(centre + (values - centre + math.pi) % math.tau - math.pi)

    def value_of(self, score: float) -> float:
        return score

    def score_per_value(self, values: Floats) -> Floats:
        return np.ones_like(values)

    def report_per_score(self, value: float) -> float:
        return math.degrees(1)

    def reach(self, value: float) -> tuple[float, float]:
        return value - math.pi, value + math.pi

    def estimate(self, value: float, limits: tuple[float, float] | None) -> Estimate:
        """The interval is an arc around the estimate, so an end may pass ±180°."""
        reported = self.report(value)
        low, high = [reported + math.degrees(end - value) for end in limits or ()] or (None, None)
        return Estimate(reported, low, high)


class Concentration(Scale):
    """A von Mises κ, so that no preference can be reached. Reported as an SD, 1/√κ."""

    bounds = (0, 50)
    beyond = (None, 0)
    flags = (NO_PREFERENCE, f"{math.degrees(bounds[1] ** -0.5):.1f}° or less")

    def report(self, value: float) -> float | None:
        return math.degrees(value**-0.5) if value > 0 else None

    def largest_error(self, value: float) -> float:
        # A κ that is known to be near zero is a finding, though the error of its SD is huge.
        return max(math.radians(MAX_SD_ERROR_DEG) * 2 * math.pow(value, 1.5), MAX_WEAK_KAPPA_ERROR)

    def vary(self, value: float, rng: np.random.Generator) -> float:
        return value * rng.lognormal(0, 0.3)

    def sharpened(self, value: float) -> float:
        return min(5 * value, self.bounds[1])

    def scores(self, values: Floats) -> Floats:
        """Like a logarithm for sharp priors, yet finite for a subject with no preference."""
        return np.log1p(values)

    def value_of(self, score: float) -> float:
        return math.expm1(score)

    def score_per_value(self, values: Floats) -> Floats:
        return 1 / (1 + values)

    def report_per_score(self, value: float) -> float:
        return math.degrees((1 + value) * value**-1.5 / 2)


class Spread(Scale):
    """An SD in radians, reported in degrees. At the upper bound the prior is all but flat."""

    bounds = (math.radians(5), math.radians(90))
    beyond = (0, None)
    flags = (f"{math.degrees(bounds[0]):.0f}° or less", NO_PREFERENCE)

    def report(self, value: float) -> float:
        return math.degrees(value)

    def largest_error(self, value: float) -> float:
        return math.radians(MAX_SD_ERROR_DEG)

    def vary(self, value: float, rng: np.random.Generator) -> float:
        return value * rng.lognormal(0, 0.15)

    def scores(self, values: Floats) -> Floats:
        return -1 / values

    def value_of(self, score: float) -> float:
        return -1 / score if score < 0 else math.inf

    def score_per_value(self, values: Floats) -> Floats:
        return 1 / values**2

    def report_per_score(self, value: float) -> float:
        return math.degrees(value**2)


class Probability(Scale):
    bounds = (0.02, 0.98)
    beyond = (0, 1)
    largest_spread = 0.5
    flags = (f"{bounds[0]} or less", f"{bounds[1]} or more")

    def report(self, value: float) -> float:
        return value

    def largest_error(self, value: float) -> float:
        return MAX_PROBABILITY_ERROR

    def vary(self, value: float, rng: np.random.Generator) -> float:
        return rng.beta(100 * value, 100 * (1 - value))

    def scores(self, values: Floats) -> Floats:
        return np.log(values / (1 - values))

    def value_of(self, score: float) -> float:
        return (1 + math.tanh(score / 2)) / 2

    def score_per_value(self, values: Floats) -> Floats:
        return 1 / (values * (1 - values))

    def report_per_score(self, value: float) -> float:
        return value * (1 - value)


def prior_sd(name: str, label: str, published: str, against: str | None = None) -> Parameter:
    """The SD of a prior on direction, which is infinite with no preference."""
    return Parameter(name, label, "deg", published, against, LARGEST_PLOTTED_SD_DEG)


def kappa_of(sd_deg: float) -> float:
    return math.pow(math.radians(sd_deg), -2)
