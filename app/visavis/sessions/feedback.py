"""Right answers, told only for trials whose own answers are stored."""

from typing import Any

from sqlalchemy import select

from visavis.errors import Conflict
from visavis.lab import Lab
from visavis.sessions.assignment import assigned_stimulus, session_runs
from visavis.sessions.records import Session
from visavis.store.tables import responses
from visavis.studies.stimuli import experiment_of
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import Stimulus


def feedback(lab: Lab, session: Session, number: int) -> list[dict[str, Any]]:
    """For the session's run or trial of that number, whichever the task gives feedback after."""
    experiment = experiment_of(lab, session.sequence_id)
    trials = _trials_covered(experiment, session, number)
    if not trials or session.trials_stored < trials[-1]:
        raise Conflict("There is no feedback on that, or not yet.")
    query = (
        select(*responses.c["trial", "correct", "timed_out", "x", "y"])
        .where(responses.c.session_id == session.id)
        .where(responses.c.trial.between(trials[0], trials[-1]))
        .order_by(responses.c.trial)
    )
    with lab.database.read() as connection:
        rows = [row._asdict() for row in connection.execute(query)]
    if not rows:  # It was skipped, so what came last was the attempt that reached the criterion.
        return feedback(lab, session, number - 1)
    # A test block may be long, and is only summed up.
    if len(trials) == 1 or trials[-1] <= experiment.design.training_trials:
        for row in rows:
            row |= _solution(experiment, assigned_stimulus(lab, session.id, row["trial"]))
    return rows


def _trials_covered(experiment: Experiment, session: Session, number: int) -> range:
    given, runs = experiment.task.feedback, session_runs(experiment, session.trials_planned)
    if given is None:
        return range(0)
    sizes = [run.trials for run in runs if given.in_test_too or run.phase == "training"]
    if given.after == "trial":
        sizes = [1] * sum(sizes)
    if not 1 <= number <= len(sizes):
        return range(0)
    return range(1 + sum(sizes[: number - 1]), 1 + sum(sizes[:number]))


def _solution(experiment: Experiment, stimulus: Stimulus[Any]) -> dict[str, Any]:
    picture, geometry = experiment.telling_picture(stimulus)
    target = experiment.paradigm.target(geometry)
    marks = {"rings": target.rings if target else [], "lines": target.lines if target else []}
    return {"answer": stimulus.answer, "picture": picture} | marks
