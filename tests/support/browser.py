"""Driving the pages as a person would."""

import io
import shutil

import numpy as np
from PIL import Image
from playwright.sync_api import Error

from tests.support.server import PASSWORD

# On a busy machine, a server's first Results page can take over Playwright's 30 s.
PATIENCE_MS = 90_000
ANSWERING = ("stimulus", "choice")
CONTINUE = '[data-action="continue"]'
PASSED_BY_CONTINUE = ("consent", "questionnaire", "instructions", "feedback", "pause", "resume")
STORED = "JSON.stringify([localStorage, sessionStorage])"
# Any other name fails to resolve, so no test can reach another host.
HOST_RULES = "MAP lab.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
NEXT_SCREEN = """([screens, timeoutMs]) => new Promise((resolve) => {
    const screen = () => document.body?.dataset.screen;
    const end = () => { watcher.disconnect(); clearTimeout(timer); resolve(screen()); };
    const look = () => screens.includes(screen()) && end();
    const watcher = new MutationObserver(look), timer = setTimeout(end, timeoutMs);
    watcher.observe(document, {subtree: true, childList: true, attributeFilter: ["data-screen"]});
    look();
})"""


def launch(playwright, *arguments, shell=False):
    """The headless shell is Chromium's engine without its window, at a third of the work."""
    names = ["chromium-headless-shell"] * shell + ["chromium", "chromium-browser"]
    path = next(filter(None, map(shutil.which, names)), None)
    return playwright.chromium.launch(
        executable_path=path, args=[f"--host-resolver-rules={HOST_RULES}", *arguments]
    )


def wait_for(page, *screens, timeout_ms=PATIENCE_MS):
    """Returns the first of the screens to show. Playwright's own waits poll, ever more slowly."""
    while True:
        try:
            screen = page.evaluate(NEXT_SCREEN, [screens, timeout_ms])
        except Error as error:
            if "context was destroyed" not in error.message:  # By a navigation.
                raise
        else:
            assert screen in screens, f"waited in vain for {screens}; the screen is {screen}"
            return screen


def screen_of(page):
    return page.get_attribute("body", "data-screen")


def go_on_to(page, *screens):
    """Presses Continue until one of the screens shows."""
    while (screen := wait_for(page, *screens, *PASSED_BY_CONTINUE, "error")) not in screens:
        assert screen != "error", page.inner_text("main")
        page.click(CONTINUE)
    return screen


def code_on(page):
    """The private code, from the next screen that has it."""
    go_on_to(page, "questionnaire", "card", "too-small", "instructions", "done", "screened-out")
    return page.inner_text("#private-code").replace("-", "")


def click_image(page, x=248.0, y=248.0, press=None):
    """At a place in the native image."""
    box = page.locator("#stimulus").bounding_box()
    scale = box["width"] / 496
    (press or page.mouse.click)(box["x"] + (x + 0.5) * scale, box["y"] + (y + 0.5) * scale)


def answer(page, count=1):
    for _ in range(count):
        if go_on_to(page, *ANSWERING) == "choice":
            page.keyboard.press("ArrowLeft")
        else:
            click_image(page)


def finish(page):
    """Returns how many answers it took."""
    answers = 0
    while go_on_to(page, *ANSWERING, "done") != "done":
        answer(page)
        answers += 1
    return answers


def log_in(page, url):
    page.goto(f"{url}/admin")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_selector("#studies")


def download(page, link):
    with page.expect_download() as started:
        link.click()
    return started.value.path().read_bytes()


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)
