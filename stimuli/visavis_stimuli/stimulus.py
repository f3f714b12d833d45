"""A stimulus, an answer to it, and marks drawn over it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
"""Rows × columns of grey, or rows × columns × 3 of sRGB."""
Conditions = dict[str, Any]
"""One stimulus's values of the paradigm's `columns`: numbers or short strings."""
GeometryT = TypeVar("GeometryT", bound=Mapping[str, Any])
"""Plain JSON values: all that is needed to draw and score one stimulus."""
VARIANT = "stimulus_variant"
"""A condition, where one name's pictures are shown under several conditions: which, from 1."""


def variant_in(conditions: Conditions) -> int:
    return int(conditions.get(VARIANT, 1))


@dataclass(frozen=True)
class Stimulus(Generic[GeometryT]):
    geometry: GeometryT
    conditions: Conditions
    answer: str | None = None
    """The right choice, if the task has one."""
    name: str | None = None
    """Stimuli of one name are one stimulus, shown again. By default each is a new one."""

    @property
    def variant(self) -> int:
        return variant_in(self.conditions)


@dataclass(frozen=True)
class Answer:
    """A click in the native picture's pixels, or a choice. With neither, none was given."""

    x: float | None = None
    y: float | None = None
    choice: str | None = None
    probabilities: Mapping[str, float] | None = field(default=None, compare=False)
    """By choice, if a model gave any."""


@dataclass(frozen=True)
class Column:
    """A property of the stimulus, exported with each trial."""

    name: str
    label: str
    description: str
    unit: str = ""


@dataclass(frozen=True)
class Layer:
    """Marks over a picture, in its native pixels: x right, y down."""

    label: str
    role: Literal["target", "structure", "model"]
    rings: Sequence[Sequence[float]] = ()
    """x, y and radius."""
    lines: Sequence[Sequence[float]] = ()
    """x1, y1, x2, y2."""
