"""Each observer's psychometric function, in each condition that the results are split by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from visavis.analysis.echoes import without_echoes
from visavis.analysis.own_criteria import SCATTER_P, TREND_P, criteria_differ
from visavis.analysis.psychometric import Fit, NoThreshold, Psychometric, Reason
from visavis.analysis.psychometric_fits import (
    ADAPTIVE_MAX_LAPSE,
    fit_equality,
    fit_psychometric,
    fit_yes_no,
    fit_yes_no_by_level,
)
from visavis.analysis.sigmoids import SIGMOIDS
from visavis.analysis.tested_levels import Searched, tally
from visavis.analysis.trials import Trials
from visavis.results.comparing.sharing import items_of
from visavis.results.dataset import Dataset, kept_with_dataset
from visavis.results.rates.measures import curve_trials
from visavis.results.slices import Slice, absent_have, difficulty, slices_of
from visavis_stimuli.array_types import Flags, Floats, Indices
from visavis_stimuli.words import count_of, joined

_MIDPOINT = (
    "The threshold is the midpoint of a {function} between the guess rate (chance where it is "
    "known, else free) and one minus a free lapse rate"
)
_D_PRIME_1 = (
    "The threshold is the level at which d′ is 1, so it discounts the criterion. It is read off a "
    "{function} for the hit rate, between the false-alarm rate and one minus a "
    "lapse rate, both fitted too"
)
_OWN_CRITERIA = (
    "The false alarms of {whose} changed with the level (a trend at p < {trend_p}, or any "
    "difference at p < {scatter_p}). So each level has its own rate and criterion there, and the "
    "function is of the hit rate that its d′ would give at the observer's overall rate."
)
_EQUALITY = (
    "The threshold is the point of subjective equality (PSE), at which both choices are equally "
    "likely. It is read off a {function} with a free lapse rate at each end"
)
_METHOD = (
    "Each observer was fitted alone. {threshold}: its posterior median, with a 95% credible "
    "interval. {unless}"
)
_MEAN = (
    "The group's is the subjects' {mean}, with Student's interval for these stimuli, widened by a "
    "quarter of their own intervals (in quadrature) for the bias that their fits share."
)
WITHOUT_THEIR_OWN = (
    "A subject with no threshold still counts, unless they saw fewer than three levels: at their "
    "posterior median, or if that is beyond the range of the levels, as a censored value from a "
    "normal population (Tobit). At least half of the subjects must have a threshold."
)
_UNLESS = (
    "An observer has none unless their answers change with the level{beats} p < 0.01), and the "
    "levels tested enclose and constrain it."
)
_UNLESS_ADAPTIVE = (
    "An adaptive track is refitted from all its trials, with a uniform prior over the pool's range "
    "and a quarter more on each side{lapse}. It has none unless the pool encloses it, the trials "
    "constrain it, and the answers beat guessing (p < 0.05)."
)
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
    if not (column and has_functions(study)) or study.level_counts.get(column, 0) < 3:
        return []
    return [
        (part, fit_each(study, study.subjects, part), fit_each(study, model_trials(study), part))
        for part in slices_of(study, study.specification.curve(column))
        if not part.axis.levels.names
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
    fitted, observer = np.unique(trials.observer, return_inverse=True)
    if not len(fitted):
        return {}
    table = observer, x, trials.outcome, np.ones(len(observer))
    family = study.specification.fitting.family
    # Models answer the whole pool, as they would a fixed design.
    searched = None if trials.is_model[fitted].all() else searched_in(study, part)
    if not study.specification.has_right_answer:
        fits = fit_equality(*table, family)
    elif _has_own_criteria(study, everyone, part.curve.column):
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


def _has_own_criteria(study: Dataset, everyone: Trials, column: str) -> bool:
    """Whether these observers' false alarms depend on the level, as on a presentation time."""
    if not absent_have(study, column):
        return False
    absent = curve_trials(
        study, everyone.on_stimuli(study.lacks_target & _is_within(study, column))
    )
    observer = np.unique(absent.observer, return_inverse=True)[1]
    x = absent.stimuli[column][absent.stimulus]
    return bool(len(x)) and criteria_differ(tally(observer, x, absent.outcome, np.ones(len(x))))


