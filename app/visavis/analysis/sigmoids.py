"""The shapes of a psychometric function. Each rises from 0 to 1, and is ½ at 0."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import scipy  # It loads its parts when they are used, and most commands need none.

Family = Literal["logistic", "normal", "weibull"]
_LOG_2 = math.log(2)


@dataclass(frozen=True)
class Sigmoid:
    label: str
    height: Callable[[Any], Any]
    inverse: Callable[[Any], Any]

    def steepness(self, z: float) -> float:
        """The derivative of the height."""
        return float(self.height(z + 1e-4) - self.height(z - 1e-4)) / 2e-4

    @cached_property
    def stretch(self) -> float:
        """The scale at which it is as steep at its midpoint as a logistic of scale 1."""
        return round(4 * self.steepness(0), 6)

    def turned(self) -> "Sigmoid":
        """By half a turn about its midpoint: the shape of its fall, seen from the far end."""
        return Sigmoid(
            self.label, lambda z: 1 - self.height(-z), lambda height: -self.inverse(1 - height)
        )


def _logistic(z: Any) -> Any:
    """Several times as quick as SciPy's in single precision."""
    return 1 / (1 + np.exp(-np.clip(z, -40, 40)))


def _gumbel(z: Any) -> Any:
    """Weibull's function of x is Gumbel's of log x."""
    return -np.expm1(-_LOG_2 * np.exp(np.clip(z, -40, 4)))


SIGMOIDS: dict[Family, Sigmoid] = {
    "logistic": Sigmoid("logistic", _logistic, lambda height: scipy.special.logit(height)),
    "normal": Sigmoid(
        "cumulative normal",
        lambda z: scipy.special.ndtr(z),
        lambda height: scipy.special.ndtri(height),
    ),
    "weibull": Sigmoid("Weibull", _gumbel, lambda height: np.log(-np.log1p(-height) / _LOG_2)),
}


def from_below(family: Family, *, rising: bool) -> Sigmoid:
    """The shape as seen from the end at which the outcome is rarer."""
    return SIGMOIDS[family] if rising else SIGMOIDS[family].turned()
