"""Reads the columns and rows of trial tables that an analysis may need, and tells of the rest."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from visavis.adaptive import search
from visavis.errors import Refused
from visavis.results.reading import file_answers
from visavis.results.reading.file_layout import (
    Layout,
    is_export,
    is_tested,
    say_left_out,
    trial_rows,
)
from visavis.results.reading.file_paradigms import listed_conditions
from visavis.results.reading.file_search import IS_CATCH
from visavis.results.reading.file_studies import Notify
from visavis.results.slices import MAX_SPLITS
from visavis.results.specification import CHANCE, DIFFICULTY_COLUMN
from visavis.tabular.headings import WantedColumns, heading
from visavis.tabular.reading import MAX_ROWS, TextTable, read_wanted
from visavis_stimuli.registry import paradigms
from visavis_stimuli.stimulus import VARIANT

Source = Callable[[WantedColumns], TextTable]
"""Reads one file, or one DataFrame."""
OF_EXPORTS = ("status", "sequence", "trial", "quality_flags")
BOOKKEEPING = (
    *("subject", "study", "series", "observer_kind", "phase", "stimulus", VARIANT, CHANCE),
    *OF_EXPORTS,
    *file_answers.COLUMNS,
    *search.COLUMNS,
    IS_CATCH,
    DIFFICULTY_COLUMN,
)
_LAST_OF_EXPORTS = "answered_elsewhere"
_MAY_BE_RENAMED = (
    "subject, stimulus, correct, response, answer, rt_ms, rt_s, confidence, timed_out, phase, study"
)


def file_sources(paths: Sequence[Path]) -> list[Source]:
    if len({path.resolve() for path in paths}) < len(paths):
        raise Refused("A file is given twice, so its subjects would count twice.")
    # Files of the same name, in different folders, are told apart by their paths.
    same_names = len({path.stem for path in paths}) < len(paths)
    return [partial(_read_file, path, str(path) if same_names else path.name) for path in paths]


def read_sources(
    sources: Sequence[Source], layout: Layout, conditions: Sequence[str], notify: Notify
) -> tuple[list[TextTable], dict[str, Counter[str]]]:
    """The tables that have trials; and by each one's source, its rows that were left out."""
    known = {column.name for paradigm in paradigms().values() for column in paradigm.columns}
    for ours, theirs in layout.names.items():
        if theirs and ours not in (*BOOKKEEPING, *known, *conditions):
            raise Refused(
                f"No analysis takes a column named {ours}. Ours are {_MAY_BE_RENAMED}, a "
                "paradigm's own, and those to plot against or split by."
            )
    required = [name for name in ("subject", *conditions) if name not in layout.from_file_name]
    if hidden := [name for name in required if layout.names.get(name) == ""]:
        raise Refused(f"The column {hidden[0]} is needed, so it cannot be passed over.")
    wanted = WantedColumns(required, {*BOOKKEEPING, *known}, layout.renamed, _other_columns)
    tables = [read(wanted) for read in sources]
    tables = _with_same_others(tables, {*BOOKKEEPING, *known, *conditions})
    found = trial_rows(tables, layout, conditions)
    for table, left_out in found:
        if not len(table.lines):
            message = f"{table.source} has no trials.{say_left_out(left_out)}"
            if not any(len(each.lines) for each, _ in found):
                raise Refused(message)
            notify(message)
    with_trials = [table for table, _ in found if len(table.lines)]
    return with_trials, {table.source: left_out for table, left_out in found}


def unused_headings(table: TextTable, used: Collection[str]) -> list[str]:
    """`used` are our names. The columns that rules tested count as used."""
    titles = {title for name, title in table.titles.items() if name in used or is_tested(name)}
    unused = [each for each in dict.fromkeys(table.headings) if each and each not in titles]
    names = [heading(each) for each in table.headings]
    if is_export(table) and _LAST_OF_EXPORTS in names:
        # Nobody expects a result from the records of each session and screen.
        added = set(names[names.index(_LAST_OF_EXPORTS) + 1 :]) - {*BOOKKEEPING}
        return [each for each in unused if heading(each) in {*added, *listed_conditions(names)}]
    return unused


def _read_file(path: Path, source: str, wanted: WantedColumns) -> TextTable:
    with path.open("rb") as file:
        return read_wanted(file, source, wanted)


def _other_columns(names: Sequence[str]) -> dict[str, int]:
    """An export's conditions; or else any column with few enough values to describe stimuli."""
    if is_export(names):
        return dict.fromkeys(listed_conditions(names), MAX_ROWS)
    return dict.fromkeys(names, MAX_SPLITS + 1)  # One more for an empty cell.


def _with_same_others(tables: Sequence[TextTable], ours: Collection[str]) -> list[TextTable]:
    """A column that may describe stimuli is given up in all files if one of them lacks it."""
    kept = {*ours} | set.intersection(*(set(table.columns) for table in tables))
    return [
        table
        if is_export(table)
        else replace(table, columns={n: each for n, each in table.columns.items() if n in kept})
        for table in tables
    ]
