"""The pages that subjects open."""

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from visavis.errors import NotFound, Refused
from visavis.lab.enrolment import page_version
from visavis.lab.participation import session_of_code
from visavis.lab.pictures import illustrations, size_steps_px
from visavis.lab.progress import progress_of
from visavis.lab.recruitment import read_link
from visavis.lab.sessions import CODE_ALPHABET, CODE_LENGTH, withdraw
from visavis.lab.studies import find_study
from visavis.web.services import count_attempt, lab

pages = Blueprint("subject", __name__, url_prefix="/s/<name>")


@pages.get("", strict_slashes=False)
def run(name: str) -> ResponseReturnValue:
    study = find_study(lab(), name)
    definition, paradigm = study.definition, study.paradigm
    texts = definition.all_texts
    try:
        arrival = read_link(lab(), study, request.args)
    except Refused:
        abort(403, texts["bad_link"])
    state = progress_of(lab(), study).state
    if state == "building" and (arrival.is_pilot or study.status == "open"):
        door = "preparing"
    else:
        door = "open" if state == "open" or (arrival.is_pilot and study.built) else "closed"
    plan = {
        "study": name,
        "api": f"{request.script_root}/api",
        "version": page_version(study),
        "door": door,
        "identity": arrival.recruitment_id,
        "pilot": arrival.is_pilot,
        "labMode": definition.recruitment.mode == "lab",
        "questionnaire": definition.questionnaire,
        "display": definition.display.model_dump(),
        "codeAlphabet": CODE_ALPHABET,
        "codeLength": CODE_LENGTH,
        "imagePx": paradigm.image_px,
        "sizeStepsPx": size_steps_px(paradigm.image_px),
        "grey": paradigm.background_grey,
        "choices": paradigm.choices,
        "timing": vars(paradigm.timing(study.design)),
        "runs": [vars(each) for each in study.runs],
        "texts": texts,
    }
    pictures = [
        (url_for(".illustration", name=name, index=index), texts[caption], marks)
        for index, (_, caption, marks) in enumerate(illustrations(paradigm.name, study.design))
    ]
    return render_template(
        "subject/run.html", study=study, texts=texts, plan=plan, pictures=pictures
    )


@pages.get("/illustration/<int:index>.png")
def illustration(name: str, index: int) -> ResponseReturnValue:
    study = find_study(lab(), name)
    pictures = illustrations(study.paradigm.name, study.design)
    if index >= len(pictures):
        abort(404)
    return Response(pictures[index][0], mimetype="image/png")


@pages.route("/withdraw", methods=["GET", "POST"])
def withdrawal(name: str) -> ResponseReturnValue:
    study = find_study(lab(), name)
    outcome = None
    if request.method == "POST":
        count_attempt(lab().settings.start_limit)
        try:
            withdraw(lab(), session_of_code(lab(), request.form.get("code", "")))
            outcome = "withdrawn"
        except NotFound:
            outcome = "code_unknown"
    texts = study.definition.all_texts
    page = render_template("subject/withdraw.html", study=study, texts=texts, outcome=outcome)
    return page, 404 if outcome == "code_unknown" else 200
