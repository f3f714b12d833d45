"""Simulated subjects, for trying a study's analyses out."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from visavis.accounts.history import Action, record
from visavis.lab import Lab
from visavis.observers.storing import append_answers, scored
from visavis.sessions.assignment import subjects_order
from visavis.sessions.judging import judge
from visavis.sessions.records import insert_session, next_number
from visavis.studies.lifecycle import Study, locked_unchanged, while_unchanged
from visavis.studies.stimuli import list_sequence_trials, read_stimulus
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import Answer, Stimulus

_ANSWERS_AT_ONCE = 1500  # Few enough that people's saves do not wait long behind them.
_SURER_WHEN_RIGHT = 0.25


def simulate_subjects(lab: Lab, study: Study, count: int, seed: int | None) -> Iterator[int]:
    """Yields how many more have been stored. They are spread evenly over the sequences."""
    with while_unchanged(lab, study):
        yield from _simulate(lab, study, count, np.random.default_rng(seed))
    with lab.database.write() as connection:
        record(connection, study, Action.ADDED, f"simulated subjects ({count:,})")


def _simulate(lab: Lab, study: Study, count: int, rng: np.random.Generator) -> Iterator[int]:
    sequences: dict[int, list[int]] = {}
    stimuli = {}
    for each in list_sequence_trials(lab, study):
        sequences.setdefault(each.sequence_id, []).append(each.stimulus_id)
        stimuli[each.stimulus_id] = read_stimulus(lab, each.stimulus_id)
    with lab.database.read() as connection:
        earlier = next_number(connection, study, "simulated") - 1
    turns = cycle(np.roll(list(sequences), -earlier).tolist())
    at_once = max(1, _ANSWERS_AT_ONCE // study.experiment.trial_count)
    for start in range(0, count, at_once):
        subjects = []
        for _ in range(min(at_once, count - start)):
            sequence_id = next(turns)
            order = subjects_order(study.experiment, sequences[sequence_id], rng)
            rows = _answers(study.experiment, [stimuli[each] for each in order], rng)
            subjects.append((sequence_id, order, rows))
        with locked_unchanged(lab, study) as connection:
            for sequence_id, order, rows in subjects:
                session_id = insert_session(connection, study, "simulated", sequence_id, order)
                append_answers(connection, session_id, 0, rows)
                judge(connection, session_id)
        yield len(subjects)


def _answers(
    experiment: Experiment, shown: Sequence[Stimulus[Any]], rng: np.random.Generator
) -> list[dict[str, Any]]:
    """The paradigm's simulated answers, under the design's deadline and with its ratings."""
    task, rows = experiment.task, []
    given = experiment.paradigm.simulate(experiment.design, shown, rng)
    for stimulus, (answer, rt_ms) in zip(shown, given, strict=True):
        is_late = (
            task.deadline_ms and rt_ms > task.locked_ms(stimulus.conditions) + task.deadline_ms
        )
        row = scored(experiment, stimulus, Answer() if is_late else answer)
        row |= {"rt_ms": None if is_late else rt_ms, "timed_out": int(bool(is_late))}
        if task.confidence_levels:
            sureness = 0.4 + _SURER_WHEN_RIGHT * bool(row["correct"])
            rating = 1 + int(rng.binomial(task.confidence_levels - 1, sureness))
            row["confidence"] = None if is_late else rating
        rows.append(row)
    return rows
