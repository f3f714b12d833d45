"""Outcome and reaction time against stimulus properties (Blusseau et al., Fig. 2 and 7)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from visavis.analysis.curves import Bars, Points, make_levels, model_curve, rate_curve, rt_curve
from visavis.analysis.trials import Flags, Floats, group_codes, ratio
from visavis.figures.charts import Chart, Panel, Series, Style
from visavis.lab.results.dataset import Dataset, number
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.fitted_model import Fit
from visavis_stimuli.paradigm import Curve

MAX_LEVELS = 48
MAX_SPLITS = 24
RT_LABEL = "Mean reaction time (s)"
_BARS = {
    "nested": "Bars are 95% intervals from a bootstrap over subjects, never narrower than the "
    "interval over trials (Wilson's for rates), which is also that of a single observer.",
    "paper": "Bars are the mean ± 2 SD/√trials, which treats trials as independent.",
}


@dataclass(frozen=True)
class Measured:
    """One panel's numbers."""

    measure: Literal["rate", "rt_s"]
    curve: Curve
    split: dict[str, Any]
    subjects: Points | None
    model: Points | None = None
    chance: Series | None = None

    @property
    def key(self) -> tuple[object, ...]:
        return self.measure, self.curve.column, *self.split.items()


@lru_cache(maxsize=8)
def measure_curves(dataset: Dataset, bars: Bars) -> list[Measured]:
    stimuli, rates, times = dataset.trials.stimuli, [], []
    for curve in dataset.paradigm.curves:
        values = stimuli.get(curve.column, np.empty(0))
        distinct = len(np.unique(values))
        if distinct < 2:
            continue
        # Someone else's table may hold a continuous variable where the paradigm has a few levels.
        bins = curve.bins or (MAX_LEVELS // 2 if distinct > MAX_LEVELS else 0)
        levels = make_levels(values, dataset.showings, bins)
        for split, chosen in _splits(dataset, curve):
            showings = dataset.showings * chosen
            if not showings.any():
                continue
            subjects = dataset.subjects.where(chosen[dataset.subjects.stimulus])
            chance = None
            if dataset.chance is not None:
                totals = (
                    np.bincount(levels.of_stimulus, showings * each, len(levels.x))
                    for each in (dataset.chance, 1)
                )
                chance = Series("Chance", "chance", levels.x, ratio(*totals))
            rates.append(
                Measured(
                    "rate",
                    curve,
                    split,
                    rate_curve(subjects, levels, bars) if dataset.has_subjects else None,
                    model_curve(dataset.model, showings, levels, bars)
                    if dataset.has_model
                    else None,
                    chance,
                )
            )
        if not np.isnan(dataset.subjects.rt_ms).all():
            times.append(Measured("rt_s", curve, {}, rt_curve(dataset.subjects, levels, bars)))
    return rates + times


def curves_chart(
    dataset: Dataset, bars: Bars, singles: bool, fits: Sequence[Fit] = ()
) -> Chart | None:
    measured = measure_curves(dataset, bars)
    if not measured:
        return None
    panels = [_panel(dataset, each, _series(dataset, each, singles, fits)) for each in measured]
    caption = f"{_BARS[bars]} The model is scored on the trials that subjects saw."
    if not dataset.has_subjects:
        caption = "The model observer on every test trial of every sequence, with 95% intervals."
    return Chart("Curves", dataset.included, caption, panels, _columns(measured))


def overlaid_chart(datasets: Sequence[Dataset], bars: Bars) -> Chart | None:
    """The subjects of several studies in the same panels (Fig. 2)."""
    shared: dict[tuple[object, ...], tuple[Measured, list[Series]]] = {}
    for group, dataset in enumerate(datasets):
        for each in measure_curves(dataset, bars):
            if each.subjects:
                series = replace(as_series(dataset.name, "subjects", each.subjects), group=group)
                shared.setdefault(each.key, (each, []))[1].append(series)
    if not shared:
        return None
    panels = [_panel(datasets[0], *each) for each in shared.values()]
    included = " ".join(dataset.included for dataset in datasets)
    columns = _columns([each for each, _ in shared.values()])
    return Chart("The studies' subjects together", included, _BARS[bars], panels, columns)


def rows_chart(datasets: Sequence[Dataset], bars: Bars, singles: bool) -> Chart | None:
    """A row for each study, subjects beside the model; the last dataset is their pool (Fig. 7)."""
    whole = measure_curves(datasets[-1], bars)
    if not whole:
        return None
    columns = [each for each in whole if each.measure == "rate" or each is whole[-1]]
    panels = []
    for dataset in datasets:
        own = {each.key: each for each in measure_curves(dataset, bars)}
        for column in columns:
            series = _series(dataset, own[column.key], singles, ()) if column.key in own else []
            panel = _panel(dataset, column, series)
            panels.append(replace(panel, title=f"{dataset.name} {panel.title}".strip()))
    return Chart(
        "Study by study, and pooled", datasets[-1].included, _BARS[bars], panels, len(columns)
    )


def curves_table(datasets: Sequence[Dataset], bars: Bars) -> Table:
    rows: list[list[Cell]] = []
    for dataset in datasets:
        for each in measure_curves(dataset, bars):
            split = " ".join(f"{name}={value}" for name, value in each.split.items())
            for who, points in ((dataset.subjects_label, each.subjects), ("Model", each.model)):
                if points:
                    start = [dataset.name, who.lower(), each.measure, each.curve.column, split]
                    numbers = (points.x, points.mean, points.low, points.high)
                    rows += [
                        [*start, *map(number, values), int(trials)]
                        for *values, trials in zip(*numbers, points.trials, strict=True)
                    ]
    headings = [
        *(
            Heading(name, name.capitalize())
            for name in ("study", "observers", "measure", "against", "panel")
        ),
        Heading("x", "Level", ".4g"),
        *(Heading(name, name.capitalize(), ".3f") for name in ("mean", "low", "high")),
        Heading("trials", "Trials", "d"),
    ]
    return Table("The curves' numbers", headings, rows, f"{datasets[-1].included} {_BARS[bars]}")


def as_series(label: str, style: Style, points: Points, *, joined: bool = True) -> Series:
    return Series(label, style, points.x, points.mean, points.low, points.high, joined=joined)


def _splits(dataset: Dataset, curve: Curve) -> Iterator[tuple[dict[str, Any], Flags]]:
    stimuli = dataset.trials.stimuli
    names = [name for name in curve.split_by if len(np.unique(stimuli.get(name, []))) > 1]
    codes = group_codes([stimuli[name] for name in names], dataset.trials.stimulus_count)
    if codes.max() >= MAX_SPLITS:
        names, codes = [], np.zeros_like(codes)
    for code, first in enumerate(np.unique(codes, return_index=True)[1]):
        yield {name: stimuli[name][first].item() for name in names}, codes == code


def _columns(measured: Sequence[Measured]) -> int:
    rates = sum(each.measure == "rate" for each in measured)
    return min(rates if len(measured) > 4 else len(measured), 4)


def _series(
    dataset: Dataset, measured: Measured, singles: bool, fits: Sequence[Fit]
) -> list[Series]:
    series = []
    subjects, fitted = measured.subjects, _fitted_curve(dataset, measured, fits)
    if subjects and singles:
        series.append(Series("Each subject", "singles", subjects.x, subjects.singles))
    if subjects:
        series.append(as_series(dataset.subjects_label, "subjects", subjects, joined=not fitted))
    if measured.model:
        model = as_series("Model", "model", measured.model, joined=not fitted)
        # Beside a fitted curve the model's few random answers would drown the subjects' bars.
        series.append(replace(model, low=None, high=None) if fitted else model)
    series += filter(None, [fitted, measured.chance])
    if dataset.published and subjects:
        mean = dataset.published.rate if measured.measure == "rate" else dataset.published.mean_rt_s
        series.append(
            Series("Published overall mean", "published", subjects.x[[0, -1]], np.full(2, mean))
        )
    return series


def _fitted_curve(dataset: Dataset, measured: Measured, fits: Sequence[Fit]) -> Series | None:
    model, stimuli = dataset.paradigm.fitted_model, dataset.trials.stimuli
    fit = next(
        (
            fit
            for fit in fits
            if all(
                measured.split.get(name, value) == value for name, value in fit.condition.items()
            )
        ),
        None,
    )
    if not (model and fit and measured.subjects and measured.measure == "rate"):
        return None
    x = np.linspace(measured.subjects.x[0], measured.subjects.x[-1], 120)
    values = {name: column[0] for name, column in stimuli.items()} | measured.split
    columns = {name: np.full(len(x), value) for name, value in values.items()}
    return Series(
        "Fitted observer",
        "subjects fit",
        x,
        model.predict(fit, columns | {measured.curve.column: x}),
    )


def _panel(dataset: Dataset, measured: Measured, series: Sequence[Series]) -> Panel:
    is_rate = measured.measure == "rate"
    return Panel(
        dataset.axis_label(measured.curve.column),
        dataset.paradigm.outcome_label if is_rate else RT_LABEL,
        series,
        dataset.say_condition(measured.split),
        "rate" if is_rate else "from zero",
        None if measured.curve.bins else _ticks(dataset.trials.stimuli[measured.curve.column]),
    )


def _ticks(values: Floats) -> list[float] | None:
    """The levels themselves, skipping those whose labels would touch."""
    levels = np.unique(values).tolist()
    if not 1 < len(levels) <= MAX_LEVELS:
        return None
    ticks = levels[:1]
    for level in levels:
        if level - ticks[-1] >= (levels[-1] - levels[0]) / 9:
            ticks.append(level)
    return [float(tick) for tick in ticks]
