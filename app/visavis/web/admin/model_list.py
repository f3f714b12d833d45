"""A study's list of models. A page takes tables of answers, and never code."""

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from visavis.errors import Refused
from visavis.exports.answer_template import TEMPLATE_NAME, template_of
from visavis.observers.answer_tables import add_uploaded
from visavis.observers.listing import listed_models, trials_to_take
from visavis.observers.models import remove_model, rename_model
from visavis.observers.selecting import MIN_SELECTED, create_selected, why_no_pool
from visavis.results.comparing.discord import parting_of, say_parting
from visavis.results.dataset import Dataset
from visavis.studies.lifecycle import MODELS_JOB, free_name
from visavis.web.admin.shared import (
    MAX_UPLOAD_BYTES,
    download,
    reported,
    study,
    study_blueprint,
    to_new_draft,
    uploaded,
)
from visavis.web.services import lab, services
from visavis_stimuli.selection import MAX_SELECTED
from visavis_stimuli.words import count_of

pages = study_blueprint("model_list", "/models")
# They travel in a cookie, which holds 4 kB.
_MOST_NOTES, _LONGEST_NOTE = 4, 500


@pages.app_template_global()
def model_list() -> dict[str, object]:
    return {
        "models": listed_models(lab(), study()),
        "trials": trials_to_take(lab(), study()),
        "most_bytes": MAX_UPLOAD_BYTES,
    }


@pages.get("/template.csv")
def template() -> ResponseReturnValue:
    return download(template_of(lab(), study()), f"{study().name}-{TEMPLATE_NAME}")


@pages.post("/upload")
def upload() -> ResponseReturnValue:
    name, replace = request.form.get("model", "").strip(), "replace" in request.form
    try:
        with uploaded() as (path, label):
            if not label or label.lower().endswith(".py"):
                raise Refused("Choose a table of answers. To run a function, use visavis observe.")
            report = services().worker.call(add_uploaded, study().id, path, label, name, replace)
    except Refused as refusal:
        flash(f"No model was added. {refusal}"[: 2 * _LONGEST_NOTE], "error")
        return _back()
    added = report.names[0] if len(report.names) == 1 else count_of(len(report.names), "model")
    flash(f"The answers of {added} have been scored.", "success")
    for note in report.notes[:_MOST_NOTES]:
        flash(note[:_LONGEST_NOTE], "error")
    if (unsaid := len(report.notes) - _MOST_NOTES) > 0:
        flash(f"And {count_of(unsaid, 'more note')}, which visavis observe prints.", "error")
    return _back()


@pages.post("/rename")
def rename() -> ResponseReturnValue:
    old, new = request.form["model"], request.form["new_name"]
    with reported(f"{old} is now {new.strip()}."):
        rename_model(lab(), study(), old, new)
    return _back()


@pages.post("/remove")
def remove() -> ResponseReturnValue:
    name = request.form["model"]
    with reported(f"{name} has been removed."):
        remove_model(lab(), study(), name)
    return _back()


@pages.app_template_global()
def selecting(dataset: Dataset) -> dict[str, object]:
    """For the form that makes a study of the stimuli on which two models differ."""
    parting, usual = parting_of(dataset), study().experiment.test_trials
    most = min(parting.found.most_balanced if parting else 0, MAX_SELECTED)
    return {
        "models": parting.models if parting else (),
        "said": say_parting(dataset),
        "refusal": why_no_pool(study()),
        "name": free_name(lab(), f"{study().name[:41]}-selected"),
        "trials": min(max(usual - usual % 2, MIN_SELECTED), most),
        "fewest": MIN_SELECTED,
        "most": most,
    }


@pages.post("/select")
def select() -> ResponseReturnValue:
    models, name = request.form.getlist("models"), request.form["new_name"].strip()
    try:
        made = create_selected(lab(), study(), models, name, request.form.get("trials", 0, int))
    except Refused as refusal:
        flash(str(refusal), "error")
        return redirect(url_for("admin.results.models_page", models=models), 303)
    return to_new_draft(made.name)


@pages.post("/retry")
def retry() -> ResponseReturnValue:
    services().worker.request(study(), MODELS_JOB)
    return _back()


def _back() -> ResponseReturnValue:
    return redirect(url_for("admin.results.models_page", who=request.args.get("who")), 303)