def _is_within(study: Dataset, column: str) -> Flags:
    """For each stimulus: whether its level is within the range of those with a target."""
    levels = study.trials.stimuli[column]
    of_targets = levels[~study.lacks_target]
    return np.asarray((levels >= np.nanmin(of_targets)) & (levels <= np.nanmax(of_targets)))


def _with_absent(
    study: Dataset, everyone: Trials, part: Slice, fitted: Indices
) -> tuple[Indices, Floats, Flags, Flags]:
    """For each trial of these observers: their place, the level, a yes, and a target."""
    column = part.curve.column
    trials = curve_trials(study, everyone.on_stimuli(part.in_split & _is_within(study, column)))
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


def lacks_any(fitted: Sequence[Thresholds]) -> bool:
    """Whether some subject has no threshold in some condition."""
    return any(len(found(each.subjects)) < len(each.subjects) for each in fitted)


def threshold_label(dataset: Dataset) -> str:
    return "Threshold" if dataset.specification.has_right_answer else "PSE"


def say_method(dataset: Dataset) -> str:
    """Empty if these data have no thresholds."""
    fitted = fit_thresholds(dataset)
    if not fitted:
        return ""
    fitting = dataset.specification.fitting
    threshold, beats = _MIDPOINT, " and beat a known chance rate (each"
    if not dataset.specification.has_right_answer:
        threshold, beats = _EQUALITY, " (at"
    elif dataset.has_hits:
        threshold, beats = _D_PRIME_1, " and beat their false-alarm rate (each"
    function = f"{SIGMOIDS[fitting.family].label} function"
    if fitting.is_log and fitting.family != "weibull":
        function += " of the level's logarithm"
    unless = _UNLESS.format(beats=beats)
    if dataset.specification.search:
        lapse = "" if dataset.has_hits else f", and a lapse rate of at most {ADAPTIVE_MAX_LAPSE}"
        adaptive = _UNLESS_ADAPTIVE.format(lapse=lapse)
        others = unless.replace("An observer", "Any other observer")
        has_others = dataset.has_model or not all(
            each.specification.search for each in dataset.studies
        )
        unless = f"{adaptive} {others}" if has_others else adaptive
    said = [*_say_count(dataset, fitted), *_say_direction(fitted)]
    said.append(_METHOD.format(threshold=threshold.format(function=function), unless=unless))
    said += _say_criteria(dataset, fitted[0].slice.curve.column)
    if fitting.guess is not None and threshold != _MIDPOINT:
        said.append("The chance rate that was given has no part in this function.")
    return " ".join(said + _say_mean(dataset, fitted))


def _say_criteria(dataset: Dataset, column: str) -> list[str]:
    whose = [
        f"the {who} in {study.name}" if dataset.pool_of else f"the {who}"
        for study in dataset.studies
        for who, trials in (("subjects", study.subjects), ("models", model_trials(study)))
        if _has_own_criteria(study, trials, column)
    ]
    if not whose:
        return []
    return [_OWN_CRITERIA.format(whose=joined(whose), trend_p=TREND_P, scatter_p=SCATTER_P)]


def _say_mean(dataset: Dataset, fitted: Sequence[Thresholds]) -> list[str]:
    if len(dataset.observers(models=False)) < 2:
        return []
    mean = "geometric mean" if dataset.specification.fitting.is_log else "mean"
    return [_MEAN.format(mean=mean), *[WITHOUT_THEIR_OWN] * lacks_any(fitted)]


def _say_count(dataset: Dataset, fitted: Sequence[Thresholds]) -> list[str]:
    if not lacks_any(fitted):
        return []
    with_one = sum(len(found(each.subjects)) for each in fitted)
    tried = sum(len(each.subjects) for each in fitted)
    of = count_of(tried, dataset.subject_noun)
    if any(each.slice.split for each in fitted):
        of = f"{count_of(tried, 'fit')} to a {dataset.subject_noun} in a condition"
    return [f"Of {of}, {with_one:,} {'has' if with_one == 1 else 'have'} a threshold."]


def _say_direction(fitted: Sequence[Thresholds]) -> list[str]:
    rising = {fit.rising for each in fitted for fit in found(each.subjects | each.models).values()}
    if len(rising) == 2:
        return ["Some functions rise with the level and some fall; no mean is taken over both."]
    return [f"The functions {'rise' if each else 'fall'} with the level." for each in rising]
