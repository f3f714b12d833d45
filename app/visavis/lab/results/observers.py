"""Each observer's rate and reaction time (Blusseau et al., Tables 1 to 3), and data quality."""

from collections.abc import Sequence

import numpy as np

from visavis.analysis.curves import Levels, Points, model_curve, observer_rates, rate_curve
from visavis.analysis.trials import Trials
from visavis.lab.lab import Lab
from visavis.lab.results.curves import MODEL_INTERVAL, say_subjects_intervals
from visavis.lab.results.dataset import Dataset, count_of, number, outcome_label
from visavis.lab.results.headings import interval_headings
from visavis.lab.results.stacking import STUDY, by_study
from visavis.lab.results.stored import load_trials
from visavis.lab.sessions import Session
from visavis.lab.stimuli import list_sequence_trials
from visavis.lab.studies import Study
from visavis.tabular.writing import Cell, Heading, Table

FAST_MS = 300
_RT = Heading("mean_rt_s", "Mean RT (s)", ".2f")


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
            chance = float(np.average(dataset.chance, weights=dataset.showings))
            rows.append([name, "Chance", None, chance, None, None, None])
        if paper := dataset.published:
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
        _RT,
    ]
    note = [whole.included, "Means are over trials.", *say_subjects_intervals(of_subjects)]
    if whole.has_model:
        note.append(MODEL_INTERVAL)
    if any(map(_has_two_model_rates, whole.studies)):
        note.append(
            "Here a model is scored on the trials that subjects saw, each as often as they saw it, "
            "so its rate differs from that under “Each observer”, where all its trials count once."
        )
    return Table("Summary", headings, rows, " ".join(note))


def observers_table(dataset: Dataset) -> Table:
    headings = [
        STUDY,
        Heading("subject", "Observer"),
        Heading("trials", "Trials", "d"),
        Heading("rate", dataset.outcome_label, ".3f"),
        *interval_headings(".3f"),
        _RT,
    ]
    note = (
        f"{dataset.included} Intervals are for that observer's rate on new stimuli (Wilson's, on "
        "the effective number of trials)."
    )
    if any(map(_has_two_model_rates, dataset.studies)):
        note += (
            " Here all of a model's trials count once, so its rate differs from that in the "
            "summary, where they count as often as subjects saw them."
        )
    rows = [[study.name, *row] for study in dataset.studies for row in _observer_rows(study)]
    return by_study(dataset, Table("Each observer", headings, rows, note))


def _observer_rows(study: Dataset) -> list[list[Cell]]:
    trials = study.trials
    count = trials.count_by_observer()
    columns = (
        *observer_rates(trials, study.condition),
        trials.mean_by_observer(trials.rt_ms) / 1000,
    )
    return [
        [trials.observers[at], int(count[at]), *(number(column[at]) for column in columns)]
        for at in np.flatnonzero(count)
    ]


def _one_level(dataset: Dataset) -> Levels:
    return Levels(np.zeros(1), np.zeros(dataset.trials.stimulus_count, dtype=np.intp))


def _as_subjects_saw(dataset: Dataset, model: Trials) -> Points:
    return model_curve(model, dataset.showings, _one_level(dataset), "nested", dataset.condition)


def _has_two_model_rates(study: Dataset) -> bool:
    return not all(
        np.allclose(_as_subjects_saw(study, model).mean, model.outcome.mean())
        for model in study.models.values()
    )


def quality_table(lab: Lab, study: Study, sessions: Sequence[Session]) -> Table:
    """Every session given, whatever its status."""
    trials, (hidden_ms, showings) = load_trials(lab, study, sessions, ["hidden_ms", "showings"])
    easiest = study.paradigm.easiest(trials.stimuli) if trials.stimulus_count else None
    is_easy = np.zeros_like(trials.outcome) if easiest is None else easiest[trials.stimulus]
    # After a timed image the answer can be ready when the mask ends, so only a slip is faster.
    locked_ms = min(
        (study.task.locked_ms(each.conditions) for each in list_sequence_trials(lab, study)),
        default=0,
    )
    fast_ms = round(locked_ms) + 50 if locked_ms else FAST_MS
    columns = {
        Heading("rate", outcome_label(study.paradigm, study.task), ".2f"): trials.mean_by_observer(
            trials.outcome
        ),
        _RT: trials.mean_by_observer(trials.rt_ms) / 1000,
        Heading("easy_rate", "Easiest trials", ".2f"): trials.mean_by_observer(
            np.where(is_easy, trials.outcome, np.nan)
        ),
        Heading("fast_answers", "Very fast", ".0f"): trials.count_by_observer(
            trials.rt_ms < fast_ms
        ),
        Heading("hidden_s", "Hidden (s)", ".0f"): trials.count_by_observer(np.nan_to_num(hidden_ms))
        / 1000,
        Heading("repeats", "Repeats", ".0f"): trials.count_by_observer(showings > 1),
    }
    if easiest is None:
        columns = {
            heading: values for heading, values in columns.items() if heading.name != "easy_rate"
        }
    rows: list[list[Cell]] = [
        [
            *(session.label, session.status, session.sequence, session.trials_stored),
            *(number(values[at]) for values in columns.values()),
            session.exclusion_reason,
        ]
        for at, session in enumerate(sessions)
    ]
    headings = [
        Heading("subject", "Subject"),
        Heading("status", "Status"),
        Heading("sequence", "Sequence", "d"),
        Heading("answers", "Answers", "d"),
        *columns,
        Heading("exclusion_reason", "Excluded because"),
    ]
    note = (
        f"{study.name}: {count_of(len(sessions), 'session')}. "
        f"Measures cover test trials. Very fast: under {fast_ms} ms from the image's onset. "
        "Hidden: time in another tab with a trial open. Repeats: trials shown more than once."
    )
    return Table("Sessions and data quality", headings, rows, note)


def _estimate(points: Points) -> list[Cell]:
    return [number(each[0]) for each in (points.mean, points.low, points.high)]
