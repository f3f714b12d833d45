"""What an experimenter can change about a session: its exclusion, and its private code."""

import re
import secrets

from sqlalchemy import or_

from visavis.accounts.history import Action, record
from visavis.errors import Conflict, Refused
from visavis.lab import Lab
from visavis.sessions.records import CODE_ALPHABET, CODE_LENGTH, Session, hash_code
from visavis.store.tables import (
    sessions,
)
from visavis.studies.records import study_by_id
from visavis.validation import storable

MAX_REASON_LENGTH = 500


def exclude(lab: Lab, session: Session, reason: str) -> None:
    if not 0 < len(reason.strip()) <= MAX_REASON_LENGTH:
        raise Refused(
            f"Give a reason for the exclusion, in at most {MAX_REASON_LENGTH} characters."
        )
    _update(lab, session, Action.EXCLUDED, session.label, exclusion_reason=storable(reason.strip()))


def include(lab: Lab, session: Session) -> None:
    _update(lab, session, Action.INCLUDED, session.label, exclusion_reason=None)


def replace_code(lab: Lab, session: Session) -> str:
    """For a subject who has lost both their browser and their code. The old code stops working."""
    if session.kind == "simulated":
        raise Conflict("A simulated subject has no private code.")
    code = "".join(secrets.choice(CODE_ALPHABET) for _ in range(CODE_LENGTH))
    what = f"the private code of {session.label}"
    _update(lab, session, Action.REPLACED, what, code_hash=hash_code(code))
    return "-".join(re.findall("....", code))


def _update(lab: Lab, session: Session, action: Action, what: str, **values: object) -> None:
    """A request that changes nothing, such as a second click, leaves no entry in the history."""
    differs = or_(*(sessions.c[name].is_distinct_from(value) for name, value in values.items()))
    changing = sessions.update().where(sessions.c.id == session.id, differs)
    with lab.database.write() as connection:
        if connection.execute(changing.values(values)).rowcount:
            record(connection, study_by_id(connection, session.study_id), action, what)
