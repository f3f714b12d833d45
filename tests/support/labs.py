"""Small studies, and reading back what was stored."""

import csv
import io
import json
import shutil
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from sqlalchemy import select

from visavis.exports.trial_rows import csv_chunks
from visavis.jobs.building import draw_native
from visavis.jobs.running import run_here
from visavis.opening import open_lab
from visavis.sessions.assignment import sequence_order
from visavis.settings import load_settings
from visavis.store import job_queue, tables
from visavis.store.backup import _continue_ids
from visavis.studies.definition import Definition
from visavis.studies.lifecycle import create_study, delete_study, set_status
from visavis.studies.records import all_studies, find_study
from visavis.studies.stimuli import read_stimulus
from visavis.web.admin.study_form import form_values
from visavis_stimuli import registry

# Two training trials, then two blocks of two.
SMALL = {
    "lengths": [6, 8],
    "jitters_deg": [9, 45],
    "repeats": [1],
    "training_runs": [2],
    "blocks": 2,
    "gap_ms": 100,
}
SMALL_TRIALS = 6
_OF_A_BUILD = (
    *("stimuli", "images", "sequences", "sequence_trials"),
    *("models", "sessions", "trials", "responses"),
)
_pictures, _rows = {}, {}


def add_study(lab, name="small", design=None, status="open", **definition):
    paradigm = definition.pop("paradigm", "alignments")
    design = (SMALL if paradigm == "alignments" else {}) | (design or {})
    made = Definition(
        name=name, title=name.capitalize(), paradigm=paradigm, design=design, **definition
    )
    with patch(
        "visavis.studies.lifecycle.new_seed", return_value=len(name)
    ):  # The same stimuli each run.
        create_study(lab, made)
    _build(lab, find_study(lab, name))
    set_status(lab, find_study(lab, name), status)
    return find_study(lab, name)


def _build(lab, study):
    """Most labs start with the same study. Given its rows, a build only has to be ended."""
    is_usual = study.id == 1 and study.definition.paradigm == "alignments"
    key = (lab.database.is_sqlite, study.name, study.seed, study.design.model_dump_json())
    if is_usual and key in _rows:
        with lab.database.write() as connection:
            for table, rows in _rows[key].items():
                connection.execute(table.insert(), rows)
            if not lab.database.is_sqlite:
                _continue_ids(connection)
    with patch("visavis.jobs.building.draw_native", _draw_once):
        sum(run_here(lab, study, "build"))
    if is_usual and key not in _rows:
        with lab.database.read() as connection:
            _rows[key] = {
                table: [row._asdict() for row in connection.execute(select(table))]
                for table in tables.metadata.sorted_tables
                if table.name in _OF_A_BUILD
            }


def _draw_once(experiment, geometry):
    """Many tests build the same study, and its pictures are most of the work."""
    key = (type(experiment.paradigm), *experiment.task.pictures, json.dumps(geometry))
    if key not in _pictures:
        _pictures[key] = draw_native(experiment, geometry)
    return _pictures[key]


def form_of(definition, **changes):
    return form_values(definition) | {"paradigm": definition.paradigm} | changes


def geometry_of(lab, sequence_id, trial):
    with lab.database.read() as connection:
        return read_stimulus(lab, sequence_order(connection, sequence_id)[trial - 1]).geometry


def read_csv(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))


def stored_rows(lab, name="small", kind="human"):
    content = b"".join(csv_chunks(lab, find_study(lab, name), simulated=True))
    return [row for row in read_csv(content) if row["observer_kind"] == kind]


def column(rows, name, convert=float):
    return [convert(row[name]) for row in rows]


def add_discs(lab, **design):
    """Four test trials in one block, unless the design says otherwise."""
    return add_study(lab, paradigm="discs", design={"training_runs": [], "blocks": 1} | design)


def add_troubles(lab, data_folder=None):
    """Gives the lab the paradigm of `troubles.py`. Returns the file that switches them on."""
    folder = (data_folder or lab.settings.data_folder) / "paradigms"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("troubles.py"), folder)
    registry._load.cache_clear()
    (switch := folder.parent / "trouble").touch()
    return switch


def troubled(name, trouble="none", trials=4):
    design = {"trouble": trouble, "trials": trials, "training_runs": [1]}
    return Definition(name=name, title=name, paradigm="troubles", design=design, seed=1)


def delete_studies_still_building(data_folder):
    """After a first start. Their pictures would keep a core busy for the rest of the test."""
    with closing(open_lab(load_settings(data_folder))) as lab:
        queued = {job.study_id for job in job_queue.unfinished(lab.database) if job.kind == "build"}
        building = [each for each in all_studies(lab) if each.id in queued]
        for each in building:
            delete_study(lab, each)
    assert {each.name for each in building} == {"light", "viewpoint", "interaction"}
