"""A study file's values, as given or as a folder or a zip implies them."""

import re
import unicodedata
from pathlib import Path, PurePosixPath
from typing import Any

from visavis.errors import Refused
from visavis.imports.sheets import TABLE_SUFFIXES
from visavis.imports.sources import Place, Source, is_litter
from visavis.studies.toml_text import MAX_FILE_BYTES, toml_values
from visavis_stimuli.materials import TableParadigm
from visavis_stimuli.registry import paradigms

_USUAL_NAMES = ("study", "trials", "conditions")
_DEEPEST_HOME = 5


def found_in(source: Source, label: str) -> tuple[Place, dict[str, Any]]:
    """The study's own folder and the values of its study file, which it need not have."""
    folder = _home(source, label)
    if study_file := _the_one(source, folder, (".toml",), label):
        try:
            content = source.read((*folder, study_file), MAX_FILE_BYTES)
        except Refused as refusal:
            raise Refused(f"{study_file} {refusal}.") from None
        return folder, toml_values(content, study_file)
    return folder, implied()


def implied(**design: str) -> dict[str, Any]:
    """The values where there is no study file."""
    takers = (each for each in paradigms().values() if isinstance(each, TableParadigm))
    return {"paradigm": next(takers).name, "design": design}


def table_in(source: Source, folder: Place, label: str) -> str:
    """For a study that names none. Empty if there is none, so that sub-folders are categories."""
    return _the_one(source, folder, TABLE_SUFFIXES, label)


def named(values: dict[str, Any], path: Path, label: str) -> dict[str, Any]:
    """A name and a title that are not given come from the file's name, or its folder's."""
    stem = path.resolve().name if path.is_dir() else Path(label).stem
    if stem.lower() in _USUAL_NAMES and Path(label).name == path.name:
        stem = path.resolve().parent.name
    plain = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode().lower()
    name = values.get("name", "-".join(re.findall("[a-z0-9]+", plain))[:50] or "study")
    title = name if "name" in values else unicodedata.normalize("NFC", stem)[:200]
    return {"name": name, "title": title or name} | values


def _names_in(source: Source, folder: Place, suffixes: tuple[str, ...] = ("",)) -> list[str]:
    visible = (name for name in source.children(folder) if not is_litter(name))
    return sorted(name for name in visible if name.lower().endswith(suffixes))


def _home(source: Source, label: str) -> Place:
    """The highest folder with a study file or a table; or the top, if there is none."""
    folders: list[Place] = [()]
    for _ in range(_DEEPEST_HOME):
        homes = [each for each in folders if _names_in(source, each, (".toml", *TABLE_SUFFIXES))]
        if len(homes) > 1:
            raise Refused(
                f"{label} has tables or study files in {'/'.join(homes[0])} and in "
                f"{'/'.join(homes[1])}. Put a study file at its top, to say which table to use; "
                'or table = "." for sub-folders as categories.'
            )
        if homes:
            return homes[0]
        places = ((*each, name) for each in folders for name in _names_in(source, each))
        folders = [place for place in places if not source.is_file(place)]
    return ()


def _the_one(source: Source, folder: Place, suffixes: tuple[str, ...], label: str) -> str:
    """The name of the file of that kind, or an empty one if there is none."""
    names = _names_in(source, folder, suffixes)
    usual = [name for name in names if PurePosixPath(name).stem.lower() in _USUAL_NAMES]
    if len(usual or names) > 1:
        raise Refused(f"{label} has {' and '.join(names[:5])}. Leave only the one to use.")
    return next(iter(usual or names), "")
