import numpy as np
import pytest

from tests.support.browser import (
    CONTINUE,
    answer,
    click_image,
    finish,
    go_on_to,
    launch,
    pixels,
    screen_of,
    wait_for,
)
from tests.support.labs import SMALL_TRIALS, add_study, column, geometry_of, stored_rows
from tests.support.programs import eventually
from visavis.sessions.records import list_sessions
from visavis.studies.records import find_study

# A driven Chromium never hides a page, so it is told that it is hidden. Firefox hides for real.
SET_HIDDEN = """(hidden) => {
    const value = hidden ? "hidden" : "visible";
    Object.defineProperty(document, "visibilityState", {value, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
    if (hidden) dispatchEvent(new Event("blur"));
}"""


def equation_1(geometry, size_px):
    axis = (np.arange(size_px) + 0.5) * 496 / size_px - 0.5
    frequency, total = geometry["frequency"], np.zeros((size_px, size_px))
    for x, y, theta in zip(
        geometry["x"], geometry["y"], np.radians(geometry["theta_deg"]), strict=True
    ):
        near = np.ix_(abs(axis - y) < 25, abs(axis - x) < 25)
        dy, dx = axis[near[0]] - y, axis[near[1]] - x
        carrier = np.cos(2 * np.pi * frequency * (dy * np.cos(theta) - dx * np.sin(theta)))
        total[near] += np.exp(-8 * frequency**2 * (dx**2 + dy**2)) * carrier
    return np.clip(127.5 * (1 + total), 0, 255)


def assert_screen_is_equation_1(lab, page, trial, size_px):
    screen = pixels(page.screenshot())
    ratio, box = page.evaluate("devicePixelRatio"), page.locator("#stimulus").bounding_box()
    image = np.s_[round(box["y"] * ratio) :, round(box["x"] * ratio) :]
    shown = screen[image][:size_px, :size_px]
    geometry = geometry_of(lab, list_sessions(lab, find_study(lab, "small"))[0].sequence_id, trial)
    assert np.abs(shown - equation_1(geometry, size_px)[..., None]).max() <= 1
    shown[:] = 128
    assert (screen[:-1, :-1] == 128).all()


@pytest.mark.parametrize("ratio", [1, 1.25, 1.5, 2])
@pytest.mark.parametrize("scaling", ["emulated", "by the system"])
def test_each_device_pixel_is_equation_1_and_clicks_land(
    lab, playwright, new_page, link, ratio, scaling
):
    if scaling == "emulated":
        page = new_page(device_scale_factor=ratio, viewport={"width": 1365, "height": 767})
    else:
        browser = launch(
            playwright,
            f"--force-device-scale-factor={ratio}",
            "--screen-info={2701x1603}",
            "--window-size=1200,800",
        )
        page = browser.new_page(no_viewport=True)
    page.goto(link)
    go_on_to(page, "stimulus")
    assert_screen_is_equation_1(lab, page, 1, int(496 * ratio))
    click_image(page, 30.25, 470.75)
    (row,) = eventually(lambda: page.wait_for_timeout(20) or stored_rows(lab))
    assert [
        float(row[name]) for name in ("x", "y", "pixel_ratio", "image_px", "shown_px")
    ] == pytest.approx([30.25, 470.75, ratio, 496 * ratio, 496 * ratio], abs=0.1)
    if scaling != "emulated":
        browser.close()


def test_zooming_and_scrolling_in_mid_block_move_nothing(lab, page, link):
    page.goto(link)
    go_on_to(page, "stimulus")
    zoomed = {"width": 1092, "height": 614, "deviceScaleFactor": 1.25, "mobile": False}
    page.context.new_cdp_session(page).send("Emulation.setDeviceMetricsOverride", zoomed)
    page.mouse.wheel(0, 300)
    eventually(lambda: page.locator("#stimulus").bounding_box()["width"] < 400)
    click_image(page, 400, 100)
    finish(page)
    row = stored_rows(lab)[0]
    assert [
        float(row[name]) for name in ("x", "y", "pixel_ratio", "shown_px", "viewport_width")
    ] == pytest.approx([400, 100, 1.25, 496, 1092], abs=0.5)
    assert int(row["resizes"]) >= 1


def test_dark_mode_and_forced_colours_leave_one_grey(lab, new_page, link):
    page = new_page(color_scheme="dark", forced_colors="active")
    page.goto(link)
    go_on_to(page, "stimulus")
    assert_screen_is_equation_1(lab, page, 1, 496)
    page.evaluate("window.requestAnimationFrame = () => {}")  # Holds the gap for the camera.
    click_image(page)
    assert (screen_of(page), np.unique(pixels(page.screenshot())).tolist()) == ("gap", [128])


