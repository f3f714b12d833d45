"""What the last release could do, in that release and in this one, by turns."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import Row, duration, median_s, peer_python
from benchmarks.processes import add_simulated, run_s
from benchmarks.results import load_s
from benchmarks.saves import STUDY, wait_until_built
from tests.support.browser import launch, log_in
from tests.support.programs import ROOT
from tests.support.server import VISAVIS, Server
from tests.support.subjects import HttpClient

RELEASE_COMMIT = "0a6878e"
TURNS = 3
_numbers = count()


@dataclass(frozen=True)
class Installation:
    program: str
    folder: Path

    @property
    def data(self) -> Path:
        return self.folder / "data"

    def server(self, data: Path | None = None) -> Server:
        return Server(data or self.data, (self.program, "serve"))

    def new_path(self) -> Path:
        return self.folder / str(next(_numbers))

    def command_s(self, line: str) -> float:
        """{own} is its folder, and {new} a path that is not yet used."""
        words = (each.format(own=self.folder, new=self.new_path()) for each in line.split())
        return run_s(*words, program=self.program, data=self.data)

    def start_s(self, *, is_first: bool) -> float:
        start = time.perf_counter()
        with self.server(self.new_path() if is_first else None):
            return time.perf_counter() - start

    def page_s(self, page: Page, tab: str) -> float:
        with self.server() as server:
            page.context.clear_cookies()
            log_in(page, server.url)
            time.sleep(2)  # Nobody clicks the instant that they have logged in.
            took_s = load_s(page, f"{server.url}/admin/studies/{STUDY}/{tab}?who=simulated")
            page.goto("about:blank")
            return took_s

    def subjects_page_s(self) -> float:
        with self.server() as server:
            return median_s(partial(HttpClient(server.url).open, f"/s/{STUDY}"), 300)


Measure = Callable[[Installation], float]


def run() -> Iterator[Row]:
    source = f"git+{ROOT.as_uri()}@{RELEASE_COMMIT}"
    python = peer_python("release", "--constraint", str(ROOT / "constraints.txt"), source)
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        page = launch(playwright).new_page()
        both = [
            Installation(str(program), Path(scratch, name))
            for name, program in (("own", VISAVIS), ("release", python.with_name("visavis")))
        ]
        for each in both:
            each.folder.mkdir()
            with each.server():
                wait_until_built(each.data)
            add_simulated(each.data, STUDY, 1000, each.program)
            add_simulated(each.data, "interaction", 100, each.program)
            for study in (STUDY, "interaction"):
                each.command_s(f"export {study} --simulated --out {{own}}/{study}.csv")
            each.command_s("backup {own}/backup")
        for feature, interface, size, measure, turns in _measures(page):
            yield _compared(Row(feature, interface, size, ""), both, measure, turns)


def _measures(page: Page) -> Iterator[tuple[str, str, str, Measure, int]]:
    def command(feature: str, size: str, line: str, turns: int = TURNS) -> tuple:
        return feature, "Command", size, partial(Installation.command_s, line=line), turns

    many, export = "1,000 subjects", f"export {STUDY} --simulated --out {{new}} --format"
    for size, is_first in (("first start", True), ("later start", False)):
        yield "`serve`", "Command", size, partial(Installation.start_s, is_first=is_first), TURNS
    yield "A subject's page", "HTTP", STUDY, Installation.subjects_page_s, TURNS
    for tab in ("results", "agreement", "subjects"):
        yield tab.title(), "Page", many, partial(Installation.page_s, page=page, tab=tab), TURNS
    yield command("`--help`", "", "--help")
    yield command("`generate`", STUDY, f"generate {STUDY} --out {{new}}")
    yield command("`detect`", "one table", f"detect {ROOT}/tests/data/detector/n100-easy.csv")
    for name in ("csv", "bids", "report"):
        yield command(f"`export` {name}", many, f"{export} {name}")
    yield command("`export` xlsx", many, f"{export} xlsx", 1)
    yield command("`analyze`", many, f"analyze {{own}}/{STUDY}.csv --who simulated")
    yield command("`fit`", "100 subjects", "fit interaction {own}/interaction.csv", 1)
    yield command("`backup`", many, "backup {new}")
    yield command("`restore`", many, "restore {own}/backup --data {new}")
    yield command("`simulate`", "100 subjects", f"simulate {STUDY} --subjects 100")


def _compared(row: Row, both: list[Installation], measure: Measure, turns: int) -> Row:
    times = [[measure(each) for each in both] for _ in range(turns)]
    own_s, release_s = map(statistics.median, zip(*times, strict=True))
    against = f"{own_s / release_s:.2f} times the release's {duration(release_s)}"
    return Row(row.feature, row.interface, row.size, duration(own_s), None, against)
