"""Run by stimupy's own interpreter: draws the array on standard input, and prints the seconds.

Each patch is made in a window of its own and pasted, which is the quickest way to use stimupy.
"""

import json
import math
import statistics
import sys
import timeit

import numpy as np
from stimupy.stimuli.gabors import gabor

array = json.load(sys.stdin)
sigma = 1 / (4 * array["frequency"])
reach = math.ceil(3.6 * sigma)


def draw() -> None:
    image = np.zeros((496, 496))
    for x, y, theta_deg in zip(array["x"], array["y"], array["theta_deg"], strict=True):
        patch = gabor(
            visual_size=2 * reach,
            ppd=1,
            frequency=array["frequency"],
            sigma=sigma,
            rotation=90 - theta_deg,
            phase_shift=90,
            intensities=(-1, 1),
        )
        top, left = round(y) - reach, round(x) - reach
        image[top : top + 2 * reach, left : left + 2 * reach] += patch["img"]


print(statistics.median(timeit.repeat(draw, number=1, repeat=5)))
