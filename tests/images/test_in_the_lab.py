"""A study of own images through its life: upload, subjects, results, copies, backups, deletion."""

import io
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from click.testing import CliRunner
from sqlalchemy import func, select

from tests.support.browser import pixels
from tests.support.labs import form_of, stored_rows
from tests.support.materials import add, encoded, noise, pngs, study_file, table, write, zipped
from tests.support.programs import ROOT
from tests.support.subjects import Subject
from visavis.cli import main
from visavis.errors import Refused
from visavis.exports.formats import FORMATS, export
from visavis.exports.trial_rows import csv_chunks
from visavis.jobs.running import work_off
from visavis.observers.simulating import simulate_subjects
from visavis.opening import back_up, open_lab, restore
from visavis.results.catalogue import Results
from visavis.results.reading.files import datasets_for_analysis
from visavis.review.datasets import load_dataset
from visavis.review.inspector import list_for_inspection
from visavis.settings import load_settings
from visavis.store import tables
from visavis.studies.lifecycle import delete_study, set_status
from visavis.studies.records import all_studies, find_study
from visavis.studies.stimuli import list_sequence_trials

EXAMPLE = ROOT / "examples/shapes/study.toml"
FOUR = table("image,answer", [(f"{at}.png", "ab"[at % 2]) for at in range(4)])
sqlite_only = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])


def count(lab, of=tables.files):
    with lab.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(of))


def upload(admin, files, name="own.zip", **form):
    content = files if isinstance(files, bytes) else zipped(files)
    return admin.submit("/admin/import", {"file": (io.BytesIO(content), name)} | form, "/admin/new")


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@sqlite_only
def test_a_page_can_follow_its_import(admin, monkeypatch):
    address, seen = "/admin/import/progress?ticket=", []

    def look_midway(lab, definition):
        with ThreadPoolExecutor(1) as other_request:
            asking = other_request.map(admin.get, [f"{address}mine", f"{address}other"])
            seen.extend(reply.json for reply in asking)

    monkeypatch.setattr("visavis.imports.storing.check_room", look_midway)
    upload(admin, pngs(4) | {"trials.csv": FOUR}, ticket="mine")
    assert (seen[0]["label"].split()[0], seen[0]["done"], seen[0]["total"]) == ("Storing", 5, 5)
    assert seen[1] == admin.get(f"{address}mine").json == {}


