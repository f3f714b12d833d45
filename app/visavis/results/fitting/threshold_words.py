"""In words: how the thresholds and their mean were made."""

from collections.abc import Sequence

from visavis.analysis.own_criteria import SCATTER_P, TREND_P
from visavis.analysis.psychometric_fits import ADAPTIVE_MAX_LAPSE
from visavis.analysis.sigmoids import SIGMOIDS
from visavis.results.dataset import Dataset
from visavis.results.fitting.thresholds import (
    Thresholds,
    fit_thresholds,
    found,
    lacks_any,
    model_trials,
)
from visavis.results.rates.criteria import has_own_criteria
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
    "The false alarms of {whose} changed with the level (a trend at p < {trend_p}, or on fixed "
    "trials any difference at p < {scatter_p}). So each level has its own rate and criterion "
    "there, and the function is of the hit rate that its d′ would give at the observer's overall "
    "rate."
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
    "quarter of their own intervals (in quadrature; half with a free guess rate) for the bias that "
    "their fits share."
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
        if has_own_criteria(study, trials, column)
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
