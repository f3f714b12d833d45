"""The export formats."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from pkgutil import resolve_name

from visavis.errors import Conflict
from visavis.exports.columns import columns_of
from visavis.exports.trial_rows import RowSpeller, csv_chunks, exported_sessions, session_rows
from visavis.files import whole_or_nothing
from visavis.lab import Lab
from visavis.studies.records import Study, while_unchanged
from visavis.tabular.workbooks import XLSX, check_row_count, sheet_of, write_xlsx
from visavis.tabular.writing import to_csv

Writer = Callable[[Lab, Study, Path, bool], None]


@dataclass(frozen=True)
class Format:
    label: str
    description: str
    suffix: str
    """Empty for a folder."""
    write: Writer


def _on_use(name: str) -> Writer:
    """Some writers import every analysis, which takes longer than the export of a small study."""
    return lambda *arguments: resolve_name(f"{__package__}.{name}")(*arguments)


def _write_csv(lab: Lab, study: Study, path: Path, simulated: bool) -> None:
    with path.open("wb") as file:
        file.writelines(csv_chunks(lab, study, simulated=simulated))


def _write_dictionary(lab: Lab, study: Study, path: Path, simulated: bool) -> None:
    path.write_bytes(to_csv(columns_of(lab, study).dictionary()).encode())


def _write_xlsx(lab: Lab, study: Study, path: Path, simulated: bool) -> None:
    chosen = exported_sessions(lab, study, simulated=simulated)
    check_row_count(1 + sum(session.trials_stored for session in chosen))
    columns = columns_of(lab, study)
    spelled = map(RowSpeller(XLSX), session_rows(lab, study, columns, simulated=simulated))
    sheets = {
        "trials": chain([XLSX.cells(columns.all)], chain.from_iterable(spelled)),
        "dictionary": sheet_of(columns.dictionary()),
    }
    with path.open("wb") as file, lab.scratch() as scratch:
        write_xlsx(file, sheets, scratch)


FORMATS = {
    "csv": Format("Trials (CSV)", "One row a trial, for R, Python or MATLAB.", ".csv", _write_csv),
    "dictionary": Format(
        "Data dictionary", "The meaning and unit of every column.", ".csv", _write_dictionary
    ),
    "xlsx": Format(
        "Spreadsheet", "Trials and dictionary, with text kept as text.", ".xlsx", _write_xlsx
    ),
    "bids": Format(
        "BIDS", "A behavioural dataset, with times in seconds.", "", _on_use("standards:write_bids")
    ),
    "psych-ds": Format(
        "Psych-DS",
        "The CSV with its schema.org description.",
        "",
        _on_use("standards:write_psych_ds"),
    ),
    "stimuli": Format(
        "Stimuli", "Every image with its geometry.", "", _on_use("stimulus_files:write_stored")
    ),
    "study": Format(
        "Study",
        "Its settings, with any table and images, for another lab to import.",
        "",
        _on_use("study_folder:write_study"),
    ),
    "report": Format(
        "Report",
        "Methods, figures and tables in one HTML file.",
        ".html",
        _on_use("report:write_report"),
    ),
    "preregistration": Format(
        "Pre-registration",
        "The design, its seed, the exclusion rules and the planned tests.",
        ".html",
        _on_use("preregistration:write_preregistration"),
    ),
}


def export(lab: Lab, study: Study, name: str, path: Path, *, simulated: bool) -> None:
    if not study.built:
        raise Conflict(f"{study.name} has not been built yet.")
    is_folder = not FORMATS[name].suffix
    with whole_or_nothing(path, is_folder=is_folder) as partial, while_unchanged(lab, study):
        FORMATS[name].write(lab, study, partial, simulated)
