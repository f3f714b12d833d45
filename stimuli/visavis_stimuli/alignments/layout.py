"""Where the elements of an array go, in the pixels of the native image."""

import math

import numpy as np
import scipy

from visavis_stimuli.array_types import Floats

IMAGE_PX = 496
FIELD_PX = 456
"""The side of the central square that holds every centre."""
FIELD_LOW = (IMAGE_PX - 1 - FIELD_PX) / 2
FIELD_HIGH = FIELD_LOW + FIELD_PX
DECIMALS = 2
"""Positions and degrees are rounded as they are made, so what is stored is what was shown."""


def hex_radius_px(elements: int) -> float:
    return FIELD_PX / math.sqrt(2 * math.sqrt(3) * elements)


def target_spacing_px(elements: int) -> float:
    return 2 * hex_radius_px(elements)


def min_distance_px(elements: int) -> float:
    return 1.3 * hex_radius_px(elements)


def place_path(
    rng: np.random.Generator,
    elements: int,
    points: int,
    turn_deg: float = 0,
    position_jitter: float = 0,
    spacing_jitter: float = 0,
) -> tuple[Floats, Floats]:
    """A target's positions, and the path's direction at each in degrees.

    Both jitters are fractions of the spacing. The design's bounds keep a good share of the draws
    inside the field and clear of themselves, so the loop is short.
    """
    spacing = target_spacing_px(elements)
    while True:
        turns = math.radians(turn_deg) * rng.choice([-1, 1], points - 2)
        heading = rng.uniform(0, 2 * math.pi) + np.append(0, turns.cumsum())
        steps = spacing * (1 + spacing_jitter * rng.uniform(-1, 1, points - 1))
        tangent = (np.append(heading[0], heading) + np.append(heading, heading[-1])) / 2
        sideways = spacing * position_jitter * rng.uniform(-1, 1, points)
        path = np.append(0, (steps * np.exp(1j * heading)).cumsum())
        path += 1j * np.exp(1j * tangent) * sideways
        xy = np.column_stack([path.real, path.imag])
        room = FIELD_PX - np.ptp(xy, axis=0)
        xy = (xy - xy.min(axis=0) + FIELD_LOW + room * rng.random(2)).round(DECIMALS)
        if room.min() >= 0 and scipy.spatial.distance.pdist(xy).min() > min_distance_px(elements):
            return xy, np.degrees(tangent)


def fill_field(rng: np.random.Generator, elements: int, placed: Floats) -> Floats:
    """`placed`, then uniform darts, each kept if it is clear of all before it, up to `elements`.

    The exclusion discs cover 38% of the field at any N, well short of the 55% at which darts jam.
    """
    while len(placed) < elements:
        darts = rng.uniform(FIELD_LOW, FIELD_HIGH, (2 * elements, 2)).round(DECIMALS)
        points = np.concatenate([placed, darts])
        tree = scipy.spatial.cKDTree(points, balanced_tree=False, compact_nodes=False)
        earlier, later = tree.query_pairs(min_distance_px(elements), output_type="ndarray").T
        kept = np.ones(len(points), bool)
        kept[later[earlier < len(placed)]] = False
        # Only clashes between darts that are still in play depend on their order.
        open_clashes = np.flatnonzero(kept[earlier] & kept[later])
        in_order = open_clashes[earlier[open_clashes].argsort()]
        flags = kept.tolist()
        for first, second in zip(earlier[in_order].tolist(), later[in_order].tolist(), strict=True):
            if flags[first]:
                flags[second] = False
        placed = points[np.array(flags)]
    return placed[:elements]
