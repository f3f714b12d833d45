"""Firefox, and WebKitGTK as a stand-in for Safari."""

import os
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains

from tests.support.browser import CONTINUE, PASSED_BY_CONTINUE
from tests.support.labs import add_study, column, stored_rows
from tests.support.programs import eventually, program


def stimuli_in(browser):
    """Presses Continue until the session is done, and yields each image that takes a click."""

    def next_screen():
        screen = browser.execute_script("return document.body.dataset.screen")
        return screen if screen in ("stimulus", "done", "error", *PASSED_BY_CONTINUE) else None

    while (screen := eventually(next_screen)) != "done":
        assert screen != "error", browser.find_element("id", "card").text
        if screen == "stimulus":
            yield browser.find_element("id", "stimulus")
        else:
            browser.find_element("css selector", CONTINUE).click()


def click(browser, image, dx, dy):
    ActionChains(browser, duration=0).move_to_element_with_offset(image, dx, dy).click().perform()


@pytest.mark.long
def test_a_session_in_firefox_with_the_tab_hidden_for_30_seconds(lab, link):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.set_preference("network.dns.forceResolve", "127.0.0.1")  # It reaches no other host.
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as firefox:
        firefox.get(link)
        for at, image in enumerate(stimuli_in(firefox)):
            if at == 2:
                study_tab = firefox.current_window_handle
                firefox.switch_to.new_window("tab")
                ActionChains(firefox).pause(30).perform()
                firefox.switch_to.window(study_tab)
            click(firefox, image, 100, -50)
    rows = stored_rows(lab)
    assert column(rows, "x") + column(rows, "y") == pytest.approx([347.5] * 6 + [197.5] * 6, abs=1)
    assert float(rows[2]["rt_ms"]) >= float(rows[2]["hidden_ms"]) >= 29_000


@contextmanager
def virtual_screen():
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1600x1200x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            yield os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
        finally:
            screen.terminate()


def test_a_session_in_webkit_with_the_page_zoomed_half_way(lab, server):
    add_study(lab, design={"training_runs": [], "blocks": 1}, display={"full_screen": False})
    options = webdriver.WebKitGTKOptions()
    with virtual_screen() as environment:
        service = webdriver.WebKitGTKService(program("WebKitWebDriver"), env=environment)

        def xdotool(*words):
            subprocess.run([program("xdotool"), *map(str, words)], env=environment, check=True)

        with webdriver.WebKitGTK(options, service) as webkit:
            webkit.set_window_size(1200, 900)
            webkit.get(f"{server.url}/s/small")
            for at, _ in enumerate(stimuli_in(webkit)):
                if at == 2:
                    width = webkit.execute_script("return innerWidth")
                    xdotool("mousemove", 600, 450, "key", "ctrl+plus")
                    eventually(lambda old=width: webkit.execute_script("return innerWidth") < old)
                    zoom = width / webkit.execute_script("return innerWidth")
                # The driver's own pointer knows nothing of the zoom.
                xdotool("mousemove", 600, 450, "click", 1)
                eventually(lambda count=at: len(stored_rows(lab)) > count)
    rows = stored_rows(lab)
    assert column(rows, "pixel_ratio") == pytest.approx([1, 1, zoom, zoom], abs=0.01)
    assert column(rows, "shown_px") == pytest.approx([496] * 4, abs=0.1)
    assert column(rows, "x") == pytest.approx(column(rows, "x")[:1] * 4, abs=5)
