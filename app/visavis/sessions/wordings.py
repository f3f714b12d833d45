"""What a session is told and asked. It keeps the version that it started with."""

import hashlib
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from visavis.lab import Lab, cached_in_lab
from visavis.sessions.records import Session
from visavis.store.tables import consents, sessions, wordings
from visavis.studies.duration import minutes_of
from visavis.studies.markup import to_html
from visavis.studies.questions import Question, When
from visavis.studies.records import Study, by_definition
from visavis.studies.texts import TextFormat
from visavis.studies.translation import direction_of
from visavis.validation import Checked

_of_study = wordings.c.study_id == bindparam("study_id")
_NUMBER = select(wordings.c.number).where(_of_study, wordings.c.digest == bindparam("digest"))
_OF_SESSION = (
    select(wordings.c.content)
    .join(consents, consents.c.wording_number == wordings.c.number)
    .where(_of_study, consents.c.session_id == bindparam("id"))
)


class Wording(Checked):
    language: str
    text_format: TextFormat
    texts: dict[str, str]
    markdown_keys: list[str]
    """The texts to show as Markdown. Defaults, and paradigms' own, are plain."""
    minutes: int
    questions: list[Question]
    compare_with_model: bool

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    @property
    def markup(self) -> dict[str, str]:
        return {key: to_html(self.texts[key]) for key in self.markdown_keys}

    def asked(self, when: When) -> list[Question]:
        return [question for question in self.questions if question.when == when]

    def changes_since(self, earlier: "Wording") -> list[str]:
        """By the names of the study file."""
        settings = [name for name, value in self if value != getattr(earlier, name)]
        texts = [key for key, text in self.texts.items() if text != earlier.texts.get(key)]
        return [name for name in settings if name not in ("texts", "markdown_keys")] + texts

    def for_runner(self) -> dict[str, Any]:
        """Its part of the page's plan."""
        return {
            "wording": self.digest,
            "language": self.language,
            "direction": direction_of(self.language),
            "isPlain": self.text_format == "plain",
            "texts": self.texts,
            "markup": self.markup,
            "minutes": self.minutes,
            "questions": [question.model_dump() for question in self.questions],
        }


@dataclass(frozen=True)
class Version:
    number: int
    wording: Wording
    session_ids: list[int]


def current_wording(lab: Lab, study: Study) -> Wording:
    with lab.database.read() as connection:
        return _current(lab, connection, study)


def keep_wording(lab: Lab, connection: Connection, study: Study) -> tuple[int, Wording]:
    """The study's current version, with its number. Call it with the study locked."""
    wording = _current(lab, connection, study)
    key = {"study_id": study.id, "digest": wording.digest}
    if known := connection.scalar(_NUMBER, key):
        return int(known), wording
    latest = connection.scalar(select(func.max(wordings.c.number)).filter_by(study_id=study.id))
    number = int(latest or 0) + 1
    connection.execute(wordings.insert(), key | {"number": number, "content": wording.model_dump()})
    return number, wording


def wording_of(connection: Connection, session: Session) -> Wording | None:
    """None for a session of release 0.1, of which only the consent text was kept."""
    content = connection.scalar(_OF_SESSION, {"study_id": session.study_id, "id": session.id})
    return Wording.model_validate(content) if content else None


def version_numbers(lab: Lab, study: Study) -> dict[int, int]:
    """By session id, for those that have a version."""
    query = (
        select(*consents.c["session_id", "wording_number"])
        .join(sessions)
        .where(sessions.c.study_id == study.id, consents.c.wording_number.is_not(None))
    )
    with lab.database.read() as connection:
        return {row.session_id: row.wording_number for row in connection.execute(query)}


def question_columns(lab: Lab, study: Study) -> dict[str, str]:
    """Each with its meaning. A question that was reworded or removed since keeps its column."""
    asked: dict[str, dict[str, list[str]]] = {}
    for version in versions_seen(lab, study):
        for question in version.wording.questions:
            meanings = asked.setdefault(question.column, {})
            meanings.setdefault(question.meaning, []).append(str(version.number))
    columns = {question.column: question.meaning for question in study.definition.questions}
    for column, meanings in asked.items():
        dated = (f"With texts_version {', '.join(at)}: {said}" for said, at in meanings.items())
        columns[column] = " ".join(dated if len(meanings) > 1 else meanings)
    return columns


def versions_seen(lab: Lab, study: Study) -> list[Version]:
    """Those of the study's sessions, the oldest first."""
    stored = select(*wordings.c["number", "content"]).filter_by(study_id=study.id)
    session_ids: dict[int, list[int]] = {}
    for session_id, number in version_numbers(lab, study).items():
        session_ids.setdefault(number, []).append(session_id)
    with lab.database.read() as connection:
        return [
            Version(number, Wording.model_validate(content), session_ids[number])
            for number, content in connection.execute(stored.order_by(wordings.c.number))
            if number in session_ids
        ]


@cached_in_lab(32, lambda _connection, study: by_definition(study))
def _current(lab: Lab, connection: Connection, study: Study) -> Wording:
    """It reads through the caller's connection, since a second might have to wait for that one."""
    definition = study.definition
    return Wording(
        language=definition.language,
        text_format=definition.text_format,
        texts=definition.all_texts,
        markdown_keys=definition.markdown_keys,
        minutes=minutes_of(connection, study),
        questions=definition.questions,
        compare_with_model=definition.compare_with_model,
    )
