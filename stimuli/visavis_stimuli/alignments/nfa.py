"""The number of false alarms of a chain (Eq. 3 to 6). Angles are in radians."""

import math
from typing import Any

import numpy as np

from visavis_stimuli.array_types import Floats, Indices

# With a floor on ω, the longest of several perfect chains wins.
MIN_OMEGA = 1e-9


def link_omega(link_x: Floats, link_y: Floats, *end_axes: tuple[Floats, Floats]) -> Floats:
    """The larger angle, in 0…π/2, between a unit link and the (cos θ, sin θ) of its two ends."""
    sines = [np.abs(link_x * sin - link_y * cos) for cos, sin in end_axes]
    omega: Floats = np.arcsin(np.maximum(*sines).clip(MIN_OMEGA, 1))
    return omega


def inner_probability(omega: Floats | float) -> Any:
    """F of Eq. 4, its three pieces written as one sum: the chance of ω or less inside a chain."""
    past_first = (omega - math.pi / 12) * (omega > math.pi / 12)
    past_second = (omega - 5 * math.pi / 12) * (omega > 5 * math.pi / 12)
    return 12 / math.pi**2 * (omega**2 - past_first**2 + past_second**2)


def log10_nfa(omega: Floats | float, points: Indices | int, elements: int, neighbours: int) -> Any:
    """For chains of `points` whose largest ω is `omega`; arrays broadcast."""
    tests = math.log10(neighbours * elements**1.5)
    ends = 2 * np.log10(2 / math.pi * omega)
    return tests + ends + (points - 2) * np.log10(inner_probability(omega))


def chain_log10_nfa(xy: Floats, theta: Floats, elements: int, neighbours: int) -> float:
    """For the given points in order, whether or not the search would find them."""
    links = np.diff(xy, axis=0)
    link_x, link_y = links.T / np.hypot(*links.T)
    cos, sin = np.cos(theta), np.sin(theta)
    omega = link_omega(link_x, link_y, (cos[:-1], sin[:-1]), (cos[1:], sin[1:]))
    return float(log10_nfa(omega.max(), len(xy), elements, neighbours))
