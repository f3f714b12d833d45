"""Each observer's fitted priors and the subjects' population, as tables and a figure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from visavis.errors import Refused
from visavis.figures.charts import Chart
from visavis.results.dataset import Dataset
from visavis.results.fitting.prior_panels import PriorPanels, parameter_label
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.array_types import Flags
from visavis_stimuli.fitted_model import (
    Columns,
    Estimate,
    Fit,
    FittedModel,
    ObserverFit,
    Parameter,
    PopulationFit,
)
from visavis_stimuli.words import say_list

Record = dict[str, Cell]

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


@dataclass(frozen=True)
class OwnTrials:
    """One observer's, with no more of the dataset than another process needs to fit them."""

    source: str
    columns: Columns
    outcome: Flags

    @classmethod
    def of(cls, dataset: Dataset, observer: int) -> "OwnTrials":
        trials = dataset.trials.where(dataset.trials.observer == observer)
        columns = {
            name: values[trials.stimulus]
            for name, values in trials.stimuli.items()
            if name != "stimulus"
        }
        return cls(dataset.name, columns, trials.outcome)

    def fit(self, model: FittedModel, intervals: bool) -> list[ObserverFit]:
        try:
            return model.fit(self.columns, self.outcome, intervals)
        except ValueError as error:
            raise Refused(f"{self.source}: {error}") from None


def fit_observer(dataset: Dataset, observer: int) -> list[ObserverFit]:
    return OwnTrials.of(dataset, observer).fit(model_of(dataset), intervals=True)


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
    pooled = [model.population(by_condition[each], intervals) for each in sorted(by_condition)]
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
    return _table("Fitted parameters, as numbers", headings, records, _method(dataset))


def readable_table(dataset: Dataset, priors: Priors) -> Table:
    parameters = model_of(dataset).parameters
    every_fit = [fit for own in priors.by_observer.values() for fit in own]
    conditions = list(every_fit[0].condition) if every_fit else []
    headings = [
        Heading("subject", "Observer"),
        *(Heading(name, dataset.axis_label(name), "g") for name in conditions),
        Heading("trials", "Trials", ","),
        *(Heading(each.name, parameter_label(each)) for each in parameters),
        Heading("lapse_rate", "Lapse rate", ".3f"),
    ]
    published = {each.name: each.published for each in parameters}
    records: list[Record] = [{"subject": "The source reports", **published}]
    label = dataset.subjects_label
    for pool in priors.pooled:
        counts = {name: f"{count:,}" for name, count in pool.subjects.items()}
        spreads = _in_words(parameters, pool.spreads)
        records.append(_readable(f"{label}, mean", pool, parameters))
        if any(spreads.values()):
            records.append({"subject": f"{label}, SD between them", **pool.condition, **spreads})
        records.append({"subject": f"{label}, number pooled", **pool.condition, **counts})
    for name, own in priors.by_observer.items():
        records += [_readable(name, fit, parameters) for fit in own]
    for name in priors.failures:
        records.append({"subject": name, **dict.fromkeys(published, "fit failed")})
    note = [
        _method(dataset),
        *_caveats(dataset, priors),
        "An SD depends on the model's likelihood, so it compares only roughly with the source's.",
    ]
    return _table("Fitted parameters", headings, records, " ".join(note))


def say_mean_priors(dataset: Dataset, priors: Priors) -> str:
    """The means of `readable_table`, as sentences, and who is missing from them."""
    said = []
    for pool in priors.pooled:
        means = [
            f"{parameter_label(each)}: {_say(each, pool.estimates[each.name])}, n = {count}"
            for each in model_of(dataset).parameters
            if (count := pool.subjects[each.name])
        ]
        condition = f" for {dataset.say_condition(pool.condition)}" if pool.condition else ""
        if means:
            said.append(
                f"The subjects' mean parameters{condition} were as follows, with any 95% interval "
                f"in brackets. {'. '.join(means)}."
            )
    return " ".join(said + _caveats(dataset, priors))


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
    columns = min(len(drawing.panels), 2)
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


def _numbers(fit: Fit) -> Record:
    numbers: Record = {**fit.condition, "trials": fit.trials}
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


def _with_limits(name: str, estimate: Estimate) -> Record:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _table(title: str, headings: list[Heading], records: list[Record], note: str) -> Table:
    rows = [[record.get(heading.name) for heading in headings] for record in records]
    return Table(title, headings, rows, note)


def _readable(name: str, fit: Fit, parameters: Sequence[Parameter]) -> Record:
    numbers = {"trials": fit.trials, "lapse_rate": fit.lapse_rate}
    return {"subject": name, **fit.condition, **numbers, **_in_words(parameters, fit.estimates)}


def _in_words(parameters: Sequence[Parameter], estimates: Mapping[str, Estimate]) -> dict[str, str]:
    return {each.name: _say(each, estimates[each.name]) for each in parameters}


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
        said.append(
            "Left out as no better than guessing, or with too few trials: "
            f"{say_list(guessers, _MAX_NAMES)}."
        )
    for cause in dict.fromkeys(priors.failures.values()):
        names = [name for name, own in priors.failures.items() if own == cause]
        said.append(f"Left out because the fit failed ({cause}): {say_list(names, _MAX_NAMES)}.")
    if priors.behind:
        said.append(
            f"The latest trials of {priors.behind:,} who had not finished are not fitted yet."
        )
    return said
