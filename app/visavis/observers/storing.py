"""Storing the answers of observers that are not people."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from visavis.store.tables import responses, sessions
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


def append_answers(
    connection: Connection, session_id: int, stored: int, rows: Sequence[dict[str, Any]]
) -> bool:
    """After the session's first `stored`. False if another process has got there first."""
    advance = sessions.update().filter_by(id=session_id, trials_stored=stored)
    if not connection.execute(advance.values(trials_stored=stored + len(rows))).rowcount:
        return False
    places = enumerate(rows, stored + 1)
    connection.execute(
        responses.insert(), [row | {"session_id": session_id, "trial": at} for at, row in places]
    )
    return True
