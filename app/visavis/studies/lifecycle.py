"""Creating, changing, opening and closing studies."""

import secrets
import time
from itertools import chain, count
from typing import Any

from sqlalchemy import Connection, func, select

from visavis.accounts.access import admit_creator, require_materials
from visavis.accounts.history import THE_STUDY, Action, record
from visavis.errors import Conflict
from visavis.lab import Lab
from visavis.store import job_queue, materials
from visavis.store.tables import jobs, models, recruits, sequences, sessions, studies
from visavis.studies.built_in_models import BuiltInModels
from visavis.studies.changes import describe_changes
from visavis.studies.definition import Definition
from visavis.studies.records import Status, Study, is_kept, study_by_id
from visavis.studies.series import check_move
from visavis.validation import storable

MODELS_JOB = "models"


def new_seed() -> int:
    return secrets.randbits(63)


def free_name(lab: Lab, wanted: str) -> str:
    """With a number added, if another study has it, whoever its members are."""
    with lab.database.read() as connection:
        taken = set(connection.scalars(select(studies.c.name)))
    numbered = (f"{wanted[:45]}-{number}" for number in count(2))
    return next(name for name in chain([wanted], numbered) if name not in taken)


def needs_new_stimuli(study: Study, new: Definition) -> bool:
    """Only until a subject has started can it get them."""
    return (
        new.design != study.design
        or new.seed not in (None, study.seed)
        or study.paradigm_version != new.implementation.version
    )


def check_name_is_free(connection: Connection, name: str) -> None:
    if connection.scalar(select(studies.c.id).filter_by(name=storable(name))):
        raise Conflict(f"There is a study named {name!r} already.", "taken")


def create_study(lab: Lab, definition: Definition) -> None:
    definition.check_before_saving()
    with lab.database.write_alone() as connection:
        insert_study(connection, definition, "draft")


def insert_study(connection: Connection, definition: Definition, status: Status) -> Study:
    """Call it in `write_alone`, with a definition that has passed `check_before_saving`."""
    check_name_is_free(connection, definition.name)
    check_move(connection, None, "", definition.series)
    study_id = _insert(connection, definition, definition.name, status)
    admit_creator(connection, study_id)
    study = study_by_id(connection, study_id)
    record(connection, study, Action.CREATED, THE_STUDY)
    job_queue.add(connection, study_id, "build")
    return study


def _insert(connection: Connection, definition: Definition, name: str, status: Status) -> int:
    require_materials(connection, definition.materials)
    materials.check_kept(connection, definition.materials)
    inserting = studies.insert().values(
        name=name,
        definition=definition.model_dump_json(),
        status=status,
        withdrawals=0,
        created_at=time.time(),
        **_unbuilt(definition),
    )
    study_id: int = connection.execute(inserting.returning(studies.c.id)).scalar_one()
    return study_id


def update_study(lab: Lab, study: Study, new: Definition, *, discard_pilots: bool = False) -> None:
    """`study` is as the caller read it: a change made since then is never overwritten."""
    if "text_format" not in new.model_fields_set:  # As in a study file written for release 0.1.
        new = new.model_copy(update={"text_format": study.definition.text_format})
    new.check_before_saving()
    with lab.database.write() as connection, lab.database.patiently(connection):
        stored = study_by_id(connection, study.id, lock=True)
        old, has_new_seed = stored.definition, new.seed not in (None, stored.seed)
        if old not in (study.definition, new):
            raise Conflict("Someone else has just changed this study. Look at it, and try again.")
        if (new.name, new.paradigm) != (old.name, old.paradigm):
            raise Conflict("A study keeps its name and paradigm. Copy it to change them.")
        has_subjects = _count(connection, study, "human") > 0
        if (_viewing(new) != _viewing(old) or has_new_seed) and has_subjects:
            raise Conflict(
                "The design, the seed and the display are frozen, as a subject has started. "
                "Copy the study to change them."
            )
        if new.exclusion != old.exclusion and has_subjects:
            raise Conflict(
                "The exclusion rules are frozen, as a subject has started. You can still exclude "
                "anyone on their own page, or undo a rule's exclusion there."
            )
        check_move(connection, study.id, old.series, new.series)
        _protect_added_models(connection, study, new.models)
        changes: dict[str, Any] = {"definition": new.model_dump_json()}
        if stored.built and new.models != old.models:
            request_models_job(connection, study)
        if described := describe_changes(old, new):
            record(connection, study, Action.CHANGED, described)
        if needs_new_stimuli(stored, new) and not has_subjects:
            _protect_pilots(connection, study, discard_pilots)
            record(
                connection, study, Action.REPLACED, "the stimuli, and deleted any answers to them"
            )
            _start_again(connection, stored, new)
            changes |= _unbuilt(new) | {"generation": stored.generation + 1}
        connection.execute(studies.update().where(studies.c.id == study.id).values(changes))


