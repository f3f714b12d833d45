"""The trial inspector."""

from flask import Response, render_template, request
from flask.typing import ResponseReturnValue

from visavis.lab.pictures import stored_png
from visavis.lab.results import inspector
from visavis.lab.results.stored import load_dataset
from visavis.lab.stimuli import list_stimuli
from visavis.web.admin.shared import one_page, study, study_blueprint, who
from visavis.web.services import lab

pages = study_blueprint("inspector", "/trials")
STIMULI_PER_PAGE = 50


@pages.get("")
def index() -> ResponseReturnValue:
    dataset, stimuli = load_dataset(lab(), study(), who()), list_stimuli(lab(), study())
    levels = inspector.filter_levels(study(), stimuli)
    wanted = {name: request.args[name] for name in levels if request.args.get(name)}
    listed = inspector.list_for_inspection(
        dataset, stimuli, wanted, request.args.get("order") != "shown"
    )
    shown, page, page_count = one_page(listed, STIMULI_PER_PAGE)
    return render_template(
        "admin/trials.html",
        dataset=dataset,
        levels=levels,
        listed=shown,
        page=page,
        page_count=page_count,
    )


@pages.get("/<int:sequence>/<int:trial>")
def detail(sequence: int, trial: int) -> ResponseReturnValue:
    stimulus = inspector.find_stimulus(lab(), study(), sequence, trial)
    return render_template(
        "admin/trial.html", seen=inspector.inspect(lab(), study(), stimulus, who())
    )


@pages.get("/<int:sequence>/<int:trial>.png")
def image(sequence: int, trial: int) -> ResponseReturnValue:
    stimulus = inspector.find_stimulus(lab(), study(), sequence, trial)
    return Response(stored_png(lab(), stimulus.sequence_id, trial), mimetype="image/png")
