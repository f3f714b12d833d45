"""The numbers of each panel: a rate, a reaction time or an index of sensitivity at each level."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from visavis.analysis.curves import Bars, Levels, Points, model_curve, rate_curve, rt_curve
from visavis.analysis.detection import Estimates
from visavis.analysis.trials import Trials, ratio
from visavis.results.comparing.sharing import items_of
from visavis.results.dataset import Dataset, kept_with_dataset
from visavis.results.rates import sensitivity
from visavis.results.slices import Slice, Split, slices_of, text_levels
from visavis.results.specification import YES
from visavis_stimuli.array_types import Flags, Floats, Indices
from visavis_stimuli.paradigm import Curve

Measure = Literal["rate", "hit_rate", "false_alarm_rate", "rt_s"] | sensitivity.Index
RATES = ("rate", "hit_rate", "false_alarm_rate")


@dataclass(frozen=True)
class Measured:
    """One panel's numbers."""

    measure: Measure
    slice: Slice
    subjects: Points | None
    models: dict[str, Points] = field(default_factory=dict)
    chance: Points | None = None

    @property
    def column(self) -> str:
        return self.slice.curve.column

    @property
    def split(self) -> Split:
        return self.slice.split

    @property
    def levels(self) -> Levels:
        return self.slice.axis.levels

    @property
    def key(self) -> tuple[object, ...]:
        return self.measure, self.column, *self.split.items()

    def on_axis_of(self, whole: Dataset) -> "Measured":
        """With text levels at their places among those of `whole`, which may have more."""
        if not self.levels.names:
            return self
        names = text_levels(whole, self.column)
        places = np.searchsorted(names, self.levels.names).astype(np.float64)

        def moved(points: Points) -> Points:
            return replace(points, x=places[points.x.astype(np.intp)])

        axis = replace(self.slice.axis, levels=replace(self.levels, x=places, names=names))
        return Measured(
            self.measure,
            replace(self.slice, axis=axis),
            self.subjects and moved(self.subjects),
            {name: moved(points) for name, points in self.models.items()},
            self.chance and moved(self.chance),
        )


def measure_label(dataset: Dataset, measure: Measure) -> str:
    return {
        "rate": dataset.outcome_label,
        "hit_rate": "Hit rate",
        "false_alarm_rate": "False-alarm rate",
        "rt_s": "Mean reaction time (s)",
        **sensitivity.index_labels(dataset.specification),
    }[measure]


@kept_with_dataset
def measure_curves(dataset: Dataset, bars: Bars) -> list[Measured]:
    """The rates, then any false alarms, then the reaction times."""
    curves = dataset.specification.curves
    measured = [each for curve in curves for each in measure_rates(dataset, curve, bars)]
    if dataset.has_hits:
        measured += [_false_alarms(dataset, each.slice, bars) for each in measured]
    for curve in curves:
        # A paradigm splits only its rates.
        timed = replace(curve, split_by=dataset.specification.by)
        measured += [_times(dataset, each, bars) for each in slices_of(dataset, timed)]
    return [each for each in measured if each.subjects or each.models]


def measure_rates(dataset: Dataset, curve: Curve, bars: Bars) -> list[Measured]:
    """For each of the curve's panels: the rate of the outcome, or in a yes/no task of hits."""
    return [measure_outcomes(dataset, each, bars) for each in slices_of(dataset, curve)]


def curve_trials(dataset: Dataset, trials: Trials) -> Trials:
    """With the outcome that curves show. In a yes/no task that is saying yes."""
    if not dataset.has_hits:
        return trials
    answered = trials.with_response()
    return replace(answered, outcome=answered.response == YES)


def measure_outcomes(dataset: Dataset, part: Slice, bars: Bars) -> Measured:
    levels, chosen = part.axis.levels, part.chosen & ~dataset.lacks_target
    subjects, models = _rates(dataset, chosen, levels, bars)
    if dataset.has_hits:
        return Measured("hit_rate", part, subjects, models)
    return Measured("rate", part, subjects, models, _chance(dataset, chosen, levels))


