"""Each claim's tests as a table, whose note starts with the result as a paper would give it."""

import math
from dataclasses import dataclass

from visavis.analysis.term_tests import ALPHA, Effect, NoTest, TermTest
from visavis.results.dataset import Dataset, number
from visavis.results.headings import Coded, interval_headings, say_p
from visavis.results.testing.claim_words import (
    say_coefficients,
    say_columns,
    say_method,
    say_question,
)
from visavis.results.testing.claims import STUDY, Claim, Examiner, Finding, finding_of, plans_of
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.words import count_of

_EFFECT_STYLE = "z#.3g"
_NO_INTERVAL = "too few subjects for an interval"
_UNBOUNDED = "The answers do not bound this effect"


@dataclass(frozen=True)
class _PValue(Heading):
    def show(self, cell: Cell) -> str:
        return say_p(cell).removeprefix("= ") if isinstance(cell, float) else ""


def claim_table(dataset: Dataset, claim: Claim, examiner: Examiner) -> Table | None:
    """The joint test first. A term of several levels has a row for each further difference."""
    finding = finding_of(dataset, claim, examiner)
    if finding is None:
        return None
    specification, plan = dataset.specification, finding.plan
    rows: list[list[Cell]] = []
    labels: dict[Cell, str] = {}
    for names, test in finding.tests.items():
        name = " + ".join(names)
        labels[name] = " + ".join(specification.column(each).label for each in names)
        rows += [[name, *cells] for cells in _test_rows(dataset, finding, names, test)]
    headings = [
        Coded("added", "Added", labels=labels)
        if claim == Claim.SUFFICIENCY
        else Coded("condition", "Condition", labels=labels),
        Heading("comparison", "Comparison"),
        Heading("effect", "Log odds", _EFFECT_STYLE),
        *interval_headings(_EFFECT_STYLE),
        Heading("lr", "LR", ".2f"),
        Heading("f", "F", ".2f"),
        Heading("df", "df", "d"),
        Heading("residual_df", "Residual df", ".1f"),
        _PValue("p", "p", ".3f"),
        Heading("remark", "Remark"),
    ]
    if claim == Claim.SUFFICIENCY:
        predictor = plan.held[0]
        label = specification.column(predictor).label
        headings.insert(0, Coded("predictor", "Predictor", labels={predictor: label}))
        rows = [[predictor, *row] for row in rows]
    method = say_method(specification, plan, has_stimuli=dataset.has_stimuli)
    note = f"{say_result(dataset, claim, finding)} {dataset.included} {method}"
    return Table(say_question(specification, claim, plan), headings, rows, note)


def _test_rows(
    dataset: Dataset, finding: Finding, names: tuple[str, ...], test: TermTest | NoTest
) -> list[list[Cell]]:
    if isinstance(test, NoTest):
        return [["", *[None] * 8, f"No test: {test}"]]
    numbers: list[Cell] = [test.lr, test.f, test.df, test.residual_df, test.p]
    if len(names) > 1:
        return [["together", None, None, None, *numbers, ""]]
    blank: list[Cell] = [None] * len(numbers)
    effects = _effects(dataset, finding, names[0], in_table=True)
    rows: list[list[Cell]] = []
    if len(effects) > 1:
        rows, numbers = [["any difference", None, None, None, *numbers, ""]], blank
    for comparison, effect in effects:
        if effect is None:
            rows.append([comparison, None, None, None, *numbers, _UNBOUNDED])
            continue
        remark = _NO_INTERVAL.capitalize() if math.isnan(effect.low) else ""
        ends = number(effect.low), number(effect.high)
        rows.append([comparison, effect.value, *ends, *numbers, remark])
    return rows


