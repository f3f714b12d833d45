"""Whoever cannot start, go on or finish is told why, and has somewhere to go."""

from tests.support.browser import CONTINUE, STORED, answer, code_on, finish, go_on_to, wait_for
from tests.support.labs import SMALL_TRIALS, add_study, stored_rows
from visavis.sessions.records import find_session, list_sessions
from visavis.sessions.withdrawal import withdraw
from visavis.studies.lifecycle import set_status
from visavis.studies.records import find_study

PROLIFIC = {"mode": "prolific", "completion_code": "DONE123"}
PHONE = {"width": 390, "height": 800}


def assert_is_sent_back(page):
    assert "return your submission" in page.inner_text("main")
    assert page.get_attribute(CONTINUE, "href") == "https://app.prolific.com"
    assert "DONE123" not in page.content()


def test_every_way_out_leads_back_to_prolific(lab, server, new_page):
    study = add_study(lab, recruitment=PROLIFIC)
    link, page = f"{server.url}/s/small?PROLIFIC_PID=", new_page()
    page.goto(f"{link}a&SESSION_ID=1")
    finish(page)
    page.goto(f"{link}a&SESSION_ID=2")
    page.wait_for_selector("text=taken part in this study before")
    assert_is_sent_back(page)
    page.goto(f"{link}b")
    page.click("[data-action=decline]")
    assert_is_sent_back(page)

    page = new_page(viewport=PHONE)
    page.goto(f"{link}c")
    go_on_to(page, "too-small")
    page.click("[data-action=screen-out]")
    wait_for(page, "screened-out")
    assert_is_sent_back(page)
    assert "another computer" not in page.inner_text("main")
    set_status(lab, study, "closed")
    page.goto(f"{link}d")
    wait_for(page, "closed")
    assert_is_sent_back(page)


def test_with_no_id_they_are_told_first_and_see_the_ending_with_a_stand_in(lab, server, page):
    add_study(lab, recruitment=PROLIFIC)
    page.goto(f"{server.url}/s/small?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}")
    assert "cannot be paid" in page.inner_text("[role=alert]")
    finish(page)
    assert page.inner_text("#completion-code") == "PILOT-NOT-A-REAL-CODE"
    page.click(CONTINUE)
    wait_for(page, "pilot-exit")


def test_in_the_lab_declining_leads_to_the_next_participant(lab, server, page):
    add_study(lab, recruitment={"mode": "lab"})
    page.goto(f"{server.url}/s/small")
    page.click("[data-action=decline]")
    page.click("text=Next participant")
    wait_for(page, "consent")


def test_someone_screened_out_can_use_another_computer_as_promised(lab, new_page, link):
    phone, laptop = new_page(viewport=PHONE), new_page()
    phone.goto(f"{link}?id=a")
    code = code_on(phone)
    phone.click("[data-action=screen-out]")
    wait_for(phone, "screened-out")
    laptop.goto(f"{link}?id=a")
    laptop.fill("input", code)
    laptop.click(CONTINUE)
    assert finish(laptop) == SMALL_TRIALS
    assert {row["status"] for row in stored_rows(lab)} == {"finished"}


def test_giving_up_in_mid_session_leads_somewhere(lab, server, page):
    add_study(lab, display={"calibration": "card and typed distance", "full_screen": False})
    page.goto(f"{server.url}/s/small")
    go_on_to(page, "card")
    page.click(CONTINUE)
    page.fill("[type=number]", "90")
    page.click(CONTINUE)
    go_on_to(page, "stimulus")
    page.set_viewport_size({"width": 700, "height": 460})
    answer(page)
    wait_for(page, "too-small")
    assert "sit closer" in page.inner_text("main") and "zoom" not in page.inner_text("main")
    page.click("[data-action=screen-out]")
    wait_for(page, "stopped")
    assert (page.is_visible("#private-code"), len(stored_rows(lab))) == (True, 1)


def test_someone_who_stops_at_the_questionnaire_can_withdraw(lab, server, page):
    study = add_study(lab, questionnaire=True)
    page.goto(f"{server.url}/s/small")
    code = code_on(page)
    page.click("text=Withdraw from the study")
    assert "payment" in page.inner_text("main")
    page.click("[data-action=own]")
    page.dblclick(CONTINUE)
    wait_for(page, "withdrawn")
    page.wait_for_load_state()
    assert [each.kind for each in list_sessions(lab, study)] == ["model"]
    assert code not in page.evaluate(STORED)


def test_a_withdrawn_session_is_not_told_that_its_answers_are_safe(lab, page, link):
    page.goto(link)
    go_on_to(page, "stimulus")
    withdraw(lab, find_session(lab, find_study(lab, "small"), "S001"))
    page.mouse.click(683, 384)
    wait_for(page, "gone")
    assert "safe" not in page.inner_text("main")


def test_the_end_of_practice_is_in_sight_with_its_button(lab, server, new_page):
    height = 600
    add_study(lab, design={"training_runs": [4]})
    page = new_page(viewport={"width": 1000, "height": height})
    page.goto(f"{server.url}/s/small")
    answer(page, 4)
    wait_for(page, "feedback")
    box = page.locator("text=Practice is over").bounding_box()
    assert (
        page.evaluate("document.documentElement.scrollHeight") > height > box["y"] + box["height"]
    )
