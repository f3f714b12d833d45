"""Named gain functions for a guess at an angle. A loss is a negative gain."""

import math
from typing import Literal, get_args

import numpy as np

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes.inference import Gain

GainName = Literal["within", "squared", "absolute"]
GAIN_NAMES: tuple[GainName, ...] = get_args(GainName)


def named_gain(
    name: str = "within", tolerance_deg: float = 5, win: float = 100, loss: float = -50
) -> Gain:
    """The defaults are the chapter's wager. The three numbers apply to "within" alone."""
    if name not in GAIN_NAMES:
        raise ValueError(f"The gain must be one of {', '.join(GAIN_NAMES)}, not {name!r}.")
    if name == "within":
        return within(tolerance_deg, win, loss)
    return squared_error if name == "squared" else absolute_error


def within(tolerance_deg: float, win: float, loss: float) -> Gain:
    """Pays `win` for a guess within the tolerance, and `loss` for any other."""
    if not 0 < tolerance_deg <= 180:
        raise ValueError(f"The tolerance must be above 0 and at most 180°, not {tolerance_deg:g}.")
    if not -math.inf < loss < win < math.inf:
        raise ValueError(f"The win ({win:g}) must exceed the loss ({loss:g}), and both be finite.")

    reach_deg = tolerance_deg + 1e-9  # In floating point, 0.7 + 0.1 is less than 0.8.

    def gain(guess_deg: Floats, truth_deg: Floats) -> Floats:
        hit = (truth_deg >= guess_deg - reach_deg) & (truth_deg <= guess_deg + reach_deg)
        return np.where(hit, float(win), float(loss))

    return gain


def squared_error(guess_deg: Floats, truth_deg: Floats) -> Floats:
    return -((guess_deg - truth_deg) ** 2)


def absolute_error(guess_deg: Floats, truth_deg: Floats) -> Floats:
    return -np.abs(guess_deg - truth_deg)
