"""95% intervals. Where the data allow none, both ends are NaN."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv, stdtrit

from visavis.analysis.trials import ratio
from visavis_stimuli.array_types import Floats

Z_95 = 1.959963984540054
Z_99 = 2.5758293035489
_RARE_COUNT = 2
_MIN_CLUSTERS = 10


class Interval(NamedTuple):
    value: float
    low: float
    high: float


NO_INTERVAL = Interval(np.nan, np.nan, np.nan)


def wilson(rate: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """Wilson's interval. `trials` need not be whole."""
    return _wilson_low(rate, trials), 1 - _wilson_low(1 - rate, trials)


def _wilson_low(rate: Floats, trials: Floats) -> Floats:
    shrink = ratio(np.full_like(trials, Z_95**2), trials)
    half = np.sqrt(shrink * rate * (1 - rate) + shrink**2 / 4)
    low = (rate + shrink / 2 - half) / (1 + shrink)
    # After one or two events that bound is too high, and coverage drops to 84%. Poisson's is not.
    events = rate * trials
    rare = (events > 0) & (events < _RARE_COUNT + 1e-9)
    poisson = ratio(gammaincinv(np.where(rare, events, 1), 0.05), trials)
    return np.clip(np.where(rare, np.minimum(low, poisson), low), 0, rate)


def student_multiplier(count: Floats | float, tail: float = 0.025) -> Floats:
    """NaN for fewer than two values. `tail` is the chance of missing on one side."""
    return np.asarray(stdtrit(np.where(count > 1, count - 1, np.nan), 1 - tail))


def mean_interval(values: Floats) -> Interval:
    """Student's interval for the mean of independent values."""
    if len(values) < 2:
        return Interval(float(values[0]) if len(values) else np.nan, np.nan, np.nan)
    mean = float(values.mean())
    half = float(student_multiplier(len(values)) * values.std(ddof=1) / np.sqrt(len(values)))
    return Interval(mean, mean - half, mean + half)


def on_log_scale(mean: Floats, half_width: Floats) -> tuple[Floats, Floats]:
    """For a positive mean of skewed values: the half-width as a factor rather than a sum."""
    factor = np.exp(ratio(half_width, mean))
    return mean / factor, mean * factor


def mean_count_interval(counts: Floats) -> Interval:
    """For the mean of counts that come in rare clusters, if enough of them are not zero."""
    mean, _, high = mean_interval(counts)
    if np.count_nonzero(counts) < _MIN_CLUSTERS:
        return Interval(mean, np.nan, np.nan)
    return Interval(mean, *map(float, on_log_scale(np.array(mean), np.array(high - mean))))
