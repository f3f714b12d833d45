"""The psychometric function, fitted by its posterior on a grid.

    P(outcome) = guess + (1 − guess − lapse) · logistic(±(x − threshold) / scale)

A posterior has an interval even where maximum likelihood has none, as for a model observer that
is right below some level and wrong above it. A fit rests on that observer's trials alone. Their
levels are rescaled to their own range and spread over a fixed lattice, so that observers can share
one table of probabilities, and a thousand fits are one matrix product.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from visavis.analysis.curves import make_levels
from visavis.analysis.trials import Flags, Floats, Indices, ratio

NoThreshold = Literal[
    "fewer than three levels",
    "not reliably above chance",
    "no reliable change with the level",
    "not within the tested range",
]
_Z_99 = 2.5758293035489
_MAX_LEVELS = 100
_OBSERVERS_AT_ONCE = 250
_ZOOMS = 4
_BEYOND = (0.05, 0.12, 0.25, 0.5, 1, 4)


@dataclass(frozen=True)
class Psychometric:
    """Posterior medians. The threshold is halfway between the guess rate and 1 − lapse."""

    threshold: float
    low: float
    high: float
    scale: float
    lapse: float
    guess: float
    rising: bool

    def rate(self, x: Floats) -> Floats:
        step = expit((x - self.threshold) / (self.scale if self.rising else -self.scale))
        return np.asarray(self.guess + (1 - self.guess - self.lapse) * step)


@dataclass(frozen=True)
class _Tallies:
    """One entry for each observer and level, sorted by both."""

    observer: Indices
    x: Floats
    hits: Floats
    counts: Floats

    def total(self, values: NDArray[Any] | None = None) -> Floats:
        return np.bincount(self.observer, values).astype(np.float64)


@dataclass(frozen=True)
class _Axis:
    """Equal cells between two bounds."""

    low: float
    high: float
    cells: int

    @property
    def centres(self) -> NDArray[np.float32]:
        step = (self.high - self.low) / self.cells
        return (self.low + step * (np.arange(self.cells) + 0.5)).astype(np.float32)

    def quantile(self, mass: Floats, share: float) -> Floats:
        """For each row of `mass`, spreading a cell's mass evenly over it."""
        below = np.cumsum(mass, axis=1)
        rows, cell = np.arange(len(mass)), np.argmax(below >= share, axis=1)
        place = cell + 1 - (below[rows, cell] - share) / mass[rows, cell]
        return np.asarray(self.low + (self.high - self.low) * place / self.cells)

    def around(self, mass: Floats) -> "_Axis":
        """The part that holds one observer's mass, with a margin."""
        held = np.flatnonzero(mass > 1e-4)
        edges = np.linspace(self.low, self.high, self.cells + 1)
        return _Axis(edges[max(held[0] - 1, 0)], edges[min(held[-1] + 2, self.cells)], self.cells)


def fit_psychometric(
    observer: Indices, x: Floats, hits: NDArray[Any], counts: NDArray[Any], guess: Floats | None
) -> list[Psychometric | NoThreshold]:
    """For each observer, numbered from 0 without gaps: their function, or why they have none.

    The first four arguments are the columns of a table of trials or of tallies. `guess` holds
    each observer's guess rate, if known. Priors: uniform for the threshold (the tested range and
    a quarter more on each side) and for log scale; Beta(1, 10) for the lapse and a free guess rate.
    """
    tallies = _tally(observer, x, hits, counts)
    trend_z = _trend_z(tallies)
    origin, span = _tested_range(tallies)
    # The grid holds rising functions only, so a falling one is measured from the other end.
    origin, span = np.where(trend_z < 0, [origin + span, -span], [origin, span])
    fits: list[Any] = _reasons_against(tallies, trend_z, guess).tolist()
    fitted = np.flatnonzero([not reason for reason in fits])
    level = ratio(tallies.x - origin[tallies.observer], span[tallies.observer])
    summaries = _posteriors(replace(tallies, x=np.nan_to_num(level)), fitted, guess)
    for at, summary in zip(fitted.tolist(), summaries.tolist(), strict=True):
        low, high, middle, log_scale, root_lapse, free_guess = summary
        if not (0 <= middle <= 1 and high - low < 0.75):
            fits[at] = "not within the tested range"
            continue
        start, length = float(origin[at]), float(span[at])
        low, high = sorted((start + length * low, start + length * high))
        fits[at] = Psychometric(
            threshold=start + length * middle,
            low=low,
            high=high,
            scale=abs(length) * math.exp(log_scale),
            lapse=root_lapse**2,
            guess=free_guess if guess is None else float(guess[at]),
            rising=length > 0,
        )
    return fits


