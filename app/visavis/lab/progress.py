"""How far a study has come, and who holds a place on each sequence."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, func, select

from visavis.lab.lab import Lab
from visavis.lab.studies import Study
from visavis.store.tables import sequences, sessions

_usable = sessions.c.exclusion_reason.is_(None) & ~sessions.c.screened_out
_finished = sessions.c.trials_stored == sessions.c.trials_planned
_PLACES = (
    select(
        sequences.c.id,
        sequences.c.number,
        func.count().filter(_usable & _finished),
        func.count().filter(_usable & ~_finished & (sessions.c.last_seen_at > bindparam("since"))),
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
        target = self.study.definition.recruitment.target_subjects
        if not self.study.built:
            return "failed" if self.study.build_error else "building"
        if self.study.status != "open" or not target:
            return self.study.status
        if self.finished >= target:
            return "complete"
        return "full" if self.finished + self.under_way >= target else "open"

    def emptiest_sequence_id(self) -> int:
        return min(self.places, key=lambda each: (each.held, each.finished)).sequence_id


def progress_of(lab: Lab, study: Study) -> Progress:
    with lab.database.read() as connection:
        return count_places(lab, connection, study, "human")


def count_places(lab: Lab, connection: Connection, study: Study, kind: str) -> Progress:
    since = time.time() - 60 * lab.settings.place_timeout_minutes
    rows = connection.execute(_PLACES, {"study_id": study.id, "kind": kind, "since": since})
    return Progress(study, [Places(*row) for row in rows])
