"""Stored jobs, sizes and deleting, with no worker process."""

import re
import shutil
import sqlite3
import threading
import time
from collections import namedtuple
from contextlib import closing

import pytest
from sqlalchemy import func, select

from tests.support.labs import SMALL, add_study, add_troubles, form_of, stored_rows, troubled
from tests.support.programs import ROOT
from tests.support.subjects import Subject, report
from visavis.errors import NotFound, Unavailable
from visavis.jobs import clearing, running, sizing
from visavis.jobs.running import MAX_DEATHS, Rota, work_off
from visavis.jobs.turns import Turns
from visavis.observers.simulating import simulate_subjects
from visavis.opening import open_lab
from visavis.sessions.progress import progress_of
from visavis.sessions.records import list_sessions
from visavis.sessions.recruitment import pilot_token
from visavis.settings import load_settings
from visavis.store import job_queue
from visavis.store.tables import metadata
from visavis.studies.definition import Definition, from_preset
from visavis.studies.lifecycle import create_study, delete_study, update_study
from visavis.studies.records import all_studies, find_study

only_sqlite = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])


def counts(lab):
    with lab.database.read() as connection:
        return {
            name: connection.scalar(select(func.count()).select_from(table))
            for name, table in metadata.tables.items()
            if name != "history"  # It outlives its study.
        }


def state(lab, name):
    return progress_of(lab, find_study(lab, name)).state


def disk_with(monkeypatch, free_bytes):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(free_bytes))


def test_a_job_is_held_by_one_worker_until_its_hold_runs_out(lab, monkeypatch):
    create_study(lab, from_preset("light"))
    job = job_queue.take_next(lab.database, "a", [])
    assert (job.kind, job_queue.take_next(lab.database, "b", [])) == ("build", None)
    later = time.time() + job_queue.HOLD_S + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert job_queue.take_next(lab.database, "b", []).deaths == 1
    job_queue.report(lab.database, job, 0.5)
    assert [(each.worker, each.share_done) for each in job_queue.unfinished(lab.database)] == [
        ("b", 0)
    ]


@only_sqlite
def test_a_small_build_overtakes_a_large_one_whose_progress_shows(lab, admin):
    add_troubles(lab)
    create_study(lab, troubled("large", "slow", trials=500))
    create_study(lab, troubled("small"))
    rota = Rota(lab, "a")
    while state(lab, "small") == "building":
        assert rota.go_round()
    assert state(lab, "large") == "building"
    for page in ("/admin", "/admin/studies/large"):
        assert 0 < float(re.search(r'<progress value="(.*?)"', admin.get(page).text)[1]) < 0.5


def test_a_failed_build_shows_its_cause_and_can_be_tried_again(lab, admin):
    switch = add_troubles(lab)
    create_study(lab, troubled("small", "error"))
    rota = Rota(lab, "a")
    while rota.go_round():
        pass
    for page in ("/admin", "/admin/studies/small"):
        assert "ArithmeticError: &lt;b&gt;The lamp&lt;/b&gt; is out." in admin.get(page).text
    switch.unlink()
    admin.submit("/admin/studies/small/build")
    assert (state(lab, "small"), job_queue.unfinished(lab.database)) == ("draft", [])


@only_sqlite
def test_a_job_has_not_failed_while_the_database_is_away(lab, monkeypatch):
    def away(*_):
        raise Unavailable("away")

    create_study(lab, Definition(name="small", title="S", paradigm="alignments", design=SMALL))
    rota = Rota(lab, "a")
    with monkeypatch.context() as patched:
        patched.setitem(running.KINDS, "build", away)
        for _ in range(MAX_DEATHS + 1):
            with pytest.raises(Unavailable):
                rota.go_round()
    while rota.go_round():
        pass
    assert state(lab, "small") == "draft"


@only_sqlite
def test_fits_whose_job_has_failed_name_the_cause_and_are_not_waited_for(lab, admin, monkeypatch):
    def fail(*_, who):
        raise MemoryError

    add_study(lab, paradigm="light", design={"orientation_step_deg": 90, "repeats": 2})
    monkeypatch.setitem(running.KINDS, "fit", fail)
    first, second = (admin.get("/admin/studies/small/results").text for _ in "12")
    assert ("data-progress" in first, "data-progress" in second) == (True, False)
    assert "the fit failed (MemoryError)" in second


