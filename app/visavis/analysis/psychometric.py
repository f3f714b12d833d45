"""The psychometric function, fitted by its posterior on a grid.

    P(outcome) = guess + (1 − guess − lapse) · logistic(±(x − threshold) / scale)

A posterior has an interval even where maximum likelihood has none, as for a model observer that
is right below some level and wrong above it. All observers share one table of probabilities, so a
thousand fits are one matrix product.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from visavis.analysis.trials import Floats

MAX_LEVELS = 100
_OBSERVERS_AT_ONCE = 250
_ZOOMS = 4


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
    in_range: bool
    """Whether the levels tested enclose and constrain the threshold. If not, it is no finding."""

    def rate(self, x: Floats) -> Floats:
        step = expit((x - self.threshold) / (self.scale if self.rising else -self.scale))
        return np.asarray(self.guess + (1 - self.guess - self.lapse) * step)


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
    x: Floats, hits: Floats, counts: Floats, guess: float | None
) -> list[Psychometric]:
    """One fit for each row of `hits` and `counts`, whose columns are the levels `x`.

    `guess` is fixed if given. Priors: uniform for the threshold (the tested range and a quarter
    more on each side) and for log scale; Beta(1, 10) for the lapse and a free guess rate.
    """
    origin, span = _tested_range(x)
    level = (x - origin) / span
    residual = hits.sum(axis=0) - counts.sum(axis=0) * hits.sum() / counts.sum()
    rising = bool(residual @ level > 0)
    axes = [
        _Axis(-0.25, 1.25, 120),
        _Axis(np.log(0.004), np.log(0.5), 12),
        _Axis(0, np.sqrt(0.3), 6),  # The root of the lapse: the cells are finest near zero.
        _Axis(0, 0.6, 8) if guess is None else _Axis(guess, guess, 1),
    ]
    table = _log_probabilities(level, axes, rising)
    answers = np.hstack([hits, counts - hits, np.ones((len(hits), 1))]).astype(np.float32)
    summaries = []
    for start in range(0, len(answers), _OBSERVERS_AT_ONCE):
        some = answers[start : start + _OBSERVERS_AT_ONCE]
        masses = _marginals(some @ table, axes)
        summary = _summarise(masses, axes)
        # Many trials put the posterior in a cell or two; such an observer gets a finer grid.
        for row in np.flatnonzero((masses[0].max(axis=1) > 0.45) | (some.sum(axis=1) > 1000)):
            finer, own = axes, [mass[row : row + 1] for mass in masses]
            for _ in range(_ZOOMS):
                finer = [axis.around(mass[0]) for axis, mass in zip(finer, own, strict=True)]
                own = _marginals(
                    some[row : row + 1] @ _log_probabilities(level, finer, rising), finer
                )
                if own[0].max() < 0.1 and own[1].max() < 0.5:
                    break
            summary[row] = _summarise(own, finer)[0]
        summaries += summary.tolist()
    return [
        Psychometric(
            threshold=origin + span * middle,
            low=origin + span * low,
            high=origin + span * high,
            scale=span * float(np.exp(log_scale)),
            lapse=root_lapse**2,
            guess=guess_rate,
            rising=rising,
            in_range=0 <= middle <= 1 and high - low < 0.75,
        )
        for low, high, middle, log_scale, root_lapse, guess_rate in summaries
    ]


def _tested_range(x: Floats) -> tuple[float, float]:
    """Its start and length, without far outliers, which would leave the grid too coarse."""
    first, third = np.quantile(x, [0.25, 0.75])
    low, high = max(x.min(), first - 3 * (third - first)), min(x.max(), third + 3 * (third - first))
    return float(low), float(high - low)


def _log_probabilities(level: Floats, axes: list[_Axis], rising: bool) -> NDArray[np.float32]:
    """Rows: a hit at each level, a miss at each level, the prior. Columns: the grid."""
    # The threshold runs fastest, which keeps NumPy's inner loops long.
    guess, root_lapse, log_scale, threshold = np.ix_(*(axis.centres for axis in reversed(axes)))
    distance = level.clip(-1e6, 1e6).astype(np.float32).reshape(-1, 1, 1, 1, 1) - threshold
    step = expit(distance / np.exp(log_scale) * (1 if rising else -1))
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
