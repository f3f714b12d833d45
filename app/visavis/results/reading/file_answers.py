"""Which task a trial table holds, and what was answered on each of its rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast, get_args

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.trials import NO_CHOICE, Choices, Flags, Floats, Indices
from visavis.errors import Refused
from visavis.results.reading.file_conditions import spellings
from visavis.results.reading.file_layout import is_export
from visavis.results.reading.file_paradigms import paradigm_of, paradigm_of_own_table, usual_task
from visavis.results.reading.file_studies import Notify, kinds_of
from visavis.results.specification import Specification
from visavis.tabular.reading import FLAGS, MISSING, TextTable
from visavis.tabular.selection import NO_SUCH_COLUMN
from visavis_stimuli.paradigm import AnyParadigm
from visavis_stimuli.task import INTERVALS, MAX_CHOICES, PLACES, YES_NO, Kind
from visavis_stimuli.words import say_list

COLUMNS = (
    *("task", "choice_count", "response", "answer", "correct"),
    *("timed_out", "confidence", "probability", "rt_ms", "rt_s"),
)
_TYPICAL_RT_MS = (20, 100_000)
"""A median beyond these is in another unit."""
_TOLD_BY_CHOICES: dict[Kind, tuple[str, ...]] = {"yes/no": YES_NO, "intervals": INTERVALS}


def specification_of(table: TextTable, notify: Notify, *, has_x: bool = False) -> Specification:
    """The task of one study's test trials, with the paradigm whose columns they have, if any."""
    kind = _stated_kind(table, notify)
    if "correct" not in table and not ("answer" in table and "response" in table):
        return _without_right_answer(table, kind, notify, has_x=has_x)
    paradigm = paradigm_of(table, has_right_answer=True) or paradigm_of_own_table(table)
    plain = Specification(kind, paradigm=paradigm)
    if kind == "click":
        return plain
    if kind:
        return replace(plain, choices=_choices(table, kind, plain.paradigm, notify))
    return _inferred(table, plain, notify)


def read_answers(
    table: TextTable, specification: Specification, notify: Notify
) -> dict[str, NDArray[Any]]:
    """The fields of `Trials` from `outcome` on."""
    choices, timed_out = specification.choices, _flags(table, "timed_out", may_be_empty=True)
    response = _places(table, "response", choices, may_be_empty=True)
    response[timed_out] = NO_CHOICE
    is_unanswered = timed_out | (response == NO_CHOICE) & bool(choices and "response" in table)
    answer = np.full_like(response, NO_CHOICE)
    if specification.has_right_answer:
        answer = _places(table, "answer", choices, may_be_empty=False)
        outcome = _correct(table, response, answer, is_unanswered)
    else:
        outcome = response == 0
    if len(choices) == 2 and specification.has_right_answer:
        # Of two choices, one of these columns and `correct` tell the other.
        if "response" in table and "answer" not in table:
            answer[~is_unanswered] = np.where(outcome, response, 1 - response)[~is_unanswered]
        if "answer" in table and "response" not in table:
            response[~is_unanswered] = np.where(outcome, answer, 1 - answer)[~is_unanswered]
    return {
        "outcome": outcome,
        "rt_ms": np.where(is_unanswered, np.nan, _reaction_times_ms(table)),
        "response": response,
        "answer": answer,
        "timed_out": is_unanswered if "timed_out" not in table else timed_out,
        "confidence": np.where(is_unanswered, np.nan, _ratings(table, notify)).astype(np.float32),
        "probability": _probabilities(table).astype(np.float32),
    }


# The task


def _stated_kind(table: TextTable, notify: Notify) -> Kind | None:
    """In other people's tables, the column `task` may hold names of their own."""
    tasks = sorted(_words(table, "task") - MISSING)
    kinds = [cast(Kind, each) for each in tasks if each in get_args(Kind)]
    if kinds and len(tasks) > 1:
        raise Refused(
            f"{table.source} holds different tasks as one study: {', '.join(tasks[:5])}. "
            "Analyse them one at a time."
        )
    if len(tasks) > 1:
        notify(f"The column task has {len(tasks)} values, which are pooled. --x task parts them.")
    return kinds[0] if kinds else None


