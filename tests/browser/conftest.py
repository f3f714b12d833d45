import pytest

from tests.support.labs import add_study


@pytest.fixture
def database_url(request, url_of):
    """SQLite, unless a test asks: what the browser does is the same on both."""
    return url_of(getattr(request, "param", "sqlite"))


@pytest.fixture
def link(lab, server):
    add_study(lab, recruitment={"completion_code": "DONE123"})
    return f"{server.url}/s/small"
