"""Deleting what users no longer see: a deleted study, or what an earlier design left."""

import time
from collections.abc import Iterator

from sqlalchemy import ColumnElement, Table, func, select

from visavis.lab import Lab
from visavis.store import materials
from visavis.store.tables import sequences, sessions, stimuli, studies
from visavis.studies.records import Study

# SQLite overwrites what it deletes, so the commit takes a few times as long again.
_DELETING_AT_ONCE_S = 0.004
_LISTED_AT_ONCE = 200


def clear(lab: Lab, study: Study) -> Iterator[float]:
    outdated = (stimuli.c.study_id == study.id) & (stimuli.c.generation < study.generation)
    parts: dict[Table, ColumnElement[bool]] = {stimuli: outdated}
    if study.status == "discarded":
        parts = {
            sessions: sessions.c.study_id == study.id,
            stimuli: outdated,
            sequences: sequences.c.study_id == study.id,
            studies: studies.c.id == study.id,
        }
    with lab.database.read() as connection:
        counts = [select(func.count()).select_from(each).where(parts[each]) for each in parts]
        total = sum(connection.execute(count).scalar_one() for count in counts)
    deleted = 0
    for table, which in parts.items():
        while count := _delete_some(lab, table, which):
            deleted += count
            yield deleted / total
    yield from (1.0 for _ in materials.clear_unused(lab.database))


def _delete_some(lab: Lab, table: Table, which: ColumnElement[bool]) -> int:
    """Row by row, as one may take megabytes of pictures or thousands of answers with it."""
    with lab.database.read() as connection:
        ids = connection.scalars(select(table.c.id).where(which).limit(_LISTED_AT_ONCE)).all()
    if not ids:
        return 0
    with lab.database.write_step() as connection:
        step_ends = time.monotonic() + _DELETING_AT_ONCE_S
        for count, row_id in enumerate(ids, 1):
            connection.execute(table.delete().filter_by(id=row_id))
            if time.monotonic() > step_ends:
                return count
    return len(ids)
