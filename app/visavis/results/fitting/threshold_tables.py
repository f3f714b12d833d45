"""The psychometric functions as tables: thresholds, then slopes and goodness of fit."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from visavis.analysis.goodness import MAX_GROUPS, goodness_of_fit
from visavis.analysis.mean_threshold import counted, mean_threshold
from visavis.analysis.psychometric import Fit, Psychometric
from visavis.analysis.trials import Trials, renumbered, rows_by_group
from visavis.results.dataset import Dataset, kept_with_dataset, number
from visavis.results.fitting.threshold_words import say_method
from visavis.results.fitting.thresholds import (
    Fits,
    Thresholds,
    fit_thresholds,
    fitted_trials,
    found,
    model_trials,
    own_scale,
    split_columns,
    threshold_label,
)
from visavis.results.headings import Scientific, interval_headings
from visavis.results.stacking import STUDY, by_study
from visavis.results.testing.claim_words import say_columns
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.words import count_of

_SLOPE = Scientific("slope", "Slope", "#.3g")


@kept_with_dataset
def thresholds_table(dataset: Dataset) -> Table | None:
    fitted = fit_thresholds(dataset)
    if not fitted:
        return None
    by = split_columns(fitted)
    rows = _mean_rows(dataset, fitted, by)
    for each in fitted:
        split = [each.slice.split.get(name) for name in by]
        for name, fit in (each.models | each.subjects).items():
            rows.append([each.study.name, name, *split, *_fit_cells(dataset, fit)])
    fits = _all_found(fitted)
    style = _threshold_style(dataset, fits)
    has_guess = dataset.specification.has_right_answer
    floor = "False alarms" if dataset.has_hits else "Guess" if has_guess else "Lower lapse"
    headings = [
        Heading("threshold", threshold_label(dataset), style),
        *interval_headings(style),
        _SLOPE,
        Heading("scale", "Scale", _decimals_for(fit.width for fit in fits)),
        Heading("guess", floor, ".3f"),
        Heading("lapse", "Lapse", ".3f"),
        Heading("direction", "Direction"),
        Heading("remark", "Remark"),
    ]
    kind = "Thresholds" if has_guess else "Points of subjective equality"
    title = f"{kind}: {dataset.axis_label(fitted[0].slice.curve.column)}"
    note = (
        f"{dataset.included} {say_method(dataset)} {_say_slope(dataset, fitted)} The group's slope "
        "is the geometric mean of those who have one."
    )
    return by_study(dataset, Table(title, _with_conditions(dataset, by, headings), rows, note))


@kept_with_dataset
def slopes_table(dataset: Dataset) -> Table | None:
    fitted = fit_thresholds(dataset)
    if not fitted:
        return None
    by, rows = split_columns(fitted), list[list[Cell]]()
    for each in fitted:
        split = [each.slice.split.get(name) for name in by]
        groups = (each.models, model_trials(each.study)), (each.subjects, each.study.subjects)
        for fits, trials in groups:
            for name, cells in _slope_cells(each, fits, trials).items():
                rows.append([each.study.name, name, *split, *cells])
    headings = [
        _SLOPE,
        *interval_headings(_SLOPE.style),
        Heading("trials", "Trials", "d"),
        Heading("levels", "Levels", "d"),
        Heading("deviance", "Deviance", "z.1f"),
        Scientific("p", "p", ".2g"),
    ]
    tested = [p for *_, p in rows if isinstance(p, float)]
    said = [dataset.included]
    if tested:
        said.append(
            f"Of {count_of(len(tested), 'function')} tested, {sum(p < 0.05 for p in tested):,} "
            "fitted poorly (p < 0.05), as up to 1 in 20 do by chance."
        )
    said.append(
        f"{_say_slope(dataset, fitted)} It is a posterior median, with a 95% credible interval. "
        f"The deviance is from the observer's own rate at each level, or in {MAX_GROUPS} groups of "
        "levels if there are more. p is from a χ² that is scaled to the deviance's binomial mean "
        "and variance, and is empty if too few levels can tell, or each has its own criterion. A "
        "large p does not show that the shape is right."
    )
    headings = _with_conditions(dataset, by, headings)
    return by_study(dataset, Table("Slopes and goodness of fit", headings, rows, " ".join(said)))


def say_mean_thresholds(dataset: Dataset) -> str:
    """The means of `thresholds_table`, as sentences. Empty with fewer than two subjects."""
    fitted = fit_thresholds(dataset)
    by, style = split_columns(fitted), _threshold_style(dataset, _all_found(fitted))
    measure = "threshold" if dataset.specification.has_right_answer else "PSE"
    said = []
    for _, _, *cells in _mean_rows(dataset, fitted, by):
        split, estimate, remark = cells[: len(by)], cells[len(by) : len(by) + 3], cells[-1]
        if estimate[0] is None:
            continue
        mean, *ends = (format(x, style).replace("-", "−") for x in estimate if x is not None)
        condition = dataset.say_condition(dict(zip(by, split, strict=True)))
        interval = f"95% CI {' to '.join(ends)}; " if ends else ""
        said.append(
            f"The subjects' mean {measure}{f' for {condition}' if by else ''} was {mean} in "
            f"{_say_predictor(dataset, fitted)} ({interval}{remark})."
        )
    return " ".join(said)


def _all_found(fitted: Sequence[Thresholds]) -> list[Psychometric]:
    return [fit for each in fitted for fit in found(each.models | each.subjects).values()]


def _threshold_style(dataset: Dataset, fits: Sequence[Psychometric]) -> str:
    return _decimals_for(np.ptp(own_scale(dataset, np.array([f.low, f.high]))) for f in fits)


def _decimals_for(interval_widths: Iterable[float]) -> str:
    """A style with enough decimals for two digits of the narrowest interval, and at least two."""
    narrowest = min(interval_widths, default=1)
    return f"z.{max(1 - math.floor(math.log10(narrowest or 1)), 2)}f"


def _with_conditions(dataset: Dataset, by: Sequence[str], own: Sequence[Heading]) -> list[Heading]:
    """A condition keeps its name, such as direction, and ours then starts with fit_."""
    study, subject, *others = (
        replace(each, name=f"fit_{each.name}") if each.name in by else each
        for each in (STUDY, Heading("subject", "Observer"), *own)
    )
    conditions = (Scientific(name, dataset.axis_label(name), "g") for name in by)
    return [study, subject, *conditions, *others]


def _say_predictor(dataset: Dataset, fitted: Sequence[Thresholds]) -> str:
    name, wanted = fitted[0].slice.curve.column, dataset.specification
    unit = wanted.column(name).unit
    return say_columns(wanted, [name]) + (f" ({unit})" if unit else "")


def _say_slope(dataset: Dataset, fitted: Sequence[Thresholds]) -> str:
    label, fitting = _say_predictor(dataset, fitted), dataset.specification.fitting
    unit = "base-10 log unit" if fitting.is_log else "unit"
    said = f"A slope is the rate's change at the threshold, per {unit} of {label}."
    return said + " Weibull's β is 0.434/scale." * (fitting.family == "weibull")


def _fit_cells(dataset: Dataset, fit: Fit) -> list[Cell]:
    if not isinstance(fit, Psychometric):
        return [*[None] * 8, fit.reason.value]
    threshold = own_scale(dataset, np.array([fit.threshold, fit.low, fit.high])).tolist()
    return [*threshold, fit.slopes()[0], fit.scale, fit.guess, fit.lapse, _direction(fit), ""]


def _direction(fit: Psychometric) -> str:
    return "rises" if fit.rising else "falls"


def _mean_rows(dataset: Dataset, fitted: Sequence[Thresholds], by: list[str]) -> list[list[Cell]]:
    """In each condition: for each study, and then for their pool, in which a person counts once."""
    groups: dict[tuple[Cell, ...], dict[tuple[str, str], list[Fit]]] = {}
    members = [(each.study, each) for each in fitted]
    if dataset.pool_of:
        members += [(dataset, each) for each in fitted]
    for owner, each in members:
        group = groups.setdefault((owner.name, *(each.slice.split.get(name) for name in by)), {})
        for name, fit in each.subjects.items():
            group.setdefault((each.study.people or each.study.name, name), []).append(fit)
    name, fewest = f"Mean of {dataset.subjects_label.lower()}", 1 if dataset.pool_of else 2
    return [
        [study, name, *split, *_mean_cells(dataset, list(people.values()))]
        for (study, *split), people in groups.items()
        if len(people) >= fewest
    ]


def _mean_cells(dataset: Dataset, people: Sequence[Sequence[Fit]]) -> list[Cell]:
    every = {(person, at): fit for person, own in enumerate(people) for at, fit in enumerate(own)}
    by_person: dict[int, list[Fit]] = {}
    for (person, _), fit in counted(every).items():
        by_person.setdefault(person, []).append(fit)
    in_mean = list(by_person.values())
    mean = mean_threshold(in_mean)
    if np.isnan(mean.value):
        remark = f"{len(_functions(people)):,} of {len(people):,} with a threshold"
        return [*[None] * 8, f"{remark}, too few for a mean"]
    functions = _functions(in_mean)
    remark = f"{len(functions):,} of {len(people):,} with a threshold"
    if others := len(in_mean) - len(functions):
        remark += f", and {others:,} more in the mean"
    log_slope = fmean(fmean(fit.log10_slope for fit in own) for own in functions)
    example = functions[0][0]
    slope = math.copysign(10**log_slope, example.slopes()[0])
    estimate = map(number, own_scale(dataset, np.array(mean)))
    return [*estimate, slope, None, None, None, _direction(example), remark]


def _functions(people: Sequence[Sequence[Fit]]) -> list[list[Psychometric]]:
    """Of those who have any."""
    each = ([fit for fit in own if isinstance(fit, Psychometric)] for own in people)
    return [own for own in each if own]


def _slope_cells(fitted: Thresholds, fits: Fits, everyone: Trials) -> dict[str, list[Cell]]:
    """For each of these observers who has a function."""
    functions = found(fits)
    if not functions:
        return {}
    has_function = np.array([name in functions for name in everyone.observers])
    chosen = everyone.where(has_function[everyone.observer])
    trials, x = fitted_trials(fitted.study, chosen, fitted.slice)
    _, observer = renumbered(trials.observer)
    counts, predicted = np.bincount(observer), np.empty(len(x))
    for own, fit in zip(rows_by_group(observer), functions.values(), strict=True):
        predicted[own] = fit.rate(x[own])
    groups, deviance, p = goodness_of_fit(observer, x, trials.outcome, predicted)
    # A criterion for each level takes up so much of any misfit that no function would be rejected.
    p[[bool(fit.shifts) for fit in functions.values()]] = np.nan
    return {
        name: [*fit.slopes(), int(counts[at]), int(groups[at]), number(deviance[at]), number(p[at])]
        for at, (name, fit) in enumerate(functions.items())
    }
