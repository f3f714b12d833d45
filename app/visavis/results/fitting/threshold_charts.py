"""The psychometric functions as a figure, with everyone's threshold beside them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from visavis.analysis.curves import Bars
from visavis.analysis.mean_threshold import mean_of_one_study
from visavis.analysis.psychometric import Psychometric
from visavis.figures.charts import Chart, Panel, Series, Style
from visavis.results.dataset import Dataset, kept_with_dataset
from visavis.results.fitting import thresholds
from visavis.results.fitting.threshold_words import say_method
from visavis.results.fitting.thresholds import Thresholds, fitted_scale, found, own_scale
from visavis.results.rates import curves
from visavis.results.rates.curve_charts import as_panel, as_series, model_group
from visavis.results.rates.measures import Measured, measure_outcomes
from visavis_stimuli.array_types import Floats

_MODELS_ON_POOL = (
    " A model's points are its rates on the trials that subjects saw, and its function is fitted "
    "to the whole pool."
)
_NOT_POOLED = (
    "Adaptive subjects' rates are not pooled: each saw the levels near their own threshold, so the "
    "pooled curve would be too flat."
)


@kept_with_dataset
def thresholds_chart(dataset: Dataset, bars: Bars, singles: bool) -> Chart | None:
    """For each study and condition, the functions and everyone's threshold."""
    panels, drawn = [], []
    for fitted in thresholds.fit_thresholds(dataset):
        study = fitted.study
        drawn.append(measured := measure_outcomes(study, fitted.slice, bars))
        own = [as_panel(study, measured, _functions(fitted, measured, singles, dataset))]
        y_label = f"{thresholds.threshold_label(study)} ({study.axis_label(measured.column)})"
        own.append(
            Panel("Observers (subjects by rank)", y_label, _ranks(fitted, dataset), x_ticks=[])
        )
        title = f"{study.name if dataset.pool_of else ''} {own[0].title}".strip()
        panels += [replace(each, title=title) for each in own]
    if not panels:
        return None
    points = curves.say_method(dataset, drawn, bars)
    if dataset.specification.search and dataset.has_subjects:
        points = _NOT_POOLED + _MODELS_ON_POOL * dataset.has_model
    caption = f"{points} {say_method(dataset)}"
    columns = 2
    if not any(ranks.series for ranks in panels[1::2]):  # Half of the figure would be blank.
        panels = panels[::2]
        columns = min(len(panels), 3)
    return Chart("Psychometric functions", dataset.included, caption, panels, columns)


def _functions(
    fitted: Thresholds, measured: Measured, singles: bool, among: Dataset
) -> list[Series]:
    study, x, series = fitted.study, along(fitted.study, measured), []
    level = fitted_scale(study, x)
    is_adaptive = study.specification.search is not None
    if (singles or is_adaptive) and (own := found(fitted.subjects)):
        rates = np.array([fit.rate(level) for fit in own.values()])
        series.append(Series("Each subject's fit", "singles", x, rates))
    if measured.subjects and not is_adaptive:
        series.append(as_series(study.subjects_label, "subjects", measured.subjects, joined=False))
        together = thresholds.fit_each(study, study.subjects.as_one_observer(), fitted.slice)
        for fit in found(together).values():
            series.append(Series("Fit to all their trials", "subjects fit", x, fit.rate(level)))
    for name, points in measured.models.items():
        label, group = study.model_label(name), model_group(name, among)
        series.append(as_series(label, "model", points, group=group, joined=False))
        if model := found(fitted.models).get(name):
            series.append(Series(f"{label}: fit", "model fit", x, model.rate(level), group=group))
    return series


def along(study: Dataset, measured: Measured) -> Floats:
    """Where to draw a function: from the first level to the last, finely between each two."""
    levels = measured.levels.x[~np.isnan(measured.levels.x)]
    steps = fitted_scale(study, levels)
    steps = steps[np.isfinite(steps)]
    fine = np.interp(np.linspace(0, len(steps) - 1, 150), np.arange(len(steps)), steps)
    return own_scale(study, fine).clip(levels[-len(steps)], levels[-1])


def _ranks(fitted: Thresholds, among: Dataset) -> list[Series]:
    """Subjects lie between 0 and 1, however many they are, and models to their left."""
    study, models, subjects = fitted.study, found(fitted.models), [*found(fitted.subjects).values()]
    series = []
    for at, (name, fit) in enumerate(models.items()):
        place = np.array([0.08 * (at - len(models))])
        ranked = _ranked(study, study.model_label(name), "model", [fit], place)
        series.append(replace(ranked, group=model_group(name, among)))
    if subjects:
        places = (np.arange(len(subjects)) + 0.5) / len(subjects)
        series.append(_ranked(study, study.subjects_label, "subjects", subjects, places))
    mean = mean_of_one_study(fitted.subjects)
    if len(subjects) > 1 and not np.isnan(mean.value):
        line = own_scale(study, np.full(2, mean.value))
        series.append(Series("Subjects' mean", "published", np.array([0.0, 1.0]), line))
    return series


def _ranked(
    study: Dataset, label: str, style: Style, fits: Sequence[Psychometric], places: Floats
) -> Series:
    ordered = sorted((fit.threshold, fit.low, fit.high) for fit in fits)
    threshold, low, high = own_scale(study, np.transpose(ordered))
    return Series(label, style, places, threshold, low, high, joined=False)
