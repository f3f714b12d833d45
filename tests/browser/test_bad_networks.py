import json
import time

import pytest

from tests.support.browser import (
    CONTINUE,
    answer,
    click_image,
    finish,
    go_on_to,
    pixels,
    screen_of,
    wait_for,
)
from tests.support.labs import SMALL_TRIALS, add_study, column, stored_rows
from tests.support.programs import eventually

SAVES = "**/api/answers"


def once(page, pattern, handle):
    """Playwright's own `times` ends interception altogether, which frees held requests."""
    waiting = [handle]
    page.route(pattern, lambda route: waiting.pop()(route) if waiting else route.continue_())


def hold(page, pattern):
    """Keeps the next matching request waiting, in the list returned."""
    held = []
    once(page, pattern, held.append)
    return held


def test_no_completion_code_until_a_slow_last_save_is_stored(lab, page, link):
    said = []
    page.on(
        "response",
        lambda reply: (
            said.append(reply) if "/api/" in reply.url and "image" not in reply.url else None
        ),
    )
    page.goto(link)
    answer(page, SMALL_TRIALS - 1)
    go_on_to(page, "stimulus")
    held = hold(page, SAVES)
    answer(page)
    page.wait_for_timeout(10_000)
    assert (screen_of(page), "Sending your answers" in page.inner_text("main")) == ("waiting", True)
    assert "DONE123" not in page.content() + "".join(reply.text() for reply in said)
    held[0].continue_()
    wait_for(page, "done")
    assert ("DONE123" in page.inner_text("main"), len(stored_rows(lab))) == (True, SMALL_TRIALS)


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
@pytest.mark.long
def test_offline_a_lost_reply_and_a_killed_server_lose_nothing(lab, server, page):
    add_study(lab, design={"lengths": [6, 7, 8], "repeats": [21], "training_runs": [], "blocks": 3})
    page.add_init_script("""window.measured = {};
        const store = Storage.prototype.setItem;
        Storage.prototype.setItem = function (key, text) {
            const { trial, rt_ms } = JSON.parse(text) ?? {};
            if (rt_ms) measured[trial] ??= rt_ms;
            store.call(this, key, text);
        };""")
    fetched = set()
    page.on("requestfinished", lambda request: fetched.add(request.url))
    page.goto(f"{server.url}/s/small")
    answer(page, 5)
    eventually(lambda: page.wait_for_timeout(20) or any("/image/30/" in url for url in fetched))
    page.context.set_offline(True)
    answer(page, 20)
    assert len(stored_rows(lab)) <= 5
    page.context.set_offline(False)
    answer(page, 15)
    once(page, SAVES, lambda route: (route.fetch(), route.abort()))
    answer(page, 10)
    server.kill()
    while go_on_to(page, "stimulus", "waiting") == "stimulus":
        answer(page)
    assert "Waiting for the next picture" in page.inner_text("main")
    server.start()
    finish(page)
    rows = stored_rows(lab)
    assert column(rows, "trial") == list(range(1, 127))
    assert column(rows, "rt_ms") == page.evaluate("Object.values(measured)")


def test_unsent_answers_survive_closing_the_tab(lab, page, link):
    page.goto(link)
    answer(page, 2)
    go_on_to(page, "stimulus")
    eventually(lambda: page.wait_for_timeout(20) or len(stored_rows(lab)) == 2)
    page.context.route(SAVES, lambda route: route.abort())
    answer(page, 2)
    page.context.set_offline(True)  # Closing would free a request that is being intercepted.
    page.close()
    page.context.unroute(SAVES)
    page.context.set_offline(False)
    assert len(stored_rows(lab)) == 2
    page = page.context.new_page()
    page.goto(link)
    assert finish(page) == 2
    assert column(stored_rows(lab), "showings") == [1] * SMALL_TRIALS


def test_an_old_save_arriving_again_changes_nothing(lab, page, link):
    page.goto(link)
    with page.expect_request(SAVES) as sent:
        answer(page)
    finish(page)
    before, body = stored_rows(lab), sent.value.post_data_json
    body["answers"][0]["rt_ms"] = 1.0
    assert page.request.post(sent.value.url, data=body, headers=sent.value.headers).ok
    assert stored_rows(lab) == before


def test_a_refused_answer_is_asked_again_and_those_behind_it_are_kept(lab, server, page):
    add_study(lab, design={"training_runs": [], "blocks": 1})
    page.goto(f"{server.url}/s/small")
    page.route(SAVES, lambda route: route.abort())
    for x in (10, 20, 30):
        go_on_to(page, "stimulus")
        click_image(page, x)

    def spoil(route):
        body = route.request.post_data_json
        for each in body["answers"]:
            each["rt_ms"] = -1 if each["x"] == 20 else each["rt_ms"]
        route.continue_(post_data=json.dumps(body))

    page.route(SAVES, spoil)
    assert finish(page) == 2
    rows = stored_rows(lab)
    assert (column(rows, "x"), column(rows, "showings")) == ([10, 248, 30, 248], [1, 2, 1, 1])


