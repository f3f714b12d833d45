"""The one reader of tables: trials, choices and elements, as delimited text or xlsx."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, count, islice
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from visavis.errors import Refused
from visavis.tabular.headings import WantedColumns, heading
from visavis.tabular.rows import MAX_LINES_ABOVE_HEADER, Rows, sheet_rows, text_rows
from visavis.tabular.writing import unguard

MAX_ROWS = 3_000_000
_ROWS_AT_ONCE = 200
"""So few that their cells stay in the processor's cache."""
MISSING = {"", "n/a", "na", "#n/a", "null", "none", "nan", "undefined"}
FLAGS = dict.fromkeys(["1", "1.0", "1.00", "1,0", "1,00", "true", "yes", "t", "y"], True)
FLAGS |= dict.fromkeys(["0", "0.0", "0.00", "0,0", "0,00", "false", "no", "f", "n"], False)
# A no-break space, a zero-width space, a byte-order mark and NUL come with pasted or padded text.
_INVISIBLE = str.maketrans({"\u00a0": " ", "\u200b": None, "\ufeff": None, "\0": None})
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_FRACTION = re.compile(r"[+-]?\d+([.,])\d+")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")

# Thousands marks that cannot be decimal marks: spaces, or one mark followed by the other.
_GROUPED = re.compile(
    r"[+-]?\d{1,3}(?:(\s)\d{3}(?:\1\d{3})*(?:[.,]\d+)?|([.,])\d{3}(?:\2\d{3})*(?!\2)[.,]\d+)"
)


@dataclass(frozen=True)
class TextColumn:
    """Each distinct cell once, so that a long table is parsed and held in little space."""

    values: list[str]
    index: NDArray[np.int32]
    numbers: NDArray[np.float64] | None = None
    """Of the values, if they came as numbers and need no parsing."""

    def where(self, keep: NDArray[np.bool_]) -> "TextColumn":
        index = self.index[keep]
        is_used = np.bincount(index, minlength=len(self.values)) > 0
        return TextColumn(
            list(compress(self.values, is_used.tolist())),
            (np.cumsum(is_used, dtype=np.int32) - 1)[index],
            None if self.numbers is None else self.numbers[is_used],
        )