def _without_right_answer(
    table: TextTable, kind: Kind | None, notify: Notify, *, has_x: bool
) -> Specification:
    given = _words(table, "response")
    paradigm = paradigm_of(table, has_right_answer=False, responses=given)
    if paradigm:
        return Specification.of(paradigm, usual_task(paradigm))
    if kind and kind != "click" and given:
        choices = _choices(table, kind, None, notify)
        return Specification(kind, choices, False, paradigm_of_own_table(table))
    if has_x and len(given - MISSING) == 2:
        # Of yes and no, or 1 and 0, the rate of the first is the one that people expect.
        choices = tuple(sorted(_labels_seen(table), key=lambda each: not FLAGS.get(each.lower())))
        notify(
            f"There is no column correct or answer, so neither {' nor '.join(choices)} is taken "
            "as right."
        )
        return Specification("labels", choices, has_right_answer=False)
    found = say_list([*filter(None, table.headings)])
    raise Refused(
        f"{table.source} has no column named correct, nor response with answer, nor two responses "
        f"with a column to plot against. Its columns are: {found}.",
        NO_SUCH_COLUMN,
    )


def _inferred(table: TextTable, plain: Specification, notify: Notify) -> Specification:
    """With no task stated, responses count only if they leave no doubt of what they are."""
    if "response" not in table:
        return plain
    given = (_words(table, "response") | _words(table, "answer")) - MISSING
    kind = next((each for each, own in _TOLD_BY_CHOICES.items() if given == set(own)), None)
    if not kind and not (given and "answer" in table):
        return plain
    try:
        choices = _choices(table, kind or "labels", plain.paradigm, lambda _: None)
        inferred = replace(plain, kind=kind or "labels", choices=choices)
        read_answers(table, inferred, lambda _: None)
    except Refused as doubt:
        if "correct" not in table:
            raise
        notify(f"{doubt} So response and answer are not used.")
        return plain
    notify(
        f"The task is taken as {inferred.say_task()}. If it was another, add a column task with "
        f"{' or '.join(get_args(Kind))}."
    )
    return inferred


def _choices(
    table: TextTable, kind: Kind, paradigm: AnyParadigm | None, notify: Notify
) -> tuple[str, ...]:
    """In the task's own order, where that is known."""
    if kind in _TOLD_BY_CHOICES:
        return _TOLD_BY_CHOICES[kind]
    seen, count = _labels_seen(table), _stated_count(table)
    tasks = [paradigm.task(each.design) for each in paradigm.presets] if paradigm else []
    known = [*PLACES.values()] if kind == "places" else [t.choices for t in tasks if t.kind == kind]
    for choices in known:
        holds_them = {*map(str.lower, seen)} <= {*map(str.lower, choices)}
        if holds_them and len(choices) == (count or len(seen)):
            return choices
    if not seen and not count:
        notify("With no response, answer or choice_count, the chance of a right answer is unknown.")
        return ()
    if not 2 <= max(len(seen), count) <= MAX_CHOICES or 0 < count < len(seen):
        limit = f"choice_count is {count}" if count else f"a task has 2 to {MAX_CHOICES}"
        raise Refused(f"{table.source}: response and answer hold {len(seen)} choices, and {limit}.")
    if not count:
        notify(f"The {len(seen)} choices in the table are taken as all. If not, add choice_count.")
    return (*seen, *(f"(unused {at + 1})" for at in range(count - len(seen))))


def _labels_seen(table: TextTable) -> list[str]:
    answers, responses = (
        _cells(table, name)[0] if name in table else [] for name in ("answer", "response")
    )
    is_exact = is_export(table)
    no_response = {""} if is_exact else MISSING
    labels: dict[str, str] = {}
    for label in [*filter(None, answers), *(r for r in responses if r.lower() not in no_response)]:
        labels.setdefault(label if is_exact else label.lower(), label)
    return sorted(labels.values())


def _stated_count(table: TextTable) -> int:
    """Zero if the table does not state how many choices there were."""
    if not _words(table, "choice_count") - MISSING:
        return 0
    counts = np.unique(table.numbers("choice_count"))
    if len(counts) > 1 or counts[0] not in range(2, MAX_CHOICES + 1):
        raise Refused(
            f"{table.source}: choice_count must be one whole number from 2 to {MAX_CHOICES} "
            "throughout a study."
        )
    return int(counts[0])


def _cells(table: TextTable, name: str) -> tuple[list[str], Indices]:
    """As `spellings`. pandas writes the choice 1 as 1.0 in a column that has an empty cell."""
    written, row = spellings(table, name)
    if not is_export(table):
        written = [re.sub(r"^(-?\d+)\.0+$", r"\1", each) for each in written]
    return written, row


