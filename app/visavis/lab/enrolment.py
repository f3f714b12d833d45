"""A subject consents, and gets a session on the sequence that needs one most."""

import hashlib
import time

from pydantic import Field
from sqlalchemy import Connection, select

from visavis.errors import Conflict, Refused
from visavis.lab.lab import Lab
from visavis.lab.progress import count_places
from visavis.lab.recruitment import Arrival
from visavis.lab.sessions import CODE_ALPHABET, CODE_LENGTH, Kind, hash_code, next_number
from visavis.lab.studies import Study, study_by_id
from visavis.store.tables import consents, recruits, sessions
from visavis.validation import Checked, storable


class Consent(Checked):
    # The browser makes the code, so a request whose reply is lost can safely be sent again.
    code: str = Field(pattern=f"^[{CODE_ALPHABET}]{{{CODE_LENGTH}}}$")
    version: str = Field(max_length=64)


def page_version(study: Study) -> str:
    """Changes when a page that is already open would show the wrong consent text or design."""
    shown = (study.definition.all_texts["consent"], study.design, study.definition.display)
    return hashlib.sha256(repr(shown).encode()).hexdigest()


def enrol(lab: Lab, study: Study, arrival: Arrival, consent: Consent, browser: str) -> None:
    kind: Kind = "pilot" if arrival.is_pilot else "human"
    code_hash = hash_code(consent.code)
    with lab.database.write() as connection:
        study = study_by_id(connection, study.id, lock=True)
        if connection.scalar(select(sessions.c.id).filter_by(code_hash=code_hash)):
            return
        if consent.version != page_version(study):
            raise Conflict("The study has changed since this page was loaded.", "outdated")
        if not arrival.is_pilot:
            _check_recruit(connection, study, arrival)
        progress = count_places(lab, connection, study, kind)
        if not (study.built if arrival.is_pilot else progress.state == "open"):
            raise Conflict("This study is not taking new subjects.", "closed")
        now = time.time()
        session = {
            "study_id": study.id,
            "sequence_id": progress.emptiest_sequence_id(),
            "kind": kind,
            "number": next_number(connection, study, kind),
            "code_hash": code_hash,
            "trials_stored": 0,
            "trials_planned": study.trial_count,
            "started_at": now,
            "last_seen_at": now,
            "screened_out": False,
        }
        session_id = connection.scalar(sessions.insert().returning(sessions.c.id), session)
        agreed = {"text": study.definition.all_texts["consent"], "browser": storable(browser[:300])}
        connection.execute(consents.insert(), agreed | {"session_id": session_id, "agreed_at": now})
        if arrival.recruitment_id is not None:
            key = {"study_id": study.id, "recruitment_id": arrival.recruitment_id}
            claim = {"session_id": session_id, "platform_session": arrival.platform_session}
            if not connection.execute(recruits.update().filter_by(**key).values(claim)).rowcount:
                connection.execute(recruits.insert(), key | claim | {"created_at": now})


def _check_recruit(connection: Connection, study: Study, arrival: Arrival) -> None:
    known = select(recruits).filter_by(study_id=study.id, recruitment_id=arrival.recruitment_id)
    recruit = connection.execute(known).first() if arrival.recruitment_id else None
    if recruit is None and study.definition.recruitment.mode == "single-use links":
        raise Refused("This link is not valid.", "bad_link")
    if recruit is not None and recruit.session_id is not None:
        # An ID can be guessed, so it never opens a session: only the private code does.
        raise Conflict("A session has been started with this link already.", "taken")
