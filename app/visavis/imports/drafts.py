"""A study as read from a study file, a folder or a zip, before any of it is stored."""

import io
import re
import shutil
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import Any

from visavis.errors import NotFound, Refused
from visavis.imports.gathering import Gatherer, Spool
from visavis.imports.sheets import TABLE_SUFFIXES, Sheet, read_sheet
from visavis.imports.sources import (
    COMMAND_LIMITS,
    Folder,
    Limits,
    Place,
    Source,
    is_litter,
    open_zip,
)
from visavis.jobs.sizing import RESERVE_BYTES, say_bytes
from visavis.lab import Lab
from visavis.store import materials as stored
from visavis.studies.definition import MAX_FILE_BYTES, Definition, Display, toml_values
from visavis.studies.lifecycle import check_name_is_free, find_study
from visavis.validation import check
from visavis_stimuli.materials import Materials, TableDesign, TableParadigm, hash_of
from visavis_stimuli.registry import paradigms

Follower = Callable[[str, Iterable[float], int], None]
"""Runs steps, given a label for them and their total."""
_USUAL_NAMES = ("study", "trials", "conditions")


def unwatched(label: str, steps: Iterable[float], total: int) -> None:
    sum(steps)


@dataclass(frozen=True)
class Draft:
    definition: Definition
    spool: Spool = field(default_factory=lambda: Spool(io.BytesIO()))
    """Its materials, unless it has none or the lab has them already."""


@dataclass(frozen=True)
class Reader:
    lab: Lab | None = None
    """Its data folder has the room for the work. Without one, the system's temporary folder."""
    name: str | None = None
    """Instead of the study file's own."""
    columns: Mapping[str, str] | None = None
    """Added to the design's."""
    limits: Limits = COMMAND_LIMITS
    follow: Follower = unwatched
    must_be_new: bool = False
    """A name that is taken is then refused before the images are read."""
    keeps_stored_table: bool = False
    """If the study file comes without its table, that of the lab's study of its name will do."""

    @contextmanager
    def read(self, path: Path, label: str) -> Iterator[Draft]:
        """`label` is what the user calls the file."""
        with ExitStack() as cleanup:
            source: Source
            if label.lower().endswith(".zip") and not path.is_dir():
                source = cleanup.enter_context(open_zip(path, label, self.limits))
            else:
                source = Folder(path if path.is_dir() else path.parent)
            if isinstance(source, Folder) and not path.is_dir():
                with path.open("rb") as file:
                    values = toml_values(file.read(MAX_FILE_BYTES + 1), label)
                folder: Place = ()
            else:
                folder = _unwrapped(source)
                values = _values_in(source, folder, label)
            if self.name is not None:
                values["name"] = self.name
            scratch = cleanup.enter_context(self.lab.scratch()) if self.lab else None
            spool = Spool(cleanup.enter_context(TemporaryFile(dir=scratch)))
            paradigm = paradigms().get(str(values.get("paradigm")))
            if isinstance(paradigm, TableParadigm):
                values = _named(values, path, label)
                if self.lab and self.must_be_new:
                    with self.lab.database.read() as connection:
                        check_name_is_free(connection, str(values["name"]))
                values["design"] = self._design(paradigm, values, source, folder, spool, label)
            yield Draft(_checked(Definition, values, label), spool)

    def _design(
        self,
        paradigm: TableParadigm[Any, Any],
        values: dict[str, Any],
        source: Source,
        folder: Place,
        spool: Spool,
        label: str,
    ) -> dict[str, Any]:
        given = values.get("design", {})
        if isinstance(given, dict):
            given = {key: value for key, value in given.items() if key != "contents"}
            if self.columns and isinstance(given.get("columns", {}), dict):
                given["columns"] = given.get("columns", {}) | dict(self.columns)
        asked: TableDesign = _checked(paradigm.design_type, given, f"{label}: design")
        display = _checked(Display, values.get("display", {}), f"{label}: display")
        try:
            place = _table_place(source, folder, asked.table, label)
            name = asked.table or (label if label.lower().endswith(".zip") else "The folder")
            known = paradigm.known_conditions
            sheet = read_sheet(source, place, name, self.limits, asked.columns, known)
        except NotFound:
            if not (materials := self._stored_materials(values["name"], asked)):
                raise
            sheet = Sheet("The study's stored table", (), materials.columns)
        else:
            gatherer = Gatherer(source, sheet, self.limits)
            steps = gatherer.clean_into(spool, self._check_room)
            self.follow("Reading the images", steps, gatherer.file_count)
            materials = gatherer.materials
            spool.add(hash_of(materials.encoded), materials.encoded)
        sheet.refuse_if_faulty(paradigm.problems(asked, materials))
        try:
            found = paradigm.complete(asked, materials, display.calibration != "none")
        except ValueError as error:
            raise Refused(f"{label}: design: {error}") from None
        return {**given, **found}

    def _stored_materials(self, name: str, asked: TableDesign) -> Materials | None:
        if not (self.keeps_stored_table and self.lab):
            return None
        study = find_study(self.lab, name)
        is_same = isinstance(study.design, TableDesign) and study.design.table == asked.table
        if not (is_same and study.materials):
            return None
        return Materials.decode(stored.read_file(self.lab.database, study.materials))

    def _check_room(self) -> None:
        if self.lab and shutil.disk_usage(self.lab.settings.data_folder).free < RESERVE_BYTES:
            raise Refused(
                f"The images do not fit the disk, of which {say_bytes(RESERVE_BYTES)} are kept for "
                "answers. An import needs room for them twice over."
            )


