"""The conditions in a trial table, each as numbers or as text."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.trials import Flags, is_known
from visavis.errors import Refused
from visavis.results.file_studies import Notify
from visavis.tabular.reading import MISSING, TextTable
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
        values = _column(table, name, {each[name] for each in examples if name in each} - {None})
        is_empty = ~is_known(values) & ~lacks_target
        if not is_empty.any():
            columns[name] = values
        elif name in needed:
            line = table.lines[is_empty.argmax()]
            raise Refused(f"{table.source}, line {line}: {name} is empty, and needs a value.")
        else:
            notify(f"The column {name} has empty cells, so it is not used.")
    return columns


def spellings(table: TextTable, name: str) -> tuple[list[str], NDArray[np.intp]]:
    """A column's distinct cells as written, "" among them, and each row's place in that list."""
    is_filled = table.words(name) != ""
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
        is_text = any(isinstance(each, str | bool) for each in examples)
    else:
        cells = {value.strip().lower() for value in table.columns[name].values} - MISSING
        numeric = [cell for cell in cells if _LIKE_A_NUMBER.fullmatch(cell)]
        is_text = 2 * len(numeric) <= len(cells) and bool(cells)
    if not is_text:
        return table.numbers(name, allow_missing=True)
    written, place = spellings(table, name)
    spelling = {str(each).lower(): str(each) for each in examples}
    return np.array([spelling.setdefault(each.lower(), each) for each in written])[place]
