"""Studies' own tables and images. Each file is kept once, by hash, for as long as a study has it.

A set of materials goes by the hash of its table, which is one of its files.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import islice

from sqlalchemy import Connection, exists, select

from visavis.errors import Conflict, NotFound
from visavis.store.database import Database
from visavis.store.tables import files, material_files, materials, studies

GONE = "This study's images are not in this lab, or no longer. Import them again."
_HOLD_S = 3600
"""After an import's last step. What a killed one leaves goes with the first deletion after it."""
_STEP_FILES = 200
_STEP_BYTES = 2_000_000
_DELETED_AT_ONCE = 8


def read_file(database: Database, file_hash: str) -> bytes:
    with database.read() as connection:
        content = connection.scalar(select(files.c.content).filter_by(hash=file_hash))
    if content is None:
        raise NotFound(GONE)
    return bytes(content)


def missing(database: Database, hashes: Iterable[str]) -> set[str]:
    absent, remaining = set(), iter(hashes)
    while some := set(islice(remaining, _STEP_FILES)):
        with database.read() as connection:
            absent |= some - _known(connection, some)
    return absent


def store(database: Database, table_hash: str, named: Iterable[tuple[str, bytes]]) -> Iterator[int]:
    """Yields how many more files are stored. The set is held until `release`."""
    step: dict[str, bytes] = {}
    step_bytes = 0
    for file_hash, content in named:
        step[file_hash] = content
        step_bytes += len(content)
        if len(step) == _STEP_FILES or step_bytes > _STEP_BYTES:
            yield _store_step(database, table_hash, step)
            step, step_bytes = {}, 0
    yield _store_step(database, table_hash, step)


def release(database: Database, table_hash: str) -> None:
    with database.write() as connection:
        connection.execute(materials.update().filter_by(hash=table_hash).values(held_until=0))


def check_kept(connection: Connection, table_hash: str | None) -> None:
    """In the transaction that gives a set to a study. It then cannot be deleted meanwhile."""
    kept = select(materials.c.hash).filter_by(hash=table_hash).with_for_update()
    if table_hash and not connection.scalar(kept):
        raise Conflict(GONE)


def clear_unused(database: Database) -> Iterator[int]:
    """Deletes the sets that no study has, then the files that no set has, step by step."""
    is_unused = ~exists().where(studies.c.materials == materials.c.hash)
    unused = is_unused & (materials.c.held_until < time.time())
    is_loose = ~exists().where(material_files.c.file_hash == files.c.hash)
    with database.read() as connection:
        sets = connection.scalars(select(materials.c.hash).where(unused)).all()
    for table_hash in sets:
        with database.write_alone() as connection:
            # Locked first, so that the next statement sees a study that has just taken it.
            connection.execute(select(materials).filter_by(hash=table_hash).with_for_update())
            connection.execute(materials.delete().filter_by(hash=table_hash).where(unused))
    with database.read() as connection:
        loose = iter(connection.scalars(select(files.c.hash).where(is_loose)).all())
    while some := list(islice(loose, _DELETED_AT_ONCE)):
        with database.write_step() as connection:
            database.exclude_others(connection)
            connection.execute(files.delete().where(files.c.hash.in_(some), is_loose))
        yield len(some)


def _known(connection: Connection, hashes: Iterable[str]) -> set[str]:
    return set(connection.scalars(select(files.c.hash).where(files.c.hash.in_(hashes))))


def _store_step(database: Database, table_hash: str, step: dict[str, bytes]) -> int:
    held = {"held_until": time.time() + _HOLD_S}
    linked = select(material_files.c.file_hash).filter_by(materials_hash=table_hash)
    with database.write_step() as connection:
        database.exclude_others(connection)
        if not connection.execute(materials.update().filter_by(hash=table_hash), held).rowcount:
            connection.execute(materials.insert(), held | {"hash": table_hash})
        if new := step.keys() - _known(connection, step):
            connection.execute(
                files.insert(), [{"hash": each, "content": step[each]} for each in new]
            )
        own = connection.scalars(linked.where(material_files.c.file_hash.in_(step)))
        if new := step.keys() - set(own):
            links = [{"materials_hash": table_hash, "file_hash": each} for each in new]
            connection.execute(material_files.insert(), links)
    return len(step)
