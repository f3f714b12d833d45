"""Real server processes under kills, a full disk and a missing database."""

import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import pytest

from tests.support.browser import finish, go_on_to, log_in, wait_for
from tests.support.forking import ForkedServer
from tests.support.labs import SMALL_TRIALS, add_study, column, stored_rows
from tests.support.postgres import Postgres
from tests.support.programs import eventually, lacking
from tests.support.server import PASSWORD, VISAVIS, Server, environment, is_alive
from tests.support.subjects import HttpClient, Subject, report
from visavis.opening import open_lab, restore
from visavis.settings import load_settings
from visavis.studies.records import find_study

LONG = {
    "lengths": [5],
    "jitters_deg": [9],
    "repeats": [400],
    "training_runs": [],
    "elements": 60,
    "frequency": 0.2,
}


@contextmanager
def crowd(server, count, pause_s):
    """Subjects who keep saving, and retry as the runner does. Yields them and any bad replies."""
    subjects, errors = [Subject(HttpClient(server.url)).start() for _ in range(count)], []
    stopping = threading.Event()

    def keep_saving(subject):
        while not stopping.wait(pause_s) and subject.stored < 400:
            try:
                reply = subject.send(report(subject.stored + 1))
            except ConnectionError:
                stopping.wait(0.1)
                continue
            if reply.status_code == 200:
                subject.stored = reply.json["stored"]
            else:
                errors.append(reply.text)

    with ThreadPoolExecutor(count) as pool:
        work = [pool.submit(keep_saving, subject) for subject in subjects]
        try:
            yield subjects, errors
        finally:
            stopping.set()
    for each in work:
        each.result()


def assert_all_stored_once(lab, subjects):
    rows = stored_rows(lab)
    for at, subject in enumerate(subjects, 1):
        own = [row for row in rows if row["subject"] == f"S{at:03d}"]
        # One more may have been committed with its reply lost.
        assert subject.stored <= len(own) <= subject.stored + 1
        assert column(own, "rt_ms") == [report(trial + 1)["rt_ms"] for trial in range(len(own))]


@pytest.mark.long
def test_twenty_kills_under_load_lose_and_double_nothing(lab, server):
    add_study(lab, design=LONG)
    rng = random.Random(0)
    with crowd(server, 16, pause_s=0.01) as (subjects, errors):
        for _ in range(20):
            goal = sum(each.stored for each in subjects) + rng.randint(16, 64)
            eventually(lambda goal=goal: sum(each.stored for each in subjects) >= goal)
            server.kill()
            assert_all_stored_once(lab, subjects)
            server.start()
    assert errors == []
    assert_all_stored_once(lab, subjects)


def test_an_export_a_backup_and_a_new_study_while_30_subjects_save(lab, server, page, tmp_path):
    add_study(lab, design=LONG)
    log_in(page, server.url)
    with crowd(server, 30, pause_s=0.3) as (subjects, errors):
        page.goto(f"{server.url}/admin/new?preset=alignments-100")
        page.click("text=Create the study")
        before = [each.stored for each in subjects]
        assert page.request.get(f"{server.url}/admin/studies/small/data/xlsx").ok
        acknowledged = sum(each.stored for each in subjects)
        backup = [VISAVIS, "backup", tmp_path / "lab.backup", "--data", lab.settings.data_folder]
        subprocess.run(backup, env=environment(database_url=lab.settings.database_url), check=True)
        eventually(lambda: find_study(lab, "alignments-100").built)
        assert all(each.stored > earlier for each, earlier in zip(subjects, before, strict=True))
    assert errors == []
    assert_all_stored_once(lab, subjects)
    restore(load_settings(tmp_path / "copy"), tmp_path / "lab.backup")
    with closing(open_lab(load_settings(tmp_path / "copy"))) as copy:
        assert len(stored_rows(copy)) >= acknowledged


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_full_disk_is_never_acknowledged(lab, server, page):
    if not hasattr(psutil, "RLIMIT_FSIZE"):
        lacking("Linux")
    add_study(lab)
    subject = Subject(HttpClient(server.url)).start().answer()
    page.goto(f"{server.url}/s/small")
    go_on_to(page, "stimulus")
    worker = server.saving_process()
    worker.rlimit(psutil.RLIMIT_FSIZE, (4096, psutil.RLIM_INFINITY))
    assert subject.send(report(2)).status_code == 503
    for _ in range(2):
        wait_for(page, "stimulus")
        page.click("#stimulus")
    wait_for(page, "waiting")
    assert len(stored_rows(lab)) == 1
    worker.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
    assert (finish(page), subject.finish().stored) == (SMALL_TRIALS - 2, SMALL_TRIALS)
    assert len(stored_rows(lab)) == 2 * SMALL_TRIALS


def test_a_database_that_is_away_gives_a_retryable_error_and_logs_no_secret(tmp_path):
    postgres = Postgres()
    url = postgres.new_database().replace("lab@", "lab:database-secret@")
    with ForkedServer(tmp_path / "data", database_url=url, built_in_studies=False) as server:
        lab = open_lab(load_settings(tmp_path / "data", database_url=url))
        add_study(lab)
        client = HttpClient(server.url)
        subject = Subject(client, query="?id=recruit-secret").start().answer()
        postgres.stop()
        replies = [
            subject.send(report(2)),
            client.open("/healthz"),
            client.open("/s/small?id=recruit-secret"),
        ]
        postgres.start()
        assert [reply.status_code for reply in replies] == [503] * 3
        assert (subject.finish().stored, len(stored_rows(lab))) == (SMALL_TRIALS, SMALL_TRIALS)
        lab.close()
    postgres.remove()
    log = server.log.read_text()
    assert "not available" in log
    assert not any(secret in log for secret in ("-secret", subject.code, PASSWORD, lab.secret_key))


def test_the_link_works_as_soon_as_it_is_printed(tmp_path):
    server = ForkedServer(tmp_path / "data", built_in_studies=False).launch()
    try:
        eventually(lambda: server.url in server.log.read_text(), 180)
        assert server.is_healthy()
    finally:
        server.kill()


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("server_type", [Server], ids=["command"])
def test_a_port_is_never_shared_and_no_worker_outlives_its_server(server):
    second = subprocess.run(
        server.command, env=environment(), capture_output=True, text=True, timeout=60
    )
    assert (second.returncode, "Cannot listen" in second.stderr) == (1, True)
    main, *workers = server.processes()
    main.kill()
    server.process.wait()
    assert workers
    eventually(lambda: not any(map(is_alive, workers)))
