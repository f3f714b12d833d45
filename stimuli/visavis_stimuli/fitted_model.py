"""What a paradigm provides when its observer has parameters to fit to people's answers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Columns = Mapping[str, NDArray[Any]]
"""Trials as arrays of equal length: floats, or strings where a column is not numeric."""


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    unit: str = ""
    published: str = ""
    """What the source says of it, in a few words."""
    plotted_against: str | None = None
    """A column of `Fit.condition` that the parameter is expected to follow."""


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. None is no finite number; a flagged one is no finding."""

    value: float | None
    low: float | None
    high: float | None
    flag: Literal["", "on a bound", "not identifiable"] = ""


@dataclass(frozen=True)
class Fit:
    condition: dict[str, float]
    """The trials that this fit covers, by column; empty when it covers all."""
    trials: int
    estimates: dict[str, Estimate]
    """By parameter name."""
    solution: list[float]
    """The optimiser's own coordinates, from which the model predicts."""


class FittedModel(ABC):
    parameters: tuple[Parameter, ...]
    required_columns: tuple[str, ...]
    optional_columns: tuple[str, ...] = ()

    @abstractmethod
    def fit(
        self,
        trials: Columns,
        outcome: NDArray[np.bool_],
        subject: NDArray[np.intp],
        resamples: int,
        rng: np.random.Generator,
    ) -> list[Fit]:
        """One fit for each condition that is fitted apart. Raises ValueError on unusable columns.

        Intervals resample subjects when there are several, and the fitted model's answers when
        there is one. With no resamples there are no intervals.
        """

    @abstractmethod
    def predict(self, fit: Fit, trials: Columns) -> NDArray[np.float64]:
        """The probability of the outcome on each trial."""

    @abstractmethod
    def priors(
        self, fit: Fit, direction_deg: NDArray[np.float64]
    ) -> dict[str, NDArray[np.float64]]:
        """Each prior's density per degree, by label; directions run anticlockwise from right."""
