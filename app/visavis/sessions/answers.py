"""Storing subjects' answers: in order, once each, and acknowledged only after the commit."""

import time
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, select

from visavis.errors import Conflict, Refused
from visavis.lab import Lab
from visavis.sessions.assignment import assigned_stimulus
from visavis.sessions.participation import no_session
from visavis.sessions.records import hash_code
from visavis.sessions.reports import Delivery, answer_in
from visavis.store.batching import Batcher
from visavis.store.tables import responses, sessions
from visavis.studies.stimuli import experiment_of


@dataclass
class _Standing:
    id: int
    sequence_id: int
    active_tab: str | None
    trials_stored: int
    trials_planned: int
    screened_out: bool


_LOCK = (
    select(sessions.c.code_hash, *sessions.c[tuple(_Standing.__dataclass_fields__)])
    .where(sessions.c.code_hash.in_(bindparam("hashes", expanding=True)))
    .order_by(sessions.c.id)  # Replicas lock in the same order.
    .with_for_update()
)
_INSERT = responses.insert()
_ADVANCE = sessions.update().where(sessions.c.id == bindparam("session_id"))


class AnswerBook:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._batcher = Batcher(self._commit)

    def save(self, code: str, delivery: Delivery) -> Future[int]:
        """Stores all of the delivery or none, then gives the session's count of stored trials."""
        return self._batcher.submit((hash_code(code), delivery))

    def _commit(self, deliveries: list[tuple[str, Delivery]]) -> list[int | Exception]:
        results: list[int | Exception] = []
        rows: list[dict[str, Any]] = []
        now = time.time()
        with self._lab.database.write(urgent=True) as connection:
            found = connection.execute(
                _LOCK, {"hashes": [code_hash for code_hash, _ in deliveries]}
            )
            standings = {row[0]: _Standing(*row[1:]) for row in found}
            for code_hash, delivery in deliveries:
                try:
                    if code_hash not in standings:
                        raise no_session(connection, code_hash)
                    rows += self._accept(standings[code_hash], delivery, now)
                    results.append(standings[code_hash].trials_stored)
                except Refused as refusal:
                    results.append(refusal)
            if rows:
                connection.execute(_INSERT, rows)
                reached = {row["session_id"]: row["trial"] for row in rows}
                connection.execute(
                    _ADVANCE,
                    [
                        {"session_id": session_id, "trials_stored": trial, "last_seen_at": now}
                        for session_id, trial in reached.items()
                    ],
                )
        return results

    def _accept(self, session: _Standing, delivery: Delivery, now: float) -> list[dict[str, Any]]:
        if session.screened_out:
            raise Conflict("This session was screened out.", "ended")
        if delivery.tab != session.active_tab:
            raise Conflict("This session is open in another tab.", "elsewhere")
        experiment = experiment_of(self._lab, session.sequence_id)
        # What is stored already has been sent twice. The first copy stands.
        new = [report for report in delivery.answers if report.trial > session.trials_stored]
        rows = []
        for expected, report in enumerate(new, session.trials_stored + 1):
            if report.trial > session.trials_planned:
                raise Refused(f"This session has only {session.trials_planned} trials.")
            if report.trial != expected:
                raise Conflict(f"Trial {expected} comes next, not {report.trial}.", "out_of_order")
            stimulus = assigned_stimulus(self._lab, session.id, report.trial)
            correct = experiment.is_correct(stimulus, answer_in(report, experiment))
            added = {
                "session_id": session.id,
                "correct": None if correct is None else int(correct),
                "durations_ms": "|".join(map(str, report.durations_ms or ())) or None,
                "received_at": now,
            }
            rows.append(vars(report) | added)
        session.trials_stored += len(rows)
        return rows
