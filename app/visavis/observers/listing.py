"""A study's models as the experimenter sees them, with how far each has got."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from sqlalchemy import func, select

from visavis.errors import Refused
from visavis.lab import Lab, cached_in_lab
from visavis.observers.built_in import as_candidate, rivals_asked_for
from visavis.observers.models import Candidate, Model, Origin, models_in
from visavis.observers.showings import showings_of
from visavis.store import job_queue
from visavis.store.tables import model_answers, models, sessions
from visavis.studies.lifecycle import MODELS_JOB
from visavis.studies.records import Study, by_design
from visavis.tabular.writing import Heading, Table
from visavis_stimuli.paradigm import Rival


class State(StrEnum):
    FINISHED = "finished"
    """Only these are in results and exports."""
    WAITING = "waiting"
    UNFINISHED = "unfinished"
    FAILED = "failed"
    OUTDATED = "outdated"
    """It took an earlier design's stimuli, and its answers went with them."""


@dataclass(frozen=True)
class Listed:
    name: str
    origin: Origin
    source: str
    state: State
    answered: int = 0
    time: str = ""
    """When it finished, or else when it was started."""
    failure: str = ""


def listed_models(lab: Lab, study: Study) -> list[Listed]:
    """A name comes twice while a run is under way that will replace it."""
    in_results = select(sessions.c.model_name, func.sum(sessions.c.trials_stored))
    in_results = in_results.filter_by(study_id=study.id, kind="model")
    gathered = select(models.c.id, func.count()).select_from(models.join(model_answers))
    gathered = gathered.where(models.c.study_id == study.id).group_by(models.c.id)
    with lab.database.read() as connection:
        stored = models_in(connection, study)
        by_name = dict(connection.execute(in_results.group_by(sessions.c.model_name)).all())
        by_id = dict(connection.execute(gathered).all())
        job = job_queue.find(connection, study.id, MODELS_JOB)
    job_error = (job.error or "") if job else ""
    listed = []
    for model in stored:
        state = _state(model, study, job_error)
        if state is State.OUTDATED and not model.origin.is_added:
            continue  # It is run again by itself.
        counts = {State.FINISHED: by_name.get(model.name, 0), State.OUTDATED: 0}
        at = datetime.fromtimestamp(model.finished_at or model.started_at, UTC)
        listed.append(
            Listed(
                *(model.name, model.origin, model.source or study.definition.paradigm, state),
                int(counts.get(state, by_id.get(model.id, 0))),
                f"{at:%Y-%m-%d %H:%M} UTC",
                (model.failure or job_error) if state is State.FAILED else "",
            )
        )
    state = State.FAILED if job_error else State.WAITING
    for each in _not_begun(study, stored):
        listed.append(Listed(each.name, each.origin, each.source, state, failure=job_error))
    return listed


@cached_in_lab(32, by_design)
def trials_to_take(lab: Lab, study: Study) -> int:
    return len(showings_of(lab, study)) if study.built else 0


def models_table(lab: Lab, study: Study) -> Table:
    headings = [
        *(Heading(name, name.capitalize()) for name in ("model", "origin", "source", "state")),
        Heading("answered", "Trials answered", "d"),
        Heading("trials", "Of", "d"),
        *(Heading(name, name.capitalize()) for name in ("time", "failure")),
    ]
    total = trials_to_take(lab, study)
    rows = [
        [
            *(each.name, each.origin.value, each.source, each.state.value),
            *(each.answered, total, each.time, each.failure),
        ]
        for each in listed_models(lab, study)
    ]
    return Table(f"Models of {study.name}", headings, rows)


def _state(model: Model, study: Study, job_error: str) -> State:
    if model.generation != study.generation:
        return State.OUTDATED
    if model.finished_at is not None:
        return State.FINISHED
    has_failed = model.failure or (job_error and model.origin is Origin.BUILT_IN)
    return State.FAILED if has_failed else State.UNFINISHED


def _not_begun(study: Study, stored: list[Model]) -> list[Candidate]:
    asked = runnable_rivals(study)
    candidates = [as_candidate(name, rival) for name, rival in asked.items()]
    return [new for new in candidates if not any(old.is_run_of(new, study) for old in stored)]


def runnable_rivals(study: Study) -> dict[str, Rival]:
    """A paradigm may have been changed or removed since, and its models must still be listed."""
    try:
        return rivals_asked_for(study)
    except Refused:
        return {}
