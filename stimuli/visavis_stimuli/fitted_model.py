"""What a paradigm provides when its observer has parameters to fit to people's answers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Columns = Mapping[str, NDArray[Any]]
"""Trials as arrays of equal length: floats, or strings where a column is not numeric."""

NOT_IDENTIFIABLE = "not identifiable"


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    unit: str = ""
    published: str = ""
    """What the source says of it, in a few words."""
    plotted_against: str | None = None
    """A column of `Fit.condition` that the parameter is expected to follow."""
    plotted_up_to: float = math.inf
    """For a parameter that can be infinite: where figures draw anything larger."""


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. None is no finite number; two make no interval."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    flag: str = ""
    """Words to print instead of the value: NOT_IDENTIFIABLE, or such as "8.1° or less"."""


@dataclass(frozen=True)
class Fit:
    condition: dict[str, float]
    """The trials that this fit covers, by column."""
    trials: int
    estimates: dict[str, Estimate]
    """By parameter name."""
    lapse_rate: float | None
    """The share of answers given at random."""
    solution: list[float]
    """The optimiser's own coordinates, from which the model predicts. Empty if it cannot."""

    def identifies(self, parameter: Parameter) -> bool:
        return self.estimates[parameter.name].flag != NOT_IDENTIFIABLE


@dataclass(frozen=True)
class ObserverFit(Fit):
    guessing_p: float
    """Small if the answers follow the model better than they follow a coin of any bias."""
    errors: dict[str, float]
    """The standard error of each identifiable parameter, in the optimiser's coordinates."""
    profile: list[list[float]] = field(default_factory=list)
    """Whatever more the model needs of each observer for the population's intervals."""


@dataclass(frozen=True)
class PopulationFit(Fit):
    """Its estimates are the population's means."""

    spreads: dict[str, Estimate]
    """Each parameter's SD between subjects, without the noise of their trials; empty with few."""
    subjects: dict[str, int]
    """For each parameter, the number of subjects in whom it is identifiable."""


class FittedModel(ABC):
    version: int
    """Raise it when the same answers would be fitted differently: stored fits are made again."""
    method: str
    """How observers and populations are fitted, as sentences for a methods section."""
    parameters: tuple[Parameter, ...]
    required_columns: tuple[str, ...]
    optional_columns: tuple[str, ...] = ()

    @abstractmethod
    def fit(
        self, trials: Columns, outcome: NDArray[np.bool_], intervals: bool = True
    ) -> list[ObserverFit]:
        """One observer's fit in each condition. Raises ValueError on unusable columns."""

    @abstractmethod
    def population(self, fits: Sequence[ObserverFit], intervals: bool = True) -> PopulationFit:
        """The population that these subjects come from. The fits are all of one condition."""

    @abstractmethod
    def predict(self, fit: Fit, trials: Columns) -> NDArray[np.float64]:
        """The probability of the outcome on each trial; NaN if the fit has no solution."""

    @abstractmethod
    def priors(
        self, fit: Fit, direction_deg: NDArray[np.float64]
    ) -> dict[str, NDArray[np.float64]]:
        """Each identifiable prior's density per degree, by label.

        Directions run anticlockwise from the right.
        """
