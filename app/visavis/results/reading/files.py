"""Datasets from trial tables: exports read back, and other people's data."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.echoes import with_echoes
from visavis.analysis.trials import Trials, count_earlier, group_codes, is_known
from visavis.errors import Refused
from visavis.results.dataset import (
    WHO_LABELS,
    Dataset,
    Who,
    is_included,
    pooled,
    say_flagged,
    say_included,
)
from visavis.results.reading.file_answers import read_answers
from visavis.results.reading.file_conditions import (
    describing_stimuli,
    has_chance_column,
    read_conditions,
)
from visavis.results.reading.file_layout import Layout, is_export, say_left_out
from visavis.results.reading.file_search import IS_CATCH, read_course, search_in
from visavis.results.reading.file_sources import (
    BOOKKEEPING,
    OF_EXPORTS,
    Source,
    file_sources,
    read_sources,
    unused_headings,
)
from visavis.results.reading.file_studies import Notify, StudyRows, kinds_of, studies_in
from visavis.results.reading.file_tasks import specification_of
from visavis.results.slices import difficulty, fittable_columns
from visavis.results.specification import CHANCE, NO, Specification
from visavis.tabular.reading import MISSING, TextTable, read_table
from visavis_stimuli.array_types import Flags, Indices
from visavis_stimuli.materials import TableParadigm
from visavis_stimuli.paradigm import AnyParadigm
from visavis_stimuli.stimulus import VARIANT
from visavis_stimuli.words import count_of, say_list

_ANY_TABLE = "any table"
"""The `people` of tables from elsewhere, whose makers chose the subjects' names."""
_STATUSES = ("finished", "unfinished", "excluded", "screened out", "failed training")


def datasets_for_analysis(
    paths: Sequence[Path],
    who: Who | None,
    notify: Notify,
    conditions: Sequence[str] = (),
    layout: Layout | None = None,
) -> list[Dataset]:
    """One for each study in the files. `conditions` are columns to read beside a paradigm's."""
    return datasets_from(file_sources(paths), who, notify, conditions, layout or Layout())


def datasets_from(
    sources: Sequence[Source],
    who: Who | None,
    notify: Notify,
    conditions: Sequence[str],
    layout: Layout,
) -> list[Dataset]:
    tables, left_out = read_sources(sources, layout, conditions, notify)
    studies = studies_in(tables, notify, as_one=layout.one_study)
    who = who or _whom_they_hold(studies)
    datasets = []
    for study in studies:
        tests = study.table.where(~_is_training(study.table))
        wanted = specification_of(tests, notify, has_x=bool(conditions))
        wanted = replace(
            wanted, has_all_conditions=is_export(tests), has_chance_column=has_chance_column(tests)
        )
        wanted = wanted.with_search(search_in(tests))
        needed = [*conditions, *filter(None, [wanted.x]), *wanted.by]
        dataset = _dataset(study, wanted, who, notify, needed, len(studies) > 1)
        # A file's count is given once, with its first study.
        parts = study.joined_from or [study.table]
        rows = sum((left_out.pop(part.source, Counter()) for part in parts), Counter[str]())
        datasets.append(replace(dataset, included=dataset.included + say_left_out(rows)))
        notify(datasets[-1].included)
    _refuse_other_experiments(datasets)
    if unused := unused_columns(datasets):
        notify(f"These columns are not used: {say_list(unused)}.")
    if not all(each.has_stimuli for each in datasets):
        notify("With no names in a column stimulus, observers cannot be compared trial by trial.")
    if not conditions and (names := _could_have_thresholds(datasets[0])):
        notify(f"For thresholds, name their column as x, as in --x {shlex.quote(names[0])}.")
    return datasets


def _could_have_thresholds(dataset: Dataset) -> list[str]:
    """The conditions that would do, in an export of own images whose study named none."""
    if not isinstance(dataset.specification.paradigm, TableParadigm) or difficulty(dataset):
        return []
    return fittable_columns(dataset)


def unused_columns(studies: Sequence[Dataset]) -> list[str]:
    return list(dict.fromkeys(name for each in studies for name in each.unused_columns))


def dataset_for_fit(path: Path, paradigm: AnyParadigm, who: Who | None, notify: Notify) -> Dataset:
    model = paradigm.fitted_model
    assert model, "Only paradigms with a fitted model come here."
    required = ["subject", "response", *model.required_columns]
    with path.open("rb") as file:
        table = read_table(file, path.name, required, {*BOOKKEEPING, *model.optional_columns})
    for name in model.optional_columns:
        if name in table and set(table.words(name)) <= MISSING:
            del table.columns[name]
    # The fit needs no names of stimuli, so they are not held to any rule.
    table.columns.pop("stimulus", None)
    needed = (*model.required_columns, *model.optional_columns)
    studies = studies_in([table], notify)
    specification = Specification.of(paradigm, paradigm.task(paradigm.presets[0].design))
    who, is_named = who or _whom_they_hold(studies), len(studies) > 1
    dataset = pooled(
        *(_dataset(each, specification, who, notify, needed, is_named) for each in studies)
    )
    notify(dataset.included)
    return dataset


def _whom_they_hold(studies: Sequence[StudyRows]) -> Who:
    kinds = {kind for study in studies for kind in kinds_of(_first_rows(study.table))}
    if "human" not in kinds and "simulated" in kinds:
        return "simulated"
    return "pilots" if "human" not in kinds and "pilot" in kinds else "subjects"