def _words(table: TextTable, name: str) -> set[str]:
    return {each.lower() for each in _cells(table, name)[0] if each} if name in table else set()


# The rows


def _places(table: TextTable, name: str, choices: Sequence[str], *, may_be_empty: bool) -> Choices:
    if name not in table or not choices:
        return np.full(len(table.lines), NO_CHOICE, np.int8)
    places = dict.fromkeys(MISSING if may_be_empty else (), NO_CHOICE)
    places |= {choice.lower(): at for at, choice in enumerate(choices)}
    places |= {choice: at for at, choice in enumerate(choices)}
    written, row = _cells(table, name)
    found = np.array([places.get(each, places.get(each.lower(), np.nan)) for each in written])[row]
    if (is_other := np.isnan(found)).any():
        at = is_other.argmax()
        raise Refused(
            f"{table.source}, line {table.lines[at]}: {name} {written[row[at]][:40]!r} must be "
            f"{' or '.join(choices)}."
        )
    return np.asarray(found, dtype=np.int8)


def _correct(table: TextTable, response: Choices, answer: Choices, is_unanswered: Flags) -> Flags:
    matches: Flags = (response == answer) & ~is_unanswered
    if "correct" not in table:
        if not np.isin(response, answer).any() and not is_unanswered.all():
            raise Refused(
                f"{table.source}: no response is among the answers, so all would be wrong. Name "
                "the choices alike in both columns, or add the column correct."
            )
        return matches
    correct = _flags(table, "correct", may_be_empty=is_unanswered)
    is_told_twice = (response != NO_CHOICE) & (answer != NO_CHOICE)
    if (clashes := is_told_twice & (correct != matches)).any():
        raise Refused(
            f"{table.source}, line {table.lines[clashes.argmax()]}: correct does not tell whether "
            "response equals answer, the right choice."
        )
    return correct & ~is_unanswered


def _flags(table: TextTable, name: str, *, may_be_empty: Flags | bool) -> Flags:
    """False where a cell is empty, and if there is no such column."""
    flags = np.zeros(len(table.lines), np.bool_)
    if name in table:
        column = table.columns[name]
        is_empty = np.array([each.strip().lower() in MISSING for each in column.values], np.bool_)
        is_read = ~(is_empty[column.index] & may_be_empty)
        flags[is_read] = replace(table, columns={name: column}).where(is_read).flags(name)
    return flags


def _reaction_times_ms(table: TextTable) -> Floats:
    name = "rt_ms" if "rt_ms" in table else "rt_s"
    if name not in table:
        return np.full(len(table.lines), np.nan)
    rt_ms = table.numbers(name, allow_missing=True) * (1000 if name == "rt_s" else 1)
    if (rt_ms < 0).any():
        line = table.lines[np.argmax(rt_ms < 0)]
        raise Refused(
            f"{table.source}, line {line}: {name} is negative. Leave it empty if unknown."
        )
    rt_ms[rt_ms == 0] = np.nan  # Some programs' mark for no response.
    if (rt_ms > 0).any() and not is_export(table):
        typical, (least, most) = np.nanmedian(rt_ms), _TYPICAL_RT_MS
        if typical < least if name == "rt_ms" else typical > most:
            unit, other = ("seconds", "rt_s") if name == "rt_ms" else ("milliseconds", "rt_ms")
            raise Refused(
                f"{table.source}: {table.titles.get(name, name)} gives a median reaction time of "
                f"{typical:,.6g} ms, so it seems to be in {unit}. Take it as {other}."
            )
    return rt_ms


def _ratings(table: TextTable, notify: Notify) -> Floats:
    if "confidence" in table:
        try:
            return table.numbers("confidence", allow_missing=True)
        except Refused as fault:
            notify(f"{fault} So confidence is not used.")
    return np.full(len(table.lines), np.nan)


def _probabilities(table: TextTable) -> Floats:
    """What models gave the outcome. If people's rows have one, it is a condition of that name."""
    unknown = np.full(len(table.lines), np.nan)
    if "probability" not in table:
        return unknown
    is_filled = ~np.isin(table.words("probability"), list(MISSING))
    if not is_filled.any() or (kinds_of(table)[is_filled] != "model").any():
        return unknown
    probability = table.numbers("probability", allow_missing=True)
    if (is_outside := (probability < 0) | (probability > 1)).any():
        raise Refused(
            f"{table.source}, line {table.lines[is_outside.argmax()]}: probability must be from 0 "
            "to 1. It is what the model gave the right answer; leave it empty if unknown."
        )
    return probability
