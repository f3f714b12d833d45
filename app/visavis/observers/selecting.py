"""A new study of the stimuli on which two of a pool's models differ."""

from collections.abc import Sequence

from visavis.analysis.jackknife import MIN_STIMULI_FOR_DIFFERENCE
from visavis.errors import Refused
from visavis.lab import Lab
from visavis.observers.given_answers import answers_by_name, store_by_name
from visavis.observers.models import list_models
from visavis.results.comparing.discord import parting_of, say_parting
from visavis.results.comparing.model_choice import with_models
from visavis.results.dataset import Dataset
from visavis.studies.definition import Definition
from visavis.studies.records import Study
from visavis.studies.stimuli import first_showings, list_sequence_trials
from visavis.validation import check
from visavis_stimuli.selection import MAX_SELECTED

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


def selected_from(
    lab: Lab, pool: Study, dataset: Dataset, models: Sequence[str], name: str, trials: int
) -> Definition:
    """Like the pool in all else. It has fewer trials if the pool has too few of either kind."""
    if cause := why_no_pool(pool):
        raise Refused(f"No stimuli can be selected from {pool.name}. {cause}")
    if not MIN_SELECTED <= trials <= MAX_SELECTED:
        raise Refused(f"Ask for {MIN_SELECTED} to {MAX_SELECTED:,} trials.")
    dataset = with_models(dataset, models)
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
    title = f"Where {' and '.join(parting.models)} differ"
    return check(Definition, values | {"name": name, "title": title, "seed": None})


def added_models(lab: Lab, pool: Study) -> list[str]:
    """Those that the new study cannot run by itself."""
    listed = list_models(lab, pool)
    return [each.name for each in listed if each.origin.is_added and each.is_in_results(pool)]


def source_in(pool_name: str) -> str:
    """Of a model that was copied from there."""
    return f"its answers in {pool_name}"


def copy_model(lab: Lab, pool: Study, study: Study, model: str) -> None:
    """Its answers to the selected stimuli, which have the same names in both."""
    answers = answers_by_name(lab, pool, model)
    store_by_name(lab, study, model, source_in(pool.name), answers)
