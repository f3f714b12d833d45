"""LaTeX tables that keep within the margins of an A4 page, whatever is in them.

Text is broken into lines here and not by LaTeX. Each line is a row of its own, so a page can end
anywhere, and no package is needed for wrapped columns.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from visavis.tabular.latex_text import UNICODE_MACRO, escape, tidy, words, wrap
from visavis.tabular.paging import GAP_EM, MAX_WORD_EM, Column, Part, fit_to_page, least_em

LINE_EM = 38.5
"""At \\footnotesize, between the article class's own A4 margins, which are unusually wide."""
MAX_LINES = 12
"""A heading is cut there, since every page repeats it. A longer cell may span pages."""
MAX_TITLE_CHARACTERS = 250
"""LaTeX first sets a caption on one line, whose length is limited."""


def longtables(title: str, note: str, columns: Sequence[Column]) -> str:
    """The source of one numbered table, in as many parts as its columns need."""
    if len(title) > MAX_TITLE_CHARACTERS:
        title = title[:MAX_TITLE_CHARACTERS] + "…"
    first, *later = fit_to_page(title, columns, LINE_EM)
    body = _longtable(first, r"\caption")
    for part in later:  # With the same number, and no entry in the list of tables.
        body += [r"\addtocounter{table}{-1}", *_longtable(part, r"\caption[]")]
    if note:
        body.append(rf"\noindent\raggedright {_paragraph(note)}\par")
    lines = [
        r"% Needs \usepackage{booktabs,longtable}",
        r"\begingroup\footnotesize",
        *([UNICODE_MACRO] if any(r"\unicodechar" in line for line in body) else []),
        rf"\setlength{{\tabcolsep}}{{{GAP_EM / 2}em}}\setlength{{\LTcapwidth}}{{\linewidth}}",
        # The columns' own \fill outweighs this fil, without which the caption package overflows.
        r"\setlength{\LTleft}{0pt}\setlength{\LTright}{0pt plus 1fil}\setlength{\LTpost}{1ex}",
        *body,
        r"\endgroup\bigskip",
    ]
    return "\n".join(lines) + "\n"


def _share_out_line(columns: Sequence[Column]) -> dict[Column, float]:
    """Widths. Spare room goes to cells, then to headings; first to those that lack least."""
    widths_em = {column: column.least_em for column in columns}
    spare_em = LINE_EM - least_em(columns)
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


def _longtable(part: Part, caption_command: str) -> list[str]:
    widths_em = _share_out_line(part.columns)
    alignment = "".join("r" if column.is_number else "l" for column in part.columns)
    head = [r"\toprule", *_head(widths_em), r"\midrule"]
    return [
        rf"\begin{{longtable}}{{@{{\extracolsep{{\fill}}}}{alignment}@{{}}}}",
        rf"{caption_command}{{\raggedright {_paragraph(part.title)}}} \\",
        *head,
        r"\endfirsthead",
        *head,
        r"\endhead",
        r"\bottomrule",
        r"\endfoot",
        *_body(part, widths_em),
        r"\end{longtable}",
    ]


def _head(widths_em: dict[Column, float]) -> list[str]:
    headings = [_wrap_short(column.heading, room_em) for column, room_em in widths_em.items()]
    # Headings stand on the rule, so their lines are matched from the last.
    upward = zip_longest(*map(reversed, headings), fillvalue="")
    return [" & ".join(line) + r" \\" for line in upward][::-1]


def _body(part: Part, widths_em: dict[Column, float]) -> Iterator[str]:
    wrapped = {column: _lines_by_cell(column, room_em) for column, room_em in widths_em.items()}
    # Where cells are broken, space after each row shows which lines belong together.
    is_broken = any(column.cells_em > room_em for column, room_em in widths_em.items())
    row_end = r" \\[0.6ex]" if is_broken else r" \\"
    for subheading, group in part.groups:
        if subheading or len(part.groups) > 1:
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


def _lines_by_cell(column: Column, room_em: float) -> dict[str, list[str]]:
    return {
        cell: [escape(tidy(cell))] if needed_em <= room_em else wrap(cell, room_em)
        for cell, needed_em in column.cell_widths_em.items()
    }


def _wrap_short(text: str, room_em: float) -> list[str]:
    lines = wrap(text, room_em)
    return lines if len(lines) <= MAX_LINES else [*lines[: MAX_LINES - 1], r"\dots"]


def _paragraph(text: str) -> str:
    """For LaTeX to break into ragged lines, which it can then do inside long words too."""
    return " ".join(r"\allowbreak{}".join(wrap(word, MAX_WORD_EM)) for word in words(text))
