"""Creating, changing, opening and closing studies."""

import secrets
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any, Literal

from pydantic import ValidationError
from sqlalchemy import Connection, RowMapping, func, select

from visavis.accounts.access import (
    admit_creator,
    is_within_reach,
    require_access,
    require_materials,
)
from visavis.accounts.history import THE_STUDY, Action, record
from visavis.errors import Conflict, NotFound, Unavailable
from visavis.lab import Lab
from visavis.store import job_queue, materials
from visavis.store.database import Database
from visavis.store.tables import jobs, models, recruits, sequences, sessions, studies
from visavis.studies.built_in_models import BuiltInModels
from visavis.studies.changes import describe_changes
from visavis.studies.definition import Definition, unchecked
from visavis.studies.series import check_move
from visavis.validation import describe, storable
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import AnyParadigm, Design, Files, Published, Task
from visavis_stimuli.registry import Registry, registry

Status = Literal["draft", "open", "closed", "discarded"]
"""Users never see a discarded study. It holds rows until a job has deleted them, step by step."""
MODELS_JOB = "models"
ADOPTION_JOB = "adopt"
_is_kept = studies.c.status != "discarded"


@dataclass(frozen=True)
class Study:
    id: int
    name: str
    definition: Definition
    paradigm_version: int
    seed: int
    generation: int
    status: Status
    built: bool
    withdrawals: int
    problem: str | None
    """Why this installation cannot run it. Its data can still be exported and withdrawn."""
    materials: str | None
    """The hash of its own table and images, if it has any."""
    files: Files = field(compare=False, repr=False)

    @property
    def paradigm(self) -> AnyParadigm:
        return self.experiment.paradigm

    @property
    def design(self) -> Design:
        return self.definition.design

    @cached_property
    def experiment(self) -> Experiment:
        if self.problem:
            raise Conflict(f"{self.name} is unavailable. {self.problem}", "unavailable")
        return self.definition.experiment_with(self.files)

    @property
    def task(self) -> Task:
        return self.experiment.task

    def to_toml(self) -> str:
        """A seed that was not asked for is a comment, so that a copy gets stimuli of its own."""
        hint = f"# For the same stimuli again, remove the next #.\n# seed = {self.seed}\n"
        return (hint if self.definition.seed is None else "") + self.definition.to_toml()

    @property
    def published(self) -> Published | None:
        """The source's results, if this study shows the same kind of trials."""
        ignored = {"sequences", "blocks", "training_runs", "order"}
        ignored |= {"training_criterion_percent", "training_repeats"}
        own = self.design.model_dump(exclude=ignored)
        for preset in self.paradigm.presets:
            if preset.design.model_dump(exclude=ignored) == own:
                return preset.published
        return None


def by_design(study: Study, *others: Hashable) -> Hashable:
    """A cache's key for what follows from a study's design and its stored stimuli."""
    return study.id, study.generation, study.built, *others


def new_seed() -> int:
    return secrets.randbits(63)


def all_studies(lab: Lab) -> list[Study]:
    """Those that the actor reaches."""
    reached = select(studies).where(_is_kept, is_within_reach(studies.c.id))
    with lab.database.read() as connection:
        rows = connection.execute(reached.order_by(studies.c.id)).mappings()
        return [_study(lab.database, row) for row in rows]


def free_name(lab: Lab, wanted: str) -> str:
    """With a number added, if another study has it, whoever its members are."""
    with lab.database.read() as connection:
        taken = set(connection.scalars(select(studies.c.name)))
    names = (f"{wanted[:45]}-{number}" for number in range(2, len(taken) + 2))
    return next(name for name in (wanted, *names) if name not in taken)


def find_study(lab: Lab, name: str) -> Study:
    with lab.database.read() as connection:
        found = connection.execute(select(studies).where(_is_kept).filter_by(name=storable(name)))
        row = found.mappings().first()
        if row is None:
            raise NotFound(f"There is no study named {name!r}.")
        return _reached(connection, row)


def study_by_id(
    connection: Connection, study_id: int, *, lock: bool = False, even_discarded: bool = False
) -> Study:
    """With `lock`, nobody else can change the study or enrol in it until the transaction ends."""
    query = select(studies).where(studies.c.id == study_id)
    row = connection.execute(query.with_for_update() if lock else query).mappings().first()
    if row is None or (row["status"] == "discarded" and not even_discarded):
        raise NotFound("That study has been deleted.")
    return _reached(connection, row)


def _reached(connection: Connection, row: RowMapping) -> Study:
    study = _study(Database.of(connection), row)
    require_access(connection, study)
    return study


