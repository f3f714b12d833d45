"""Creating, copying and editing studies."""

import secrets
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from flask import Blueprint, Response, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from visavis.errors import Refused
from visavis.imports.sources import PAGE_LIMITS
from visavis.imports.storing import add_upload
from visavis.jobs.planning import simulate_further
from visavis.jobs.previewing import cover_of, gallery_of, preview_with_size, size_that_fits
from visavis.jobs.sizing import Size
from visavis.lab import Lab, cached_in_lab
from visavis.power.request import PowerRequest
from visavis.progress import follow_in_file, noted_in
from visavis.sessions.progress import progress_of
from visavis.studies.covers import summary
from visavis.studies.definition import Definition, from_preset, from_toml
from visavis.studies.lifecycle import create_study, free_name, needs_new_stimuli, update_study
from visavis.studies.records import all_studies, find_study
from visavis.studies.toml_text import MAX_FILE_BYTES
from visavis.validation import check
from visavis.web.admin import stale_form, study_form
from visavis.web.admin.form_layout import lay_out
from visavis.web.admin.shared import (
    MAX_UPLOAD_BYTES,
    download,
    posted_paradigm,
    study,
    study_blueprint,
    to_new_draft,
    uploaded,
)
from visavis.web.errors import explain
from visavis.web.services import lab, services
from visavis_stimuli.paradigm import AnyParadigm
from visavis_stimuli.registry import paradigms, presets, registry

pages = Blueprint("design", __name__)
one = study_blueprint("one")
pages.register_blueprint(one)


@pages.get("/new")
def new() -> ResponseReturnValue:
    services().worker.warm_up()
    if "copy" in request.args:
        start = find_study(lab(), request.args["copy"]).definition
    elif "preset" in request.args:
        start = from_preset(request.args["preset"])
    else:
        return _starting_points()
    return _form_beside_others(start)


@pages.get("/presets/<preset>.svg")
def preset_picture(preset: str) -> ResponseReturnValue:
    if preset not in presets():
        abort(404, "There is no such preset.")
    return Response(_cover_svg(lab(), preset), mimetype="image/svg+xml")


@cached_in_lab(100)
def _cover_svg(_: Lab, preset: str) -> str:
    return render_template("admin/cover.svg", cover=services().worker.call(cover_of, preset))


@pages.post("/new")
def create() -> ResponseReturnValue:
    definition = None
    try:
        definition = study_form.read_form(posted_paradigm(), request.form)
        _create(definition)
    except Refused as refusal:
        is_second_click = any(
            (each.definition, each.status) == (definition, "draft") for each in all_studies(lab())
        )
        if definition is None or not is_second_click:
            return _form(posted_paradigm(), request.form, error=str(refusal))
    return to_new_draft(definition.name)


@pages.post("/import")
def upload() -> ResponseReturnValue:
    with uploaded() as (path, label):
        create_from = _create_from_zip if label.lower().endswith(".zip") else _create_from_toml
        return create_from(path, label)


def _create_from_toml(path: Path, label: str) -> ResponseReturnValue:
    try:
        with path.open("rb") as file:
            definition = from_toml(file.read(MAX_FILE_BYTES + 1), label)
    except Refused as refusal:
        flash(str(refusal), "error")
        return redirect(url_for(".new"), 303)
    try:
        size = _create(definition)
    except Refused as refusal:
        return _form_beside_others(definition, f"{refusal} Check this form, then create it.")
    return to_new_draft(definition.name, str(size))


def _create_from_zip(path: Path, label: str) -> ResponseReturnValue:
    typed = {own: request.form.get(f"{own}_column", "").strip() for own in ("image", "answer")}
    columns = {own: theirs for own, theirs in typed.items() if theirs}
    ticket = request.form.get("ticket", "")
    services().imports[ticket] = notes = path.with_name("progress")
    follow = partial(follow_in_file, notes)
    try:
        name, warnings = services().worker.call(add_upload, path, label, columns, follow)
    except Refused as refusal:
        return _starting_points(str(refusal), **columns), 422  # It may be too long for a flash.
    finally:
        services().imports.pop(ticket, None)
    for warning in warnings:
        flash(warning, "error")
    return to_new_draft(name, "Its Settings have a preview.")


@pages.get("/import/progress")
def import_progress() -> ResponseReturnValue:
    notes = services().imports.get(request.args["ticket"])
    return noted_in(notes) if notes else {}


@pages.errorhandler(RequestEntityTooLarge)
def _too_large(error: RequestEntityTooLarge) -> ResponseReturnValue:
    if request.endpoint != "admin.design.upload":
        return explain(error)
    return _starting_points(_too_large_to_upload()), 413


def _too_large_to_upload() -> str:
    return f"This page takes up to {MAX_UPLOAD_BYTES // 10**6} MB.{PAGE_LIMITS.advice}"


