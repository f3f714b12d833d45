"""Models whose answers were made elsewhere: storing such answers, and reading a model's back."""

from collections.abc import Sequence

from sqlalchemy import select

from visavis.lab import Lab
from visavis.observers import unfinished
from visavis.observers.models import Candidate, check_may_add, models_in
from visavis.observers.showings import with_stimuli
from visavis.observers.storing import counted_choice
from visavis.store.tables import answered_trials, responses, sessions, stimuli, trials
from visavis.studies.records import Study, locked_unchanged
from visavis.studies.stimuli import SequenceTrial
from visavis_stimuli.paradigm import Answer, Stimulus

_ANSWERS_AT_ONCE = 1500
Answers = Sequence[tuple[SequenceTrial, Answer]]
"""To some of a study's showings."""


def store_model(
    lab: Lab, study: Study, candidate: Candidate, answers: Answers, *, replace: bool = False
) -> None:
    """Scores them. The same answers under the same name change nothing."""
    with locked_unchanged(lab, study) as connection:
        check_may_add(connection, study, candidate, replace=replace)
        present = (each for each in models_in(connection, study) if each.is_in_results(study))
        if any(each.is_run_of(candidate, study) for each in present):
            return
        earlier = unfinished.earlier_run(connection, study, candidate)
        model_id = earlier.id if earlier else unfinished.begin(connection, study, candidate)
    for start in range(0, len(answers), _ANSWERS_AT_ONCE):
        showings, given = zip(*answers[start : start + _ANSWERS_AT_ONCE], strict=True)
        # Only a click needs the geometry to be scored.
        shown = (
            ((each, Stimulus({}, each.conditions, each.answer)) for each in showings)
            if study.task.choices
            else with_stimuli(lab, showings)
        )
        rows = [
            unfinished.row_of(study, *each, answer)
            for each, answer in zip(shown, given, strict=True)
        ]
        unfinished.gather(lab, study, model_id, rows)
    unfinished.finish(lab, study, model_id)


def answers_by_name(lab: Lab, study: Study, model: str) -> dict[str, Answer]:
    """The model's first answer to each stimulus, with the one probability that was kept."""
    query = (
        select(*stimuli.c["name", "answer"], *responses.c["x", "y", "choice", "probability"])
        .select_from(answered_trials)
        .join(sessions, sessions.c.id == responses.c.session_id)
        .join(stimuli, stimuli.c.id == trials.c.stimulus_id)
        .where(sessions.c.study_id == study.id, sessions.c.model_name == model)
        .order_by(*responses.primary_key)
    )
    answers: dict[str, Answer] = {}
    with lab.database.read() as connection:
        for name, right, x, y, choice, probability in connection.execute(query):
            kept = {counted_choice(study.experiment, right): probability}
            answers.setdefault(name, Answer(x, y, choice, None if probability is None else kept))
    return answers