def _tally(observer: Indices, x: Floats, hits: NDArray[Any], counts: NDArray[Any]) -> _Tallies:
    levels, level = np.unique(x, return_inverse=True)
    keys, entry = np.unique(observer * len(levels) + level, return_inverse=True)
    totals = (np.bincount(entry, each).astype(np.float64) for each in (hits, counts))
    return _Tallies(keys // len(levels), levels[keys % len(levels)], *totals)


def _trend_z(tallies: _Tallies) -> Floats:
    """Cochran and Armitage's test for a trend over the ranks of the levels."""
    trials = tallies.total(tallies.counts)
    rank = np.arange(len(tallies.x), dtype=np.float64)
    rank -= (tallies.total(rank * tallies.counts) / trials)[tallies.observer]
    rate = tallies.total(tallies.hits) / trials
    variance = rate * (1 - rate) * tallies.total(rank**2 * tallies.counts)
    return np.nan_to_num(ratio(tallies.total(rank * tallies.hits), np.sqrt(variance)))


def _reasons_against(tallies: _Tallies, trend_z: Floats, guess: Floats | None) -> NDArray[np.str_]:
    """Empty for an observer worth fitting. A fit to a guesser would follow their noise."""
    flat = np.abs(trend_z) < _Z_99
    at_chance = np.zeros_like(flat)
    if guess is not None:
        trials = tallies.total(tallies.counts)
        surplus = tallies.total(tallies.hits) - guess * trials
        at_chance = surplus < _Z_99 * np.sqrt(guess * (1 - guess) * trials)
    reasons: dict[NoThreshold, Flags] = {
        "fewer than three levels": tallies.total() < 3,
        "not reliably above chance": at_chance,
        "no reliable change with the level": flat,
    }
    return np.select(list(reasons.values()), list(reasons), "")


def _tested_range(tallies: _Tallies) -> tuple[Floats, Floats]:
    """Its start and length, without far outliers, which would leave the grid too coarse."""
    levels = tallies.total()
    first = np.cumsum(levels) - levels
    places = first + np.outer([0, 0.25, 0.75, 1], levels - 1)
    least, lower, upper, most = np.interp(places, np.arange(len(tallies.x)), tallies.x)
    low = np.maximum(least, lower - 3 * (upper - lower))
    return low, np.minimum(most, upper + 3 * (upper - lower)) - low


def _posteriors(tallies: _Tallies, observers: Indices, guess: Floats | None) -> Floats:
    """A row of `_summarise` for each of the observers, whose levels run from 0 to 1."""
    lattice = np.concatenate([-np.flip(_BEYOND), np.linspace(0, 1, 81), np.add(1, _BEYOND)])
    answers = _on_lattice(tallies, lattice)[observers]
    # Guess rates that are equal to three decimals share a table.
    guesses = np.zeros(len(observers)) if guess is None else guess[observers].round(3)
    summaries = np.empty((len(observers), 6))
    for shared in np.unique(guesses):
        axes = [
            _Axis(-0.25, 1.25, 120),
            _Axis(np.log(0.004), np.log(0.5), 12),
            _Axis(0, np.sqrt(0.3), 6),  # The root of the lapse: the cells are finest near zero.
            _Axis(0, 0.6, 8) if guess is None else _Axis(shared, shared, 1),
        ]
        table = _log_probabilities(lattice, axes)
        alike = np.flatnonzero(guesses == shared)
        for start in range(0, len(alike), _OBSERVERS_AT_ONCE):
            rows = alike[start : start + _OBSERVERS_AT_ONCE]
            masses = _marginals(answers[rows] @ table, axes)
            summaries[rows] = _summarise(masses, axes)
            # Many trials put the posterior in a cell or two; such an observer gets a finer grid.
            sharp = (masses[0].max(axis=1) > 0.45) | (answers[rows].sum(axis=1) > 1000)
            for at in np.flatnonzero(sharp):
                own = [mass[at : at + 1] for mass in masses]
                summaries[rows[at]] = _zoom(tallies, observers[rows[at]], axes, own)
    return summaries


def _on_lattice(tallies: _Tallies, lattice: Floats) -> NDArray[np.float32]:
    """A row for each observer: hits, misses and a 1. A level is shared by the points around it."""
    place = np.interp(tallies.x, lattice, np.arange(len(lattice)))
    left = np.minimum(place.astype(np.intp), len(lattice) - 2)
    cell, to_right = tallies.observer * len(lattice) + left, place - left
    observers = tallies.observer[-1] + 1
    cells = observers * len(lattice)
    spread = [
        np.bincount(cell, each * (1 - to_right), cells)
        + np.bincount(cell + 1, each * to_right, cells)
        for each in (tallies.hits, tallies.counts - tallies.hits)
    ]
    columns = [each.reshape(observers, -1) for each in (*spread, np.ones(observers))]
    return np.hstack(columns, dtype=np.float32)


def _zoom(tallies: _Tallies, observer: int, axes: list[_Axis], masses: list[Floats]) -> Floats:
    """One observer's summary, from their own levels and ever finer grids."""
    own = slice(*np.searchsorted(tallies.observer, [observer, observer + 1]))
    levels = make_levels(tallies.x[own], tallies.counts[own], _MAX_LEVELS)
    hits, counts = (
        np.bincount(levels.of_stimulus, each[own], len(levels.x))
        for each in (tallies.hits, tallies.counts)
    )
    used = counts > 0
    answers = np.concatenate([hits[used], (counts - hits)[used], [1]], dtype=np.float32)[None]
    for _ in range(_ZOOMS):
        axes = [axis.around(mass[0]) for axis, mass in zip(axes, masses, strict=True)]
        masses = _marginals(answers @ _log_probabilities(levels.x[used], axes), axes)
        if masses[0].max() < 0.1 and masses[1].max() < 0.5:
            break
    return np.asarray(_summarise(masses, axes)[0])


def _log_probabilities(level: Floats, axes: list[_Axis]) -> NDArray[np.float32]:
    """Rows: a hit at each level, a miss at each level, the prior. Columns: the grid."""
    # The threshold runs fastest, which keeps NumPy's inner loops long.
    guess, root_lapse, log_scale, threshold = np.ix_(*(axis.centres for axis in reversed(axes)))
    distance = level.clip(-1e6, 1e6).astype(np.float32).reshape(-1, 1, 1, 1, 1) - threshold
    step = expit(distance / np.exp(log_scale))
    lapse = root_lapse**2
    rate = np.clip(guess + (1 - guess - lapse) * step, 1e-6, 1 - 1e-6)
    prior = 9 * np.log1p(-lapse) + np.log(root_lapse) + 9 * np.log1p(-guess)
    rows = [np.log(rate), np.log(1 - rate), np.broadcast_to(prior, (1, *rate.shape[1:]))]
    return np.concatenate(rows, dtype=np.float32).reshape(2 * len(level) + 1, -1)


def _marginals(log_posterior: NDArray[np.float32], axes: list[_Axis]) -> list[Floats]:
    log_posterior -= log_posterior.max(axis=1, keepdims=True)
    # The floor keeps clear of subnormal numbers, on which processors crawl.
    posterior = np.exp(np.maximum(log_posterior, -60))
    posterior = posterior.reshape(len(posterior), *(axis.cells for axis in reversed(axes)))
    others = posterior.sum(axis=4)
    masses = [
        posterior.sum(axis=(1, 2, 3)),
        *(others.sum(axis=pair) for pair in ((1, 2), (1, 3), (2, 3))),
    ]
    return [mass / mass.sum(axis=1, keepdims=True, dtype=np.float64) for mass in masses]


def _summarise(masses: list[Floats], axes: list[_Axis]) -> Floats:
    """Columns: the threshold's interval, then each axis's median."""
    interval = [axes[0].quantile(masses[0], share) for share in (0.025, 0.975)]
    medians = [axis.quantile(mass, 0.5) for axis, mass in zip(axes, masses, strict=True)]
    return np.column_stack(interval + medians)
