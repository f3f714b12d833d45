"""How long a session takes."""

import math
from statistics import fmean

from sqlalchemy import Connection, select

from visavis.store.tables import stimuli
from visavis.studies.records import Study
from visavis_stimuli.experiment import Run
from visavis_stimuli.stimulus import Conditions

_READING_S_PER_LETTER = 0.06  # 200 words a minute.
_READ_TEXTS = ("consent", "instructions", "debriefing")
_PAUSE_S = 20
_CALIBRATION_S = 120
_QUESTION_S = {"choice": 10, "scale": 10, "number": 10, "text": 40}
_QUESTIONNAIRE_S = 20
_RATING_S = 1
_VERDICT_S = 1
_SAMPLED_STIMULI = 200
_EXACT_UP_TO_MINUTES = 10


def minutes_of(connection: Connection, study: Study) -> int:
    """The experimenter's own figure, or else an estimate that is rounded up."""
    if study.definition.minutes:
        return study.definition.minutes
    minutes = (_trials_s(connection, study) + _screens_s(study)) / 60
    step = 1 if minutes <= _EXACT_UP_TO_MINUTES else 5
    return max(2, step * math.ceil(minutes / step))


def _usual_runs(study: Study) -> list[Run]:
    """Without the training that is repeated only after a failed attempt."""
    return [run for run in study.experiment.runs if run.attempt <= 1]


def _trials_s(connection: Connection, study: Study) -> float:
    task = study.task
    answer_ms = min(study.paradigm.answer_ms(study.design), task.deadline_ms or math.inf)
    trial_s = (_frames_ms(connection, study) + answer_ms) / 1000
    if task.confidence_levels:
        trial_s += _RATING_S
    if task.feedback and task.feedback.after == "trial" and task.feedback.in_test_too:
        trial_s += _VERDICT_S
    return trial_s * sum(run.trials for run in _usual_runs(study))


def _frames_ms(connection: Connection, study: Study) -> float:
    """Of a trial's timed frames, on average."""
    sample: list[Conditions] = [{}]
    if study.task.varies_by_trial:
        own = select(stimuli.c.conditions).filter_by(study_id=study.id, generation=study.generation)
        sample = list(connection.scalars(own.order_by(stimuli.c.id).limit(_SAMPLED_STIMULI)))
    totals = [sum(filter(None, study.task.durations_ms(conditions))) for conditions in sample]
    return fmean(totals or [0])  # Nobody can consent until there are stimuli.


def _screens_s(study: Study) -> float:
    definition, texts = study.definition, study.definition.all_texts
    return (
        _READING_S_PER_LETTER * sum(len(texts[key]) for key in _READ_TEXTS)
        + _PAUSE_S * len(_usual_runs(study))
        + _CALIBRATION_S * (definition.display.calibration != "none")
        + _QUESTIONNAIRE_S * definition.questionnaire
        + sum(_QUESTION_S[question.kind] for question in definition.questions)
    )
