"""The conditions in a trial table, each as numbers or as text."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.trials import is_known, is_text
from visavis.errors import Refused
from visavis.results.reading.file_studies import Notify
from visavis.results.specification import CHANCE, MAX_GUESS
from visavis.tabular.reading import MISSING, TextTable
from visavis_stimuli.array_types import Flags, Indices
from visavis_stimuli.materials import TableParadigm
from visavis_stimuli.paradigm import AnyParadigm, Conditions

_LIKE_A_NUMBER = re.compile(r"[-+−]?[\d.,\s]+(e[-+]?\d+)?")


def read_conditions(
    table: TextTable,
    paradigm: AnyParadigm | None,
    needed: Sequence[str],
    lacks_target: Flags,
    notify: Notify,
) -> dict[str, NDArray[Any]]:
    """The paradigm's columns and those `needed`. Only a row with no target may leave one empty."""
    own = [column.name for column in paradigm.columns] if paradigm else []
    examples = _examples(paradigm) if paradigm else []
    columns: dict[str, NDArray[Any]] = {}
    for name in filter(table.__contains__, dict.fromkeys([*own, *needed])):
        if isinstance(paradigm, TableParadigm) and name in own:
            values = own_column(table, name)
        else:
            usual = {each[name] for each in examples if name in each} - {None}
            values = _column(table, name, usual)
        is_empty = ~is_known(values) & ~lacks_target
        if not is_empty.any():
            columns[name] = values
        elif name in needed:
            line = table.lines[is_empty.argmax()]
            raise Refused(f"{table.source}, line {line}: {name} is empty, and needs a value.")
        else:
            notify(f"The column {name} has empty cells, so it is not used.")
    return columns


def own_column(table: TextTable, name: str) -> NDArray[Any]:
    """Numbers if every filled cell is one, and else text."""
    try:
        return table.numbers(name, allow_missing=True)
    except Refused:
        written, place = spellings(table, name)
        return np.array(written)[place]


def sole_value(table: TextTable, name: str) -> str:
    values = set(table.cells(name))
    if len(values) > 1:
        raise Refused(f"{table.source}: {name} must be the same throughout a study.")
    return str(values.pop())


def has_chance_column(table: TextTable) -> bool:
    """Whether a column holds each trial's rate for a guesser."""
    if CHANCE not in table or is_text(rates := own_column(table, CHANCE)):
        return False
    return bool(((rates >= 0) & (rates < MAX_GUESS)).all())


def describing_stimuli(
    table: TextTable, names: Sequence[str], stimulus: Indices
) -> dict[str, NDArray[Any]]:
    """Those of these columns that sort the stimuli into kinds, as `category` would.

    Only stimuli that come several times can show that a column is theirs.
    """
    _, first, own = np.unique(stimulus, return_index=True, return_inverse=True)
    found = {}
    for name in names if len(stimulus) >= 2 * len(first) else ():
        values = own_column(table, name)
        if (values == values[first][own]).all() and is_known(values).all():
            found[name] = values
    return {name: each for name, each in found.items() if 1 < len(np.unique(each)) < len(first)}


def spellings(table: TextTable, name: str) -> tuple[list[str], NDArray[np.intp]]:
    """A column's distinct cells as written, "" among them, and each row's place in that list."""
    is_filled = ~table.is_among(name, {""})
    names, filled_place = (
        TextTable(table.source, {name: table.columns[name]}, table.lines, table.separator)
        .where(is_filled)
        .names(name)
    )
    place = np.full(len(is_filled), len(names))
    place[is_filled] = filled_place
    return [*names, ""], place


def _examples(paradigm: AnyParadigm) -> list[Conditions]:
    return [each for preset in paradigm.presets for each in paradigm.test_conditions(preset.design)]


def _column(table: TextTable, name: str, examples: set[Any]) -> NDArray[Any]:
    """Of the kind of the paradigm's own values. With none, numbers if most cells are."""
    if examples:
        has_text = any(isinstance(each, str | bool) for each in examples)
    elif table.columns[name].numbers is not None:
        has_text = False
    else:
        cells = {value.strip().lower() for value in table.columns[name].values} - MISSING
        numeric = [cell for cell in cells if _LIKE_A_NUMBER.fullmatch(cell)]
        has_text = 2 * len(numeric) <= len(cells) and bool(cells)
    if not has_text:
        return table.numbers(name, allow_missing=True)
    written, place = spellings(table, name)
    spelling = {str(each).lower(): str(each) for each in examples}
    return np.array([spelling.setdefault(each.lower(), each) for each in written])[place]
