"""Tables as CSV and LaTeX. Users' text stays text in both."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace

from visavis.tabular.latex_layout import longtables
from visavis.tabular.paging import Column

Cell = str | int | float | None
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


@dataclass(frozen=True)
class Heading:
    name: str
    """For programs."""
    label: str
    """For people."""
    style: str = ""
    """A format specification for numbers on a page. CSV keeps every digit."""

    def show(self, cell: Cell) -> str:
        if cell is None:
            return ""
        return cell if isinstance(cell, str) else format(cell, self.style)


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[Heading]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def records(self) -> list[dict[str, Cell]]:
        names = [heading.name for heading in self.headings]
        return [dict(zip(names, row, strict=True)) for row in self.rows]

    def shown_rows(self, limit: int | None = None) -> list[list[str]]:
        return [
            [heading.show(cell) for heading, cell in zip(self.headings, row, strict=True)]
            for row in self.rows[:limit]
        ]

    def shown_columns(self) -> list[Column]:
        return [
            Column(heading.label, [heading.show(row[at]) for row in self.rows], bool(heading.style))
            for at, heading in enumerate(self.headings)
        ]

    def with_header(self) -> list[Sequence[Cell]]:
        return [[heading.name for heading in self.headings], *self.rows]


def guard(cell: Cell) -> Cell:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return "'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def csv_lines(rows: Iterable[Iterable[Cell]]) -> list[str]:
    """One line for each row, ending in CRLF. Cells must be guarded already."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(rows)
    return lines


def to_csv(table: Table) -> str:
    return "".join(csv_lines(map(guard, row) for row in table.with_header()))


def to_latex(table: Table) -> str:
    """To `\\input` into a document. It keeps within the margins of an A4 page."""
    return longtables(table.title, table.note, table.shown_columns())