def set_built_in_models(connection: Connection, study: Study, asked: BuiltInModels) -> None:
    """Call it with the study locked, and as it is stored."""
    _amend(connection, study, models=asked)
    if study.built:  # Otherwise the build asks for the job.
        request_models_job(connection, study)


def rename_selecting_model(connection: Connection, study: Study, name: str, new_name: str) -> None:
    """If the model is one of the two by which the stimuli were selected. Lock the study first."""
    stored = study_by_id(connection, study.id)
    if (old := stored.design.selection) and name in old.models:
        names = tuple(new_name if each == name else each for each in old.models)
        new = old.model_copy(update={"models": names})
        title = new.title if stored.definition.title == old.title else stored.definition.title
        design = stored.design.model_copy(update={"selection": new})
        _amend(connection, stored, design=design, title=title)


def _amend(connection: Connection, study: Study, **settings: object) -> None:
    """For changes that leave its stimuli as they are."""
    definition = study.definition.model_copy(update=settings).model_dump_json()
    connection.execute(studies.update().filter_by(id=study.id).values(definition=definition))


def request_models_job(connection: Connection, study: Study) -> None:
    """A new one, since one that is about to end would miss the change."""
    connection.execute(jobs.delete().filter_by(study_id=study.id, kind=MODELS_JOB))
    job_queue.add(connection, study.id, MODELS_JOB)


def _protect_added_models(connection: Connection, study: Study, asked: BuiltInModels) -> None:
    is_added = models.c.origin.not_in(["paradigm", "built-in"])
    added = select(models.c.name).filter_by(study_id=study.id).where(is_added)
    wanted = {name.casefold() for name in asked}
    for name in connection.scalars(added).all():
        if name.casefold() in wanted:
            raise Conflict(f"The study has a model of your own named {name!r}. Rename it first.")


def set_status(lab: Lab, study: Study, status: Status) -> None:
    with lab.database.write() as connection:
        changing = studies.update().where(is_kept, studies.c.status != status)
        if connection.execute(changing.filter_by(id=study.id).values(status=status)).rowcount:
            action = Action.OPENED if status == "open" else Action.CLOSED
            record(connection, study, action, THE_STUDY)


def delete_study(lab: Lab, study: Study, *, discard_pilots: bool = False) -> None:
    with lab.database.write() as connection, lab.database.patiently(connection):
        stored = study_by_id(connection, study.id, lock=True)
        if _count(connection, study, "human"):
            raise Conflict("A study that has subjects cannot be deleted. Close it instead.")
        _protect_pilots(connection, study, discard_pilots)
        _end_sessions_and_jobs(connection, study)
        gone = {
            "name": _unusable_name(),
            "status": "discarded",
            "generation": stored.generation + 1,
        }
        connection.execute(studies.update().filter_by(id=study.id).values(gone))
        record(connection, study, Action.DELETED, THE_STUDY)
        job_queue.add(connection, study.id, "clear")


def _start_again(connection: Connection, study: Study, new: Definition) -> None:
    """Hands the sequences and sessions to a discarded study: deleting them would hold up saves."""
    _end_sessions_and_jobs(connection, study)
    heir_id = _insert(connection, new, _unusable_name(), "discarded")
    for table in (sequences, sessions):
        connection.execute(table.update().filter_by(study_id=study.id).values(study_id=heir_id))
    for study_id, kind in ((study.id, "build"), (study.id, "clear"), (heir_id, "clear")):
        job_queue.add(connection, study_id, kind)


def _end_sessions_and_jobs(connection: Connection, study: Study) -> None:
    """The pilots' codes stop working at once, and their recruitment IDs are gone."""
    pilots = sessions.update().filter_by(study_id=study.id, kind="pilot")
    connection.execute(pilots.values(code_hash=None))
    claimed = recruits.c.session_id.is_not(None)
    connection.execute(recruits.delete().filter_by(study_id=study.id).where(claimed))
    connection.execute(jobs.delete().filter_by(study_id=study.id))


def _unusable_name() -> str:
    return f"discarded {secrets.token_hex(8)}"


def _protect_pilots(connection: Connection, study: Study, discard: bool) -> None:
    if not discard and (pilots := _count(connection, study, "pilot")):
        raise Conflict(
            f"This would delete the study's pilot sessions ({pilots}). "
            "Choose to discard pilots, or copy the study instead."
        )


def _count(connection: Connection, study: Study, kind: str) -> int:
    query = select(func.count()).where(sessions.c.study_id == study.id, sessions.c.kind == kind)
    return connection.execute(query).scalar_one()


def _viewing(definition: Definition) -> tuple[object, ...]:
    return definition.design, definition.display.calibration, definition.display.size_deg


def _unbuilt(definition: Definition) -> dict[str, Any]:
    return {
        "seed": str(new_seed() if definition.seed is None else definition.seed),
        "paradigm_version": definition.implementation.version,
        "built": False,
        "materials": definition.materials,
    }
