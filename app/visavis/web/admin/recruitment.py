"""Links for subjects, and the list for paying them."""

import io

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from visavis.accounts.history import Action, record_reading
from visavis.errors import Refused
from visavis.sessions import recruitment
from visavis.tabular.workbooks import sheet_of, write_xlsx
from visavis.web.admin.shared import download, reported, study, study_blueprint, table_download
from visavis.web.services import lab

pages = study_blueprint("recruitment", "/recruitment")


@pages.get("")
def index() -> ResponseReturnValue:
    single_use = study().definition.recruitment.mode == "single-use links"
    links = [
        url_for("subject.run", name=study().name, invite=token, _external=True)
        for token in (recruitment.unused_links(lab(), study()) if single_use else [])
    ]
    payments = recruitment.payment_list(lab(), study())
    if payments.rows:
        record_reading(lab(), study(), Action.READ, "the recruitment IDs")
    return render_template(
        "admin/recruitment.html",
        links=links,
        payments=payments,
        without_id=recruitment.count_without_id(lab(), study()),
    )


@pages.post("/links")
def add_links() -> ResponseReturnValue:
    with reported("The new links are at the end of the list."):
        recruitment.add_links(lab(), study(), request.form.get("count", 0, int))
    return redirect(url_for(".index"), 303)


@pages.get("/payments.<file_format>")
def payments(file_format: str) -> ResponseReturnValue:
    table, stem = recruitment.payment_list(lab(), study()), f"{study().name}-payments"
    if file_format != "xlsx":
        return table_download(table, stem, file_format)
    file = io.BytesIO()
    with lab().scratch() as scratch:
        write_xlsx(file, {"payments": sheet_of(table)}, scratch)
    return download(file.getvalue(), f"{stem}.xlsx")


@pages.post("/find")  # Not a GET, which would put the ID in a proxy's log.
def find() -> ResponseReturnValue:
    try:
        session = recruitment.session_of_recruit(lab(), study(), request.form["recruitment_id"])
    except Refused as refusal:
        flash(str(refusal), "error")
        return redirect(url_for(".index"), 303)
    record_reading(lab(), study(), Action.READ, f"which recruitment ID {session.label} has")
    return redirect(url_for("admin.subjects.detail", label=session.label), 303)
