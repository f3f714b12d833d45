"""Writing a user's file or folder so that it is never seen half made."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from visavis.errors import Refused


@contextmanager
def whole_or_nothing(path: Path, *, is_folder: bool) -> Iterator[Path]:
    """A place to write, which becomes `path` only if all goes well.

    After a kill it stays in plain sight, until the same path is written again.
    """
    within = path if is_folder else path.parent
    partial = within / f"{path.resolve().name}.visavis-partial"
    if is_folder and path.exists() and (path.is_file() or set(path.iterdir()) - {partial}):
        # Old files would mix with the new: those of a subject who has withdrawn, say.
        raise Refused(f"{path} exists and is not an empty folder. Choose a new one.")
    if not is_folder and path.exists() and not path.is_file():
        raise Refused(f"{path} is not a file. Give the name of the file to write.")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True, mode=0o700)
    try:
        yield partial if is_folder else partial / path.name
        for written in partial.iterdir():
            written.replace(within / written.name)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
