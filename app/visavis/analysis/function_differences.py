"""How the psychometric functions of a group differ between two conditions.

The priors pull each fit a little. Between conditions that are alike that cancels. It does not if
they differ in slope, lapses, criterion or number of trials, and more subjects do not shrink it.
The width of the subjects' own intervals tells how much is left, though only weakly for a criterion.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean, variance
from typing import Generic

from scipy.special import ndtri

from visavis.analysis.censored import Bounds
from visavis.analysis.differences import Difference, Key, paired, unpaired
from visavis.analysis.psychometric import BIAS_SHARE, Fit, Psychometric, bias_of

_UNLIKE_WIDTHS = 1 / 8
"""If they differ by this share, none of the bias is taken to cancel. Simulations gave it."""


@dataclass(frozen=True)
class Measured(Generic[Key]):
    """One measure of a group's functions in one condition."""

    values: Mapping[Key, Bounds]
    """By subject."""
    bias: float
    """How far their mean may be off."""
    widths: list[float]
    """Of the thresholds' own intervals."""

    def compare(self, second: "Measured[Key]", *, is_paired: bool) -> Difference:
        """The second minus this."""
        bias = _unlikeness(self.widths, second.widths) * math.hypot(self.bias, second.bias)
        return (paired if is_paired else unpaired)(self.values, second.values, bias)


def thresholds_of(fits: Mapping[Key, Fit]) -> Measured[Key]:
    """Of `counted` fits."""
    bias = _mean([bias_of(fit) for fit in fits.values()])
    return Measured({key: fit.bounds for key, fit in fits.items()}, bias, _widths(fits.values()))


def log_slopes_of(fits: Mapping[Key, Fit], *, of_d_prime: bool) -> Measured[Key]:
    """In log₁₀. A hit rate's slope changes with the criterion, and that of d′ does not."""
    own = {key: fit for key, fit in fits.items() if isinstance(fit, Psychometric)}
    values = {
        key: Bounds.at(fit.log10_slope - (_log10_hits_per_d_prime(fit) if of_d_prime else 0))
        for key, fit in own.items()
    }
    half_width = _mean([math.log10(fit.scale_high / fit.scale_low) / 2 for fit in own.values()])
    return Measured(values, BIAS_SHARE * half_width, _widths(fits.values()))


def _log10_hits_per_d_prime(fit: Psychometric) -> float:
    """The normal density at z(H), where d′ is 1."""
    z_of_hits = float(ndtri(fit.guess)) + 1
    return math.log10(math.exp(-(z_of_hits**2) / 2) / math.sqrt(math.tau))


def _widths(fits: Iterable[Fit]) -> list[float]:
    """Also of those with no threshold: the others' are all narrow enough, and so more alike."""
    return [fit.width for fit in fits]


def _unlikeness(first: list[float], second: list[float]) -> float:
    """From 0 to 1, by how far the mean widths differ beyond one standard error."""
    if min(len(first), len(second)) < 2:
        return 0
    error = math.sqrt(variance(first) / len(first) + variance(second) / len(second))
    excess = max(abs(fmean(second) - fmean(first)) - error, 0)
    return min(excess / fmean(first + second) / _UNLIKE_WIDTHS, 1)


def _mean(values: list[float]) -> float:
    return fmean(values or [0])
