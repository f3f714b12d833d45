"""The curves as figures: of one study, of several overlaid, and study by study."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from visavis.analysis.curves import Bars, Points
from visavis.figures.charts import Chart, Panel, Series, Style, YAxis
from visavis.results.dataset import Dataset
from visavis.results.rates.curves import say_method, say_sensitivity_method
from visavis.results.rates.measures import (
    RATES,
    Measured,
    measure_curves,
    measure_label,
    measure_sensitivity,
)
from visavis.results.slices import difficulty
from visavis_stimuli.fitted_model import Fit
from visavis_stimuli.paradigm import Published

_PUBLISHED = "Published values are from the literature on this design, and not from these data."


def curves_chart(
    dataset: Dataset, bars: Bars, singles: bool, fits: Sequence[Fit] = ()
) -> Chart | None:
    measured = measure_curves(dataset, bars)
    if not measured:
        return None
    panels = [as_panel(dataset, each, _series(dataset, each, singles, fits)) for each in measured]
    styles = {series.style for panel in panels for series in panel.series}
    is_fitted = "subjects fit" in styles
    caption = say_method(dataset, measured, bars, model_bars=not is_fitted)
    if is_fitted:
        caption += (
            " The fitted observer has the mean parameters of the subjects who did better than "
            "guessing; the points include every subject."
        )
    if styles & {"published", "published curve"}:
        caption += f" {_PUBLISHED}"
    return Chart("Curves", dataset.included, caption, panels, _columns(measured))


def sensitivity_chart(dataset: Dataset, singles: bool) -> Chart | None:
    """Of a pool: its studies' subjects, overlaid."""
    if dataset.pool_of:
        measured, panels = _overlaid(dataset, measure_sensitivity)
    else:
        measured = measure_sensitivity(dataset)
        panels = [as_panel(dataset, each, _series(dataset, each, singles, ())) for each in measured]
    if not panels:
        return None
    caption = say_sensitivity_method(dataset, measured)
    columns = _columns(list({each.key: each for each in measured}.values()))
    return Chart("Sensitivity by condition", dataset.included, caption, panels, columns)


def overlaid_chart(pool: Dataset, bars: Bars) -> Chart | None:
    """The subjects of several studies in the same panels."""
    drawn, panels = _overlaid(pool, lambda study: measure_curves(study, bars))
    if not panels:
        return None
    caption = say_method(pool, drawn, bars)
    columns = _columns(list({each.key: each for each in drawn}.values()))
    return Chart("The studies' subjects together", pool.included, caption, panels, columns)


def _overlaid(
    pool: Dataset, measure: Callable[[Dataset], list[Measured]]
) -> tuple[list[Measured], list[Panel]]:
    """What is drawn, and the panels: those of one measure together."""
    shared: dict[tuple[object, ...], tuple[Measured, list[Series]]] = {}
    drawn = []
    for group, study in enumerate(pool.studies):
        label = f"{study.name} (simulated)" if study.who == "simulated" else study.name
        for own in measure(study):
            each = replace(own, models={}).on_axis_of(pool)
            if each.subjects:
                drawn.append(each)
                series = as_series(label, "subjects", each.subjects, group=group)
                shared.setdefault(each.key, (each, []))[1].append(series)
    measures = [each.measure for each in drawn]
    ordered = sorted(shared.values(), key=lambda each: measures.index(each[0].measure))
    return drawn, [as_panel(pool, *each) for each in ordered]


def rows_chart(pool: Dataset, bars: Bars, singles: bool) -> Chart | None:
    """A row for each study and one for their pool, subjects beside the models."""
    whole = measure_curves(pool, bars)
    if not whole:
        return None
    columns = [each for each in whole if each.measure in RATES or each is whole[-1]]
    panels, drawn = [], []
    for dataset in [*pool.studies, pool]:
        own = {each.key: each.on_axis_of(pool) for each in measure_curves(dataset, bars)}
        for column in columns:
            series = []
            if column.key in own:
                drawn.append(own[column.key])
                series = _series(dataset, own[column.key], singles, (), among=pool)
            panel = as_panel(dataset, own.get(column.key, column), series)
            panels.append(replace(panel, title=f"{dataset.name} {panel.title}".strip()))
    caption = say_method(pool, drawn, bars)
    if pool.models:
        caption += " The pool joins models that have the same name in every study."
    return Chart("Study by study, and pooled", pool.included, caption, panels, len(columns))


