"""The export formats, and writing one safely."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from visavis.errors import Conflict, Refused
from visavis.lab.exports import report, standards, stimulus_files
from visavis.lab.exports.trial_rows import (
    all_columns,
    csv_chunks,
    dictionary,
    exported_sessions,
    session_rows,
)
from visavis.lab.lab import Lab
from visavis.lab.studies import Study
from visavis.tabular.writing import MAX_SHEET_ROWS, Cell, to_csv, write_xlsx


@dataclass(frozen=True)
class Format:
    label: str
    description: str
    suffix: str
    """Empty for a folder."""
    write: Callable[[Lab, Study, Path, bool], None]


def _write_csv(lab: Lab, study: Study, path: Path, simulated: bool) -> None:
    with path.open("wb") as file:
        file.writelines(csv_chunks(lab, study, simulated=simulated))


def _write_dictionary(lab: Lab, study: Study, path: Path, simulated: bool) -> None:
    path.write_bytes(to_csv(dictionary(study.paradigm)).encode())


def _write_xlsx(lab: Lab, study: Study, path: Path, simulated: bool) -> None:
    chosen = exported_sessions(lab, study, simulated=simulated)
    if sum(session.trials_stored for session in chosen) >= MAX_SHEET_ROWS:
        raise Refused(f"A spreadsheet holds {MAX_SHEET_ROWS:,} rows. Export this study as CSV.")
    rows = (
        [*each.cells, *trial]
        for each in session_rows(lab, study, simulated=simulated)
        for trial in each.trials()
    )
    sheets: dict[str, Iterable[Sequence[Cell]]] = {
        "trials": chain([list(all_columns(study.paradigm))], rows),
        "dictionary": dictionary(study.paradigm).with_header(),
    }
    with path.open("wb") as file:
        write_xlsx(file, sheets)


FORMATS = {
    "csv": Format("Trials (CSV)", "One row a trial, for R, Python or MATLAB.", ".csv", _write_csv),
    "dictionary": Format(
        "Data dictionary", "The meaning and unit of every column.", ".csv", _write_dictionary
    ),
    "xlsx": Format(
        "Spreadsheet", "Trials and dictionary, with text kept as text.", ".xlsx", _write_xlsx
    ),
    "bids": Format(
        "BIDS", "A behavioural dataset, with times in seconds.", "", standards.write_bids
    ),
    "psych-ds": Format(
        "Psych-DS", "The CSV with its schema.org description.", "", standards.write_psych_ds
    ),
    "stimuli": Format("Stimuli", "Every image with its geometry.", "", stimulus_files.write_stored),
    "report": Format(
        "Report", "Methods, figures and tables in one HTML file.", ".html", report.write_report
    ),
}


def export(lab: Lab, study: Study, name: str, path: Path, *, simulated: bool) -> None:
    if not study.built:
        raise Conflict(f"{study.name} is still being built.")
    with whole_or_nothing(path, is_folder=not FORMATS[name].suffix) as partial:
        FORMATS[name].write(lab, study, partial, simulated)


@contextmanager
def whole_or_nothing(path: Path, *, is_folder: bool) -> Iterator[Path]:
    """A place to write, which becomes `path` only if all goes well."""
    if is_folder and path.exists() and (path.is_file() or any(path.iterdir())):
        # Old files would mix with the new: those of a subject who has withdrawn, say.
        raise Refused(f"{path} exists and is not an empty folder. Choose a new one.")
    if not is_folder and path.exists() and not path.is_file():
        raise Refused(f"{path} is not a file. Give the name of the file to write.")
    within = path if is_folder else path.parent
    within.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=within, prefix=".partial-") as scratch:
        yield Path(scratch) if is_folder else Path(scratch) / path.name
        for written in Path(scratch).iterdir():
            written.replace(within / written.name)
