"""What was answered on each row of a trial table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.trials import NO_CHOICE, Choices
from visavis.errors import Refused
from visavis.results.reading.file_conditions import spellings
from visavis.results.reading.file_layout import is_export
from visavis.results.reading.file_studies import Notify, kinds_of
from visavis.results.specification import Specification
from visavis.tabular.reading import MISSING, TextTable
from visavis_stimuli.array_types import Flags, Floats, Indices

COLUMNS = (
    *("task", "choice_count", "response", "answer", "correct"),
    *("timed_out", "confidence", "probability", "rt_ms", "rt_s"),
)
_TYPICAL_RT_MS = (20, 100_000)
"""A median beyond these is in another unit."""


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


def cells_in(table: TextTable, name: str) -> tuple[list[str], Indices]:
    """As `spellings`. pandas writes the choice 1 as 1.0 in a column that has an empty cell."""
    written, row = spellings(table, name)
    if not is_export(table):
        written = [re.sub(r"^(-?\d+)\.0+$", r"\1", each) for each in written]
    return written, row


def _places(table: TextTable, name: str, choices: Sequence[str], *, may_be_empty: bool) -> Choices:
    if name not in table or not choices:
        return np.full(len(table.lines), NO_CHOICE, np.int8)
    places = dict.fromkeys(MISSING if may_be_empty else (), NO_CHOICE)
    places |= {choice.lower(): at for at, choice in enumerate(choices)}
    places |= {choice: at for at, choice in enumerate(choices)}
    written, row = cells_in(table, name)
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
