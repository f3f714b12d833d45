"""The a contrario detector: the chain of oriented elements least likely to be an accident."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from visavis_stimuli.alignments.chains import follow, grow_chains
from visavis_stimuli.alignments.graph import Graph, build_graph
from visavis_stimuli.array_types import Indices

MAX_CHAINS = 100


@dataclass(frozen=True)
class Detection:
    """Indices refer to the elements as given. With no candidate: None, an empty chain and None."""

    log10_nfa: float | None
    chain: list[int]
    """In order along the chain, from its leftmost end."""
    pick: int | None
    """The chain's element nearest to its barycentre: the model's click."""

    @property
    def significant(self) -> bool:
        return self.log10_nfa is not None and self.log10_nfa < 0


def detect(xy: ArrayLike, theta: ArrayLike, neighbours: int = 6) -> Detection:
    """The chain of lowest NFA among N elements: an N × 2 array, and N orientations in radians.

    Use 4 neighbours for displays on a square grid. Raises ValueError on unusable input.
    """
    return _best(build_graph(xy, theta, neighbours))


def detect_all(xy: ArrayLike, theta: ArrayLike, neighbours: int = 6) -> list[Detection]:
    """What `detect` gives, then the other significant chains, best first: MAX_CHAINS at most.

    Chains may cross, but no two share more than one element. With no candidate the list is empty.
    """
    graph = build_graph(xy, theta, neighbours)
    best = _best(graph)
    if not best.significant:
        return [best] if best.chain else []

    found = [best]
    owners = {element: {0} for element in best.chain}
    queue = _significant_chains(graph)
    while queue and len(found) < MAX_CHAINS:
        log10_nfa, first_edge, points = heapq.heappop(queue)
        edges = _until_duplicate(graph, first_edge, points, owners)
        if len(edges) == points - 1:
            found.append(_detection(graph, edges, log10_nfa))
            for element in found[-1].chain:
                owners.setdefault(element, set()).add(len(found) - 1)
        elif len(edges) >= 2:
            # The part before it runs into a better chain may be significant by itself.
            omega = np.maximum.accumulate(graph.omega[edges])[1:]
            prefixes = graph.log10_nfa(omega, np.arange(3, len(edges) + 2))
            if (lowest := float(prefixes.min())) < 0:
                heapq.heappush(queue, (lowest, first_edge, int(prefixes.argmin()) + 3))
    return found


def _best(graph: Graph) -> Detection:
    lowest, best = np.inf, None
    for candidates in grow_chains(graph):
        omega = float(candidates.omega.min())
        if omega < np.inf and (log10_nfa := graph.log10_nfa(omega, candidates.points)) < lowest:
            lowest, best = log10_nfa, candidates
    if best is None:
        return Detection(None, [], None)
    tied = best.first_edge[best.omega == best.omega.min()]
    first_edge = _best_aligned(graph, tied, best.points)
    return _detection(graph, list(follow(graph, first_edge, best.points)), lowest)


def _best_aligned(graph: Graph, first_edges: Indices, points: int) -> int:
    """Chains that share their worst link tie. The least total ω does not depend on rotation."""
    total, edges = np.zeros(len(first_edges)), first_edges
    for _ in range(points - 1):
        total += graph.omega[edges]
        edges = graph.successor[edges]
    return int(first_edges[total.argmin()])


def _detection(graph: Graph, edges: Sequence[int], log10_nfa: float) -> Detection:
    chain = np.append(graph.tail[edges[0]], graph.head[edges])
    if chain[0] > chain[-1]:
        chain = chain[::-1]
    xy = graph.xy[chain]
    pick = np.hypot(*(xy - xy.mean(axis=0)).T).argmin()
    given: list[int] = graph.given_index[chain].tolist()
    return Detection(float(log10_nfa), given, given[pick])


def _significant_chains(graph: Graph) -> list[tuple[float, int, int]]:
    """A heap of (log10 NFA, first edge, points): each edge's best chain, if it is significant."""
    lowest = np.zeros(len(graph.omega))
    points = np.zeros(len(graph.omega), np.intp)
    for candidates in grow_chains(graph, keep_below_log10_nfa=0):
        # While ω* holds, one more point is always better.
        peaked = np.flatnonzero(candidates.omega < candidates.omega_if_extended)
        edges = candidates.first_edge[peaked]
        log10_nfa = graph.log10_nfa(candidates.omega[peaked], candidates.points)
        better = log10_nfa < lowest[edges]
        lowest[edges[better]], points[edges[better]] = log10_nfa[better], candidates.points
    edges = np.flatnonzero(points)
    queue = list(zip(lowest[edges].tolist(), edges.tolist(), points[edges].tolist(), strict=True))
    heapq.heapify(queue)
    return queue


def _until_duplicate(
    graph: Graph, first_edge: int, points: int, owners: dict[int, set[int]]
) -> list[int]:
    """A chain's edges, up to where it would share a second element with a chain already found."""
    met = set(owners.get(graph.given_index.item(graph.tail.item(first_edge)), ()))
    edges = []
    for edge in follow(graph, first_edge, points):
        here = owners.get(graph.given_index.item(graph.head.item(edge)), ())
        if not met.isdisjoint(here):
            break
        met.update(here)
        edges.append(edge)
    return edges
