"""The experimenter's typing outlives Back, an ended login and a conflict."""

import pytest

from tests.support.browser import log_in
from tests.support.labs import add_study
from tests.support.server import PASSWORD
from visavis.sessions.recruitment import unused_links
from visavis.studies.records import find_study

TYPED = {"title": "Typed", "texts.consent": "My own\n\nconsent", "design.elements": "150"}


@pytest.fixture
def settings(lab, server, page):
    add_study(lab)
    log_in(page, server.url)
    page.goto(f"{server.url}/admin/studies/small/settings")
    for name, value in TYPED.items():
        page.fill(f"[name='{name}']", value)
    page.check("[name=questionnaire]")
    page.select_option("[name='recruitment.mode']", "lab")
    return page


def go_away_and_back(page):
    page.click("nav >> text=Data")
    page.go_back()


def be_refused_then_go_back(page):
    page.fill("[name=language]", "Klingon")
    page.click("text=Save the settings")
    page.fill("[name=language]", "en")
    go_away_and_back(page)


def lose_the_login(page):
    page.context.clear_cookies()
    page.click("text=Save the settings")
    page.wait_for_selector("text=Your login had ended")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")


@pytest.mark.parametrize("mishap", [go_away_and_back, be_refused_then_go_back, lose_the_login])
def test_all_typing_comes_back(lab, settings, mishap):
    mishap(settings)
    settings.wait_for_selector("text=what you typed earlier")
    settings.click("text=Save the settings")
    settings.wait_for_selector("text=have been saved")
    saved = find_study(lab, "small").definition
    assert [saved.title, saved.texts["consent"], str(saved.design.elements)] == [*TYPED.values()]
    assert (saved.questionnaire, saved.recruitment.mode) == (True, "lab")
    settings.click("nav >> text=Settings")
    settings.wait_for_load_state()
    assert not settings.is_visible("text=what you typed earlier")


def test_a_draft_cannot_undo_a_later_save_and_can_be_discarded(lab, server, settings, new_page):
    colleague = new_page()
    log_in(colleague, server.url)
    colleague.goto(settings.url)
    colleague.fill("[name=language]", "fr")
    colleague.click("text=Save the settings")
    colleague.wait_for_selector("text=have been saved")
    settings.reload()
    settings.wait_for_selector("text=what you typed earlier")
    settings.click("text=Save the settings")
    settings.wait_for_selector("#conflicts >> text=Language")
    assert [settings.input_value(f"[name={name}]") for name in ("language", "title")] == [
        "fr",
        "Typed",
    ]
    settings.reload()
    settings.click("text=Discard it")
    settings.wait_for_selector("[name=title][value=Small]")
    settings.wait_for_selector("text=what you typed earlier", state="detached")
    assert settings.input_value("[name=title]") == "Small"


def test_a_double_click_acts_once(lab, server, page):
    study = add_study(lab, recruitment={"mode": "single-use links"})
    log_in(page, server.url)
    page.goto(f"{server.url}/admin/studies/small/recruitment")
    page.route("**/links", lambda route: route.fulfill(response=route.fetch(), status=204))
    page.dblclick("text=Make links", delay=100)
    page.wait_for_timeout(500)
    assert len(unused_links(lab, study)) == 10


@pytest.mark.parametrize("database_url", [""], ids=["sqlite"])
def test_only_fields_that_apply_are_shown_and_nothing_acts_unseen(server, page):
    def field(name):
        return page.locator(f"[name='design.{name}']")

    log_in(page, server.url)
    page.goto(f"{server.url}/admin/new?preset=alignments-200")
    assert not field("mask_ms").is_visible()
    field("presentation_ms").fill("200")
    field("mask_ms").fill("300")
    field("presentation_ms").fill("0")
    assert field("mask_ms").is_visible()
    field("mask_ms").fill("0")
    field("blocks").fill("2")
    assert not field("mask_ms").is_visible()
    assert not field("adaptive_method").is_visible()
    field("order").select_option("adaptive")
    assert field("adaptive_method").is_visible()
    field("order").select_option("fixed")

    page.click("summary >> text=Deadline and confidence")
    field("deadline_ms").fill("")
    page.click("summary >> text=Deadline and confidence")
    page.click("text=Create the study")  # The browser refuses an empty number.
    field("deadline_ms").fill("5000")
    page.reload()
    assert field("deadline_ms").is_visible()
    assert not field("fixation_ms").is_visible()