def _refuse_other_experiments(datasets: Sequence[Dataset]) -> None:
    """A study with no paradigm's columns can join any."""
    named = [each for each in datasets if each.specification.paradigm]
    for other in named[1:]:
        if other.paradigm.name != named[0].paradigm.name:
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
    if _has_sessions(table) and "quality_flags" in table:
        flags = _first_rows(table).words("quality_flags").tolist()
        included += say_flagged(each for each in flags if each not in MISSING)
    trials = _trials(table, specification, needed, notify)
    sequences = []
    if _has_sessions(table) and "sequence" in table:
        sequences = _first_rows(table).numbers("sequence").astype(np.intp).tolist()
    return Dataset(
        study.name,
        specification,
        trials,
        who,
        included,
        sequences=sequences,
        has_stimuli="stimulus" in table,
        people=_people(table, who),
        unused_columns=unused_headings(table, _used(table, specification, trials, needed)),
    )


def _people(table: TextTable, who: Who) -> str:
    """In an export, a label means the same person only within a series."""
    if not _has_sessions(table):
        return _ANY_TABLE
    has_series = "series" in table and who in ("subjects", "everyone")
    return _first_rows(table).cells("series")[0] if has_series else ""


def _used(
    table: TextTable, specification: Specification, trials: Trials, needed: Sequence[str]
) -> set[str]:
    paradigm = specification.paradigm
    is_used = {
        **dict.fromkeys((*OF_EXPORTS, "series"), _has_sessions(table)),
        "response": bool(specification.choices),
        "answer": bool(specification.choices),
        "task": "task" in table and table.is_among("task", {str(specification.kind)}).any(),
        "rt_s": "rt_ms" not in table,
        "confidence": not np.isnan(trials.confidence).all(),
        "probability": not np.isnan(trials.probability).all(),
        CHANCE: specification.has_chance_column,
        IS_CATCH: specification.search is not None,
    }
    own = (
        {column.name for column in paradigm.columns} & trials.stimuli.keys() if paradigm else set()
    )
    if trials.is_model.any() and not (paradigm or needed):
        own = set(trials.stimuli)  # Models are compared with subjects within these.
    return {*needed, *own, *(name for name in BOOKKEEPING if is_used.get(name, True))}


def _trials(
    table: TextTable, specification: Specification, needed: Sequence[str], notify: Notify
) -> Trials:
    observers, observer = table.names("subject")
    is_model = kinds_of(_first_rows(table)) == "model"
    given = read_answers(table, specification, notify)
    if specification.search:
        given |= read_course(table)
    lacks_target = specification.is_yes_no & (given["answer"] == NO)
    paradigm, needed = (
        specification.paradigm,
        [*needed, *[CHANCE] * specification.has_chance_column],
    )
    conditions = read_conditions(table, paradigm, needed, lacks_target, notify)
    fixed = [column.name for column in paradigm.columns] if paradigm else []
    stimuli, stimulus, item = _stimuli(table, conditions, fixed, lacks_target, observer, notify)
    # Copies, since a few cells that stay would keep Python from giving back the table's memory.
    observers = np.array(observers).tolist()
    trials = Trials(observers, is_model, stimuli, observer, stimulus, **given)
    return with_echoes(trials, item) if "stimulus" in table else trials


def _first_rows(table: TextTable) -> TextTable:
    """Each observer's first row."""
    is_first = np.zeros(len(table.lines), dtype=np.bool_)
    is_first[np.unique(table.names("subject")[1], return_index=True)[1]] = True
    return table.where(is_first)


def _has_sessions(table: TextTable) -> bool:
    """As every release's exports have. Elsewhere, a status or a trial may mean something else."""
    return "status" in table and "observer_kind" in table


def _is_training(table: TextTable) -> Flags:
    if "phase" not in table:
        return np.zeros(len(table.lines), dtype=np.bool_)
    return table.is_among("phase", ("training", "practice"))


def _select(table: TextTable, who: Who) -> tuple[TextTable, str]:
    """The rows that the Results page would analyse, and whose they are."""
    _, observer = table.names("subject")
    first = np.unique(observer, return_index=True)[1]
    kinds = kinds_of(table)
    statuses = np.full(len(kinds), "finished")
    if _has_sessions(table):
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
    said = say_included(who, observers)
    if training := int(np.count_nonzero(chosen[observer] & ~is_test & (kinds != "model"))):
        said += f", without {count_of(training, 'training trial')}"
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
    fixed: Sequence[str],
    lacks_target: Flags,
    observer: Indices,
    notify: Notify,
) -> tuple[dict[str, NDArray[Any]], Indices, Indices]:
    """The columns of the stimuli, with a row for each showing; each trial's row; each row's item.

    A stimulus has one value of each condition in `fixed`. It may be shown at several of the others.
    """
    if "stimulus" in table:
        names, named = table.names("stimulus")
        others = [name for name in table.columns if name not in (*BOOKKEEPING, *fixed, *conditions)]
        described = describing_stimuli(table, others, named)
    else:
        named = group_codes(list(conditions.values()), len(observer))
        names, described = [str(code) for code in range(named.max() + 1)], {}
    # One name may stand for a display both with its target and without, or for several variants.
    varying = [values for name, values in conditions.items() if name not in fixed]
    variant = group_codes(
        varying + ([table.words(VARIANT)] if VARIANT in table else []), len(named)
    )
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
    stimuli = {name: values[row] for name, values in (conditions | described).items()}
    return stimuli | {"stimulus": np.array(names)[named[row]]}, stimulus, shown[row]
