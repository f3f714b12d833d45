"""Tables that keep within the margins of an A4 page, whatever is in them.

A table that is too wide gives way in three steps. Leading columns whose text repeats become
subheadings. Text is broken into lines, here and not by LaTeX: each is a row of its own, so a page
can end anywhere. Columns that still do not fit go into a further part of the table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, zip_longest

from visavis.tabular.latex_text import UNICODE_MACRO, escape, tidy, width_em, words, wrap

LINE_EM = 38.5
"""At \\footnotesize, between the article class's own A4 margins, which are unusually wide."""
GAP_EM = 0.9
MAX_WORD_EM = 12
"""A longer word may be broken."""
MAX_KEYS_EM = 20
"""For the columns that name a row, which every part repeats."""
MAX_LINES = 12
"""A heading is cut there, since every page repeats it. A longer cell may span pages."""
MAX_TITLE_CHARACTERS = 250
"""LaTeX first sets a caption on one line, whose length is limited."""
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

    def lines_by_cell(self, room_em: float) -> dict[str, list[str]]:
        return {
            cell: [escape(tidy(cell))] if needed_em <= room_em else wrap(cell, room_em)
            for cell, needed_em in self.cell_widths_em.items()
        }


def longtables(title: str, note: str, columns: Sequence[Column]) -> str:
    """The source of one numbered table, in as many parts as its columns need."""
    subheadings, columns = _take_subheadings(columns)
    keys, parts = _split(columns)
    if len(title) > MAX_TITLE_CHARACTERS:
        title = title[:MAX_TITLE_CHARACTERS] + "…"
    body = []
    for number, (part, rows) in enumerate(zip(parts, _rows_by_part(parts), strict=True), 1):
        caption = title if len(parts) == 1 else f"{title} (part {number} of {len(parts)})"
        command = r"\caption"
        if number > 1:  # With the same number, and no entry in the list of tables.
            body.append(r"\addtocounter{table}{-1}")
            command += "[]"
        caption = rf"{command}{{\raggedright {_paragraph(caption)}}}"
        body += _longtable(caption, [*keys, *part], rows, subheadings)
    if note:
        body.append(rf"\noindent\raggedright {_paragraph(note)}\par")
    lines = [
        r"% Needs \usepackage{booktabs,longtable}",
        r"\begingroup\footnotesize",
        *([UNICODE_MACRO] if any(r"\unicodechar" in line for line in body) else []),
        rf"\setlength{{\tabcolsep}}{{{GAP_EM / 2}em}}\setlength{{\LTcapwidth}}{{\linewidth}}",
        r"\setlength{\LTleft}{0pt}\setlength{\LTright}{0pt}\setlength{\LTpost}{1ex}",
        *body,
        r"\endgroup\bigskip",
    ]
    return "\n".join(lines) + "\n"


def _take_subheadings(columns: Sequence[Column]) -> tuple[list[str], Sequence[Column]]:
    """Each row's subheading, empty if the table needs none, and the columns that are left."""
    row_count, taken = len(columns[0].cells), 0
    unbroken_em = sum(max(each.cells_em, each.least_em) + GAP_EM for each in columns) - GAP_EM
    while unbroken_em > LINE_EM and taken < len(columns) - 2 and not columns[taken].is_number:
        run_count = sum(1 for _ in groupby(_rows(columns[: taken + 1])))
        if run_count * MIN_ROWS_PER_SUBHEADING > row_count:
            break
        taken += 1
    subheadings = [
        "; ".join(f"{each.heading}: {each.cells[at]}" for each in columns[:taken] if each.cells[at])
        for at in range(row_count)
    ]
    return subheadings, columns[taken:]


def _split(columns: Sequence[Column]) -> tuple[Sequence[Column], list[list[Column]]]:
    """The columns that name a row, and the others in as few and as even parts as will fit."""
    if _least_em(columns) <= LINE_EM:
        return [], [list(columns)]
    keys = _keys(columns)
    others = [column for column in columns if column not in keys]

    def fill(most_columns: int) -> list[list[Column]]:
        parts: list[list[Column]] = [[]]
        for column in others:
            if len(parts[-1]) == most_columns or _least_em([*keys, *parts[-1], column]) > LINE_EM:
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
    while _least_em(columns[:count]) <= MAX_KEYS_EM:
        if len(set(_rows(columns[:count]))) == row_count:
            return columns[:count]
        count += 1
    return [Column("Row", [str(at + 1) for at in range(row_count)], is_number=True), columns[0]]