def _starting_points(error: str = "", **columns: str) -> str:
    said, *by_row = error.split("\n")
    return render_template(
        "admin/presets.html",
        paradigms=[each for each in paradigms().values() if each.presets],
        summaries={name: summary(from_preset(name).experiment) for name in presets()},
        error=said,
        by_row=by_row,
        columns=columns,
        problems=registry().problems,
        ticket=secrets.token_hex(),
        most_bytes=MAX_UPLOAD_BYTES,
        too_large=_too_large_to_upload(),
    )


@pages.post("/preview")
def sample() -> ResponseReturnValue:
    paradigm = posted_paradigm()
    try:
        definition = study_form.read_part(paradigm, request.form, ("design.",))
        if definition.materials:
            worded = study_form.read_part(paradigm, request.form, study_form.OF_THE_TEXTS)
            gallery = services().worker.call(gallery_of, worded.model_dump_json())
            return render_template("admin/gallery.html", gallery=gallery)
        shown, size = services().worker.call(preview_with_size, definition.model_dump_json())
    except Refused as refusal:
        return render_template("admin/preview.html", error=str(refusal)), 422
    return render_template("admin/preview.html", preview=shown, size=size, paradigm=paradigm)


@pages.post("/power")
@one.post("/power")
def power() -> ResponseReturnValue:
    """A step of the form's power panel: with a study's pilots, once there is a study."""
    asked = {
        name.removeprefix("power."): value.strip()
        for name, value in request.form.items()
        if name.startswith("power.") and value.strip()
    }
    study_name = study().name if "study" in g and study().built else None
    try:
        design = study_form.read_part(
            posted_paradigm(), request.form, ("design.",)
        ).model_dump_json()
        so_far = services().worker.call(
            simulate_further, design, check(PowerRequest, asked), study_name
        )
    except Refused as refusal:
        return render_template("admin/power_result.html", error=str(refusal)), 422
    return render_template("admin/power_result.html", so_far=so_far)


@one.route("/settings", methods=["GET", "POST"])
def edit() -> ResponseReturnValue:
    paradigm, frozen = study().definition.implementation, progress_of(lab(), study()).started > 0
    stored = study_form.form_values(study().definition)
    show = partial(_form, paradigm, frozen=frozen, seen=stale_form.fingerprint(stored))
    if request.method == "GET":
        return show(_opening_values(study().definition))
    typed = stale_form.completed(paradigm, request.form, stored)
    dropped = stale_form.frozen_changes(paradigm, typed, stored) if frozen else []
    typed = stale_form.with_stored(typed, stored, dropped)
    theirs, mine = stale_form.changes_since(request.form.get("seen", ""), stored, typed)
    if theirs and not stale_form.says_the_same(paradigm, typed, study().definition):
        merged = stale_form.with_stored(
            typed, stored, [name for name in theirs if name not in mine]
        )
        conflicts = [
            (study_form.label_of(paradigm, name), stored.get(name), name in mine) for name in theirs
        ]
        error = "Someone else has changed these settings since you opened them."
        return show(merged, error=error, conflicts=conflicts)
    try:
        definition = study_form.read_form(paradigm, typed)
        if not frozen and needs_new_stimuli(study(), definition):
            services().worker.call(size_that_fits, definition.model_dump_json())
        update_study(lab(), study(), definition, discard_pilots="discard_pilots" in request.form)
    except Refused as refusal:
        return show(typed, error=str(refusal))
    flash("The settings have been saved.", "success")
    if dropped:
        changes = "; ".join(
            f"{study_form.label_of(paradigm, name)}: {request.form.get(name, 'off')}"
            for name in dropped
        )
        flash(
            f"A subject has started, so the design is frozen and keeps its values. Not saved: "
            f"{changes[:500]}. Copy the study to change them.",
            "error",
        )
    return redirect(url_for("admin.studies.one.overview", name=study().name), 303)


@one.get("/study.toml")
def as_file() -> ResponseReturnValue:
    return download(study().to_toml().encode(), f"{study().name}.toml")


def _create(definition: Definition) -> Size:
    size = services().worker.call(size_that_fits, definition.model_dump_json())
    create_study(lab(), definition)
    return size


def _opening_values(definition: Definition) -> dict[str, str]:
    defaults = {study_form.OPENING_DEFAULTS: study_form.opening_defaults(definition)}
    return study_form.form_values(definition) | defaults


def _form_beside_others(start: Definition, error: str = "") -> ResponseReturnValue:
    """With a name that no study has yet."""
    name = free_name(lab(), start.name)
    return _form(start.implementation, _opening_values(start) | {"name": name}, error=error)


def _form(
    paradigm: AnyParadigm, values: Mapping[str, str], *, error: str = "", **shown: object
) -> ResponseReturnValue:
    services().worker.warm_up()
    page = render_template(
        "admin/design.html",
        paradigm=paradigm,
        layout=lay_out(paradigm, values, error),
        main_texts=study_form.MAIN_TEXTS,
        is_frozen_field=stale_form.is_frozen_field,
        values=values,
        error=error,
        **shown,
    )
    return page, 422 if error else 200
