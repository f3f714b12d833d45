"""Each observer's fitted priors and the subjects' population, as tables and a figure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from visavis.errors import Refused
from visavis.figures.charts import Chart
from visavis.lab.results.dataset import Dataset
from visavis.lab.results.prior_panels import PriorPanels, parameter_label
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.fitted_model import (
    Estimate,
    Fit,
    FittedModel,
    ObserverFit,
    Parameter,
    PopulationFit,
)

_MAX_NAMES = 10
METHOD = (
    "A parameter that an observer's answers cannot identify has no value, and is left out of the "
    "population's mean and of the figure."
)


@dataclass(frozen=True)
class Priors:
    by_observer: Mapping[str, Sequence[ObserverFit]]
    pooled: Sequence[PopulationFit]
    """For each condition. Empty with no subjects, and while some are still to be fitted."""
    failures: Mapping[str, str] = field(default_factory=dict)
    """The cause, by observer."""
    behind: int = 0
    """How many observers have answered more trials since they were fitted."""


def fit_observer(dataset: Dataset, observer: int, intervals: bool = True) -> list[ObserverFit]:
    trials = dataset.trials.where(dataset.trials.observer == observer)
    columns = {
        name: values[trials.stimulus]
        for name, values in trials.stimuli.items()
        if name != "stimulus"
    }
    try:
        return model_of(dataset).fit(columns, trials.outcome, intervals)
    except ValueError as error:
        raise Refused(f"{dataset.name}: {error}") from None


def pool_subjects(
    dataset: Dataset, by_observer: Mapping[str, Sequence[ObserverFit]], intervals: bool = True
) -> Priors:
    """Adds the population of each condition to the observers' own fits. Models stay out of it."""
    by_observer = _without_sole_condition(by_observer)
    by_condition: dict[tuple[float, ...], list[ObserverFit]] = {}
    for own in _of_kind(dataset, by_observer, models=False).values():
        for fit in own:
            by_condition.setdefault(tuple(fit.condition.values()), []).append(fit)
    model = model_of(dataset)
    pooled = [model.pool(by_condition[each], intervals) for each in sorted(by_condition)]
    return Priors(by_observer, pooled)


def model_of(dataset: Dataset) -> FittedModel:
    assert dataset.paradigm.fitted_model, "Only paradigms with a fitted model come here."
    return dataset.paradigm.fitted_model


def all_fits(dataset: Dataset, priors: Priors) -> dict[str, Sequence[Fit]]:
    return {f"{dataset.subjects_label} pooled": priors.pooled, **priors.by_observer}


def numbers_table(dataset: Dataset, fits: Mapping[str, Sequence[Fit]]) -> Table:
    """For programs: a column for each estimate, limit and flag."""
    records = [{"subject": name} | _numbers(fit) for name, own in fits.items() for fit in own]
    names = list(dict.fromkeys(name for record in records for name in record))
    headings = [Heading(name, name, "" if name == "subject" else ".4g") for name in names]
    rows = [[record.get(name) for name in names] for record in records]
    return Table("Fitted parameters, as numbers", headings, rows, _method(dataset))


def readable_table(dataset: Dataset, priors: Priors) -> Table:
    parameters = model_of(dataset).parameters
    headings = [
        Heading("subject", "Observer"),
        Heading("trials", "Trials", ","),
        *(Heading(each.name, parameter_label(each)) for each in parameters),
        Heading("lapse_rate", "Lapse rate", ".3f"),
    ]
    rows: list[list[Cell]] = [
        ["The source reports", None, *(each.published for each in parameters), None]
    ]
    for pool in priors.pooled:
        rows += _population_rows(dataset, pool)
    for name, own in priors.by_observer.items():
        for fit in own:
            cells = [_say(each, fit.estimates[each.name]) for each in parameters]
            rows.append([_in_condition(dataset, name, fit), fit.trials, *cells, fit.lapse_rate])
    rows += [[name, None, *["fit failed"] * len(parameters), None] for name in priors.failures]
    note = [
        _method(dataset),
        *_caveats(dataset, priors),
        "The source's SDs come from another likelihood, and compare only roughly.",
    ]
    return Table("Fitted parameters", headings, rows, " ".join(note))


