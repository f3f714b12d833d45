"""Folders and zips of small images, and studies made of them."""

import io
import zipfile

import numpy as np
import tomli_w
from PIL import Image

from visavis.imports.drafts import Reader
from visavis.imports.storing import materials_stored
from visavis.jobs.running import work_off
from visavis.studies.lifecycle import create_study, set_status
from visavis.studies.records import find_study


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
        file, kind, **options
    )
    return file.getvalue()


def noise(seed, size=(24, 16), low=0, high=256):
    return np.random.default_rng(seed).integers(low, high, (size[1], size[0], 3), np.uint8)


def pngs(count):
    return {f"{number}.png": encoded(noise(number)) for number in range(count)}


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]).encode()


def study_file(name="own", display=None, **design):
    values = {"name": name, "paradigm": "images", "seed": 1, "display": display or {}}
    return tomli_w.dumps(values | {"design": {"table": "trials.csv"} | design}).encode()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def add(lab, path, name=None):
    """Built and open."""
    with Reader(lab, name).read(path, path.name) as draft, materials_stored(lab, draft):
        create_study(lab, draft.definition)
    work_off(lab)
    set_status(lab, find_study(lab, draft.definition.name), "open")
    return find_study(lab, draft.definition.name)
