"""Subjects' answers to the experimenter's own questions."""

from pydantic import Field
from sqlalchemy import select

from visavis.errors import Conflict, Refused
from visavis.lab import Lab
from visavis.sessions.participation import lock_session
from visavis.sessions.records import Session
from visavis.sessions.wordings import wording_of
from visavis.store.tables import replies, sessions
from visavis.studies.questions import COLUMN_PREFIX, MAX_QUESTIONS, QuestionReply, When
from visavis.studies.records import Study
from visavis.validation import Checked, Text


class Replies(Checked):
    when: When
    answers: dict[str, Text | int | float | None] = Field(max_length=MAX_QUESTIONS)


def store_replies(lab: Lab, session: Session, given: Replies) -> None:
    """The first answers stand, so the request can be sent again."""
    if given.when == "after" and not session.finished:
        raise Conflict("These questions come after the last trial.")
    with lab.database.write() as connection:
        lock_session(connection, session)
        key = {"session_id": session.id, "moment": given.when}
        if connection.execute(select(replies).filter_by(**key)).first():
            return
        wording = wording_of(connection, session)
        asked = wording.asked(given.when) if wording else []
        if not asked or given.answers.keys() != {question.name for question in asked}:
            raise Refused("These are not the questions that the session was asked.")
        answers = {each.name: each.read(given.answers[each.name]) for each in asked}
        connection.execute(replies.insert().values(**key, answers=answers))


def replies_of(lab: Lab, study: Study) -> dict[int, dict[str, QuestionReply]]:
    """By session id, then by column."""
    query = select(*replies.c["session_id", "answers"]).join(sessions)
    found: dict[int, dict[str, QuestionReply]] = {}
    with lab.database.read() as connection:
        for session_id, answers in connection.execute(query.filter_by(study_id=study.id)):
            by_column = {COLUMN_PREFIX + name: answer for name, answer in answers.items()}
            found.setdefault(session_id, {}).update(by_column)
    return found
