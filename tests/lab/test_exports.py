import csv
import io
import json
import random
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from openpyxl import load_workbook

from tests.support.labs import add_study, column, geometry_of, read_csv
from tests.support.subjects import Subject
from visavis.errors import Refused
from visavis.exports.formats import FORMATS, export
from visavis.observers.simulating import simulate_subjects
from visavis.results.catalogue import Results
from visavis.results.reading.files import datasets_for_analysis
from visavis.review.datasets import load_dataset
from visavis.sessions.amending import exclude
from visavis.sessions.participation import session_of_code
from visavis.sessions.records import find_session
from visavis.sessions.recruitment import pilot_token
from visavis.tabular.writing import unguard

AWKWARD = ["007", "=1+1", "Zoë", "李", 'a "quote", a\ttab\nand a line']


@pytest.fixture
def study(lab, client):
    """Five subjects with awkward IDs and answers, the last excluded; and all the other kinds."""
    study = add_study(lab, design={"sequences": 2, "repeats": [3]}, questionnaire=True)
    rng = random.Random(0)
    for text in AWKWARD:
        subject = Subject(client, query=f"?id={quote(text)}&SESSION_ID=submission-x").start()
        subject.call("questionnaire", {"age": 30, "gender": text, "vision": "normal"})
        session = session_of_code(lab, subject.code)
        for trial in range(1, 15):
            geometry = geometry_of(lab, session.sequence_id, trial)
            element = geometry["path"][0] if rng.random() < 0.6 else 0
            subject.answer(rt_ms=1500.0, x=geometry["x"][element], y=geometry["y"][element])
    exclude(lab, find_session(lab, study, "S005"), "@risk")
    Subject(client, query="?id=private-id").start().answer(5)
    Subject(client, query=f"?pilot={pilot_token(lab, study)}").start().finish()
    sum(simulate_subjects(lab, study, 5, seed=0))
    return study


@pytest.fixture
def exported(lab, study, tmp_path):
    def write(name, simulated=False):
        path = tmp_path / f"{name}-{simulated}{FORMATS[name].suffix}"
        export(lab, study, name, path, simulated=simulated)
        return path

    return write


@pytest.mark.parametrize("name", FORMATS)
def test_no_export_holds_what_would_earn_payment(lab, tmp_path, name):
    recruitment = {
        "mode": "sona",
        "completion_code": "SECRET1",
        "screen_out_code": "SECRET2",
        "sona_credit_url": "https://example.org/webstudy_credit.aspx?credit_token=SECRET3",
    }
    path = tmp_path / "out" / f"export{FORMATS[name].suffix}"
    path.parent.mkdir()
    export(lab, add_study(lab, recruitment=recruitment), name, path, simulated=False)
    files = [each for each in path.parent.rglob("*") if each.is_file()]
    assert files and [each.name for each in files if b"SECRET" in each.read_bytes()] == []


def read_tsv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_csv_marks_every_session_and_keeps_text(exported):
    rows = read_csv(exported("csv").read_bytes())
    sessions = {row["subject"]: row for row in rows}
    assert {name: (row["status"], row["included"]) for name, row in sessions.items()} == {
        **dict.fromkeys(["S001", "S002", "S003", "S004", "model"], ("finished", "1")),
        **{"S005": ("excluded", "0"), "S006": ("unfinished", "0"), "pilot001": ("finished", "0")},
    }
    assert len(rows) == 8 * 14 + 5
    assert [unguard(row["gender"]) for row in sessions.values()][:5] == AWKWARD
    assert (sessions["S002"]["gender"], sessions["S005"]["exclusion_reason"]) == ("'=1+1", "'@risk")
    assert column(read_csv(exported("dictionary").read_bytes()), "column", str) == list(rows[0])
    assert len(read_csv(exported("csv", simulated=True).read_bytes())) == len(rows) + 5 * 14


def test_spreadsheets_hold_text_as_text(exported, admin):
    payments = io.BytesIO(admin.get("/admin/studies/small/recruitment/payments.xlsx").data)
    for file, name in ((exported("xlsx"), "gender"), (payments, "recruitment_id")):
        cells = next(
            cells for cells in load_workbook(file).active.columns if cells[0].value == name
        )
        assert {cell.value for cell in cells if cell.data_type == "s"} >= set(AWKWARD)


def test_bids_passes_the_official_validator(exported):
    folder = exported("bids", simulated=True)
    validator = Path(sys.executable).parent / "bids-validator-deno"
    checked = subprocess.run([validator, folder], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    trials = read_tsv(folder / "sub-S001/beh/sub-S001_task-small_beh.tsv")
    assert column(trials, "response_time") == [1.5] * 14
    genders = column(read_tsv(folder / "participants.tsv"), "gender", unguard)
    assert [text.replace(r"\n", "\n").replace(r"\t", "\t") for text in genders[:5]] == AWKWARD


def test_psych_ds_follows_its_rules(exported):
    folder = exported("psych-ds")
    description = json.loads((folder / "dataset_description.json").read_bytes())
    assert (description["@context"], description["@type"]) == ("https://schema.org/", "Dataset")
    assert description["name"] and description["description"]
    content = (folder / "data/study-small_data.csv").read_bytes()
    assert content.startswith(b"subject,")
    assert [each["name"] for each in description["variableMeasured"]] == list(read_csv(content)[0])


def test_no_export_holds_a_recruitment_id(exported):
    for name in FORMATS.keys() - {"xlsx"}:
        path = exported(name)
        content = b"".join(file.read_bytes() for file in (path, *path.rglob("*")) if file.is_file())
        assert len(content) > 500
        assert b"private-id" not in content and b"submission-x" not in content


def test_the_report_has_the_studys_own_settings(exported):
    report = exported("report").read_text(encoding="utf-8")
    assert "6 or 8 patches" in report and "12 test trials in 2 blocks" in report
    assert "4 subjects (left out: 1 excluded, 1 pilot, 5 simulated, 1 unfinished)" in report
    *first, split, models, consistency = re.findall(r'data:image/svg[^>]* alt="(.*?)"', report)
    assert (first, "split by each condition" in split) == (
        ["Curves", "Psychometric functions"],
        True,
    )
    assert (models, consistency) == ("Models beside subjects", "Error consistency")


@pytest.mark.parametrize(
    ("name", "who"), [("csv", "subjects"), ("csv", "simulated"), ("xlsx", "everyone")]
)
def test_an_export_read_back_gives_the_dashboards_numbers(lab, study, exported, name, who):
    from_file = Results(datasets_for_analysis([exported(name, simulated=True)], who, print))
    dashboard = Results([load_dataset(lab, study, who)])
    for table in ("observers", "curves", "thresholds", "consistency", "agreement-pairs"):
        start = table == "curves"  # Its first column is the name of the study or file.
        ours, theirs = (
            [cell for row in each.table(table).rows for cell in row[start:]]
            for each in (dashboard, from_file)
        )
        close = [
            pytest.approx(cell, rel=1e-3) if isinstance(cell, float) else cell for cell in ours
        ]
        assert theirs == close, table


def test_an_export_never_mixes_with_old_files(exported):
    exported("bids")
    with pytest.raises(Refused, match="not an empty folder"):
        exported("bids")
