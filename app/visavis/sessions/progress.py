"""How far a study has come, and who holds a place on each sequence."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, Double, bindparam, case, func, select

from visavis.lab import Lab
from visavis.sessions.records import is_finished
from visavis.store import job_queue
from visavis.store.tables import sequences, sessions
from visavis.studies.records import Study

# Time to read the instructions. After that, only answers hold a place.
CONSENT_HOLDS_MINUTES = 5

_usable = sessions.c.exclusion_reason.is_(None) & ~sessions.c.screened_out
_recent = sessions.c.last_seen_at > case(
    (sessions.c.trials_stored == 0, bindparam("consented_since", type_=Double)),
    else_=bindparam("answered_since", type_=Double),
)
_PLACES = (
    select(
        sequences.c.id,
        sequences.c.number,
        func.count().filter(_usable & is_finished),
        func.count().filter(_usable & ~is_finished & _recent),
        func.count(sessions.c.id),
    )
    .outerjoin(
        sessions,
        (sessions.c.sequence_id == sequences.c.id) & (sessions.c.kind == bindparam("kind")),
    )
    .where(sequences.c.study_id == bindparam("study_id"))
    .group_by(sequences.c.id)
    .order_by(sequences.c.number)
)


@dataclass(frozen=True)
class Places:
    sequence_id: int
    sequence: int
    finished: int
    """And not excluded."""
    under_way: int
    started: int

    @property
    def held(self) -> int:
        return self.finished + self.under_way


@dataclass(frozen=True)
class Progress:
    study: Study
    places: list[Places]
    build: job_queue.Job | None

    @property
    def finished(self) -> int:
        return sum(each.finished for each in self.places)

    @property
    def under_way(self) -> int:
        return sum(each.under_way for each in self.places)

    @property
    def started(self) -> int:
        return sum(each.started for each in self.places)

    @property
    def state(self) -> str:
        """Derived, so that an exclusion or a drop-out makes room for a replacement by itself."""
        plan = self.study.definition.recruitment
        target = plan.target_subjects
        if self.study.problem:
            return "unavailable"
        if not self.study.built:
            return "failed" if self.build and self.build.error else "building"
        if self.study.status != "open" or not target:
            return self.study.status
        if self.finished >= target:
            return "complete"
        # Prolific counts its own places, and sends a replacement the moment that someone leaves.
        held = self.finished if plan.mode == "prolific" else self.finished + self.under_way
        return "full" if held >= target else "open"

    def emptiest_sequence_id(self) -> int:
        return min(self.places, key=lambda each: (each.held, each.finished)).sequence_id


def progress_of(lab: Lab, study: Study) -> Progress:
    with lab.database.read() as connection:
        return count_places(lab, connection, study, "human")


def count_places(lab: Lab, connection: Connection, study: Study, kind: str) -> Progress:
    now, timeout_minutes = time.time(), lab.settings.place_timeout_minutes
    since = {
        "answered_since": now - 60 * timeout_minutes,
        "consented_since": now - 60 * min(timeout_minutes, CONSENT_HOLDS_MINUTES),
    }
    rows = connection.execute(_PLACES, {"study_id": study.id, "kind": kind} | since)
    places = [Places(*row) for row in rows]
    return Progress(
        study, places, None if study.built else job_queue.find(connection, study.id, "build")
    )


def count_active(lab: Lab, within_s: float) -> int:
    """The people, in any study, who have just consented or answered."""
    is_recent = sessions.c.last_seen_at > time.time() - within_s
    query = select(func.count()).where(is_recent, sessions.c.code_hash.is_not(None))
    with lab.database.read() as connection:
        return connection.execute(query).scalar_one()
