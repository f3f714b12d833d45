"""The curves' numbers as a table, and in words how they were made."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from visavis.analysis.curves import MIN_SUBJECTS_FOR_BARS, MIN_TIMES_FOR_BARS, Bars, Levels, Points
from visavis.results.dataset import Dataset, number
from visavis.results.headings import Coded, Scientific, interval_headings
from visavis.results.rates.measures import (
    Measured,
    measure_curves,
    measure_label,
    measure_sensitivity,
)
from visavis.results.rates.sensitivity import say_indices
from visavis.results.slices import Slice, Split
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.array_types import Floats
from visavis_stimuli.words import count_of

MODEL_INTERVAL = (
    "A model's 95% intervals are for its rate on new stimuli (Wilson's, on the effective number "
    "of trials)."
)
AS_SUBJECTS_SAW = "A model is scored on the trials that subjects saw, as often as they saw them."
OPEN_ENDS = "Rates of 0 or 1 can leave an interval open at one end."
_TWO_ARE_TOO_FEW = "Two subjects are too few for an interval of their mean."


def curves_table(datasets: Sequence[Dataset], bars: Bars) -> Table:
    """The last of several datasets is their pool."""
    papers = [Heading("low", "Low", ".3f"), Heading("high", "High", ".3f")]
    ends = papers if bars == "paper" else interval_headings(".3f")
    measured, headings, rows = _tabulated(datasets, lambda each: measure_curves(each, bars), ends)
    method = say_method(datasets[-1], measured, bars)
    if any(each.models for each in measured):
        method += " A model's Trials are those that it answered, each counted once."
    return Table("The curves' numbers", headings, rows, f"{datasets[-1].included} {method}")


def sensitivity_curves_table(datasets: Sequence[Dataset]) -> Table:
    measured, headings, rows = _tabulated(datasets, measure_sensitivity, interval_headings("z.3f"))
    note = f"{datasets[-1].included} {say_sensitivity_method(datasets[-1], measured)}"
    return Table("Sensitivity by condition", headings, rows, note)


def _tabulated(
    datasets: Sequence[Dataset],
    measure: Callable[[Dataset], list[Measured]],
    ends: Sequence[Heading],
) -> tuple[list[Measured], list[Heading], list[list[Cell]]]:
    """A row for each point."""
    whole, rows = datasets[-1], list[list[Cell]]()
    measured = [(dataset, each) for dataset in datasets for each in measure(dataset)]
    subjects = whole.subjects_label.lower()
    observers: dict[Cell, str] = {subjects: whole.subjects_label}
    for dataset, each in measured:
        observers |= {name: dataset.model_label(name) for name in each.models}
        for who, points in ((subjects, each.subjects), *each.models.items()):
            if points:
                start = [dataset.name, who, each.measure, each.column, say_panel(each.split)]
                rows += [[*start, *cells] for cells in _point_cells(each.levels, points)]
    measures: dict[Cell, str] = {m.measure: measure_label(whole, m.measure) for _, m in measured}
    headings = [
        Heading("study", "Study"),
        Coded("observers", "Observers", labels=observers),
        Coded("measure", "Measure", labels=measures),
        *place_headings([(dataset, each.slice) for dataset, each in measured]),
        Heading("mean", "Mean", "z.3f"),
        *ends,
        Heading("trials", "Trials", "d"),
    ]
    return [each for _, each in measured], headings, rows


def _point_cells(levels: Levels, points: Points) -> list[list[Cell]]:
    columns = (level_cells(levels, points.x), points.mean, points.low, points.high, points.trials)
    return [
        [x, number(mean), number(low), number(high), int(trials)]
        for x, mean, low, high, trials in zip(*columns, strict=True)
    ]


def level_cells(levels: Levels, x: Floats) -> list[Cell]:
    return [levels.names[int(each)] if levels.names else number(each) for each in x]


def place_headings(slices: Sequence[tuple[Dataset, Slice]]) -> list[Heading]:
    """For a point's column, panel and level."""
    against: dict[Cell, str] = {}
    panels: dict[Cell, str] = {}
    for dataset, part in slices:
        against[part.curve.column] = dataset.axis_label(part.curve.column)
        panels[say_panel(part.split)] = dataset.say_condition(part.split)
    return [
        Coded("against", "Against", labels=against),
        Coded("panel", "Panel", labels=panels),
        Scientific("x", "Level", ".4g"),
    ]


def say_panel(split: Split) -> str:
    """For programs."""
    return " ".join(f"{name}={value}" for name, value in split.items())


