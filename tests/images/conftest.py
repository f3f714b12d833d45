from contextlib import ExitStack
from itertools import count

import pytest

from tests.support.materials import study_file, write
from visavis.imports.drafts import Reader


@pytest.fixture
def folder_of(tmp_path):
    """Writes a study's folder, and gives its study file."""
    numbers = count()

    def make(files, trials, **design):
        own = {"trials.csv": trials, "study.toml": study_file(**design)}
        return write(tmp_path / f"folder{next(numbers)}", files | own) / "study.toml"

    return make


@pytest.fixture
def read():
    """The experiment of a study file, a folder or a zip, with no database."""
    with ExitStack() as cleanup:

        def experiment(path, **options):
            draft = cleanup.enter_context(Reader(**options).read(path, path.name))
            return draft.definition.experiment_with(draft.spool.read)

        yield experiment
