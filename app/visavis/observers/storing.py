"""Storing the answers of observers that are not people."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection

from visavis.store.bulk import insert_plain
from visavis.store.tables import responses
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import Answer, Stimulus


def scored(experiment: Experiment, stimulus: Stimulus[Any], answer: Answer) -> dict[str, Any]:
    correct = experiment.is_correct(stimulus, answer)
    probabilities = answer.probabilities or {}
    return {
        "x": answer.x,
        "y": answer.y,
        "choice": answer.choice,
        "correct": None if correct is None else int(correct),
        "probability": probabilities.get(counted_choice(experiment, stimulus.answer)),
    }


def counted_choice(experiment: Experiment, right: str | None) -> str:
    """The one whose probability is kept: the right one, or else the first, as analyses count."""
    task = experiment.task
    return (right if task.has_right_answer else next(iter(task.choices), None)) or ""


def store_answers(connection: Connection, session_id: int, rows: Sequence[dict[str, Any]]) -> None:
    """Of a session that has none yet. The rows have the same keys."""
    names, values = list(rows[0]), itemgetter(*rows[0])
    numbered = [(session_id, trial, *values(row)) for trial, row in enumerate(rows, 1)]
    insert_plain(connection, responses, ["session_id", "trial", *names], numbered)
