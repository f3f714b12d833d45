"""How thresholds and slopes differ between conditions, and between pooled studies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from visavis.analysis.censored import UNKNOWN
from visavis.analysis.differences import MIN_IN_A_GROUP, Difference, holm
from visavis.analysis.function_differences import Measured, log_slopes_of, thresholds_of
from visavis.analysis.mean_threshold import counted, mostly_rise
from visavis.results.dataset import Dataset, kept_with_dataset, number
from visavis.results.fitting.threshold_words import WITHOUT_THEIR_OWN
from visavis.results.fitting.thresholds import (
    fit_thresholds,
    lacks_any,
    threshold_label,
)
from visavis.results.headings import Coded, Scientific, interval_headings, say_p
from visavis.results.slices import Split, difficulty
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.words import count_of

MAX_FOR_ALL_PAIRS = 6
_MAX_SENTENCES = 3
_STUDY = None
"""Stands for a column's name where studies are compared."""


@dataclass(frozen=True)
class Estimates:
    """Of one study's subjects in one condition."""

    study: Dataset
    split: Split
    values: Mapping[str, Measured[str]]
    """By measure. Those of a measure whose name ends in _ratio are log₁₀."""
    tested: frozenset[str]
    """The subjects who had trials here, with a value or without."""

    def level(self, column: str | None) -> str:
        value = self.study.name if column is _STUDY else self.split[column]
        return f"{value:g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class _Comparison:
    measure: str
    column: str | None
    first: Estimates
    second: Estimates
    is_paired: bool
    subjects: int
    difference: Difference

    @property
    def estimate(self) -> list[float]:
        """With the ends of its interval."""
        own = self.difference[:3]
        return [10**each for each in own] if self.measure.endswith("_ratio") else list(own)


@kept_with_dataset
def threshold_differences(dataset: Dataset) -> Table | None:
    fitted = fit_thresholds(dataset)
    rising = mostly_rise(fit for each in fitted for fit in each.subjects.values())
    threshold = (
        "threshold_ratio" if dataset.specification.fitting.is_log else "threshold_difference"
    )
    estimates = []
    for each in fitted:
        fits = counted(each.subjects, rising)
        values = {
            threshold: thresholds_of(fits),
            "slope_ratio": log_slopes_of(fits, of_d_prime=dataset.has_hits),
        }
        estimates.append(Estimates(each.study, each.slice.split, values, frozenset(each.subjects)))
    return _table(dataset, estimates)


def _table(dataset: Dataset, estimates: Sequence[Estimates]) -> Table | None:
    measures = list(dict.fromkeys(name for each in estimates for name in each.values))
    pairs = list(_pairs(estimates))
    rows: list[list[Cell]] = []
    sentences = []
    for measure in measures:
        own = [each for pair in pairs if (each := _compare(measure, *pair))]
        corrected = holm(np.array([each.difference.p for each in own]))
        rows += [_row(dataset, *each) for each in zip(own, corrected, strict=True)]
        if measure == measures[0] and len(own) <= _MAX_SENTENCES:
            sentences = [_say(dataset, each) for each in own if not np.isnan(each.difference.p)]
    if not rows:
        return None
    name = threshold_label(dataset)
    labels: dict[Cell, str] = {
        "threshold_difference": f"{name}, difference",
        "threshold_ratio": f"{name}, ratio",
        "slope_ratio": "Slope of d′, ratio" if dataset.has_hits else "Slope, ratio",
    }
    columns: dict[Cell, str] = {
        column: dataset.axis_label(column) for column, *_ in pairs if column
    }
    headings = [
        Coded("measure", "Measure", labels=labels),
        Coded("condition", "Between", labels={"study": "Studies"} | columns),
        Heading("first", "First"),
        Heading("second", "Second"),
        Heading("within", "Within"),
        Heading("test", "Test"),
        Heading("subjects", "Subjects", ",d"),
        Scientific("estimate", "Estimate", "z#.3g"),
        *interval_headings("z#.3g"),
        Heading("t", "t", "z.2f"),
        Heading("df", "df", ".3g"),
        Scientific("p", "p", ".2g"),
        Scientific("p_holm", "p, Holm", ".2g"),
    ]
    said = [*sentences, dataset.included, *_say_method(pairs)]
    if lacks_any(fit_thresholds(dataset)):
        said.append(f"{WITHOUT_THEIR_OWN} Slopes are of those who have one.")
    unit = dataset.axis_label(difficulty(dataset) or "")
    return Table(f"Differences between conditions: {unit}", headings, rows, " ".join(said))


