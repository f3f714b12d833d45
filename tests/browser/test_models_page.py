"""Choosing models, from page to page."""

import pytest
from playwright.sync_api import expect

import visavis
from tests.support.browser import log_in
from tests.support.labs import add_study, read_csv
from tests.support.subjects import Subject

RIVALS = [f"noisy <{sd_deg}>" for sd_deg in (5, 20, 40, 60, 80, 90)]


@pytest.fixture
def database_url():
    return ""


def test_a_choice_of_models_holds_on_every_page_and_in_downloads(lab, client, server, page):
    add_study(lab)
    with visavis.open_lab(lab.settings.data_folder) as opened:
        for name in RIVALS:
            parameters = {"noise_sd_deg": int(name[7:-1])}
            opened.study("small").observe("noisy", name, parameters=parameters, progress=False)
    for _ in range(2):
        Subject(client).start().finish()
    log_in(page, server.url)
    page.goto(f"{server.url}/admin/studies/small/models")
    expect(page.locator("#table-models tbody tr")).to_have_count(7)
    expect(page.locator("#models-conclusion")).to_contain_text("that takes 3 subjects with a κ")
    assert page.evaluate("document.querySelector('#figure-models img').naturalWidth")

    page.click("nav.tabs >> text=Results")
    expect(page.locator("#figure-curves figcaption")).to_contain_text("Of 7 models, this shows")
    page.click("text=Models: all 7")
    chosen = RIVALS[:2]
    for name in chosen:
        page.get_by_label(name).check()
    page.click("text=Show these")
    expect(page.locator("#model-choice summary")).to_have_text(f"Models: {', '.join(chosen)}")
    download = page.get_attribute("#table-summary a:text-is('CSV')", "href")
    observers = [
        row["observers"] for row in read_csv(page.request.get(server.url + download).body())
    ]
    assert observers == ["Subjects", *chosen, "Chance"]

    page.click("nav.tabs >> text=Agreement")
    paired = page.locator("#table-agreement-model tbody td:nth-child(2)")
    expect(paired).to_have_text(chosen * 2)

    page.click("nav.tabs >> text=Trials")
    page.wait_for_load_state()  # For its script, which acts on the choice.
    page.select_option("[name=against]", chosen[1])
    expect(page.locator("thead th").last).to_have_text(f"Disagree with “{chosen[1]}”")
    page.click("tbody a")
    expect(page.locator("tbody th")).to_have_text([*chosen, "S001", "S002"])

    # A link may outlive one of its models.
    page.goto(f"{server.url}/admin/studies/small/models?models=gone&models=model")
    expect(page.locator("#table-models tbody th")).to_have_text(["Model"])
    page.click("#model-choice summary")
    page.click("text=Show all")
    expect(page.locator("#table-models tbody tr")).to_have_count(7)


def test_the_controls_say_what_the_page_shows(lab, client, server, page):
    add_study(lab)
    Subject(client).start().finish()
    log_in(page, server.url)
    page.goto(f"{server.url}/admin/studies/small/results")
    page.click("text=More options")
    with page.expect_navigation():
        page.select_option("[name=width]", "one-column")
    expect(page.locator("[name=width]")).to_be_visible()
    page.go_back()
    expect(page.locator("[name=width]")).to_have_value("two-column")

    caption = page.locator("#figure-curves figcaption")
    cut_px = caption.bounding_box()["height"]
    caption.get_by_text("Read all").click()
    assert caption.bounding_box()["height"] > cut_px
