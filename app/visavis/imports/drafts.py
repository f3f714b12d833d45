"""A study as read from a study file, a folder or a zip, before any of it is stored."""

import io
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self

from pydantic import model_validator

from visavis.errors import NotFound, Refused
from visavis.imports import study_files
from visavis.imports.gathering import Gatherer, Spool
from visavis.imports.sheets import TABLE_SUFFIXES, Sheet, read_sheet
from visavis.imports.sources import COMMAND_LIMITS, Folder, Limits, Place, Source, open_zip
from visavis.jobs.sizing import RESERVE_BYTES, say_bytes
from visavis.lab import Lab
from visavis.studies.definition import Definition
from visavis.studies.lifecycle import check_name_is_free
from visavis.studies.records import all_studies
from visavis.studies.toml_text import MAX_FILE_BYTES, toml_values
from visavis.validation import check
from visavis_stimuli.materials import Materials, TableDesign, TableParadigm, hash_of
from visavis_stimuli.registry import paradigms

Follower = Callable[[str, Iterable[float], int], None]
"""Runs steps, given a label for them and their total."""


def unwatched(label: str, steps: Iterable[float], total: int) -> None:
    sum(steps)


@dataclass(frozen=True)
class Draft:
    definition: Definition
    spool: Spool = field(default_factory=lambda: Spool(io.BytesIO()))
    """Its materials, unless it has none or the lab has them already."""


class _BeforeImport(Definition):
    """All that can be checked before the long work of reading the images."""

    @model_validator(mode="after")
    def _replaces_known_texts(self) -> Self:
        return self

    @model_validator(mode="after")
    def _can_be_adaptive_if_asked(self) -> Self:
        return self


@dataclass(frozen=True)
class _Origin:
    source: Source
    folder: Place
    """That of the study file."""
    label: str
    """What the user calls the file, folder or zip."""

    def checked(self, kind: type[Definition], values: dict[str, Any]) -> Definition:
        try:
            return check(kind, values)
        except Refused as refusal:
            raise Refused(f"{self.label}: {refusal}") from None


@dataclass(frozen=True)
class Reader:
    lab: Lab | None = None
    """Its data folder has the room for the work. Without one, the system's temporary folder."""
    name: str | None = None
    """Instead of the study file's own."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """Added to the design's."""
    limits: Limits = COMMAND_LIMITS
    follow: Follower = unwatched
    must_be_new: bool = False
    """A name that is taken is then refused before the images are read."""
    on_reuse: Callable[[str], None] | None = None
    """If given, a study file that comes without its table gets that of the lab's study which it
    names, and this is told so."""

    @contextmanager
    def read(self, path: Path, label: str) -> Iterator[Draft]:
        """`label` is what the user calls the file."""
        with ExitStack() as cleanup:
            origin, values = self._open(path, label, cleanup)
            renamed = {} if self.name is None else {"name": self.name}
            paradigm = paradigms().get(str(values.get("paradigm")))
            if not isinstance(paradigm, TableParadigm):
                yield Draft(origin.checked(Definition, values | renamed))
                return
            scratch = cleanup.enter_context(self.lab.scratch()) if self.lab else None
            spool = Spool(cleanup.enter_context(TemporaryFile(dir=scratch)))
            values = study_files.named(values, path, label)
            before = origin.checked(_BeforeImport, values | renamed)
            if self.lab and self.must_be_new:
                with self.lab.database.read() as connection:
                    check_name_is_free(connection, before.name)
            design = self._design(paradigm, before, values["name"], origin, spool)
            yield Draft(origin.checked(Definition, values | renamed | {"design": design}), spool)

    def _open(self, path: Path, label: str, cleanup: ExitStack) -> tuple[_Origin, dict[str, Any]]:
        source: Source
        if path.is_dir():
            source = Folder(path)
        elif label.lower().endswith(".zip"):
            source = cleanup.enter_context(open_zip(path, label, self.limits))
        elif label.lower().endswith(TABLE_SUFFIXES):
            return _Origin(Folder(path.parent), (), label), study_files.implied(table=path.name)
        else:
            with path.open("rb") as file:
                values = toml_values(file.read(MAX_FILE_BYTES + 1), label)
            return _Origin(Folder(path.parent), (), label), values
        folder, values = study_files.found_in(source, label)
        return _Origin(source, folder, label), values

    def _design(
        self,
        paradigm: TableParadigm[Any, Any],
        before: Definition,
        own_name: str,
        origin: _Origin,
        spool: Spool,
    ) -> dict[str, Any]:
        asked = before.design
        assert isinstance(asked, TableDesign), "A TableParadigm has no other."
        table, columns = asked.table, {**asked.columns, **self.columns}
        try:
            if "table" not in asked.model_fields_set:
                table = study_files.table_in(origin.source, origin.folder, origin.label)
            elif not table:
                # As `study show` prints a study of sub-folders, wherever that is then saved.
                raise NotFound(f'{origin.label}: its table is empty. For sub-folders, write ".".')
            sheet = self._sheet(paradigm, table, columns, origin)
        except NotFound:
            if not (materials := self._stored_materials(own_name, asked.table)):
                raise
            sheet = Sheet(f"The table of {own_name}", (), materials.columns)
        else:
            gatherer = Gatherer(origin.source, sheet, self.limits)
            steps = gatherer.clean_into(spool, self._check_room)
            self.follow("Reading the images", steps, gatherer.file_count)
            materials = gatherer.materials
            spool.add(hash_of(materials.encoded), materials.encoded)
        sheet.refuse_if_faulty(paradigm.problems(asked, materials))
        given = asked.model_dump(exclude_unset=True)
        given |= {"table": table if table.strip("./") else "", "columns": columns}
        try:
            return given | paradigm.complete(asked, materials, before.display.calibration != "none")
        except ValueError as error:
            raise Refused(f"{origin.label}: design: {error}") from None

    def _sheet(
        self,
        paradigm: TableParadigm[Any, Any],
        table: str,
        columns: dict[str, str],
        origin: _Origin,
    ) -> Sheet:
        try:
            place = origin.source.find(table, origin.folder)
        except Refused as refusal:
            raise type(refusal)(f"{origin.label}: its table, {table}, {refusal}.") from None
        name = table if table.strip("./") else origin.source.label.capitalize()
        return read_sheet(
            origin.source, place, name, self.limits, columns, paradigm.known_conditions
        )

    def _stored_materials(self, name: str, table: str) -> Materials | None:
        for study in all_studies(self.lab) if self.lab else ():
            is_same = isinstance(study.design, TableDesign) and study.design.table == table
            if self.on_reuse and study.name == name and is_same and study.materials:
                self.on_reuse(f"The file has no table beside it, so it gets that of {name}.")
                return Materials.decode(study.files(study.materials))
        return None

    def _check_room(self) -> None:
        if self.lab and shutil.disk_usage(self.lab.settings.data_folder).free < RESERVE_BYTES:
            raise Refused(
                f"The images do not fit the disk, of which {say_bytes(RESERVE_BYTES)} are kept for "
                "answers. An import needs room for them twice over."
            )
