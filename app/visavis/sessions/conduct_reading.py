"""Reading a session's conduct, quickly enough for the transaction that stores its last answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from visavis.analysis.attention import outruns_the_clock
from visavis.analysis.trials import Choices, as_choices
from visavis.lab import Lab, cached_in_lab
from visavis.results.specification import stimulus_columns
from visavis.sessions.conduct import Conduct
from visavis.sessions.records import Session
from visavis.store.tables import answered_trials, responses, sequence_trials, stimuli, trials
from visavis.studies.records import study_by_id
from visavis_stimuli.array_types import Floats, Indices
from visavis_stimuli.experiment import Experiment

_NUMBERS = (
    *responses.c["trial", "correct", "x", "y", "rt_ms", "gap_ms", "hidden_ms", "received_at"],
    *trials.c["stimulus_id", "is_catch"],
)
_ANSWERS = (
    select(responses.c.choice, *_NUMBERS)
    .select_from(answered_trials)
    .where(responses.c.session_id == bindparam("session_id"))
    .order_by(responses.c.trial)
)


@dataclass(frozen=True)
class _TestStimuli:
    """Those of one sequence, in the order of their ids."""

    experiment: Experiment
    ids: Indices
    conditions: dict[str, NDArray[Any]]
    answer: Choices
    locked_ms: Floats


def read_conduct(lab: Lab, connection: Connection, session: Session, started_at: float) -> Conduct:
    """For a session that has test trials."""
    shown = _test_stimuli(lab, connection, session)
    task = shown.experiment.task
    with connection.execute(_ANSWERS, {"session_id": session.id}) as result:
        choices, *cells = zip(*result.cursor.fetchall(), strict=True)
    whole = dict(zip((each.name for each in _NUMBERS), np.array(cells, np.float64), strict=True))
    claimed_ms = whole["gap_ms"] + np.nan_to_num(whole["rt_ms"], nan=task.deadline_ms)
    is_test = whole["trial"] > shown.experiment.design.training_trials
    tests = {name: values[is_test] for name, values in whole.items()}
    at = np.searchsorted(shown.ids, tests["stimulus_id"])
    return Conduct(
        shown.experiment,
        {name: values[at] for name, values in shown.conditions.items()},
        is_catch=tests["is_catch"] == 1,
        answer=shown.answer[at],
        locked_ms=shown.locked_ms[at],
        response=as_choices(task.choices, choices)[is_test],
        clicks=tests["x"] + 1j * tests["y"],
        correct=tests["correct"] == 1,
        rt_ms=tests["rt_ms"],
        hidden_ms=tests["hidden_ms"],
        outran_the_clock=outruns_the_clock(claimed_ms, 1000 * (whole["received_at"] - started_at)),
    )


@cached_in_lab(200, lambda _connection, session: session.sequence_id)
def _test_stimuli(lab: Lab, connection: Connection, session: Session) -> _TestStimuli:
    """It reads through the caller's connection, since a second might have to wait for that one."""
    experiment = study_by_id(connection, session.study_id).experiment
    own = select(sequence_trials.c.stimulus_id).filter_by(
        sequence_id=session.sequence_id, phase="test"
    )
    query = select(*stimuli.c["id", "name", "conditions", "answer"]).where(stimuli.c.id.in_(own))
    rows = connection.execute(query.order_by(stimuli.c.id))
    ids, names, conditions, answers = zip(*rows, strict=True)
    return _TestStimuli(
        experiment,
        np.array(ids, np.intp),
        stimulus_columns(names, conditions),
        as_choices(experiment.task.choices, answers),
        np.array([experiment.task.locked_ms(each) for each in conditions]),
    )
