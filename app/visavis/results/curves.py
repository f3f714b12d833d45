"""Outcome and reaction time against stimulus properties (Blusseau et al., Fig. 2 and 7)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from visavis.analysis.curves import (
    MIN_SUBJECTS_FOR_BARS,
    MIN_TIMES_FOR_BARS,
    Bars,
    Levels,
    Points,
    make_levels,
    model_curve,
    rate_curve,
    rt_curve,
)
from visavis.analysis.trials import Flags, Floats, group_codes, ratio
from visavis.results.dataset import Dataset, count_of, kept_with_dataset, number
from visavis.results.headings import Coded, Scientific, interval_headings
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.paradigm import Curve

MAX_LEVELS = 48
MAX_SPLITS = 24
RT_LABEL = "Mean reaction time (s)"
MODEL_INTERVAL = (
    "A model's 95% intervals are for its rate on new stimuli (Wilson's, on the effective number "
    "of trials)."
)


@dataclass(frozen=True)
class Measured:
    """One panel's numbers."""

    measure: Literal["rate", "rt_s"]
    curve: Curve
    split: dict[str, Any]
    levels: Levels
    is_binned: bool
    subjects: Points | None
    models: dict[str, Points] = field(default_factory=dict)
    chance: Floats | None = None
    """At each of the levels."""

    @property
    def key(self) -> tuple[object, ...]:
        return self.measure, self.curve.column, *self.split.items()


@kept_with_dataset
def measure_curves(dataset: Dataset, bars: Bars) -> list[Measured]:
    """The rates, then the reaction times."""
    rates, times = [], []
    for curve in dataset.specification.curves:
        rates += (own := measure_rates(dataset, curve, bars))
        if own and not np.isnan(dataset.subjects.rt_ms).all():
            points = rt_curve(dataset.subjects, own[0].levels, bars, dataset.condition)
            times.append(Measured("rt_s", curve, {}, own[0].levels, own[0].is_binned, points))
    return rates + times


