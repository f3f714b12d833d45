"""A stored session, and the ways to make and to find one."""

import hashlib
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, Select, func, select

from visavis.accounts.access import is_within_reach
from visavis.errors import NotFound
from visavis.lab import Lab
from visavis.sessions.assignment import assign
from visavis.store.tables import (
    consents,
    questionnaires,
    sequences,
    sessions,
    studies,
)
from visavis.studies.records import Study
from visavis.studies.series import ids_in_series

Kind = Literal["human", "pilot", "simulated", "model"]
CODE_ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
CODE_LENGTH = 16  # 80 bits.
_LABEL_PREFIX = {"human": "S", "pilot": "pilot", "simulated": "simulated"}
is_finished = sessions.c.trials_stored == sessions.c.trials_planned
_INSERT = sessions.insert().returning(sessions.c.id)


@dataclass(frozen=True)
class Session:
    id: int
    study_id: int
    sequence_id: int
    kind: Kind
    number: int
    trials_stored: int
    trials_planned: int
    last_seen_at: float
    screened_out: bool
    exclusion_reason: str | None
    quality_flags: str | None
    """Separated by commas. None until it is finished, and for a model."""
    broken_rules: str | None
    """The names of the exclusion rules that it broke, separated by spaces."""
    model_name: str | None
    sequence: int

    @property
    def label(self) -> str:
        return self.model_name or f"{_LABEL_PREFIX[self.kind]}{self.number:03d}"

    @property
    def finished(self) -> bool:
        return self.trials_stored == self.trials_planned

    @property
    def has_ended(self) -> bool:
        return self.finished or self.screened_out

    @property
    def failed_training(self) -> bool:
        """An unsuitable screen ends only a session with no answers."""
        return self.screened_out and self.trials_stored > 0

    @property
    def flags(self) -> list[str]:
        return self.quality_flags.split(", ") if self.quality_flags else []

    @property
    def status(self) -> str:
        if self.exclusion_reason is not None:
            return "excluded"
        if self.screened_out:
            return "failed training" if self.failed_training else "screened out"
        return "finished" if self.finished else "unfinished"


def select_sessions() -> Select[*tuple[Any, ...]]:
    """Rows that make a `Session`."""
    own = [name for name in Session.__dataclass_fields__ if name != "sequence"]
    return select(*sessions.c[tuple(own)], sequences.c.number).join(sequences)


def list_sessions(lab: Lab, study: Study) -> list[Session]:
    query = select_sessions().where(sessions.c.study_id == study.id)
    with lab.database.read() as connection:
        rows = connection.execute(query.order_by(sessions.c.kind, sessions.c.number))
        return [Session(*row) for row in rows]


def find_session(lab: Lab, study: Study, label: str) -> Session:
    for session in list_sessions(lab, study):
        if session.label == label and session.kind != "model":
            return session
    raise NotFound(f"{study.name} has no subject {label!r}.")


def insert_session(
    connection: Connection,
    study: Study,
    kind: Kind,
    sequence_id: int,
    stimulus_ids: Sequence[int],
    **values: object,
) -> int:
    """With its trials. Call it with the study locked. `values` may hold its number."""
    now = time.time()
    session = {
        "study_id": study.id,
        "sequence_id": sequence_id,
        "kind": kind,
        "number": values.get("number") or next_number(connection, study, kind),
        "trials_stored": 0,
        "trials_planned": len(stimulus_ids),
        "started_at": now,
        "last_seen_at": now,
        "screened_out": False,
    }
    session_id: int = connection.execute(_INSERT, session | values).scalar_one()
    if stimulus_ids:
        assign(connection, session_id, stimulus_ids)
    return session_id


def next_number(connection: Connection, study: Study, kind: Kind) -> int:
    """Call it with the study locked. The number of a subject who withdrew is not given again."""
    count = func.count() + study.withdrawals if kind == "human" else func.max(sessions.c.number)
    query = select(count).where(sessions.c.study_id == study.id, sessions.c.kind == kind)
    return int(connection.scalar(query) or 0) + 1


def elsewhere_in_series(lab: Lab, study: Study, session: Session) -> list[str]:
    """The names of the other studies of its series that the same person has a session of."""
    if session.kind != "human":
        return []
    with lab.database.read() as connection:
        query = (
            select(studies.c.name)
            .join(sessions)
            .where(studies.c.id.in_(ids_in_series(connection, study.definition.series)))
            .where(studies.c.id != study.id, is_within_reach(studies.c.id))
            .where(sessions.c.kind == "human", sessions.c.number == session.number)
        )
        return list(connection.scalars(query.order_by(studies.c.id)))


def plain_code(typed: str) -> str:
    return re.sub(r"[^A-Z0-9]", "", typed.upper())


def hash_code(code: str) -> str:
    """The code is random, so a plain hash is enough."""
    return hashlib.sha256(plain_code(code).encode()).hexdigest()


def consent_of(lab: Lab, session: Session) -> dict[str, Any] | None:
    with lab.database.read() as connection:
        row = connection.execute(select(consents).filter_by(session_id=session.id)).first()
    return row._asdict() if row else None


def software_versions(lab: Lab, study: Study) -> list[str]:
    """Those on which its subjects started."""
    query = (
        select(consents.c.software_version)
        .join(sessions)
        .where(sessions.c.study_id == study.id, sessions.c.kind == "human")
        .group_by(consents.c.software_version)
        .order_by(func.min(consents.c.agreed_at))
    )
    with lab.database.read() as connection:
        return list(connection.scalars(query))


def questionnaires_of(lab: Lab, study: Study) -> dict[int, Sequence[Any]]:
    """Age, gender and vision, by session id."""
    query = select(questionnaires).join(sessions).where(sessions.c.study_id == study.id)
    with lab.database.read() as connection:
        return {row[0]: row[1:] for row in connection.execute(query)}
