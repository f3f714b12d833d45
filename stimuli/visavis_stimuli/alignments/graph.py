"""The detector's neighbour graph: its edges, each with its ω and the edge that continues it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from visavis_stimuli.alignments.nfa import link_omega, log10_nfa
from visavis_stimuli.array_types import Floats, Indices

MAX_ELEMENTS = 200_000
NEIGHBOUR_COUNTS = (4, 6)
# Far beyond any display, and small enough that squared distances stay finite.
MAX_MAGNITUDE = 1e100


@dataclass(frozen=True)
class Graph:
    """Elements are sorted by position, so that no tie depends on the order they were given in.

    Element i owns edges i·K to i·K + K − 1. Those that are too long to exist have an infinite ω,
    which ends any chain that takes them.
    """

    xy: Floats
    given_index: Indices
    neighbours: int
    tail: Indices
    head: Indices
    omega: Floats
    successor: Indices

    @property
    def max_points(self) -> int:
        return math.ceil(math.sqrt(len(self.xy)))

    def log10_nfa(self, omega: Floats | float, points: Indices | int) -> Any:
        return log10_nfa(omega, points, len(self.xy), self.neighbours)


def check_neighbours(neighbours: int) -> None:
    if neighbours not in NEIGHBOUR_COUNTS:
        raise ValueError(
            f"The number of neighbours must be 6, or 4 for a square grid, not {neighbours!r}."
        )


def build_graph(xy: ArrayLike, theta: ArrayLike, neighbours: int) -> Graph:
    check_neighbours(neighbours)
    neighbours = int(neighbours)
    xy, theta = _checked(xy, theta)
    order = _order_by_position(xy)
    xy, theta = xy[order], theta[order]

    # Rows are ranks and columns elements: NumPy is quickest along a long last axis.
    found = min(neighbours, len(xy) - 1)
    distance = np.zeros((neighbours, len(xy)))
    head = np.zeros((neighbours, len(xy)), np.intp)
    tree = scipy.spatial.cKDTree(xy, balanced_tree=False, compact_nodes=False)
    nearest = tree.query(xy, found + 1)
    distance[:found], head[:found] = (np.asarray(column).T[1:] for column in nearest)
    # The margin keeps a grid's links of exactly 2 d_avg, whichever way they were rounded.
    missing = (distance == 0) | (distance > 2 * distance[0].mean() * (1 + 1e-12))
    distance[missing] = np.inf

    link_x, link_y = ((axis.take(head) - axis) / distance for axis in xy.T)
    cos, sin = np.cos(theta), np.sin(theta)
    omega = link_omega(link_x, link_y, (cos, sin), (cos.take(head), sin.take(head)))
    omega[missing] = np.inf
    successor = head * neighbours + _straightest_rank(link_x, link_y, head, missing)
    return Graph(
        xy=xy,
        given_index=order,
        neighbours=neighbours,
        tail=np.arange(len(xy)).repeat(neighbours),
        head=head.T.ravel(),
        omega=omega.T.ravel(),
        successor=successor.T.ravel(),
    )


def _straightest_rank(link_x: Floats, link_y: Floats, head: Indices, missing: Any) -> Indices:
    """Which of its head's links turns least from each link; the nearer one on a tie."""
    best_rank = np.zeros_like(head)
    best_cosine = np.full(head.shape, -np.inf)
    # NaN loses every comparison, so a missing link is never chosen over one that exists.
    onward_x = np.where(missing, np.nan, link_x)
    for rank in range(len(head)):
        cosine = link_x * onward_x[rank].take(head) + link_y * link_y[rank].take(head)
        np.maximum(best_rank, rank * (cosine > best_cosine), out=best_rank)
        np.fmax(best_cosine, cosine, out=best_cosine)
    return best_rank


def _checked(xy: ArrayLike, theta: ArrayLike) -> tuple[Floats, Floats]:
    try:
        points, angles = np.asarray(xy, np.float64), np.asarray(theta, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError("Positions and orientations must be arrays of numbers.") from error
    if points.size and (points.shape[1:] != (2,) or angles.shape != points.shape[:1]):
        raise ValueError(
            "Positions must have the shape (N, 2) and orientations (N,), "
            f"not {points.shape} and {angles.shape}."
        )
    count = points.size // 2
    if count < 3:
        raise ValueError(f"A chain needs at least 3 elements; found {count}.")
    if count > MAX_ELEMENTS:
        raise ValueError(f"There are {count:,} elements; the limit is {MAX_ELEMENTS:,}.")
    usable = np.abs(np.vstack([points.T, angles])) < MAX_MAGNITUDE
    if not usable.all():
        index = int(usable.all(axis=0).argmin())
        x, y = points[index]
        raise ValueError(
            f"Element {index} (counting from 0) has a value that is missing, infinite or too "
            f"large: position ({x:g}, {y:g}), orientation {angles[index]:g}."
        )
    return points, angles


def _order_by_position(xy: Floats) -> Indices:
    # Complex numbers sort by x, then y.
    positions = xy[:, 0] + 1j * xy[:, 1]
    order = positions.argsort()
    repeats = np.flatnonzero(np.diff(positions[order]) == 0)
    if len(repeats):
        first, second = sorted(order[repeats[0] : repeats[0] + 2])
        x, y = xy[first]
        raise ValueError(
            f"Elements {first} and {second} (counting from 0) are duplicates: both lie at "
            f"({x:g}, {y:g}). Remove one of them."
        )
    return order
