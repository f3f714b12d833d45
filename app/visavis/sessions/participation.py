"""What a subject can do with their private code, apart from answering."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import Connection, Update, bindparam, func, select

from visavis.errors import Conflict, NotFound
from visavis.lab import Lab
from visavis.sessions.comparison import comparison
from visavis.sessions.records import Session, hash_code, select_sessions
from visavis.sessions.recruitment import Arrival, read_link, way_out
from visavis.sessions.wordings import wording_of
from visavis.store.tables import (
    questionnaires,
    recruits,
    replies,
    sessions,
    trials,
    withdrawn_codes,
)
from visavis.studies.records import Study, study_by_id
from visavis.validation import Checked, Text

UNKNOWN_CODE = "No session has that private code."
_BY_CODE = select_sessions().where(sessions.c.code_hash == bindparam("code_hash"))
_CLAIM = (
    sessions.update()
    .where(sessions.c.id == bindparam("session_id"))
    .returning(*sessions.c["trials_stored", "trials_planned", "screened_out"])
)
_ASSIGNED = select(func.max(trials.c.trial)).where(trials.c.session_id == bindparam("session_id"))


class Opening(Checked):
    tab: str = Field(pattern=r"^\w{1,32}$")
    study: str = Field(max_length=50)
    moved: bool = False
    """The subject has typed their code into this browser."""
    wording: str | None = Field(None, max_length=64)
    """The digest of the page's texts. A session that has others is sent its own."""


class Questionnaire(Checked):
    age: int | None = Field(None, ge=1, le=120)
    gender: Text | None = Field(None, max_length=100)
    vision: Literal["normal", "corrected", "impaired"] | None = None


def session_of_code(lab: Lab, code: str) -> Session:
    with lab.database.read() as connection:
        row = connection.execute(_BY_CODE, {"code_hash": hash_code(code)}).first()
        if row is None:
            raise no_session(connection, hash_code(code))
    return Session(*row)


def no_session(connection: Connection, code_hash: str) -> NotFound:
    """Only a withdrawal tells a browser to drop the answers that it still holds."""
    if connection.execute(select(withdrawn_codes).filter_by(code_hash=code_hash)).first():
        return NotFound("That session has been withdrawn.", "withdrawn")
    return NotFound(UNKNOWN_CODE)


def open_in_tab(lab: Lab, code: str, opening: Opening, link: Mapping[str, str]) -> dict[str, Any]:
    """Makes this tab the only one whose answers count, and says where the session stands."""
    session = session_of_code(lab, code)
    study = _study_of(lab, session)
    if study.name != opening.study:
        raise NotFound(UNKNOWN_CODE)
    claim: dict[str, object] = {"session_id": session.id, "active_tab": opening.tab}
    # Another screen may do. But Prolific has closed the submission of someone screened out.
    may_retry = opening.moved and study.definition.recruitment.mode != "prolific"
    with lab.database.write() as connection:
        if may_retry:
            connection.execute(_unstarted(session).values(screened_out=False))
        now = connection.execute(_CLAIM, claim).first()
        if now is None:
            raise NotFound(UNKNOWN_CODE)
        if link and not session.has_ended:
            _follow_submission(connection, session, read_link(lab, study, link))
        asked = connection.scalar(select(questionnaires).filter_by(session_id=session.id))
        assigned = connection.scalar(_ASSIGNED, {"session_id": session.id})
        wording = wording_of(connection, session)
        replied = set(connection.scalars(select(replies.c.moment).filter_by(session_id=session.id)))
    questions = wording.questions if wording else []
    has_own_texts = wording and opening.wording not in (None, wording.digest)
    return {
        "questions_due": sorted({question.when for question in questions} - replied),
        "wording": wording.for_runner() if wording and has_own_texts else None,
        "stored": now.trials_stored,
        "assigned": assigned,
        "planned": now.trials_planned,
        "screened_out": now.screened_out,
        "asked": asked is not None,
        "pilot": session.kind == "pilot",
    }


def _follow_submission(connection: Connection, session: Session, arrival: Arrival) -> None:
    """Someone who returned a submission and took a new one is paid for the new one."""
    if arrival.platform_session:
        own = {"session_id": session.id, "recruitment_id": arrival.recruitment_id}
        connection.execute(
            recruits.update().filter_by(**own).values(platform_session=arrival.platform_session)
        )


def lock_session(connection: Connection, session: Session) -> None:
    if not connection.scalar(select(sessions.c.id).filter_by(id=session.id).with_for_update()):
        raise NotFound(UNKNOWN_CODE)


def answer_questionnaire(lab: Lab, session: Session, answers: Questionnaire) -> None:
    """The first answers stand."""
    with lab.database.write() as connection:
        lock_session(connection, session)
        if not connection.scalar(select(questionnaires).filter_by(session_id=session.id)):
            connection.execute(
                questionnaires.insert().values(session_id=session.id, **dict(answers))
            )


def screen_out(lab: Lab, session: Session) -> None:
    with lab.database.write() as connection:
        if not connection.execute(_unstarted(session).values(screened_out=True)).rowcount:
            raise Conflict("A session that has answers cannot be screened out.")


def _unstarted(session: Session) -> Update:
    """Only then can the screen be why a session ends. Later, it is the training criterion."""
    return sessions.update().filter_by(id=session.id, trials_stored=0)


def leave(lab: Lab, session: Session, pilot_exit: Callable[[str], str]) -> dict[str, Any]:
    """`pilot_exit` gives a study's stand-in for the platform's link."""
    if not session.has_ended:
        raise Conflict("The session is not finished.")
    study = _study_of(lab, session)
    way: dict[str, Any] = way_out(lab, study, session, pilot_exit(study.name))
    with lab.database.read() as connection:
        wording = wording_of(connection, session)
        if wording and wording.compare_with_model and not study.problem:
            way["comparison"] = comparison(connection, session, study)
    return way


def _study_of(lab: Lab, session: Session) -> Study:
    with lab.database.read() as connection:
        return study_by_id(connection, session.study_id)
