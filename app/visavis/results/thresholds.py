"""Psychometric functions against the paradigm's difficulty, for each observer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from visavis.analysis.curves import Bars
from visavis.analysis.intervals import mean_interval
from visavis.analysis.psychometric import NoThreshold, Psychometric, fit_psychometric
from visavis.analysis.trials import Floats, Trials
from visavis.figures.charts import Chart, Panel, Series, Style
from visavis.results.curve_charts import as_panel, as_series, model_group
from visavis.results.curves import Measured, measure_curves, say_method
from visavis.results.dataset import Dataset, count_of, kept_with_dataset, number
from visavis.results.headings import interval_headings
from visavis.results.stacking import STUDY, by_study
from visavis.tabular.writing import Cell, Heading, Table

METHOD = (
    "Each observer was fitted alone. The threshold is the midpoint of a logistic function between "
    "the guess rate (chance where it is known, else free) and one minus a free lapse rate: its "
    "posterior median, with a 95% credible interval. An observer has none unless their answers "
    "change with the level and beat a known chance rate (each p < 0.01), and the levels tested "
    "enclose and constrain it. The group's is the mean of the subjects who have one, with "
    "Student's interval for these stimuli."
)
Fits = dict[str, Psychometric | NoThreshold]


@dataclass(frozen=True)
class Thresholds:
    subjects: Fits
    models: Fits


@kept_with_dataset
def fit_thresholds(study: Dataset) -> Thresholds | None:
    x = _difficulty(study)
    if x is None or len(np.unique(x)) < 3:
        return None
    return Thresholds(_fit_each(study, study.subjects, x), _fit_each(study, study.model, x))


def _difficulty(study: Dataset) -> Floats | None:
    return study.trials.stimuli.get(study.specification.threshold_column or "")


def _fit_each(study: Dataset, trials: Trials, x: Floats) -> Fits:
    present, observer = np.unique(trials.observer, return_inverse=True)
    if not len(present):
        return {}
    guess = None
    if study.chance is not None:
        guess = trials.mean_by_observer(study.chance[trials.stimulus])[present]
    once = np.ones(len(observer))
    fits = fit_psychometric(observer, x[trials.stimulus], trials.outcome, once, guess)
    return {trials.observers[at]: fit for at, fit in zip(present, fits, strict=True)}


def _fit_together(study: Dataset, x: Floats) -> Psychometric | NoThreshold:
    """One function through all the subjects' trials."""
    shown = study.showings > 0
    counts, hits = study.showings[shown], study.subjects.count_by_stimulus(study.subjects.outcome)
    guess = (
        None if study.chance is None else np.array([study.chance[shown] @ counts / counts.sum()])
    )
    return fit_psychometric(np.zeros(len(counts), np.intp), x[shown], hits[shown], counts, guess)[0]


def _found(fits: Fits) -> dict[str, Psychometric]:
    return {name: fit for name, fit in fits.items() if isinstance(fit, Psychometric)}


def _fitted_studies(dataset: Dataset) -> dict[Dataset, Thresholds]:
    return {study: fitted for study in dataset.studies if (fitted := fit_thresholds(study))}


def _label(dataset: Dataset) -> str:
    return dataset.axis_label(dataset.specification.threshold_column or "")


def _say_method(dataset: Dataset, studies: dict[Dataset, Thresholds]) -> str:
    found = sum(len(_found(each.subjects)) for each in studies.values())
    everyone = len(dataset.observers(models=False))
    if found == everyone:
        return METHOD
    verb = "has" if found == 1 else "have"
    return f"Of {count_of(everyone, dataset.subject_noun)}, {found:,} {verb} a threshold. {METHOD}"


def thresholds_table(dataset: Dataset) -> Table | None:
    studies = _fitted_studies(dataset)
    if not studies:
        return None
    groups = {study: list(fitted.subjects.values()) for study, fitted in studies.items()}
    if dataset.pool_of:
        groups[dataset] = [fit for fits in groups.values() for fit in fits]
    rows = [
        _mean_row(group, fits)
        for group, fits in groups.items()
        if len(fits) >= (1 if dataset.pool_of else 2)
    ]
    for study, fitted in studies.items():
        for name, fit in (fitted.models | fitted.subjects).items():
            if isinstance(fit, Psychometric):
                numbers = [fit.threshold, fit.low, fit.high, fit.scale, fit.guess, fit.lapse]
                rows.append([study.name, name, *numbers, ""])
            else:
                rows.append([study.name, name, *[None] * 6, fit])
    style = _style(
        [fit for each in studies.values() for fit in _found(each.models | each.subjects).values()]
    )
    headings = [
        STUDY,
        Heading("subject", "Observer"),
        Heading("threshold", "Threshold", style),
        *interval_headings(style),
        Heading("scale", "Scale", style),
        Heading("guess", "Guess", ".3f"),
        Heading("lapse", "Lapse", ".3f"),
        Heading("remark", "Remark"),
    ]
    note = f"{dataset.included} {_say_method(dataset, studies)}"
    return by_study(dataset, Table(f"Thresholds: {_label(dataset)}", headings, rows, note))


