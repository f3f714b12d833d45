"""A study's table of stimuli: read from a file, or made from sub-folders."""

import io
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from visavis.errors import NotFound, Refused
from visavis.exports.columns import OWN_COLUMNS
from visavis.imports.cleaning import image_suffixes
from visavis.imports.sources import Limits, Place, Source
from visavis.tabular.headings import NO_SUCH_COLUMN, heading
from visavis.tabular.reading import TextTable, read_table
from visavis_stimuli.materials import FILE_COLUMNS, WORD_COLUMNS, Problem, Value
from visavis_stimuli.words import count_of

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
MAX_TABLE_BYTES = 50_000_000
MAX_CONDITIONS = 50
MAX_CELL_LENGTH = 500
MAX_PROBLEMS_LISTED = 1000
_ROLES = (*FILE_COLUMNS, *WORD_COLUMNS)
_PSYCHOPY_ANSWERS = ("corrans", "correctans")
_NO_NUMBER = ("", "na", "n/a", "#n/a", "nan")
# With a leading zero it is a code. Beyond 15 digits a number would lose some.
_LIKE_A_NUMBER = re.compile(
    r"[+−-]?(?!0\d)(\d{1,15}([.,]\d*)?|[.,]\d+|\d{1,3}([\s.,]\d{3}){1,4}([.,]\d+)?)"
    r"(e[+-]?\d{1,2})?",
    re.IGNORECASE,
)
# A spreadsheet's error, an accountant's negative, full-width digits, O for zero, or two points.
_SPOILT_NUMBER = re.compile(
    r"#[A-Z/0]+[!?]|\([\d.,]+\)|[\d.,]+-|-?[０-９][０-９．]*"
    r"|-?(?=.*[Oo])(?=.*\d)(?:[\dOo]+[.,][\dOo]+|\d[\dOo]+)|-?\d+[.,]{2}\d+"
)


@dataclass
class Sheet:
    name: str
    folder: Place
    """Where its paths start."""
    columns: dict[str, list[Value]]
    lines: list[int] | None = None
    """Each row's number in the file, if there is one."""
    problems: list[Problem] = field(default_factory=list)

    def refuse_if_faulty(self, more: Iterable[Problem] = ()) -> None:
        found = sorted([*self.problems, *more], key=lambda each: -1 if each[0] is None else each[0])
        if not found:
            return
        listed = [
            f"Row {self.lines[row]}: {text}" if self.lines and row is not None else text
            for row, text in found[:MAX_PROBLEMS_LISTED]
        ]
        if len(found) > len(listed):
            listed.append(f"… and {len(found) - len(listed):,} more.")
        count = count_of(len(found), "problem")
        raise Refused("\n".join([f"{self.name} has {count}, so nothing was imported:", *listed]))


def read_sheet(
    source: Source,
    place: Place,
    name: str,
    limits: Limits,
    renamed: Mapping[str, str],
    known_conditions: Sequence[str],
) -> Sheet:
    """`place` is a table, or a folder. `renamed` has our name for a column, and the table's."""
    if not source.is_file(place):
        return _from_sub_folders(source, place, limits, name)
    try:
        content = source.read(place, MAX_TABLE_BYTES)
    except Refused as refusal:
        raise Refused(f"{name} {refusal}.") from None
    ours = {heading(theirs): own.strip() for own, theirs in renamed.items()}
    required = [*ours, *(["image"] if "image" not in map(heading, renamed) else [])]
    try:
        table = read_table(io.BytesIO(content), name, required, None, limits.files)
    except Refused as refusal:
        if refusal.code != NO_SUCH_COLUMN:
            raise
        raise Refused(
            f"{refusal} If its columns have other names, say so: on the page, or under [design] "
            'as in columns = {image = "imageFile", answer = "corrAns"}.'
        ) from None
    if "answer" not in (*table.columns, *map(heading, renamed)):
        usual = [key for key in _PSYCHOPY_ANSWERS if key in table and key not in ours]
        ours |= dict.fromkeys(usual[:1], "answer")
    sheet = Sheet(name, place[:-1], {}, table.lines.tolist())
    for key in table.columns:
        title = ours.get(key, table.titles[key])
        is_known = heading(title) in (*_ROLES, *known_conditions)
        _add_column(sheet, table, key, heading(title) if is_known else title)
    if len(sheet.columns.keys() - _ROLES) > MAX_CONDITIONS:
        raise Refused(f"{name} has more than {MAX_CONDITIONS} conditions, which is the limit.")
    return sheet


