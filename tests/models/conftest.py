import pytest

from visavis.api.labs import OpenLab


@pytest.fixture
def opened(lab):
    """The study "small" through the Python API, once a test has made it."""
    owner = OpenLab(lab)
    return lambda: owner.study("small")
