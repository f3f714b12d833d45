"""The pages that compare 25 models with 1,000 subjects, in Chromium."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import sync_playwright

import visavis
from benchmarks.harness import Row, duration
from benchmarks.processes import add_simulated, peak_mb
from benchmarks.results import load_s
from benchmarks.saves import STUDY, wait_until_built
from tests.support.browser import launch, log_in
from tests.support.server import Server

MODELS, SUBJECTS = 25, 1000


def run() -> Iterator[Row]:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        data, page = Path(scratch) / "data", launch(playwright).new_page()
        with Server(data):
            wait_until_built(data)
        add_simulated(data, STUDY, SUBJECTS)
        add_models(data)
        for tab in ("models", "results", "agreement", "trials"):
            # A new server each time, so that no page is served from what an earlier one cached.
            with Server(data) as server:
                page.context.clear_cookies()
                log_in(page, server.url)
                time.sleep(2)  # Nobody clicks the instant that they have logged in.
                url = f"{server.url}/admin/studies/{STUDY}/{tab}?who=simulated"
                with peak_mb(server.process.pid) as peak:
                    before_s = _cpu_s(server)
                    first_s = load_s(page, url)
                    cpu_s = _cpu_s(server) - before_s
                    again_s = load_s(page, url)
                page.goto("about:blank")
            result = f"{duration(first_s)} ({duration(cpu_s)} of CPU), then {duration(again_s)}"
            size = f"{MODELS} models, {SUBJECTS:,} subjects"
            yield Row(tab.capitalize(), "Page", size, result, peak[0])


def add_models(data: Path) -> None:
    """Beside the built-in one: the detector with more and more noise."""
    with visavis.open_lab(data) as lab:
        study = lab.study(STUDY)
        for sd_deg in range(1, MODELS):
            study.observe(
                "noisy", f"noisy-{sd_deg}", parameters={"noise_sd_deg": sd_deg}, progress=False
            )


def _cpu_s(server: Server) -> float:
    """Of the server and its worker."""
    first = psutil.Process(server.process.pid)
    return sum(sum(each.cpu_times()[:2]) for each in (first, *first.children(recursive=True)))
