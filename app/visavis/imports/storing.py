"""A draft becomes one of the lab's studies, whole or not at all."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from visavis.errors import Refused
from visavis.imports.drafts import Draft, Follower, Reader, unwatched
from visavis.imports.sources import PAGE_LIMITS
from visavis.jobs.sizing import RESERVE_BYTES, check_room, say_bytes
from visavis.lab import Lab
from visavis.store import materials
from visavis.studies.definition import Definition
from visavis.studies.lifecycle import create_study, free_name
from visavis.studies.records import find_study


@contextmanager
def materials_stored(lab: Lab, draft: Draft, follow: Follower = unwatched) -> Iterator[None]:
    """They are deleted again, unless a study has them by the end of the block."""
    table_hash, spool = draft.definition.materials, draft.spool
    if table_hash is None or not spool.spans:
        yield
        return
    draft.definition.check_before_saving()
    new = materials.missing(lab.database, spool.spans)
    new_bytes, free_bytes = sum(spool.spans[each][1] for each in new), lab.database.free_bytes()
    if free_bytes is not None and new_bytes + RESERVE_BYTES > free_bytes:
        raise Refused(
            f"The images need {say_bytes(new_bytes)}. The disk has {say_bytes(free_bytes)} free, "
            f"of which {say_bytes(RESERVE_BYTES)} are kept for answers."
        )
    try:
        files = ((each, spool.read(each)) for each in spool.spans)
        steps = materials.store(lab.database, table_hash, files)
        follow(f"Storing {say_bytes(new_bytes)} of images", steps, len(spool.spans))
        yield
    finally:
        materials.release(lab.database, table_hash)
        sum(materials.clear_unused(lab.database))


def add_upload(
    lab: Lab, path: Path, label: str, columns: Mapping[str, str], follow: Follower
) -> tuple[str, list[str]]:
    """Makes a draft of a zip, under a name that is free. Returns that, and any warnings."""
    reader = Reader(lab, columns=columns, limits=PAGE_LIMITS, follow=follow)
    with reader.read(path, label) as draft:
        name = free_name(lab, draft.definition.name)
        draft = replace(draft, definition=draft.definition.model_copy(update={"name": name}))
        with materials_stored(lab, draft, follow):
            check_room(lab, draft.definition)
            create_study(lab, draft.definition)
    return name, warnings_of(lab, draft.definition)


def warnings_of(lab: Lab, definition: Definition) -> list[str]:
    """About a stored study's own materials."""
    if definition.materials is None:
        return []
    study = find_study(lab, definition.name)
    checks = study.paradigm.checks(study.design, [], np.random.default_rng(0))
    return [f"{each.label} {each.value}. {each.explanation}" for each in checks if each.is_warning]
