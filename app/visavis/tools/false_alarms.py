"""The detector's false alarms in target-free arrays, against its bound."""

from collections.abc import Sequence

import numpy as np

from visavis.analysis.intervals import mean_count_interval
from visavis.errors import Refused
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.false_alarms import count_false_alarms
from visavis_stimuli.array_types import Indices
from visavis_stimuli.paradigm import Design

EPSILONS = (0.01, 0.1, 1.0, 10.0, 100.0)


def count_batch(design: Design, seed: int, batch: tuple[int, int]) -> Indices:
    """A batch is its first array's number and its size."""
    if not isinstance(design, AlignmentDesign):
        raise Refused("False alarms are defined for alignment studies only.")
    return count_false_alarms(design, [seed, batch[0]], batch[1], EPSILONS)


def false_alarm_table(batches: Sequence[Indices]) -> Table:
    counts = np.vstack(batches).astype(np.float64)
    rows: list[list[Cell]] = []
    for epsilon, column in zip(EPSILONS, counts.T, strict=True):
        mean, low, high = mean_count_interval(column)
        if high < epsilon:
            verdict = "holds"
        else:
            verdict = "exceeded" if low > epsilon else "undecided: use more arrays"
        interval = [None, None] if np.isnan(low) else [low, high]
        rows.append([epsilon, mean, *interval, float((column > 0).mean()), verdict])
    headings = [
        Heading("epsilon", "ε", "g"),
        Heading("mean", "Mean count", ".3g"),
        Heading("low", "95% low", ".3g"),
        Heading("high", "95% high", ".3g"),
        Heading("share_of_arrays", "Arrays with any", ".1%"),
        Heading("verdict", "Mean < ε"),
    ]
    return Table(f"Chains with NFA < ε in {len(counts):,} arrays with no target", headings, rows)
