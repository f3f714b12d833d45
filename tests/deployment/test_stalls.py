"""Connections and databases that stop answering, with nothing closed."""

import io
import re
import resource
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from tests.support.browser import log_in
from tests.support.forking import ForkedServer
from tests.support.labs import SMALL_TRIALS, add_study, stored_rows
from tests.support.postgres import Postgres
from tests.support.programs import ROOT, eventually
from tests.support.subjects import HttpClient, Subject, report
from visavis.observers.simulating import simulate_subjects
from visavis.opening import open_lab
from visavis.settings import Settings, load_settings

on_sqlite = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])


@on_sqlite
def test_saves_go_on_beside_a_thousand_stalled_bodies(lab, server):
    add_study(lab)
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    starts = [
        b"/api/answers HTTP/1.1\r\nContent-Length: 900\r\n\r\n{",
        b"/api/answers HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{\r\n",
        b"/api/answers HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nFFFFF\r\n" + b" " * 70_000,
        b"/login HTTP/1.1\r\nContent-Length: 9000000\r\n\r\n" + b"a" * 70_000,
        b"/admin/detector HTTP/1.1\r\nContent-Length: 9000000\r\n\r\n" + b"a" * 70_000,
    ]
    with ExitStack() as stack:
        for start in starts * 200:
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            stalled.sendall(b"POST " + start)
        client = HttpClient(server.url)
        client.connection.timeout = 20  # Less than the time after which stalled bodies are dropped.
        assert Subject(client).start().finish().stored == SMALL_TRIALS


@on_sqlite
def test_large_uploads_and_downloads_pass_whole_with_their_length(lab, server, page):
    sum(simulate_subjects(lab, add_study(lab, design={"repeats": [30]}), 60, seed=0))
    log_in(page, server.url)
    data = f"{server.url}/admin/studies/small/data"
    replies = [page.request.get(f"{data}/{name}?simulated=1") for name in ("csv", "stimuli")]
    assert all(int(each.headers["content-length"]) == len(each.body()) > 1e6 for each in replies)
    image = zipfile.ZipFile(io.BytesIO(replies[1].body())).read("small-stimuli/small-s1-001.png")
    page.goto(f"{server.url}/admin/detector")
    padded = image + bytes(3_000_000)
    page.set_input_files(
        "[name=file]", {"name": "a.png", "mimeType": "image/png", "buffer": padded}
    )
    page.click("button:text('Detect')")
    page.wait_for_selector("text=200 elements")
    eventually(lambda: not list(lab.settings.data_folder.glob("scratch/*/*")))


def test_a_frozen_postgres_gives_503s_and_everything_recovers(tmp_path):
    with ExitStack() as stack:
        postgres = Postgres()
        stack.callback(postgres.remove)
        url = postgres.new_database()
        server = stack.enter_context(
            ForkedServer(tmp_path / "data", database_url=url, built_in_studies=False)
        )
        lab = stack.enter_context(closing(open_lab(load_settings(tmp_path, database_url=url))))
        add_study(lab)
        subject = Subject(HttpClient(server.url)).start().answer()
        paths = ["/healthz", "/s/small", "/login"] * 40
        with postgres.frozen(), ThreadPoolExecutor(len(paths)) as pool:
            replies = pool.map(lambda path: HttpClient(server.url).open(path), paths)
            assert subject.send(report(2)).status_code == 503
            assert {reply.status_code for reply in replies} == {503}
        eventually(server.is_healthy)
        assert (subject.finish().stored, len(stored_rows(lab))) == (SMALL_TRIALS, SMALL_TRIALS)


def test_saves_behind_pgbouncer(tmp_path, postgres):
    with postgres.pooled(postgres.new_database()) as url:
        settings = {"database_url": url, "built_in_studies": False}
        with ForkedServer(tmp_path / "data", **settings) as server:
            with closing(open_lab(load_settings(tmp_path, **settings))) as lab:
                add_study(lab, design={"repeats": [5]})

            def take_part(_):
                return Subject(HttpClient(server.url)).start().finish().stored

            with ThreadPoolExecutor(6) as pool:
                assert list(pool.map(take_part, range(6))) == [22] * 6


def test_compose_passes_on_every_setting():
    passed = set(re.findall(r"^ +VISAVIS_(\w+):", (ROOT / "compose.yaml").read_text(), re.M))
    fixed_by_the_image = {"DATA_FOLDER", "HOST", "PORT"}
    assert passed | fixed_by_the_image == {name.upper() for name in Settings.model_fields}