def _pairs(estimates: Sequence[Estimates]) -> Iterator[tuple[str | None, Estimates, Estimates]]:
    """Those that differ in one column alone, or in their study alone."""
    for column in (*dict.fromkeys(name for each in estimates for name in each.split), _STUDY):
        sets: dict[object, list[Estimates]] = {}
        for each in estimates:
            if each.tested and (column is _STUDY or column in each.split):
                others = tuple(item for item in each.split.items() if item[0] != column)
                sets.setdefault((column is _STUDY or each.study.name, others), []).append(each)
        for first, *rest in sets.values():
            if len(rest) < MAX_FOR_ALL_PAIRS:
                yield from ((column, *two) for two in combinations([first, *rest], 2))
            else:
                yield from ((column, first, other) for other in rest)


def _share_subjects(first: Estimates, second: Estimates) -> bool:
    """The S001s of two unrelated studies are different people."""
    one, other = first.study, second.study
    labels_agree = one is other or (one.people != "" and one.people == other.people)
    return labels_agree and bool(first.tested & second.tested)


def _compare(
    measure: str, column: str | None, first: Estimates, second: Estimates
) -> _Comparison | None:
    is_paired = _share_subjects(first, second)
    difference = first.values[measure].compare(second.values[measure], is_paired=is_paired)
    before, after = first.values[measure].values, second.values[measure].values
    subjects = len(before) + len(after)
    if is_paired:
        gaps = (after[name].minus(before[name]) for name in before.keys() & after.keys())
        subjects = sum(each != UNKNOWN for each in gaps)
    if np.isnan(difference.value):
        return None
    return _Comparison(measure, column, first, second, is_paired, subjects, difference)


def _row(dataset: Dataset, own: _Comparison, corrected_p: float) -> list[Cell]:
    return [
        own.measure,
        own.column or "study",
        own.first.level(own.column),
        own.second.level(own.column),
        _say_within(dataset, own),
        "paired" if own.is_paired else "unpaired",
        own.subjects,
        *map(number, (*own.estimate, *own.difference[3:], corrected_p)),
    ]


def _say_within(dataset: Dataset, own: _Comparison) -> str:
    others = {name: value for name, value in own.first.split.items() if name != own.column}
    study = own.first.study.name if dataset.pool_of and own.column is not _STUDY else ""
    return ", ".join(filter(None, [study, dataset.say_condition(others)]))


def _say(dataset: Dataset, own: _Comparison) -> str:
    """For a paper."""
    first, second = (
        f"in {each.study.name}"
        if own.column is _STUDY
        else f"for {dataset.say_condition({own.column: each.split[own.column]})}"
        for each in (own.first, own.second)
    )
    (value, low, high), (t, df, p) = own.estimate, own.difference[3:]
    name = "threshold" if dataset.specification.has_right_answer else "PSE"
    within = f" ({said})" if (said := _say_within(dataset, own)) else ""
    relation = "divided by" if own.measure.endswith("_ratio") else "minus"
    test = f"{'paired' if own.is_paired else 'Welch'} t({df:.3g}) = {t:z.2f}"
    sentence = (
        f"The {name} {second}, {relation} that {first}{within}, was {value:z#.3g} (95% interval "
        f"{low:z#.3g} to {high:z#.3g}; {test}, p {say_p(p)}; "
        f"{count_of(own.subjects, dataset.subject_noun)})."
    )
    return sentence + " That leaves open whether they differ." * bool(p >= 0.05)


def _say_method(pairs: Sequence[tuple[str | None, Estimates, Estimates]]) -> list[str]:
    said = [
        "Estimates are of the second minus, or divided by, the first; ratios are tested as logs."
    ]
    are_paired = {_share_subjects(first, second) for _, first, second in pairs}
    if True in are_paired:
        said.append("A paired test is Student's, on the subjects who have a value in both.")
    if False in are_paired:
        said.append(f"An unpaired test is Welch's, and needs {MIN_IN_A_GROUP} subjects a group.")
    if any(column is _STUDY and _share_subjects(*two) for column, *two in pairs):
        said.append("Subjects with the same label in two studies are taken as the same person.")
    said.append(
        "Where the subjects' own intervals differ in width between the two, so may the bias of "
        "their fits, and the standard error is raised to allow for that. Intervals are for new "
        "subjects on these stimuli. Holm's p is corrected for the number of comparisons of that "
        "measure."
    )
    return said
