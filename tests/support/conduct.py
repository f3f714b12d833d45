"""Simulated people, honest or careless, who take a study through enrolment and saving."""

import time
from types import SimpleNamespace
from unittest.mock import patch

from tests.support.subjects import CONTEXT, new_code
from visavis.sessions.assignment import assigned_id, sequence_order
from visavis.sessions.enrolment import Consent, enrol, page_version
from visavis.sessions.participation import Opening, open_in_tab, session_of_code
from visavis.sessions.recruitment import Arrival
from visavis.sessions.reports import MAX_ANSWERS_AT_ONCE, Delivery, Report
from visavis.studies.stimuli import read_stimulus
from visavis_stimuli.paradigm import Answer

BROWSERS_CLOCK = 1.01
"""It runs fast, and these people never pause: the hardest case for an honest one's times."""


def honest(experiment, stimuli, rng):
    """For each stimulus, an answer and its time."""
    return experiment.paradigm.simulate(experiment.design, stimuli, rng)


def guessing(experiment, stimuli, rng):
    choices, (width, height) = experiment.task.choices, experiment.picture_px

    def guess():
        if choices:
            return Answer(choice=choices[rng.integers(len(choices))])
        return Answer(rng.uniform(0, width - 1), rng.uniform(0, height - 1))

    return [(guess(), rt_ms) for _, rt_ms in honest(experiment, stimuli, rng)]


def repeating(experiment, stimuli, rng):
    """The first choice, or a corner."""
    choices = experiment.task.choices
    return [
        (Answer(choice=choices[0]) if choices else Answer(*rng.uniform(2, 8, 2).tolist()), rt_ms)
        for _, rt_ms in honest(experiment, stimuli, rng)
    ]


def mixed(careless, share):
    """Honest, but for that share of the trials."""

    def answer(experiment, stimuli, rng):
        pairs = zip(
            honest(experiment, stimuli, rng), careless(experiment, stimuli, rng), strict=True
        )
        return [pair[int(rng.random() < share)] for pair in pairs]

    return answer


def take(lab, book, study, behave, rng, recruitment_id=None):
    """Returns the finished session. Now and then they look at another tab, stay away for an hour
    and resume, or go offline and deliver late."""
    code, experiment = new_code(), study.experiment
    enrol(
        lab,
        study,
        Arrival(recruitment_id, None),
        Consent(code=code, version=page_version(lab, study)),
        "",
    )
    receipt = open_in_tab(lab, code, Opening(tab="one", study=study.name), {})
    session, clock = session_of_code(lab, code), SimpleNamespace(now=time.time())
    with lab.database.read() as connection:
        ids = sequence_order(connection, session.sequence_id)
    stimuli = [read_stimulus(lab, each) for each in ids]
    replies = {}
    for stimulus_id, reply in zip(ids, behave(experiment, stimuli, rng), strict=True):
        replies.setdefault(stimulus_id, []).append(reply)

    def report(trial):
        own = replies[assigned_id(lab, session.id, trial)]
        own.append(own.pop(0))
        answer, rt_ms = own[-1]
        hidden_ms = rng.exponential(60_000) * (rng.random() < 0.03)
        times = {"rt_ms": rt_ms + hidden_ms, "hidden_ms": hidden_ms}
        clock.now += (CONTEXT["gap_ms"] + times["rt_ms"]) / 1000 / BROWSERS_CLOCK
        return Report(trial=trial, x=answer.x, y=answer.y, choice=answer.choice, **CONTEXT | times)

    with patch("visavis.sessions.answers.time", SimpleNamespace(time=lambda: clock.now)):
        while receipt["stored"] < receipt["planned"] and not receipt["screened_out"]:
            must_wait = [end for end in experiment.attempts if end > receipt["stored"]]
            at_most = receipt["stored"] + rng.integers(1, MAX_ANSWERS_AT_ONCE)
            last = min(at_most, receipt["assigned"], *must_wait)
            reports = [report(trial) for trial in range(receipt["stored"] + 1, last + 1)]
            clock.now += 3600 * (rng.random() < 0.05)
            receipt |= book.save(code, Delivery(tab="one", answers=reports)).result()
    return session_of_code(lab, code)
