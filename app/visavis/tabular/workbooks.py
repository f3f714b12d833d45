"""Writing xlsx. Users' text is stored as text, so it is never run as a formula.

XlsxWriter makes the workbook, and its rows are put in here: the library takes 2 µs for each cell,
although most of a trial's cells repeat those of another.
"""

import io
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from visavis.errors import Refused
from visavis.tabular.notation import Notation
from visavis.tabular.writing import Table

MAX_SHEET_ROWS = 1_048_576
_MAX_CELL_BYTES = 2 * 32_767  # In UTF-16.
# What XML cannot hold is written as _x0000_, and so the start of a text like that must be too.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_COMPRESSION_LEVEL = 4


@lru_cache(1024)
def _text_cell(text: str) -> str:
    fitting = text.encode("utf-16-le", "replace")[:_MAX_CELL_BYTES].decode("utf-16-le", "ignore")
    written = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(fitting, quote=False))
    space = "" if written == written.strip() else ' xml:space="preserve"'
    return f'<c t="inlineStr"><is><t{space}>{written}</t></is></c>'


XLSX = Notation(_text_cell, "", "<c/>", lambda digits: f"<c><v>{digits}</v></c>")


def sheet_of(table: Table) -> Iterable[str]:
    return map(XLSX.cells, table.with_header())


def check_row_count(rows: int) -> None:
    if rows > MAX_SHEET_ROWS:
        raise Refused(f"A spreadsheet holds {MAX_SHEET_ROWS:,} rows. Export this study as CSV.")


def write_xlsx(file: IO[bytes], sheets: Mapping[str, Iterable[str]], scratch: Path) -> None:
    """Rows are spelled by `XLSX`, the header first. They wait in files in the folder `scratch`."""
    rows_by_part = {
        f"xl/worksheets/sheet{number}.xml": rows for number, rows in enumerate(sheets.values(), 1)
    }
    with (
        ZipFile(_empty_workbook(sheets)) as empty,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=_COMPRESSION_LEVEL) as book,
    ):
        for part in empty.namelist():
            if part in rows_by_part:
                book.write(_filled(empty.read(part), rows_by_part[part], scratch), part)
            else:
                book.writestr(part, empty.read(part))


def _empty_workbook(sheet_names: Iterable[str]) -> IO[bytes]:
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        for name in sheet_names:
            book.add_worksheet(name).freeze_panes(1, 0)
    return file


def _filled(empty_sheet: bytes, rows: Iterable[str], scratch: Path) -> Path:
    """A sheet states its range before its rows, so a blank is left for that until it is known."""
    from xlsxwriter.utility import xl_range

    start, between, end = re.split(rb'<dimension ref="A1"/>|<sheetData/>', empty_sheet)
    blank = b" " * len('<dimension ref="A1:XFD1048576"/>')
    path, height, width = scratch / "sheet.xml", 0, 0
    with path.open("wb", buffering=2**20) as sheet:
        sheet.write(start + blank + between + b"<sheetData>")
        for height, row in enumerate(rows, 1):
            width = width or row.count("<c")
            sheet.write(f'<row r="{height}">{row}</row>'.encode())
        check_row_count(height)
        sheet.write(b"</sheetData>" + end)
        sheet.seek(len(start))
        sheet.write(f'<dimension ref="{xl_range(0, 0, height - 1, width - 1)}"/>'.encode())
    return path