def _add_column(sheet: Sheet, table: TextTable, key: str, name: str) -> None:
    """A column with nothing in it is left out."""
    cells, role = table.cells(key), heading(name)
    if not any(cells) and name != "image":
        return
    rename = f'Rename it, in the table or with columns = {{my_{role} = "{table.titles[key]}"}}.'
    if role in map(heading, sheet.columns):
        sheet.problems.append((None, f"Two columns would be named {name}. Rename one."))
    elif role in OWN_COLUMNS and role not in _ROLES:
        said = f"The condition {name} is named like one of our columns."
        sheet.problems.append((None, f"{said} {rename}"))
    elif not name or len(name) > 100 or not name.isprintable():
        said = f"The name {name[:100]!r} must be one line of at most 100 characters."
        sheet.problems.append((None, said))
    sheet.problems += [
        (row, f"{name} has more than {MAX_CELL_LENGTH} characters.")
        for row, cell in enumerate(cells)
        if len(cell) > MAX_CELL_LENGTH
    ]
    sheet.columns[name] = [cell or None for cell in cells]
    if name not in _ROLES:
        _read_as_numbers(sheet, table, key, name)


def _read_as_numbers(sheet: Sheet, table: TextTable, key: str, name: str) -> None:
    """If every filled cell is one, or was meant to be."""
    cells = table.cells(key)
    filled = {cell for cell in cells if cell.lower() not in _NO_NUMBER}
    numeric = set(filter(_LIKE_A_NUMBER.fullmatch, filled))
    spoilt = set(filter(_SPOILT_NUMBER.fullmatch, filled))
    if not numeric or filled != numeric | spoilt:
        return
    if spoilt:
        sheet.problems += [
            (row, f"{name} {cell!r} must be a plain number, as in its other rows.")
            for row, cell in enumerate(cells)
            if cell in spoilt
        ]
        return
    try:
        numbers = table.numbers(key, allow_missing=True).tolist()
        sheet.columns[name] = list(map(_plain_number, numbers))
    except Refused as refusal:
        sheet.problems.append((None, str(refusal)))


def _plain_number(number: float) -> float | None:
    if math.isnan(number):
        return None
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _from_sub_folders(source: Source, folder: Place, limits: Limits, name: str) -> Sheet:
    paths: list[Place] = []
    for place in source.files_under(folder):
        if PurePosixPath(place[-1]).suffix.lower() in image_suffixes():
            paths.append(tuple(unicodedata.normalize("NFC", part) for part in place[len(folder) :]))
            limits.check("files", len(paths), f"images in {name}")
    if not paths:
        raise NotFound(f"{name} has no images.")
    # Folders that wrap all of them are no categories.
    while len({path[0] for path in paths}) == 1 and all(len(path) > 1 for path in paths):
        folder, paths = source.find(paths[0][0], folder), [path[1:] for path in paths]
    sheet = Sheet(name, folder, {"image": ["/".join(path) for path in paths]})
    sheet.problems += [
        (row, f"The name of {'/'.join(path)!r} is not in UTF-8. Rename it.")
        for row, path in enumerate(paths)
        if re.search("[\ud800-\udfff]", "".join(path))
    ]
    if any(len(path) > 1 for path in paths):
        categories: list[Value] = [path[0] for path in paths]
        sheet.columns |= {"answer": categories, "category": categories}
        sheet.problems += [
            (row, f"{path[0]} is in no sub-folder, and so has no category.")
            for row, path in enumerate(paths)
            if len(path) == 1
        ]
    return sheet
