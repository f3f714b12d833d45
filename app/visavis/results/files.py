"""Datasets from trial tables: exports read back, and other people's data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.trials import MODEL, Flags, Indices, Trials, count_earlier, group_codes
from visavis.errors import Refused
from visavis.results.dataset import WHO_LABELS, Dataset, Who, is_included, pooled, say_included
from visavis.results.file_studies import Notify, StudyRows, studies_in
from visavis.tabular.reading import MISSING, TextTable, read_table
from visavis_stimuli.paradigm import AnyParadigm, Task
from visavis_stimuli.registry import paradigms

_BOOKKEEPING = (
    *("study", "observer_kind", "status", "sequence", "phase", "trial", "stimulus"),
    *("correct", "response", "rt_ms"),
)
_STATUSES = ("finished", "unfinished", "excluded", "screened out")


def datasets_for_analysis(paths: Sequence[Path], who: Who | None, notify: Notify) -> list[Dataset]:
    """One for each study in the files."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise Refused("A file is given twice, so its subjects would count twice.")
    known = {column.name for paradigm in paradigms().values() for column in paradigm.columns}
    # Files of the same name, in different folders, are told apart by their paths.
    same_names = len({path.stem for path in paths}) < len(paths)
    tables = [
        _read(path, str(path) if same_names else path.name, ["subject", "stimulus"], known)
        for path in paths
    ]
    studies = studies_in(tables, notify)
    paradigm = _paradigm_of(studies[0].table)
    for study in studies[1:]:
        if (other := _paradigm_of(study.table)) is not paradigm:
            raise Refused(
                f"{studies[0].name} ({paradigm.title}) and {study.name} ({other.title}) are "
                "different experiments. Analyse them one at a time."
            )
    return _datasets(studies, paradigm, who, notify, needed=())


def dataset_for_fit(path: Path, paradigm: AnyParadigm, who: Who | None, notify: Notify) -> Dataset:
    model = paradigm.fitted_model
    assert model, "Only paradigms with a fitted model come here."
    required = ["subject", "response", *model.required_columns]
    table = _read(path, path.name, required, {*model.optional_columns})
    for name in model.optional_columns:
        if name in table and set(table.words(name)) <= MISSING:
            del table.columns[name]
    # The fit needs no names of stimuli, so they are not held to any rule.
    table.columns.pop("stimulus", None)
    needed = (*model.required_columns, *model.optional_columns)
    return pooled(tuple(_datasets(studies_in([table], notify), paradigm, who, notify, needed)))


def _read(path: Path, source: str, required: list[str], optional: set[str]) -> TextTable:
    with path.open("rb") as file:
        return read_table(file, source, required, {*_BOOKKEEPING, *optional})


def _paradigm_of(table: TextTable) -> AnyParadigm:
    """The one whose kind of answer the table holds, and whose columns it matches best."""
    if "correct" in table:
        fitting = [each for each in paradigms().values() if not _task(each).choices]
    else:
        given = set(table.words("response")) if "response" in table else set()
        fitting = [each for each in paradigms().values() if given & set(_task(each).choices)]
    if not fitting:
        raise Refused(f"{table.source} has no column named correct.")
    return max(fitting, key=lambda each: sum(2 * (c.name in table) - 1 for c in each.columns))


def _task(paradigm: AnyParadigm) -> Task:
    return paradigm.task(paradigm.presets[0].design)


