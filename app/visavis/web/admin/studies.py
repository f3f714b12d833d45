"""The list of studies, and each one's overview."""

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from visavis.accounts.entries import deletions
from visavis.errors import Refused
from visavis.exports.methods import describe_study
from visavis.jobs.previewing import checks_of_sequence
from visavis.jobs.running import unfinished
from visavis.sessions.progress import Progress, progress_of
from visavis.sessions.recruitment import count_without_id, link_query, pilot_token
from visavis.studies import lifecycle
from visavis.studies.records import Study, all_studies
from visavis.web.admin.shared import reported, study, study_blueprint
from visavis.web.services import lab, services

pages = Blueprint("studies", __name__)
one = study_blueprint("one")
pages.register_blueprint(one)


@pages.app_template_global()
def subject_link(of: Study) -> str:
    return url_for("subject.run", name=of.name, _external=True) + link_query(of)


@pages.get("", strict_slashes=False)
def index() -> ResponseReturnValue:
    every: list[Progress] = [progress_of(lab(), each) for each in all_studies(lab())]
    return render_template(
        "admin/studies.html",
        studies=every,
        deletions=deletions(lab()),
        clearing=unfinished(lab(), "clear") if g.account.is_administrator else [],
    )


@one.get("")
def overview() -> ResponseReturnValue:
    return render_template(
        "admin/overview.html",
        progress=progress_of(lab(), study()),
        pilot_link=url_for("subject.run", name=study().name, pilot=pilot_token(lab(), study())),
        methods=describe_study(lab(), study()),
        without_id=count_without_id(lab(), study()),
    )


@one.get("/checks/<int:sequence>")
def checks(sequence: int) -> ResponseReturnValue:
    try:
        found = services().worker.call(checks_of_sequence, study().name, sequence)
    except Refused as refusal:
        return render_template("admin/preview.html", error=str(refusal)), 409
    return render_template("admin/checks.html", checks=found)


@one.post("/status")
def change_status() -> ResponseReturnValue:
    status = request.form["status"]
    if status not in ("open", "closed"):
        abort(400)
    said = (
        "The study is open."
        if status == "open"
        else "The study is closed. Those under way can finish."
    )
    with reported(said):
        lifecycle.set_status(lab(), study(), "open" if status == "open" else "closed")
    return redirect(url_for(".overview"), 303)


@one.post("/build")
def build_again() -> ResponseReturnValue:
    if not study().built:
        services().worker.request(study(), "build")
    return redirect(url_for(".overview"), 303)


@one.post("/delete")
def delete() -> ResponseReturnValue:
    with reported(f"{study().name} has been deleted."):
        lifecycle.delete_study(lab(), study(), discard_pilots="discard_pilots" in request.form)
    return redirect(url_for("admin.studies.index"), 303)