def _style(fits: Sequence[Psychometric]) -> str:
    """Enough decimals for two digits of the narrowest interval, and at least two."""
    narrowest = min((fit.high - fit.low for fit in fits), default=1)
    return f"z.{max(1 - math.floor(math.log10(narrowest or 1)), 2)}f"


def _mean_row(dataset: Dataset, fits: Sequence[Psychometric | NoThreshold]) -> list[Cell]:
    found = np.array([fit.threshold for fit in fits if isinstance(fit, Psychometric)])
    remark = f"{len(found):,} of {len(fits):,} with a threshold"
    name = f"Mean of {dataset.subjects_label.lower()}"
    return [dataset.name, name, *map(number, mean_interval(found)), None, None, None, remark]


def thresholds_chart(dataset: Dataset, bars: Bars, singles: bool) -> Chart | None:
    """For each study, the functions and everyone's threshold."""
    studies = _fitted_studies(dataset)
    if not studies:
        return None
    panels, drawn = [], []
    for study, fitted in studies.items():
        key = ("rate", study.specification.threshold_column)
        drawn.append(measured := next(m for m in measure_curves(study, bars) if m.key == key))
        functions = as_panel(study, measured, _functions(study, fitted, measured, singles, dataset))
        ranks = _ranks(study, fitted, dataset)
        ranked = Panel(
            "Observers (subjects by rank)", f"Threshold ({_label(study)})", ranks, x_ticks=[]
        )
        title = study.name if dataset.pool_of else ""
        panels += [replace(each, title=title) for each in (functions, ranked)]
    caption = f"{say_method(dataset, drawn, bars)} {_say_method(dataset, studies)}"
    return Chart("Psychometric functions", dataset.included, caption, panels, 2)


def _functions(
    study: Dataset, fitted: Thresholds, measured: Measured, singles: bool, among: Dataset
) -> list[Series]:
    x, series = along(measured), []
    if measured.subjects and (difficulty := _difficulty(study)) is not None:
        if singles and (own := _found(fitted.subjects)):
            rates = np.array([fit.rate(x) for fit in own.values()])
            series.append(Series("Each subject's fit", "singles", x, rates))
        series.append(as_series(study.subjects_label, "subjects", measured.subjects, joined=False))
        if isinstance(together := _fit_together(study, difficulty), Psychometric):
            series.append(Series("Fit to all their trials", "subjects fit", x, together.rate(x)))
    for name, points in measured.models.items():
        label, group = study.model_label(name), model_group(name, among)
        series.append(as_series(label, "model", points, group=group, joined=False))
        if isinstance(fit := fitted.models[name], Psychometric):
            series.append(Series(f"{label}: fit", "model fit", x, fit.rate(x), group=group))
    return series


def along(measured: Measured) -> Floats:
    """Where to draw a function: from the first level to the last, finely between each two."""
    levels = measured.levels.x[~np.isnan(measured.levels.x)]
    return np.interp(np.linspace(0, len(levels) - 1, 150), np.arange(len(levels)), levels)


def _ranks(study: Dataset, fitted: Thresholds, among: Dataset) -> list[Series]:
    """Subjects lie between 0 and 1, however many they are, and models to their left."""
    models, subjects = _found(fitted.models), list(_found(fitted.subjects).values())
    series = []
    for at, (name, fit) in enumerate(models.items()):
        ranked = _ranked(
            study.model_label(name), "model", [fit], np.array([0.08 * (at - len(models))])
        )
        series.append(replace(ranked, group=model_group(name, among)))
    if subjects:
        places = (np.arange(len(subjects)) + 0.5) / len(subjects)
        series.append(ranked := _ranked(study.subjects_label, "subjects", subjects, places))
        if len(subjects) > 1:
            mean = np.full(2, ranked.y.mean())
            series.append(Series("Mean threshold", "published", np.array([0.0, 1.0]), mean))
    return series


def _ranked(label: str, style: Style, fits: Sequence[Psychometric], places: Floats) -> Series:
    threshold, low, high = np.transpose(sorted((fit.threshold, fit.low, fit.high) for fit in fits))
    return Series(label, style, places, threshold, low, high, joined=False)
