"""A condition as columns of a model: a trend, differences between levels, or a free curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import helmert

from visavis.analysis.spacing import is_ratio_spaced
from visavis.analysis.trials import is_text
from visavis_stimuli.array_types import Floats

_SPLINE_KNOTS = (0, 1 / 3, 2 / 3, 1)


@dataclass(frozen=True)
class Coding:
    """What a term's coefficients mean. By default, the change for one more of its unit."""

    levels: tuple[Any, ...] = ()
    """If it compares levels: each coefficient is that of a later one, less the first."""
    is_per_doubling: bool = False


@dataclass(frozen=True)
class Term:
    name: str
    columns: Floats
    """Trials × its coefficients."""
    slopes: Floats
    """The same for the random effects, which share one SD and so must treat all levels alike."""
    coding: Coding

    @property
    def width(self) -> int:
        return len(self.columns.T)


def condition_term(name: str, values: NDArray[Any], *, prefer_log: bool = False) -> Term:
    """Text, or two numbers, as levels. Other numbers as a straight trend about their median."""
    levels, level = np.unique(values, return_inverse=True)
    if is_text(values) or len(levels) == 2:
        differences = np.eye(len(levels))[level, 1:]
        contrasts = helmert(len(levels)).T[level]
        return Term(name, differences, contrasts, Coding(tuple(levels.tolist())))
    is_log = _takes_log(levels, prefer_log)
    spaced = np.log2(values) if is_log else values
    centred = (spaced - np.median(spaced))[:, None]
    return Term(name, centred, centred, Coding(is_per_doubling=is_log))


def free_curve(values: NDArray[Any], *, prefer_log: bool = False) -> Floats:
    """Columns for a smooth function of a number: a natural cubic spline, knotted at its tertiles.

    Text, or up to four numbers, get a free value at each level.
    """
    levels, level = np.unique(values, return_inverse=True)
    if is_text(values) or len(levels) <= len(_SPLINE_KNOTS):
        return np.eye(len(levels))[level, 1:]
    spaced = np.log(values) if _takes_log(levels, prefer_log) else values
    x = (spaced - spaced.min()) / np.ptp(spaced)
    knots = np.unique(np.quantile(x, _SPLINE_KNOTS))
    if len(knots) < len(_SPLINE_KNOTS):  # A third of the trials have one value.
        knots = np.quantile(np.unique(x), _SPLINE_KNOTS)
    # Hastie, Tibshirani and Friedman's basis, in which cubics cancel beyond the outer knots.
    cubics = (x[:, None] - knots[:-1]).clip(min=0) ** 3 / (1 - knots[:-1])
    basis = np.column_stack([x, cubics[:, :-1] - cubics[:, -1:]])
    return np.asarray(basis - basis.mean(axis=0))


def _takes_log(levels: Floats, prefer_log: bool) -> bool:
    """A column of a model cannot hold the log of zero."""
    return bool(levels.min() > 0) and (prefer_log or is_ratio_spaced(levels))
