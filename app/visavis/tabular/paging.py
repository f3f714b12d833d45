"""Fitting a table to the width of a page, for LaTeX and for the printed report.

In a table that is too wide, leading columns whose text repeats become subheadings. Columns that
still do not fit, even with their text on several lines, go into a further part of the table.
Widths are LaTeX's, in ems.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from visavis.tabular.latex_text import tidy, width_em, words

GAP_EM = 0.9
MAX_WORD_EM = 12
"""A longer word may be broken."""
MAX_KEYS_EM = 20
"""For the columns that name a row, which every part repeats."""
MIN_ROWS_PER_SUBHEADING = 3


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    cells: Sequence[str]
    is_number: bool

    @cached_property
    def cell_widths_em(self) -> dict[str, float]:
        return {cell: width_em(tidy(cell)) for cell in set(self.cells)}

    @cached_property
    def cells_em(self) -> float:
        """The width at which no cell is broken."""
        return max(self.cell_widths_em.values(), default=0)

    @cached_property
    def whole_em(self) -> float:
        """The width at which the heading is not broken either."""
        return max(self.cells_em, width_em(tidy(self.heading)))

    @cached_property
    def least_em(self) -> float:
        """The narrowest that still reads well: whole words and numbers, on about four lines."""
        needs_em = [self.whole_em / 4, *map(width_em, words(self.heading))]
        if self.is_number:
            needs_em.append(self.cells_em)
        else:
            needs_em += (width_em(word) for cell in self.cell_widths_em for word in words(cell))
        return min(max(needs_em), MAX_WORD_EM)


@dataclass(frozen=True)
class Part:
    title: str
    columns: Sequence[Column]
    groups: Sequence[tuple[str, list[int]]]
    """Each subheading, which may be empty, with the indices of the cells under it."""


def fit_to_page(title: str, columns: Sequence[Column], line_em: float) -> list[Part]:
    subheadings, columns = _take_subheadings(columns, line_em)
    keys, parts = _split(columns, line_em)
    return [
        Part(
            title if len(parts) == 1 else f"{title} (part {number} of {len(parts)})",
            [*keys, *part],
            [(text, list(group)) for text, group in groupby(rows, subheadings.__getitem__)],
        )
        for number, (part, rows) in enumerate(zip(parts, _rows_by_part(parts), strict=True), 1)
    ]


def _take_subheadings(
    columns: Sequence[Column], line_em: float
) -> tuple[list[str], Sequence[Column]]:
    """Each row's subheading, empty if the table needs none, and the columns that are left."""
    row_count, taken = len(columns[0].cells), 0
    unbroken_em = sum(max(each.cells_em, each.least_em) + GAP_EM for each in columns) - GAP_EM
    while unbroken_em > line_em and taken < len(columns) - 2 and not columns[taken].is_number:
        run_count = sum(1 for _ in groupby(_rows(columns[: taken + 1])))
        if run_count * MIN_ROWS_PER_SUBHEADING > row_count:
            break
        taken += 1
    subheadings = [
        "; ".join(_with_heading(each, at) for each in columns[:taken] if each.cells[at])
        for at in range(row_count)
    ]
    return subheadings, columns[taken:]


def _with_heading(column: Column, at: int) -> str:
    cell = column.cells[at]
    return cell if cell.startswith(column.heading) else f"{column.heading}: {cell}"


def _split(
    columns: Sequence[Column], line_em: float
) -> tuple[Sequence[Column], list[list[Column]]]:
    """The columns that name a row, and the others in as few and as even parts as will fit."""
    if least_em(columns) <= line_em:
        return [], [list(columns)]
    keys = _keys(columns)
    others = [column for column in columns if column not in keys]

    def fill(most_columns: int) -> list[list[Column]]:
        parts: list[list[Column]] = [[]]
        for column in others:
            if len(parts[-1]) == most_columns or least_em([*keys, *parts[-1], column]) > line_em:
                parts.append([])
            parts[-1].append(column)
        return parts

    fewest = len(fill(len(others)))
    return keys, next(
        parts for most in range(1, len(others) + 1) if len(parts := fill(most)) == fewest
    )


def _rows_by_part(parts: Sequence[Sequence[Column]]) -> list[list[int]]:
    """A part leaves out the rows that are empty in it. The first keeps those that no other has."""
    later = [[at for at, row in enumerate(_rows(part)) if any(row)] for part in parts[1:]]
    in_later = {at for rows in later for at in rows}
    first = [at for at, row in enumerate(_rows(parts[0])) if any(row) or at not in in_later]
    return [first, *later]


def _keys(columns: Sequence[Column]) -> Sequence[Column]:
    """As few first columns as tell the rows apart; if those are too wide, row numbers do."""
    row_count, count = len(columns[0].cells), 1
    while least_em(columns[:count]) <= MAX_KEYS_EM:
        if len(set(_rows(columns[:count]))) == row_count:
            return columns[:count]
        count += 1
    return [Column("Row", [str(at + 1) for at in range(row_count)], is_number=True), columns[0]]


def _rows(columns: Sequence[Column]) -> Iterator[tuple[str, ...]]:
    return zip(*(column.cells for column in columns), strict=True)


def least_em(columns: Sequence[Column]) -> float:
    """The least room for these columns side by side."""
    return sum(column.least_em for column in columns) + GAP_EM * (len(columns) - 1)
