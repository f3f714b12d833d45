"""Creating, copying and editing studies."""

from collections.abc import Mapping

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from visavis.errors import Refused
from visavis.lab.definition import MAX_FILE_BYTES, from_preset, from_toml
from visavis.lab.preview import preview
from visavis.lab.progress import progress_of
from visavis.lab.studies import all_studies, create_study, find_study, update_study
from visavis.web.admin import study_form
from visavis.web.admin.shared import download, reported, study, study_blueprint
from visavis.web.services import lab
from visavis_stimuli.paradigm import AnyParadigm
from visavis_stimuli.registry import paradigms

pages = Blueprint("design", __name__)
one = study_blueprint("one")
pages.register_blueprint(one)


@pages.get("/new")
def new() -> ResponseReturnValue:
    if "copy" in request.args:
        start = find_study(lab(), request.args["copy"]).definition
    elif "preset" in request.args:
        start = from_preset(request.args["preset"])
    else:
        return render_template("admin/presets.html", paradigms=paradigms().values())
    taken = {each.name for each in all_studies(lab())}
    names = (
        start.name if number == 1 else f"{start.name[:45]}-{number}"
        for number in range(1, len(taken) + 2)
    )
    values = study_form.form_values(start) | {
        "name": next(name for name in names if name not in taken)
    }
    return _form(start.implementation, values)


@pages.post("/new")
def create() -> ResponseReturnValue:
    try:
        definition = study_form.read_form(_posted_paradigm(), request.form)
        create_study(lab(), definition)
    except Refused as refusal:
        return _form(_posted_paradigm(), request.form, error=str(refusal))
    flash("The study has been created as a draft. Pilot it, then open it.", "success")
    return redirect(url_for("admin.studies.one.overview", name=definition.name), 303)


@pages.post("/import")
def upload() -> ResponseReturnValue:
    file = request.files["file"]
    with reported("The study has been created as a draft."):
        definition = from_toml(file.read(MAX_FILE_BYTES + 1), (file.filename or "")[:100])
        create_study(lab(), definition)
    return redirect(url_for("admin.studies.index"), 303)


@pages.post("/preview")
def sample() -> ResponseReturnValue:
    paradigm = _posted_paradigm()
    # The preview needs the design alone, whatever state the rest of the form is in.
    others = study_form.form_values(from_preset(paradigm.presets[0].name))
    form = {name: value for name, value in others.items() if not name.startswith("design.")}
    form |= {name: value for name, value in request.form.items() if name.startswith("design.")}
    try:
        definition = study_form.read_form(paradigm, form)
    except Refused as refusal:
        return render_template("admin/preview.html", error=str(refusal)), 422
    return render_template("admin/preview.html", preview=preview(definition), paradigm=paradigm)


@one.route("/settings", methods=["GET", "POST"])
def edit() -> ResponseReturnValue:
    paradigm, frozen = study().paradigm, progress_of(lab(), study()).started > 0
    if request.method == "GET":
        return _form(paradigm, study_form.form_values(study().definition), frozen=frozen)
    try:
        definition = study_form.read_form(paradigm, request.form)
        update_study(lab(), study(), definition, discard_pilots="discard_pilots" in request.form)
    except Refused as refusal:
        return _form(paradigm, request.form, frozen=frozen, error=str(refusal))
    flash("The settings have been saved.", "success")
    return redirect(url_for("admin.studies.one.overview", name=study().name), 303)


@one.get("/study.toml")
def as_file() -> ResponseReturnValue:
    return download(study().definition.to_toml().encode(), f"{study().name}.toml")


def _posted_paradigm() -> AnyParadigm:
    return paradigms().get(request.form["paradigm"]) or abort(400, "There is no such paradigm.")


def _form(
    paradigm: AnyParadigm, values: Mapping[str, str], *, frozen: bool = False, error: str = ""
) -> ResponseReturnValue:
    page = render_template(
        "admin/design.html",
        paradigm=paradigm,
        sections=study_form.sections(paradigm),
        main_texts=study_form.MAIN_TEXTS,
        values=values,
        frozen=frozen,
        error=error,
    )
    return page, 422 if error else 200
