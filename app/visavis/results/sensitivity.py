"""Each observer's d′, bias and type-2 AUC, where the task and the table allow them."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from visavis.analysis.curves import Levels
from visavis.analysis.detection import Estimates, many_choices, two_choices, type2_auc
from visavis.analysis.trials import NO_CHOICE, Floats, Trials
from visavis.results.dataset import Dataset, kept_with_dataset, number
from visavis.results.specification import Specification
from visavis.results.stacking import STUDY, by_study
from visavis.tabular.writing import Cell, Heading, Table

Index = Literal["d_prime", "criterion", "type2_auc"]


def estimate(
    dataset: Dataset, trials: Trials, levels: Levels, *, shared_noise: bool = False
) -> dict[Index, Estimates]:
    """Observers × levels. With `shared_noise`, every level uses all the target-absent trials."""
    task, found = dataset.specification, dict[Index, Estimates]()
    shape = len(trials.observers), len(levels.x)

    def count(some: Trials, which: np.ndarray | None = None) -> Floats:
        return some.tabulate(levels.of_stimulus, len(levels.x), which)

    if has_two_rates(dataset):
        answered = trials.with_response()
        is_signal, said_first = answered.answer == 0, answered.response == 0
        hits, signals = count(answered, is_signal & said_first), count(answered, is_signal)
        noise = [count(answered, ~is_signal & said_first), count(answered, ~is_signal)]
        if shared_noise:
            noise = [np.broadcast_to(each.sum(axis=1, keepdims=True), shape) for each in noise]
        pictures = 2 if task.kind in ("intervals", "places") else 1
        both = two_choices(hits, signals, noise[0], noise[1], pictures=pictures)
        found["d_prime"], found["criterion"] = both
    elif _has_alternatives(task):
        answered = _answered(dataset, trials)
        right = count(answered, answered.outcome)
        found["d_prime"] = many_choices(right, count(answered), len(task.choices))
    if task.has_right_answer and not shared_noise and not np.isnan(dataset.table.confidence).all():
        rated = trials.where(~np.isnan(trials.confidence))
        cell = rated.observer * len(levels.x) + levels.of_stimulus[rated.stimulus]
        found["type2_auc"] = type2_auc(cell, shape, rated.outcome, rated.confidence.astype(float))
    return found


@kept_with_dataset
def overall(dataset: Dataset) -> dict[Index, Estimates]:
    return estimate(dataset, dataset.trials, Levels.single(dataset.trials.stimulus_count))


@kept_with_dataset
def has_responses(dataset: Dataset) -> bool:
    """Whether the table tells which choice was given and which was right."""
    table = dataset.table
    return bool(((table.response != NO_CHOICE) & (table.answer != NO_CHOICE)).any())


def has_two_rates(dataset: Dataset) -> bool:
    """Whether there are hits and false alarms."""
    return len(dataset.specification.choices) == 2 and has_responses(dataset)


def _has_alternatives(task: Specification) -> bool:
    """With one picture and two choices, the proportion correct alone would confound the bias."""
    is_one_of_two = len(task.choices) == 2 and task.kind not in ("intervals", "places")
    return task.has_right_choice and not is_one_of_two


def _answered(dataset: Dataset, trials: Trials) -> Trials:
    return trials.with_response() if has_responses(dataset) else trials.where(~trials.timed_out)


def index_label(task: Specification, index: Index) -> str:
    bias = {"intervals": "Interval bias c", "places": "Place bias c"}.get(task.kind or "")
    return {"d_prime": "d′", "criterion": bias or "Criterion c", "type2_auc": "Type-2 AUC"}[index]


def say_indices(dataset: Dataset, indices: Iterable[str]) -> list[str]:
    """How each is defined for this task."""
    task, said, wanted = dataset.specification, [], set(indices)
    if "d_prime" in wanted and has_two_rates(dataset):
        first, second = task.choices
        over = "(z(H) − z(F))/√2" if task.kind in ("intervals", "places") else "z(H) − z(F)"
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


def observers_table(dataset: Dataset) -> Table | None:
    found, trials = overall(dataset), dataset.trials
    if not found:
        return None
    columns: dict[Heading, list[Cell]] = {}
    answered = _answered(dataset, trials)
    counts = {Heading("trials", "Responses", "d"): answered.count_by_observer()}
    if has_two_rates(dataset):
        is_signal, said_first = answered.answer == 0, answered.response == 0
        counts |= {
            heading: answered.count_by_observer(which)
            for heading, which in zip(
                _count_headings(dataset.specification),
                (is_signal & said_first, is_signal, ~is_signal & said_first, ~is_signal),
                strict=True,
            )
        }
    columns |= {heading: each.astype(int).tolist() for heading, each in counts.items()}
    for index, estimates in found.items():
        columns |= index_columns(dataset.specification, index, estimates)
    rows = [
        [*dataset.origins[at], *(cells[at] for cells in columns.values())]
        for at in np.flatnonzero(trials.count_by_observer())
    ]
    note = [dataset.included, "Each row is from all of that observer's trials."]
    note += say_indices(dataset, found)
    if "d_prime" in found:
        note.append(OWN_INTERVALS)
    headings = [STUDY, Heading("subject", "Observer"), *columns]
    return by_study(dataset, Table("Each observer's sensitivity", headings, rows, " ".join(note)))


OWN_INTERVALS = (
    "One observer's 95% intervals of d′ and c are for new trials. A rate of 0 or 1 allows none."
)


def index_columns(task: Specification, index: Index, found: Estimates) -> dict[Heading, list[Cell]]:
    """A cell for each observer and level, with the interval's ends where an index has them."""
    label = index_label(task, index)
    columns = {Heading(index, label, "z.2f"): found.value}
    if index != "type2_auc":
        symbol = label.split()[-1]
        for end, values in zip(("low", "high"), found.own_intervals(), strict=True):
            columns[Heading(f"{index}_{end}", f"{symbol}, 95% {end}", "z.2f")] = values
    return {heading: [*map(number, values.ravel().tolist())] for heading, values in columns.items()}


def _count_headings(task: Specification) -> list[Heading]:
    first, second = task.choices
    labels = ("Hits", "Of present", "False alarms", "Of absent")
    if not task.is_yes_no:
        labels = (f"“{first}”, rightly", f"Of {first}", f"“{first}”, wrongly", f"Of {second}")
    names = ("hits", "signal_trials", "false_alarms", "noise_trials")
    return [Heading(name, label, "d") for name, label in zip(names, labels, strict=True)]
