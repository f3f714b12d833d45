"""Grows all the chains of a graph together, one point a step."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from visavis_stimuli.alignments.graph import Graph
from visavis_stimuli.array_types import Floats, Indices

STEPS_BETWEEN_PRUNINGS = 6
OMEGA_LADDER = np.linspace(0, np.pi / 2, 513)[1:]


class Candidates(NamedTuple):
    """The chains of one length. One that has ended has an infinite ω*."""

    points: int
    first_edge: Indices
    omega: Floats
    omega_if_extended: Floats


def grow_chains(graph: Graph, keep_below_log10_nfa: float = -np.inf) -> Iterator[Candidates]:
    """Every candidate that may be the best or lie below the given NFA, and some others.

    A chain of n + 1 points is the union of two chains of n: its own, and its successor edge's. So
    its ω* is the larger of theirs, and it repeats a point only if one of them does or its two ends
    meet. No step needs to look at a chain's inner points.
    """
    first_edge = np.arange(len(graph.omega))
    successor, omega = graph.successor, graph.omega
    first_point, last_point = graph.tail, graph.head
    best_reach = graph.log10_nfa(OMEGA_LADDER, graph.max_points)
    best_log10_nfa = np.inf

    for points in range(2, graph.max_points + 1):
        last_point = last_point.take(successor)
        extended = np.maximum(omega, omega.take(successor))
        extended[last_point == first_point] = np.inf
        if points == graph.max_points:
            extended[:] = np.inf
        if points >= 3:
            yield Candidates(points, first_edge, omega, extended)
        omega = extended

        if points % STEPS_BETWEEN_PRUNINGS != 3:
            continue
        if (least_omega := float(omega.min())) == np.inf:
            return
        # ω* only grows, so a chain that would lose even at full length can go now.
        best_log10_nfa = min(best_log10_nfa, graph.log10_nfa(least_omega, points + 1))
        rung = best_reach.searchsorted(max(best_log10_nfa, keep_below_log10_nfa), "right")
        keep = omega <= OMEGA_LADDER[min(rung, len(OMEGA_LADDER) - 1)]
        if np.count_nonzero(keep) > 0.75 * len(keep):
            continue
        # One dropped chain stays, ended, as the successor of all whose own successor has gone.
        ended = keep.argmin()
        omega[ended], keep[ended] = np.inf, True
        kept = np.flatnonzero(keep)
        renumbered = np.full(len(keep), kept.searchsorted(ended))
        renumbered[kept] = np.arange(len(kept))
        successor = renumbered[successor[kept]]
        first_edge, omega = first_edge[kept], omega[kept]
        first_point, last_point = first_point[kept], last_point[kept]


def follow(graph: Graph, first_edge: int, points: int) -> Iterator[int]:
    """The edges of one chain."""
    edge = first_edge
    for _ in range(points - 1):
        yield edge
        edge = graph.successor.item(edge)
