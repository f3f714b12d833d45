"""The displays of Field, Hayes and Hess (1993): one element in each cell of a square grid.

Lengths are in cells, which are 32 pixels in their 16 × 16 grid.
"""

import cmath
import math

import numpy as np
import scipy

from visavis_stimuli.alignments.layout import DECIMALS
from visavis_stimuli.array_types import Floats, Indices

GRID_PX = 512
SCATTER_CELLS = 9 / 32
"""How far a background element may lie from its cell's centre, on each axis."""
START_CELLS = 2
LENGTHENING_CELLS = 1 / 4
TURN_JITTER_DEG = 10
MAX_PATCH_CELLS = 1 / 2
"""The widest patch, and so the least distance between a path's elements."""
# From the centre to a corner is 0.71 of the side. A straight path needs some room to stray.
_REACH_SIDES = 0.63


def cell_px(elements: int) -> float:
    return GRID_PX / math.isqrt(elements)


def longest_grid_path(elements: int) -> int:
    return START_CELLS + math.floor(_REACH_SIDES * math.isqrt(elements))


def place_grid_path(
    rng: np.random.Generator, elements: int, points: int, turn_deg: float
) -> tuple[Floats, Floats]:
    """The midpoints of a path's segments, and each segment's direction in degrees."""
    side = math.isqrt(elements)
    while True:
        bearing = rng.uniform(0, 2 * math.pi)
        turns_deg = turn_deg * rng.choice([-1.0, 1.0], points)
        turns_deg[1:] += rng.uniform(-TURN_JITTER_DEG, TURN_JITTER_DEG, points - 1)
        headings = bearing + np.radians(turns_deg).cumsum()
        start = side / 2 * (1 + 1j) - cmath.rect(START_CELLS, bearing)
        if midpoints := _walk(start, headings, side):
            in_cells = np.column_stack([np.real(midpoints), np.imag(midpoints)])
            xy = _to_pixels(in_cells, elements)
            # Rounding may move an element over its cell's edge.
            has_own_cells = len(set(_cells(xy, elements).tolist())) == points
            if has_own_cells and scipy.spatial.distance.pdist(in_cells).min() >= MAX_PATCH_CELLS:
                return xy, np.degrees(headings)


def fill_grid(rng: np.random.Generator, elements: int, placed: Floats) -> Floats:
    """`placed`, then an element near the centre of every other cell."""
    empty = np.setdiff1d(np.arange(elements), _cells(placed, elements))
    row, column = np.divmod(empty, math.isqrt(elements))
    scatter = rng.uniform(-SCATTER_CELLS, SCATTER_CELLS, (len(empty), 2))
    others = _to_pixels(np.column_stack([column, row]) + 0.5 + scatter, elements)
    return np.concatenate([placed, others])


def off_centre_cells(xy: Floats) -> Floats:
    """How far each element of a whole grid is from its cell's centre, on the worse axis."""
    distance: Floats = np.abs((xy + 0.5) / cell_px(len(xy)) % 1 - 0.5).max(axis=1)
    return distance


def _walk(start: complex, headings: Floats, side: int) -> list[complex] | None:
    """Each segment's midpoint, in a cell of its own. None if the path leaves the grid."""
    midpoints: dict[tuple[int, int], complex] = {}
    for step in np.exp(1j * headings).tolist():
        length = 1.0
        while _cell_of(start + step * length / 2) in midpoints:
            length += LENGTHENING_CELLS
        midpoint, start = start + step * length / 2, start + step * length
        if not (0 < start.real < side and 0 < start.imag < side):
            return None
        midpoints[_cell_of(midpoint)] = midpoint
    return list(midpoints.values())


def _cell_of(point: complex) -> tuple[int, int]:
    return math.floor(point.real), math.floor(point.imag)


def _to_pixels(in_cells: Floats, elements: int) -> Floats:
    return (in_cells * cell_px(elements) - 0.5).round(DECIMALS)


def _cells(xy: Floats, elements: int) -> Indices:
    side = math.isqrt(elements)
    column, row = ((xy + 0.5) // cell_px(elements)).astype(np.intp).clip(0, side - 1).T
    cells: Indices = row * side + column
    return cells
