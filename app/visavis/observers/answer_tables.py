"""A table of answers, from one or more models that ran elsewhere."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from visavis.errors import Conflict, Refused
from visavis.lab import Lab
from visavis.observers.given_answers import Answers, store_model
from visavis.observers.models import (
    MAX_MODELS,
    Candidate,
    Origin,
    check_may_add,
    check_room_for,
    models_in,
)
from visavis.observers.showings import showings_of
from visavis.observers.stimulus_names import StimulusNames
from visavis.observers.storing import counted_choice
from visavis.studies.built_in_models import check_model_name
from visavis.studies.records import Study, study_by_id
from visavis.studies.stimuli import SequenceTrial
from visavis.tabular.headings import heading
from visavis.tabular.reading import MISSING, TextTable, read_table
from visavis_stimuli.model_replies import BadReply, choice_named, read_reply
from visavis_stimuli.paradigm import Answer
from visavis_stimuli.stimulus import VARIANT
from visavis_stimuli.words import count_of, say_list

MAX_ROWS = 1_000_000
_NAMES_LISTED = 5
_WHO = ("subject", "model")
"""Either column tells several models apart."""


@dataclass(frozen=True)
class Added:
    names: list[str]
    """Of the models that were added."""
    notes: list[str]
    """What was unknown, repeated, missing or left out."""


@dataclass(frozen=True)
class _Row:
    line: int = field(compare=False)
    answer: Answer
    probability: float | None
    """Of the right answer, as exports have it."""


def probability_column(choice: str) -> str:
    return heading(f"p_{choice}")


def add_uploaded(
    lab: Lab, study_id: int, path: Path, label: str, name: str, replace: bool
) -> Added:
    """The worker's call."""
    with lab.database.read() as connection:
        study = study_by_id(connection, study_id)
    return add_table(lab, study, path, label, name or None, replace=replace)


def add_table(
    lab: Lab, study: Study, path: Path, label: str, name: str | None, *, replace: bool = False
) -> Added:
    """`label` is the file's name as its user knows it. A fault anywhere in it adds no model."""
    if not study.built:
        raise Conflict(f"{study.name} has not been built yet.")
    table, notes = _without_people(_read(study, path, label))
    showings = showings_of(lab, study)
    models: dict[str, Answers] = {}
    faults: dict[str, list[str]] = defaultdict(list)
    for model, own in _by_model(table, name):
        models[model], said = _matched(study, model, own, showings)
        for each in said:
            faults[each].append(model)
    candidates = [_candidate(model, label, answers) for model, answers in models.items()]
    names = [each.name for each in candidates]
    if len({each.casefold() for each in names}) < len(names):
        raise Refused(f"{label} has models whose names differ only in letter case or spaces.")
    with lab.database.read() as connection:
        for candidate in candidates:
            check_may_add(connection, study, candidate, replace=replace)
        check_room_for(names, models_in(connection, study))
    for candidate, answers in zip(candidates, models.values(), strict=True):
        lab.database.give_way()
        store_model(lab, study, candidate, answers, replace=replace)
    for fault, whose in faults.items():
        who = "Every model" if 1 < len(whose) == len(models) else _some(whose)
        notes.append(f"{who}: {fault}")
    return Added(names, notes)


def _candidate(name: str, source: str, answers: Answers) -> Candidate:
    said = [(showing.sequence, showing.trial, answer) for showing, answer in answers]
    fingerprint = hashlib.sha256(repr(said).encode()).hexdigest()
    return Candidate(check_model_name(name), Origin.TABLE, source, fingerprint)


def _read(study: Study, path: Path, label: str) -> TextTable:
    choices = study.task.choices
    required = ["stimulus", *(["response"] if choices else ["x", "y"])]
    optional = [*_WHO, "observer_kind", VARIANT, "probability", *map(probability_column, choices)]
    with path.open("rb") as file:
        return read_table(file, label, required, optional, MAX_ROWS)


def _without_people(table: TextTable) -> tuple[TextTable, list[str]]:
    if "observer_kind" not in table:
        return table, []
    is_model = np.isin(table.words("observer_kind"), ("model", ""))
    if not is_model.any():
        raise Refused(f"{table.source} has no row whose observer_kind is model.")
    others = count_of(int((~is_model).sum()), "row")
    notes = [] if is_model.all() else [f"Left out: {others} whose observer_kind is not model."]
    return table.where(is_model), notes


def _by_model(table: TextTable, name: str | None) -> Iterator[tuple[str, TextTable]]:
    column = next((each for each in _WHO if each in table and any(table.cells(each))), None)
    if column is None:
        yield name or PureWindowsPath(table.source).stem, table
        return
    names, whose = table.names(column)
    if len(names) > MAX_MODELS:
        raise Refused(f"{table.source} has {len(names):,} models, and the limit is {MAX_MODELS}.")
    if name and len(names) > 1:
        raise Refused(f"{table.source} names {len(names)} models under {column}, so give no name.")
    for at, own_name in enumerate(names):
        yield name or own_name, table.where(whose == at)


