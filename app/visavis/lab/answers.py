"""Storing subjects' answers: in order, once each, and acknowledged only after the commit."""

import time
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field
from sqlalchemy import bindparam, select

from visavis.errors import Conflict, Refused
from visavis.lab.lab import Lab
from visavis.lab.participation import no_session
from visavis.lab.sessions import hash_code
from visavis.lab.stimuli import geometry_of, paradigm_of
from visavis.store.batching import Batcher
from visavis.store.tables import responses, sessions
from visavis.validation import Checked, Text
from visavis_stimuli.paradigm import MAX_TRIALS, Answer, AnyParadigm

MAX_ANSWERS_AT_ONCE = 50
# A laptop may sleep through a long holiday with a trial on its screen.
Milliseconds = Annotated[float, Field(ge=0, le=30 * 24 * 3600e3)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
Positive = Annotated[float, Field(gt=0, le=100_000)]


class Report(Checked):
    """One trial as the browser saw it. The descriptions are the exports' data dictionary."""

    trial: int = Field(ge=1, le=2 * MAX_TRIALS)
    x: float | None = Field(
        None, description="The click's column in the native image; pixel centres are whole numbers."
    )
    y: float | None = Field(None, description="The click's row in the native image, downward.")
    choice: Text | None = Field(None, max_length=50)
    rt_ms: Milliseconds = Field(
        description="From the image's first frame to the click or key, hidden time included."
    )
    onset_source: Literal["presentation", "frame"] = Field(
        description="presentation if the browser reported when the image reached the display; "
        "frame if the next frame's start stands for it."
    )
    input: Literal["mouse", "touch", "pen", "keyboard"] = Field(
        description="What gave the answer: mouse, touch, pen or keyboard."
    )
    showings: Count = Field(
        description="How often the trial was shown; above 1 after a reload in mid-trial, or if "
        "another browser had shown it."
    )
    resumed: int = Field(
        ge=0, le=1, description="1 for the first answer after a reload, or in another browser."
    )
    gap_ms: Milliseconds = Field(description="How long the grey before this trial lasted.")
    shown_ms: Milliseconds = Field(
        description="How long the image was on screen: as achieved if timed, else until the answer."
    )
    frame_ms: Milliseconds = Field(description="The median interval between frames.")
    late_frames: Count = Field(
        description="Frames that came over half a frame late in timed phases."
    )
    hidden_ms: Milliseconds = Field(
        description="Time with the page hidden after the image's onset."
    )
    gap_hidden_ms: Milliseconds = Field(description="Time with the page hidden before the onset.")
    focus_losses: Count = Field(description="How often the window lost focus during the trial.")
    resizes: Count = Field(
        description="How often the window was resized or zoomed during the trial."
    )
    full_screen: int = Field(ge=0, le=1, description="1 if in full screen at the answer.")
    viewport_width: Count = Field(description="The window's width in CSS pixels.")
    viewport_height: Count = Field(description="The window's height in CSS pixels.")
    pixel_ratio: Positive = Field(description="Device pixels per CSS pixel.")
    image_px: Count = Field(description="The side of the image as drawn for this screen.")
    shown_px: Positive = Field(
        description="Device pixels that the image covered; equal to image_px unless pinch-zoomed."
    )
    px_per_deg: Positive | None = Field(
        None, description="Device pixels per degree of visual angle, if calibrated."
    )
    distance_cm: Positive | None = Field(None, description="The viewing distance, if calibrated.")


class Delivery(Checked):
    tab: str = Field(max_length=32)
    answers: list[Report] = Field(min_length=1, max_length=MAX_ANSWERS_AT_ONCE)


@dataclass
class _Standing:
    id: int
    study_id: int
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

    def save(self, code: str, delivery: Delivery) -> int:
        """Stores all of the delivery or none. Returns the session's count of stored trials."""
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
        paradigm = paradigm_of(self._lab, session.study_id)
        # What is stored already has been sent twice. The first copy stands.
        new = [report for report in delivery.answers if report.trial > session.trials_stored]
        rows = []
        for expected, report in enumerate(new, session.trials_stored + 1):
            if report.trial > session.trials_planned:
                raise Refused(f"This session has only {session.trials_planned} trials.")
            if report.trial != expected:
                raise Conflict(f"Trial {expected} comes next, not {report.trial}.", "out_of_order")
            geometry = geometry_of(self._lab, session.sequence_id, report.trial)
            outcome = int(paradigm.score(geometry, _answer_in(report, paradigm)))
            rows.append(
                vars(report) | {"session_id": session.id, "outcome": outcome, "received_at": now}
            )
        session.trials_stored += len(rows)
        return rows


def _answer_in(report: Report, paradigm: AnyParadigm) -> Answer:
    place = (report.x, report.y)
    if paradigm.choices:
        if report.choice not in paradigm.choices or place != (None, None):
            raise Refused(f"The answer must be a choice of {' or '.join(paradigm.choices)}.")
    elif report.choice is not None or not all(
        value is not None and -0.5 <= value <= paradigm.image_px - 0.5 for value in place
    ):
        raise Refused("The answer must be a click with x and y inside the image.")
    return Answer(report.x, report.y, report.choice)
