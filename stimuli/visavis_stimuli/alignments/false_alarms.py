"""Proposition 1 by simulation: with no target, fewer than ε candidates have an NFA below ε."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from visavis_stimuli.alignments.arrays import array_for, make_background, positions, without_target
from visavis_stimuli.alignments.chains import grow_chains
from visavis_stimuli.alignments.conditions import plan_tests
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.graph import build_graph
from visavis_stimuli.alignments.observer import tried
from visavis_stimuli.array_types import Indices


def count_false_alarms(
    design: AlignmentDesign, seed: int | Sequence[int], arrays: int, epsilons: Sequence[float]
) -> Indices:
    """One row for each target-free array, one column for each ε. Give each worker its own seed.

    The arrays are those without a target that the task shows, from all its conditions; for clicks,
    plain backgrounds.
    """
    rng, planned = np.random.default_rng(seed), plan_tests(design)
    counts = np.zeros((arrays, len(epsilons)), np.intp)
    # A search for snakes and one for ladders share ε.
    shares = [epsilon / len(design.contours) for epsilon in epsilons]
    for row in counts:
        if design.task == "click":
            array = make_background(int(rng.choice(design.element_counts)), rng, design.display)
        else:
            array = without_target(array_for(design, planned[rng.integers(len(planned))], rng), rng)
        for theta in tried(design, array):
            row += count_candidates(positions(array), theta, design.neighbours, shares)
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
