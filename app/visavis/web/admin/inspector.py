"""The trial inspector."""

from flask import Response, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from visavis.results.comparing.model_choice import (
    model_names,
    say_few_models,
    with_few_models,
    with_models,
)
from visavis.results.dataset import Dataset
from visavis.review import inspector
from visavis.review.datasets import load_dataset
from visavis.sessions.pictures import native_png
from visavis.studies.stimuli import SequenceTrial, list_sequence_trials
from visavis.web.admin.shared import (
    chosen_models,
    keeping_query,
    one_page,
    study,
    study_blueprint,
    who,
)
from visavis.web.services import lab

pages = study_blueprint("inspector", "/trials")
STIMULI_PER_PAGE = 50


def _dataset() -> tuple[Dataset, list[str]]:
    """With the models that the query asks for; and the names of all."""
    dataset = load_dataset(lab(), study(), who())
    names = model_names(dataset)
    return with_models(dataset, chosen_models(names)), names


def _against(dataset: Dataset) -> str | None:
    """The model that subjects are compared with: by default, the first that has a column."""
    if (name := request.args.get("against")) in dataset.models:
        return name
    return next(iter(with_few_models(dataset).models), None)


def _listed(dataset: Dataset, stimuli: list[SequenceTrial]) -> list[inspector.Listed]:
    """With the filters and order of the query, which the list and its trials pass on."""
    filters = inspector.filter_levels(study(), stimuli)
    wanted = {name: request.args[name] for name in filters if request.args.get(name)}
    by_disagreement = request.args.get("order") != "shown"
    return inspector.list_for_inspection(
        dataset, stimuli, wanted, by_disagreement, _against(dataset)
    )


@pages.get("")
def index() -> ResponseReturnValue:
    (dataset, names), stimuli = _dataset(), list_sequence_trials(lab(), study())
    shown, page, page_count = one_page(_listed(dataset, stimuli), STIMULI_PER_PAGE)
    return render_template(
        "admin/trials.html",
        dataset=dataset,
        model_names=names,
        models=list(with_few_models(dataset).models),
        few_models=say_few_models(dataset),
        against=_against(dataset),
        levels=inspector.filter_levels(study(), stimuli),
        listed=shown,
        page=page,
        page_count=page_count,
    )


@pages.get("/named")
def named() -> ResponseReturnValue:
    """For links from tables, which know a stimulus only by its name."""
    shown, name = list_sequence_trials(lab(), study()), request.args.get("stimulus")
    first = next((each for each in shown if each.name == name), None)
    if first is None:
        abort(404, "This study has no such stimulus.")
    return redirect(keeping_query(".detail", sequence=first.sequence, trial=first.trial))


@pages.get("/<int:sequence>/<int:trial>")
def detail(sequence: int, trial: int) -> ResponseReturnValue:
    (dataset, names), stimuli = _dataset(), list_sequence_trials(lab(), study())
    stimulus = inspector.find_stimulus(stimuli, sequence, trial)
    listed = [each.stimulus for each in _listed(dataset, stimuli)]
    listed_ids = [each.stimulus_id for each in listed]
    # A typed address may name a trial that its filters leave out.
    place = listed_ids.index(stimulus.stimulus_id) if stimulus.stimulus_id in listed_ids else None
    return render_template(
        "admin/trial.html",
        dataset=dataset,
        seen=inspector.inspect(lab(), study(), stimulus, who(), chosen_models(names)),
        against=_against(dataset),
        listed=listed,
        place=place,
        page=(place or 0) // STIMULI_PER_PAGE + 1,
    )


@pages.get("/<int:sequence>/<int:trial>.png")
def image(sequence: int, trial: int) -> ResponseReturnValue:
    stimulus = inspector.find_stimulus(list_sequence_trials(lab(), study()), sequence, trial)
    picture = request.args.get("picture", "image")
    if picture not in study().task.pictures:
        abort(404, "This study's trials have no such picture.")
    return Response(native_png(lab(), study(), stimulus.stimulus_id, picture), mimetype="image/png")
