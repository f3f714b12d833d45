"""Splits a text file or a workbook into numbered rows of cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO

from visavis.errors import Refused
from visavis.tabular.headings import WantedColumns

MAX_LINES_ABOVE_HEADER = 50
SEPARATORS = ",;\t| "
"""In order of preference. The space stands for any run of spaces and tabs."""
# NumPy writes its header as a comment, and MATLAB's users do so by hand.
_COMMENT_MARK = re.compile(r" *[#%]+ *")

Rows = Iterator[tuple[int, Sequence[str]]]
"""Each with the number of the line on which it starts."""


def text_rows(file: BinaryIO, source: str, wanted: WantedColumns) -> tuple[str, Rows]:
    """The separator, and the rows from the header on. With no header, all the rows."""
    is_utf_16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # "Unicode text"
    file.seek(0)
    text = io.TextIOWrapper(file, encoding="utf-16" if is_utf_16 else "utf-8-sig", newline="")
    top = [text.readline(100_000) for _ in range(2 * MAX_LINES_ABOVE_HEADER)]
    if "\0" in top[0]:
        raise UnicodeError
    text.seek(0)

    def cells(place: tuple[str, int]) -> list[str]:
        separator, at = place
        line = _uncommented(top[at])
        has_other_separator = separator == " " and any(mark in line for mark in ",;|")
        return [] if has_other_separator else _split(line, separator)

    lines = [at for at in range(MAX_LINES_ABOVE_HEADER + 1) if top[at].strip()] or [0]
    places = [(mark, at) for mark in SEPARATORS for at in lines]
    separator, at = max(places, key=lambda place: wanted.likeness(cells(place)))
    if not any(wanted.likeness(cells((separator, at)))):
        separator = max(SEPARATORS.strip(), key="".join(top).count)
    if not wanted.is_in(cells((separator, at))):
        return separator, _parsed(text, source, separator, 1)
    if not _COMMENT_MARK.match(top[at]):
        return separator, _parsed(islice(text, at, None), source, separator, at + 1)

    header = _split(_uncommented(top[at]), separator)
    first_row = next((line for line in top[at + 1 :] if _unless_comment(line).strip()), "")
    separator = _separator_below_comment(first_row, len(header), separator)
    body = map(_unless_comment, islice(text, at + 1, None))
    return separator, chain([(at + 1, header)], _parsed(body, source, separator, at + 2))


def _uncommented(line: str) -> str:
    mark = _COMMENT_MARK.match(line)
    return line[mark.end() :] if mark else line


def _unless_comment(line: str) -> str:
    """The space tells a comment from a name such as #12."""
    return "" if line.startswith(("# ", "% ")) or line.strip() in ("#", "%") else line


def _split(line: str, separator: str) -> list[str]:
    return line.split(None if separator == " " else separator)


def _separator_below_comment(first_row: str, width: int, in_header: str) -> str:
    """NumPy's header is free text, so its separator need not be that of the rows."""
    likeliest_first = in_header.strip(" ") + SEPARATORS
    fitting = (mark for mark in likeliest_first if len(_split(first_row, mark)) == width)
    return next(fitting, in_header)


def _parsed(lines: Iterable[str], source: str, separator: str, first_line: int) -> Rows:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for row in reader:
            next_line = first_line + reader.line_num
            if next_line > line + 1 and _holds_whole_rows(row, separator):
                raise csv.Error(f"a quote joins it to line {next_line - 1}")
            yield line, row
            line = next_line
    except csv.Error as error:
        raise Refused(
            f"{source}, line {line} cannot be read: {error}. A cell that starts with a quote must "
            'end with one, and a quote inside it is written twice, as in "said ""no""".'
        ) from None


def _holds_whole_rows(row: Sequence[str], separator: str) -> bool:
    """Two stray quotes, such as ditto marks, make one valid cell of all that lies between them."""
    lines = separator.join(row).splitlines()
    return len(lines) > 1 and all(line.count(separator) == len(row) - 1 > 1 for line in lines)


def sheet_rows(file: BinaryIO, wanted: WantedColumns) -> Rows:
    """The filled rows of the sheet with the best header, as far right as that header goes."""
    from openpyxl import load_workbook

    sheets = load_workbook(file, read_only=True, data_only=True).worksheets
    for sheet in sheets:
        # The range that a sheet declares may be stale, or reach to a cell that is only coloured.
        sheet.reset_dimensions()
    tops = (
        (sheet, row)
        for sheet in sheets
        for _, row in _filled_rows(sheet, max_row=MAX_LINES_ABOVE_HEADER + 1)
    )
    sheet, header = max(tops, key=lambda top: wanted.likeness(top[1]), default=(None, ()))
    if sheet is None:
        return iter(())
    return _filled_rows(sheet, max_col=max(at for at, cell in enumerate(header, 1) if cell))


def _filled_rows(sheet: Any, **bounds: int) -> Rows:
    for line, row in enumerate(sheet.iter_rows(values_only=True, **bounds), 1):
        if row.count(None) < len(row):
            cells = ["" if cell is None else _unescaped(str(cell)) for cell in row]
            if any(cells):
                yield line, cells


def _unescaped(cell: str) -> str:
    """A workbook spells a carriage return as _x000D_, and the _ of tile_x0100 as _x005F_.

    openpyxl leaves them, except in shared text, where any other such code is now the user's own.
    """
    return cell.replace("_x000D_", "\r").replace("_x005F_", "_")
