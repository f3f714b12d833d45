"""How each session went: its flags, rate, speed, hidden time and repeats."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sqlalchemy import func, select

from visavis.analysis.attention import fast_limit_ms
from visavis.analysis.trials import Trials, rows_by_group
from visavis.lab import Lab
from visavis.results.dataset import number
from visavis.results.rates.observers import MEAN_RT
from visavis.results.specification import Specification, identities
from visavis.review.datasets import load_trials
from visavis.sessions.conduct import best_rate, easiest_sets
from visavis.sessions.records import Session
from visavis.store import tables
from visavis.store.tables import responses
from visavis.studies.exclusion import TOO_FAST
from visavis.studies.records import Study
from visavis.studies.stimuli import list_sequence_trials
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.array_types import Flags, Floats
from visavis_stimuli.words import count_of


def quality_table(lab: Lab, study: Study, sessions: Sequence[Session]) -> Table:
    """Every session given, whatever its status."""
    trials, extras = load_trials(lab, study, sessions, ["hidden_ms", "showings", "is_catch"])
    fast_ms = _fast_limits_ms(lab, study, trials)
    hidden_s = np.nan_to_num(extras["hidden_ms"]) / 1000
    totals = {
        Heading("fast_answers", "Very fast", ".0f"): trials.rt_ms < fast_ms[trials.stimulus],
        Heading("hidden_trials", "Hidden", ".0f"): hidden_s > 0,
        Heading("hidden_s", "Hidden (s)", ".0f"): hidden_s,
        Heading("repeats", "Repeats", ".0f"): extras["showings"] > 1,
    }
    if study.task.deadline_ms:
        totals[Heading("timed_out", "Timed out", ".0f")] = trials.timed_out
    columns = _means(study, trials, extras["is_catch"] == 1)
    columns |= {heading: trials.count_by_observer(each) for heading, each in totals.items()}
    attempts = study.experiment.attempts
    skipped = _skipped_trials(lab, study) if attempts else Counter()
    rows: list[list[Cell]] = [
        [
            *(session.label, session.status, session.quality_flags or None),
            *(session.sequence, session.trials_stored - skipped[session.id]),
            *([_attempts(study, session, skipped[session.id])] if attempts else []),
            *(number(values[at]) for values in columns.values()),
            session.exclusion_reason,
        ]
        for at, session in enumerate(sessions)
    ]
    headings = [
        Heading("subject", "Subject"),
        Heading("status", "Status"),
        Heading("quality_flags", "Flags"),
        Heading("sequence", "Sequence", "d"),
        Heading("answers", "Answers", "d"),
        *([Heading("attempts", "Training attempts", "d")] if attempts else []),
        *columns,
        Heading("exclusion_reason", "Excluded because"),
    ]
    note = [
        f"{study.name}: {count_of(len(sessions), 'session')}. Measures cover test trials.",
        "A session gets its flags as it finishes.",
        f"Very fast: answers {TOO_FAST}.",
        "Hidden: trials that stood open while the subject was in another tab, and for how long.",
        "Repeats: trials that were started again, as after a reload.",
    ]
    if study.task.has_right_answer:
        note.append("Easiest trials: the share of the session's easiest that were answered right.")
    if study.task.deadline_ms:
        note.append(Specification.of(study.paradigm, study.task).say_misses())
    if study.task.choices:
        note.append("Commonest response: the share of responses that went to one choice.")
    return Table("Sessions and data quality", headings, rows, " ".join(note))


def _skipped_trials(lab: Lab, study: Study) -> Counter[int]:
    """By session id: the places of training that it did not need."""
    query = (
        select(tables.sessions.c.id, study.design.training_trials - func.count())
        .join(responses)
        .where(
            tables.sessions.c.study_id == study.id,
            responses.c.trial <= study.design.training_trials,
        )
        .where(tables.sessions.c.trials_stored >= study.design.training_trials)
        .group_by(tables.sessions.c.id)
    )
    with lab.database.read() as connection:
        return Counter({row[0]: row[1] for row in connection.execute(query)})


def _attempts(study: Study, session: Session, skipped: int) -> int:
    """Those at the training criterion that it has completed."""
    reached = min(session.trials_stored, study.design.training_trials) - skipped
    return sum(last <= reached for last in study.experiment.attempts)


def _means(study: Study, trials: Trials, is_catch: Flags) -> dict[Heading, Floats]:
    task, answered = study.task, trials.with_response()
    scored = trials if task.has_right_answer else answered
    rate = Heading("rate", Specification.of(study.paradigm, task).outcome_label, ".2f")
    means = {
        rate: scored.mean_by_observer(scored.outcome),
        MEAN_RT: trials.mean_by_observer(trials.rt_ms) / 1000,
    }
    if study.experiment.adaptation:
        del means[rate]  # The procedure sets it.
    if task.has_right_answer:
        easiest = Heading("easy_rate", "Easiest trials", ".2f")
        means[easiest] = _easiest_rates(study, trials, is_catch)
    if task.choices:
        shares = [
            answered.mean_by_observer(answered.response == at) for at in range(len(task.choices))
        ]
        means[Heading("commonest_response", "Commonest response", ".2f")] = np.max(shares, axis=0)
    if task.confidence_levels:
        confidence = Heading("mean_confidence", "Mean confidence", ".1f")
        means[confidence] = trials.mean_by_observer(trials.confidence)
    return means


def _easiest_rates(study: Study, trials: Trials, is_catch: Flags) -> Floats:
    rates = np.full(len(trials.observers), np.nan)
    for at, own in enumerate(rows_by_group(trials.observer)):
        if len(own):
            shown = {name: values[trials.stimulus[own]] for name, values in trials.stimuli.items()}
            sets = easiest_sets(study.experiment, shown, trials.answer[own], is_catch[own])
            rates[at] = best_rate(trials.outcome[own], sets)
    return rates


def _fast_limits_ms(lab: Lab, study: Study, trials: Trials) -> Floats:
    """For each stimulus."""
    if not study.task.varies_by_trial:
        return fast_limit_ms(np.full(trials.stimulus_count, study.task.locked_ms({})))
    locked_by_stimulus = {
        each.identity: study.task.locked_ms(each.conditions)
        for each in list_sequence_trials(lab, study)
    }
    locked_ms = np.array([locked_by_stimulus[each] for each in identities(trials.stimuli)])
    return fast_limit_ms(locked_ms)
