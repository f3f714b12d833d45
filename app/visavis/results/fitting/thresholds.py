"""Each observer's psychometric function, in each condition that the results are split by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from visavis.analysis.echoes import without_echoes
from visavis.analysis.psychometric import Fit, NoThreshold, Psychometric, Reason
from visavis.analysis.psychometric_fits import (
    fit_equality,
    fit_psychometric,
    fit_yes_no,
    fit_yes_no_by_level,
)
from visavis.analysis.tested_levels import Searched
from visavis.analysis.trials import Trials, renumbered
from visavis.results.comparing.sharing import items_of
from visavis.results.dataset import Dataset, kept_with_dataset
from visavis.results.rates.criteria import has_own_criteria, is_within
from visavis.results.rates.measures import curve_trials
from visavis.results.slices import Slice, difficulty, fittable_columns, slices_of
from visavis_stimuli.array_types import Flags, Floats, Indices

Fits = dict[str, Fit]
"""By observer, on the `fitted_scale`."""


@dataclass(frozen=True)
class Thresholds:
    """Those of one study in one condition."""

    study: Dataset
    slice: Slice
    subjects: Fits
    models: Fits


def fit_thresholds(dataset: Dataset) -> list[Thresholds]:
    return [
        Thresholds(study, *each)
        for study in dataset.studies
        for each in _fit_study(study, difficulty(dataset))
    ]


@kept_with_dataset
def _fit_study(study: Dataset, column: str | None) -> list[tuple[Slice, Fits, Fits]]:
    if not (column and has_functions(study) and column in fittable_columns(study)):
        return []
    return [
        (part, fit_each(study, study.subjects, part), fit_each(study, model_trials(study), part))
        for part in slices_of(study, study.specification.curve(column))
    ]


@kept_with_dataset
def model_trials(study: Dataset) -> Trials:
    """Those that functions are fitted to. An echo would narrow an interval for nothing."""
    return without_echoes(study.model, items_of(study)) if study.has_model else study.model


def has_functions(dataset: Dataset) -> bool:
    """Whether a sigmoid suits the task."""
    wanted = dataset.specification
    if not wanted.has_right_answer:
        return len(wanted.choices) == 2 and not wanted.fitted_model
    # Without hits and false alarms, a yes/no threshold would depend on an unknown criterion.
    return dataset.has_hits or not wanted.is_yes_no


def fitted_scale(study: Dataset, x: Floats) -> Floats:
    """The levels themselves, or their base-10 logarithms."""
    with np.errstate(divide="ignore"):
        return np.log10(x) if study.specification.fitting.is_log else x


def own_scale(study: Dataset, fitted: Floats) -> Floats:
    """The inverse of `fitted_scale`."""
    return np.power(10.0, fitted) if study.specification.fitting.is_log else fitted


def searched_in(study: Dataset, part: Slice) -> Searched | None:
    """Where an adaptive procedure looked for the slice's thresholds, on the `fitted_scale`."""
    if (search := study.specification.search) is None:
        return None
    low, high = search.ends_of(part.split)
    if study.specification.fitting.is_log and low <= 0:
        levels = study.trials.stimuli[search.column]
        low = levels[levels > 0].min(initial=high / 2)
    low, high = fitted_scale(study, np.array([low, high])).tolist()
    return Searched(low, high, {"higher": True, "lower": False}.get(search.easier))


def fitted_trials(study: Dataset, everyone: Trials, part: Slice) -> tuple[Trials, Floats]:
    """Those that have a level in the slice, and that level on the `fitted_scale`."""
    # A model's trials count whether or not a subject has seen them.
    trials = curve_trials(study, everyone.on_stimuli(part.in_split & ~study.lacks_target))
    return trials, fitted_scale(study, trials.stimuli[part.curve.column][trials.stimulus])


def fit_each(study: Dataset, everyone: Trials, part: Slice) -> Fits:
    """For each of these observers who has trials in the slice."""
    trials, x = fitted_trials(study, everyone, part)
    fitted, observer = renumbered(trials.observer)
    if not len(fitted):
        return {}
    table = observer, x, trials.outcome, np.ones(len(observer))
    family = study.specification.fitting.family
    # Models answer the whole pool, as they would a fixed design.
    searched = None if trials.is_model[fitted].all() else searched_in(study, part)
    if not study.specification.has_right_answer:
        fits = fit_equality(*table, family)
    elif has_own_criteria(study, everyone, part.curve.column):
        columns = _with_absent(study, everyone, part, fitted)
        fits = fit_yes_no_by_level(*columns, family, searched)
    elif study.has_hits:
        absent = curve_trials(study, everyone.on_stimuli(part.in_split & study.lacks_target))
        noise = absent.count_by_observer(absent.outcome)[fitted], absent.count_by_observer()[fitted]
        fits = fit_yes_no(*table, *noise, family, searched)
    else:
        guess = None
        if study.chance is not None:
            # Rounded, so that a mean of equal rates prints as that rate does elsewhere.
            guess = trials.mean_by_observer(study.chance[trials.stimulus])[fitted].round(9)
        fits = fit_psychometric(*table, guess, family, searched)
    return {trials.observers[at]: fit for at, fit in zip(fitted, fits, strict=True)}


def _with_absent(
    study: Dataset, everyone: Trials, part: Slice, fitted: Indices
) -> tuple[Indices, Floats, Flags, Flags]:
    """For each trial of these observers: their place, the level, a yes, and a target."""
    column = part.curve.column
    trials = curve_trials(study, everyone.on_stimuli(part.in_split & is_within(study, column)))
    trials = trials.where(np.isin(trials.observer, fitted))
    x = fitted_scale(study, trials.stimuli[column][trials.stimulus])
    has_target = ~study.lacks_target[trials.stimulus]
    return np.searchsorted(fitted, trials.observer), x, trials.outcome, has_target


def found(fits: Fits) -> dict[str, Psychometric]:
    return {name: fit for name, fit in fits.items() if isinstance(fit, Psychometric)}


def without_for(reason: Reason, fits: Fits) -> list[str]:
    """The observers who have no threshold for this reason."""
    missing = {name: fit for name, fit in fits.items() if isinstance(fit, NoThreshold)}
    return [name for name, fit in missing.items() if fit.reason is reason]


def split_columns(fitted: Sequence[Thresholds]) -> list[str]:
    return list(dict.fromkeys(name for each in fitted for name in each.slice.split))


def lacks_any(fitted: Sequence[Thresholds]) -> bool:
    """Whether some subject has no threshold in some condition."""
    return any(len(found(each.subjects)) < len(each.subjects) for each in fitted)


def threshold_label(dataset: Dataset) -> str:
    return "Threshold" if dataset.specification.has_right_answer else "PSE"
