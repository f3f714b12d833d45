"""How much likelier an array is with a smooth path in it than without, and where the path lies.

The sum runs over every path on the neighbour graph that never steps straight back. A path's weight
is a product of ratios to uniform densities: a von Mises on each turn, shared among the six ways on,
and one on each element's orientation about the path's direction there.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from visavis_stimuli.alignments.graph import build_graph
from visavis_stimuli.array_types import Floats, Indices

WAYS_ON = 6


@dataclass(frozen=True)
class PathWeights:
    total: float
    """Of all paths, each counted once in each direction."""
    by_element: Floats
    """Of the paths through each element, in the order given."""


def weigh_paths(
    xy: Floats,
    theta: Floats,
    lengths: Sequence[int],
    neighbours: int,
    turn_sd_deg: float,
    orientation_sd_deg: float,
) -> PathWeights:
    """`theta` is in radians, and `lengths` count elements."""
    tail, head = two_way_links(xy, theta, neighbours)
    # Directions are unit complex numbers, so that a square doubles the angle.
    points, doubled = xy[:, 0] + 1j * xy[:, 1], np.exp(2j * theta)
    step = points[head] - points[tail]
    heading = step / np.abs(step)
    into, onward, row_starts = _continuations(tail, head, len(xy))

    def orientation_ratio(elements: Indices, doubled_direction: Floats) -> Floats:
        cosine = (doubled[elements] * doubled_direction.conj()).real
        return _von_mises_ratio(cosine, 2 * orientation_sd_deg)

    before, after = heading[into], heading[onward]
    turn_ratio = _von_mises_ratio((after * before.conj()).real, turn_sd_deg) / WAYS_ON
    # The product of two directions is their bisector, doubled.
    passing = turn_ratio * orientation_ratio(head[into], before * after)
    passing[head[onward] == tail[into]] = 0
    transitions = scipy.sparse.csr_array(
        (passing, onward, row_starts), shape=(len(tail), len(tail))
    )

    # forward[k] weighs the ways to reach a link after k others; backward[k], to end k after it.
    forward = [orientation_ratio(tail, heading**2)]
    backward = [orientation_ratio(head, heading**2)]
    reversed_transitions = transitions.T
    for _ in range(max(lengths) - 2):
        forward.append(np.asarray(reversed_transitions @ forward[-1]))
        backward.append(np.asarray(transitions @ backward[-1]))
    other_links = np.add.outer(np.arange(len(forward)), np.arange(len(backward)))
    is_whole_path = np.isin(other_links + 2, lengths).astype(np.float64)
    through_link = np.array(forward) * (is_whole_path @ np.array(backward))
    # A path's elements are the heads of its links, and the tail of its first.
    first = through_link[0]
    by_element = np.zeros(len(xy))
    by_element += np.bincount(head, through_link.sum(axis=0), len(xy))
    by_element += np.bincount(tail, first, len(xy))
    return PathWeights(float(first.sum()), by_element)


def two_way_links(xy: Floats, theta: Floats, neighbours: int) -> tuple[Indices, Indices]:
    """The tails and heads of the detector's links and of their reverses, sorted by tail."""
    graph = build_graph(xy, theta, neighbours)
    exists = np.isfinite(graph.omega)
    tail, head = graph.given_index[graph.tail[exists]], graph.given_index[graph.head[exists]]
    codes = np.sort(np.concatenate([tail * len(xy) + head, head * len(xy) + tail]))
    return np.divmod(codes[np.diff(codes, prepend=-1) > 0], len(xy))


def _continuations(tail: Indices, head: Indices, elements: int) -> tuple[Indices, Indices, Indices]:
    """Each pair of a link and one that starts at its head, and where each link's pairs start."""
    degree = np.bincount(tail, minlength=elements)
    first_link, ways = degree.cumsum() - degree, degree[head]
    row_starts = np.append(0, ways.cumsum())
    into = np.arange(len(tail)).repeat(ways)
    onward = np.arange(len(into)) + (first_link[head] - row_starts[:-1]).repeat(ways)
    return into, onward, row_starts


def _von_mises_ratio(cosine: Floats, sd_deg: float) -> Floats:
    """Its density over the uniform one, with κ = 1/SD²."""
    kappa = math.radians(sd_deg) ** -2
    ratio: Floats = np.exp(kappa * (cosine - 1)) / scipy.special.i0e(kappa)
    return ratio
