"""An export as one file, for a browser."""

import shutil
from pathlib import Path

from visavis.exports.formats import FORMATS, export
from visavis.lab import Lab
from visavis.studies.records import study_by_id


def write_download(lab: Lab, study_id: int, format_name: str, simulated: bool, into: Path) -> Path:
    """Returns the file, which appears in the folder `into` only once it is whole."""
    with lab.database.read() as connection:
        study = study_by_id(connection, study_id)
    stem = study.name if format_name == "csv" else f"{study.name}-{format_name}"
    with lab.scratch() as scratch:
        path = scratch / f"{stem}{FORMATS[format_name].suffix}"
        export(lab, study, format_name, path, simulated=simulated)
        if path.is_dir():
            path = Path(shutil.make_archive(str(path), "zip", path.parent, path.name))
        return path.replace(into / path.name)
