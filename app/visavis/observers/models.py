"""A study's list of models: where each came from, and renaming and removing them."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, select

from visavis.accounts.history import Action, record
from visavis.errors import Conflict, NotFound, Refused
from visavis.lab import Lab
from visavis.store.tables import models, sessions
from visavis.studies.built_in_models import OBSERVER, BuiltInModels, check_model_name
from visavis.studies.lifecycle import rename_selecting_model, set_built_in_models
from visavis.studies.records import Study, locked_unchanged, study_by_id

MAX_MODELS = 200


class Origin(StrEnum):
    PARADIGM = "paradigm"
    """It comes with every study of its paradigm."""
    BUILT_IN = "built-in"
    """A rival, which the study's definition asks for."""
    FUNCTION = "function"
    TABLE = "table"
    POOL = "pool"
    """Its answers are copied from the study that the stimuli were selected from."""

    @property
    def is_added(self) -> bool:
        """If so, visavis cannot run it by itself."""
        return self not in (Origin.PARADIGM, Origin.BUILT_IN)


@dataclass(frozen=True)
class Candidate:
    """A model that is to be added."""

    name: str
    origin: Origin
    source: str
    fingerprint: str
    """It changes with the function, the table's answers or the parameters.

    That of a pool's model is its id there.
    """


@dataclass(frozen=True)
class Model(Candidate):
    id: int
    generation: int
    started_at: float
    finished_at: float | None
    failure: str | None

    def is_in_results(self, study: Study) -> bool:
        return self.finished_at is not None and self.generation == study.generation

    def is_run_of(self, candidate: Candidate, study: Study) -> bool:
        own = (self.name, self.origin, self.fingerprint, self.generation)
        return own == (candidate.name, candidate.origin, candidate.fingerprint, study.generation)


def list_models(lab: Lab, study: Study) -> list[Model]:
    with lab.database.read() as connection:
        return models_in(connection, study)


def models_in(connection: Connection, study: Study) -> list[Model]:
    """With those that are unfinished, and those that took an earlier design."""
    fields = models.c[tuple(Model.__dataclass_fields__)]
    query = select(*fields).filter_by(study_id=study.id).order_by(models.c.id)
    rows = connection.execute(query).mappings()
    return [Model(**{**row, "origin": Origin(row["origin"])}) for row in rows]


def rename_model(lab: Lab, study: Study, name: str, new_name: str) -> str:
    """Returns the new name as it is stored."""
    new_name = check_model_name(new_name)
    with locked_unchanged(lab, study) as connection:
        stored = _changeable(connection, study, name)
        if new_name == name:
            return name
        taken = {each.name for each in models_in(connection, study)} | _built_in_names(stored)
        if new_name.casefold() in {each.casefold() for each in taken - {name}}:
            raise Conflict(f"{study.name} has a model named {new_name!r} already.", "taken")
        own = {"study_id": study.id}
        connection.execute(models.update().filter_by(**own, name=name).values(name=new_name))
        renaming = sessions.update().filter_by(**own, model_name=name)
        connection.execute(renaming.values(model_name=new_name))
        if name in (ticked := stored.definition.models):
            renamed = {new_name: {OBSERVER: name} | ticked[name]}
            set_built_in_models(connection, stored, _without(ticked, name) | renamed)
        rename_selecting_model(connection, study, name, new_name)
        record(connection, study, Action.RENAMED, f"the model {name} to {new_name}")
    return new_name


def remove_model(lab: Lab, study: Study, name: str) -> None:
    with locked_unchanged(lab, study) as connection, lab.database.patiently(connection):
        stored = _changeable(connection, study, name)
        delete_model(connection, study, name)
        if name in (ticked := stored.definition.models):
            set_built_in_models(connection, stored, _without(ticked, name))
        record(connection, study, Action.REMOVED, f"the model {name}")


def delete_model(connection: Connection, study: Study, name: str, but_id: int = 0) -> None:
    """Its answers and its rows in the list, but for one."""
    named = models.delete().filter_by(study_id=study.id, name=name)
    connection.execute(named.where(models.c.id != but_id))
    connection.execute(sessions.delete().filter_by(study_id=study.id, model_name=name))


def check_may_add(connection: Connection, study: Study, new: Candidate, *, replace: bool) -> None:
    """Answers that took hours are not lost to a name that was given twice by chance.

    The same function may take its own place unasked, since that is how a model is worked on.
    """
    stored, listed = study_by_id(connection, study.id), models_in(connection, study)
    built_in = _built_in_names(stored)
    for name in {each.name for each in listed} | built_in:
        if name != new.name and name.casefold() == new.name.casefold():
            raise Conflict(f"{study.name} has a model named {name!r}, which differs only in case.")
    if new.name in study.paradigm.observers(study.design):
        raise Conflict(f"{new.name!r} is the paradigm's own model. Give yours another name.")
    if new.name in built_in and new.origin is not Origin.BUILT_IN:
        raise Conflict(f"{new.name!r} is a built-in model. Remove it, or give yours another name.")
    for old in listed:
        is_same = old.origin is new.origin and (
            old.fingerprint == new.fingerprint
            or (old.source == new.source and new.origin is Origin.FUNCTION)
            or new.origin is Origin.BUILT_IN
        )
        if old.name == new.name and old.is_in_results(study) and not (is_same or replace):
            raise Conflict(
                f"{study.name} has a model named {new.name!r} already, from {old.source}. "
                "Give this one another name, or ask to replace that one.",
                "taken",
            )
    check_room_for([new.name], listed)


def check_room_for(names: Iterable[str], listed: list[Model]) -> None:
    if len({*names, *(each.name for each in listed)}) > MAX_MODELS:
        raise Refused(f"A study can have up to {MAX_MODELS} models. Remove some first.")


def _changeable(connection: Connection, study: Study, name: str) -> Study:
    """The study as it is now."""
    stored = study_by_id(connection, study.id)
    origins = {each.origin for each in models_in(connection, study) if each.name == name}
    if not origins and name not in stored.definition.models:
        raise NotFound(f"{study.name} has no model named {name[:100]!r}.")
    if Origin.PARADIGM in origins:
        raise Conflict(f"{name!r} comes with the paradigm, and cannot be renamed or removed.")
    return stored


def _built_in_names(study: Study) -> set[str]:
    return {*study.definition.models, *study.paradigm.observers(study.design)}


def _without(ticked: BuiltInModels, name: str) -> BuiltInModels:
    return {each: settings for each, settings in ticked.items() if each != name}
