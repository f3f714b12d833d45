"""Each observer's rate and reaction time (Blusseau et al., Tables 1 to 3), and data quality."""

from collections.abc import Sequence

import numpy as np

from visavis.analysis.curves import Levels, Points, model_curve, rate_curve
from visavis.analysis.intervals import wilson
from visavis.lab.lab import Lab
from visavis.lab.results.dataset import Dataset, number
from visavis.lab.results.stored import load_trials
from visavis.lab.sessions import Session
from visavis.lab.studies import Study
from visavis.tabular.writing import Cell, Heading, Table

FAST_MS = 300
_INTERVAL = [Heading("low", "95% low", ".3f"), Heading("high", "95% high", ".3f")]
_RT = Heading("mean_rt_s", "Mean RT (s)", ".2f")


def summary_table(datasets: Sequence[Dataset]) -> Table:
    rows: list[list[Cell]] = []
    for dataset in datasets:
        everything = Levels(np.zeros(1), np.zeros(dataset.trials.stimulus_count, dtype=np.intp))
        name, subjects = dataset.name, dataset.subjects
        if dataset.has_subjects:
            rate = rate_curve(subjects, everything, "nested")
            rt_s = (
                number(np.nanmean(subjects.rt_ms) / 1000)
                if np.isfinite(subjects.rt_ms).any()
                else None
            )
            rows.append([name, dataset.subjects_label, len(rate.singles), *_estimate(rate), rt_s])
        if dataset.has_model and dataset.showings[dataset.model.stimulus].any():
            rate = model_curve(dataset.model, dataset.showings, everything, "nested")
            rows.append([name, "Model", 1, *_estimate(rate), None])
        if dataset.chance is not None and dataset.showings.any():
            chance = float(np.average(dataset.chance, weights=dataset.showings))
            rows.append([name, "Chance", None, chance, None, None, None])
        if paper := dataset.published:
            rows.append(
                [name, "Published", paper.subjects, paper.rate, None, None, paper.mean_rt_s]
            )
    headings = [
        Heading("study", "Study"),
        Heading("observers", "Observers"),
        Heading("count", "Count", ",d"),
        Heading("rate", datasets[0].paradigm.outcome_label, ".3f"),
        *_INTERVAL,
        _RT,
    ]
    return Table("Summary", headings, rows, datasets[-1].included)


def observers_table(dataset: Dataset) -> Table:
    trials = dataset.trials
    count = trials.count_by_observer()
    rate = trials.mean_by_observer(trials.outcome)
    columns = (rate, *wilson(rate, count), trials.mean_by_observer(trials.rt_ms) / 1000)
    rows: list[list[Cell]] = [
        [trials.observers[at], int(count[at]), *(number(column[at]) for column in columns)]
        for at in np.flatnonzero(count)
    ]
    headings = [
        Heading("subject", "Subject"),
        Heading("trials", "Trials", "d"),
        Heading("rate", dataset.paradigm.outcome_label, ".3f"),
        *_INTERVAL,
        _RT,
    ]
    return Table("Each observer", headings, rows, f"{dataset.included} Intervals are Wilson's.")


def quality_table(lab: Lab, study: Study, sessions: Sequence[Session]) -> Table:
    """Every session given, whatever its status."""
    trials, (hidden_ms, showings) = load_trials(lab, study, sessions, ["hidden_ms", "showings"])
    easiest = study.paradigm.easiest(trials.stimuli) if trials.stimulus_count else None
    is_easy = np.zeros_like(trials.outcome) if easiest is None else easiest[trials.stimulus]
    timing = study.paradigm.timing(study.design)
    # After a timed image the answer can be ready when the mask ends, so only a slip is faster.
    fast_ms = timing.image_ms + timing.mask_ms + 50 if timing.image_ms else FAST_MS
    columns = {
        Heading("rate", study.paradigm.outcome_label, ".2f"): trials.mean_by_observer(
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
        f"Measures cover test trials. Very fast: under {fast_ms} ms from the image's onset. "
        "Hidden: time in another tab with a trial open. Repeats: trials shown more than once."
    )
    return Table("Sessions and data quality", headings, rows, note)


def _estimate(points: Points) -> list[Cell]:
    return [number(each[0]) for each in (points.mean, points.low, points.high)]
