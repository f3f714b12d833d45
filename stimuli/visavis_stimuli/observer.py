"""A model observer is a function from what a person could see to an answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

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
    reply = observer(view)
    if reply is None:
        return Answer()
    if isinstance(reply, Mapping):
        best = max(reply.values())
        tied = [choice for choice, probability in reply.items() if probability == best]
        reply = tied[view.rng.integers(len(tied))]
    if not view.choices and not isinstance(reply, str):
        x, y = reply
        return Answer(float(x), float(y))
    if not isinstance(reply, str) or reply not in view.choices:
        wanted = f"one of {', '.join(view.choices)}" if view.choices else "a click's (x, y)"
        raise ValueError(f"The observer answered {reply!r}, and must give {wanted}.")
    return Answer(choice=str(reply))
