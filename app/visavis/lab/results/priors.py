"""Fitted priors as a table, as polar plots, and against the conditions of the design."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from visavis.errors import Refused
from visavis.figures.charts import Chart, Panel, Series, Style
from visavis.lab.results.dataset import Dataset
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.fitted_model import Estimate, Fit, FittedModel, Parameter

RESAMPLES = 200
METHOD = (
    "Parameters are maximum-likelihood estimates with 95% bootstrap intervals: parametric for one "
    "observer, and over subjects for the pooled fit. An estimate on a bound, or one that the data "
    "cannot identify, is flagged and is no finding."
)


@dataclass(frozen=True)
class Priors:
    by_observer: dict[str, list[Fit]]
    pooled: list[Fit]
    """Empty when there are no subjects."""


def fit_observer(dataset: Dataset, observer: int | None, resamples: int = RESAMPLES) -> list[Fit]:
    """With None, all the subjects together."""
    trials = (
        dataset.subjects
        if observer is None
        else dataset.trials.where(dataset.trials.observer == observer)
    )
    columns = {
        name: values[trials.stimulus]
        for name, values in trials.stimuli.items()
        if name != "stimulus"
    }
    try:
        return _model(dataset).fit(
            columns, trials.outcome, trials.observer, resamples, np.random.default_rng(0)
        )
    except ValueError as error:
        raise Refused(f"{dataset.name}: {error}") from None


def numbers_table(dataset: Dataset, fits: dict[str, list[Fit]]) -> Table:
    """For programs: a column for each estimate, bound and flag."""
    parameters = _model(dataset).parameters
    conditions = list(
        dict.fromkeys(name for own in fits.values() for fit in own for name in fit.condition)
    )
    names = [each.name + part for each in parameters for part in ("", "_low", "_high", "_flag")]
    rows = [
        [
            *(subject, *map(fit.condition.get, conditions), fit.trials),
            *(cell for each in parameters for cell in vars(fit.estimates[each.name]).values()),
        ]
        for subject, own in fits.items()
        for fit in own
    ]
    headings = [
        Heading("subject", "subject"),
        *(Heading(name, name, ".4g") for name in [*conditions, "trials", *names]),
    ]
    return Table("Fitted parameters, as numbers", headings, rows, f"{dataset.included} {METHOD}")


def readable_table(dataset: Dataset, priors: Priors) -> Table:
    parameters = _model(dataset).parameters
    rows: list[list[Cell]] = [["The source reports", *(each.published for each in parameters)]]
    for subject, own in all_fits(dataset, priors).items():
        for fit in own:
            name = (
                f"{subject}: {dataset.say_condition(fit.condition)}" if fit.condition else subject
            )
            rows.append([name, *(_say(fit.estimates[each.name]) for each in parameters)])
    headings = [
        Heading("subject", "Observer"),
        *(Heading(each.name, _label(each)) for each in parameters),
    ]
    return Table("Fitted parameters", headings, rows, f"{dataset.included} {METHOD}")


def all_fits(dataset: Dataset, priors: Priors) -> dict[str, list[Fit]]:
    return {f"{dataset.subjects_label} pooled": priors.pooled} | priors.by_observer


def priors_chart(dataset: Dataset, priors: Priors, singles: bool) -> Chart | None:
    model = _model(dataset)
    direction_deg = np.linspace(0, 360, 181)
    is_model = dict(zip(dataset.trials.observers, dataset.trials.is_model, strict=True))
    models = [fit for name, own in priors.by_observer.items() for fit in own if is_model[name]]
    subjects = [
        fit for name, own in priors.by_observer.items() for fit in own if not is_model[name]
    ]
    shown = priors.pooled or models
    if not shown:
        return None
    panels = []
    for prior in model.priors(shown[0], direction_deg):
        series = []
        if singles and subjects:
            each = np.array([model.priors(fit, direction_deg)[prior] for fit in subjects])
            series.append(Series("Each subject", "singles", direction_deg, each))
        for group, fit in enumerate(shown):
            label = dataset.say_condition(fit.condition) or (
                dataset.subjects_label if priors.pooled else "Model"
            )
            density = model.priors(fit, direction_deg)[prior]
            style: Style = "subjects fit" if priors.pooled or len(shown) > 1 else "model fit"
            series.append(Series(label, style, direction_deg, density, group=group))
        if priors.pooled and len(models) == 1:
            series.append(
                Series(
                    "Model",
                    "model fit",
                    direction_deg,
                    model.priors(models[0], direction_deg)[prior],
                )
            )
        panels.append(Panel(f"{prior} prior (density per degree)", "", series, y_axis="polar"))
    panels += filter(None, (_against_condition(dataset, shown, each) for each in model.parameters))
    caption = f"Each prior's density over direction. Flagged SDs are not plotted. {METHOD}"
    return Chart("Fitted priors", dataset.included, caption, panels, min(len(panels), 4))


def _against_condition(dataset: Dataset, fits: Sequence[Fit], parameter: Parameter) -> Panel | None:
    against = parameter.plotted_against
    if against is None or len({fit.condition.get(against) for fit in fits}) < 2:
        return None
    lines: dict[str, list[list[float | None]]] = {}
    for fit in fits:
        estimate = fit.estimates[parameter.name]
        others = {name: value for name, value in fit.condition.items() if name != against}
        if not estimate.flag:
            point = [fit.condition[against], estimate.value, estimate.low, estimate.high]
            lines.setdefault(dataset.say_condition(others), []).append(point)
    series = []
    for group, (label, points) in enumerate(lines.items()):
        x, y, low, high = np.array(sorted(points), dtype=float).T
        series.append(Series(label, "subjects", x, y, low, high, group))
    ticks = sorted({fit.condition[against] for fit in fits})
    return Panel(dataset.axis_label(against), _label(parameter), series, "", "from zero", ticks)


def _model(dataset: Dataset) -> FittedModel:
    assert dataset.paradigm.fitted_model, "Only paradigms with a fitted model come here."
    return dataset.paradigm.fitted_model


def _label(parameter: Parameter) -> str:
    return f"{parameter.label} ({parameter.unit})" if parameter.unit else parameter.label


def _say(estimate: Estimate) -> str:
    if estimate.flag:
        return estimate.flag
    value, low, high = (
        "∞" if each is None else f"{each:.3g}"
        for each in (estimate.value, estimate.low, estimate.high)
    )
    return value if estimate.low is None and estimate.high is None else f"{value} [{low}, {high}]"
