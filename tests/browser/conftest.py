import pytest

from tests.support.labs import SMALL, add_study


@pytest.fixture
def database_url(request, url_of):
    """SQLite, unless a test asks: what the browser does is the same on both."""
    return url_of(getattr(request, "param", "sqlite"))


@pytest.fixture
def gap_ms():
    """Short, unless a test acts during it."""
    return SMALL["gap_ms"]


@pytest.fixture
def link(lab, server, gap_ms):
    add_study(lab, design={"gap_ms": gap_ms}, recruitment={"completion_code": "DONE123"})
    return f"{server.url}/s/small"
