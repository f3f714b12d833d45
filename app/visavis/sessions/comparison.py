"""A finished subject beside the model, for the last screen."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from visavis.sessions.records import Session
from visavis.store.tables import answered_trials, responses, sessions, trials
from visavis.studies.records import Study


def comparison(connection: Connection, session: Session, study: Study) -> dict[str, int] | None:
    """Counts of test trials: `right` and `model_right`, or `same` where no answer is right.

    A count is left out unless it is true of every one of the subject's trials.
    """
    if not session.finished:
        return None
    own = _test_answers(connection, study, responses.c.session_id == session.id)
    task, models = study.task, _models_answers(connection, study, own)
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
    connection: Connection, study: Study, own: Sequence[Row[Any]]
) -> list[Row[Any]]:
    """Of the study's first model that has answered all that the subject saw; empty if none has.

    A model answers a stimulus on the first sequence that has it, which may not be the subject's.
    """
    names = select(sessions.c.model_name).filter_by(study_id=study.id, kind="model")
    is_seen = trials.c.stimulus_id.in_({row.stimulus_id for row in own})
    for name in dict.fromkeys(connection.scalars(names.order_by(sessions.c.id))):
        of_model = select(sessions.c.id).filter_by(study_id=study.id, model_name=name)
        by_stimulus = defaultdict(list)
        for row in _test_answers(connection, study, responses.c.session_id.in_(of_model) & is_seen):
            by_stimulus[row.stimulus_id].append(row)
        if all(row.stimulus_id in by_stimulus for row in own):
            # A stimulus that is shown again is compared first with first, second with second.
            showings = {stimulus_id: cycle(rows) for stimulus_id, rows in by_stimulus.items()}
            return [next(showings[row.stimulus_id]) for row in own]
    return []


def _test_answers(
    connection: Connection, study: Study, which: ColumnElement[bool]
) -> Sequence[Row[Any]]:
    query = (
        select(trials.c.stimulus_id, *responses.c["correct", "choice"])
        .select_from(answered_trials)
        .where(which, responses.c.trial > study.design.training_trials)
        .order_by(*responses.primary_key)
    )
    return connection.execute(query).all()
