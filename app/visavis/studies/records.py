"""A stored study, and the ways to find one. Each gives only what the actor reaches."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Literal

from pydantic import ValidationError
from sqlalchemy import Connection, RowMapping, bindparam, select

from visavis.accounts.access import is_within_reach, require_access, require_materials
from visavis.errors import Conflict, NotFound, Unavailable
from visavis.lab import Lab
from visavis.store import materials
from visavis.store.database import Database
from visavis.store.tables import studies
from visavis.studies.definition import Definition, unchecked
from visavis.validation import describe, storable
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import AnyParadigm, Design, Files, Published, Task
from visavis_stimuli.registry import Registry, registry

Status = Literal["draft", "open", "closed", "discarded"]
"""Users never see a discarded study. It holds rows until a job has deleted them, step by step."""
is_kept = studies.c.status != "discarded"
_BY_NAME = select(studies).where(is_kept, studies.c.name == bindparam("name"))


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
        if self.experiment.adaptation:  # Its rates are those that the procedure holds people at.
            return None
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


def by_definition(study: Study) -> Hashable:
    """The same for what also follows from its texts and other settings."""
    return by_design(study, study.definition.model_dump_json())


def all_studies(lab: Lab) -> list[Study]:
    """Those that the actor reaches."""
    reached = select(studies).where(is_kept, is_within_reach(studies.c.id))
    with lab.database.read() as connection:
        rows = connection.execute(reached.order_by(studies.c.id)).mappings()
        return [_study(lab.database, row) for row in rows]


def find_study(lab: Lab, name: str) -> Study:
    with lab.database.read() as connection:
        row = connection.execute(_BY_NAME, {"name": storable(name)}).mappings().first()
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


def files_of(lab: Lab, definition: Definition) -> Files:
    """For trying a definition out before it is stored."""
    with lab.database.read() as connection:
        require_materials(connection, definition.materials)
    return partial(materials.read_file, lab.database)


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
