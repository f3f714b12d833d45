"""The experimenter's pages in Chromium, exports and analyses, for small and huge studies."""

import json
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page, sync_playwright
from scipy.special import expit

from benchmarks.harness import Row, allocated_mb, duration, median_s, peer_python
from benchmarks.processes import add_simulated, command, peak_mb
from benchmarks.saves import STUDY, wait_until_built
from tests.support.browser import launch, log_in
from tests.support.postgres import Postgres
from tests.support.server import Server
from tests.support.subjects import HttpClient, Subject
from visavis.analysis.psychometric_fits import fit_psychometric
from visavis_stimuli.alignments.arrays import make_array
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.paradigm import PARADIGM
from visavis_stimuli.png import encode_png

OTHER_PAGES = ("", "/subjects", "/trials", "/trials/1/20", "/data", "/recruitment", "/settings")


def run() -> Iterator[Row]:
    yield _psychometric()
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder, page = Path(scratch), launch(playwright).new_page()
        data, subjects = folder / "data", 0
        with Server(data):
            wait_until_built(data)
        for total in (100, 1000, 10_000):
            simulating = add_simulated(data, STUDY, total - subjects)
            subjects = total
            # A new server each time, so that no page is served from what an earlier one cached.
            with Server(data) as server:
                page.context.clear_cookies()
                log_in(page, server.url)
                yield from _pages(page, server, f"{total:,} subjects")
                if total == 10_000:
                    yield _saves_meanwhile(page, server, data)
            if total > 100:
                yield simulating
                yield from _commands(folder, total)
        add_simulated(data, "interaction", 100)
        with Server(data) as server:
            page.context.clear_cookies()
            log_in(page, server.url)
            yield from _tools(page, server)
            yield from _priors(page, server, folder)
            yield _power(page, server)  # Last, since it keeps both cores busy.


def _psychometric() -> Row:
    rng = np.random.default_rng()
    x = np.sort(rng.uniform(-9, 4, 63))
    hits, counts = rng.binomial(2, 0.03 + 0.95 * expit(-x)), np.full(63, 2.0)
    peer = [
        peer_python("psignifit", "psignifit==4.3"),
        Path(__file__).with_name("psignifit_peer.py"),
    ]
    data = json.dumps(np.transpose([x, hits, counts]).tolist())
    peer_s = float(subprocess.check_output(peer, input=data, text=True, stderr=subprocess.DEVNULL))

    def fit() -> None:
        fit_psychometric(np.zeros(63, np.intp), x, hits, counts, np.array([1 / 31]))

    ours_s = median_s(fit)
    against = (
        f"{peer_s / ours_s:.0f} times as fast as psignifit ({duration(peer_s)}), "
        "whose posterior is larger"
    )
    return Row(
        "Psychometric fit and interval",
        "Python",
        "126 trials",
        duration(ours_s),
        allocated_mb(fit),
        against,
    )


def load_s(page: Page, url: str) -> float:
    """Until the load event, which waits for the figures."""
    assert page.goto(url, timeout=120_000).ok
    return _loaded_s(page)


def _loaded_s(page: Page) -> float:
    return page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart") / 1000


def _pages(page: Page, server: Server, size: str) -> Iterator[Row]:
    study = f"{server.url}/admin/studies/{STUDY}"
    time.sleep(2)  # Nobody clicks the instant that they have logged in.
    for name, tabs in (
        ("Results", ["/results"]),
        ("Agreement", ["/agreement"]),
        ("Slowest other page", OTHER_PAGES),
    ):
        with peak_mb(server.process.pid, 0.1) as peak:
            start = time.perf_counter()
            first_s, again_s = (
                max(load_s(page, f"{study}{tab}?who=simulated") for tab in tabs) for _ in range(2)
            )
        yield Row(name, "Page", size, f"{duration(first_s)}, then {duration(again_s)}", peak[0])
        if name == "Results":
            with peak_mb(server.process.pid, 0.1) as peak:
                page.wait_for_selector("[data-later]", state="detached", timeout=0, strict=False)
                tested_s = time.perf_counter() - start
            yield Row("Results, with its claims tested", "Page", size, duration(tested_s), peak[0])
    page.goto("about:blank")
    client = HttpClient(server.url)
    cookie = {"Cookie": f"visavis={page.context.cookies()[0]['value']}"}
    with peak_mb(server.process.pid, 0.1) as peak:
        start = time.perf_counter()
        reply = client.open(f"/admin/studies/{STUDY}/data/csv?simulated=1", headers=cookie)
        elapsed_s = time.perf_counter() - start
    yield Row(
        "CSV download",
        "HTTP",
        f"{size}, {len(reply.data) / 1e6:.0f} MB",
        duration(elapsed_s),
        peak[0],
    )