@sqlite_only
def test_results_and_exports_work_from_the_tables_own_words(lab, admin):
    odd = ["<b>x</b>", "=1+1", ""]
    rows = [
        (f"{at % 6}.png", ["a b", "=c"][at % 2], odd[at % 3], at // 6 or "") for at in range(12)
    ]
    files = pngs(6) | {"trials.csv": table("image,answer,<i>Kind</i>,n", rows * 2)}
    assert "created as a draft" in upload(admin, files).text
    work_off(lab)
    set_status(lab, find_study(lab, "own"), "open")
    for choice in ("a b", "=c", "a b"):
        Subject(admin, "own").start().finish(choice=choice)
    assert (count(lab), count(lab, tables.stimuli), count(lab, tables.images)) == (7, 12, 0)
    stored = stored_rows(lab, "own")
    assert {row["stimulus"] for row in stored} == set(pngs(6))
    assert {row["<i>Kind</i>"] for row in stored} == {"<b>x</b>", "'=1+1", ""}
    assert all(row["correct"] == str(int(row["response"] == row["answer"])) for row in stored)
    pages = ["", "/settings", "/results", "/agreement", "/subjects", "/trials", "/trials/1/1"]
    for path in [*pages, "/trials/1/1.png", "/checks/1", *(f"/data/{name}" for name in FORMATS)]:
        reply = admin.get(f"/admin/studies/own{path}")
        assert reply.status_code == 200, path
        if path in (*pages, "/data/report"):
            assert not re.search("<b>x|<i>Kind", reply.text), path
    assert "pixel for pixel" in admin.get("/admin/studies/own").text
    form = form_of(find_study(lab, "own").definition)
    preview = admin.submit("/admin/preview", form, "/admin/new").text
    assert "&lt;b&gt;x" in preview and "until the answer" in preview
    settings = admin.get("/admin/studies/own/settings").text
    form |= {"seen": re.search('name="seen" value="(.*?)"', settings)[1], "texts.choice_a b": "A"}
    assert "have been saved" in admin.submit("/admin/studies/own/settings", form, "/admin/new").text


@sqlite_only
@pytest.mark.parametrize("is_scored", [True, False])
def test_one_file_under_two_conditions_is_analysed_as_two(lab, client, folder_of, is_scored):
    rows = [("0.png", "a" * is_scored, 50), ("0.png", "b" * is_scored, 900)]
    path = folder_of(
        pngs(1), table("image,answer,image_ms", rows), choices=["a", "b"], order="table"
    )
    study = add(lab, path)
    Subject(client, "own").start().answer(choice="a").answer(choice="a" if is_scored else "b")
    listed = list_for_inspection(
        load_dataset(lab, study), list_sequence_trials(lab, study), {}, False
    )
    assert [(each.stimulus.name, each.rate) for each in listed] == [("0.png", 1), ("0.png", 0)]
    export(lab, study, "csv", path.with_name("out.csv"), simulated=False)
    (dataset,) = datasets_for_analysis([path.with_name("out.csv")], None, print, ["image_ms"])
    trials = dataset.trials
    assert trials.stimuli["image_ms"][trials.stimulus[trials.outcome]].tolist() == [50]


@sqlite_only
def test_the_browser_gets_the_pixels_and_no_name(lab, client, folder_of):
    study = add(lab, folder_of(pngs(4), FOUR, order="fixed"))
    subject = Subject(client, "own").start()
    assert ".png" not in str(subject.plan) and subject.plan["sizeStepsPx"] == [24]
    for each in list_sequence_trials(lab, study):
        png = subject.call(f"image/{each.trial}/24").data
        assert (pixels(png) == noise(int(each.name[0]))).all()
    assert subject.call("image/1/48").status_code == 422


@sqlite_only
def test_a_bad_upload_lists_its_problems_and_leaves_nothing(lab, admin, monkeypatch):
    missing = table("image,answer", [(f"<{at}>.png", "ab"[at % 2]) for at in range(300)])
    reply = upload(admin, pngs(1) | {"trials.csv": missing})
    assert (reply.status_code, reply.text.count("&gt;.png is missing")) == (422, 300)
    assert "is not a zip" in upload(admin, b"PK").text
    assert "in one zip" in upload(admin, EXAMPLE.read_bytes(), "study.toml").text

    def full(*_):
        raise Refused("It is too large.")

    monkeypatch.setattr("visavis.imports.storing.check_room", full)
    assert "too large" in upload(admin, pngs(4) | {"trials.csv": FOUR}).text
    assert (all_studies(lab), count(lab), count(lab, tables.materials)) == ([], 0, 0)
    monkeypatch.setattr("visavis.web.admin.MAX_UPLOAD_BYTES", 1000)
    assert "visavis study add" in upload(admin, pngs(4)).text


def test_files_are_kept_once_and_for_as_long_as_a_study_has_them(lab, admin, folder_of, tmp_path):
    first = add(lab, folder_of(pngs(4), FOUR))
    admin.submit("/admin/new", form_of(first.definition, name="copy"), "/admin/new?copy=own")
    other = add(lab, folder_of(pngs(4) | {"3.png": encoded(noise(9))}, FOUR), "other")
    assert count(lab) == 5 + 2
    for study in (first, other):
        delete_study(lab, study)
    changed = form_of(find_study(lab, "copy").definition, **{"design.repeats": "3"})
    admin.submit("/admin/studies/copy/settings", changed, "/admin/new")
    work_off(lab)
    assert (count(lab), len(list_sequence_trials(lab, find_study(lab, "copy")))) == (5, 12)
    picture = admin.get("/admin/studies/copy/trials/1/1.png").data

    back_up(lab, tmp_path / "backup.db")
    restore(settings := load_settings(tmp_path / "restored"), tmp_path / "backup.db")
    with closing(open_lab(settings)) as restored:
        study = find_study(restored, "copy")
        _, stimulus = next(study.experiment.sequence(study.seed, 1))
        assert (study.experiment.draw(stimulus.geometry, "image") == pixels(picture)).all()

    delete_study(lab, find_study(lab, "copy"))
    work_off(lab)
    assert count(lab) == 0
    assert "Import them again" in admin.submit("/admin/new", changed, "/admin/new").text


@sqlite_only
def test_a_downloaded_study_is_the_same_study_in_another_lab(lab, admin, tmp_path):
    files = {"x/é.jpg": encoded(noise(0), "JPEG"), "y/é.jpg": encoded(noise(1), "GIF")}
    trials = "file,key,level,phase\nx/é.jpg,-a,1.25,\ny/é.jpg,b,,\nx/é.jpg,b,2,training".encode()
    upload(admin, files | {"t.csv": trials}, image_column="file", answer_column="key")
    work_off(lab)
    download = admin.get("/admin/studies/own/data/study").data
    assert "own-study/study.toml" in zipfile.ZipFile(io.BytesIO(download)).namelist()
    upload(admin, download)
    there, here = (
        list(study.experiment.sequence(study.seed, 1))
        for study in (find_study(lab, "own-2"), find_study(lab, "own"))
    )
    assert there == here and len(here) == 3


def test_the_example_runs_from_the_command_line(tmp_path, monkeypatch):
    monkeypatch.setenv("VISAVIS_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("VISAVIS_BUILT_IN_STUDIES", "False")
    run("study", "add", EXAMPLE)
    shown = run("study", "show", "shapes")
    assert "contents" not in shown
    # The printed file is far from its table, which the lab has.
    write(tmp_path, {"changed.toml": shown.replace("repeats = 1", "repeats = 2").encode()})
    run("study", "update", tmp_path / "changed.toml")
    run("study", "add", tmp_path / "changed.toml", "--name", "copy")
    run("simulate", "shapes", "--subjects", 3)
    run("export", "shapes", "--out", tmp_path / "trials.csv", "--simulated")
    assert len((tmp_path / "trials.csv").read_text().splitlines()) == 1 + 3 * (3 + 36)
    assert "visible_percent" in run("analyze", tmp_path / "trials.csv", "--x", "visible_percent")
    run("generate", EXAMPLE, "--out", tmp_path / "drawn")
    assert len(list((tmp_path / "drawn").glob("*.png"))) == 2 * 21


def test_an_export_keeps_its_headings_and_says_how_to_get_thresholds(tmp_path, monkeypatch):
    monkeypatch.setenv("VISAVIS_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("VISAVIS_BUILT_IN_STUDIES", "False")
    rows = [(f"{at}.png", "ab"[at % 2], at % 3, "LR"[at // 3]) for at in range(6)]
    write(tmp_path, pngs(6) | {"own.csv": table("image,answer,Set Size,Side", rows)})
    run("study", "add", tmp_path / "own.csv", "--name", "own")
    run("simulate", "own", "--subjects", 2)
    run("export", "own", "--out", tmp_path / "trials.csv", "--simulated")
    notes = []
    (dataset,) = datasets_for_analysis([tmp_path / "trials.csv"], None, notes.append)
    assert dataset.axis_label("set_size") == "Set Size"
    assert "For thresholds, name their column as x, as in --x set_size." in notes


@sqlite_only
def test_an_export_is_analysed_along_the_studys_own_difficulty(lab, admin, tmp_path):
    rows = [
        (f"{at % 3}.png", f"s{at}", "ab"[at % 2], 2 ** (at // 2 % 5), at // 40) for at in range(120)
    ]
    files = {
        "trials.csv": table("image,stimulus,answer,Noise Level,size", rows),
        "study.toml": study_file(difficulty="noise level"),
    }
    study = add(lab, write(tmp_path / "own", pngs(3) | files) / "study.toml")
    sum(simulate_subjects(lab, study, 3, seed=1))
    (path := tmp_path / "export.csv").write_bytes(b"".join(csv_chunks(lab, study, simulated=True)))
    on_page = Results([load_dataset(lab, study, "simulated")])
    from_file = Results(datasets_for_analysis([path], None, lambda _: None))
    assert from_file.claims == on_page.claims == ["sufficiency", "effects"]
    assert from_file.table("thresholds").rows == on_page.table("thresholds").rows
    for scale, is_log in (("", True), ("off", False)):
        page = admin.get(f"/admin/studies/own/results?who=simulated&log={scale}").text
        assert ("per base-10 log unit" in page) == is_log
        assert f'<option value="{scale}" selected>' in page
