"""How long a save waits beside heavy work, and what that work costs the process that stores it."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Row, duration
from benchmarks.processes import add_simulated
from tests.support.experimenters import Experimenter
from tests.support.labs import form_of
from tests.support.programs import eventually
from tests.support.server import Server
from tests.support.subjects import HttpClient, Subject
from visavis.sessions.pictures import size_steps_px
from visavis.studies.definition import Definition
from visavis_stimuli.png import encode_png

SAVE_EVERY_S = 0.02
CROWD = 150
SIMULATED = 2000
ORDINARY = Definition(name="ordinary", title="Ordinary", paradigm="alignments", design={})


def large(name: str, trials: int) -> Definition:
    """With the heaviest stimuli that alignments can have."""
    design = {
        **{"elements": 2000, "frequency": 0.25, "presentation_ms": 200, "mask_ms": 200},
        **{"lengths": [6], "jitters_deg": [9], "repeats": [trials], "training_runs": []},
    }
    return Definition(name=name, title=name, paradigm="alignments", design=design)


class Designer(Experimenter):
    def __init__(self, server: Server, data: Path) -> None:
        super().__init__(server.url)
        self._data = data

    def build(self, definition: Definition) -> None:
        self.upload("/admin/import", "study.toml", definition.to_toml().encode())
        self.wait_for(f"SELECT built FROM studies WHERE name = '{definition.name}'")

    def redesign(self, old: Definition, new: Definition) -> None:
        page = f"/admin/studies/{old.name}/settings"
        self.post(page, **form_of(new, seen=self.hidden_field(page, "seen")))

    def wait_for(self, query: str) -> None:
        with closing(sqlite3.connect(self._data / "visavis.db")) as database:
            eventually(lambda: database.execute(query).fetchall() == [(1,)], 600)


def beside_saves(server: Server, what: str, work: Callable[[], object]) -> Row:
    waits_s, peak_mb, stopping = [], [0.0], threading.Event()
    # Enrolled beforehand, with trials enough for five minutes.
    subjects = [Subject(HttpClient(server.url), ORDINARY.name).start() for _ in range(80)]
    saving = server.saving_process()

    def save() -> None:
        for subject in (each for each in subjects for _ in range(ORDINARY.experiment.trial_count)):
            if stopping.wait(SAVE_EVERY_S):
                return
            if not subject.stored:
                subject.client = HttpClient(server.url)
            start = time.perf_counter()
            subject.answer()
            waits_s.append(time.perf_counter() - start)
            peak_mb[0] = max(peak_mb[0], saving.memory_info().rss / 1e6)

    with ThreadPoolExecutor(1) as pool:
        saver, start = pool.submit(save), time.perf_counter()
        try:
            work()
        finally:
            took_s = time.perf_counter() - start
            stopping.set()
        saver.result()
    waits = f"p99 {duration(np.quantile(waits_s, 0.99))}, longest {duration(max(waits_s))}"
    return Row("Saves beside", "HTTP", f"{what} ({duration(took_s)})", waits, peak_mb[0])


def at_once(work: Callable[[object], object], each: Sequence[object]) -> None:
    with ThreadPoolExecutor(len(each)) as pool:
        list(pool.map(work, each))


def run(trials: int = 1000) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        data = Path(scratch) / "data"
        with Server(data, built_in_studies=False) as server:
            user = Designer(server, data)
            user.build(ORDINARY)
            user.post(f"/admin/studies/{ORDINARY.name}/status", status="open")
            yield beside_saves(server, "nothing", lambda: time.sleep(5))
            yield from _building(server, user, trials)
            yield from _drawing(server)
            yield from _reading(server, user, data)
            yield from _uploading(server, user)


def _building(server: Server, user: Designer, trials: int) -> Iterator[Row]:
    first, small = large("first", trials), large("small", 10)
    small_s = []

    def build_two() -> None:
        user.upload("/admin/import", "study.toml", first.to_toml().encode())
        time.sleep(2)
        start = time.perf_counter()
        user.build(small)
        small_s.append(time.perf_counter() - start)
        user.wait_for("SELECT built FROM studies WHERE name = 'first'")

    def redesign() -> None:
        user.redesign(first, large("first", 10))
        user.wait_for("SELECT count(*) = 141 + 10 + 10 FROM stimuli")

    def delete() -> None:
        user.post("/admin/studies/second/delete")
        user.wait_for("SELECT count(*) = 3 FROM studies")

    size = f"{trials:,} stimuli of 2,000 elements"
    yield beside_saves(server, f"a build of {size}", build_two)
    yield Row("A build of 10 of them", "HTTP", "begun during that one", duration(small_s[0]))
    yield beside_saves(server, "a new design for that study", redesign)
    user.build(large("second", trials))
    yield beside_saves(server, "deleting such a study", delete)


def _drawing(server: Server) -> Iterator[Row]:
    crowd = [Subject(HttpClient(server.url), ORDINARY.name).start() for _ in range(CROWD)]

    def look(at: int) -> None:
        size_px = size_steps_px(496)[-1 - at % 100]
        for trial in (1 + at % 50, 51 + at % 50):
            assert crowd[at].call(f"image/{trial}/{size_px}").status_code == 200

    what = f"{CROWD} subjects who each ask for two undrawn pictures at once"
    yield beside_saves(server, what, lambda: at_once(look, range(CROWD)))


def _reading(server: Server, user: Designer, data: Path) -> Iterator[Row]:
    add_simulated(data, ORDINARY.name, SIMULATED)
    study = f"/admin/studies/{ORDINARY.name}"
    downloads = [f"{study}/data/{name}?simulated=1" for name in ("csv", "bids", "report")]
    pages = [
        f"{study}/{page}?who=simulated" for page in ("results", "figures/curves.svg", "agreement")
    ]
    of = f"of {SIMULATED:,} subjects"
    yield beside_saves(server, f"three downloads {of}", lambda: at_once(user.get, downloads))
    yield beside_saves(server, f"the results pages {of}", lambda: [*map(user.get, pages)])


def _uploading(server: Server, user: Designer) -> Iterator[Row]:
    experiment = ORDINARY.experiment
    _, stimulus = next(experiment.sequence(0, 1))
    png = encode_png(experiment.draw(stimulus.geometry, "image", 4096))

    def upload(_: int) -> None:
        user.upload("/admin/detector", "display.png", png)

    what = "four detector uploads of 4096 × 4096 pixels"
    yield beside_saves(server, what, lambda: at_once(upload, range(4)))
