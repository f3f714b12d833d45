"""A subject consents, and gets a session on the sequence that needs one most."""

import hashlib
import time
from typing import Literal

import numpy as np
from pydantic import Field
from sqlalchemy import Connection, bindparam, select

from visavis import __version__
from visavis.errors import Conflict, Refused
from visavis.lab import Lab, cached_in_lab
from visavis.sessions.assignment import procedure_of
from visavis.sessions.progress import Progress, count_places
from visavis.sessions.records import (
    CODE_ALPHABET,
    CODE_LENGTH,
    Kind,
    hash_code,
    insert_session,
    is_finished,
)
from visavis.sessions.recruitment import Arrival
from visavis.sessions.wordings import keep_wording
from visavis.store.tables import consents, recruits, sessions
from visavis.studies.records import Study, by_definition, study_by_id
from visavis.studies.series import number_in_series
from visavis.validation import Checked, storable

Door = Literal["open", "preparing", "closed", "bad_link", "taken", "took_part"]
"""What someone new finds at a link. The page says so before consent, and consent checks again."""
_WHY_NOT: dict[Door, str] = {
    "preparing": "This study is still being built.",
    "closed": "This study is not taking new subjects.",
    "bad_link": "This link is not valid.",
    "taken": "A session has been started with this link already.",
    "took_part": "This participant has taken part already.",
}
_CONSENT_SCREEN = ("consent_title", "consent", "duration", "duration_at_most", "agree", "decline")
_has_ended = sessions.c.screened_out | is_finished
_RECRUIT = (
    select(recruits.c.session_id, recruits.c.platform_session, _has_ended.label("has_ended"))
    .select_from(recruits.outerjoin(sessions))
    .where(recruits.c.study_id == bindparam("study_id"))
    .where(recruits.c.recruitment_id == bindparam("recruitment_id"))
)


class Consent(Checked):
    # The browser makes the code, so a request whose reply is lost can safely be sent again.
    code: str = Field(pattern=f"^[{CODE_ALPHABET}]{{{CODE_LENGTH}}}$")
    version: str = Field(max_length=64)


@cached_in_lab(32, by_definition)
def page_version(lab: Lab, study: Study) -> str:
    """Changes when a page that is already open would mislead someone who is about to consent."""
    definition, plan = study.definition, study.definition.recruitment
    texts = definition.all_texts
    said = (*(texts[key] for key in _CONSENT_SCREEN), definition.text_format, definition.minutes)
    shown = (said, definition.questions, study.design, study.generation, definition.display)
    return hashlib.sha256(repr((shown, plan.mode, plan.id_parameter)).encode()).hexdigest()


def door_for(lab: Lab, study: Study, arrival: Arrival) -> Door:
    with lab.database.read() as connection:
        return _door(connection, count_places(lab, connection, study, "human"), arrival)


def enrol(lab: Lab, study: Study, arrival: Arrival, consent: Consent, browser: str) -> None:
    kind: Kind = "pilot" if arrival.is_pilot else "human"
    code_hash = hash_code(consent.code)
    with lab.database.write() as connection:
        study = study_by_id(connection, study.id, lock=True)
        if connection.scalar(select(sessions.c.id).filter_by(code_hash=code_hash)):
            return
        if study.problem or consent.version != page_version(lab, study):
            raise Conflict("The study has changed since this page was loaded.", "outdated")
        progress = count_places(lab, connection, study, "human")
        if (door := _door(connection, progress, arrival)) != "open":
            raise (Refused if door == "bad_link" else Conflict)(_WHY_NOT[door], door)
        if arrival.is_pilot:
            progress = count_places(lab, connection, study, kind)
        now, sequence_id = time.time(), progress.emptiest_sequence_id()
        procedure = procedure_of(lab, connection, study.experiment, sequence_id)
        course = procedure.begin(np.random.default_rng())
        order = course.stimulus_ids
        own = {
            "code_hash": code_hash,
            "lacked_id": arrival.lacks_id,
            "trials_planned": course.planned,
        }
        if kind == "human" and (series := study.definition.series):
            own["number"] = number_in_series(connection, series, arrival.recruitment_id)
        session_id = insert_session(connection, study, kind, sequence_id, order, **own)
        wording_number, wording = keep_wording(lab, connection, study)
        agreed = {
            "text": wording.texts["consent"],
            "browser": storable(browser[:300]),
            "software_version": __version__,
            "wording_number": wording_number,
        }
        connection.execute(consents.insert(), agreed | {"session_id": session_id, "agreed_at": now})
        if arrival.recruitment_id is not None:
            key = {"study_id": study.id, "recruitment_id": arrival.recruitment_id}
            claim = {"session_id": session_id, "platform_session": arrival.platform_session}
            if not connection.execute(recruits.update().filter_by(**key).values(claim)).rowcount:
                connection.execute(recruits.insert(), key | claim | {"created_at": now})


def _door(connection: Connection, progress: Progress, arrival: Arrival) -> Door:
    study, state = progress.study, progress.state
    if not arrival.has_pilot_link and (refusal := _refusal_of_link(connection, study, arrival)):
        return refusal
    if state == "building" and (arrival.has_pilot_link or study.status == "open"):
        return "preparing"
    return "open" if state == "open" or (arrival.has_pilot_link and study.built) else "closed"


def _refusal_of_link(connection: Connection, study: Study, arrival: Arrival) -> Door | None:
    key = {"study_id": study.id, "recruitment_id": arrival.recruitment_id}
    recruit = connection.execute(_RECRUIT, key).first() if arrival.recruitment_id else None
    if recruit is None:
        return "bad_link" if study.definition.recruitment.mode == "single-use links" else None
    if recruit.session_id is None:
        return None
    submissions = {recruit.platform_session, arrival.platform_session}
    if recruit.has_ended and len(submissions - {None}) == 2:
        return "took_part"
    # An ID can be guessed, so it never opens a session: only the private code does.
    return "taken"
