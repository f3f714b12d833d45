"""Where subjects come from and go back to: IDs, single-use links, exits and payment."""

import re
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlencode, urlsplit

from sqlalchemy import func, select

from visavis.accounts.history import Action, record
from visavis.errors import Refused
from visavis.lab import Lab
from visavis.sessions.records import Session, select_sessions
from visavis.store.tables import recruits, sessions
from visavis.studies.records import Study
from visavis.tabular.writing import Heading, Table
from visavis.validation import storable

MAX_ID_LENGTH = 200
MAX_LINKS_AT_ONCE = 2000
PROLIFIC = "https://app.prolific.com"
STAND_IN_CODE = "PILOT-NOT-A-REAL-CODE"
_USUAL_ID_PARAMETERS = ("PROLIFIC_PID", "survey_code", "id")
# What a platform leaves in a link when it fails to fill it in, as in a preview.
_PLACEHOLDER = re.compile(r"%.*%|\$?\{.*\}|\[.*\]|<.*>|null|undefined|x{4,}", re.IGNORECASE)


@dataclass(frozen=True)
class Arrival:
    """What a subject's link says about them."""

    recruitment_id: str | None
    platform_session: str | None
    has_pilot_link: bool = False
    lacks_id: bool = False
    """The platform could not pay or credit them, so they count as a pilot."""

    @property
    def is_pilot(self) -> bool:
        return self.has_pilot_link or self.lacks_id


def read_link(lab: Lab, study: Study, query: Mapping[str, str]) -> Arrival:
    if "pilot" in query:
        if not lab.is_signed(f"pilot {study.id}", query["pilot"]):
            raise Refused("This pilot link is not valid.", "bad_link")
        return Arrival(None, None, has_pilot_link=True)
    plan = study.definition.recruitment
    if plan.mode == "single-use links":
        names: tuple[str, ...] = ("invite",)
    else:
        names = (plan.id_parameter,) if plan.id_parameter else _USUAL_ID_PARAMETERS
    given = {name.lower(): _filled_in(value) for name, value in query.items()}
    identity = next(filter(None, (given.get(name.lower()) for name in names)), None)
    return Arrival(identity, given.get("session_id"), lacks_id=plan.needs_id and not identity)


def link_query(study: Study) -> str:
    """What to put after the study's address on the platform, which fills it in."""
    plan = study.definition.recruitment
    if plan.mode == "prolific":
        name = plan.id_parameter or "PROLIFIC_PID"
        return (
            f"?{name}=" + "{{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
        )
    return f"?{plan.id_parameter or 'survey_code'}=%SURVEY_CODE%" if plan.mode == "sona" else ""


def pilot_token(lab: Lab, study: Study) -> str:
    return lab.sign(f"pilot {study.id}")


def count_without_id(lab: Lab, study: Study) -> int:
    query = select(func.count()).where(sessions.c.study_id == study.id, sessions.c.lacked_id)
    with lab.database.read() as connection:
        return connection.execute(query).scalar_one()


def way_back(study: Study) -> str:
    """The platform's own page, for someone who leaves with no code or credit."""
    plan = study.definition.recruitment
    if plan.mode == "sona":
        return urlsplit(plan.sona_credit_url)._replace(path="/", query="", fragment="").geturl()
    return PROLIFIC if plan.mode == "prolific" else ""


def way_out(lab: Lab, study: Study, session: Session, stand_in_link: str) -> dict[str, str]:
    """The code and link that an ended session has earned. A pilot gets stand-ins for both."""
    plan = study.definition.recruitment
    code = plan.screen_out_code if session.screened_out else plan.completion_code
    link = ""
    if plan.mode == "prolific" and code:
        link = f"{PROLIFIC}/submissions/complete?{urlencode({'cc': code})}"
    elif plan.mode == "sona" and session.finished:
        url = urlsplit(plan.sona_credit_url)
        survey_code = _id_of(lab, session)
        query = dict(parse_qsl(url.query)) | {"survey_code": survey_code}
        if survey_code or session.kind == "pilot":
            link = url._replace(query=urlencode(query)).geturl()
    if session.kind == "pilot":
        return {"code": code and STAND_IN_CODE, "link": link and stand_in_link}
    return {"code": code, "link": link}


def add_links(lab: Lab, study: Study, count: int) -> None:
    if not 1 <= count <= MAX_LINKS_AT_ONCE:
        raise Refused(f"Make between 1 and {MAX_LINKS_AT_ONCE:,} links at a time.")
    with lab.database.write() as connection:
        connection.execute(
            recruits.insert().values(study_id=study.id, created_at=time.time()),
            [{"recruitment_id": f"i{secrets.token_hex(10)}"} for _ in range(count)],
        )
        record(connection, study, Action.ADDED, f"single-use links ({count:,})")


def unused_links(lab: Lab, study: Study) -> list[str]:
    query = (
        select(recruits.c.recruitment_id)
        .filter_by(study_id=study.id, session_id=None)
        .order_by(recruits.c.created_at, recruits.c.recruitment_id)
    )
    with lab.database.read() as connection:
        return list(connection.scalars(query))


def payment_list(lab: Lab, study: Study) -> Table:
    """The one table with recruitment IDs. It has no labels by which to join them to answers."""
    query = (
        select_sessions()
        .add_columns(recruits.c.recruitment_id, recruits.c.platform_session)
        .join(recruits, recruits.c.session_id == sessions.c.id)
        .where(sessions.c.study_id == study.id)
        .order_by(recruits.c.recruitment_id)
    )
    with lab.database.read() as connection:
        found = [(Session(*row[:-2]), row) for row in connection.execute(query)]
    rows = [
        (
            row.recruitment_id,
            row.platform_session,
            replace(session, exclusion_reason=None).status,
            datetime.fromtimestamp(session.last_seen_at, UTC).date().isoformat(),
            session.quality_flags or None,
        )
        for session, row in found
    ]
    headings = [
        Heading("recruitment_id", "Recruitment ID"),
        Heading("platform_session", "Submission"),
        Heading("status", "Status"),
        Heading("date", "Date (UTC)"),
        Heading("quality_flags", "Flags"),
    ]
    note = (
        "A subject who is excluded from the analysis still counts as finished here. A flag is a "
        "reason to look at their session, and no proof: honest subjects now and then get one."
    )
    return Table("Payment list", headings, rows, note)


def session_of_recruit(lab: Lab, study: Study, recruitment_id: str) -> Session:
    """For a subject who writes in to withdraw, or has lost their code."""
    query = (
        select_sessions()
        .join(recruits, recruits.c.session_id == sessions.c.id)
        .where(recruits.c.study_id == study.id)
        .where(recruits.c.recruitment_id == storable(recruitment_id.strip()))
    )
    with lab.database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        raise Refused("No session of this study has that recruitment ID.")
    return Session(*row)


def _id_of(lab: Lab, session: Session) -> str | None:
    with lab.database.read() as connection:
        query = select(recruits.c.recruitment_id).filter_by(session_id=session.id)
        found: str | None = connection.scalar(query)
    return found


def _filled_in(value: str) -> str | None:
    value = storable(value.strip())
    if not value or len(value) > MAX_ID_LENGTH or _PLACEHOLDER.fullmatch(value):
        return None
    return value
