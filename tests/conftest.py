import os

# As the command does, and before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


import pytest
from playwright.sync_api import sync_playwright

from tests.support import browser as driving
from tests.support.accounts import logged_in
from tests.support.postgres import Postgres
from tests.support.programs import ROOT
from tests.support.server import PASSWORD, Server
from visavis.accounts.roster import add_account
from visavis.opening import open_lab
from visavis.settings import load_settings
from visavis.web.app import create_app
from visavis_stimuli.registry import paradigms, use_data_folder

PLUGIN = ROOT / "tests/support/plugin"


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


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    return request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""


@pytest.fixture
def lab(tmp_path, database_url):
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
def server(lab):
    with Server(lab.settings.data_folder, database_url=lab.settings.database_url) as running:
        yield running
    assert "Traceback" not in running.log.read_text(), running.log.read_text()


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def browser(playwright):
    launched = driving.launch(playwright)
    yield launched
    launched.close()


@pytest.fixture
def new_page(browser):
    """Each call is another browser. Script errors and policy violations fail the test."""
    contexts, errors = [], []

    def make(**options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options)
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
