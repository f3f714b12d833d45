"""Posteriors of a four-parameter function on a grid, for many observers at once.

Each observer's levels run from 0 to 1 and are spread over a fixed lattice, so that observers share
one table of probabilities, and a thousand fits are one matrix product.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.curves import make_levels
from visavis_stimuli.array_types import Floats, Indices

Singles = NDArray[np.float32]
Model = Callable[[Singles, Singles, Singles, Singles, Singles], tuple[Singles, Singles]]
"""From levels, threshold, log scale and two more parameters: the rates, and the log prior."""

_MAX_LEVELS = 100
_OBSERVERS_AT_ONCE = 250
_ZOOMS = 4
_SHARP_MASS = 0.45
_BEYOND = (0.05, 0.12, 0.25, 0.5, 1, 4)
FAR_BELOW = -_BEYOND[-1]
"""A level at which every function is at its floor."""


@dataclass(frozen=True)
class Tallies:
    """One entry for each observer and level, sorted by both."""

    observer: Indices
    x: Floats
    hits: Floats
    counts: Floats

    def total(self, values: NDArray[Any] | None = None) -> Floats:
        return np.bincount(self.observer, values).astype(np.float64)


@dataclass(frozen=True)
class Axis:
    """Equal cells between two bounds."""

    low: float
    high: float
    cells: int

    @property
    def centres(self) -> Singles:
        step = (self.high - self.low) / self.cells
        return (self.low + step * (np.arange(self.cells) + 0.5)).astype(np.float32)

    def quantile(self, mass: Floats, share: float) -> Floats:
        """For each row of `mass`, spreading a cell's mass evenly over it."""
        below = np.cumsum(mass, axis=1)
        rows, cell = np.arange(len(mass)), np.argmax(below >= share, axis=1)
        place = cell + 1 - (below[rows, cell] - share) / mass[rows, cell]
        return np.asarray(self.low + (self.high - self.low) * place / self.cells)

    def around(self, mass: Floats) -> "Axis":
        """The part that holds one observer's mass, with a margin."""
        held = np.flatnonzero(mass > 1e-4)
        edges = np.linspace(self.low, self.high, self.cells + 1)
        return Axis(edges[max(held[0] - 1, 0)], edges[min(held[-1] + 2, self.cells)], self.cells)


LogPosterior = Callable[[list[Axis]], Singles]
"""From a grid's axes: one row, with a column for each of its cells."""


def summarise_posteriors(
    tallies: Tallies, observers: Indices, axes: list[Axis], model: Model
) -> Floats:
    """A row for each of the observers: the first two axes' intervals, then each axis's median."""
    lattice = np.concatenate([-np.flip(_BEYOND), np.linspace(0, 1, 81), np.add(1, _BEYOND)])
    answers = _on_lattice(tallies, lattice)[observers]
    table = _log_probabilities(lattice, axes, model)
    summaries = np.empty((len(observers), 4 + len(axes)))
    for start in range(0, len(observers), _OBSERVERS_AT_ONCE):
        some = slice(start, start + _OBSERVERS_AT_ONCE)
        masses = _marginals(answers[some] @ table, axes)
        summaries[some] = _summarise(masses, axes)
        # Many trials put the posterior in a cell or two; such an observer gets a finer grid.
        is_sharp = (masses[0].max(axis=1) > _SHARP_MASS) | (answers[some].sum(axis=1) > 1000)
        for at in np.flatnonzero(is_sharp):
            own = [mass[at : at + 1] for mass in masses]
            summaries[start + at] = _zoom(tallies, observers[start + at], axes, model, own)
    return summaries


def summarise_posterior(log_posterior: LogPosterior, axes: list[Axis]) -> Floats:
    """One such row, for an observer whose likelihood is not binomial."""
    masses = _marginals(log_posterior(axes), axes)
    if masses[0].max() > _SHARP_MASS:
        return _refine(log_posterior, axes, masses)
    return np.asarray(_summarise(masses, axes)[0])