def test_no_answer_is_given_by_accident(lab, server, page):
    add_study(lab, design={"training_runs": [], "blocks": 1, "gap_ms": 500})
    page.goto(f"{server.url}/s/small")
    wait_for(page, "consent")
    page.dblclick(CONTINUE)
    wait_for(page, "instructions")
    page.keyboard.press("Enter")
    page.locator(CONTINUE).hover()
    page.mouse.down(click_count=2)  # The second half of a slow double click.
    page.mouse.up(click_count=2)
    assert screen_of(page) == "instructions"
    page.dblclick(CONTINUE)

    wait_for(page, "stimulus")
    click_image(page, 1, press=lambda x, y: page.mouse.click(x, y, button="right"))
    page.mouse.click(20, 20)
    page.keyboard.press("Space")
    click_image(page, 10, press=page.mouse.dblclick)
    wait_for(page, "stimulus")
    click_image(page, 20, press=page.mouse.move)
    page.mouse.down()  # Held until the next image is up.
    wait_for(page, "stimulus")
    page.mouse.up()
    click_image(page, 30, press=lambda x, y: (page.mouse.click(x, y), page.mouse.click(x + 5, y)))
    assert finish(page) == 1
    assert column(stored_rows(lab), "x") == [10, 20, 30, 248]


@pytest.mark.parametrize("gap_ms", [500])
def test_one_tap_is_one_answer(lab, new_page, link):
    page = new_page(
        has_touch=True,
        is_mobile=True,
        viewport={"width": 820, "height": 1180},
        device_scale_factor=2,
    )
    page.goto(link)
    taps = 0
    while go_on_to(page, "stimulus", "done") == "stimulus":
        click_image(page, 100, 300, press=page.touchscreen.tap)
        taps += 1
    rows = stored_rows(lab)
    assert column(rows, "input", str) == ["touch"] * taps == ["touch"] * SMALL_TRIALS
    assert column(rows, "y") == pytest.approx([300] * taps, abs=1)


@pytest.mark.parametrize("gap_ms", [500])
def test_hidden_time_is_stored_and_no_image_starts_unseen(lab, page, link):
    page.goto(link)
    go_on_to(page, "stimulus")
    page.evaluate(SET_HIDDEN, True)
    page.wait_for_timeout(2000)
    page.evaluate(SET_HIDDEN, False)
    page.evaluate(
        f"onpointerdown = () => {{ onpointerdown = null; setTimeout({SET_HIDDEN}, 0, true) }}; 0"
    )
    click_image(page)
    page.wait_for_timeout(2000)
    assert screen_of(page) == "gap"
    page.evaluate(SET_HIDDEN, False)
    finish(page)
    first, second, third, *_ = stored_rows(lab)
    assert float(first["rt_ms"]) >= float(first["hidden_ms"]) >= 2000
    assert float(second["gap_hidden_ms"]) > 1000
    assert (first["focus_losses"], second["hidden_ms"], third["gap_hidden_ms"]) == (
        "1",
        "0.0",
        "0.0",
    )


@pytest.mark.parametrize("gap_ms", [500])
def test_a_stalled_page_counts_late_frames(lab, page, link):
    page.goto(link)
    go_on_to(page, "stimulus")
    page.evaluate("""addEventListener("pointerdown", () => setTimeout(() => {
        for (const end = performance.now() + 150; performance.now() < end; );
    }, 200), {once: true})""")
    finish(page)
    assert int(stored_rows(lab)[1]["late_frames"]) >= 1


@pytest.mark.parametrize("refused", [False, True])
def test_full_screen_left_or_refused(lab, page, link, refused):
    if refused:
        page.add_init_script(
            "Element.prototype.requestFullscreen = () => Promise.reject(new TypeError())"
        )
    page.goto(link)
    answer(page, 2)
    page.evaluate("document.fullscreenElement && document.exitFullscreen()")
    page.set_viewport_size({"width": 900, "height": 600})
    finish(page)
    rows = stored_rows(lab)
    assert column(rows, "full_screen") == [not refused] * 2 + [0] * 4
    assert column(rows, "viewport_width") == [1366] * 2 + [900] * 4


def test_plain_http_in_a_lab(lab, page, link):
    page.goto(link)
    assert page.evaluate("crossOriginIsolated")
    page.goto(link.replace("127.0.0.1", "lab.test"))
    assert not page.evaluate("isSecureContext")
    assert (finish(page), len(stored_rows(lab))) == (SMALL_TRIALS, SMALL_TRIALS)


def test_automatic_dark_mode_leaves_a_white_surround_white(lab, server, page):
    add_study(
        lab, paradigm="viewpoint", design={"repeats": 1, "figures": ["A"], "training_runs": []}
    )
    page.emulate_media(color_scheme="dark")
    browser = page.context.new_cdp_session(page)
    browser.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    page.goto(f"{server.url}/s/small")
    go_on_to(page, "choice")
    assert pixels(page.screenshot())[5, 5].tolist() == [255] * 3
    assert not page.evaluate("document.body.translate")

    # Some input methods stamp their keys with 0.
    page.evaluate("Object.defineProperty(KeyboardEvent.prototype, 'timeStamp', {value: 0})")
    page.keyboard.press("ArrowLeft")
    (row,) = eventually(lambda: page.wait_for_timeout(20) or stored_rows(lab))
    assert float(row["rt_ms"]) > float(row["shown_ms"])
