"""A planned test in words: its question, its coefficients and its method. None needs answers."""

from collections.abc import Sequence
from typing import Any

from visavis.analysis.mixed_model import MOST_SD_LOGITS
from visavis.analysis.terms import Coding
from visavis.results.rates.criteria import MIDDLE_D_PRIME
from visavis.results.specification import Specification
from visavis.results.testing.claims import Claim, Plan
from visavis_stimuli.paradigm import Column
from visavis_stimuli.words import joined


def say_columns(specification: Specification, names: Sequence[str], joint: str = "and") -> str:
    """For the middle of a sentence."""
    return joined((_label(specification.column(name)) for name in names), joint)


def _label(column: Column) -> str:
    is_plain_word = column.label != column.name and column.label[1:2].islower()
    if not is_plain_word:
        return column.label
    article = "the " * column.label.split()[0].endswith("'s")
    return article + column.label[0].lower() + column.label[1:]


def say_question(specification: Specification, claim: Claim, plan: Plan) -> str:
    if claim == Claim.STUDY_DIFFERENCES:
        return "Do the studies differ?"
    if claim == Claim.EFFECTS:
        return "Do the conditions make a difference?"
    predictor = say_columns(specification, plan.held[:1])
    added = say_columns(specification, plan.tested)
    return f"Does {predictor} suffice, or {'do' if plan.tested[1:] else 'does'} {added} add to it?"


def say_coefficients(column: Column, coding: Coding, *, with_label: bool = True) -> list[str]:
    """What each of a term's coefficients compares."""
    label = _label(column)
    if not coding.levels:
        step = "doubling" if coding.is_per_doubling else column.unit or "unit"
        return [f"per {step} of {label}" if with_label else f"per {step}"]
    first, *others = (_say_level(each, column.unit) for each in coding.levels)
    start = f"for {label} " if with_label else ""
    return [f"{start}{each} against {first}" for each in others]


def _say_level(level: Any, unit: str) -> str:
    return level if isinstance(level, str) else f"{level:g} {unit}".strip()


def say_method(specification: Specification, plan: Plan, *, has_stimuli: bool = True) -> str:
    floor = "each trial's chance rate (0 where unknown)"
    if specification.is_yes_no:
        floor = "the subject's false-alarm rate, on trials with a target,"
    elif not specification.has_right_answer:
        floor = "0"
    factors = "subjects and stimuli" if has_stimuli else "subjects"
    said = [
        f"A binomial mixed model, rising logistically from {floor} to 1, was fitted by Laplace's "
        f"approximation, with random intercepts for {factors} and uncorrelated random slopes for "
        f"each tested term that varies within them, with SDs of at most {MOST_SD_LOGITS} logits. "
        "Where groups of unequal size were compared, the small ones were allowed to vary more."
    ]
    if specification.is_yes_no:
        said.append(
            "Where trials without a target had a tested condition too, each subject's false alarms "
            "were regressed on it, and on any held one that they depended on. An offset removed "
            "what differences in criterion, within and between subjects, add to the log odds of a "
            f"hit at d′ = {MIDDLE_D_PRIME}."
        )
    if plan.held:
        said.append(
            f"What was held equal ({say_columns(specification, plan.held)}) entered as a natural "
            "cubic spline with knots at its tertiles, or level by level if it is text or has up "
            "to four values."
        )
    said.append(
        "A tested number with more than two values entered as a straight trend. Each term was "
        "tested with the others in the model, and no p is corrected for their number. "
        f"Likelihood ratios (LR) were read as F, with degrees of freedom from the {factors}; "
        "intervals are Wald's, widened to match, with the test's own limit where the two disagree."
    )
    if not has_stimuli:
        said.append("With no stimuli named, the result holds for these stimuli only.")
    return " ".join(said)
