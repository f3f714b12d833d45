"""Datasets from trial tables: exports read back, and other people's data."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.trials import MODEL, Indices, Trials, group_codes
from visavis.errors import Refused
from visavis.lab.results.dataset import WHO_LABELS, Dataset, Who, is_included, say_included
from visavis.tabular.reading import MISSING, TextTable, read_table
from visavis_stimuli.paradigm import AnyParadigm
from visavis_stimuli.registry import paradigms

Notify = Callable[[str], None]
_BOOKKEEPING = ("correct", "response", "stimulus", "rt_ms", "phase", "observer_kind", "status")
_STATUSES = ("finished", "unfinished", "excluded", "screened out")


def dataset_for_analysis(path: Path, who: Who | None, notify: Notify) -> Dataset:
    known = {column.name for paradigm in paradigms().values() for column in paradigm.columns}
    table = _read(path, ["subject", "stimulus"], known)
    return _dataset(table, _paradigm_of(table), who, notify, needed=())


def dataset_for_fit(path: Path, paradigm: AnyParadigm, who: Who | None, notify: Notify) -> Dataset:
    model = paradigm.fitted_model
    assert model, "Only paradigms with a fitted model come here."
    table = _read(path, ["subject", "response", *model.required_columns], {*model.optional_columns})
    for name in model.optional_columns:
        if name in table and set(table.words(name)) <= MISSING:
            del table.columns[name]
    # The fit needs no names of stimuli, so they are not held to any rule.
    table.columns.pop("stimulus", None)
    return _dataset(
        table, paradigm, who, notify, (*model.required_columns, *model.optional_columns)
    )


def _read(path: Path, required: list[str], optional: set[str]) -> TextTable:
    with path.open("rb") as file:
        return read_table(file, path.name, required, {*_BOOKKEEPING, *optional})


def _paradigm_of(table: TextTable) -> AnyParadigm:
    """The one whose kind of answer the table holds, and whose columns it matches best."""
    if "correct" in table:
        fitting = [each for each in paradigms().values() if not each.choices]
    else:
        given = set(table.words("response")) if "response" in table else set()
        fitting = [each for each in paradigms().values() if given & set(each.choices)]
    if not fitting:
        raise Refused(f"{table.source} has no column named correct.")
    return max(fitting, key=lambda each: sum(2 * (c.name in table) - 1 for c in each.columns))


def _dataset(
    table: TextTable,
    paradigm: AnyParadigm,
    who: Who | None,
    notify: Notify,
    needed: tuple[str, ...],
) -> Dataset:
    table, who, included = _select(table, who)
    notify(included)
    observers, observer = table.names("subject")
    is_model = np.zeros(len(observers), dtype=np.bool_)
    is_model[observer] = _kinds(table) == "model"
    if paradigm.choices:
        outcome = table.words("response", paradigm.choices) == paradigm.choices[0]
    else:
        outcome = table.flags("correct")
    rt_ms = np.full(len(outcome), np.nan)
    if "rt_ms" in table:
        rt_ms = table.numbers("rt_ms", allow_missing=True)
        if (rt_ms < 0).any():
            line = table.lines[np.argmax(rt_ms < 0)]
            raise Refused(
                f"{table.source}, line {line}: rt_ms is negative. Leave it empty if unknown."
            )
    stimuli, stimulus = _stimuli(
        table, _conditions(table, paradigm, needed, notify), observer, notify
    )
    trials = Trials(observers, is_model, stimuli, observer, stimulus, outcome, rt_ms)
    return Dataset(Path(table.source).stem, paradigm, trials, who, included)


def _kinds(table: TextTable) -> NDArray[np.str_]:
    if "observer_kind" in table:
        return table.words("observer_kind", ("human", "pilot", "simulated", "model"))
    return np.where(table.words("subject") == MODEL, "model", "human")


def _select(table: TextTable, who: Who | None) -> tuple[TextTable, Who, str]:
    """The rows that the dashboard would analyse."""
    _, observer = table.names("subject")
    first = np.unique(observer, return_index=True)[1]
    kinds = _kinds(table)
    # Other people's tables may have a status of their own, which means something else.
    is_export = "status" in table and "observer_kind" in table
    statuses = table.words("status", _STATUSES) if is_export else np.full(len(kinds), "finished")
    if (mixed := (kinds != kinds[first][observer]) | (statuses != statuses[first][observer])).any():
        raise Refused(
            f"{table.source}, line {table.lines[mixed.argmax()]}: this subject had another kind or "
            "status above. Give each subject a name of their own."
        )
    observers = list(zip(kinds[first].tolist(), statuses[first].tolist(), strict=True))
    if who is None:
        only_simulated = "simulated" in kinds[first] and "human" not in kinds[first]
        who = "simulated" if only_simulated else "subjects"
    keep = np.array([is_included(who, *each) for each in observers])[observer]
    included = f"{table.source}: {say_included(who, observers)}"
    if "phase" in table:
        training = np.isin(table.words("phase"), ("training", "practice"))
        included += ", without training" if training.any() else ""
        keep &= ~training
    if not keep.any():
        raise Refused(f"{table.source} has no test trials of {WHO_LABELS[who].lower()}.")
    return table.where(keep), who, included + "."


def _conditions(
    table: TextTable, paradigm: AnyParadigm, needed: tuple[str, ...], notify: Notify
) -> dict[str, NDArray[Any]]:
    examples = paradigm.test_conditions(paradigm.presets[0].design)
    columns: dict[str, NDArray[Any]] = {}
    for name in (column.name for column in paradigm.columns if column.name in table):
        if isinstance(examples[0].get(name), str):
            spelling = {each[name].lower(): each[name] for each in examples}
            words, word = np.unique(table.words(name), return_inverse=True)
            columns[name] = np.array([spelling.get(each, each) for each in words.tolist()])[word]
            continue
        values = table.numbers(name, allow_missing=name not in needed)
        if np.isnan(values).any():
            notify(f"The column {name} has empty cells, so it is not used.")
        else:
            columns[name] = values
    return columns


def _stimuli(
    table: TextTable, conditions: dict[str, NDArray[Any]], observer: Indices, notify: Notify
) -> tuple[dict[str, NDArray[Any]], Indices]:
    if "stimulus" in table:
        names, shown = table.names("stimulus")
    else:
        shown = group_codes(list(conditions.values()), len(observer))
        names = [str(code) for code in range(shown.max() + 1)]
    first = np.unique(shown, return_index=True)[1]
    for name, values in conditions.items():
        if (differs := values != values[first][shown]).any():
            raise Refused(
                f"{table.source}, line {table.lines[differs.argmax()]}: this stimulus had another "
                f"{name} above. Give each stimulus a name of its own."
            )
    showing = _count_earlier(observer * len(names) + shown)
    if showing.any() and "stimulus" in table:
        notify(
            f"{np.count_nonzero(showing):,} rows repeat a subject and stimulus. All are counted, "
            "and agreement pairs first with first, second with second."
        )
    _, row, stimulus = np.unique(
        showing * len(names) + shown, return_index=True, return_inverse=True
    )
    stimuli = {name: values[row] for name, values in conditions.items()}
    return stimuli | {"stimulus": np.array(names)[shown[row]]}, stimulus


def _count_earlier(keys: Indices) -> Indices:
    """For each key, how often it has come before."""
    order = np.argsort(keys, kind="stable")
    earlier = np.empty_like(keys)
    earlier[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return earlier