def priors_chart(dataset: Dataset, priors: Priors, singles: bool) -> Chart | None:
    if dataset.has_subjects and not priors.pooled:
        return None
    subjects = _of_kind(dataset, priors.by_observer, models=False)
    drawing = PriorPanels(
        dataset,
        model_of(dataset),
        priors.pooled,
        [fit for own in subjects.values() for fit in own],
        _of_kind(dataset, priors.by_observer, models=True),
        singles,
    )
    if not drawing.panels:
        return None
    caption = " ".join([drawing.caption(), METHOD, *_caveats(dataset, priors)])
    columns = 2 if len(drawing.panels) == 4 else min(len(drawing.panels), 3)
    return Chart("Fitted priors", dataset.included, caption, drawing.panels, columns)


def _without_sole_condition(
    by_observer: Mapping[str, Sequence[ObserverFit]],
) -> Mapping[str, Sequence[ObserverFit]]:
    """A condition that every trial shares tells no fits apart, so it is not named."""
    if len({tuple(fit.condition.values()) for own in by_observer.values() for fit in own}) > 1:
        return by_observer
    return {name: [replace(fit, condition={}) for fit in own] for name, own in by_observer.items()}


def _of_kind(
    dataset: Dataset, by_observer: Mapping[str, Sequence[ObserverFit]], *, models: bool
) -> dict[str, Sequence[ObserverFit]]:
    is_model = dict(zip(dataset.trials.observers, dataset.trials.is_model, strict=True))
    return {name: own for name, own in by_observer.items() if is_model[name] == models}


def _numbers(fit: Fit) -> dict[str, Cell]:
    numbers: dict[str, Cell] = {**fit.condition, "trials": fit.trials}
    for name, estimate in fit.estimates.items():
        numbers |= _with_limits(name, estimate) | {f"{name}_flag": estimate.flag}
    numbers["lapse_rate"] = fit.lapse_rate
    if isinstance(fit, ObserverFit):
        numbers["guessing_p"] = fit.guessing_p
    if isinstance(fit, PopulationFit):
        for name, spread in fit.spreads.items():
            numbers |= _with_limits(f"{name}_spread", spread)
            numbers[f"{name}_subjects"] = fit.subjects[name]
    return numbers


def _with_limits(name: str, estimate: Estimate) -> dict[str, Cell]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _population_rows(dataset: Dataset, pool: PopulationFit) -> list[list[Cell]]:
    parameters, label = model_of(dataset).parameters, dataset.subjects_label
    means = [_say(each, pool.estimates[each.name]) for each in parameters]
    spreads = [_say(each, pool.spreads[each.name]) for each in parameters]
    counts = [str(pool.subjects[each.name]) for each in parameters]
    return [
        [_in_condition(dataset, f"{label}, mean", pool), pool.trials, *means, pool.lapse_rate],
        [_in_condition(dataset, f"{label}, SD between them", pool), None, *spreads, None],
        [_in_condition(dataset, f"{label}, number pooled", pool), None, *counts, None],
    ]


def _in_condition(dataset: Dataset, name: str, fit: Fit) -> str:
    return f"{name}: {dataset.say_condition(fit.condition)}" if fit.condition else name


def _say(parameter: Parameter, estimate: Estimate) -> str:
    def number(value: float | None) -> str:
        decimals = 1 if parameter.unit else 2
        return "∞" if value is None else f"{value:z.{decimals}f}".replace("-", "−")

    if estimate == Estimate():
        return ""
    said = estimate.flag or number(estimate.value)
    if estimate.low is None and estimate.high is None:
        return said
    return f"{said} [{number(estimate.low)}, {number(estimate.high)}]"


def _method(dataset: Dataset) -> str:
    return f"{dataset.included} {model_of(dataset).method} {METHOD}"


def _caveats(dataset: Dataset, priors: Priors) -> list[str]:
    """Who is missing from these results, or is not up to date, and why."""
    said = []
    guessers = [
        name for name, own in priors.by_observer.items() if not any(fit.solution for fit in own)
    ]
    if guessers:
        said.append(f"Not told apart from guessing, and so left out: {_listed(guessers)}.")
    for cause in dict.fromkeys(priors.failures.values()):
        names = [name for name, own in priors.failures.items() if own == cause]
        said.append(f"Left out because the fit failed ({cause}): {_listed(names)}.")
    if priors.behind:
        said.append(
            f"The latest trials of {priors.behind:,} who had not finished are not fitted yet."
        )
    return said


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MAX_NAMES
    return ", ".join(names[:_MAX_NAMES]) + (f" and {more:,} more" if more > 0 else "")
