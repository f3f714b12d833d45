"""A model's answers are gathered out of sight, and enter the results in one transaction.

Until then any earlier model of that name stays as it was.
"""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, func, literal, select

from visavis.accounts.history import Action, record
from visavis.errors import Conflict
from visavis.lab import Lab
from visavis.observers.models import Candidate, Model, delete_model, models_in
from visavis.observers.storing import scored
from visavis.sessions.records import insert_session
from visavis.store.tables import model_answers, models, responses, trials
from visavis.studies.records import Study, locked_unchanged
from visavis.studies.stimuli import SequenceTrial
from visavis.validation import storable
from visavis_stimuli.paradigm import Answer, Stimulus

Row = dict[str, Any]
Place = tuple[int, int]
"""A sequence's id, and a trial in it."""
ANSWER_COLUMNS = ("correct", "x", "y", "choice", "probability")
_MAX_FAILURE_LENGTH = 1000


def row_of(study: Study, showing: SequenceTrial, stimulus: Stimulus[Any], answer: Answer) -> Row:
    return scored(study.experiment, stimulus, answer) | {
        "sequence_id": showing.sequence_id,
        "trial": showing.trial,
        "stimulus_id": showing.stimulus_id,
    }


def earlier_run(connection: Connection, study: Study, candidate: Candidate) -> Model | None:
    """The unfinished one that the candidate may go on with."""
    unfinished = (each for each in models_in(connection, study) if each.finished_at is None)
    return next((each for each in unfinished if each.is_run_of(candidate, study)), None)


def begin(connection: Connection, study: Study, candidate: Candidate) -> int:
    """Drops any unfinished run of that name, and returns the new one's id. Lock the study first."""
    own = {"study_id": study.id, "name": candidate.name}
    connection.execute(models.delete().filter_by(**own, finished_at=None))
    row = vars(candidate) | own | {"generation": study.generation, "started_at": time.time()}
    model_id: int = connection.execute(models.insert().returning(models.c.id), row).scalar_one()
    return model_id


def drop(connection: Connection, model_id: int) -> None:
    """Unless it is finished."""
    connection.execute(models.delete().filter_by(id=model_id, finished_at=None))


def gathered(lab: Lab, model_id: int) -> dict[Place, Row]:
    with lab.database.read() as connection:
        rows = connection.execute(select(model_answers).filter_by(model_id=model_id)).mappings()
        return {(row["sequence_id"], row["trial"]): dict(row) for row in rows}


def gather(lab: Lab, study: Study, model_id: int, rows: Sequence[Row]) -> None:
    """Another process may have stored some of them, or have finished the model."""
    if not rows:
        return
    stored = select(*model_answers.c["sequence_id", "trial"]).where(
        model_answers.c.model_id == model_id,
        model_answers.c.sequence_id.in_({row["sequence_id"] for row in rows}),
        model_answers.c.trial.in_({row["trial"] for row in rows}),
    )
    with locked_unchanged(lab, study) as connection:
        if _still_there(connection, study, model_id).finished_at is None:
            known = {tuple(place) for place in connection.execute(stored)}
            if new := [row for row in rows if (row["sequence_id"], row["trial"]) not in known]:
                connection.execute(model_answers.insert().values(model_id=model_id), new)


def note_failure(lab: Lab, model_id: int, cause: str | None) -> None:
    failure = cause and storable(cause[:_MAX_FAILURE_LENGTH].replace("\0", ""))
    with lab.database.write() as connection:
        connection.execute(models.update().filter_by(id=model_id).values(failure=failure))


def finish(lab: Lab, study: Study, model_id: int) -> None:
    """Makes a session of its answers on each sequence."""
    own = model_answers.c.model_id == model_id
    counts = select(model_answers.c.sequence_id, func.count()).where(own)
    counts = counts.group_by(model_answers.c.sequence_id).order_by(model_answers.c.sequence_id)
    with locked_unchanged(lab, study) as connection, lab.database.patiently(connection):
        model = _still_there(connection, study, model_id)
        if model.finished_at is not None:
            return
        if model.origin.is_added:  # The others are among the settings.
            present = [
                each.name for each in models_in(connection, study) if each.is_in_results(study)
            ]
            action = Action.REPLACED if model.name in present else Action.ADDED
            record(connection, study, action, f"the model {model.name}, from {model.source}")
        delete_model(connection, study, model.name, but_id=model_id)
        for sequence_id, count in connection.execute(counts).all():
            about = {"model_name": model.name, "trials_stored": count, "trials_planned": count}
            session_id = insert_session(connection, study, "model", sequence_id, [], **about)
            for table, names in ((trials, ("stimulus_id",)), (responses, ANSWER_COLUMNS)):
                copied = select(literal(session_id), *model_answers.c[("trial", *names)])
                copied = copied.where(own, model_answers.c.sequence_id == sequence_id)
                connection.execute(
                    table.insert().from_select(["session_id", "trial", *names], copied)
                )
        connection.execute(model_answers.delete().where(own))
        done = {"finished_at": time.time(), "failure": None}
        connection.execute(models.update().filter_by(id=model_id).values(done))


def _still_there(connection: Connection, study: Study, model_id: int) -> Model:
    for model in models_in(connection, study):
        if model.id == model_id:
            return model
    raise Conflict("This model was removed meanwhile, or another run took its name.", "superseded")
