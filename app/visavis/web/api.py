"""What the runner calls. The private code, sent as a bearer token, is its only credential."""

import asyncio
import json
from concurrent.futures import Future
from typing import Any

from flask import Blueprint, Response, request, url_for
from flask.typing import ResponseReturnValue

from visavis.sessions import participation
from visavis.sessions.answers import AnswerBook, Receipt
from visavis.sessions.assignment import assigned_stimulus
from visavis.sessions.enrolment import Consent, enrol
from visavis.sessions.feedback import feedback
from visavis.sessions.participation import Opening, Questionnaire
from visavis.sessions.records import Session
from visavis.sessions.recruitment import read_link
from visavis.sessions.repeats import set_answers_aside
from visavis.sessions.replies import Replies, store_replies
from visavis.sessions.reports import Delivery
from visavis.studies.records import find_study
from visavis.studies.stimuli import experiment_of
from visavis.validation import check
from visavis.web.services import count_attempt, lab, services
from visavis_stimuli.task import MASK, PICTURE_NAMES

Headers = Any
"""Flask's or granian's."""

api = Blueprint("api", __name__, url_prefix="/api")


def _code_in(headers: Headers) -> str:
    return str(headers.get("authorization") or "").removeprefix("Bearer ")


def _code() -> str:
    return _code_in(request.headers)


def _session() -> Session:
    return participation.session_of_code(lab(), _code())


@api.post("/start/<name>")
def start(name: str) -> ResponseReturnValue:
    count_attempt(lab().settings.start_limit)
    study = find_study(lab(), name)
    consent = check(Consent, request.get_data())
    enrol(lab(), study, read_link(lab(), study, request.args), consent, request.user_agent.string)
    return {}


@api.post("/open")
def open_session() -> ResponseReturnValue:
    return participation.open_in_tab(
        lab(), _code(), check(Opening, request.get_data()), request.args
    )


@api.post("/questionnaire")
def questionnaire() -> ResponseReturnValue:
    participation.answer_questionnaire(lab(), _session(), check(Questionnaire, request.get_data()))
    return {}


@api.post("/replies")
def replies() -> ResponseReturnValue:
    store_replies(lab(), _session(), check(Replies, request.get_data()))
    return {}


@api.post("/screen-out")
def screen_out() -> ResponseReturnValue:
    participation.screen_out(lab(), _session())
    return {}


@api.get("/durations/<int:trial>")
def durations(trial: int) -> ResponseReturnValue:
    session = _session()
    task = experiment_of(lab(), session.sequence_id).task
    return task.durations_ms(assigned_stimulus(lab(), session.id, trial).conditions)


@api.get(f"/<any({', '.join([*PICTURE_NAMES, MASK])}):name>/<int:trial>/<int:size_px>")
def picture(name: str, trial: int, size_px: int) -> ResponseReturnValue:
    painter = services().painter
    can_wait = request.headers.get("Prefer") == "respond-async"  # RFC 7240
    png = (painter.png_if_idle if can_wait else painter.png)(_code(), trial, name, size_px)
    return Response(png, mimetype="image/png") if png else ({}, 202)


@api.post("/answers")
def answers() -> ResponseReturnValue:
    return _save(services().answers, request.headers, request.get_data()).result()


async def answers_at_once(book: AnswerBook, headers: Headers, body: bytes) -> bytes:
    """The same, as the gateway's shortcut: a save then needs no thread, and half the time."""
    return json.dumps(await asyncio.wrap_future(_save(book, headers, body))).encode()


def _save(book: AnswerBook, headers: Headers, body: bytes) -> Future[Receipt]:
    return book.save(_code_in(headers), check(Delivery, body))


@api.post("/set-aside")
def set_aside() -> ResponseReturnValue:
    return {"stored": set_answers_aside(lab(), _session(), check(Delivery, request.get_data()))}


@api.get("/feedback/<int:number>")
def solutions(number: int) -> ResponseReturnValue:
    return feedback(lab(), _session(), number)


@api.get("/exit")
def leave() -> ResponseReturnValue:
    return participation.leave(
        lab(), _session(), lambda name: url_for("subject.pilot_exit", name=name)
    )
