"""Datasets from trial tables: exports read back, and other people's data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.trials import (
    Flags,
    Indices,
    Trials,
    count_earlier,
    group_codes,
    is_known,
)
from visavis.errors import Refused
from visavis.results import file_answers
from visavis.results.dataset import (
    WHO_LABELS,
    Dataset,
    Who,
    is_included,
    pooled,
    say_flagged,
    say_included,
)
from visavis.results.file_conditions import read_conditions
from visavis.results.file_studies import Notify, StudyRows, kinds_of, studies_in
from visavis.results.specification import NO, Specification
from visavis.tabular.reading import MISSING, TextTable, read_table
from visavis_stimuli.paradigm import AnyParadigm
from visavis_stimuli.registry import paradigms
from visavis_stimuli.stimulus import VARIANT

_BOOKKEEPING = (
    *("study", "observer_kind", "status", "sequence", "phase", "trial", "stimulus", VARIANT),
    *file_answers.COLUMNS,
    "quality_flags",
)
_STATUSES = ("finished", "unfinished", "excluded", "screened out", "failed training")


def datasets_for_analysis(
    paths: Sequence[Path], who: Who | None, notify: Notify, conditions: Sequence[str] = ()
) -> list[Dataset]:
    """One for each study in the files. `conditions` are columns to read beside a paradigm's."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise Refused("A file is given twice, so its subjects would count twice.")
    known = {column.name for paradigm in paradigms().values() for column in paradigm.columns}
    # Files of the same name, in different folders, are told apart by their paths.
    same_names = len({path.stem for path in paths}) < len(paths)
    required = list(dict.fromkeys(["subject", "stimulus", *conditions]))
    tables = [
        _read(path, str(path) if same_names else path.name, required, known) for path in paths
    ]
    studies = studies_in(tables, notify)
    who = who or _whom_they_hold(studies)
    datasets = []
    for study in studies:
        tests = study.table.where(~_is_training(study.table))
        specification = file_answers.specification_of(tests, notify)
        datasets.append(_dataset(study, specification, who, notify, conditions, len(studies) > 1))
    _refuse_other_experiments(datasets)
    return datasets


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
    studies = studies_in([table], notify)
    specification = Specification.of(paradigm, paradigm.task(paradigm.presets[0].design))
    who, is_named = who or _whom_they_hold(studies), len(studies) > 1
    return pooled(
        *(_dataset(each, specification, who, notify, needed, is_named) for each in studies)
    )


def _read(path: Path, source: str, required: list[str], optional: set[str]) -> TextTable:
    with path.open("rb") as file:
        return read_table(file, source, required, {*_BOOKKEEPING, *optional})


def _whom_they_hold(studies: Sequence[StudyRows]) -> Who:
    kinds = {kind for study in studies for kind in kinds_of(_first_rows(study.table))}
    return "simulated" if "simulated" in kinds and "human" not in kinds else "subjects"


def _refuse_other_experiments(datasets: Sequence[Dataset]) -> None:
    """A study with no paradigm's columns can join any."""
    named = [each for each in datasets if each.specification.paradigm]
    for other in named[1:]:
        if other.paradigm is not named[0].paradigm:
            raise Refused(
                f"{named[0].name} ({named[0].paradigm.title}) and {other.name} "
                f"({other.paradigm.title}) are different experiments. Analyse them one at a time."
            )


def _dataset(
    study: StudyRows,
    specification: Specification,
    who: Who,
    notify: Notify,
    needed: Sequence[str],
    is_one_of_several: bool,
) -> Dataset:
    for part in study.joined_from:  # Read alone, a faulty line is found in its own file.
        _trials(part.where(~_is_training(part)), specification, needed, lambda _: None)
    table, said = _select(study.table, who)
    included = f"{study.name if is_one_of_several else table.source}: {said}."
    if _is_export(table) and "quality_flags" in table:
        flags = _first_rows(table).words("quality_flags").tolist()
        included += say_flagged(each for each in flags if each not in MISSING)
    notify(included)
    trials = _trials(table, specification, needed, notify)
    sequences = []
    if _is_export(table) and "sequence" in table:
        sequences = _first_rows(table).numbers("sequence").astype(np.intp).tolist()
    return Dataset(study.name, specification, trials, who, included, sequences=sequences)


def _trials(
    table: TextTable, specification: Specification, needed: Sequence[str], notify: Notify
) -> Trials:
    observers, observer = table.names("subject")
    is_model = kinds_of(_first_rows(table)) == "model"
    given = file_answers.read_answers(table, specification, notify)
    lacks_target = specification.is_yes_no & (given["answer"] == NO)
    conditions = read_conditions(table, specification.paradigm, needed, lacks_target, notify)
    stimuli, stimulus = _stimuli(table, conditions, lacks_target, observer, notify)
    return Trials(observers, is_model, stimuli, observer, stimulus, **given)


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
    kinds = kinds_of(table)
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


def _stimuli(
    table: TextTable,
    conditions: dict[str, NDArray[Any]],
    lacks_target: Flags,
    observer: Indices,
    notify: Notify,
) -> tuple[dict[str, NDArray[Any]], Indices]:
    """The columns of the stimuli, with a row for each showing; and each trial's row in them."""
    if "stimulus" in table:
        names, named = table.names("stimulus")
    else:
        named = group_codes(list(conditions.values()), len(observer))
        names = [str(code) for code in range(named.max() + 1)]
    # One name may stand for a display both with its target and without, or for several variants.
    variant = group_codes([table.words(VARIANT)], len(named)) if VARIANT in table else 0
    told_apart = 2 * (variant * len(names) + named) + lacks_target
    _, first, shown = np.unique(told_apart, return_index=True, return_inverse=True)
    for name, values in conditions.items():
        above = values[first][shown]
        if (differs := (values != above) & (is_known(values) | is_known(above))).any():
            raise Refused(
                f"{table.source}, line {table.lines[differs.argmax()]}: the stimulus "
                f"{names[named[differs.argmax()]]!r} had another {name} above. "
                "Give each stimulus a name of its own."
            )
    showing = count_earlier(observer * len(first) + shown)
    if showing.any() and "stimulus" in table:
        notify(
            f"{np.count_nonzero(showing):,} rows repeat a subject and stimulus. All are counted, "
            "and agreement pairs first with first, second with second."
        )
    _, row, stimulus = np.unique(
        showing * len(first) + shown, return_index=True, return_inverse=True
    )
    stimuli = {name: values[row] for name, values in conditions.items()}
    return stimuli | {"stimulus": np.array(names)[named[row]]}, stimulus
