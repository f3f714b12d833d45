"""Each observer's d′, bias and type-2 AUC, where the task and the table allow them."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from visavis.analysis.curves import Levels
from visavis.analysis.detection import Estimates, many_choices, two_choices, type2_auc
from visavis.analysis.trials import Trials
from visavis.results.dataset import Dataset, kept_with_dataset
from visavis.results.slices import Axis
from visavis.results.specification import Specification
from visavis_stimuli.array_types import Flags, Floats

Index = Literal["d_prime", "criterion", "type2_auc"]


def estimate(dataset: Dataset, trials: Trials, axis: Axis | None = None) -> dict[Index, Estimates]:
    """Observers × the levels of the axis; or with none, over all the trials."""
    task, found = dataset.specification, dict[Index, Estimates]()
    levels = axis.levels if axis else Levels.single(trials.stimulus_count)
    shares_absent = bool(axis and axis.shares_absent)
    answered, shape = _answered(dataset, trials), (len(trials.observers), len(levels.x))

    def count(which: Flags | None = None) -> Floats:
        return answered.tabulate(levels.of_stimulus, len(levels.x), which)

    if has_two_rates(dataset):
        hits, signals, false_alarms, noises = map(count, _hits_and_false_alarms(answered))
        if shares_absent:
            false_alarms, noises = (each.sum(1, keepdims=True) for each in (false_alarms, noises))
        both = two_choices(hits, signals, false_alarms, noises, pictures=_pictures_of_two(task))
        found["d_prime"], found["criterion"] = both
    elif _has_alternatives(task):
        counts = count(answered.outcome), count()
        if axis and task.kind == "labels":
            # Whoever always says "clock" is always right on clocks: that is bias, and no d′.
            has_one_answer = np.any(
                [
                    count(answered.answer == label).sum(0) == counts[1].sum(0)
                    for label in range(len(task.choices))
                ],
                axis=0,
            )
            for each in counts:
                each[:, has_one_answer] = 0
        found["d_prime"] = many_choices(*counts, len(task.choices))
    if task.has_right_answer and _has_ratings(dataset) and not shares_absent:
        rated = trials.where(~np.isnan(trials.confidence))
        cell = rated.observer * len(levels.x) + levels.of_stimulus[rated.stimulus]
        found["type2_auc"] = type2_auc(cell, shape, rated.outcome, rated.confidence.astype(float))
    return found


@kept_with_dataset
def overall(dataset: Dataset) -> dict[Index, Estimates]:
    return estimate(dataset, dataset.trials)


@kept_with_dataset
def _has_ratings(dataset: Dataset) -> bool:
    return not np.isnan(dataset.table.confidence).all()


def _hits_and_false_alarms(answered: Trials) -> tuple[Flags, Flags, Flags, Flags]:
    """Hits, signal trials, false alarms and noise trials. The first choice stands for yes."""
    is_signal, said_first = answered.answer == 0, answered.response == 0
    return is_signal & said_first, is_signal, ~is_signal & said_first, ~is_signal


def _pictures_of_two(task: Specification) -> int:
    """How many pictures a trial of two choices shows."""
    return 2 if task.kind in ("intervals", "places") else 1


def has_two_rates(dataset: Dataset) -> bool:
    """Whether there are hits and false alarms."""
    return len(dataset.specification.choices) == 2 and dataset.has_responses


def _has_alternatives(task: Specification) -> bool:
    """With one picture and two choices, the proportion correct alone would confound the bias."""
    is_one_of_two = len(task.choices) == 2 and _pictures_of_two(task) == 1
    # Another chance rate means that a trial offered only some of the labels.
    guess = task.fitting.guess
    offers_all = guess is None or abs(guess * len(task.choices) - 1) < 0.02
    return task.has_right_choice and offers_all and not is_one_of_two


def _answered(dataset: Dataset, trials: Trials) -> Trials:
    return trials.with_response() if dataset.has_responses else trials.where(~trials.timed_out)


def index_labels(task: Specification) -> dict[str, str]:
    bias = {"intervals": "Interval bias c", "places": "Place bias c"}.get(task.kind or "")
    return {"d_prime": "d′", "criterion": bias or "Criterion c", "type2_auc": "Type-2 AUC"}


def say_indices(dataset: Dataset, indices: Iterable[str]) -> list[str]:
    """How each is defined for this task."""
    task, said, wanted = dataset.specification, [], set(indices)
    if "d_prime" in wanted and has_two_rates(dataset):
        first, second = task.choices
        over = "(z(H) − z(F))/√2" if _pictures_of_two(task) == 2 else "z(H) − z(F)"
        said.append(
            f"H and F are the rates of “{first}” when it was right and when it was wrong, each as "
            f"(count + ½)/(trials + 1). d′ = {over}, and c = −(z(H) + z(F))/2 is positive for a "
            f"bias towards “{second}”."
        )
    elif "d_prime" in wanted:
        said.append(
            f"d′ is that of an unbiased observer of {len(task.choices)} alternatives whose "
            "proportion correct is (right + ½)/(trials + 1)."
        )
    if "d_prime" in wanted:
        said.append("That correction limits d′, the more so with fewer trials.")
    if "type2_auc" in wanted:
        said.append(
            "Type-2 AUC is the chance that a right answer was rated above a wrong one, with ties "
            "as a half. It needs both."
        )
    if wanted and len(_answered(dataset, dataset.table).outcome) < len(dataset.table.outcome):
        said.append("Trials with no response are left out of these measures.")
    return said


def count_responses(dataset: Dataset) -> dict[str, Floats]:
    """For each observer: their responses, and the counts behind any H and F."""
    answered = _answered(dataset, dataset.trials)
    counted: dict[str, Flags | None] = {"trials": None}
    if has_two_rates(dataset):
        names = ("hits", "signal_trials", "false_alarms", "noise_trials")
        counted |= zip(names, _hits_and_false_alarms(answered), strict=True)
    return {name: answered.count_by_observer(which) for name, which in counted.items()}
