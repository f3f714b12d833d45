"""Model observers take a study's trials. They see only a `View`, and are scored like people."""

from collections.abc import Iterator

from sqlalchemy import select

from visavis.lab import Lab
from visavis.observers.storing import append_answers, scored
from visavis.sessions.assignment import assigned_stimulus, sequence_order
from visavis.sessions.records import insert_session
from visavis.store.tables import sequences, sessions
from visavis.studies.lifecycle import Study, locked_unchanged
from visavis_stimuli.observer import Observer, ask

_TRIALS_AT_ONCE = 50


def run_model(lab: Lab, study: Study, name: str, observer: Observer) -> Iterator[int]:
    """Yields how many more answers have been stored. It goes on where an earlier run stopped."""
    experiment = study.experiment
    own = select(sequences.c.id, sequences.c.number).filter_by(study_id=study.id)
    with lab.database.read() as connection:
        numbers = connection.execute(own.order_by(sequences.c.number)).all()
    for sequence_id, sequence in numbers:
        session_id, stored = _session_on(lab, study, name, sequence_id)
        for start in range(stored, experiment.trial_count, _TRIALS_AT_ONCE):
            rows = []
            for trial in range(start + 1, min(start + _TRIALS_AT_ONCE, experiment.trial_count) + 1):
                stimulus = assigned_stimulus(lab, session_id, trial)
                view = experiment.view(stimulus, name, (study.seed, sequence, trial))
                rows.append(scored(experiment, stimulus, ask(observer, view)))
            with locked_unchanged(lab, study) as connection:
                append_answers(connection, session_id, start, rows)
            yield len(rows)


def _session_on(lab: Lab, study: Study, name: str, sequence_id: int) -> tuple[int, int]:
    """The model's session, made if need be, and its count of stored answers."""
    existing = select(*sessions.c["id", "trials_stored"]).filter_by(
        sequence_id=sequence_id, model_name=name
    )
    with locked_unchanged(lab, study) as connection:
        if row := connection.execute(existing).first():
            return row.id, row.trials_stored
        order = sequence_order(connection, sequence_id)
        return insert_session(connection, study, "model", sequence_id, order, model_name=name), 0
