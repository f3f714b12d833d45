"""How the psychometric functions of a group differ between two conditions.

The priors pull each fit a little. Between conditions that are alike that cancels. It does not if
they differ in slope, lapses, criterion or number of trials, and more subjects do not shrink it.
Each of those also changes the width of the subjects' own intervals, so that tells how much is left.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Generic

from scipy.special import ndtri

from visavis.analysis.censored import Bounds
from visavis.analysis.differences import Difference, Key, paired, unpaired
from visavis.analysis.psychometric import BIAS_SHARE, Fit, Psychometric

_UNLIKE_WIDTHS = 1 / 8
"""If they differ by this share, none of the bias is taken to cancel. Simulations gave it."""


@dataclass(frozen=True)
class Measured(Generic[Key]):
    """One measure of a group's functions in one condition."""

    values: Mapping[Key, Bounds]
    """By subject."""
    bias: float
    """How far their mean may be off."""
    width: float
    """The mean of the thresholds' own intervals."""

    def compare(self, second: "Measured[Key]", *, is_paired: bool) -> Difference:
        """The second minus this."""
        unlike = 2 * abs(second.width - self.width) / (second.width + self.width or 1)
        bias = min(unlike / _UNLIKE_WIDTHS, 1) * math.hypot(self.bias, second.bias)
        return (paired if is_paired else unpaired)(self.values, second.values, bias)


def thresholds_of(fits: Mapping[Key, Fit]) -> Measured[Key]:
    own = _functions(fits).values()
    bias = _mean([fit.bias_share * fit.width / 2 for fit in own])
    return Measured({key: fit.bounds for key, fit in fits.items()}, bias, _width(own))


def log_slopes_of(fits: Mapping[Key, Fit], *, of_d_prime: bool) -> Measured[Key]:
    """In log₁₀. A hit rate's slope changes with the criterion, and that of d′ does not."""
    own = _functions(fits)
    values = {
        key: Bounds.at(fit.log10_slope - (_log10_hits_per_d_prime(fit) if of_d_prime else 0))
        for key, fit in own.items()
    }
    half_width = _mean([math.log10(fit.scale_high / fit.scale_low) / 2 for fit in own.values()])
    return Measured(values, BIAS_SHARE * half_width, _width(own.values()))


def _log10_hits_per_d_prime(fit: Psychometric) -> float:
    """The normal density at z(H), where d′ is 1."""
    z_of_hits = float(ndtri(fit.guess)) + 1
    return math.log10(math.exp(-(z_of_hits**2) / 2) / math.sqrt(math.tau))


def _functions(fits: Mapping[Key, Fit]) -> dict[Key, Psychometric]:
    return {key: fit for key, fit in fits.items() if isinstance(fit, Psychometric)}


def _width(functions: Collection[Psychometric]) -> float:
    return _mean([fit.width for fit in functions])


def _mean(values: list[float]) -> float:
    return fmean(values or [0])
