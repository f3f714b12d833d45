import os

# As the command does, and before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


import gc
import shutil
from contextlib import closing
from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import browser as driving
from tests.support.accounts import logged_in
from tests.support.forking import ForkedServer
from tests.support.postgres import Postgres
from tests.support.programs import ROOT
from tests.support.server import PASSWORD
from tests.support.shortcuts import take_shortcuts
from visavis.accounts.roster import add_account
from visavis.interpreter import tune_interpreter
from visavis.opening import open_lab
from visavis.settings import load_settings
from visavis.store.database import Database, parse_url, sqlite_url
from visavis.store.schema import migrate
from visavis.web.app import create_app
from visavis_stimuli.registry import paradigms, use_data_folder

PLUGIN = ROOT / "tests/support/plugin"
WAITING = ("browser", "deployment")


def pytest_configure():
    tune_interpreter()


def pytest_collection_modifyitems(items):
    """Tests of a server mostly wait. Spread among those that compute, they leave no core idle."""
    place = {}
    for waits in (True, False):
        alike = [item for item in items if (item.path.parent.name in WAITING) == waits]
        place |= {item: at / len(alike) for at, item in enumerate(alike)}
    items.sort(key=lambda item: (not item.get_closest_marker("long"), place[item]))


def pytest_collection_finish():
    take_shortcuts()
    gc.freeze()


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    monkeypatch.setattr("visavis_stimuli.registry._own_folder", None)
    for name in [name for name in os.environ if name.startswith("VISAVIS_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def discs(monkeypatch, tmp_path):
    """Installs the tests' own paradigm, here and in servers that start later."""
    monkeypatch.syspath_prepend(PLUGIN)
    monkeypatch.setenv("PYTHONPATH", str(PLUGIN), prepend=os.pathsep)
    use_data_folder(tmp_path)  # A folder that is new to the process makes it look again.
    return paradigms()["discs"]


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("migrated") / "visavis.db"
    file.touch(mode=0o600)
    with closing(Database(sqlite_url(file))) as database:
        migrate(database)
    return file


@pytest.fixture(scope="session")
def migrated_url(postgres):
    url = postgres.new_database()
    with closing(Database(parse_url(url))) as database:
        migrate(database)
    return url


@pytest.fixture
def url_of(request):
    """A new database of a kind. For a `lab` it is a copy of one that has been migrated."""

    def new_url(kind):
        if kind != "postgres":
            return ""
        postgres = request.getfixturevalue("postgres")
        is_for_lab = "lab" in request.fixturenames
        url = postgres.new_database(request.getfixturevalue("migrated_url") if is_for_lab else "")
        request.addfinalizer(partial(postgres.drop_database, url))
        return url

    return new_url


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, url_of):
    return url_of(request.param)


@pytest.fixture
def lab(tmp_path, database_url, migrated_file):
    if not database_url:
        (tmp_path / "data").mkdir(mode=0o700, exist_ok=True)
        shutil.copy(migrated_file, tmp_path / "data")
    opened = open_lab(
        load_settings(tmp_path / "data", database_url=database_url, built_in_studies=False)
    )
    yield opened
    opened.close()


@pytest.fixture
def app(lab):
    return create_app(lab)


@pytest.fixture
def client(app):
    return app.test_client()


@pytest.fixture
def admin(app, lab):
    """A logged-in client whose `submit` posts a form with its CSRF token."""
    add_account(lab, "admin", PASSWORD)
    return logged_in(app, "admin")


@pytest.fixture
def server_type():
    return ForkedServer


@pytest.fixture
def server(lab, server_type):
    with server_type(lab.settings.data_folder, database_url=lab.settings.database_url) as running:
        yield running
    assert "Traceback" not in running.log.read_text(), running.log.read_text()


@pytest.fixture(scope="session")
def playwright():
    expect.set_options(timeout=driving.PATIENCE_MS)
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def browser(playwright):
    launched = driving.launch(playwright, shell=True)
    yield launched
    launched.close()


@pytest.fixture
def new_page(browser):
    """Each call is another browser. Script errors and policy violations fail the test."""
    contexts, errors = [], []

    def make(**options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options)
        context.set_default_timeout(driving.PATIENCE_MS)
        context.on("weberror", lambda fault: errors.append(fault.error))
        context.on(
            "console",
            lambda line: "Content Security Policy" in line.text and errors.append(line.text),
        )
        contexts.append(context)
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()
