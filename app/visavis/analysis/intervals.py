"""95% intervals."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from visavis.analysis.trials import Floats, ratio

Z_95 = 1.959963984540054
RESAMPLES = 2000
_WEIGHTS_AT_ONCE = 500_000


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def wilson(rate: Floats, trials: Floats) -> tuple[Floats, Floats]:
    shrink = ratio(np.full_like(trials, Z_95**2), trials)
    centre = (rate + shrink / 2) / (1 + shrink)
    half = np.sqrt(shrink * rate * (1 - rate) + shrink**2 / 4) / (1 + shrink)
    return np.clip(centre - half, 0, rate), np.clip(centre + half, rate, 1)


def student_multiplier(count: Floats) -> Floats:
    """NaN for fewer than two values."""
    return np.asarray(stdtrit(np.where(count > 1, count - 1, np.nan), 0.975))


def mean_interval(values: Floats) -> Interval:
    """Student's interval for the mean of independent values."""
    if len(values) < 2:
        return Interval(float(values[0]) if len(values) else np.nan, np.nan, np.nan)
    mean = float(values.mean())
    multiplier = student_multiplier(np.array(float(len(values))))
    half = float(multiplier * values.std(ddof=1) / np.sqrt(len(values)))
    return Interval(mean, mean - half, mean + half)


def bootstrap_subjects(totals: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Intervals for each column's Σ totals / Σ counts, resampling the rows (subjects).

    Plain percentiles are too narrow with few subjects, so they are widened as Student's interval
    is: the expanded percentile interval.
    """
    subjects = len(totals)
    rng = np.random.default_rng(0)  # The same data always gives the same figure.
    both = np.hstack([totals, counts])
    means = []
    for size in map(
        len, np.array_split(range(RESAMPLES), RESAMPLES * subjects // _WEIGHTS_AT_ONCE + 1)
    ):
        drawn = rng.integers(subjects, size=(size, subjects)) + subjects * np.arange(size)[:, None]
        weights = np.bincount(drawn.ravel(), minlength=size * subjects).reshape(size, subjects)
        means.append(ratio(*np.hsplit(weights.astype(np.float64) @ both, 2)))
    tail = ndtr(-np.sqrt(subjects / (subjects - 1)) * stdtrit(subjects - 1, 0.975))
    low, high = np.nanquantile(np.vstack(means), [tail, 1 - tail], axis=0)
    return low, high
