"""BIDS (behavioural) and Psych-DS folders."""

import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from visavis import __version__
from visavis.exports.columns import columns_of, unit_of
from visavis.exports.methods import describe_study
from visavis.exports.trial_rows import RowSpeller, csv_chunks, session_rows
from visavis.lab import Lab
from visavis.studies.records import Study
from visavis.tabular.notation import Notation
from visavis.tabular.writing import Cell, guard

# Readers of BIDS split on every tab and line break, quoted or not.
_TSV_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


def write_bids(lab: Lab, study: Study, folder: Path, simulated: bool) -> None:
    task = _alphanumeric(study.name)
    stored = columns_of(lab, study)
    columns = stored.trial | stored.answer
    rt_at, spell = list(stored.answer).index("rt_ms"), RowSpeller(_TSV)
    columns = {"response_time" if name == "rt_ms" else name: text for name, text in columns.items()}
    sidecar = {"TaskName": task} | _about_task(study) | _described(columns)
    participants: dict[str, list[Cell]] = {}
    for each in session_rows(lab, study, stored, simulated=simulated):
        if not each.places:
            continue
        subject = f"sub-{_bids_label(each.session.label)}"
        path = folder / subject / "beh" / f"{subject}_task-{task}_beh.tsv"
        answers = list(each.answer_columns)
        answers[rt_at] = tuple(
            round(rt_ms / 1000, 6) if isinstance(rt_ms, float) else None for rt_ms in answers[rt_at]
        )
        if subject not in participants:  # The model has a session on every sequence.
            participants[subject] = [subject, *each.cells[1:]]
            path.parent.mkdir(parents=True)
            _append_tsv(path, [_TSV.cells(columns)])
            _write_json(path.with_suffix(".json"), sidecar)
        _append_tsv(path, spell(replace(each, cells=(), answer_columns=answers)))
    about = {name: text for name, text in stored.session.items() if name != "subject"}
    people: list[list[Cell]] = [["participant_id", *about], *participants.values()]
    _append_tsv(folder / "participants.tsv", map(_TSV.cells, people))
    _write_json(folder / "participants.json", _described(about))
    description = {
        "Name": study.definition.title,
        "BIDSVersion": "1.10.0",
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "visavis", "Version": __version__}],
    } | (
        {} if study.problem else {"ReferencesAndLinks": list(filter(None, [study.paradigm.source]))}
    )
    _write_json(folder / "dataset_description.json", description)
    escapes = r"In text, \n is a line break, \t a tab and \\ a backslash."
    readme = f"{study.definition.title}\n\n{describe_study(lab, study)}\n\n{escapes}\n"
    (folder / "README").write_bytes(readme.encode())


def write_psych_ds(lab: Lab, study: Study, folder: Path, simulated: bool) -> None:
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": study.definition.title,
        "description": describe_study(lab, study),
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": text}
            | ({"unitText": unit_of(name)} if unit_of(name) else {})
            for name, text in columns_of(lab, study).all.items()
        ],
    }
    _write_json(folder / "dataset_description.json", description)
    (folder / "data").mkdir()
    with (folder / "data" / f"study-{_alphanumeric(study.name)}_data.csv").open("wb") as file:
        file.writelines(csv_chunks(lab, study, simulated=simulated))


def _about_task(study: Study) -> dict[str, str]:
    if study.problem:
        return {}
    return {
        "TaskDescription": study.experiment.describe(),
        "Instructions": study.definition.all_texts["instructions"],
    }


def _bids_label(label: str) -> str:
    """BIDS allows only letters and digits. A checksum keeps models' names apart that lose some."""
    plain = re.sub(r"[^A-Za-z0-9]", "", label)
    return label if plain == label else f"{plain}x{zlib.crc32(label.encode()):08x}"


def _alphanumeric(name: str) -> str:
    return name.replace("-", "")


def _described(columns: dict[str, str]) -> dict[str, dict[str, str]]:
    units = {name: unit_of(name) for name in columns} | {"response_time": "s", "age": "year"}
    return {
        name: {"Description": text} | ({"Units": units[name]} if units[name] else {})
        for name, text in columns.items()
    }


def _tsv_text(cell: str) -> str:
    text = str(guard(cell)).translate(_TSV_ESCAPES) or "n/a"
    return '"' + text.replace('"', '""') + '"' if '"' in text else text


_TSV = Notation(_tsv_text, "\t", "n/a")


def _append_tsv(path: Path, lines: Iterable[str]) -> None:
    with path.open("ab") as file:
        file.write("\n".join([*lines, ""]).encode())


def _write_json(path: Path, content: object) -> None:
    path.write_bytes(json.dumps(content, indent=2, ensure_ascii=False).encode())
