"""Simulated subjects, for trying a study's analyses out."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np

from visavis.accounts.history import Action, record
from visavis.lab import Lab
from visavis.observers.storing import scored, store_answers
from visavis.sessions.assignment import Course, Procedure, mark_catches, read_procedure
from visavis.sessions.judging import judge
from visavis.sessions.records import insert_session, next_number
from visavis.studies.records import Study, locked_unchanged, while_unchanged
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
    shown = list_sequence_trials(lab, study)
    stimuli = {each.stimulus_id: read_stimulus(lab, each.stimulus_id) for each in shown}
    sequence_ids = list(dict.fromkeys(each.sequence_id for each in shown))
    with lab.database.read() as connection:
        earlier = next_number(connection, study, "simulated") - 1
        procedures = {
            each: read_procedure(connection, study.experiment, each) for each in sequence_ids
        }
    turns = cycle(np.roll(sequence_ids, -earlier).tolist())
    at_once = max(1, _ANSWERS_AT_ONCE // study.experiment.trial_count)
    for start in range(0, count, at_once):
        subjects = [
            (sequence_id, *_take(procedures[sequence_id], stimuli, rng))
            for sequence_id in islice(turns, min(at_once, count - start))
        ]
        with locked_unchanged(lab, study) as connection:
            first = next_number(connection, study, "simulated")
            for number, (sequence_id, course, rows) in enumerate(subjects, first):
                order, own = course.stimulus_ids, {"number": number, "trials_stored": len(rows)}
                session_id = insert_session(
                    connection, study, "simulated", sequence_id, order, **own
                )
                mark_catches(connection, session_id, course)
                store_answers(connection, session_id, rows)
                judge(lab, connection, session_id)
        yield len(subjects)


def _take(
    procedure: Procedure, stimuli: Mapping[int, Stimulus[Any]], rng: np.random.Generator
) -> tuple[Course, list[dict[str, Any]]]:
    """One subject's session. They have an answer ready for all that they might be shown."""
    experiment, course = procedure.experiment, procedure.begin(rng)
    possible = procedure.sequence if experiment.follows_answers else course.stimulus_ids
    ready: dict[int, deque[dict[str, Any]]] = defaultdict(deque)
    answers = _answers(experiment, [stimuli[each] for each in possible], rng)
    for stimulus_id, row in zip(possible, answers, strict=True):
        ready[stimulus_id].append(row)
    rows: list[dict[str, Any]] = []
    while len(rows) < course.assigned:
        rows.append(ready[course.stimulus_ids[len(rows)]].popleft())
        course.correct[len(rows)] = bool(rows[-1]["correct"])
        procedure.extend(course, rng)
    return course, rows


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