def _matched(
    study: Study, model: str, table: TextTable, showings: Sequence[SequenceTrial]
) -> tuple[Answers, list[str]]:
    """One model's answer to each showing that has one, and what was amiss."""
    has_variants = VARIANT in table
    shown: dict[tuple[str, int], list[SequenceTrial]] = defaultdict(list)
    for each in showings:
        shown[each.identity if has_variants else (each.name, 1)].append(each)
    names = StimulusNames(each.name for each in showings)
    variants = table.numbers(VARIANT) if has_variants else np.ones(len(table.lines))
    rows: dict[tuple[str, int], list[_Row]] = defaultdict(list)
    unknown: dict[str, None] = {}
    for given, variant, row in zip(
        table.cells("stimulus"), variants, _rows(study, table), strict=True
    ):
        key = (names.meant_by(given) or "", int(variant))
        if key not in shown:
            unknown[given or "an empty name"] = None
        elif row:
            rows[key].append(row)
    answers = [
        (showing, _with_probability(study, table, row, showing))
        for key, own in rows.items()
        for showing, row in zip(shown[key], _for_each(table, own, shown[key]), strict=True)
    ]
    if not any(showing.phase == "test" for showing, _ in answers):
        found = f"It has {_some(unknown)}" if unknown else "Its answers are empty"
        raise Refused(
            f"In {table.source}, {model[:80]!r} answers no test stimulus. {found}, and "
            "the study has "
            f"{_some(dict.fromkeys(each.name for each in showings))}."
        )
    repeated = dict.fromkeys(key[0] for key, own in rows.items() if len(own) > len(shown[key]))
    missing = dict.fromkeys(key[0] for key in shown if key not in rows)
    said = [
        _say(unknown, "unknown", "left out"),
        _say(repeated, "repeated", "with the same answer, which counts once"),
        _say(missing, "missing", "counted as neither right nor wrong"),
    ]
    answers.sort(key=lambda pair: (pair[0].sequence, pair[0].trial))
    return answers, list(filter(None, said))


def _for_each(table: TextTable, rows: list[_Row], showings: list[SequenceTrial]) -> list[_Row]:
    """A stimulus that is shown several times has one answer for all, or a row for each in turn."""
    if len(rows) == len(showings):
        return rows
    if other := next((row for row in rows if row != rows[0]), None):
        raise Refused(
            f"{table.source}, lines {rows[0].line} and {other.line}: the stimulus "
            f"{showings[0].name} is repeated with another answer. It has {len(rows)} rows, and is "
            f"shown {count_of(len(showings), 'time')}. Several models need a column named subject."
        )
    return rows[:1] * len(showings)


def _rows(study: Study, table: TextTable) -> Iterator[_Row | None]:
    """None where the answer is left empty."""
    choices, lines = study.task.choices, table.lines.tolist()
    if not choices:
        for line, x, y in zip(lines, _numbers(table, "x"), _numbers(table, "y"), strict=True):
            if (x is None) != (y is None):
                raise Refused(f"{table.source}, line {line}: a click needs both x and y.")
            yield None if x is None else _Row(line, Answer(x, y), None)
        return
    columns = [probability_column(each) for each in choices]
    by_choice = {
        choice: _numbers(table, column)
        for choice, column in zip(choices, columns, strict=True)
        if column in table and columns.count(column) == 1
    }
    of_right, rng = _numbers(table, "probability"), np.random.default_rng(study.seed)
    for at, (line, cell) in enumerate(zip(lines, table.cells("response"), strict=True)):
        given = {choice: own[at] for choice, own in by_choice.items() if own[at] is not None}
        try:
            answer = read_reply(given or None, choices, rng)
            if cell.lower() not in MISSING or choice_named(cell, choices):
                answer = replace(answer, choice=read_reply(cell, choices, rng).choice)
        except BadReply as error:
            raise Refused(f"{table.source}, line {line}: {error}") from None
        yield _Row(line, answer, of_right[at]) if answer.choice else None


def _numbers(table: TextTable, name: str) -> list[float | None]:
    if name not in table:
        return [None] * len(table.lines)
    values = table.numbers(name, allow_missing=True).tolist()
    return [None if math.isnan(each) else each for each in values]


def _with_probability(study: Study, table: TextTable, row: _Row, showing: SequenceTrial) -> Answer:
    if row.probability is None or row.answer.probabilities:
        return row.answer
    counted = counted_choice(study.experiment, showing.answer)
    # Other programs give this name to the probability of the response, which must not pass for it.
    is_impossible = row.answer.choice != counted and row.probability > 0.5
    if is_impossible or not 0 <= row.probability <= 1:
        raise Refused(
            f"{table.source}, line {row.line}: probability is what the model gave {counted}, from "
            f"0 to 1, and cannot be {row.probability:g} with the response {row.answer.choice}. "
            f"Leave the column out, or give each choice one, such as {probability_column(counted)}."
        )
    return replace(row.answer, probabilities={counted: row.probability})


def _say(names: Collection[str], what: str, fate: str) -> str:
    count = count_of(len(names), f"{what} stimulus", f"{what} stimuli")
    return f"{count}, {fate} ({_some(names)})." if names else ""


def _some(names: Collection[str]) -> str:
    return say_list(list(names), _NAMES_LISTED)
