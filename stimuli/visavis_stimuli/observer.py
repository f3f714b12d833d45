"""A model observer is a function from what a person could see to an answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from visavis_stimuli.model_replies import read_reply
from visavis_stimuli.stimulus import Answer, Picture

MODEL = "model"
"""The name of a paradigm's first observer."""


@dataclass(frozen=True)
class View:
    """One trial, with nothing in it that tells the right answer."""

    choices: list[str]
    """Empty for a click."""
    elements: list[dict[str, Any]]
    """For each picture, its visible parts by column, where the paradigm has them."""
    rng: np.random.Generator
    """This observer's own stream for this trial."""
    _draw: Callable[[], list[Picture]] = field(repr=False)

    @cached_property
    def images(self) -> list[Picture]:
        """In the order of the intervals or places, at their native size."""
        return self._draw()


Reply = str | Mapping[str, float] | tuple[float, float] | None
"""A choice, each choice's probability, a click's x and y, or no answer."""
Observer = Callable[[View], Reply]


def ask(observer: Observer, view: View) -> Answer:
    return read_reply(observer(view), view.choices, view.rng)
