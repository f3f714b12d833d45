import time

import pytest

from tests.support.browser import (
    CONTINUE,
    STORED,
    answer,
    code_on,
    finish,
    go_on_to,
    screen_of,
    wait_for,
)
from tests.support.labs import SMALL_TRIALS, add_study, column, stored_rows
from tests.support.programs import eventually
from visavis.studies.definition import Recruitment
from visavis.studies.lifecycle import update_study
from visavis.studies.records import find_study


def reload(page, link):
    page.reload()
    return page


def go_back(page, link):
    page.goto(link.replace("/s/small", "/healthz"))
    page.go_back()
    return page


def reopen(page, link):
    page.close()
    page = page.context.new_page()
    page.goto(link)
    return page


def subjects(lab):
    return column(stored_rows(lab), "subject", str)


@pytest.mark.parametrize("interrupt", [reload, go_back, reopen])
def test_the_same_place_in_training_in_mid_trial_and_in_a_pause(lab, page, link, interrupt):
    page.goto(link)
    for answers, screen in ((1, "stimulus"), (1, "feedback"), (1, "stimulus"), (1, "pause")):
        answer(page, answers)
        go_on_to(page, screen)
        before = page.screenshot() if screen == "stimulus" else page.inner_text("main")
        page = interrupt(page, link)
        wait_for(page, "resume")
        page.click(CONTINUE)
        wait_for(page, screen)
        assert before == (page.screenshot() if screen == "stimulus" else page.inner_text("main"))
    assert finish(page) == 2
    rows = stored_rows(lab)
    assert (column(rows, "showings"), column(rows, "resumed")) == (
        [1, 2, 1, 2, 1, 1],
        [0, 1, 1, 1, 1, 0],
    )
    page.reload()
    wait_for(page, "done")
    assert subjects(lab) == ["S001"] * SMALL_TRIALS


def test_two_tabs_then_another_browser_are_one_session(lab, new_page, link):
    first = new_page()
    first.goto(f"{link}?PROLIFIC_PID=p1")
    go_on_to(first, "instructions")
    code = first.inner_text("#private-code")
    answer(first)
    second = first.context.new_page()
    second.goto(f"{link}?PROLIFIC_PID=p1")
    wait_for(first, "elsewhere")
    first.mouse.click(683, 600)
    answer(second, 2)
    wait_for(second, "stimulus")

    other = new_page()
    other.goto(f"{link}?PROLIFIC_PID=p1")
    go_on_to(other, "code")
    for typed, screen in (("p1", "code"), (code.lower(), "resume")):
        other.fill("input", typed)
        other.click(CONTINUE)
        wait_for(other, screen)
    answer(second)
    wait_for(second, "elsewhere")
    assert finish(other) == 3
    assert subjects(lab) == ["S001"] * SMALL_TRIALS


@pytest.mark.parametrize("query", ["", "?PROLIFIC_PID=", "?survey_code=%SURVEY_CODE%"])
def test_people_in_turn_at_one_computer_are_never_merged(lab, page, link, query):
    page.goto(link + query)
    finish(page)
    page.goto(link + query)
    assert wait_for(page, "consent", "done") == "done"
    assert ("DONE123" in page.inner_text("main"), page.is_visible("#private-code")) == (True, False)
    page.click("[data-action=restart]")
    page.route("**/api/answers", lambda route: route.abort())
    answer(page)  # The second person walks away, with an answer unsent.
    page.goto("about:blank")
    page.unroute("**/api/answers")
    page.goto(link + query)
    page.click("[data-action=restart]")
    assert finish(page) == SMALL_TRIALS
    assert subjects(lab) == ["S001"] * SMALL_TRIALS + ["S002"] + ["S003"] * SMALL_TRIALS


def test_what_one_id_left_unsent_is_sent_when_another_arrives(lab, page, link):
    page.goto(f"{link}?id=1")
    page.route("**/api/answers", lambda route: route.abort())
    answer(page, 2)
    page.goto("about:blank")
    page.unroute("**/api/answers")
    page.goto(f"{link}?id=2")
    wait_for(page, "consent")
    eventually(lambda: subjects(lab) == ["S001"] * 2)


def test_lab_mode_hands_over_to_the_next_subject(lab, server, page):
    add_study(lab, recruitment={"mode": "lab"})
    page.goto(f"{server.url}/s/small?id=7")
    finish(page)
    first = code_on(page)
    page.reload()
    assert code_on(page) == first
    assert first not in page.evaluate("JSON.stringify(localStorage)")
    page.click("text=Next participant")
    assert finish(page) == SMALL_TRIALS
    assert set(subjects(lab)) == {"S001", "S002"}
    assert first not in page.evaluate(STORED)


def test_a_shared_computer_keeps_only_codes_that_are_still_needed(lab, page, link):
    codes = []
    for identity, answers in (("done", SMALL_TRIALS), ("away", 1), ("here", 1)):
        page.goto(f"{link}?id={identity}")
        codes.append(code_on(page))
        answer(page, answers)
        go_on_to(page, "done", "stimulus")
    assert [code in page.evaluate(STORED) for code in codes] == [False, True, True]
    page.clock.set_system_time(time.time() + 25 * 3600)
    page.goto(f"{link}?id=tomorrow")
    code_on(page)
    assert not any(code in page.evaluate(STORED) for code in codes)


@pytest.mark.parametrize(
    "plan",
    [
        {"id_parameter": "other"},
        {"id_parameter": "who"},
        {"mode": "single-use links"},
        {"mode": "prolific", "completion_code": "NEW", "id_parameter": "other"},
    ],
)
def test_a_change_of_recruitment_leaves_one_subject(lab, page, link, plan):
    page.goto(f"{link}?id=1&who=2")
    answer(page, 3)
    study = find_study(lab, "small")
    update_study(
        lab, study, study.definition.model_copy(update={"recruitment": Recruitment(**plan)})
    )
    page.reload()
    assert (finish(page), subjects(lab)) == (3, ["S001"] * SMALL_TRIALS)
    assert not page.is_visible("#pilot")


@pytest.mark.parametrize("comes_back_by", ["the network", "a reload"])
def test_trials_answered_offline_and_again_elsewhere_are_marked(lab, new_page, link, comes_back_by):
    first = new_page()
    first.goto(link)
    code = code_on(first)
    answer(first, 2)
    go_on_to(first, "stimulus")
    first.route("**/api/answers", lambda route: route.abort())
    answer(first, 4)
    first.wait_for_selector("text=only in this browser")
    second = new_page()
    second.goto(link)
    second.click("[data-action=code]")
    assert "asked those pictures again" in second.inner_text("main")
    second.fill("input", code)
    second.click(CONTINUE)
    assert finish(second) == 4
    if comes_back_by == "a reload":
        first.reload()
    else:
        first.unroute("**/api/answers")
    wait_for(first, "elsewhere", "done")
    eventually(lambda: first.wait_for_timeout(20) or "answer " not in first.evaluate(STORED))
    rows = stored_rows(lab)
    assert column(rows, "answered_elsewhere") == [0, 0, 1, 1, 1, 1]
    assert column(rows, "showings") == [1, 1, 2, 2, 2, 2]


def test_a_session_runs_with_storage_blocked(lab, page, link):
    page.add_init_script(
        "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('no'); }})"
    )
    page.goto(link)
    assert (finish(page), screen_of(page), len(subjects(lab))) == (
        SMALL_TRIALS,
        "done",
        SMALL_TRIALS,
    )