def _false_alarms(dataset: Dataset, part: Slice, bars: Bars) -> Measured:
    levels, chosen = part.axis.levels, part.chosen & dataset.lacks_target
    if not part.axis.shares_absent:
        return Measured("false_alarm_rate", part, *_rates(dataset, chosen, levels, bars))
    subjects, models = _rates(dataset, chosen, Levels.single(len(chosen)), bars)
    x = levels.x[np.unique(levels.of_stimulus[part.chosen & dataset.has_levels])]
    models = {name: points.repeated_at(x) for name, points in models.items()}
    return Measured("false_alarm_rate", part, subjects and subjects.repeated_at(x), models)


def _rates(
    dataset: Dataset, chosen: Flags, levels: Levels, bars: Bars
) -> tuple[Points | None, dict[str, Points]]:
    """Of the subjects and of each model, where they have trials."""
    trials = curve_trials(dataset, dataset.subjects.on_stimuli(chosen))
    subjects = rate_curve(trials, levels, bars, dataset.condition) if len(trials.outcome) else None
    models = {}
    for name, own in dataset.models.items():
        if len((trials := curve_trials(dataset, own.on_stimuli(chosen))).outcome):
            models[name] = model_points(dataset, trials, levels, bars)
    return subjects, models


def model_points(dataset: Dataset, model: Trials, levels: Levels, bars: Bars) -> Points:
    """One model's rates, on the trials that subjects saw."""
    return model_curve(model, dataset.showings, levels, bars, dataset.condition, items_of(dataset))


def _chance(dataset: Dataset, chosen: Flags, levels: Levels) -> Points | None:
    if dataset.chance is None:
        return None
    showings = dataset.showings * chosen
    trials = np.bincount(levels.of_stimulus, showings, len(levels.x)).astype(np.float64)
    expected = np.bincount(levels.of_stimulus, showings * dataset.chance, len(levels.x))
    rate = ratio(expected, trials)
    return Points(levels.x, rate, rate, rate, trials, rate[None]).at(trials > 0)


def _times(dataset: Dataset, part: Slice, bars: Bars) -> Measured:
    trials = dataset.subjects.on_stimuli(part.chosen & ~dataset.lacks_target)
    if np.isnan(trials.rt_ms).all():
        return Measured("rt_s", part, None)
    return Measured("rt_s", part, rt_curve(trials, part.axis.levels, bars, dataset.condition))


@kept_with_dataset
def measure_sensitivity(dataset: Dataset) -> list[Measured]:
    """d′ in every panel, then the bias, then type-2 AUC."""
    indices = list(sensitivity.overall(dataset))
    measured = []
    subjects, only = dataset.observers(models=False), np.zeros(1, np.intp)
    for part in sensitivity_slices(dataset):
        axis, x = part.axis, part.axis.levels.x
        of_subjects = sensitivity.estimate(dataset, dataset.subjects.on_stimuli(part.chosen), axis)
        of_models = {
            name: sensitivity.estimate(dataset, own.on_stimuli(part.chosen).as_one_observer(), axis)
            for name, own in dataset.models.items()
        }
        for index, found in of_subjects.items():
            group = as_points(found, subjects, x)
            models = {
                name: points
                for name, own in of_models.items()
                if (points := as_points(own[index], only, x))
            }
            if group or models:
                measured.append(Measured(index, part, group, models))
    return [each for index in indices for each in measured if each.measure == index]


def sensitivity_slices(dataset: Dataset) -> list[Slice]:
    curves = dataset.specification.curves if sensitivity.overall(dataset) else ()
    return [part for curve in curves for part in slices_of(dataset, curve)]


def as_points(everyone: Estimates, observers: Indices, x: Floats) -> Points | None:
    """These observers' mean, at the levels where any has a value."""
    found = everyone.of(observers)
    mean, low, high = found.mean()
    if len(observers) == 1:
        low, high = (end[0] for end in found.own_intervals())
    trials = np.where(np.isnan(found.value), 0, found.trials).sum(axis=0)
    points = Points(x, mean, low, high, trials, found.value).at(~np.isnan(mean))
    return points if len(points.x) else None
