import pytest

from tests.support.labs import add_study


@pytest.fixture
def database_url(request):
    """SQLite, unless a test asks: what the browser does is the same on both."""
    wanted = getattr(request, "param", "sqlite")
    return request.getfixturevalue("postgres").new_database() if wanted == "postgres" else ""


@pytest.fixture
def link(lab, server):
    add_study(lab, recruitment={"completion_code": "DONE123"})
    return f"{server.url}/s/small"