@dataclass(frozen=True)
class TextTable:
    source: str
    columns: dict[str, TextColumn]
    lines: NDArray[np.intp]
    separator: str
    titles: dict[str, str] = field(default_factory=dict)
    """Each column's heading as it was written."""
    headings: Sequence[str] = ()
    """Every heading as it was written, whether or not its column was read."""

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def where(self, keep: NDArray[np.bool_]) -> "TextTable":
        if keep.all():
            return replace(self, columns=dict(self.columns))
        columns = {name: column.where(keep) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[keep])

    def cells(self, name: str) -> list[str]:
        """Text, kept as written. It may be empty."""
        column = self.columns[name]
        values = [unguard(_name(value)) for value in column.values]
        return [values[at] for at in column.index]

    def names(self, name: str) -> tuple[list[str], NDArray[np.intp]]:
        """Identifiers, kept as written, in order of appearance; and each row's place among them."""
        column = self.columns[name]
        places: dict[str, int] = {}
        names = [_name(value) for value in column.values]
        if "" in names:
            raise self._fault(name, names.index(""), "is empty")
        place = [places.setdefault(unguard(each), len(places)) for each in names]
        return list(places), np.array(place, dtype=np.intp)[column.index]

    def words(self, name: str, allowed: Sequence[str] = ()) -> NDArray[np.str_]:
        """Categories, in lower case."""
        column = self.columns[name]
        words = [_name(value).lower() for value in column.values]
        for at, word in enumerate(words):
            if allowed and word not in allowed:
                raise self._fault(name, at, f"must be {' or '.join(allowed)}")
        return np.array(words, dtype=np.str_)[column.index]

    def is_among(self, name: str, words: Collection[str]) -> NDArray[np.bool_]:
        """For each row: whether its cell, in lower case, is one of these."""
        column = self.columns[name]
        is_one = [_name(value).lower() in words for value in column.values]
        return np.array(is_one, dtype=np.bool_)[column.index]

    def flags(self, name: str) -> NDArray[np.bool_]:
        column = self.columns[name]
        flags = [FLAGS.get(value.strip().lower()) for value in column.values]
        if None in flags:
            raise self._fault(name, flags.index(None), "must be 0 or 1, or TRUE or FALSE")
        return np.array(flags, dtype=np.bool_)[column.index]

    def numbers(self, name: str, *, allow_missing: bool = False) -> NDArray[np.float64]:
        """Missing values, where allowed, are NaN."""
        column = self.columns[name]
        if column.numbers is not None and (allow_missing or not np.isnan(column.numbers).any()):
            return column.numbers[column.index]
        cells, numbers = list(column.values), _decimals(column.values)
        odd = np.flatnonzero(np.isnan(numbers)).tolist()
        for at in odd:
            cells[at] = _ungrouped(cells[at].strip().replace("−", "-"))
        self._refuse_ambiguous_marks(name, cells)
        numbers[odd] = _decimals([cells[at].replace(",", ".") for at in odd])
        for at in np.flatnonzero(np.isnan(numbers)).tolist():
            if not (allow_missing and cells[at].lower() in MISSING):
                raise self._fault(name, at, "must be a number, without units")
        return numbers[column.index]

    def _refuse_ambiguous_marks(self, name: str, cells: list[str]) -> None:
        """Is 1,234 or 1.234 a decimal? Another number in the file may settle it, as 12,5 does."""
        every = "".join(cells)
        mark = "," if "," in every else "."
        marked = (at for at, cell in enumerate(cells) if mark in cell)
        if (first := next(marked, None)) is None:
            return
        if mark == "," and "." in every:
            raise self._fault(name, first, "has a comma, while the column also uses points")
        if not all(_MAYBE_THOUSANDS.fullmatch(cells[at]) for at in chain([first], marked)):
            return
        if self._decimal_marks:
            is_decimal = mark in self._decimal_marks
        elif self.separator == ";":
            # 1.234 beside a plain 850 is how some spreadsheets write thousands.
            is_decimal = mark == "," or every.count(mark) == len(cells)
        else:
            is_decimal = mark == "."
        if not is_decimal:
            raise self._fault(name, first, "could be decimals or thousands: save it as xlsx")

    @cached_property
    def _decimal_marks(self) -> set[str]:
        cells = (value.strip() for column in self.columns.values() for value in column.values)
        certain = (cell for cell in cells if not _MAYBE_THOUSANDS.fullmatch(cell))
        return {found[1] for cell in certain if (found := _FRACTION.fullmatch(cell))}

    def _fault(self, name: str, at: int, problem: str) -> Refused:
        column = self.columns[name]
        line = self.lines[np.argmax(column.index == at)]
        return Refused(f"{self.source}, line {line}: {name} {column.values[at][:40]!r} {problem}.")


def read_table(
    file: BinaryIO,
    source: str,
    required: Sequence[str],
    optional: Collection[str] | None = (),
    max_rows: int = MAX_ROWS,
) -> TextTable:
    """Reads the named columns, in any letter case, below the first row that holds the required.

    If `optional` is None, it reads every column.
    """
    return read_wanted(file, source, WantedColumns(required, optional), max_rows)


def read_wanted(
    file: BinaryIO, source: str, wanted: WantedColumns, max_rows: int = MAX_ROWS
) -> TextTable:
    try:
        if Path(source).suffix.lower() == ".xlsx":
            separator, rows = "", sheet_rows(file, wanted)
        else:
            separator, rows = text_rows(file, source, wanted)
        return _collect(rows, source, separator, wanted, max_rows)
    except UnicodeError:
        raise Refused(f'{source} is not UTF-8 text. Save it as "CSV UTF-8" or xlsx.') from None
    except (BadZipFile, KeyError, ParseError) as error:
        raise Refused(f"{source} cannot be read as a table: {error}.") from None


