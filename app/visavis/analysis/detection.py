"""Signal detection: d′, the criterion and type-2 AUC, for observers and for their mean."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr, ndtri

from visavis.analysis.curves import MIN_SUBJECTS_FOR_BARS
from visavis.analysis.intervals import Z_95, student_multiplier
from visavis.analysis.trials import ratio
from visavis_stimuli.array_types import Flags, Floats, Indices

_CORRECTIONS = np.array([0.5, 0.25]).reshape(2, 1, 1)
"""Added to each count. The first is the log-linear rule, and gives the estimate. It draws high
rates towards a half, and the second too little, so an interval reaches around both."""
_OPEN_FROM_SHARE = 1 / 3
"""With this share of subjects' rates at a limit, their mean may lie any distance beyond it."""
Ends = tuple[Floats, Floats]


@dataclass(frozen=True)
class Estimates:
    """Observers × levels. NaN where an observer's trials allow none."""

    corrected: Floats
    """One such matrix for each correction."""
    variance: Floats
    """From trial noise; NaN if that is not known."""
    unbounded: Floats
    """A rate of 0 or 1 bounds an estimate on one side only. These two matrices hold the share of
    its rates that leave it open below, and above."""
    trials: Floats

    @property
    def value(self) -> Floats:
        return np.asarray(self.corrected[0])

    def of(self, observers: Indices) -> "Estimates":
        return Estimates(*(values[..., observers, :] for values in vars(self).values()))

    def own_intervals(self) -> Ends:
        """For each observer's own value, on new trials. An open end is infinite."""
        return _around(self.corrected, Z_95 * np.sqrt(self.variance), self.unbounded > 0)

    def mean(self) -> tuple[Floats, Floats, Floats]:
        """At each level: the mean of those with a value, and its interval for their population."""
        is_known = ~np.isnan(self.value)
        count = is_known.sum(axis=0)

        def average(values: Floats) -> Floats:
            return ratio(np.where(is_known, values, 0).sum(axis=-2), count)

        means = average(self.corrected)
        squares = average((self.corrected - means[:, None]) ** 2)
        between = student_multiplier(count) * np.sqrt(ratio(squares, count - 1))
        # Subjects can agree by luck, so it is never narrower than trial noise alone makes it.
        half = np.fmax(between, Z_95 * np.sqrt(ratio(average(self.variance), count)))
        half = np.where((count >= MIN_SUBJECTS_FOR_BARS) & (half > 0), half, np.nan)
        is_open = average(self.unbounded) >= _OPEN_FROM_SHARE
        # Such as the bias of those who never err: it would only reflect their counts of trials.
        means[:, is_open.all(axis=0)] = np.nan
        return means[0], *_around(means, half, is_open)


def _around(corrected: Floats, half_width: Floats, is_open: Flags) -> Ends:
    low, high = (corrected - half_width).min(axis=0), (corrected + half_width).max(axis=0)
    is_void = np.isnan(low) | is_open.all(axis=0)
    low, high = np.where(is_open[0], -np.inf, low), np.where(is_open[1], np.inf, high)
    return np.where(is_void, np.nan, low), np.where(is_void, np.nan, high)


def two_choices(
    hits: Floats, signals: Floats, false_alarms: Floats, noises: Floats, *, pictures: int
) -> tuple[Estimates, Estimates]:
    """d′ and the criterion. With two pictures, choosing the first is “yes”, and d′ is over √2."""
    hit, false_alarm = _z_score(hits, signals), _z_score(false_alarms, noises)
    variance = hit.variance + false_alarm.variance
    # A rate that is subtracted leaves the other side open.
    d_prime_open = (hit.unbounded + false_alarm.unbounded[::-1]) / 2
    criterion_open = (hit.unbounded + false_alarm.unbounded)[::-1] / 2
    d_prime = (hit.corrected - false_alarm.corrected) / np.sqrt(pictures)
    criterion = -(hit.corrected + false_alarm.corrected) / 2
    trials = signals + noises
    return (
        Estimates(d_prime, variance / pictures, d_prime_open, trials),
        Estimates(criterion, variance / 4, criterion_open, trials),
    )


def many_choices(right: Floats, trials: Floats, alternatives: int) -> Estimates:
    """d′ from the proportion correct, for an observer who favours no alternative."""
    z = _z_score(right, trials)
    d_prime = d_prime_from_rate(ndtr(z.corrected), alternatives)
    step = 0.01
    slope = (d_prime_from_rate(ndtr(z.value + step), alternatives) - d_prime[0]) / step
    return Estimates(d_prime, z.variance * slope**2, z.unbounded, trials)


def d_prime_from_rate(rate: Floats, alternatives: int) -> Floats:
    """Solves rate = ∫ φ(x − d′) Φ(x)^(alternatives − 1) dx."""
    return np.interp(ndtri(rate), *_z_of_rate_by_d_prime(alternatives))


@cache
def _z_of_rate_by_d_prime(alternatives: int) -> tuple[Floats, Floats]:
    """A table that is nearly a straight line, and so interpolates well."""
    d_prime = np.linspace(-7, 9, 801)
    x, weight = hermegauss(120)
    rate = ndtr(x + d_prime[:, None]) ** (alternatives - 1) @ weight / weight.sum()
    return ndtri(rate), d_prime


def _z_score(events: Floats, trials: Floats) -> Estimates:
    """Of a corrected rate, with its variance by the delta method."""
    trials = np.where(trials > 0, trials, np.nan)
    rates = (events + _CORRECTIONS) / (trials + 2 * _CORRECTIONS)
    z = ndtri(rates)
    density = np.exp(-(z[0] ** 2) / 2) / np.sqrt(2 * np.pi)
    variance = rates[0] * (1 - rates[0]) / ((trials + 1) * density**2)
    return Estimates(z, variance, np.array([events == 0, events == trials], np.float64), trials)


def type2_auc(
    cell: Indices, shape: tuple[int, int], correct: Flags, confidence: Floats
) -> Estimates:
    """P(a right answer is rated above a wrong one) + ½ P(a tie), in each cell of a matrix."""
    cells = shape[0] * shape[1]
    ratings, rating = np.unique(confidence, return_inverse=True)
    # One entry for each rating that a cell holds, sorted by cell and then by rating.
    keys, entry = np.unique(cell * len(ratings) + rating, return_inverse=True)
    cell_of_entry = keys // max(len(ratings), 1)
    right, wrong = (np.bincount(entry, each) for each in (correct, ~correct))
    rights, wrongs = (np.bincount(cell_of_entry, each, cells) for each in (right, wrong))
    wrong_in_earlier_cells = (np.cumsum(wrongs) - wrongs)[cell_of_entry]
    wrong_below = np.cumsum(wrong) - wrong - wrong_in_earlier_cells
    wins = np.bincount(cell_of_entry, right * (wrong_below + wrong / 2), cells)
    auc = ratio(wins, rights * wrongs).reshape(shape)
    trials = np.asarray(rights + wrongs, np.float64).reshape(shape)
    return Estimates(auc[None], np.full(shape, np.nan), np.zeros((2, *shape)), trials)
