"""A study as files that another lab can import: its study file, and any table and images."""

import re
from pathlib import Path, PureWindowsPath

from visavis.lab import Lab
from visavis.studies.records import Study
from visavis.tabular.writing import csv_lines, guard
from visavis_stimuli.materials import FILE_COLUMNS, Materials, suffix_of

_TABLE = "trials.csv"


def write_study(lab: Lab, study: Study, folder: Path, simulated: bool) -> None:
    """With its seed, so that the other lab shows the same sequences."""
    definition = study.definition.without_secrets().model_copy(update={"seed": study.seed})
    if study.materials:
        _write_materials(study, Materials.decode(study.files(study.materials)), folder)
        design = study.design.model_copy(update={"table": _TABLE, "columns": {}})
        definition = definition.model_copy(update={"design": design})
    (folder / "study.toml").write_bytes(definition.to_toml().encode())


def _write_materials(study: Study, materials: Materials, folder: Path) -> None:
    """The column `stimulus` keeps the names, so files can have ones that suit every system."""
    (folder / "images").mkdir()
    paths: dict[object, str] = {}
    for number, (given, image) in enumerate(materials.images.items(), 1):
        content = study.files(image.hash)
        stem = re.sub(r"[^A-Za-z0-9_-]+", "-", PureWindowsPath(given).stem)[:60]
        paths[given] = f"images/{number:05d}-{stem}{suffix_of(content)}"
        (folder / paths[given]).write_bytes(content)
    columns = [
        list(map(paths.get, cells)) if name in FILE_COLUMNS else cells
        for name, cells in materials.columns.items()
    ]
    rows = [list(materials.columns), *zip(*columns, strict=True)]
    (folder / _TABLE).write_bytes("".join(csv_lines(map(guard, row) for row in rows)).encode())
