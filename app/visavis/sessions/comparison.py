"""A finished subject beside the model, for the last screen."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle
from typing import Any

from sqlalchemy import Connection, Row, select

from visavis.sessions.records import Session
from visavis.store.tables import answered_trials, responses, sequence_trials, sessions, trials
from visavis_stimuli.task import Task


def comparison(connection: Connection, session: Session, task: Task) -> dict[str, int] | None:
    """Counts of test trials: `right` and `model_right`, or `same` where no answer is right.

    A count is left out unless it is true of every one of the subject's trials.
    """
    if not session.finished:
        return None
    own = _test_answers(connection, session.id, session.sequence_id)
    models = _models_answers(connection, session, own)
    counts = {}
    if task.has_right_answer:
        counts["right"] = sum(row.correct for row in own)
        if models:
            counts["model_right"] = sum(row.correct for row in models)
    elif models and task.choices:
        answered = [(a.choice, b.choice) for a, b in zip(own, models, strict=True) if a.choice]
        counts["same"] = sum(mine == its for mine, its in answered)
    return counts | {"trials": len(own)} if counts and own else None


def _models_answers(
    connection: Connection, session: Session, own: Sequence[Row[Any]]
) -> list[Row[Any]]:
    """Of the study's first model that has answered all that the subject saw; empty if none has."""
    models = select(sessions.c.id).filter_by(sequence_id=session.sequence_id, kind="model")
    for model_id in connection.scalars(models.order_by(sessions.c.id)).all():
        by_stimulus = defaultdict(list)
        for row in _test_answers(connection, model_id, session.sequence_id):
            by_stimulus[row.stimulus_id].append(row)
        if all(row.stimulus_id in by_stimulus for row in own):
            # A stimulus that is shown again is compared first with first, second with second.
            showings = {stimulus_id: cycle(rows) for stimulus_id, rows in by_stimulus.items()}
            return [next(showings[row.stimulus_id]) for row in own]
    return []


def _test_answers(connection: Connection, session_id: int, sequence_id: int) -> Sequence[Row[Any]]:
    training = select(sequence_trials.c.trial).filter_by(sequence_id=sequence_id, phase="training")
    query = (
        select(trials.c.stimulus_id, *responses.c["correct", "choice"])
        .select_from(answered_trials)
        .where(responses.c.session_id == session_id, responses.c.trial.not_in(training))
        .order_by(responses.c.trial)
    )
    return connection.execute(query).all()
