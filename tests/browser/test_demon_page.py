"""The Demon's page, as a student uses it."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_own_studies import serious_findings


@pytest.fixture
def demon(server, new_page):
    page = new_page(viewport={"width": 390, "height": 800}, color_scheme="dark")
    page.goto(f"{server.url}/demon")
    expect(page.locator("[data-state=ready]")).to_have_count(3)
    return page


def number_in(page, selector):
    return float(page.inner_text(selector).strip("°").replace("−", "-").replace(",", ""))


def test_a_student_spins_guesses_and_reads_the_curves_by_keyboard(demon):
    keys = demon.keyboard
    expect(demon.locator("#spun-image")).to_have_text("130.8°")
    sheet = demon.get_attribute("[data-path=sheet]", "d")
    demon.press("[name=slant]", "Home")
    expect(demon.locator("#spun-image")).to_have_text("95°")
    assert demon.get_attribute("[data-path=sheet]", "d") != sheet
    demon.press("text=Spin the sheet", "Enter")
    expect(demon.locator("[name=slant]")).not_to_have_value("0")

    total = 0
    demon.focus("#guess")
    for played in (1, 2, 3):
        expect(demon.locator("#make-guess")).to_be_enabled()
        assert demon.inner_text("#round-world") == "?"
        keys.type("90")
        keys.press("Enter")
        keys.press("Enter")  # It is paid once.
        expect(demon.locator("[data-value=rounds]")).to_have_text(str(played))
        total += 100 if abs(number_in(demon, "#round-world") - 90) <= 5 else -50
        assert number_in(demon, "[data-value=player-total]") == total
        if played < 3:
            keys.press("Tab")
            keys.press("Enter")
    assert serious_findings(demon) == []
    assert demon.evaluate("document.documentElement.scrollWidth") <= 390

    expect(demon.locator("#likelihood-reading")).to_contain_text("7.98% of spins")
    demon.press("#marker", "ArrowRight")
    expect(demon.locator("#posterior-reading")).to_contain_text("100 to 110° is 13.8%")
    demon.locator("#prior").hover(position={"x": 70, "y": 100})
    expect(demon.locator("#marker")).to_have_value("5")

    demon.press("#study-image", "Enter")
    assert float(demon.input_value("[name=image_angle]")) == number_in(demon, "#round-image")
    assert demon.inner_text("[data-value=rounds]") == "3"
    demon.select_option("[name=gain]", "squared")
    expect(demon.locator("[data-value=rounds]")).to_have_text("0")


def test_controls_and_answers_agree_after_back_and_after_a_failed_request(demon, server):
    demon.fill("[name=prior_sd]", "20")
    demon.select_option("[name=gain]", "squared")
    demon.goto(f"{server.url}/login")
    demon.go_back()
    expect(demon.locator("#map")).to_have_text("95.0")
    assert demon.input_value("[name=prior_sd]") == "20"
    assert demon.locator("[data-echo=prior_sd]").all_inner_texts() == ["20", "20"]
    assert not demon.is_visible("#wager")

    failures = (lambda route: route.abort(), lambda route: route.fulfill(status=502, body="<p>"))
    for fail, (prior_sd, peak) in zip(failures, (("60", "135.0"), ("30", "125.0")), strict=True):
        demon.route("**/api/demon**", fail)
        demon.route("**/api/demon/*", fail)
        demon.fill("[name=prior_sd]", prior_sd)
        demon.fill("[name=world_angle]", prior_sd)
        expect(demon.locator(".problem:visible")).to_have_count(3)
        expect(demon.locator(".answer:visible")).to_have_count(0)
        assert demon.is_disabled("#make-guess")
        demon.unroute_all()
        for section in ("sheet", "game", "curves"):
            demon.click(f"#{section} >> text=Try again")
        expect(demon.locator("#map")).to_have_text(peak)
        expect(demon.locator("#sheet [data-value=world]")).to_have_text(prior_sd)
        expect(demon.locator("#make-guess")).to_be_enabled()

    demon.goto(f"{server.url}/demon?mode=nonsense&image_angle=500")
    expect(demon.locator("#ml")).to_have_text("175.0")
    assert demon.input_value("[name=mode]") == "binned"
