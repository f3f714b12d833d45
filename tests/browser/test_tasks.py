"""The one runner plays every kind of task."""

import numpy as np
import pytest

from tests.support.browser import CONTINUE, go_on_to, pixels, screen_of, wait_for
from tests.support.labs import add_discs, column, stored_rows
from tests.support.programs import eventually
from visavis.tabular.writing import unguard

pytestmark = pytest.mark.usefixtures("discs")
WATCH_SCREENS = """() => {
    window.screens = [];
    new MutationObserver(() => {
        const screen = document.body.dataset.screen;
        if (screen !== screens.at(-1)) screens.push(screen);
    }).observe(document.body, {attributeFilter: ["data-screen"]});
}"""


@pytest.fixture
def start(lab, server, page):
    def at_instructions(**design):
        add_discs(lab, **design)
        page.goto(f"{server.url}/s/small")
        go_on_to(page, "instructions")
        page.evaluate(WATCH_SCREENS)

    return at_instructions


def durations_ms(row):
    return [float(each) for each in row["durations_ms"].split("|")]


@pytest.mark.parametrize(
    ("design", "keys", "responses"),
    [
        ({"task": "yes/no"}, ["ArrowLeft", "ArrowRight", "1", "2"], ["yes", "no"] * 2),
        ({"task": "intervals", "image_ms": [50]}, ["2", "ArrowLeft"] * 2, ["second", "first"] * 2),
        ({"task": "places", "count": 3}, [*"1232"], ["left", "middle", "right", "middle"]),
        ({"task": "labels", "count": 20}, [*"atBj"], ["=1+1", "kind 20", "kind 2", "kind 10"]),
    ],
    ids=["yes-no", "intervals", "places", "labels"],
)
def test_keys_answer_through_an_outage_and_a_reload(lab, page, start, design, keys, responses):
    start(**design)
    page.route("**/api/answers", lambda route: route.abort())
    for at, key in enumerate(keys):
        go_on_to(page, "choice")
        if at == 2:
            page.reload()
            page.unroute("**/api/answers")
            go_on_to(page, "choice")
        page.keyboard.press("z")
        page.keyboard.press(key)
    wait_for(page, "done")
    rows = stored_rows(lab)
    assert column(rows, "response", unguard) == responses
    assert column(rows, "correct") == [row["response"] == row["answer"] for row in rows]
    assert column(rows, "showings") == [1, 1, 2, 1]


def test_pictures_side_by_side_are_pixel_for_pixel_and_take_clicks(lab, server, new_page):
    study = add_discs(lab, task="places", count=4)
    page = new_page(device_scale_factor=1.25)
    page.goto(f"{server.url}/s/small")
    go_on_to(page, "choice")
    screen = pixels(page.screenshot())
    _, stimulus = next(study.experiment.sequence(study.seed, 1))
    for name, image in zip(study.task.pictures, page.locator("#frame img").all(), strict=True):
        left, top = (round(1.25 * image.bounding_box()[axis]) for axis in "xy")
        drawn = study.experiment.draw(stimulus.geometry, name, 320)
        assert (screen[top : top + 200, left : left + 320] == drawn).all()
    y, x = np.argwhere(screen[..., 1] == 0)[screen[screen[..., 1] == 0][:, 0] > 200].mean(axis=0)
    page.mouse.click(x / 1.25, y / 1.25)
    wait_for(page, "choice")
    page.click('[data-choice="3"]')
    eventually(lambda: page.wait_for_timeout(20) or len(stored_rows(lab)) == 2)
    first, second = stored_rows(lab)
    assert (first["correct"], second["response"], first["shown_px"]) == ("1", "3", "320.0")


def test_two_masked_intervals_last_as_each_trial_says(lab, page, start):
    start(task="intervals", image_ms=[100, 400], mask_ms=200, repeats=2)
    for _ in range(8):
        go_on_to(page, "choice")
        page.keyboard.press("1")
    wait_for(page, "done")
    one_trial = ["gap", "fixation", "image", "mask", "gap", "image", "mask", "choice"]
    assert " ".join(one_trial * 2) in " ".join(page.evaluate("screens"))
    errors_ms = [
        np.subtract(durations_ms(row), [100, 100, ms, 200, 100, ms, 200])
        for row in stored_rows(lab)
        for ms in [int(row["image_ms"])]
    ]
    assert np.abs(errors_ms).min(axis=0).max() < 9 and np.median(np.abs(errors_ms)) < 17


def test_an_answer_during_the_picture_ends_it_and_a_late_one_is_a_miss(lab, page, start):
    start(image_ms=[5000], mask_ms=500, answer_during=True, deadline_ms=2500, confidence_levels=4)
    go_on_to(page, "choice")
    assert page.is_visible("img#stimulus")
    page.dblclick("[data-choice=no]")
    wait_for(page, "rating")
    page.keyboard.press("5")
    page.keyboard.press("3")
    eventually(lambda: page.wait_for_timeout(50) or len(stored_rows(lab)) >= 2)
    answered, missed, *_ = stored_rows(lab)
    assert (answered["response"], answered["confidence"]) == ("no", "3")
    assert durations_ms(answered)[2] < 3000 and durations_ms(answered)[3] == 0
    assert [missed[name] for name in ("timed_out", "response", "rt_ms")] == ["1", "", ""]


def test_feedback_on_each_trial_waits_for_the_server(lab, page, start):
    start(feedback="after every trial", repeats=1)
    page.route("**/api/answers", lambda route: route.abort())
    go_on_to(page, "choice")
    page.keyboard.press("1")
    wait_for(page, "waiting")
    page.unroute("**/api/answers")
    said = []
    for key in ("2", None):
        said.append(page.inner_text(".verdict"))
        if key:
            wait_for(page, "choice")
            page.keyboard.press(key)
    wait_for(page, "done")
    assert said == [
        "Correct"
        if row["correct"] == "1"
        else f"Incorrect\nThe answer: {row['answer'].capitalize()}"
        for row in stored_rows(lab)
    ]


def test_feedback_on_every_run_shows_training_pictures_and_sums_up_blocks(lab, page, start):
    start(task="intervals", image_ms=[50], feedback="after every run", training_runs=[2], repeats=1)
    cards = []
    while (screen := go_on_to(page, "choice", "feedback", "done")) != "done":
        if screen == "feedback":
            cards.append((page.locator("circle.target").count(), page.inner_text("main")))
            page.click(CONTINUE)
        else:
            page.keyboard.press("1")
    right = column(stored_rows(lab), "correct", int)
    assert [rings for rings, _ in cards] == [2, 0] and screen_of(page) == "done"
    assert f"got {sum(right[:2])} of 2" in cards[0][1] and "no feedback" not in cards[0][1]
    assert f"got {sum(right[2:])} of 2" in cards[1][1]
