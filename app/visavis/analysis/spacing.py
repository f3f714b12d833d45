"""Whether levels belong on a log scale: the one rule of axes, fits, tests and procedures."""

import numpy as np

from visavis_stimuli.array_types import Floats

_FEWEST_LEVELS = 3
_LEAST_RATIO = 4


def is_ratio_spaced(values: Floats) -> bool:
    """Whether their distinct levels are spaced by ratios more than by differences.

    A level of zero, such as a blank among contrasts, says nothing either way.
    """
    levels = np.unique(values[values > 0])
    if (values < 0).any() or len(levels) < _FEWEST_LEVELS:
        return False
    least, middle, most = levels[0], np.median(levels), levels[-1]
    is_crowded_low = middle - np.sqrt(least * most) < (least + most) / 2 - middle
    return bool(is_crowded_low and most >= _LEAST_RATIO * least)
