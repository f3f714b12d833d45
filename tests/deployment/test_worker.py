"""The worker as a real process: killed, killing itself, and beside another server's."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sqlalchemy import select

from tests.support.experimenters import Experimenter
from tests.support.forking import ForkedServer
from tests.support.labs import add_study, add_troubles, read_csv, troubled
from tests.support.programs import eventually
from tests.support.server import is_alive
from tests.support.subjects import HttpClient, Subject
from visavis.errors import Conflict, NotFound
from visavis.jobs import delegating
from visavis.jobs.running import work_off
from visavis.lab import Lab
from visavis.observers.simulating import simulate_subjects
from visavis.sessions.progress import progress_of
from visavis.store import job_queue
from visavis.store.tables import images, stimuli
from visavis.studies.lifecycle import create_study
from visavis.studies.records import find_study

only_sqlite = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])


@pytest.fixture
def switch(lab):
    return add_troubles(lab)


def progress(lab, name):
    return progress_of(lab, find_study(lab, name))


def is_drawing(lab, name):
    return progress(lab, name).build.share_done > 0.2


def pictures(lab, name):
    own = select(images.c.png).join(stimuli).filter_by(study_id=find_study(lab, name).id)
    with lab.database.read() as connection:
        return connection.scalars(own.order_by(stimuli.c.name)).all()


@only_sqlite
def test_a_killed_worker_loses_nothing_and_none_outlives_its_server(lab, switch, server):
    create_study(lab, troubled("small", "slow", trials=100))
    eventually(lambda: is_drawing(lab, "small"))
    first = server.worker()
    first.kill()
    eventually(lambda: server.worker() not in (None, first))
    switch.unlink()
    eventually(lambda: find_study(lab, "small").built)
    second = server.worker()
    server.process.kill()
    eventually(lambda: not is_alive(second))
    create_study(lab, troubled("whole", trials=100))
    work_off(lab)
    assert pictures(lab, "small") == pictures(lab, "whole") != []


@only_sqlite
def test_only_the_job_that_kills_the_worker_is_given_up(lab, switch, server):
    add_study(lab)
    create_study(lab, troubled("innocent", "slow", trials=2000))
    create_study(lab, troubled("deadly", "death"))
    eventually(lambda: progress(lab, "deadly").state == "failed")
    assert "stopped 3 times" in progress(lab, "deadly").build.error
    assert progress(lab, "innocent").state == "building"
    Subject(HttpClient(server.url)).start().finish()

    worker = server.worker()
    server.process.terminate()
    assert (server.process.wait(30), is_alive(worker)) == (0, False)
    assert [job.worker for job in job_queue.unfinished(lab.database)] == [None, None]


@only_sqlite
def test_a_download_survives_a_killed_worker_and_leaves_no_file(lab, server):
    sum(simulate_subjects(lab, add_study(lab, design={"repeats": [30]}), 40, seed=0))
    scratch = lab.settings.data_folder / "scratch"
    with ThreadPoolExecutor(1) as pool:
        get = Experimenter(server.url).get
        download = pool.submit(get, "/admin/studies/small/data/xlsx?simulated=1")
        eventually(lambda: list(scratch.glob("*/*.visavis-partial")))
        server.worker().kill()
        assert download.result().startswith(b"PK")
    eventually(lambda: not list(scratch.glob("*/*")))
    assert "The worker died" in server.log.read_text()


def test_another_server_takes_over_a_build_and_serves_its_own_downloads(lab, switch, tmp_path):
    add_study(lab)
    # Replicas on Postgres share no folder.
    folders = [lab.settings.data_folder, tmp_path / "other"]
    if not lab.settings.database_url:
        folders[1] = folders[0]
    add_troubles(lab, folders[1])
    with ExitStack() as stack:
        first, second = (
            ForkedServer(each, database_url=lab.settings.database_url) for each in folders
        )
        stack.enter_context(first)
        create_study(lab, troubled("slow", "slow", trials=2000))
        eventually(lambda: is_drawing(lab, "slow"))
        stack.enter_context(second)
        holder = progress(lab, "slow").build.worker
        for server in (first, second):
            assert len(read_csv(Experimenter(server.url).get("/admin/studies/small/data/csv"))) == 6
        assert progress(lab, "slow").build.worker == holder
        first.process.kill()
        eventually(lambda: progress(lab, "slow").build.worker not in (None, holder))
        assert progress(lab, "slow").state == "building"


@only_sqlite
def test_a_call_that_fails_or_kills_the_worker_says_so_and_the_next_works(lab, monkeypatch):
    monkeypatch.setattr(delegating, "MAX_WAITING_CALLS", 1)
    worker = delegating.WorkerProcess(lab, "a server")
    try:
        with ThreadPoolExecutor(1) as pool:
            deadly = pool.submit(worker.call, sys.exit)
            eventually(lambda: worker._link)
            with pytest.raises(Conflict, match="under way already"):
                worker.call(Lab.check_health)
            assert "stopped 2 times" in str(deadly.exception())
        with pytest.raises(Conflict, match="TypeError: object of type 'Lab' has no len"):
            worker.call(len)
        with pytest.raises(NotFound, match="no study named 'lost'"):
            worker.call(find_study, "lost")
        assert worker.call(Lab.sign, purpose="this") == lab.sign("this")
    finally:
        worker.stop()
