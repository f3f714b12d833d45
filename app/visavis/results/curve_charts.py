"""The curves as figures: of one study, of several overlaid, and study by study."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from visavis.analysis.curves import Bars, Points
from visavis.figures.charts import Chart, Panel, Series, Style
from visavis.results.curves import RT_LABEL, Measured, measure_curves, say_method
from visavis.results.dataset import Dataset
from visavis_stimuli.fitted_model import Fit


def curves_chart(
    dataset: Dataset, bars: Bars, singles: bool, fits: Sequence[Fit] = ()
) -> Chart | None:
    measured = measure_curves(dataset, bars)
    if not measured:
        return None
    panels = [as_panel(dataset, each, _series(dataset, each, singles, fits)) for each in measured]
    is_fitted = any(series.style == "subjects fit" for panel in panels for series in panel.series)
    caption = say_method(dataset, measured, bars, model_bars=not is_fitted)
    if is_fitted:
        caption += (
            " The fitted observer has the mean parameters of the subjects who did better than "
            "guessing; the points include every subject."
        )
    return Chart("Curves", dataset.included, caption, panels, _columns(measured))


def overlaid_chart(pool: Dataset, bars: Bars) -> Chart | None:
    """The subjects of several studies in the same panels (Fig. 2)."""
    shared: dict[tuple[object, ...], tuple[Measured, list[Series]]] = {}
    for group, study in enumerate(pool.studies):
        label = f"{study.name} (simulated)" if study.who == "simulated" else study.name
        for each in measure_curves(study, bars):
            if each.subjects:
                series = as_series(label, "subjects", each.subjects, group=group)
                shared.setdefault(each.key, (each, []))[1].append(series)
    if not shared:
        return None
    ordered = sorted(shared.values(), key=lambda each: each[0].measure)
    panels = [as_panel(pool, *each) for each in ordered]
    drawn = [replace(m, models={}) for study in pool.studies for m in measure_curves(study, bars)]
    caption = say_method(pool, drawn, bars)
    columns = _columns([each for each, _ in ordered])
    return Chart("The studies' subjects together", pool.included, caption, panels, columns)


def rows_chart(pool: Dataset, bars: Bars, singles: bool) -> Chart | None:
    """A row for each study and one for their pool, subjects beside the models (Fig. 7)."""
    whole = measure_curves(pool, bars)
    if not whole:
        return None
    columns = [each for each in whole if each.measure == "rate" or each is whole[-1]]
    panels, drawn = [], []
    for dataset in [*pool.studies, pool]:
        own = {each.key: each for each in measure_curves(dataset, bars)}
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
    is_rate = measured.measure == "rate"
    levels = np.unique(np.concatenate([[], *(each.x for each in series if each.has_markers)]))
    return Panel(
        dataset.axis_label(measured.curve.column),
        dataset.outcome_label if is_rate else RT_LABEL,
        series,
        dataset.say_condition(measured.split),
        "rate" if is_rate else "from zero",
        None if measured.is_binned else levels.tolist(),
    )


def model_group(name: str, among: Dataset) -> int:
    """A model keeps its look from panel to panel."""
    return list(dict.fromkeys(each for s in among.studies for each in s.models)).index(name)


def fitted_curve(dataset: Dataset, measured: Measured, fits: Sequence[Fit]) -> Series | None:
    """What the paradigm's fitted observer predicts for this panel."""
    model, stimuli = dataset.specification.fitted_model, dataset.trials.stimuli
    covering = [
        fit
        for fit in fits
        if fit.solution
        and all(measured.split.get(name, value) == value for name, value in fit.condition.items())
    ]
    if not (model and len(covering) == 1 and measured.subjects and measured.measure == "rate"):
        return None
    x = np.linspace(measured.subjects.x[0], measured.subjects.x[-1], 120)
    values = {name: column[0] for name, column in stimuli.items()} | measured.split
    columns = {name: np.full(len(x), value) for name, value in values.items()}
    predicted = model.predict(covering[0], columns | {measured.curve.column: x})
    return Series("Fitted observer", "subjects fit", x, predicted)


def _columns(measured: Sequence[Measured]) -> int:
    if len(measured) <= 3:
        return len(measured)
    rates = sum(each.measure == "rate" for each in measured)
    return next((columns for columns in (4, 3, 2) if rates % columns == 0), 4)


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
    if measured.chance is not None:
        series.append(Series("Chance", "chance", measured.levels.x, measured.chance))
    if dataset.published and subjects:
        mean = dataset.published.rate if measured.measure == "rate" else dataset.published.mean_rt_s
        series.append(
            Series("Published overall mean", "published", subjects.x[[0, -1]], np.full(2, mean))
        )
    return series