def as_series(
    label: str, style: Style, points: Points, *, group: int = 0, joined: bool = True
) -> Series:
    return Series(label, style, points.x, points.mean, points.low, points.high, group, joined)


def as_panel(dataset: Dataset, measured: Measured, series: Sequence[Series]) -> Panel:
    y_axis: YAxis = "from zero" if measured.measure == "rt_s" else "free"
    levels = np.unique(np.concatenate([[], *(each.x for each in series if each.has_markers)]))
    if names := measured.levels.names:
        # Text has no order, so a line between its levels would suggest a trend.
        series = [replace(each, joined=False) for each in series]
        levels = np.arange(len(names))
    return Panel(
        dataset.axis_label(measured.column),
        measure_label(dataset, measured.measure),
        series,
        dataset.say_condition(measured.split),
        "rate" if measured.measure in (*RATES, "type2_auc") else y_axis,
        None if measured.slice.axis.is_binned or not len(levels) else levels.tolist(),
        names,
        is_log_x=dataset.specification.fitting.is_log and measured.column == difficulty(dataset),
    )


def model_group(name: str, among: Dataset) -> int:
    """A model keeps its look from panel to panel."""
    return list(dict.fromkeys(each for s in among.studies for each in s.models)).index(name)


def fitted_curve(dataset: Dataset, measured: Measured, fits: Sequence[Fit]) -> Series | None:
    """What the paradigm's fitted observer predicts for this panel."""
    model, stimuli = dataset.specification.fitted_model, dataset.trials.stimuli
    # In any other panel, the points are means over conditions that a prediction holds fixed.
    if not model or measured.slice.curve not in dataset.paradigm.curves:
        return None
    covering = [
        fit
        for fit in fits
        if fit.solution
        and all(measured.split.get(name, value) == value for name, value in fit.condition.items())
    ]
    if not (len(covering) == 1 and measured.subjects and measured.measure == "rate"):
        return None
    x = np.linspace(measured.subjects.x[0], measured.subjects.x[-1], 120)
    values = {name: column[0] for name, column in stimuli.items()} | measured.split
    columns = {name: np.full(len(x), value) for name, value in values.items()}
    predicted = model.predict(covering[0], columns | {measured.column: x})
    return Series("Fitted observer", "subjects fit", x, predicted)


def _columns(measured: Sequence[Measured]) -> int:
    if len(measured) <= 3:
        return len(measured)
    first = sum(each.measure == measured[0].measure for each in measured)
    if first == 1:
        return 2 if len(measured) == 4 else 3
    return next((columns for columns in (4, 3, 2) if first % columns == 0), 4)


def _series(
    dataset: Dataset,
    measured: Measured,
    singles: bool,
    fits: Sequence[Fit],
    among: Dataset | None = None,
) -> list[Series]:
    series = []
    subjects, fitted = measured.subjects, fitted_curve(dataset, measured, fits)
    # Two subjects have no bars, so their own lines show the spread.
    if subjects and (len(subjects.singles) == 2 or (singles and len(subjects.singles) > 1)):
        series.append(Series("Each subject", "singles", subjects.x, subjects.singles))
    if subjects:
        series.append(as_series(dataset.subjects_label, "subjects", subjects, joined=not fitted))
    for name, points in measured.models.items():
        group = model_group(name, among or dataset)
        model = as_series(
            dataset.model_label(name), "model", points, group=group, joined=not fitted
        )
        # Beside a fitted curve the model's few random answers would drown the subjects' bars.
        series.append(replace(model, low=None, high=None) if fitted else model)
    if fitted:
        series.append(fitted)
    if measured.chance:
        series.append(Series("Chance", "chance", measured.chance.x, measured.chance.mean))
    return series + _published(dataset.published, measured)


def _published(published: Published | None, measured: Measured) -> list[Series]:
    """A source reports on all its trials, so a panel of some of them has nothing to compare."""
    if not published or measured.split:
        return []
    series = []
    mean = {"rate": published.rate, "rt_s": published.mean_rt_s}.get(measured.measure)
    if mean is not None and measured.subjects:
        ends = measured.subjects.x[[0, -1]]
        series.append(Series("Published overall mean", "published", ends, np.full(2, mean)))
    for group, curve in enumerate(published.curves):
        if (measured.measure, measured.column) == ("rate", curve.column):
            x, rates = np.transpose(curve.rates)
            series.append(
                Series(f"Published: {curve.label}", "published curve", x, rates, group=group)
            )
    return series