def _datasets(
    studies: Sequence[StudyRows],
    paradigm: AnyParadigm,
    who: Who | None,
    notify: Notify,
    needed: tuple[str, ...],
) -> list[Dataset]:
    if who is None:
        kinds = {kind for study in studies for kind in _kinds(_first_rows(study.table))}
        who = "simulated" if "simulated" in kinds and "human" not in kinds else "subjects"
    datasets = []
    for study in studies:
        for part in study.joined_from:  # Read alone, a faulty line is found in its own file.
            _trials(part.where(~_is_training(part)), paradigm, needed, lambda _: None)
        table, said = _select(study.table, who)
        included = f"{study.name if len(studies) > 1 else table.source}: {said}."
        notify(included)
        trials = _trials(table, paradigm, needed, notify)
        sequences = []
        if _is_export(table) and "sequence" in table:
            sequences = _first_rows(table).numbers("sequence").astype(np.intp).tolist()
        datasets.append(
            Dataset(
                study.name, paradigm, _task(paradigm), trials, who, included, sequences=sequences
            )
        )
    return datasets


def _trials(
    table: TextTable, paradigm: AnyParadigm, needed: tuple[str, ...], notify: Notify
) -> Trials:
    observers, observer = table.names("subject")
    is_model = _kinds(_first_rows(table)) == "model"
    if choices := _task(paradigm).choices:
        outcome = table.words("response", choices) == choices[0]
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
    return Trials(observers, is_model, stimuli, observer, stimulus, outcome, rt_ms)


def _kinds(table: TextTable) -> NDArray[np.str_]:
    if "observer_kind" in table:
        return table.words("observer_kind", ("human", "pilot", "simulated", "model"))
    return np.where(table.words("subject") == MODEL, "model", "human")


def _first_rows(table: TextTable) -> TextTable:
    """Each observer's first row."""
    is_first = np.zeros(len(table.lines), dtype=np.bool_)
    is_first[np.unique(table.names("subject")[1], return_index=True)[1]] = True
    return table.where(is_first)


def _is_export(table: TextTable) -> bool:
    """In other people's tables, a status or a trial may mean something else."""
    return "status" in table and "observer_kind" in table


def _is_training(table: TextTable) -> Flags:
    if "phase" not in table:
        return np.zeros(len(table.lines), dtype=np.bool_)
    return np.isin(table.words("phase"), ("training", "practice"))


def _select(table: TextTable, who: Who) -> tuple[TextTable, str]:
    """The rows that the dashboard would analyse, and whose they are."""
    _, observer = table.names("subject")
    first = np.unique(observer, return_index=True)[1]
    kinds = _kinds(table)
    statuses = np.full(len(kinds), "finished")
    if _is_export(table):
        statuses = table.words("status", _STATUSES)
        _refuse_repeated_trials(table, observer, kinds != "model")
    if (mixed := (kinds != kinds[first][observer]) | (statuses != statuses[first][observer])).any():
        raise Refused(
            f"{table.source}, line {table.lines[mixed.argmax()]}: this subject had another kind or "
            "status above. Give each subject a name of their own."
        )
    is_test = ~_is_training(table)
    has_trials = np.bincount(observer, is_test) > 0
    observers = list(zip(kinds[first].tolist(), statuses[first].tolist(), has_trials, strict=True))
    chosen = np.array([is_included(who, kind, status) for kind, status, _ in observers])
    if not (chosen & has_trials).any():
        raise Refused(f"{table.source} has no test trials of {WHO_LABELS[who].lower()}.")
    said = say_included(who, observers) + ("" if is_test.all() else ", without training")
    return table.where(chosen[observer] & is_test), said


def _refuse_repeated_trials(table: TextTable, observer: Indices, is_person: Flags) -> None:
    """Two exports, one under the other, would pass their two S001s off as one."""
    if "trial" not in table:
        return
    trials = table.columns["trial"]
    again = is_person & (count_earlier(observer * len(trials.values) + trials.index) > 0)
    if again.any():
        raise Refused(
            f"{table.source}, line {table.lines[again.argmax()]}: this subject had this trial "
            "above. If these are different studies, give each its own name in a column named study."
        )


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
                f"{table.source}, line {table.lines[differs.argmax()]}: the stimulus "
                f"{names[shown[differs.argmax()]]!r} had another {name} above. "
                "Give each stimulus a name of its own."
            )
    showing = count_earlier(observer * len(names) + shown)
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
