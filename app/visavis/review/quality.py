"""How each session went: its rate, speed, hidden time and repeats."""

from collections.abc import Sequence

import numpy as np

from visavis.lab import Lab
from visavis.results.dataset import count_of, number, outcome_label
from visavis.results.observers import MEAN_RT
from visavis.review.datasets import load_trials
from visavis.sessions.records import Session
from visavis.studies.lifecycle import Study
from visavis.studies.stimuli import list_sequence_trials
from visavis.tabular.writing import Cell, Heading, Table

FAST_MS = 300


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
        MEAN_RT: trials.mean_by_observer(trials.rt_ms) / 1000,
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
