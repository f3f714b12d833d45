"""Which rows of the table each sequence gets."""

from collections.abc import Sequence

import numpy as np

from visavis_stimuli.images.design import MAX_LEVELS, ImagesDesign
from visavis_stimuli.images.table import StimulusTable, rows_of
from visavis_stimuli.materials import Value

_DEALING_STREAM = 0
"""Sequences have the streams from 1 on."""


class Dealer:
    """Lays each group's rows in a ring, and deals one stretch of it after another to its sequences.

    So no row is in two more sequences than another, and none is twice in one.
    """

    def __init__(self, design: ImagesDesign, table: StimulusTable, seed: int) -> None:
        self._design, self._table = design, table
        rng = np.random.default_rng([seed, _DEALING_STREAM])
        factors = [each.name for each in design.known.conditions if each.level_count <= MAX_LEVELS]
        columns = table.materials.columns
        strata = [columns[name] for name in ("answer", *factors) if name in columns]
        self._rings = {
            group: [
                _spread(rows_of(design, table, group, rows), strata, rng) for rows in table.blocks
            ]
            for group in design.groups
        }

    def test_rows(self, number: int, rng: np.random.Generator) -> list[int]:
        design = self._design
        turn, group = self._turn_and_group(number)
        rows: list[int] = []
        for ring, size in zip(self._rings[group], design.sample_sizes(group), strict=True):
            dealt = [ring[at % len(ring)] for at in range(turn * size, (turn + 1) * size)]
            repeated = sorted(dealt) * design.repeats
            rows += repeated if design.order == "table" else rng.permutation(repeated).tolist()
        return rows

    def training_rows(self, number: int, rng: np.random.Generator) -> list[int]:
        """The table's own, or else test rows. None comes again before all have been shown."""
        design, table = self._design, self._table
        _, group = self._turn_and_group(number)
        count = sum(design.training_runs)
        rows = rows_of(design, table, group, table.training)
        if not rows:
            rows = rng.permutation(rows_of(design, table, group, table.tests)).tolist()
        elif design.order != "table":
            rows = rng.permutation(rows).tolist()
        return [rows[at % len(rows)] for at in range(count)]

    def _turn_and_group(self, number: int) -> tuple[int, str]:
        """Groups alternate, so that they stay balanced however few subjects there are."""
        turn, at = divmod(number - 1, len(self._rings))
        return turn, list(self._rings)[at]


def _spread(rows: list[int], strata: Sequence[list[Value]], rng: np.random.Generator) -> list[int]:
    """A random order in which every stretch has its share of each level, first column first."""
    if not strata or len(rows) < 2:
        return [rows[at] for at in rng.permutation(len(rows))]
    levels: dict[Value, list[int]] = {}
    for row in rows:
        levels.setdefault(strata[0][row], []).append(row)
    placed = []
    for own in levels.values():
        start = rng.random()
        spread = _spread(own, strata[1:], rng)
        placed += [((start + at) / len(own), row) for at, row in enumerate(spread)]
    return [row for _, row in sorted(placed)]
