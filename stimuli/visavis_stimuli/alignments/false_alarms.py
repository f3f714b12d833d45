"""Proposition 1 by simulation: with no target, fewer than ε candidates have an NFA below ε."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from visavis_stimuli.alignments.arrays import make_background, orientations, positions
from visavis_stimuli.alignments.chains import grow_chains
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.graph import build_graph
from visavis_stimuli.alignments.nfa import Indices


def count_false_alarms(
    design: AlignmentDesign, seed: int | Sequence[int], arrays: int, epsilons: Sequence[float]
) -> Indices:
    """One row for each target-free array, one column for each ε. Give each worker its own seed."""
    rng = np.random.default_rng(seed)
    counts = np.zeros((arrays, len(epsilons)), np.intp)
    for row in counts:
        array = make_background(design.elements, rng)
        row[:] = count_candidates(
            positions(array), orientations(array), design.neighbours, epsilons
        )
    return counts


def count_candidates(
    xy: ArrayLike, theta: ArrayLike, neighbours: int, epsilons: Sequence[float]
) -> Indices:
    """How many have NFA < ε. A chain found from both its ends is two tests, and counts twice."""
    if len(epsilons) == 0 or not all(0 < epsilon < np.inf for epsilon in epsilons):
        raise ValueError("Give one or more values of epsilon, each a positive number.")
    graph = build_graph(xy, theta, neighbours)
    thresholds = np.log10(epsilons)
    counts = np.zeros(len(epsilons), np.intp)
    for candidates in grow_chains(graph, keep_below_log10_nfa=thresholds.max()):
        omega = candidates.omega[np.isfinite(candidates.omega)]
        counts += (graph.log10_nfa(omega, candidates.points) < thresholds[:, None]).sum(axis=1)
    return counts
