"""Sorts the rows of one or more files into studies, within which names mean the same."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from visavis.errors import Refused
from visavis.tabular.reading import MISSING, TextColumn, TextTable
from visavis_stimuli.observer import MODEL

Notify = Callable[[str], None]
MAX_STUDIES = 40
_MAX_FILES_NAMED = 3
_MAY_BE_EMPTY = ("rt_ms", "rt_s", "phase", "timed_out", "confidence", "probability")


@dataclass(frozen=True)
class StudyRows:
    name: str
    table: TextTable
    joined_from: Sequence[TextTable] = ()
    """If its rows are from several files."""


def studies_in(
    tables: Sequence[TextTable], notify: Notify, *, as_one: bool = False
) -> list[StudyRows]:
    """A `study` column decides. Files with none are one study, unless a subject is in two."""
    if as_one:
        return [_joined(_say_files([*map(_file_stem, tables)]), tables)]
    named: dict[str, list[TextTable]] = {}
    unnamed = []
    for table in tables:
        if "study" not in table or {*map(str.strip, table.columns["study"].values)} <= MISSING:
            unnamed.append(table)
            continue
        names, study = table.names("study")
        _check_count(len(names))
        for at, name in enumerate(names):
            named.setdefault(name, []).append(table.where(study == at) if names[1:] else table)
    for name, parts in named.items():
        if clash := _shared_subject(parts):
            raise Refused(
                f"{clash} in the study {name}. Give each subject once, or if these are different "
                "studies, give them different names in the column study."
            )
    studies = [_joined(name, parts) for name, parts in named.items()]
    if clash := _shared_subject(unnamed):
        notify(
            f"{clash}, so each file is taken as a study, with its own stimuli. "
            "--one-study joins them instead."
        )
        studies += [StudyRows(_file_stem(table), table) for table in unnamed]
    elif len(unnamed) > 1:
        notify("No subject is in two files, so they are taken as one study, with shared stimuli.")
        studies.append(_joined(_say_files([*map(_file_stem, unnamed)]), unnamed))
    elif unnamed:
        studies.append(StudyRows(_file_stem(unnamed[0]), unnamed[0]))
    _check_count(len(studies))
    if len({study.name for study in studies}) < len(studies):
        raise Refused("Two studies would have the same name. Rename a file, or add a column study.")
    return studies


def kinds_of(table: TextTable) -> NDArray[np.str_]:
    """The kind of each row's observer."""
    if "observer_kind" in table:
        return table.words("observer_kind", ("human", "pilot", "simulated", "model"))
    return np.where(table.words("subject") == MODEL, "model", "human")


def _check_count(studies: int) -> None:
    if studies > MAX_STUDIES:
        raise Refused(f"These are {studies:,} studies. At most {MAX_STUDIES} are analysed at once.")


def _file_stem(table: TextTable) -> str:
    return str(Path(table.source).with_suffix(""))


def _say_files(names: Sequence[str]) -> str:
    return " + ".join(names) if len(names) <= _MAX_FILES_NAMED else f"{len(names)} files"


def _shared_subject(tables: Sequence[TextTable]) -> str:
    """Names a subject who is in two of the tables, if there is one."""
    first_source: dict[str, str] = {}
    for table in tables:
        for subject in table.names("subject")[0]:
            if first_source.setdefault(subject, table.source) != table.source:
                return f"{first_source[subject]} and {table.source} both have {subject!r}"
    return ""


def _joined(name: str, parts: Sequence[TextTable]) -> StudyRows:
    if len(parts) == 1:
        return StudyRows(name, parts[0])
    columns = {}
    for heading in sorted({heading for part in parts for heading in part.columns}):
        values: list[str] = []
        indices = []
        for part in parts:
            if heading not in part and heading not in _MAY_BE_EMPTY:
                raise Refused(
                    f"{part.source} has no column {heading}, which other files of its study have."
                )
            empty = TextColumn([""], np.zeros(len(part.lines), np.int32))
            column = part.columns.get(heading, empty)
            indices.append(column.index + len(values))
            values += column.values
        columns[heading] = TextColumn(values, np.concatenate(indices))
    source = _say_files([part.source for part in parts])
    lines = np.concatenate([part.lines for part in parts])
    whole = replace(
        parts[0],
        source=source,
        columns=columns,
        lines=lines,
        titles={name: title for part in parts for name, title in part.titles.items()},
        headings=list(dict.fromkeys(each for part in parts for each in part.headings)),
    )
    return StudyRows(name, whole, parts)