def _checked(model: Any, values: Any, label: str) -> Any:
    try:
        if not isinstance(values, dict):
            raise Refused("must be a section with names and values")
        return check(model, values)
    except Refused as refusal:
        raise Refused(f"{label}: {refusal}") from None


def _table_place(source: Source, folder: Place, table: str, label: str) -> Place:
    try:
        return source.find(table, folder)
    except Refused as refusal:
        raise type(refusal)(f"{label}: its table, {table}, {refusal}.") from None


def _visible(source: Source, folder: Place) -> list[str]:
    return sorted(name for name in source.children(folder) if not is_litter(name))


def _unwrapped(source: Source) -> Place:
    """Within any folders that only wrap another."""
    folder: Place = ()
    while len(names := _visible(source, folder)) == 1 and not source.is_file((*folder, *names)):
        folder = (*folder, *names)
    return folder


def _values_in(source: Source, folder: Place, label: str) -> dict[str, Any]:
    """Those of its study file. With none, it is a study of its table, or of its sub-folders."""
    if study_file := _the_one(source, folder, (".toml",), label):
        try:
            content = source.read((*folder, study_file), MAX_FILE_BYTES)
        except Refused as refusal:
            raise Refused(f"{study_file} {refusal}.") from None
        values = toml_values(content, study_file)
    else:
        takers = (each for each in paradigms().values() if isinstance(each, TableParadigm))
        values = {"paradigm": next(takers).name}
    design = values.setdefault("design", {})
    takes_table = isinstance(paradigms().get(str(values.get("paradigm"))), TableParadigm)
    if takes_table and isinstance(design, dict) and "table" not in design:
        design["table"] = _the_one(source, folder, TABLE_SUFFIXES, label)
    return values


def _the_one(source: Source, folder: Place, suffixes: tuple[str, ...], label: str) -> str:
    """The name of the file of that kind, or an empty one if there is none."""
    names = [name for name in _visible(source, folder) if name.lower().endswith(suffixes)]
    usual = [name for name in names if PurePosixPath(name).stem.lower() in _USUAL_NAMES]
    if len(usual or names) > 1:
        raise Refused(f"{label} has {' and '.join(names[:5])}. Leave only the one to use.")
    return next(iter(usual or names), "")


def _named(values: dict[str, Any], path: Path, label: str) -> dict[str, Any]:
    """A name and a title that are not given come from the file's name, or its folder's."""
    stem = path.resolve().name if path.is_dir() else Path(label).stem
    if stem.lower() in _USUAL_NAMES and Path(label).name == path.name:
        stem = path.resolve().parent.name
    plain = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode().lower()
    name = values.get("name", "-".join(re.findall("[a-z0-9]+", plain))[:50] or "study")
    title = name if "name" in values else unicodedata.normalize("NFC", stem)[:200]
    return {"name": name, "title": title or name} | values
