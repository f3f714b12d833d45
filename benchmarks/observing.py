"""What it costs to run a model, beyond the model itself, and to add a table of answers."""

import io
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.harness import Row, duration
from benchmarks.processes import command
from visavis.api.labs import OpenLab
from visavis.jobs.running import work_off
from visavis.lab import Lab
from visavis.observers.showings import showings_of
from visavis.opening import open_lab
from visavis.sessions.pictures import stored_png
from visavis.settings import load_settings
from visavis.studies.definition import from_preset
from visavis.studies.lifecycle import create_study
from visavis.studies.records import find_study

PRESETS = ("alignments-600", "field-1993")
TABLE_MODELS = 25


def _times_s(work: Callable[[], object]) -> tuple[float, float]:
    """By the clock, and of the processor."""
    clock, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - clock, time.process_time() - processor


def _rows(lab: Lab, preset: str, folder: Path) -> Iterator[Row]:
    create_study(lab, from_preset(preset).model_copy(update={"seed": 1}))
    work_off(lab)
    stored, study = find_study(lab, preset), OpenLab(lab).study(preset)
    showings, choices = showings_of(lab, stored), stored.task.choices
    count, reply = len(showings), dict.fromkeys(choices, 0.5) or (1.0, 1.0)
    inside_s = []

    def looks(trial: object) -> object:
        start = time.process_time()
        assert trial.images
        inside_s.append(time.process_time() - start)
        return reply

    def each_s(model: Callable[[object], object]) -> tuple[float, float]:
        runs = [
            _times_s(lambda: study.observe(model, "timed", replace=True, progress=False))
            for _ in range(5)
        ]
        return tuple(np.median(runs, axis=0) / count)

    clock_s, processor_s = each_s(lambda trial: reply)
    size = f"{preset}, {count:,} trials"
    result = f"{duration(clock_s)} a trial ({duration(processor_s)} of CPU)"
    yield Row("Run a function that answers at once", "Python", size, result, None, "target 1 ms")
    each_s(looks)
    pngs = [stored_png(lab, each.stimulus_id, "image") for each in showings]
    decoding_s = (
        _times_s(lambda: [np.array(Image.open(io.BytesIO(png))) for png in pngs])[1] / count
    )
    pictures = len(stored.task.pictures) - ("mask" in stored.task.pictures)
    fetching_s = np.median(inside_s) / pictures
    against = f"{fetching_s / decoding_s:.2g} × Pillow's decoding ({duration(decoding_s)})"
    yield Row("Give a function an image (CPU)", "Python", size, duration(fetching_s), None, against)

    header, cells = ("response", choices[0]) if choices else ("x,y", "1,1")
    lines = [f"m{at},{each.name},{cells}" for at in range(TABLE_MODELS) for each in showings]
    (path := folder / "answers.csv").write_text("\n".join([f"subject,stimulus,{header}", *lines]))
    clock_s, _ = _times_s(lambda: study.observe(path))
    yield Row(f"Add a table of {TABLE_MODELS} models", "Python", size, duration(clock_s))

    (model := folder / "model.py").write_text(f"def at_once(trial): return {reply!r}")
    path.write_text(path.read_text().replace("\nm", "\nother"))  # The same would be passed over.
    for feature, source in (("a function", f"{model}:at_once"), (f"{TABLE_MODELS} models", path)):
        arguments = ("observe", preset, source, "--data", folder)
        yield command(f"`observe`, {feature}", size, *arguments)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
        lab = open_lab(load_settings(Path(folder), built_in_studies=False))
        rows = [row for each in PRESETS for row in _rows(lab, each, Path(folder))]
        lab.close()
    yield from rows