def test_a_portals_page_is_not_taken_for_an_acknowledgement(lab, page, link):
    page.goto(link)
    page.route(SAVES, lambda route: route.fulfill(body="<h1>Log in to the Wi-Fi</h1>"), times=2)
    assert (finish(page), len(stored_rows(lab))) == (SMALL_TRIALS, SMALL_TRIALS)


@pytest.mark.parametrize("gap_ms", [500])
def test_a_late_failed_or_damaged_image_never_starts_the_clock(lab, page, link):
    late = hold(page, "**/api/image/2/*")
    once(page, "**/api/image/3/*", lambda route: route.abort())
    once(page, "**/api/image/4/*", lambda route: route.fulfill(body="?", content_type="image/png"))
    page.goto(link)
    answer(page)
    page.mouse.click(683, 384)
    wait_for(page, "waiting")
    page.mouse.click(683, 384)
    page.wait_for_timeout(2000)
    released = time.monotonic()
    late[0].continue_()
    answer(page)
    at_most_ms = 1000 * (time.monotonic() - released)
    assert finish(page) == SMALL_TRIALS - 2
    second = stored_rows(lab)[1]
    assert float(second["rt_ms"]) < at_most_ms - 400
    assert float(second["gap_ms"]) > 3000


def test_network_delay_is_not_in_the_reaction_time(lab, page, link):
    page.goto(link)
    go_on_to(page, "instructions")
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.setCacheDisabled", {"cacheDisabled": True})
    network.send(
        "Network.emulateNetworkConditions",
        {"offline": False, "latency": 2000, "downloadThroughput": -1, "uploadThroughput": -1},
    )
    page.evaluate("""() => {
        new MutationObserver(() => {
            if (document.body.dataset.screen === "stimulus") window.shown = performance.now();
        }).observe(document.body, {attributeFilter: ["data-screen"]});
        window.waits = [];
        addEventListener("pointerdown", ({timeStamp}) => {
            if (window.shown) waits.push(timeStamp - shown);
        }, true);
    }""")
    page.click(CONTINUE)
    for _ in range(2):
        wait_for(page, "stimulus")
        page.wait_for_timeout(1500)
        click_image(page)
    wait_for(page, "feedback")
    rt_ms = column(stored_rows(lab), "rt_ms")
    assert rt_ms == pytest.approx(page.evaluate("waits"), abs=300)
    assert min(rt_ms) > 1300


@pytest.mark.parametrize(
    "reply",
    [
        {"status": 400, "body": "<h1>Request Header Or Cookie Too Large</h1>"},
        {"status": 413, "json": {"code": "too_large", "error": "A gateway's own"}},
        {"status": 422, "body": ""},
    ],
)
def test_a_proxys_refusal_discards_nothing(lab, page, link, reply):
    page.goto(link)
    page.route(SAVES, lambda route: route.fulfill(**reply), times=3)
    assert finish(page) == SMALL_TRIALS
    assert column(stored_rows(lab), "showings") == [1] * SMALL_TRIALS


def test_a_fault_of_the_server_is_called_one_and_keeps_the_answer(lab, page, link):
    page.goto(link)
    page.route(SAVES, lambda route: route.fulfill(status=500, json={"code": "fault", "error": ""}))
    answer(page)
    wait_for(page, "error")
    page.unroute(SAVES)
    page.click(CONTINUE)
    wait_for(page, "resume")
    assert finish(page) == SMALL_TRIALS - 1


def test_half_an_image_is_fetched_again(page, link):
    def cut_short(route):
        png = route.fetch().body()
        route.fulfill(body=png[: len(png) // 2], content_type="image/png")

    once(page, "**/api/image/1/*", cut_short)
    page.goto(link)
    go_on_to(page, "stimulus")
    assert pixels(page.locator("#stimulus").screenshot())[400:].std() > 10


@pytest.mark.parametrize("lacking", ["outbox.js", "subject.css", "a function"])
def test_a_page_that_cannot_run_says_so_before_consent(page, link, lacking):
    if lacking == "a function":
        page.add_init_script("delete HTMLImageElement.prototype.decode")
    else:
        page.route(f"**/{lacking}", lambda route: route.abort())
    page.goto(link)
    page.wait_for_selector("text=could not start")
    assert screen_of(page) == "loading"