def _saves_meanwhile(page: Page, server: Server, data: Path) -> Row:
    add_simulated(data, STUDY, 1)  # So that everything is computed afresh.
    waits_s, stopping = [], threading.Event()

    def save() -> None:
        while not stopping.is_set():
            subject = Subject(HttpClient(server.url), "alignments-100").start()
            while subject.stored < 141 and not stopping.wait(0.02):
                start = time.perf_counter()
                subject.answer()
                waits_s.append(time.perf_counter() - start)

    saver = threading.Thread(target=save)
    saver.start()
    for tab in ("/results", "/agreement", *OTHER_PAGES):
        load_s(page, f"{server.url}/admin/studies/{STUDY}{tab}?who=simulated")
    stopping.set()
    saver.join()
    page.goto("about:blank")
    result = f"p99 {duration(np.quantile(waits_s, 0.99))}, longest {duration(max(waits_s))}"
    return Row("Saves while those pages are made", "HTTP", "10,000 subjects", result)


def _commands(folder: Path, subjects: int) -> Iterator[Row]:
    size, lab = f"{subjects:,} subjects", ("--data", folder / "data")
    for name in (
        "csv",
        "bids",
        "report",
        "preregistration",
        *(["xlsx"] if subjects <= 1000 else []),
    ):
        out = folder / f"{subjects}.{name}"
        yield command(
            f"`export` {name}",
            size,
            "export",
            STUDY,
            "--simulated",
            "--format",
            name,
            "--out",
            out,
            *lab,
        )
    yield command("`analyze`", size, "analyze", folder / f"{subjects}.csv", "--who", "simulated")
    yield command("`backup`", size, "backup", folder / f"{subjects}.backup", *lab)
    yield command(
        "`restore`",
        size,
        "restore",
        folder / f"{subjects}.backup",
        "--data",
        folder / f"copy{subjects}",
    )
    postgres = Postgres()
    try:
        restoring = ("restore", folder / f"{subjects}.backup", "--data", folder / "postgres")
        url = postgres.new_database()
        yield command("`restore` into Postgres", size, *restoring, database_url=url)
    finally:
        postgres.remove()


def _tools(page: Page, server: Server) -> Iterator[Row]:
    def request_s(url_end: str) -> float:
        entries = "performance.getEntriesByType('resource')"
        return (
            page.evaluate(f"{entries}.find((each) => each.name.includes('{url_end}')).duration")
            / 1000
        )

    for preset in ("alignments-200", "alignments-600", "interaction-contrast"):
        page.goto(f"{server.url}/admin/new?preset={preset}")
        page.wait_for_selector("#preview figure")
        yield Row("Study preview", "Page", preset, duration(request_s("/preview")))
    page.goto(f"{server.url}/demon")
    page.wait_for_selector("#map:not(:empty)")
    yield Row("Demon, one move of a slider", "Page", "binned", duration(request_s("/api/demon")))
    geometry = make_array(AlignmentDesign(), 7, 15, 0, np.random.default_rng())
    for size_px in (512, 1620):
        page.goto(f"{server.url}/admin/detector")
        png = encode_png(PARADIGM.draw(geometry, size_px))
        page.set_input_files(
            "[name=file]", {"name": "a.png", "mimeType": "image/png", "buffer": png}
        )
        with page.expect_navigation():
            page.click("main button")
        yield Row(
            "Detector upload", "Page", f"{size_px} × {size_px} PNG", duration(_loaded_s(page))
        )


def _priors(page: Page, server: Server, folder: Path) -> Iterator[Row]:
    url, size = (
        f"{server.url}/admin/studies/interaction/results?who=simulated",
        "100 subjects, interaction",
    )
    with peak_mb(server.process.pid) as peak:
        start = time.perf_counter()
        page.goto(url)
        page.wait_for_selector("#table-priors", timeout=600_000)
        fitting_s = time.perf_counter() - start
    yield Row("Fitting, behind a progress bar", "Page", size, duration(fitting_s), peak[0])
    page.goto("about:blank")
    server.kill()
    page.goto(f"{server.start().url}/admin")
    time.sleep(2)
    first_s, again_s = (load_s(page, url) for _ in range(2))
    yield Row("Results once fitted", "Page", size, f"{duration(first_s)}, then {duration(again_s)}")
    table = folder / "interaction.csv"
    command(
        "", "", "export", "interaction", "--simulated", "--out", table, "--data", folder / "data"
    )
    yield command("`fit`, with intervals", size, "fit", "interaction", table)


def _power(page: Page, server: Server) -> Row:
    page.goto(f"{server.url}/admin/new?preset={STUDY}")
    page.wait_for_selector("#preview figure")
    start = time.perf_counter()
    page.click("#power [type=submit]")
    page.wait_for_selector("[data-power-result] tbody tr", timeout=0)
    return Row("Power, first answer", "Page", STUDY, duration(time.perf_counter() - start))
