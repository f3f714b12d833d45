"""Importing photographs with `study add`, against Pillow alone, before and after it."""

import io
import os
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import ExifTags, Image
from playwright.sync_api import sync_playwright

from benchmarks.harness import Row, duration
from benchmarks.processes import command, peak_mb
from benchmarks.saves import wait_until_built
from tests.support.browser import launch, log_in
from tests.support.server import Server
from visavis_stimuli.images.drawing import pink_noise

CATEGORIES = 10
SAMPLED = 250
# How many, their size, and their EXIF orientation. One that must be turned is stored as a PNG.
SETS = {
    "10,000 JPEGs of 500 × 375": (10_000, (500, 375), 1),
    "1,000 JPEGs of 500 × 375 to turn": (1000, (500, 375), 6),
    "10 JPEGs of 24 megapixels to turn": (10, (6000, 4000), 6),
}


def write_photographs(folder: Path, count: int, size: tuple[int, int], orientation: int) -> None:
    """Stand-ins with a photograph's 1/f spectrum: each is another part of one field of noise."""
    width, height = size[0] + 500, size[1] + 500
    grey, red, blue = (pink_noise(seed, (width, height), width) for seed in range(3))
    planes = [Image.fromarray(each) for each in (grey, red // 4 + 96, blue // 4 + 96)]
    field, exif = Image.merge("YCbCr", planes), Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    for number, place in enumerate(np.random.default_rng(0).permutation(500**2)[:count].tolist()):
        left, top = divmod(place, 500)
        path = folder / f"category-{number % CATEGORIES}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        field.crop((left, top, left + size[0], top + size[1])).save(path, quality=90, exif=exif)


def pillow_s(folder: Path) -> float:
    """To decode each file and encode it without loss, storing nothing. Scaled up from a sample."""
    paths = sorted(folder.rglob("*.jpg"))
    sample = paths[:: max(1, len(paths) // SAMPLED)]

    def convert(path: Path) -> None:
        with Image.open(path) as image:
            image.save(io.BytesIO(), "PNG")

    start = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(convert, sample))
    return (time.perf_counter() - start) * len(paths) / len(sample)


def _through_page(count: int) -> Row:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        write_photographs(Path(scratch, "photos"), count, (500, 375), 1)
        archive = shutil.make_archive(f"{scratch}/photos", "zip", f"{scratch}/photos")
        with Server(data := Path(scratch, "data"), built_in_studies=False) as server:
            log_in(page := launch(playwright).new_page(), server.url)
            page.goto(f"{server.url}/admin/new")
            page.set_input_files("[name=file]", archive)
            with peak_mb(server.process.pid) as peak:
                start = time.perf_counter()
                page.click("text=Create from the file", timeout=0)
                page.wait_for_url("**/studies/photos**", timeout=0)
                wait_until_built(data)
                took_s = time.perf_counter() - start
    size = f"a zip of {count:,} JPEGs of 500 × 375"
    return Row("Import and build", "Page", size, duration(took_s), peak[0])


def run() -> Iterator[Row]:
    yield from map(_through_page, (50, 500))  # A page takes 64 MB.
    for label, (count, size, orientation) in SETS.items():
        with TemporaryDirectory() as scratch:
            photos, data = Path(scratch, "photos"), Path(scratch, "data")
            write_photographs(photos, count, size, orientation)
            before_s, start = pillow_s(photos), time.perf_counter()
            row = command("Import and build", label, "study", "add", photos, "--data", data)
            import_s = time.perf_counter() - start
            floor_s = (before_s + pillow_s(photos)) / 2
            ratio = import_s / floor_s
            against = f"{ratio:.2f} times Pillow's decoding and PNG encoding ({duration(floor_s)})"
            yield replace(row, comparison=against)
