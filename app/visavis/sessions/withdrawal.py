"""Deleting one subject's data, from the database and from its files."""

from sqlalchemy import select

from visavis.accounts.history import Action, record
from visavis.errors import NotFound
from visavis.lab import Lab
from visavis.sessions.participation import UNKNOWN_CODE
from visavis.sessions.records import Session, elsewhere_in_series, hash_code, select_sessions
from visavis.store.scratch import sweep
from visavis.store.tables import fits, recruits, sessions, studies, withdrawn_codes
from visavis.studies.records import Study, study_by_id


def withdraw(lab: Lab, session: Session) -> None:
    """Deletes the session with its answers, consent, questionnaire, recruitment ID and fits."""
    with lab.database.write() as connection:
        # Enrolment locks the study first too, so the two cannot deadlock.
        study = study_by_id(connection, session.study_id, lock=True, even_discarded=True)
        deleted = connection.execute(
            sessions.delete().filter_by(id=session.id).returning(sessions.c.code_hash)
        ).first()
        connection.execute(fits.delete().filter_by(study_id=session.study_id, session_id=None))
        if deleted:
            record(connection, study, Action.DELETED, f"all data of {session.label}")
        if deleted and deleted.code_hash:
            gone = {"code_hash": deleted.code_hash}
            connection.execute(withdrawn_codes.delete().filter_by(**gone))
            connection.execute(withdrawn_codes.insert(), gone | {"study_id": session.study_id})
            lab.database.rewrite(connection, recruits)
        if deleted and session.kind == "human":
            connection.execute(
                studies.update().filter_by(id=study.id).values(withdrawals=study.withdrawals + 1)
            )
    _clear_files(lab)


def withdraw_by_code(lab: Lab, study: Study, code: str) -> list[str]:
    """Only from this study. A second request succeeds like the first.

    The first returns the names of the studies of its series that still have data of the person.
    """
    own = {"study_id": study.id, "code_hash": hash_code(code)}
    with lab.database.read() as connection:
        of_code = [sessions.c[name] == value for name, value in own.items()]
        row = connection.execute(select_sessions().where(*of_code)).first()
        is_gone = connection.execute(select(withdrawn_codes).filter_by(**own)).first()
    if row:
        withdraw(lab, Session(*row))
        return elsewhere_in_series(lab, study, Session(*row))
    if not is_gone:
        raise NotFound(UNKNOWN_CODE)
    _clear_files(lab)  # The first request may not have got that far.
    return []


def _clear_files(lab: Lab) -> None:
    sweep(lab.settings.data_folder)
    lab.database.empty_journal()
