"""Cells as text, for tables of millions of them. Parts of a row can be spelled once and joined."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic_core import to_json

from visavis.tabular.writing import Cell, csv_lines, guard


@dataclass(frozen=True)
class Notation:
    """How one format spells its cells."""

    text: Callable[[str], str]
    separator: str
    empty: str = ""
    number: Callable[[str], str] = str
    """From its digits."""

    def cell(self, cell: Cell) -> str:
        if cell is None:
            return self.empty
        if isinstance(cell, str):
            return self.text(cell)
        if not math.isfinite(cell):
            return self.text(str(cell))
        return self.number(str(+cell))  # The sign makes True a number.

    def cells(self, cells: Iterable[Cell]) -> str:
        return self.separator.join(map(self.cell, cells))

    def column(self, cells: Sequence[Any]) -> Iterable[str]:
        if cells and cells.count(cells[0]) == len(cells):
            return [self.cell(cells[0])] * len(cells)
        if set(map(type, cells)) in ({int}, {float}) and math.isfinite(sum(cells)):
            # The same digits as `str` gives, in a fifth of the time.
            return map(self.number, to_json(cells).decode()[1:-1].split(","))
        return map(self.cell, cells)


@lru_cache(1024)
def _csv_text(text: str) -> str:
    return text and csv_lines([[guard(text)]])[0].removesuffix("\r\n")


CSV = Notation(_csv_text, ",")
