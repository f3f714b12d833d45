"""Fitting text into a figure without measuring it, which is slow. Sizes are those of 7 pt."""

import textwrap
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from visavis_stimuli.array_types import Floats

CHARACTER_IN = 0.06
LINE_IN = 0.115
_MAX_LINES = 4


def wrap(text: str, width_in: float) -> str:
    """A list that needs several lines gets one for each item, if there is room."""
    room = max(int(width_in / (0.9 * CHARACTER_IN)), 6)
    items = text.split(", ")
    if len(text) > room >= max(map(len, items)) and len(items) <= _MAX_LINES:
        return ",\n".join(items)
    return textwrap.fill(text, room, max_lines=_MAX_LINES, placeholder="…")


def height_in(text: str) -> float:
    return LINE_IN * len(text.splitlines())


def shorten(name: str, characters: int) -> str:
    """Names mostly differ at their ends, so the middle goes."""
    half = (characters - 1) // 2
    return name if len(name) <= characters else f"{name[:half]}…{name[-half:]}"


def tick_labels(values: Sequence[float], places_in: Floats) -> list[str]:
    """A label for each tick that has room. Crowded ones go to a second line, or stay empty."""
    labels = [f"{value:.4g}".replace("-", "−") for value in values]
    widths_in = [CHARACTER_IN * len(label) + 0.05 for label in labels]

    def clear(left: int, right: int) -> bool:
        return bool(places_in[right] - places_in[left] >= (widths_in[left] + widths_in[right]) / 2)

    gaps_in = np.diff(places_in)
    if len(labels) > 2 and np.allclose(gaps_in, gaps_in[0], rtol=0.01):
        steps = range(1, len(labels) + 1)
        step = next(
            k for k in steps if all(clear(*two) for two in pairwise(range(0, len(labels), k)))
        )
        # A step that divides the levels gives round labels: 0, 90, 180 rather than 0, 75, 150.
        step = next((k for k in range(step, 2 * step) if len(labels) % k == 0), step)
        return [label * (at % step == 0) for at, label in enumerate(labels)]
    last_on_line: dict[int, int] = {}
    for at, label in enumerate(labels):
        free = [
            line for line in (0, 1) if line not in last_on_line or clear(last_on_line[line], at)
        ]
        labels[at] = "\n" * free[0] + label if free else ""
        if free:
            last_on_line[free[0]] = at
    return labels
