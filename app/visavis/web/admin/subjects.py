"""Sessions with their data quality; exclusion and withdrawal."""

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from visavis.errors import Refused
from visavis.review.quality import quality_table
from visavis.sessions import amending, records, withdrawal
from visavis.sessions.replies import replies_of
from visavis.studies.exclusion import FLAG_MEANINGS
from visavis.web.admin.shared import one_page, reported, study, study_blueprint, table_download, who
from visavis.web.services import lab

pages = study_blueprint("subjects", "/subjects")
SESSIONS_PER_PAGE = 100


def _listed() -> list[records.Session]:
    kinds = ("simulated",) if who() == "simulated" else ("human", "pilot")
    return [each for each in records.list_sessions(lab(), study()) if each.kind in kinds]


def _session(label: str) -> records.Session:
    return records.find_session(lab(), study(), label)


@pages.get("")
def index() -> ResponseReturnValue:
    shown, page, page_count = one_page(_listed(), SESSIONS_PER_PAGE)
    table = quality_table(lab(), study(), shown)
    return render_template("admin/subjects.html", table=table, page=page, page_count=page_count)


@pages.get("/quality.<file_format>")
def table(file_format: str) -> ResponseReturnValue:
    return table_download(
        quality_table(lab(), study(), _listed()), f"{study().name}-sessions", file_format
    )


@pages.get("/<label>")
def detail(label: str, new_code: str = "") -> ResponseReturnValue:
    session = _session(label)
    return render_template(
        "admin/subject.html",
        subject=session,
        quality=None if study().problem else quality_table(lab(), study(), [session]),
        consent=records.consent_of(lab(), session),
        about=records.questionnaires_of(lab(), study()).get(session.id),
        elsewhere=records.elsewhere_in_series(lab(), study(), session),
        replies=replies_of(lab(), study()).get(session.id, {}),
        new_code=new_code,
        flag_meanings=FLAG_MEANINGS,
    )


@pages.post("/<label>/exclude")
def exclude(label: str) -> ResponseReturnValue:
    with reported(f"{label} is excluded from the analysis. Their data is kept."):
        amending.exclude(lab(), _session(label), request.form["reason"])
    return redirect(url_for(".detail", label=label), 303)


@pages.post("/<label>/include")
def include(label: str) -> ResponseReturnValue:
    with reported(f"{label} is no longer excluded."):
        amending.include(lab(), _session(label))
    return redirect(url_for(".detail", label=label), 303)


@pages.post("/<label>/code")
def replace_code(label: str) -> ResponseReturnValue:
    return detail(label, amending.replace_code(lab(), _session(label)))


@pages.post("/<label>/withdraw")
def withdraw(label: str) -> ResponseReturnValue:
    covered = f" in {study().name}" if study().definition.series else ""
    with reported(f"All data of {label}{covered} has been deleted."):
        if request.form["confirmation"].strip() != label:
            raise Refused(f"Nothing was deleted: type {label} to confirm.")
        withdrawal.withdraw(lab(), _session(label))
    return redirect(url_for(".index"), 303)
