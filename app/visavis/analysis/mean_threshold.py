"""A group's threshold. Leaving out those who have none of their own would favour the good."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import TypeVar

import numpy as np

from visavis.analysis.censored import Bounds, censored_mean
from visavis.analysis.intervals import Interval, student_multiplier
from visavis.analysis.psychometric import Fit, Psychometric, bias_of

Key = TypeVar("Key")


def mostly_rise(fits: Iterable[Fit]) -> bool:
    directions = [fit.rising for fit in fits if isinstance(fit, Psychometric)]
    return 2 * sum(directions) > len(directions)


def counted(fits: Mapping[Key, Fit], rising: bool | None = None) -> dict[Key, Fit]:
    """Those that run this way, or as most do: rising and falling functions have no mean.

    None count unless half have a threshold of their own, since the level may not matter at all.
    """
    rising = mostly_rise(fits.values()) if rising is None else rising
    alike = {key: fit for key, fit in fits.items() if fit.rising == rising}
    with_own = sum(isinstance(fit, Psychometric) for fit in alike.values())
    return alike if 2 * with_own >= len(alike) else {}


def mean_threshold(people: Sequence[Sequence[Fit]]) -> Interval:
    """From each person's `counted` fits, of which they have several if they took several studies.

    A prior pulls every fit the same way, so that part of their error does not shrink with more
    subjects. Student's interval alone covered as little as 90% at 12 subjects, and less beyond.
    """
    bounds = (Bounds(*map(fmean, zip(*(fit.bounds for fit in own), strict=True))) for own in people)
    mean, variance, df = censored_mean(bounds)
    if np.isnan(variance):
        return Interval(mean, np.nan, np.nan)
    bias = fmean(fmean(map(bias_of, own)) for own in people)
    half = float(np.hypot(student_multiplier(df + 1) * np.sqrt(variance), bias))
    return Interval(mean, mean - half, mean + half)


def mean_of_one_study(fits: Mapping[Key, Fit]) -> Interval:
    """From a fit for each subject."""
    return mean_threshold([[fit] for fit in counted(fits).values()])