@contextmanager
def locked_unchanged(lab: Lab, study: Study) -> Iterator[Connection]:
    """A transaction for adding to the study's stimuli or sessions, unless they were replaced."""
    with lab.database.write_step() as connection:
        _check_unchanged(connection, study, lock=True)
        yield connection


@contextmanager
def while_unchanged(lab: Lab, study: Study) -> Iterator[None]:
    """For work that reads the stimuli in many steps: it fails plainly if they are replaced."""

    def check() -> None:
        with lab.database.read() as connection:
            _check_unchanged(connection, study, lock=False)

    try:
        yield
    except Unavailable:
        raise
    except Exception:
        check()
        raise
    check()


def _check_unchanged(connection: Connection, study: Study, *, lock: bool) -> None:
    if study_by_id(connection, study.id, lock=lock).generation != study.generation:
        raise Conflict(f"{study.name} was given a new design meanwhile. Try again.", "replaced")


def needs_new_stimuli(study: Study, new: Definition) -> bool:
    """Only until a subject has started can it get them."""
    return (
        new.design != study.design
        or new.seed not in (None, study.seed)
        or study.paradigm_version != new.implementation.version
    )


def files_of(lab: Lab, definition: Definition) -> Files:
    """For trying a definition out before it is stored."""
    with lab.database.read() as connection:
        require_materials(connection, definition.materials)
    return partial(materials.read_file, lab.database)


def check_name_is_free(connection: Connection, name: str) -> None:
    if connection.scalar(select(studies.c.id).filter_by(name=storable(name))):
        raise Conflict(f"There is a study named {name!r} already.", "taken")


def create_study(lab: Lab, definition: Definition) -> None:
    definition.check_before_saving()
    with lab.database.write_alone() as connection:
        check_name_is_free(connection, definition.name)
        insert_study(connection, definition, "draft")


def insert_study(connection: Connection, definition: Definition, status: Status) -> None:
    check_move(connection, None, "", definition.series)
    study_id = _insert(connection, definition, definition.name, status)
    admit_creator(connection, study_id)
    record(connection, study_by_id(connection, study_id), Action.CREATED, THE_STUDY)
    job_queue.add(connection, study_id, "build")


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
    definition = study.definition.model_copy(update={"models": asked}).model_dump_json()
    connection.execute(studies.update().filter_by(id=study.id).values(definition=definition))
    if study.built:  # Otherwise the build asks for the job.
        request_models_job(connection, study)


def request_models_job(connection: Connection, study: Study) -> None:
    """A new one, since one that is about to end would miss the change."""
    connection.execute(jobs.delete().filter_by(study_id=study.id, kind=MODELS_JOB))
    job_queue.add(connection, study.id, MODELS_JOB)


def _protect_added_models(connection: Connection, study: Study, asked: BuiltInModels) -> None:
    added = select(models.c.name).filter_by(study_id=study.id)
    wanted = {name.casefold() for name in asked}
    for name in connection.scalars(added.where(models.c.origin.in_(["function", "table"]))).all():
        if name.casefold() in wanted:
            raise Conflict(f"The study has a model of your own named {name!r}. Rename it first.")


def set_status(lab: Lab, study: Study, status: Status) -> None:
    with lab.database.write() as connection:
        changing = studies.update().where(_is_kept, studies.c.status != status)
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
    if new.design.selection and new.design.selection == study.design.selection:
        job_queue.add(connection, study.id, ADOPTION_JOB)  # Its pool's models answer as before.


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


@lru_cache(maxsize=256)
def _parse(stored: str, paradigm_version: int, known: Registry) -> tuple[Definition, str | None]:
    """The definition, and any reason why it cannot be run."""
    try:
        definition = Definition.model_validate_json(stored)
    except ValidationError as error:
        definition = unchecked(stored)
        if definition.paradigm not in known.paradigms:
            return definition, " ".join(
                [f"Its paradigm, {definition.paradigm}, is not installed.", *known.problems]
            )
        return definition, f"Its settings are no longer valid ({describe(error)})."
    if (installed := definition.implementation.version) != paradigm_version:
        return definition, (
            f"It was made with version {paradigm_version} of the paradigm {definition.paradigm}, "
            f"and version {installed} would draw or score its stimuli differently."
        )
    return definition, None


def _study(database: Database, row: RowMapping) -> Study:
    definition, problem = _parse(row["definition"], row["paradigm_version"], registry())
    values = {**row, "definition": definition, "problem": problem, "seed": int(row["seed"])}
    values["files"] = partial(materials.read_file, database)
    return Study(**{name: values[name] for name in Study.__dataclass_fields__})
