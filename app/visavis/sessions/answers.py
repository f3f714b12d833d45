"""Storing subjects' answers: in order, once each, and acknowledged only after the commit."""

import time
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy import Connection, bindparam, select

from visavis.errors import Conflict, Refused
from visavis.lab import Lab
from visavis.sessions.assignment import Course, assigned_id, procedure_of, read_courses
from visavis.sessions.judging import judge
from visavis.sessions.participation import no_session
from visavis.sessions.records import hash_code
from visavis.sessions.reports import Delivery, Report, answer_in
from visavis.store.batching import Batcher
from visavis.store.tables import responses, sessions, trials
from visavis.studies.stimuli import experiment_of, read_stimulus
from visavis_stimuli.experiment import Experiment

Receipt = dict[str, int]
"""How many trials are `stored`; and, where answers decide them, `assigned`, `planned` and whether
the session is `screened_out`. Training that a subject does not need counts as stored."""
Row = dict[str, Any]


@dataclass
class _Standing:
    id: int
    sequence_id: int
    active_tab: str | None
    trials_stored: int
    trials_planned: int
    screened_out: bool
    course: Course | None = None
    """Only where answers decide the trials."""

    @property
    def receipt(self) -> Receipt:
        stored = {"stored": self.trials_stored}
        if self.screened_out:
            return stored | {"screened_out": True}
        if self.course is None:
            return stored
        return stored | {"assigned": self.course.assigned, "planned": self.trials_planned}


_LOCK = (
    select(sessions.c.code_hash, *sessions.c[tuple(_Standing.__dataclass_fields__)[:-1]])
    .where(sessions.c.code_hash.in_(bindparam("hashes", expanding=True)))
    .order_by(sessions.c.id)  # Replicas lock in the same order.
    .with_for_update()
)
_INSERT = responses.insert()
_ASSIGN = trials.insert()
_ADVANCE = sessions.update().where(sessions.c.id == bindparam("session_id"))


class AnswerBook:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._batcher = Batcher(self._commit)
        self._rng = np.random.default_rng()

    def save(self, code: str, delivery: Delivery) -> Future[Receipt]:
        """Stores all of the delivery or none, together with the trials that it decides."""
        return self._batcher.submit((hash_code(code), delivery))

    def _commit(self, deliveries: list[tuple[str, Delivery]]) -> list[Receipt | Exception]:
        results: list[Receipt | Exception] = []
        rows: list[Row] = []
        now = time.time()
        with self._lab.database.write(urgent=True) as connection:
            before = self._lock(connection, [code_hash for code_hash, _ in deliveries])
            after = dict(before)
            for code_hash, delivery in deliveries:
                try:
                    if code_hash not in after:
                        raise no_session(connection, code_hash)
                    after[code_hash], new = self._accept(connection, after[code_hash], delivery)
                    rows += [row | {"received_at": now} for row in new]
                    results.append(after[code_hash].receipt)
                except Refused as refusal:
                    results.append(refusal)
            if rows:
                connection.execute(_INSERT, rows)
                _advance(connection, [(before[key], after[key]) for key in before], now)
                for key, session in after.items():
                    if before[key].trials_stored < session.trials_stored == session.trials_planned:
                        judge(self._lab, connection, session.id)
        return results

    def _lock(self, connection: Connection, code_hashes: list[str]) -> dict[str, _Standing]:
        found = connection.execute(_LOCK, {"hashes": code_hashes})
        standings = {row[0]: _Standing(*row[1:]) for row in found}
        undecided = {
            each.id: each.trials_planned
            for each in standings.values()
            if _is_undecided(experiment_of(self._lab, each.sequence_id), each.trials_stored)
        }
        courses = read_courses(connection, undecided)
        for each in standings.values():
            each.course = courses.get(each.id)
        return standings

    def _accept(
        self, connection: Connection, before: _Standing, delivery: Delivery
    ) -> tuple[_Standing, list[Row]]:
        """Where the session stands after the delivery, and the answers to insert."""
        if delivery.tab != before.active_tab:
            raise Conflict("This session is open in another tab.", "elsewhere")
        session = replace(before, course=before.course.copy() if before.course else None)
        # What is stored already has been sent twice. The first copy stands.
        new = [report for report in delivery.answers if report.trial > before.trials_stored]
        return session, [self._take(connection, session, report) for report in new]

    def _take(self, connection: Connection, session: _Standing, report: Report) -> Row:
        """Scores the session's next answer, and moves the session on."""
        if session.screened_out:
            raise Conflict("This session was screened out.", "ended")
        if report.trial > session.trials_planned:
            raise Refused(f"This session has only {session.trials_planned} trials.")
        if report.trial != (expected := session.trials_stored + 1):
            raise Conflict(f"Trial {expected} comes next, not {report.trial}.", "out_of_order")
        lab, course = self._lab, session.course
        experiment = experiment_of(lab, session.sequence_id)
        shown = (
            course.stimulus_ids[report.trial - 1]
            if course
            else assigned_id(lab, session.id, report.trial)
        )
        correct = experiment.is_correct(read_stimulus(lab, shown), answer_in(report, experiment))
        session.trials_stored += 1
        if course:
            course.correct[report.trial] = bool(correct)
            _apply_criterion(experiment, session, course)
            procedure_of(lab, connection, experiment, session.sequence_id).extend(course, self._rng)
            session.trials_planned = course.planned
        return vars(report) | {
            "session_id": session.id,
            "correct": None if correct is None else int(correct),
            "durations_ms": "|".join(map(str, report.durations_ms or ())) or None,
        }


def _is_undecided(experiment: Experiment, trials_stored: int) -> bool:
    return experiment.follows_answers or trials_stored < max(experiment.attempts, default=0)


def _apply_criterion(experiment: Experiment, session: _Standing, course: Course) -> None:
    """At the end of an attempt: skips the rest of the training, or ends the session, or neither."""
    if attempt := experiment.attempts.get(session.trials_stored):
        design = experiment.design
        if sum(course.correct[trial] for trial in attempt) >= design.training_answers_needed:
            session.trials_stored = design.training_trials
        elif session.trials_stored == design.training_trials:
            session.screened_out = True


def _advance(
    connection: Connection, standings: list[tuple[_Standing, _Standing]], now: float
) -> None:
    """Stores what has changed between each session's two standings."""
    counts, assigned = [], []
    for before, after in standings:
        if after.trials_stored > before.trials_stored:
            reached = {"trials_stored": after.trials_stored, "trials_planned": after.trials_planned}
            own = {"session_id": after.id, "screened_out": after.screened_out, "last_seen_at": now}
            counts.append(reached | own)
        if before.course and after.course:
            assigned += after.course.rows(after.id, after=before.course.assigned)
    connection.execute(_ADVANCE, counts)
    if assigned:
        connection.execute(_ASSIGN, assigned)