def _rows(columns: Sequence[Column]) -> Iterator[tuple[str, ...]]:
    return zip(*(column.cells for column in columns), strict=True)


def _least_em(columns: Sequence[Column]) -> float:
    return sum(column.least_em for column in columns) + GAP_EM * (len(columns) - 1)


def _share_out_line(columns: Sequence[Column]) -> dict[Column, float]:
    """Widths. Spare room goes to cells, then to headings; first to those that lack least."""
    widths_em = {column: column.least_em for column in columns}
    spare_em = LINE_EM - _least_em(columns)
    for wishes_em in (
        {column: column.cells_em for column in columns},
        {column: column.whole_em for column in columns},
    ):
        lacking = [column for column in columns if wishes_em[column] > widths_em[column]]
        lacking.sort(key=lambda column: wishes_em[column] - widths_em[column])
        for served, column in enumerate(lacking):
            granted_em = widths_em[column] + spare_em / (len(lacking) - served)
            granted_em = min(granted_em, wishes_em[column])
            spare_em -= granted_em - widths_em[column]
            widths_em[column] = granted_em
    return widths_em


def _longtable(
    caption: str, columns: Sequence[Column], rows: Sequence[int], subheadings: Sequence[str]
) -> list[str]:
    widths_em = _share_out_line(columns)
    alignment = "".join("r" if column.is_number else "l" for column in columns)
    head = [r"\toprule", *_head(widths_em), r"\midrule"]
    return [
        rf"\begin{{longtable}}{{@{{\extracolsep{{\fill}}}}{alignment}@{{}}}}",
        rf"{caption} \\",
        *head,
        r"\endfirsthead",
        *head,
        r"\endhead",
        r"\bottomrule",
        r"\endfoot",
        *_body(widths_em, rows, subheadings),
        r"\end{longtable}",
    ]


def _head(widths_em: dict[Column, float]) -> list[str]:
    headings = [_wrap_short(column.heading, room_em) for column, room_em in widths_em.items()]
    # Headings stand on the rule, so their lines are matched from the last.
    upward = zip_longest(*map(reversed, headings), fillvalue="")
    return [" & ".join(line) + r" \\" for line in upward][::-1]


def _body(
    widths_em: dict[Column, float], rows: Sequence[int], subheadings: Sequence[str]
) -> Iterator[str]:
    wrapped = {column: column.lines_by_cell(room_em) for column, room_em in widths_em.items()}
    # Where cells are broken, space after each row shows which lines belong together.
    is_broken = any(column.cells_em > room_em for column, room_em in widths_em.items())
    row_end = r" \\[0.6ex]" if is_broken else r" \\"
    for subheading, group in groupby(rows, subheadings.__getitem__):
        if any(subheadings):
            yield r"\addlinespace"
            for line in _wrap_short(subheading, LINE_EM - GAP_EM):
                # With no width of its own, since LaTeX would add it to one column.
                yield rf"\multicolumn{{1}}{{@{{}}l}}{{\rlap{{\textsl{{{line}}}}}}} \\*"
        for at in group:
            cells = [lines[column.cells[at]] for column, lines in wrapped.items()]
            *first_lines, last_line = map(" & ".join, zip_longest(*cells, fillvalue=""))
            line_end = r" \\*" if len(first_lines) < MAX_LINES else r" \\"
            yield from (line + line_end for line in first_lines)
            yield last_line + row_end


def _wrap_short(text: str, room_em: float) -> list[str]:
    lines = wrap(text, room_em)
    return lines if len(lines) <= MAX_LINES else [*lines[: MAX_LINES - 1], r"\dots"]


def _paragraph(text: str) -> str:
    """For LaTeX to break into ragged lines, which it can then do inside long words too."""
    return " ".join(r"\allowbreak{}".join(wrap(word, MAX_WORD_EM)) for word in words(text))