def on_grid(model: Model, level: Floats, axes: list[Axis]) -> tuple[Singles, Singles]:
    """Its rates, as levels × the axes from the last to the first; and its log prior."""
    # The first axis runs fastest, which keeps NumPy's inner loops long.
    parameters = np.ix_(*(axis.centres for axis in reversed(axes)))[::-1]
    return model(level.clip(-1e6, 1e6).astype(np.float32).reshape(-1, 1, 1, 1, 1), *parameters)


def _on_lattice(tallies: Tallies, lattice: Floats) -> Singles:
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


def _zoom(
    tallies: Tallies, observer: int, axes: list[Axis], model: Model, masses: list[Floats]
) -> Floats:
    """One observer's summary, from their own levels and ever finer grids."""
    own = slice(*np.searchsorted(tallies.observer, [observer, observer + 1]))
    levels = make_levels(tallies.x[own], tallies.counts[own], _MAX_LEVELS)
    hits, counts = (
        np.bincount(levels.of_stimulus, each[own], len(levels.x))
        for each in (tallies.hits, tallies.counts)
    )
    used = counts > 0
    answers = np.concatenate([hits[used], (counts - hits)[used], [1]], dtype=np.float32)[None]
    return _refine(
        lambda finer: answers @ _log_probabilities(levels.x[used], finer, model), axes, masses
    )


def _refine(log_posterior: LogPosterior, axes: list[Axis], masses: list[Floats]) -> Floats:
    for _ in range(_ZOOMS):
        axes = [axis.around(mass[0]) for axis, mass in zip(axes, masses, strict=True)]
        masses = _marginals(log_posterior(axes), axes)
        if masses[0].max() < 12 / axes[0].cells and masses[1].max() < 0.5:
            break
    return np.asarray(_summarise(masses, axes)[0])


def _log_probabilities(level: Floats, axes: list[Axis], model: Model) -> Singles:
    """Rows: a hit at each level, a miss at each level, the prior. Columns: the grid."""
    rate, log_prior = on_grid(model, level, axes)
    rows = np.empty((2 * len(level) + 1, *rate.shape[1:]), np.float32)
    hit, miss = rows[: len(level)], rows[len(level) : -1]
    np.subtract(1, rate.clip(1e-6, 1 - 1e-6, out=hit), out=miss)
    np.log(rows[:-1], out=rows[:-1])
    rows[-1:] = log_prior
    return rows.reshape(len(rows), -1)


def _marginals(log_posterior: Singles, axes: list[Axis]) -> list[Floats]:
    log_posterior -= log_posterior.max(axis=1, keepdims=True)
    # The floor keeps clear of subnormal numbers, on which processors crawl.
    posterior = np.exp(np.maximum(log_posterior, -60, out=log_posterior), out=log_posterior)
    posterior = posterior.reshape(len(posterior), *(axis.cells for axis in reversed(axes)))
    others = posterior.sum(axis=4)
    masses = [
        posterior.sum(axis=(1, 2, 3)),
        *(others.sum(axis=pair) for pair in ((1, 2), (1, 3), (2, 3))),
    ]
    return [mass / mass.sum(axis=1, keepdims=True, dtype=np.float64) for mass in masses]


def _summarise(masses: list[Floats], axes: list[Axis]) -> Floats:
    # Few trials cannot rule out a step, so under a prior that is uniform for log scale, slopes
    # come out up to 70% too steep. The scale is summarised under one that is uniform for itself.
    of_scale = masses[1] * np.exp(axes[1].centres)
    masses = [masses[0], of_scale / of_scale.sum(axis=1, keepdims=True), *masses[2:]]
    intervals = [axes[at].quantile(masses[at], share) for at in (0, 1) for share in (0.025, 0.975)]
    medians = [axis.quantile(mass, 0.5) for axis, mass in zip(axes, masses, strict=True)]
    return np.column_stack(intervals + medians)
