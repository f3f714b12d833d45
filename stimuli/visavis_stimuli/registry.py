"""Finds the paradigms: this package's, installed ones, and the files of a lab's own folder."""

import re
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from visavis_stimuli.paradigm import AnyParadigm, Paradigm, Preset

STUDY_NAME = r"[a-z0-9][a-z0-9-]{0,49}"
"""A preset's name becomes its study's."""
_own_folder: Path | None = None


@dataclass(frozen=True, eq=False)
class Registry:
    paradigms: dict[str, AnyParadigm] = field(default_factory=dict)
    presets: dict[str, tuple[AnyParadigm, Preset[Any]]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """A sentence for each paradigm that was left out."""

    def add(self, paradigm: AnyParadigm) -> None:
        own = [preset.name for preset in paradigm.presets]
        if paradigm.name in self.paradigms:
            raise ValueError(f"there is a paradigm named {paradigm.name!r} already")
        for name in own:
            if name in self.presets or own.count(name) > 1:
                raise ValueError(f"there is a preset named {name!r} already")
        self.paradigms[paradigm.name] = paradigm
        self.presets.update({preset.name: (paradigm, preset) for preset in paradigm.presets})


def use_data_folder(data_folder: Path) -> None:
    """From now on this process knows the paradigms in it, and not those of any earlier one."""
    global _own_folder
    _own_folder = data_folder / "paradigms"


def registry() -> Registry:
    return _load(_own_folder)


def paradigms() -> dict[str, AnyParadigm]:
    return registry().paradigms


def presets() -> dict[str, tuple[AnyParadigm, Preset[Any]]]:
    return registry().presets


@cache
def _load(own_folder: Path | None) -> Registry:
    found = Registry()
    for file in sorted(Path(__file__).parent.glob("*/paradigm.py")):
        found.add(import_module(f"{__package__}.{file.parent.name}.paradigm").PARADIGM)
    for source, load in _plug_ins(own_folder):
        try:
            found.add(_checked(load()))
        except (Exception, SystemExit) as error:
            found.problems.append(f"The paradigm {source} was not loaded: {_cause(error, source)}")
    return found


def _plug_ins(own_folder: Path | None) -> Iterator[tuple[str, Callable[[], object]]]:
    for entry in sorted(entry_points(group="visavis.paradigms"), key=lambda each: each.name):
        yield entry.name, entry.load
    for file in sorted(own_folder.glob("[!._]*.py") if own_folder else ()):
        yield file.name, partial(_run, file)


def _run(file: Path) -> object:
    spec = spec_from_file_location(f"visavis_paradigm_{file.stem}", file)
    assert spec and spec.loader, "Every .py file has both."
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _checked(loaded: object) -> AnyParadigm:
    paradigm = getattr(loaded, "PARADIGM", loaded)
    if not isinstance(paradigm, Paradigm):
        raise ValueError("it needs PARADIGM, an instance of its Paradigm class")
    for preset in paradigm.presets:
        if not re.fullmatch(STUDY_NAME, preset.name):
            raise ValueError(f"the name {preset.name!r} must be lower-case letters, digits and -")
        paradigm.task(preset.design)
    return paradigm


def _cause(error: BaseException, source: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename).name == source]
    return f"{type(error).__name__}: {error}{f' (line {lines[-1]})' if lines else ''}."
