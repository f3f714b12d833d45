"""What is on the disk after a stop, a kill and a withdrawal."""

import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.labs import add_study
from tests.support.programs import eventually
from tests.support.server import VISAVIS, Server, environment
from tests.support.subjects import HttpClient, Subject
from visavis.observers.simulating import simulate_subjects
from visavis.opening import open_lab
from visavis.store.tables import recruits

pytestmark = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("server_type", [Server], ids=["command"])
def test_a_stopped_server_leaves_a_whole_file(lab, server, tmp_path, stop):
    add_study(lab)
    Subject(HttpClient(server.url)).start().finish()
    server.process.send_signal(stop)
    assert server.process.wait(30) == 0
    copy = shutil.copyfile(lab.settings.data_folder / "visavis.db", tmp_path / "copy.db")
    with closing(sqlite3.connect(copy)) as database:
        query = "SELECT count(*) FROM responses WHERE received_at IS NOT NULL"
        assert database.execute(query).fetchone() == (6,)


def test_a_withdrawn_id_is_in_no_file(lab, client):
    add_study(lab)
    rng = random.Random(0)
    ids = [rng.randbytes(12).hex() for _ in range(6)]
    subjects = {
        each: Subject(client, query=f"?id={each}&SESSION_ID=s{each}").start() for each in ids
    }
    # When SQLite rebalances pages it now and then leaves a copy of a row, which it never zeroes.
    with lab.database.write() as connection:
        connection.exec_driver_sql("PRAGMA secure_delete=OFF")
        copy = {"study_id": 1, "recruitment_id": f"{ids[0]} as it was left"}
        connection.execute(recruits.insert(), copy | {"created_at": 0})
        connection.execute(recruits.delete().filter_by(**copy))
        connection.exec_driver_sql("PRAGMA secure_delete=ON")
    for identity in ids[::3]:
        page = client.post("/s/small/withdraw", data={"code": subjects[identity].code})
        assert "has been deleted" in page.text
    # In a process of its own: closing a file here would drop this one's locks on the database.
    content = subprocess.check_output(["cat", *files_in(lab.settings.data_folder)])
    assert [each for each in ids if each.encode() in content] == [
        each for each in ids if each not in ids[::3]
    ]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_export_leaves_no_data_behind(lab, tmp_path, stop):
    sum(simulate_subjects(lab, add_study(lab, design={"repeats": [30]}), 100, seed=0))
    data, system, out = lab.settings.data_folder, tmp_path / "temp", tmp_path / "out"
    system.mkdir()
    export = [VISAVIS, "export", "small", "--data", data, "--out", out / "trials.xlsx"]
    with subprocess.Popen([*export, "--simulated"], env=environment() | {"TMPDIR": system}) as run:
        eventually(lambda: list(data.glob("scratch/*/*")))
        run.send_signal(stop)
    if stop == signal.SIGKILL:
        subprocess.run(export, env=environment(), check=True)
    assert (files_in(system), list(data.glob("scratch/*/*"))) == ([], [])
    assert [path.name for path in out.iterdir()] == ["trials.xlsx"] * (stop == signal.SIGKILL)


def test_scratch_in_use_is_not_swept(lab):
    with lab.scratch() as folder:
        open_lab(lab.settings).close()
        subprocess.run([sys.executable, "-c", SWEEP, lab.settings.data_folder], check=True)
        assert folder.is_dir()
    assert not folder.exists()


SWEEP = """
import pathlib, sys
from visavis.store.scratch import sweep
sweep(pathlib.Path(sys.argv[1]))
"""
