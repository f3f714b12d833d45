"""Each observer's psychometric function, in each condition that the results are split by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from visavis.analysis.echoes import without_echoes
from visavis.analysis.psychometric import (
    ADAPTIVE_MAX_LAPSE,
    Fit,
    Psychometric,
    Searched,
    fit_equality,
    fit_psychometric,
    fit_yes_no,
)
from visavis.analysis.sigmoids import SIGMOIDS
from visavis.analysis.trials import Floats, Trials
from visavis.results.comparing.sharing import items_of
from visavis.results.dataset import Dataset, kept_with_dataset
from visavis.results.rates.measures import curve_trials
from visavis.results.slices import Slice, difficulty, slices_of
from visavis_stimuli.words import count_of

_MIDPOINT = (
    "The threshold is the midpoint of a {function} between the guess rate (chance where it is "
    "known, else free) and one minus a free lapse rate"
)
_D_PRIME_1 = (
    "The threshold is the level at which d′ is 1, so it discounts the criterion. It is read off a "
    "{function} for the hit rate, between one false-alarm rate for all levels and one minus a "
    "lapse rate, both fitted too"
)
_EQUALITY = (
    "The threshold is the point of subjective equality (PSE), at which both choices are equally "
    "likely. It is read off a {function} with a free lapse rate at each end"
)
_METHOD = (
    "Each observer was fitted alone. {threshold}: its posterior median, with a 95% credible "
    "interval. {unless} The group's is the {mean} of the subjects who have one, with Student's "
    "interval for these stimuli, widened by a quarter of their own intervals (in quadrature) for "
    "the bias that their fits share."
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


def found(fits: Fits) -> dict[str, Psychometric]:
    return {name: fit for name, fit in fits.items() if isinstance(fit, Psychometric)}


def alike(fits: Sequence[Psychometric]) -> list[Psychometric]:
    """Those that run the way most do. Thresholds of rising and falling functions have no mean."""
    mostly_rising = 2 * sum(fit.rising for fit in fits) > len(fits)
    return [fit for fit in fits if fit.rising == mostly_rising]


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
    method = _METHOD.format(
        threshold=threshold.format(function=function),
        unless=unless,
        mean="geometric mean" if fitting.is_log else "mean",
    )
    if fitting.guess is not None and threshold != _MIDPOINT:
        method += " The chance rate that was given has no part in this function."
    return " ".join([*_say_count(dataset, fitted), *_say_direction(fitted), method])


def _say_count(dataset: Dataset, fitted: Sequence[Thresholds]) -> list[str]:
    with_one = sum(len(found(each.subjects)) for each in fitted)
    tried = sum(len(each.subjects) for each in fitted)
    if with_one == tried:
        return []
    of = count_of(tried, dataset.subject_noun)
    if any(each.slice.split for each in fitted):
        of = f"{count_of(tried, 'fit')} to a {dataset.subject_noun} in a condition"
    return [f"Of {of}, {with_one:,} {'has' if with_one == 1 else 'have'} a threshold."]


def _say_direction(fitted: Sequence[Thresholds]) -> list[str]:
    rising = {fit.rising for each in fitted for fit in found(each.subjects | each.models).values()}
    if len(rising) == 2:
        return ["Some functions rise with the level and some fall; no mean is taken over both."]
    return [f"The functions {'rise' if each else 'fall'} with the level." for each in rising]
