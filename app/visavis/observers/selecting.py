"""A new study of the stimuli on which two of a pool's models differ."""

from collections.abc import Sequence

from visavis.analysis.jackknife import MIN_STIMULI_FOR_DIFFERENCE
from visavis.errors import Refused
from visavis.lab import Lab
from visavis.observers import unfinished
from visavis.observers.given_answers import answers_by_name, store_model
from visavis.observers.models import Candidate, Model, Origin, list_models
from visavis.observers.showings import showings_of
from visavis.results.comparing.discord import parting_of, say_parting
from visavis.results.comparing.model_choice import with_models
from visavis.review.datasets import load_dataset
from visavis.studies.definition import Definition
from visavis.studies.lifecycle import insert_study
from visavis.studies.records import Study, all_studies, find_study, locked_unchanged
from visavis.studies.stimuli import first_showings, list_sequence_trials
from visavis.validation import check
from visavis_stimuli.paradigm import Answer
from visavis_stimuli.selection import MAX_SELECTED, Selection

MIN_SELECTED = MIN_STIMULI_FOR_DIFFERENCE
"""Fewer give the difference between two models no interval."""


def why_no_pool(study: Study) -> str:
    """Empty if stimuli can be selected from it."""
    if study.materials:
        return "Its images are your own: put those that you want in a table for a new study."
    if study.design.selection:
        return f"Its own stimuli were selected. Select from {study.design.selection.pool}."
    if study.experiment.adaptation:
        return "It is adaptive. Select from a study with a fixed or a shuffled order."
    return ""


def create_selected(lab: Lab, pool: Study, models: Sequence[str], name: str, trials: int) -> Study:
    """A draft. Asking twice, as a double click does, makes one."""
    definition = _selected_from(lab, pool, models, name, trials)
    if any(each.definition == definition for each in all_studies(lab)):
        return find_study(lab, name)
    definition.check_before_saving()
    added = _added_models(lab, pool)
    with lab.database.write_alone() as connection:
        study = insert_study(connection, definition, "draft")
        # Only here, where the actor has reached the pool. A study file may name anyone's.
        for each in added:
            copy = Candidate(each.name, Origin.POOL, pool.name, str(each.id))
            unfinished.begin(connection, study, copy)
    return study


def _selected_from(
    lab: Lab, pool: Study, models: Sequence[str], name: str, trials: int
) -> Definition:
    """Like the pool in all else. It has fewer trials if the pool has too few of either kind."""
    if cause := why_no_pool(pool):
        raise Refused(f"No stimuli can be selected from {pool.name}. {cause}")
    if not MIN_SELECTED <= trials <= MAX_SELECTED:
        raise Refused(f"Ask for {MIN_SELECTED} to {MAX_SELECTED:,} trials.")
    # The models are in every dataset, and that of the pilots is the quickest to read.
    dataset = with_models(load_dataset(lab, pool, "pilots"), models)
    if not (parting := parting_of(dataset)):
        raise Refused("Choose two models.")
    if parting.found.most_balanced < MIN_SELECTED:
        raise Refused(
            f"{say_parting(dataset)} A study needs {MIN_SELECTED // 2} of each. Make a pool with "
            "more sequences, or with conditions in which each model has its own weakness."
        )
    names = dataset.trials.stimuli["stimulus"][parting.showing[parting.found.balanced(trials)]]
    tests = first_showings(each for each in list_sequence_trials(lab, pool) if each.phase == "test")
    places = {each.name: (each.sequence, each.trial) for each in tests}
    selection = {
        "models": parting.models,
        "pool": pool.name,
        "pool_stimuli": parting.answered,
        "pool_seed": str(pool.seed),
        "pool_design": pool.design.model_dump(mode="json", exclude_none=True),
        "stimuli": {each: places[each] for each in sorted(names.tolist(), key=places.__getitem__)},
    }
    values = pool.definition.model_dump(mode="json")
    values["design"] |= {"sequences": 1, "selection": selection}
    title = check(Selection, selection).title
    return check(Definition, values | {"name": name, "title": title, "seed": None})


def copy_pool_models(lab: Lab, study: Study) -> None:
    """The last step of a build. A model that the pool has lost or replaced since is left out."""
    for model in list_models(lab, study):
        if model.origin is not Origin.POOL:
            continue
        if answers := _answers_in_pool(lab, study, model):
            shown = (each for each in showings_of(lab, study) if each.name in answers)
            candidate = Candidate(model.name, model.origin, model.source, model.fingerprint)
            store_model(lab, study, candidate, [(each, answers[each.name]) for each in shown])
        else:
            with locked_unchanged(lab, study) as connection:
                unfinished.drop(connection, model.id)


def _answers_in_pool(lab: Lab, study: Study, copy: Model) -> dict[str, Answer]:
    """The selected stimuli have the same names there."""
    selection = study.design.selection
    wanted = selection and (selection.pool, selection.pool_seed, study.design.pool_design)
    for pool in all_studies(lab):
        if (pool.name, str(pool.seed), pool.design) == wanted:
            for model in _added_models(lab, pool):
                if str(model.id) == copy.fingerprint:
                    return answers_by_name(lab, pool, model.name)
    return {}


def _added_models(lab: Lab, pool: Study) -> list[Model]:
    """Those that the new study cannot run by itself."""
    listed = list_models(lab, pool)
    return [each for each in listed if each.origin.is_added and each.is_in_results(pool)]
