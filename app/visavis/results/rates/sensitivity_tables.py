"""d′, bias and type-2 AUC as tables: of each observer, by condition, and the subjects' means."""

from collections.abc import Sequence

import numpy as np

from visavis.analysis.detection import Estimates
from visavis.results.dataset import Dataset, number
from visavis.results.headings import Coded, interval_headings
from visavis.results.rates import sensitivity
from visavis.results.rates.curves import (
    OPEN_ENDS,
    level_cells,
    place_headings,
    say_panel,
    say_sensitivity_intervals,
)
from visavis.results.rates.measures import as_points, sensitivity_slices
from visavis.results.specification import Specification
from visavis.results.stacking import STUDY, by_study
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.array_types import Floats

_OBSERVER = Heading("subject", "Observer")
_OWN_INTERVALS = f"An observer's 95% intervals are for their own value on new trials. {OPEN_ENDS}"


def observers_table(dataset: Dataset) -> Table | None:
    found, task = sensitivity.overall(dataset), dataset.specification
    if not found:
        return None
    labels = _count_labels(task)
    columns: dict[Heading, list[Cell]] = {
        Heading(name, labels[name], "d"): counts.astype(int).tolist()
        for name, counts in sensitivity.count_responses(dataset).items()
    }
    for heading, values in _index_columns(task, found).items():
        columns[heading] = [*map(number, values[:, 0].tolist())]
    rows = [
        [*dataset.origins[at], *(cells[at] for cells in columns.values())]
        for at in np.flatnonzero(dataset.trials.count_by_observer())
    ]
    note = _note(dataset, "Each row is from all of that observer's trials.")
    headings = [STUDY, _OBSERVER, *columns]
    return by_study(dataset, Table("Each observer's sensitivity", headings, rows, note))


def conditions_table(dataset: Dataset) -> Table | None:
    """A row for each observer and each point of the curves."""
    task = dataset.specification
    numbers = list(_index_columns(task, sensitivity.overall(dataset)))
    slices = [(study, part) for study in dataset.studies for part in sensitivity_slices(study)]
    rows: list[list[Cell]] = []
    for study, part in slices:
        found = sensitivity.estimate(study, study.trials.on_stimuli(part.chosen), part.axis)
        columns, levels = _index_columns(task, found), part.axis.levels
        if not found:
            continue
        trials = next(iter(found.values())).trials
        values = np.stack([columns.get(each, np.nan * trials) for each in numbers], axis=-1)
        panel, x = say_panel(part.split), level_cells(levels, levels.x)
        for observer, level in np.argwhere(~np.isnan(values).all(axis=-1)).tolist():
            place = [*study.origins[observer], part.curve.column, panel, x[level]]
            cells = map(number, values[observer, level].tolist())
            rows.append([*place, int(trials[observer, level]), *cells])
    headings = [
        STUDY,
        _OBSERVER,
        *place_headings(slices),
        Heading("trials", "Responses", "d"),
        *numbers,
    ]
    note = _note(dataset, "Each row is from that observer's trials at one level.")
    return by_study(
        dataset, Table("Each observer's sensitivity, by condition", headings, rows, note)
    )


def summary_table(datasets: Sequence[Dataset]) -> Table | None:
    """The last of several datasets is their pool."""
    whole, rows, groups = datasets[-1], list[list[Cell]](), []
    for dataset in datasets:
        subjects, one = dataset.observers(models=False), np.zeros(1, np.intp)
        observers = {dataset.subjects_label: (sensitivity.overall(dataset), subjects)}
        for name, own in dataset.models.items():
            found = sensitivity.estimate(dataset, own.as_one_observer())
            observers[dataset.model_label(name)] = found, one
        for who, (found, members) in observers.items():
            for index, estimates in found.items():
                if points := as_points(estimates, members, np.zeros(1)):
                    groups += [points] * (members is subjects)
                    count = int(np.isfinite(points.singles).sum())
                    ends = (number(each[0]) for each in (points.mean, points.low, points.high))
                    rows.append([dataset.name, who, index, count, *ends])
    labels = dict[Cell, str](sensitivity.index_labels(whole.specification).items())
    headings = [
        STUDY,
        Heading("observers", "Observers"),
        Coded("measure", "Measure", labels=labels),
        Heading("count", "Count", ",d"),
        Heading("mean", "Mean", "z.2f"),
        *interval_headings("z.2f"),
    ]
    note = [
        whole.included,
        "Each observer's value is from all their trials, and Count is those who have one.",
        *sensitivity.say_indices(whole, sensitivity.overall(whole)),
        *say_sensitivity_intervals(
            groups, sensitivity.overall(whole), has_models=bool(whole.models)
        ),
    ]
    return Table("Sensitivity", headings, rows, " ".join(note))


def _index_columns(
    task: Specification, found: dict[sensitivity.Index, Estimates]
) -> dict[Heading, Floats]:
    """Observers × levels: each index, and its interval's ends if it has them."""
    columns = {}
    for index, estimates in found.items():
        label = sensitivity.index_labels(task)[index]
        columns[Heading(index, label, "z.2f")] = estimates.value
        if index != "type2_auc":
            symbol = label.split()[-1]
            for end, values in zip(("low", "high"), estimates.own_intervals(), strict=True):
                columns[Heading(f"{index}_{end}", f"{symbol}, 95% {end}", "z.2f")] = values
    return columns


def _count_labels(task: Specification) -> dict[str, str]:
    signal, noise = "Target present", "Target absent"
    if len(task.choices) == 2 and not task.is_yes_no:
        signal, noise = (f"“{choice}” right" for choice in task.choices)
    return {
        "trials": "Responses",
        "hits": "Hits",
        "signal_trials": signal,
        "false_alarms": "False alarms",
        "noise_trials": noise,
    }


def _note(dataset: Dataset, rows: str) -> str:
    indices = sensitivity.overall(dataset)
    said = [dataset.included, rows, *sensitivity.say_indices(dataset, indices)]
    return " ".join(said + [_OWN_INTERVALS] * ("d_prime" in indices))
