"""Each observer's psychometric function, in each condition that the results are split by."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from visavis.analysis.intervals import mean_interval
from visavis.analysis.psychometric import NoThreshold, Psychometric, fit_psychometric, fit_yes_no
from visavis.analysis.trials import Trials
from visavis.results.dataset import Dataset, count_of, kept_with_dataset, number
from visavis.results.headings import Scientific, interval_headings
from visavis.results.measures import curve_trials
from visavis.results.slices import Slice, slices_of
from visavis.results.stacking import STUDY, by_study
from visavis.tabular.writing import Cell, Heading, Table

_MIDPOINT = (
    "The threshold is the midpoint of a logistic function between the guess rate (chance where it "
    "is known, else free) and one minus a free lapse rate"
)
_D_PRIME_1 = (
    "The threshold is the level at which d′ is 1, so it discounts the criterion. It is read off a "
    "logistic function of the hit rate, between one false-alarm rate for all levels and one minus "
    "a lapse rate, both fitted too"
)
_METHOD = (
    "Each observer was fitted alone. {threshold}: its posterior median, with a 95% credible "
    "interval. An observer has none unless their answers change with the level and beat {chance} "
    "(each p < 0.01), and the levels tested enclose and constrain it. The group's is the mean of "
    "the subjects who have one, with Student's interval for these stimuli."
)
METHOD = _METHOD.format(threshold=_MIDPOINT, chance="a known chance rate")
YES_NO_METHOD = _METHOD.format(threshold=_D_PRIME_1, chance="their false-alarm rate")
Fit = Psychometric | NoThreshold
Fits = dict[str, Fit]


@dataclass(frozen=True)
class Thresholds:
    """Those of one study in one condition."""

    study: Dataset
    slice: Slice
    subjects: Fits
    models: Fits


def fit_thresholds(dataset: Dataset) -> list[Thresholds]:
    return [Thresholds(study, *each) for study in dataset.studies for each in _fit_study(study)]


@kept_with_dataset
def _fit_study(study: Dataset) -> list[tuple[Slice, Fits, Fits]]:
    curve = study.specification.threshold_curve
    # Without hits and false alarms, a yes/no threshold would depend on an unknown criterion.
    is_confounded = study.specification.is_yes_no and not study.has_hits
    if not curve or is_confounded or study.level_counts.get(curve.column, 0) < 3:
        return []
    return [
        (part, fit_each(study, study.subjects, part), fit_each(study, study.model, part))
        for part in slices_of(study, curve)
        if not part.axis.levels.names
    ]


def fit_each(study: Dataset, everyone: Trials, part: Slice) -> Fits:
    """For each of these observers who has trials in the slice."""
    # A model's trials count whether or not a subject has seen them.
    answered = curve_trials(study, everyone.on_stimuli(part.in_split))
    trials = answered.on_stimuli(~study.lacks_target)
    fitted, observer = np.unique(trials.observer, return_inverse=True)
    if not len(fitted):
        return {}
    x, once = trials.stimuli[part.curve.column][trials.stimulus], np.ones(len(observer))
    if study.has_hits:
        absent = answered.on_stimuli(study.lacks_target)
        noise = absent.count_by_observer(absent.outcome)[fitted], absent.count_by_observer()[fitted]
        fits = fit_yes_no(observer, x, trials.outcome, once, *noise)
    else:
        guess = None
        if study.chance is not None:
            # Rounded, so that a mean of equal rates prints as that rate does elsewhere.
            guess = trials.mean_by_observer(study.chance[trials.stimulus])[fitted].round(9)
        fits = fit_psychometric(observer, x, trials.outcome, once, guess)
    return {trials.observers[at]: fit for at, fit in zip(fitted, fits, strict=True)}


def found(fits: Fits) -> dict[str, Psychometric]:
    return {name: fit for name, fit in fits.items() if isinstance(fit, Psychometric)}


def say_method(dataset: Dataset) -> str:
    """Empty if these data have no thresholds."""
    fitted = fit_thresholds(dataset)
    if not fitted:
        return ""
    method = YES_NO_METHOD if dataset.has_hits else METHOD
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


def thresholds_table(dataset: Dataset) -> Table | None:
    fitted = fit_thresholds(dataset)
    if not fitted:
        return None
    by = list(dict.fromkeys(name for each in fitted for name in each.slice.split))
    rows = _mean_rows(dataset, fitted, by)
    for each in fitted:
        split = [each.slice.split.get(name) for name in by]
        for name, fit in (each.models | each.subjects).items():
            rows.append([each.study.name, name, *split, *_fit_cells(fit)])
    style = _style([fit for each in fitted for fit in found(each.models | each.subjects).values()])
    headings = [
        STUDY,
        Heading("subject", "Observer"),
        *(Scientific(name, dataset.axis_label(name), "g") for name in by),
        Heading("threshold", "Threshold", style),
        *interval_headings(style),
        Heading("scale", "Scale", style),
        Heading("guess", "False alarms" if dataset.has_hits else "Guess", ".3f"),
        Heading("lapse", "Lapse", ".3f"),
        Heading("direction", "Direction"),
        Heading("remark", "Remark"),
    ]
    title = f"Thresholds: {dataset.axis_label(fitted[0].slice.curve.column)}"
    note = f"{dataset.included} {say_method(dataset)}"
    return by_study(dataset, Table(title, headings, rows, note))


def _fit_cells(fit: Fit) -> list[Cell]:
    if not isinstance(fit, Psychometric):
        return [*[None] * 7, fit]
    direction = "rises" if fit.rising else "falls"
    return [fit.threshold, fit.low, fit.high, fit.scale, fit.guess, fit.lapse, direction, ""]


def _style(fits: Sequence[Psychometric]) -> str:
    """Enough decimals for two digits of the narrowest interval, and at least two."""
    narrowest = min((fit.high - fit.low for fit in fits), default=1)
    return f"z.{max(1 - math.floor(math.log10(narrowest or 1)), 2)}f"


def _mean_rows(dataset: Dataset, fitted: Sequence[Thresholds], by: list[str]) -> list[list[Cell]]:
    """In each condition: for each study, and then for their pool."""
    groups: dict[tuple[Cell, ...], list[Fit]] = {}
    members = [(each.study, each) for each in fitted]
    if dataset.pool_of:
        members += [(dataset, each) for each in fitted]
    for owner, each in members:
        key = (owner.name, *(each.slice.split.get(name) for name in by))
        groups.setdefault(key, []).extend(each.subjects.values())
    name, fewest = f"Mean of {dataset.subjects_label.lower()}", 1 if dataset.pool_of else 2
    return [
        [study, name, *split, *_mean_cells(fits)]
        for (study, *split), fits in groups.items()
        if len(fits) >= fewest
    ]


def _mean_cells(fits: Sequence[Fit]) -> list[Cell]:
    averaged = alike([fit for fit in fits if isinstance(fit, Psychometric)])
    mean = mean_interval(np.array([fit.threshold for fit in averaged]))
    remark = f"{len(averaged):,} of {len(fits):,} with a threshold"
    direction = ("rises" if averaged[0].rising else "falls") if averaged else None
    return [*map(number, mean), None, None, None, direction, remark]


def alike(fits: Sequence[Psychometric]) -> list[Psychometric]:
    """Those that run the way most do. Thresholds of rising and falling functions have no mean."""
    mostly_rising = 2 * sum(fit.rising for fit in fits) > len(fits)
    return [fit for fit in fits if fit.rising == mostly_rising]
