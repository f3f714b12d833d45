"""A study's members. Each of them can do all that can be done with it."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select

from visavis.accounts.history import Action, Named, record
from visavis.accounts.roster import existing_name
from visavis.lab import Lab
from visavis.store.tables import members


def members_by_study(lab: Lab) -> dict[int, list[str]]:
    """By the study's id. A study with no members has an empty list."""
    found = defaultdict(list)
    with lab.database.read() as connection:
        for row in connection.execute(select(members).order_by(members.c.account)):
            found[row.study_id].append(row.account)
    return found


def change_members(
    lab: Lab, study: Named, *, added: Sequence[str] = (), removed: Sequence[str] = ()
) -> None:
    """All of it, or nothing if a name is unknown."""
    with lab.database.write_alone() as connection:
        for name in [existing_name(connection, each) for each in added]:
            member = {"study_id": study.id, "account": name}
            if not connection.execute(select(members).filter_by(**member)).first():
                connection.execute(members.insert(), member)
                record(connection, study, Action.ADDED, f"the member {name}")
        for name in [existing_name(connection, each) for each in removed]:
            leaving = members.delete().filter_by(study_id=study.id, account=name)
            if connection.execute(leaving).rowcount:
                record(connection, study, Action.REMOVED, f"the member {name}")
