"""Which task a trial table holds."""

from dataclasses import replace
from typing import cast, get_args

import numpy as np

from visavis.errors import Refused
from visavis.results.reading.file_answers import cells_in, read_answers
from visavis.results.reading.file_layout import is_export
from visavis.results.reading.file_paradigms import paradigm_of, paradigm_of_own_table, usual_task
from visavis.results.reading.file_studies import Notify
from visavis.results.specification import Specification
from visavis.tabular.headings import NO_SUCH_COLUMN
from visavis.tabular.reading import FLAGS, MISSING, TextTable
from visavis_stimuli.paradigm import AnyParadigm
from visavis_stimuli.task import INTERVALS, MAX_CHOICES, PLACES, YES_NO, Kind
from visavis_stimuli.words import say_list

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
        cells_in(table, name)[0] if name in table else [] for name in ("answer", "response")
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


def _words(table: TextTable, name: str) -> set[str]:
    return {each.lower() for each in cells_in(table, name)[0] if each} if name in table else set()