def _effects(
    dataset: Dataset, finding: Finding, name: str, *, in_table: bool = False
) -> list[tuple[str, Effect | None]]:
    """Each coefficient of a term, with what it compares."""
    test = finding.tests[(name,)]
    if isinstance(test, NoTest):
        return []
    column = dataset.specification.column(name)
    said = say_coefficients(column, finding.codings[name], with_label=not in_table)
    return list(zip(said, test.effects, strict=True))


def say_result(dataset: Dataset, claim: Claim, finding: Finding) -> str:
    """For a paper. A large p is never read as the absence of an effect."""
    specification, plan = dataset.specification, finding.plan
    names, test = next(iter(finding.tests.items()))
    if isinstance(test, NoTest):
        return f"These data allow no test of {say_columns(specification, names)}: {test}."
    whose = count_of(finding.subjects, dataset.subject_noun)
    if finding.stimuli:
        whose += f" on {count_of(finding.stimuli, 'stimulus', 'stimuli')}"
    answers = f"the {'hits' if dataset.has_hits else 'answers'} of {whose}"
    equal = f"with {say_columns(specification, plan.held)} held equal, " if plan.held else ""
    predictor = say_columns(specification, plan.held[:1])
    is_between_studies = names == (STUDY,) and bool(dataset.pool_of)
    subject = "the study" if is_between_studies else say_columns(specification, names, "or")
    if test.p < ALPHA:
        subject += ", tested together," * (len(names) > 1)
        verdict = f"{equal}{subject} made a difference to {answers} ({_say_test(test)})."
        if claim == Claim.SUFFICIENCY:
            verdict = f"{predictor} did not suffice: {verdict}"
    else:
        verdict = (
            f"{equal}there was no reliable evidence that {subject} made a difference to "
            f"{answers} ({_say_test(test)}). That does not show that "
            + (f"{predictor} suffices." if claim == Claim.SUFFICIENCY else "there is none.")
        )
        if trends := [name for name in names if not finding.codings[name].levels]:
            verdict += f" Only a steady trend with {say_columns(specification, trends)} was tested."
    said = [_capitalised(verdict, plan.held + names), *_say_effects(dataset, finding, names)]
    other = plans_of(dataset).get(Claim.SUFFICIENCY)
    if claim == Claim.EFFECTS and other and other.held[0] not in plan.tested:
        said.append(f"Here {say_columns(specification, other.held[:1])} is not held equal.")
    if finding.subjects == 1:
        said.append("One subject says nothing of others.")
    return " ".join(said)


def _say_effects(dataset: Dataset, finding: Finding, names: tuple[str, ...]) -> list[str]:
    changes = [
        f"{_say_effect(effect)} {comparison}"
        for name in names
        for comparison, effect in _effects(dataset, finding, name)
    ]
    said = [f"The log odds were estimated to change by {'; by '.join(changes)}."] if changes else []
    if untested := [name for name in finding.plan.tested if not _effects(dataset, finding, name)]:
        said.append(f"There is no separate test of {say_columns(dataset.specification, untested)}.")
    return said


def _say_effect(effect: Effect | None) -> str:
    if effect is None:
        return "an amount that the answers do not bound"
    value, low, high = map(_say_number, (effect.value, effect.low, effect.high))
    return f"{value} ({_NO_INTERVAL if math.isnan(effect.low) else f'95% CI {low} to {high}'})"


def _say_test(test: TermTest) -> str:
    residual_df = f"{test.residual_df:.1f}".removesuffix(".0")
    return f"LR = {test.lr:.2f}, F({test.df}, {residual_df}) = {test.f:.2f}, p {say_p(test.p)}"


def _say_number(value: float) -> str:
    return format(value, "z.2f" if abs(value) >= 0.1 else "z.2g").replace("-", "−")


def _capitalised(sentence: str, names: tuple[str, ...]) -> str:
    """Unless it starts with a column's own name, whose letters are the user's."""
    is_name = any(sentence.startswith((f"{name} ", f"{name},")) for name in names)
    return sentence if is_name else sentence[0].upper() + sentence[1:]
