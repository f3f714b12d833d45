"""Which paradigm's columns a trial table has, and so whose curves, thresholds and chance."""

from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import dropwhile, takewhile

import numpy as np

from visavis.analysis.trials import is_known
from visavis.results.reading.file_conditions import own_column, sole_value
from visavis.results.reading.file_layout import is_export
from visavis.results.specification import DIFFICULTY_COLUMN
from visavis.tabular.headings import heading
from visavis.tabular.reading import TextTable
from visavis_stimuli.materials import TableParadigm
from visavis_stimuli.paradigm import AnyParadigm, Task
from visavis_stimuli.registry import paradigms

_AFTER_CONDITIONS = ("answer", "response", "x", "correct")


def paradigm_of(
    table: TextTable, *, has_right_answer: bool, responses: Set[str] = frozenset()
) -> AnyParadigm | None:
    """The one with the most columns in the table, and then with the fewest others.

    With no right answer, one of its choices must be among the `responses`, in lower case.
    """

    def closeness(paradigm: AnyParadigm) -> tuple[int, int]:
        return sum(column.name in table for column in paradigm.columns), -len(paradigm.columns)

    candidates = [
        each
        for each in paradigms().values()
        if each.presets
        and usual_task(each).has_right_answer == has_right_answer
        and (has_right_answer or not responses.isdisjoint(map(str.lower, usual_task(each).choices)))
        and _is_recognised(each, table)
    ]
    return max(candidates, key=closeness, default=None)


def paradigm_of_own_table(table: TextTable) -> AnyParadigm | None:
    """For an export whose conditions are no paradigm's: they are those of the study's own table."""
    own = next((each for each in paradigms().values() if isinstance(each, TableParadigm)), None)
    if own is None or not is_export(table):
        return None
    names = filter(table.__contains__, listed_conditions([*map(heading, table.headings)]))
    levels = {name: np.unique(own_column(table, name)) for name in names}
    found = own.for_export({name: each[is_known(each)].tolist() for name, each in levels.items()})
    as_written = (
        replace(each, label=table.titles[each.name]) if each.label == each.name else each
        for each in found.columns
    )
    named = heading(sole_value(table, DIFFICULTY_COLUMN)) if DIFFICULTY_COLUMN in table else None
    difficulty = named if named in levels else None
    return replace(found, columns=tuple(as_written), difficulty_column=difficulty)


def listed_conditions(names: Sequence[str]) -> list[str]:
    """From an export's names of columns: it has its conditions between stimulus and answer."""
    _, *after = [*dropwhile("stimulus".__ne__, names)] or [""]
    return list(takewhile(lambda name: name not in _AFTER_CONDITIONS, after))


def usual_task(paradigm: AnyParadigm) -> Task:
    return paradigm.task(paradigm.presets[0].design)


def _is_recognised(paradigm: AnyParadigm, table: TextTable) -> bool:
    """One shared plain word, such as n, may be a coincidence."""
    own = {column.name for column in paradigm.columns}
    shared = own & table.columns.keys()
    if DIFFICULTY_COLUMN in table:
        return False
    if is_export(table):
        marks = [paradigm.difficulty_column] if paradigm.difficulty_column else []
        return bool(shared) and shared.issuperset(marks or paradigm.condition_columns)
    if not usual_task(paradigm).has_right_answer:
        return bool(shared)  # Its choices are a second sign.
    is_telling = paradigm.difficulty_column in shared or any("_" in name for name in shared)
    return is_telling or len(shared) >= min(len(own), 2) > 0
