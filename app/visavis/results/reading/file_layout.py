"""Another program's table as one of ours: which column is which, and which rows are trials."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from visavis.errors import Refused
from visavis.tabular.headings import heading
from visavis.tabular.reading import FLAGS, MISSING, TextColumn, TextTable
from visavis_stimuli.array_types import Flags
from visavis_stimuli.words import count_of, say_list

FILE_NAME = "@file"
"""Stands for a column that holds the name of each row's file."""
Rule = tuple[str, str]
"""A column and a value. An empty value stands for any missing one."""
_NO_ANSWER = {"", "null", "nan", "undefined"}
"""Fewer than MISSING, since "none" and "na" can be right answers."""
_TRUE = {word for word, flag in FLAGS.items() if flag}
_MAX_VALUES_LISTED = 12


@dataclass(frozen=True)
class Layout:
    columns: Mapping[str, str] = field(default_factory=dict)
    """For names of ours, the table's heading; or "" to pass over its column of that name."""
    keep: Sequence[Rule] = ()
    """A row must have one of the values given for each of these columns."""
    drop: Sequence[Rule] = ()
    one_study: bool = False
    """Whether files are one study even if a subject is in several."""

    @property
    def names(self) -> dict[str, str]:
        """`columns`, by our exact names."""
        names = {heading(ours): theirs.strip() for ours, theirs in self.columns.items()}
        return {"rt_ms": ""} | names if names.get("rt_s") else names

    @property
    def from_file_name(self) -> list[str]:
        return [ours for ours, theirs in self.names.items() if theirs == FILE_NAME]

    @property
    def renamed(self) -> dict[str, str]:
        """For the reader. A column that a rule tests is read under a name of its own."""
        own = self.names | dict.fromkeys(self.from_file_name, "")
        rules = [column for column, _ in (*self.keep, *self.drop)]
        return own | {_tested(each): own.get(heading(each), each.strip()) for each in rules}


def trial_rows(
    tables: Sequence[TextTable], layout: Layout, conditions: Sequence[str]
) -> list[tuple[TextTable, Counter[str]]]:
    """Each table without the rows that are no trials, and how many went for each reason."""
    tables = [_with_file_name(table, layout) for table in tables]
    _refuse_values_never_seen(tables, layout)
    found = []
    for table in tables:
        is_left, left_out = np.ones(len(table.lines), np.bool_), Counter[str]()
        for reason, is_out in _reasons(table, layout, conditions):
            left_out[reason] += int(np.count_nonzero(is_left & is_out))
            is_left &= ~is_out
        own = {name: each for name, each in table.columns.items() if not is_tested(name)}
        trials = replace(table, columns=own).where(is_left)
        if "stimulus" in trials and _names_no_picture(trials):
            del trials.columns["stimulus"]
        if layout.columns and not (layout.keep or layout.drop):
            _refuse_unanswered_rows(trials)
        found.append((trials, +left_out))
    return found


def _names_no_picture(table: TextTable) -> bool:
    """Whether only instructions filled the column `stimulus`, or it has one page's HTML throughout.

    Taken for a name, that would pair observers' trials by their order alone.
    """
    values = table.columns["stimulus"].values
    is_one_page = len(values) == 1 and values[0].lstrip().startswith("<")
    return is_one_page or bool(table.is_among("stimulus", _NO_ANSWER).all())


def say_left_out(left_out: Counter[str]) -> str:
    """A sentence, with a space in front; or nothing."""
    total = left_out.total()
    start = f" {count_of(total, 'row is', 'rows are')} left out"
    if len(left_out) == 1:
        return f"{start}, {next(iter(left_out))}."
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
    return f"{start}: {reasons}." if total else ""


def is_tested(name: str) -> bool:
    """Whether a column was read for a rule."""
    return name.startswith(" ")


def is_export(table: Container[str]) -> bool:
    """Whether visavis wrote it. Every row is then a trial, and its choices are spelled exactly."""
    return "choice_count" in table and "observer_kind" in table


def _tested(column: str) -> str:
    """No heading's name starts with a space."""
    return f" {column.strip()}"


