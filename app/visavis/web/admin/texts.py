"""A study's texts and questions as subjects see them: now, and in each earlier version."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from visavis.sessions.records import list_sessions
from visavis.sessions.wordings import current_wording, versions_seen
from visavis.studies.markup import to_html
from visavis.studies.translation import main_language, shipped_languages
from visavis.web.admin import study_form
from visavis.web.admin.shared import posted_paradigm, study, study_blueprint
from visavis.web.admin.study_form import MAIN_TEXTS
from visavis.web.services import lab

pages = Blueprint("texts", __name__)
one = study_blueprint("one", "/texts")
pages.register_blueprint(one)


@pages.post("/texts")
def follow() -> ResponseReturnValue:
    """For the study form: the defaults that suit its language and design, and what is English."""
    paradigm = posted_paradigm()
    definition = study_form.read_part(paradigm, request.form, study_form.OF_THE_TEXTS)
    defaults = definition.default_texts.items()
    values = {f"texts.{key}": text for key, text in defaults if key not in definition.texts}
    is_plain = definition.text_format == "plain"
    notice = render_template(
        "admin/language_notice.html",
        is_plain=is_plain,
        is_translated=not is_plain and main_language(definition.language) in shipped_languages(),
        english=definition.still_in_english,
    )
    previewed = set(MAIN_TEXTS) & set(definition.markdown_keys)
    return {
        "values": values | {study_form.OPENING_DEFAULTS: study_form.opening_defaults(definition)},
        "notice": notice,
        "markup": {key: to_html(definition.texts[key]) for key in previewed},
    }


@one.get("")
def index() -> ResponseReturnValue:
    versions = {version.number: version for version in versions_seen(lab(), study())}
    number, labels = request.args.get("version", type=int), []
    if number is None:
        wording = current_wording(lab(), study())
    elif number in versions:
        wording, ids = versions[number].wording, set(versions[number].session_ids)
        labels = [each.label for each in list_sessions(lab(), study()) if each.id in ids]
    else:
        abort(404, "No session has that version of the texts.")
    earlier = [each for each in versions.values() if number is None or each.number < number]
    previous = earlier[-1] if earlier else None
    return render_template(
        "admin/texts.html",
        versions=versions.values(),
        number=number,
        labels=labels,
        wording=wording,
        markup=wording.markup,
        previous=previous,
        changes=wording.changes_since(previous.wording) if previous else [],
        main_texts=MAIN_TEXTS,
    )
