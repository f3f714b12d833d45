"""Recorded reaction times against Chromium's own record, beside jsPsych on the same images."""

import json
import random
import subprocess
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Browser, Page, Route, sync_playwright

from benchmarks.harness import PEERS, Row
from tests.support.browser import go_on_to, launch, wait_for
from tests.support.labs import add_study, column, stored_rows
from tests.support.server import Server
from visavis.opening import open_lab
from visavis.sessions.pictures import stored_png
from visavis.settings import load_settings
from visavis.studies.stimuli import list_sequence_trials

TRIALS = 60
PACKAGES = {
    "jspsych": "8.3.0",
    "@jspsych/plugin-image-button-response": "2.2.0",
    "@jspsych/plugin-preload": "2.1.0",
}
# Both pages are isolated, so both get the fine timers.
ISOLATED = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
}
JSPSYCH_RUN = """(images) => {
    window.experiment = initJsPsych();
    const trial = {type: jsPsychImageButtonResponse, choices: ["Seen"], post_trial_gap: 500};
    experiment.run([
        {type: jsPsychPreload, images, post_trial_gap: 500},
        // Chromium keeps no record of a canvas's paint, so the plugin's image mode is used.
        ...images.map((stimulus) => ({...trial, stimulus, render_on_canvas: false})),
    ]);
}"""


def run() -> Iterator[Row]:
    packages = [f"{name}@{version}" for name, version in PACKAGES.items()]
    subprocess.run(
        ["npm", "install", "--silent", "--prefix", PEERS / "jspsych", *packages], check=True
    )
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        data, browser = Path(scratch) / "data", launch(playwright)
        with (
            closing(open_lab(load_settings(data, built_in_studies=False))) as lab,
            Server(data) as server,
        ):
            study = add_study(
                lab, design={"repeats": [TRIALS // 4], "training_runs": [], "blocks": 1}
            )
            images = [
                stored_png(lab, each.stimulus_id, "image")
                for each in list_sequence_trials(lab, study)
            ]
            for slowdown in (1, 6):
                theirs = _jspsych_errors(_probed_page(browser), server.url, images, slowdown)
                for source in ("presentation", "frame"):
                    record = _take_part(_probed_page(browser), server.url, slowdown, source)
                    rows = stored_rows(lab)[-TRIALS:]
                    assert set(column(rows, "onset_source", str)) == {source}
                    ours = column(rows, "rt_ms") - (record["pointerdown"] - record["presented"])
                    gap_ms = np.abs(np.array(column(rows, "gap_ms")) - 500)
                    ratio = np.abs(ours).mean() / np.abs(theirs).mean()
                    yield Row(
                        f"Reaction-time error, onset from {source}",
                        "Page",
                        f"{TRIALS} trials, "
                        + (f"CPU slowed {slowdown} times" if slowdown > 1 else "idle"),
                        f"{_say(ours)}; gap at most {gap_ms.max():.1f} ms from 500",
                        None,
                        f"{ratio:.2f} of jsPsych's {_say(theirs)}"
                        if source == "frame"
                        else f"Zero by construction; jsPsych's is {_say(theirs)}",
                    )


def _take_part(page: Page, url: str, slowdown: int, source: str) -> dict[str, np.ndarray]:
    if source == "frame":  # As in a browser that does not report presentation times.
        page.add_init_script(
            "Object.defineProperty(PerformanceObserver, 'supportedEntryTypes', {value: []})"
        )
    page.goto(f"{url}/s/small")
    _throttle(page, slowdown)
    go_on_to(page, "gap", "stimulus")
    record = _answer(page, "#stimulus")
    wait_for(page, "done")
    return record


def _say(errors_ms: np.ndarray) -> str:
    spread = f"bias {errors_ms.mean():+.1f}, SD {errors_ms.std():.1f}"
    return f"{np.abs(errors_ms).mean():.1f} ms ({spread})"


def _probed_page(browser: Browser) -> Page:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.add_init_script(path=Path(__file__).with_name("timing_probe.js"))
    return page


def _throttle(page: Page, slowdown: int) -> None:
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": slowdown})


def _answer(page: Page, target: str) -> dict[str, np.ndarray]:
    """The driver keeps out of the page while an image is due."""
    for trial in range(TRIALS):
        page.wait_for_timeout(random.uniform(900, 1100))
        while page.evaluate("record.presented.length") <= trial:
            page.wait_for_timeout(300)
        box = page.locator(target).bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return {name: np.array(times) for name, times in page.evaluate("record").items()}


def _jspsych_errors(page: Page, url: str, images: list[bytes], slowdown: int) -> np.ndarray:
    def serve(route: Route) -> None:
        name = route.request.url.rpartition("/")[2]
        if name.isdigit():
            route.fulfill(body=images[int(name)], content_type="image/png")
        else:
            route.fulfill(
                body="<!doctype html><body></body>", content_type="text/html", headers=ISOLATED
            )

    page.route("**/peer/*", serve)
    page.goto(f"{url}/peer/page")
    modules = PEERS / "jspsych/node_modules"
    page.add_style_tag(path=modules / "jspsych/css/jspsych.css")
    for name in PACKAGES:
        page.add_script_tag(path=modules / name / "dist/index.browser.js")
    _throttle(page, slowdown)
    page.evaluate(JSPSYCH_RUN, [f"{url}/peer/{at}" for at in range(TRIALS)])
    record = _answer(page, ".jspsych-btn")
    rt_ms = json.loads(page.evaluate("JSON.stringify(experiment.data.get().select('rt').values)"))
    # jsPsych takes the click, not the press, so it is held to the click.
    return rt_ms - (record["click"] - record["presented"])
