"""From a zip to a piloted study, in a browser."""

import pytest

from tests.support.browser import finish, go_on_to, log_in, pixels, wait_for
from tests.support.labs import stored_rows
from tests.support.materials import add, encoded, noise, study_file, write, zipped
from tests.support.programs import ROOT

pytestmark = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])


def test_the_example_is_uploaded_previewed_and_piloted(lab, server, page):
    folder = ROOT / "examples/shapes"
    files = {str(each.relative_to(folder)): each.read_bytes() for each in folder.rglob("*.*")}
    log_in(page, server.url)
    page.goto(f"{server.url}/admin/new")
    upload = {"name": "shapes.zip", "mimeType": "application/zip", "buffer": zipped(files)}
    page.set_input_files("[name=file]", upload)
    page.click("text=Create from the file")
    pilot_link = page.get_attribute("a[href*=pilot]", "href")
    page.click("nav >> text=Settings")
    page.wait_for_selector(".storyboard >> text=Mask, 200 ms")
    assert page.inner_text(".storyboard-answer").startswith("Which shape?")
    assert page.locator(".gallery figcaption").all_inner_texts()[3:] == ["10", "20", "40"]
    page.goto(f"{server.url}{pilot_link}")
    for _ in range(4):
        go_on_to(page, "choice")
        page.click('[data-choice="square"]')
    wait_for(page, "choice")
    rows = stored_rows(lab, "shapes", "pilot")
    assert [row["phase"] for row in rows] == ["training"] * 3 + ["test"]
    assert all(row["correct"] == str(int("square" in row["stimulus"])) for row in rows)


@pytest.mark.parametrize("pixel_ratio", [1, 2])
def test_a_click_on_an_image_shown_pixel_for_pixel(lab, server, new_page, tmp_path, pixel_ratio):
    trials = b"image,target_x,target_y,target_width,target_height\nwide.png,250,30,20,10"
    files = {"wide.png": encoded(noise(0, (300, 100))), "trials.csv": trials}
    files["study.toml"] = study_file(feedback="after every trial", repeats=2)
    add(lab, write(tmp_path / "own", files))
    page = new_page(device_scale_factor=pixel_ratio)
    page.goto(f"{server.url}/s/own")
    go_on_to(page, "stimulus")
    assert (pixels(page.locator("#stimulus").screenshot()) == noise(0, (300, 100))).all()
    box = page.locator("#stimulus").bounding_box()
    page.mouse.click(box["x"] + 258 / pixel_ratio, box["y"] + 34 / pixel_ratio)
    wait_for(page, "verdict")
    assert page.locator("path.target").count() == 4
    go_on_to(page, "stimulus")
    page.click("#stimulus")
    assert finish(page) == 0
    assert [row["correct"] for row in stored_rows(lab, "own")] == ["1", "0"]