def test_a_deleted_study_is_gone_at_once_and_its_rows_follow_in_steps(lab, client, monkeypatch):
    add_study(lab, "other")
    before = counts(lab)
    study = add_study(lab)
    sum(simulate_subjects(lab, study, 3, seed=0))
    pilot = Subject(client, query=f"?pilot={pilot_token(lab, study)}").start().answer()
    delete_study(lab, study, discard_pilots=True)
    assert [each.name for each in all_studies(lab)] == ["other"]
    assert pilot.send(report(2)).status_code == 404
    with pytest.raises(NotFound):
        delete_study(lab, study)
    monkeypatch.setattr(clearing, "_DELETING_AT_ONCE_S", 0)
    shares = list(running.run_here(lab, study, "clear"))
    assert (len(shares), shares[-1]) == (5 + 6 + 1 + 1, 1)  # Sessions, stimuli, sequence, study.
    assert counts(lab) == before


def test_a_name_is_free_and_a_new_design_whole_before_the_old_rows_are_deleted(lab, client):
    delete_study(lab, add_study(lab))
    study = add_study(lab)
    sum(simulate_subjects(lab, study, 3, seed=0))
    link = f"?pilot={pilot_token(lab, study)}"
    pilot = Subject(client, query=link).start().answer()
    design = study.design.model_copy(update={"lengths": [5]})
    new = study.definition.model_copy(update={"design": design})
    update_study(lab, study, new, discard_pilots=True)
    assert (list_sessions(lab, study), pilot.send(report(2)).status_code) == ([], 404)
    work_off(lab, "build")
    Subject(client, query=link).start().finish()
    rows = stored_rows(lab, kind="pilot")
    assert [(row["subject"], row["n"]) for row in rows] == [("pilot001", "5")] * 4
    work_off(lab)
    left = counts(lab)
    assert [left[name] for name in ("studies", "stimuli", "images", "jobs")] == [1, 4, 4, 0]
    assert stored_rows(lab, kind="pilot") == rows


@only_sqlite
def test_the_stated_size_is_what_the_build_takes(lab):
    def file_bytes():
        lab.database.empty_journal()
        return (lab.settings.data_folder / "visavis.db").stat().st_size

    design = SMALL | {"repeats": [15], "sequences": 2, "presentation_ms": 200, "mask_ms": 200}
    masked = Definition(name="masked", title="Masked", paradigm="alignments", design=design)
    stated, before = sizing.measure(lab, masked), file_bytes()
    create_study(lab, masked)
    work_off(lab)
    assert stated.stored_bytes == pytest.approx(file_bytes() - before, rel=0.15)


@only_sqlite
def test_a_study_that_will_not_fit_is_refused_wherever_it_comes_from(lab, admin, monkeypatch):
    study = add_study(lab)
    disk_with(monkeypatch, sizing.RESERVE_BYTES + 1_000_000)
    large = study.design.model_copy(update={"sequences": 20, "repeats": [100]})
    form = form_of(study.definition.model_copy(update={"design": large}))
    seen = re.search(r'name="seen" value="(.*?)"', admin.get("/admin/studies/small/settings").text)
    for path, more in (
        ("/admin/new", {"name": "large"}),
        ("/admin/studies/small/settings", {"seen": seen[1]}),
    ):
        reply = admin.submit(path, form | more)
        assert (reply.status_code, "8,040 trials" in reply.text) == (422, True)
        assert "will not fit" in reply.text
    assert all_studies(lab) == [study]
    assert "will not fit" in admin.submit("/admin/preview", form_of(from_preset("light"))).text


@only_sqlite
def test_a_build_stops_before_it_takes_the_room_for_answers(lab, monkeypatch):
    create_study(lab, from_preset("light"))
    disk_with(monkeypatch, 50_000_000)
    work_off(lab)
    assert "only 50 MB free" in progress_of(lab, find_study(lab, "light")).build.error


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_on_postgres_the_size_is_stated_and_the_room_is_not(lab, monkeypatch):
    disk_with(monkeypatch, 0)
    assert "Postgres does not tell" in str(sizing.check_room(lab, from_preset("light")))


def test_builds_that_the_first_format_left_become_jobs(tmp_path):
    shutil.copyfile(ROOT / "tests/data/formats/0001.db", tmp_path / "visavis.db")
    with closing(sqlite3.connect(tmp_path / "visavis.db")) as old, old:
        old.execute("UPDATE studies SET built = 0, build_error = iif(id = 1, 'No room', NULL)")
    with closing(open_lab(load_settings(tmp_path))) as lab:
        work_off(lab)
        first, *others = [progress_of(lab, each) for each in all_studies(lab)]
    assert (first.state, first.build.error) == ("failed", "No room")
    assert {each.study.built for each in others} == {True}


def test_a_step_that_never_ends_loses_its_turn():
    turns, order, ending = Turns(), [], threading.Event()

    def second():
        with turns.taking_part():
            order.append("second")
        ending.set()

    with turns.taking_part():
        threading.Thread(target=second).start()
        order.append("first")
        assert ending.wait(30)
        turns.give_way()
    assert order == ["first", "second"]
