"""The pages that subjects open."""

from typing import Any

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from visavis.errors import NotFound, Refused
from visavis.lab import Lab, cached_in_lab
from visavis.sessions.enrolment import door_for, page_version
from visavis.sessions.pictures import illustrations, offered_sizes_px
from visavis.sessions.records import CODE_ALPHABET, CODE_LENGTH, plain_code
from visavis.sessions.recruitment import read_link, way_back
from visavis.sessions.withdrawal import withdraw_by_code
from visavis.sessions.wordings import current_wording
from visavis.studies.markup import to_html
from visavis.studies.records import Study, by_definition, find_study
from visavis.studies.translation import direction_of
from visavis.web.services import count_attempt, lab

pages = Blueprint("subject", __name__, url_prefix="/s/<name>")
pages.add_app_template_global(direction_of)


@pages.get("", strict_slashes=False)
def run(name: str) -> ResponseReturnValue:
    study = find_study(lab(), name)
    if study.problem:
        return _notice(study, "closed", "closed_title", "closed"), 409
    try:
        arrival = read_link(lab(), study, request.args)
    except Refused:
        return _notice(study, "closed", "closed_title", "bad_link"), 403
    if arrival.recruitment_id:
        count_attempt(lab().settings.start_limit)  # The page tells whether an ID has been used.
    plan: dict[str, Any] = _everyones_plan(lab(), study) | {
        "api": f"{request.script_root}/api",
        "door": door_for(lab(), study, arrival),
        "identity": arrival.recruitment_id,
        "pilot": arrival.is_pilot,
        "lacksId": arrival.lacks_id,
        "wayBack": way_back(study),
    }
    pictures = [
        (url_for(".illustration", name=name, index=index), caption, marks)
        for index, (_, caption, marks) in enumerate(illustrations(lab(), study))
        if plan["texts"][caption] or not plan["isPlain"]
    ]
    return render_template(
        "subject/run.html", study=study, texts=plan["texts"], plan=plan, pictures=pictures
    )


@cached_in_lab(32, by_definition)
def _everyones_plan(own_lab: Lab, study: Study) -> dict[str, Any]:
    definition, experiment, task = study.definition, study.experiment, study.task
    return current_wording(own_lab, study).for_runner() | {
        "study": study.name,
        "version": page_version(own_lab, study),
        "mode": definition.recruitment.mode,
        "questionnaire": definition.questionnaire,
        "display": definition.display.model_dump(),
        "codeAlphabet": CODE_ALPHABET,
        "codeLength": CODE_LENGTH,
        "imagePx": experiment.picture_px[0],
        "imageHeightPx": experiment.picture_px[1],
        "sizeStepsPx": offered_sizes_px(experiment),
        "grey": experiment.paradigm.background_grey,
        "frames": task.frames,
        "variesByTrial": task.varies_by_trial,
        "prompts": task.prompts,
        "feedback": task.feedback,
        "runs": experiment.runs,
        "answersNeeded": study.design.training_answers_needed,
        "mayStopEarly": experiment.may_stop_early,
    }


@pages.get("/illustration/<int:index>.png")
def illustration(name: str, index: int) -> ResponseReturnValue:
    study = find_study(lab(), name)
    pictures = illustrations(lab(), study)
    if index >= len(pictures):
        abort(404)
    return Response(pictures[index][0], mimetype="image/png")


@pages.route("/withdraw", methods=["GET", "POST"])
def withdrawal(name: str) -> ResponseReturnValue:
    study = find_study(lab(), name)
    outcome, code = None, plain_code(request.form.get("code", ""))
    remaining: list[str] = []
    if request.method == "POST":
        count_attempt(lab().settings.start_limit)
        try:
            remaining = withdraw_by_code(lab(), study, code)
            outcome = "withdrawn"
        except NotFound:
            outcome = "code_unknown"
    page = render_template(
        "subject/withdraw.html",
        study=study,
        **_general_texts(study),
        outcome=outcome,
        remaining=remaining,
        code=code,
    )
    return page, 404 if outcome == "code_unknown" else 200


@pages.get("/pilot-exit")
def pilot_exit(name: str) -> ResponseReturnValue:
    return _notice(find_study(lab(), name), "pilot-exit", "done_title", "pilot_exit")


def _notice(study: Study, screen: str, title: str, text: str) -> str:
    return render_template(
        "subject/notice.html",
        study=study,
        **_general_texts(study),
        notice={"screen": screen, "title": title, "text": text},
    )


def _general_texts(study: Study) -> dict[str, dict[str, str]]:
    texts = study.definition.general_texts
    markup = {key: to_html(texts[key]) for key in study.definition.markdown_keys}
    return {"texts": texts, "markup": markup}