def _decimals(cells: Sequence[str]) -> NDArray[np.float64]:
    """NaN for each that is not written as a program would, or is too large to compute with."""
    numbers = np.array([float(cell) if _DECIMAL.fullmatch(cell) else np.nan for cell in cells])
    return np.where(np.abs(numbers) < 1e300, numbers, np.nan)


def _ungrouped(cell: str) -> str:
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace(grouped[1] or grouped[2], "") if grouped else cell


def _name(cell: str) -> str:
    """One spelling for what looks the same: macOS stores è as two characters, Windows as one."""
    if cell.isascii() and "\0" not in cell:
        return cell.strip()
    visible = cell.translate(_INVISIBLE).strip()
    return unicodedata.normalize("NFC", visible)


def _find_header(rows: Rows, wanted: WantedColumns) -> tuple[Sequence[str], Rows]:
    """The row that is most like one, and those below it."""
    top = list(islice(rows, MAX_LINES_ABOVE_HEADER + 1))
    if not top:
        return [], rows
    at = max(range(len(top)), key=lambda at: wanted.likeness(top[at][1]))
    if not any(wanted.likeness(top[at][1])):
        at = max(range(len(top)), key=lambda at: sum(map(bool, top[at][1])))
    return top[at][1], chain(top[at + 1 :], rows)


def _collect(
    rows: Rows, source: str, separator: str, wanted: WantedColumns, max_rows: int
) -> TextTable:
    header, rows = _find_header(rows, wanted)
    places, limits = wanted.places(header, source)
    # Each numbers the cells that it is asked for, in order of appearance.
    distinct = {name: defaultdict[str, int](count().__next__) for name in places}
    indices: dict[str, list[NDArray[np.int32]]] = {name: [] for name in places}
    lines = array("l")
    records = _records(rows, source, header, separator)
    while some := list(islice(records, _ROWS_AT_ONCE)):
        numbers, cells = zip(*some, strict=True)
        lines.extend(numbers)
        if len(lines) > max_rows:
            raise Refused(f"{source} has more than {max_rows:,} rows, which is the limit.")
        by_column = list(zip(*cells, strict=True))
        for name, at in list(places.items()):
            seen = distinct[name]
            indices[name].append(np.fromiter(map(seen.__getitem__, by_column[at]), np.int32))
            if len(seen) > limits.get(name, max_rows):
                del places[name], distinct[name], indices[name]
    if not lines:
        raise Refused(f"{source} has no rows below its header.")
    columns = {
        name: TextColumn(list(distinct[name]), np.concatenate(indices[name])) for name in places
    }
    written = [unguard(_name(cell)) for cell in header]
    titles = {name: written[at] for name, at in places.items()}
    return TextTable(source, columns, np.array(lines, dtype=np.intp), separator, titles, written)


def _records(rows: Rows, source: str, header: Sequence[str], separator: str) -> Rows:
    """Rows as wide as the header, without empty ones and repeats of the header."""
    width = len(header)
    for line, row in rows:
        if row == header or not any(map(str.strip, row)):
            continue
        # Files that were joined end to end keep each one's byte-order mark.
        if row[0].startswith("\ufeff") and list(map(heading, row)) == list(map(heading, header)):
            continue
        if len(row) == width:
            yield line, row
        elif separator == " ":
            raise Refused(
                f"{source}, line {line}: {len(row)} cells under a header of {width}. Where spaces "
                "separate the cells, each column needs a heading and a value, and text with a "
                "space needs quotes."
            )
        elif any(map(str.strip, row[width:])):
            raise Refused(
                f"{source}, line {line}: {len(row)} cells under a header of {width}. "
                "A cell that holds the separator needs quotes."
            )
        else:
            yield line, [*row, *[""] * (width - len(row))]
