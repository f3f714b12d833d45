"""The models that visavis runs itself: a paradigm's own, and the rivals that a study asks for."""

import logging
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from sqlalchemy import Connection

from visavis.accounts.history import Action, record
from visavis.errors import Conflict
from visavis.lab import Lab
from visavis.observers import unfinished
from visavis.observers.models import (
    Candidate,
    Model,
    Origin,
    check_may_add,
    delete_model,
    models_in,
)
from visavis.observers.running import ModelFailed, Taker, take_trials
from visavis.studies.built_in_models import OBSERVER, check_built_in_models, rival_of, settings_of
from visavis.studies.lifecycle import set_built_in_models
from visavis.studies.records import Study, locked_unchanged, study_by_id
from visavis_stimuli.paradigm import Rival

log = logging.getLogger(__name__)


def run_own_models(lab: Lab, study: Study) -> Iterator[float]:
    """The last part of a build. Yields the share done."""
    observers = study.paradigm.observers(study.design)
    for done, (name, observer) in enumerate(observers.items()):
        candidate = Candidate(name, Origin.PARADIGM, "", "")
        for share in _run(lab, study, candidate, Taker.of(name, observer, name)):
            yield (done + share) / len(observers)


def follow_definition(lab: Lab, study: Study) -> Iterator[float]:
    """The job: runs the rivals that are asked for, and deletes those that no longer are.

    It reads the definition again after each, which may have been changed meanwhile.
    """
    while True:
        with locked_unchanged(lab, study) as connection:
            asked = rivals_asked_for(study_by_id(connection, study.id))
            listed = models_in(connection, study)
            _delete_unwanted(connection, study, listed, asked)
        finished = [each for each in listed if each.is_in_results(study)]
        due = [
            name
            for name, rival in asked.items()
            if not any(each.is_run_of(as_candidate(name, rival), study) for each in finished)
        ]
        if not due:
            return
        name, rival = due[0], asked[due[0]]
        # By the rival's name, so that a model answers alike whatever it is called.
        taker = Taker.of(name, partial(rival.observe, study.design), rival.name)
        try:
            for share in _run(lab, study, as_candidate(name, rival), taker):
                yield (len(asked) - len(due) + share) / len(asked)
        except Conflict as conflict:
            if conflict.code != "superseded":
                raise


def _delete_unwanted(
    connection: Connection, study: Study, listed: list[Model], asked: dict[str, Rival]
) -> None:
    for model in (each for each in listed if each.origin is Origin.BUILT_IN):
        if model.name not in asked:
            delete_model(connection, study, model.name)
        elif not model.is_run_of(as_candidate(model.name, asked[model.name]), study):
            unfinished.drop(connection, model.id)  # It was begun with other parameters.


def ask_for(
    lab: Lab, study: Study, name: str, kind: str, parameters: Mapping[str, Any], *, replace: bool
) -> None:
    """Puts a rival into the study's definition, as a tick in the form does. The job runs it."""
    rival = rival_of(study.paradigm, name, {**parameters, OBSERVER: kind})
    with locked_unchanged(lab, study) as connection:
        stored, candidate = study_by_id(connection, study.id), as_candidate(name, rival)
        check_may_add(connection, study, candidate, replace=replace)
        asked = stored.definition.models | {name: settings_of(name, rival)}
        check_built_in_models(study.experiment, asked)
        if any(each.name == name and each.origin.is_added for each in models_in(connection, study)):
            delete_model(connection, study, name)
        if asked != stored.definition.models:
            record(connection, study, Action.ADDED, f"the model {name}, from {candidate.source}")
        set_built_in_models(connection, stored, asked)


def rivals_asked_for(study: Study) -> dict[str, Rival]:
    asked = study.definition.models.items()
    return {name: rival_of(study.paradigm, name, settings) for name, settings in asked}


def as_candidate(name: str, rival: Rival) -> Candidate:
    values = rival.model_dump().items()
    said = ", ".join(f"{key} = {str(value).removesuffix('.0')}" for key, value in values)
    source = f"{rival.name} ({said})" if said else rival.name
    return Candidate(name, Origin.BUILT_IN, source, source)


def _run(lab: Lab, study: Study, candidate: Candidate, taker: Taker) -> Iterator[float]:
    """Two processes may do so at once, and then fill the same run."""
    with locked_unchanged(lab, study) as connection:
        same = (each for each in models_in(connection, study) if each.is_run_of(candidate, study))
        model = next(same, None)
        model_id = model.id if model else unfinished.begin(connection, study, candidate)
    if model and model.finished_at is not None:
        return
    try:
        yield from take_trials(lab, study, model_id, taker)
    except ModelFailed:
        log.exception("A built-in model of %s failed", study.name)
        raise