def say_method(
    dataset: Dataset, measured: Sequence[Measured], bars: Bars, *, model_bars: bool = True
) -> str:
    """How these points and their intervals were made. `dataset` holds everyone in them."""
    said = ["Points are means over trials.", *_say_levels(dataset, measured)]
    if dataset.has_hits:
        said.append(
            "Hits and false alarms are shares of the responses with and without a target. Both "
            "rise with an observer's readiness to say yes, which d′ discounts."
        )
    elif dataset.table.timed_out.any():
        said.append(dataset.specification.say_misses())
    if any(each.measure == "rt_s" for each in measured):
        said += _say_times(dataset)
    has_models = any(each.models for each in measured)
    if has_models and dataset.has_subjects:
        said.append(AS_SUBJECTS_SAW)
    if bars == "paper":
        said.append("Intervals are the mean ± 2 SD/√trials, which treats trials as independent.")
        return " ".join(said)
    said += say_subjects_intervals([each.subjects for each in measured if each.subjects])
    if has_models:
        said.append(MODEL_INTERVAL if model_bars else "A model's intervals are not drawn.")
    return " ".join(said)


def say_sensitivity_method(dataset: Dataset, measured: Sequence[Measured]) -> str:
    groups = [each.subjects for each in measured if each.subjects]
    has_models = any(each.models for each in measured)
    said = []
    if any(len(each.singles) > 1 for each in groups):
        said.append("Points are means over the subjects who have a value at that level.")
    said += _say_levels(dataset, measured)
    indices = {each.measure for each in measured}
    said += say_indices(dataset, indices)
    if dataset.has_hits:
        said.append("With the same false alarms, c is higher for a weaker target.")
    if has_models and dataset.has_subjects:
        said.append("A model is scored on the trials that subjects saw, once each.")
    return " ".join(said + say_sensitivity_intervals(groups, indices, has_models=has_models))


def say_sensitivity_intervals(
    groups: Sequence[Points], indices: Collection[str], *, has_models: bool
) -> list[str]:
    sizes, said = {len(each.singles) for each in groups}, []
    if max(sizes, default=0) >= MIN_SUBJECTS_FOR_BARS:
        said.append(
            "Subjects' 95% intervals are Student's, for their population's mean on these stimuli, "
            f"and need {MIN_SUBJECTS_FOR_BARS} subjects."
        )
    if 2 in sizes:
        said.append(_TWO_ARE_TOO_FEW)
    if "d_prime" in indices and (has_models or 1 in sizes):
        said.append("A single observer's 95% intervals are for their own value on new trials.")
    if "type2_auc" in indices and 1 in sizes:
        said.append("A single subject's AUC has no interval.")
    if "d_prime" in indices:
        said.append(OPEN_ENDS)
    if "criterion" in indices:
        said.append("A value that they leave open at both, as c with no errors, is left out.")
    return said


def _say_levels(dataset: Dataset, measured: Sequence[Measured]) -> list[str]:
    def labels(columns: list[str]) -> list[str]:
        return [dataset.axis_label(column) for column in dict.fromkeys(columns)]

    binned = labels([each.column for each in measured if each.slice.axis.is_binned])
    said = [f"{each} is in bins of about equal trial count, each at its mean." for each in binned]
    with_absent = [each for each in measured if each.measure not in ("hit_rate", "rt_s")]
    if shared := labels([each.column for each in with_absent if each.slice.axis.shares_absent]):
        said.append(f"All the target-absent trials serve each level of {' and '.join(shared)}.")
    return said


def _say_times(dataset: Dataset) -> list[str]:
    which = "every response to a target" if dataset.has_hits else "every answer"
    said = [f"Reaction times cover {which}, whatever its outcome."]
    timed = np.count_nonzero(dataset.subjects.count_by_observer(dataset.subjects.rt_ms >= 0))
    if timed < len(dataset.observers(models=False)):
        said.append(f"They are known for {count_of(int(timed), dataset.subject_noun)}.")
    return said


def say_subjects_intervals(curves: Sequence[Points]) -> list[str]:
    """What the 95% intervals of these curves are, and why some are missing."""
    groups = [each for each in curves if len(each.singles) >= MIN_SUBJECTS_FOR_BARS]
    singles = [each for each in curves if len(each.singles) == 1]
    said = []
    if groups:
        said.append(
            "Subjects' 95% intervals are for the mean of their population on these stimuli, from "
            "the variance between subjects."
        )
    if len(groups) + len(singles) < len(curves):
        said.append(_TWO_ARE_TOO_FEW)
    if any(np.isnan(each.low).any() for each in groups):
        said.append(f"A level seen by fewer than {MIN_SUBJECTS_FOR_BARS} subjects has none.")
    if singles:
        said.append("A single subject's 95% intervals are for their own mean on new stimuli.")
    if any(np.isnan(each.low).any() for each in singles):
        said.append(f"Their reaction time has none from fewer than {MIN_TIMES_FOR_BARS} trials.")
    return said
