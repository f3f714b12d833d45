"""Each observer's rate and reaction time (Blusseau et al., Tables 1 to 3)."""

from collections.abc import Sequence

import numpy as np

from visavis.analysis.curves import Levels, Points, observer_rates, rate_curve
from visavis.analysis.echoes import without_echoes
from visavis.analysis.trials import Trials
from visavis.results.comparing.sharing import items_of
from visavis.results.dataset import Dataset, number
from visavis.results.headings import interval_headings
from visavis.results.rates.curves import MODEL_INTERVAL, say_subjects_intervals
from visavis.results.rates.measures import model_points
from visavis.results.stacking import STUDY, by_study
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.words import count_of

MEAN_RT = Heading("mean_rt_s", "Mean RT (s)", ".2f")


def summary_table(datasets: Sequence[Dataset]) -> Table:
    """The last of several datasets is their pool."""
    rows: list[list[Cell]] = []
    of_subjects = []
    for dataset in datasets:
        name, subjects = dataset.name, dataset.subjects
        if dataset.has_subjects:
            rate = rate_curve(subjects, _one_level(dataset), "nested", dataset.condition)
            of_subjects.append(rate)
            timed_ms = subjects.rt_ms[~np.isnan(subjects.rt_ms)]
            rt_s = float(timed_ms.mean() / 1000) if len(timed_ms) else None
            rows.append([name, dataset.subjects_label, len(rate.singles), *_estimate(rate), rt_s])
        for model, trials in dataset.models.items():
            if len((rate := _as_subjects_saw(dataset, trials)).mean):
                rows.append([name, dataset.model_label(model), 1, *_estimate(rate), None])
        if dataset.chance is not None and dataset.showings.any():
            chance = round(float(np.average(dataset.chance, weights=dataset.showings)), 9)
            rows.append([name, "Chance", None, chance, None, None, None])
        if (paper := dataset.published) and (paper.rate, paper.mean_rt_s) != (None, None):
            rows.append(
                [name, "Published", paper.subjects, paper.rate, None, None, paper.mean_rt_s]
            )
    whole = datasets[-1]
    headings = [
        STUDY,
        Heading("observers", "Observers"),
        Heading("count", "Count", ",d"),
        Heading("rate", whole.outcome_label, ".3f"),
        *interval_headings(".3f"),
        MEAN_RT,
    ]
    note = [whole.included, "Means are over trials.", *say_subjects_intervals(of_subjects)]
    note += _say_misses(whole)
    if any(row[1] == "Published" for row in rows):
        note.append("The published figures are those that the source of this design reports.")
    if whole.has_model:
        note.append(MODEL_INTERVAL)
    if any(map(_has_two_model_rates, whole.studies)):
        note.append(
            "Here a model is scored on the trials that subjects saw, each as often as they saw it, "
            "so its rate or interval differs from that under “Each observer”, where all its trials "
            "count once."
        )
    return Table("Summary", headings, rows, " ".join(note))


def observers_table(dataset: Dataset) -> Table:
    headings = [
        STUDY,
        Heading("subject", "Observer"),
        Heading("trials", "Trials", "d"),
        Heading("rate", dataset.outcome_label, ".3f"),
        *interval_headings(".3f"),
        MEAN_RT,
    ]
    note = (
        f"{dataset.included} Intervals are for that observer's rate on new stimuli (Wilson's, on "
        "the effective number of trials)."
    )
    if any(map(_has_two_model_rates, dataset.studies)):
        note += (
            " Here all of a model's trials count once, so its rate or interval differs from that "
            "in the summary, where they count as often as subjects saw them."
        )
    rows = [[study.name, *row] for study in dataset.studies for row in _observer_rows(study)]
    if dataset.table.timed_out.any():
        headings.append(Heading("timed_out", "Timed out", "d"))
        note += f" {dataset.specification.say_misses()}"
    else:
        rows = [row[:-1] for row in rows]
    return by_study(dataset, Table("Each observer", headings, rows, note))


def _observer_rows(study: Dataset) -> list[list[Cell]]:
    trials = study.trials
    count, misses = trials.count_by_observer(), study.table.count_by_observer(study.table.timed_out)
    columns = (
        *observer_rates(without_echoes(trials, items_of(study)), study.condition),
        trials.mean_by_observer(trials.rt_ms) / 1000,
    )
    return [
        [
            trials.observers[at],
            int(count[at]),
            *(number(column[at]) for column in columns),
            int(misses[at]),
        ]
        for at in np.flatnonzero(count)
    ]


def _one_level(dataset: Dataset) -> Levels:
    return Levels.single(dataset.trials.stimulus_count)


def _as_subjects_saw(dataset: Dataset, model: Trials) -> Points:
    return model_points(dataset, model, _one_level(dataset), "nested")


def _has_two_model_rates(study: Dataset) -> bool:
    """Whether subjects saw some of a model's trials more often than others."""
    return study.has_subjects and any(
        np.ptp(study.showings[model.stimulus]) > 0 for model in study.models.values()
    )


def _say_misses(dataset: Dataset) -> list[str]:
    misses = dataset.table.of_subjects().timed_out
    if not misses.any():
        return []
    counted = f"Of the subjects' {count_of(len(misses), 'trial')}, {misses.sum():,} timed out."
    return [counted, dataset.specification.say_misses()]


def _estimate(points: Points) -> list[Cell]:
    return [number(each[0]) for each in (points.mean, points.low, points.high)]
