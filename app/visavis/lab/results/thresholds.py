"""Psychometric functions against the paradigm's difficulty, for each observer."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from visavis.analysis.curves import Bars, make_levels
from visavis.analysis.intervals import mean_interval
from visavis.analysis.psychometric import MAX_LEVELS, Psychometric, fit_psychometric
from visavis.figures.charts import Chart, Panel, Series, Style
from visavis.lab.results.curves import as_series, measure_curves
from visavis.lab.results.dataset import Dataset, number
from visavis.tabular.writing import Cell, Heading, Table

METHOD = (
    "The threshold is the midpoint of a logistic function between the guess rate (chance, where "
    "it is known) and one minus a free lapse rate: its posterior median, with a 95% credible "
    "interval. The group's is the mean of the subjects' with Student's interval."
)


@dataclass(frozen=True)
class Thresholds:
    column: str
    subjects: dict[str, Psychometric]
    models: dict[str, Psychometric]
    together: Psychometric | None
    """One function through all the subjects' trials."""


@lru_cache(maxsize=4)
def fit_thresholds(dataset: Dataset) -> Thresholds | None:
    column, trials = dataset.paradigm.difficulty_column, dataset.trials
    if column is None or column not in trials.stimuli:
        return None
    shown = dataset.showings > 0
    if len(np.unique(trials.stimuli[column][shown])) < 3:
        return None
    trials = trials.where(shown[trials.stimulus])
    levels = make_levels(trials.stimuli[column], dataset.showings, MAX_LEVELS)
    counts, hits = (
        trials.tabulate(levels.of_stimulus, len(levels.x), each) for each in (None, trials.outcome)
    )
    used = counts.any(axis=0)
    subjects, models = (
        np.flatnonzero(counts.any(axis=1) & (trials.is_model == flag)) for flag in (False, True)
    )

    def rows(table: np.ndarray) -> np.ndarray:
        together = [table[subjects].sum(axis=0)] if len(subjects) else []
        return np.vstack([table[subjects], table[models], *together])[:, used]

    guess = (
        None
        if dataset.chance is None
        else float(np.average(dataset.chance, weights=dataset.showings))
    )
    fits = iter(fit_psychometric(levels.x[used], rows(hits), rows(counts), guess))
    named = [{trials.observers[at]: next(fits) for at in group} for group in (subjects, models)]
    return Thresholds(column, named[0], named[1], next(fits, None))


def thresholds_table(dataset: Dataset) -> Table | None:
    fitted = fit_thresholds(dataset)
    if fitted is None:
        return None
    rows: list[list[Cell]] = []
    usable = np.array([fit.threshold for fit in fitted.subjects.values() if fit.in_range])
    if len(usable) > 1:
        remark = f"{len(usable)} of {len(fitted.subjects)} have a threshold in the tested range"
        mean = f"Mean of {dataset.subjects_label.lower()}"
        rows.append([mean, *map(number, mean_interval(usable)), None, None, None, remark])
    for name, fit in (fitted.models | fitted.subjects).items():
        remark = "" if fit.in_range else "not within the tested range"
        threshold = fit.threshold if fit.in_range else None
        rows.append([name, threshold, fit.low, fit.high, fit.scale, fit.guess, fit.lapse, remark])
    headings = [
        Heading("subject", "Observer"),
        Heading("threshold", "Threshold", ".3g"),
        Heading("low", "95% low", ".3g"),
        Heading("high", "95% high", ".3g"),
        Heading("scale", "Scale", ".3g"),
        Heading("guess", "Guess", ".3f"),
        Heading("lapse", "Lapse", ".3f"),
        Heading("remark", "Remark"),
    ]
    title = f"Thresholds: {dataset.axis_label(fitted.column)}"
    return Table(title, headings, rows, f"{dataset.included} {METHOD}")


def thresholds_chart(dataset: Dataset, bars: Bars) -> Chart | None:
    fitted = fit_thresholds(dataset)
    if fitted is None:
        return None
    measured = next(
        each for each in measure_curves(dataset, bars) if each.key == ("rate", fitted.column)
    )
    values = dataset.trials.stimuli[fitted.column][dataset.showings > 0]
    x = np.linspace(values.min(), values.max(), 150)
    functions = []
    if measured.subjects and fitted.together:
        functions.append(
            as_series(dataset.subjects_label, "subjects", measured.subjects, joined=False)
        )
        functions.append(Series("Fit to their trials", "subjects fit", x, fitted.together.rate(x)))
    if measured.model:
        functions.append(as_series("Model", "model", measured.model, joined=False))
        functions += [
            Series("Fit to the model", "model fit", x, fit.rate(x))
            for fit in fitted.models.values()
        ]
    each = [
        _ranked("Model", "model", fitted.models, first=1 - len(fitted.models)),
        _ranked(dataset.subjects_label, "subjects", fitted.subjects, first=1),
    ]
    label = dataset.axis_label(fitted.column)
    panels = [
        Panel(label, dataset.paradigm.outcome_label, functions, y_axis="rate"),
        Panel(
            "Observers, by rank of threshold",
            f"Threshold: {label}",
            [one for one in each if len(one.x)],
            x_ticks=[],
        ),
    ]
    return Chart("Psychometric functions", dataset.included, METHOD, panels, 2)


def _ranked(label: str, style: Style, fits: dict[str, Psychometric], first: int) -> Series:
    ranked = sorted((fit.threshold, fit.low, fit.high) for fit in fits.values() if fit.in_range)
    threshold, low, high = np.reshape(ranked, (-1, 3)).T
    return Series(
        label,
        style,
        first + np.arange(len(ranked), dtype=float),
        threshold,
        low,
        high,
        joined=False,
    )
