"""Finds the paradigms: each `paradigm.py` in a folder of this package, and installed ones."""

from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from visavis_stimuli.paradigm import AnyParadigm, Preset


@cache
def paradigms() -> dict[str, AnyParadigm]:
    files = sorted(Path(__file__).parent.glob("*/paradigm.py"))
    found = [import_module(f"{__package__}.{file.parent.name}.paradigm").PARADIGM for file in files]
    found += [each.load() for each in entry_points(group="visavis.paradigms")]
    return {paradigm.name: paradigm for paradigm in found}


def presets() -> dict[str, tuple[AnyParadigm, Preset[Any]]]:
    return {
        preset.name: (paradigm, preset)
        for paradigm in paradigms().values()
        for preset in paradigm.presets
    }