def measure_rates(dataset: Dataset, curve: Curve, bars: Bars) -> list[Measured]:
    """One for each of the curve's panels; none if its column does not vary."""
    values = dataset.trials.stimuli.get(curve.column, np.empty(0))
    distinct = len(np.unique(values))
    if distinct < 2:
        return []
    # Someone else's table may hold a continuous variable where the paradigm has a few levels.
    bins = curve.bins or (MAX_LEVELS // 2 if distinct > MAX_LEVELS else 0)
    levels, panels = make_levels(values, dataset.showings, bins), []
    for split, chosen in _splits(dataset, curve):
        showings = dataset.showings * chosen
        if not showings.any():
            continue
        subjects = chance = None
        if dataset.has_subjects:
            trials = dataset.subjects.where(chosen[dataset.subjects.stimulus])
            subjects = rate_curve(trials, levels, bars, dataset.condition)
        models = {
            name: model_curve(model, showings, levels, bars, dataset.condition)
            for name, model in dataset.models.items()
            if showings[model.stimulus].any()
        }
        if dataset.chance is not None:
            totals = (
                np.bincount(levels.of_stimulus, showings * each, len(levels.x))
                for each in (dataset.chance, 1)
            )
            chance = ratio(*totals)
        is_binned = 0 < bins < distinct
        panels.append(Measured("rate", curve, split, levels, is_binned, subjects, models, chance))
    return panels


def curves_table(datasets: Sequence[Dataset], bars: Bars) -> Table:
    """The last of several datasets is their pool."""
    rows: list[list[Cell]] = []
    whole = datasets[-1]
    observers: dict[Cell, str] = {whole.subjects_label.lower(): whole.subjects_label}
    against: dict[Cell, str] = {}
    panels: dict[Cell, str] = {}
    measured = [(dataset, each) for dataset in datasets for each in measure_curves(dataset, bars)]
    for dataset, each in measured:
        panel = " ".join(f"{name}={value}" for name, value in each.split.items())
        panels[panel] = dataset.say_condition(each.split)
        against[each.curve.column] = dataset.axis_label(each.curve.column)
        observers |= {name: dataset.model_label(name) for name in each.models}
        for who, points in ((dataset.subjects_label.lower(), each.subjects), *each.models.items()):
            if points:
                start = [dataset.name, who, each.measure, each.curve.column, panel]
                numbers = (points.x, points.mean, points.low, points.high)
                rows += [
                    [*start, *map(number, values), int(trials)]
                    for *values, trials in zip(*numbers, points.trials, strict=True)
                ]
    measures: dict[Cell, str] = {"rate": whole.outcome_label, "rt_s": RT_LABEL}
    papers = [Heading("low", "Low", ".3f"), Heading("high", "High", ".3f")]
    headings = [
        Heading("study", "Study"),
        Coded("observers", "Observers", labels=observers),
        Coded("measure", "Measure", labels=measures),
        Coded("against", "Against", labels=against),
        Coded("panel", "Panel", labels=panels),
        Scientific("x", "Level", ".4g"),
        Heading("mean", "Mean", ".3f"),
        *(papers if bars == "paper" else interval_headings(".3f")),
        Heading("trials", "Trials", "d"),
    ]
    method = say_method(whole, [each for _, each in measured], bars)
    return Table("The curves' numbers", headings, rows, f"{whole.included} {method}")


def say_method(
    dataset: Dataset, measured: Sequence[Measured], bars: Bars, *, model_bars: bool = True
) -> str:
    """How these points and their intervals were made. `dataset` holds everyone in them."""
    said = ["Points are means over trials."]
    for column in dict.fromkeys(each.curve.column for each in measured if each.is_binned):
        label = dataset.axis_label(column)
        said.append(f"{label} is in bins of about equal trial count, each at its mean.")
    if any(each.measure == "rt_s" for each in measured):
        said.append("Reaction times cover every answer, whatever its outcome.")
        timed = np.count_nonzero(dataset.subjects.count_by_observer(dataset.subjects.rt_ms >= 0))
        if timed < len(dataset.observers(models=False)):
            said.append(f"They are known for {count_of(int(timed), dataset.subject_noun)}.")
    has_models = any(each.models for each in measured)
    if has_models and dataset.has_subjects:
        said.append("A model is scored on the trials that subjects saw, as often as they saw them.")
    if bars == "paper":
        said.append("Intervals are the mean ± 2 SD/√trials, which treats trials as independent.")
        return " ".join(said)
    said += say_subjects_intervals([each.subjects for each in measured if each.subjects])
    if has_models:
        said.append(MODEL_INTERVAL if model_bars else "A model's intervals are not drawn.")
    return " ".join(said)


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
        said.append("Two subjects are too few for an interval of their mean.")
    if any(np.isnan(each.low).any() for each in groups):
        said.append(f"A level seen by fewer than {MIN_SUBJECTS_FOR_BARS} subjects has none.")
    if singles:
        said.append("A single subject's 95% intervals are for their own mean on new stimuli.")
    if any(np.isnan(each.low).any() for each in singles):
        said.append(f"Their reaction time has none from fewer than {MIN_TIMES_FOR_BARS} trials.")
    return said


def _splits(dataset: Dataset, curve: Curve) -> Iterator[tuple[dict[str, Any], Flags]]:
    stimuli = dataset.trials.stimuli
    names = [name for name in curve.split_by if len(np.unique(stimuli.get(name, []))) > 1]
    codes = group_codes([stimuli[name] for name in names], dataset.trials.stimulus_count)
    if codes.max() >= MAX_SPLITS:
        names, codes = [], np.zeros_like(codes)
    for code, first in enumerate(np.unique(codes, return_index=True)[1]):
        yield {name: stimuli[name][first].item() for name in names}, codes == code