def _with_file_name(table: TextTable, layout: Layout) -> TextTable:
    name = TextColumn(
        [str(Path(table.source).with_suffix(""))], np.zeros_like(table.lines, np.int32)
    )
    named = [*layout.from_file_name]
    named += [_tested(each) for each, _ in (*layout.keep, *layout.drop) if heading(each) in named]
    return replace(table, columns=table.columns | dict.fromkeys(named, name))


def _reasons(
    table: TextTable, layout: Layout, conditions: Sequence[str]
) -> Iterable[tuple[str, Flags]]:
    if not is_export(table):
        yield "with no outcome", _lacks_outcome(table, layout, conditions)
    kept: dict[str, list[Rule]] = {}
    for column, value in layout.keep:
        kept.setdefault(heading(column), []).append((column, value))
    for rules in kept.values():
        values = " or ".join(value or "empty" for _, value in rules)
        has_one = np.any([_matches(table, *rule) for rule in rules], axis=0)
        yield f"where {rules[0][0]} is not {values}", ~has_one
    for column, value in layout.drop:
        yield f"where {column} is {value or 'empty'}", _matches(table, column, value)


def _lacks_outcome(table: TextTable, layout: Layout, conditions: Sequence[str]) -> Flags:
    """Such as the rows of instructions, fixation crosses and END OF FILE."""
    nowhere = np.zeros(len(table.lines), np.bool_)

    def is_empty(name: str, words: set[str] = MISSING) -> Flags:
        return table.is_among(name, words) if name in table else nowhere

    if "correct" in table:
        is_miss = is_empty("timed_out", _TRUE)
        # Other programs repeat a trial's right answer on its other rows, such as its fixation's.
        if "answer" in table and not layout.columns:
            has_no_response = is_empty("response", MISSING - {"null"})
            is_miss = is_miss | has_no_response & ~is_empty("answer", _NO_ANSWER)
        return is_empty("correct") & ~is_miss
    if "answer" in table:
        return is_empty("answer", _NO_ANSWER)
    is_nothing_shown = np.any([is_empty(name) for name in ("stimulus", *conditions)], axis=0)
    return np.asarray(is_empty("response") & (is_nothing_shown | is_empty("subject")))


def _refuse_unanswered_rows(table: TextTable) -> None:
    """Some programs score a fixation cross as wrong. Only the user can tell it from a miss."""
    time = next((name for name in ("rt_ms", "rt_s") if name in table), None)
    if not (time and "correct" in table and "response" in table):
        return
    is_blank = table.is_among("response", {""}) & ~table.is_among(time, {*MISSING, "0"})
    if "timed_out" in table:
        is_blank &= ~table.is_among("timed_out", _TRUE)
    # In a go/no-go task, some of them are right.
    if is_blank.any() and not table.is_among("correct", _TRUE)[is_blank].any():
        raise Refused(
            f"{table.source}: {count_of(int(is_blank.sum()), 'row has', 'rows have')} a time but "
            f"no response, and would count as wrong; the first is line {table.lines[is_blank][0]}. "
            "If such rows are no trials, say which are with --keep or --drop. If they are misses, "
            "add --column response= to go by the scores alone."
        )


def _matches(table: TextTable, column: str, value: str) -> Flags:
    cells = table.columns[_tested(column)]
    wanted = _meaning(value)
    # "none" may be a condition's level, beside cells that are really empty.
    is_match = [
        _meaning(each) == wanted if value.strip() else each.strip().lower() in MISSING
        for each in cells.values
    ]
    return np.array(is_match, np.bool_)[cells.index]


def _meaning(cell: str) -> str | float:
    """The same for 1, 1.0, 1,0 and TRUE, which is how spreadsheets change one value."""
    text = cell.strip().lower()
    try:
        return float({"true": "1", "false": "0", "nan": ""}.get(text, text).replace(",", "."))
    except ValueError:
        return text


def _refuse_values_never_seen(tables: Sequence[TextTable], layout: Layout) -> None:
    """A misspelt value would let practice trials through, or keep none."""
    for column, value in (*layout.keep, *layout.drop):
        if value and not any(_matches(table, column, value).any() for table in tables):
            cells = (cell for table in tables for cell in table.columns[_tested(column)].values)
            seen = list(dict.fromkeys(cell.strip() or "(empty)" for cell in cells))
            raise Refused(
                f"No row has {column} {value!r}. Its values are: "
                f"{say_list(seen, _MAX_VALUES_LISTED)}."
            )
