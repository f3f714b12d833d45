"""The tests of a claim on the Results page and in downloads, and the form's power panel."""

import html
import re
import tomllib

import pytest
from playwright.sync_api import expect

from tests.support.browser import log_in
from tests.support.labs import add_study, read_csv
from tests.support.subjects import Subject
from visavis.observers.simulating import simulate_subjects
from visavis.studies.definition import Definition

pytestmark = pytest.mark.parametrize("database_url", [""])
DESIGN = {"lengths": [4, 6, 8], "jitters_deg": [9, 22.5, 45], "repeats": [4], "elements": 100}
STUDY = "/admin/studies/small"


def test_the_page_shows_the_rest_before_the_tests(lab, server, page):
    sum(simulate_subjects(lab, add_study(lab, design=DESIGN), 6, seed=0))
    log_in(page, server.url)
    held = []
    page.route("**/claims/*", lambda route: held.append(route))
    page.goto(f"{server.url}{STUDY}/results?who=simulated")
    expect(page.locator("#figure-sufficiency img")).to_be_visible()
    expect(page.locator("[data-later]")).to_have_count(2)
    held.pop().abort()
    held.pop().continue_()
    said = page.locator("#table-sufficiency [data-conclusion]")
    expect(said).to_contain_text("6 simulated subjects on 36 stimuli", timeout=60_000)
    expect(page.locator("[data-later]")).to_contain_text("could not be loaded")


def test_a_test_waits_for_its_turn_and_the_page_asks_again(lab, app, admin, server, page):
    sum(simulate_subjects(lab, add_study(lab, design=DESIGN), 4, seed=0))
    with app.extensions["visavis"].turn_to_test:
        assert admin.get(f"{STUDY}/claims/effects?who=simulated").status_code == 202
    log_in(page, server.url)
    page.route("**/claims/effects*", lambda route: route.fulfill(status=202), times=2)
    page.goto(f"{server.url}{STUDY}/results?who=simulated")
    expect(page.locator("#table-effects [data-conclusion]")).to_be_visible(timeout=60_000)


def test_the_panel_simulates_the_design_as_typed(lab, server, page):
    log_in(page, server.url)
    page.goto(f"{server.url}/admin/new?preset=alignments-100")
    page.fill("[name='design.lengths']", "6")
    page.fill("[name='power.subjects']", "4, none")
    page.click("#power [type=submit]")
    expect(page.locator("#power [role=alert]")).to_contain_text("must be a whole number")
    page.fill("[name='power.subjects']", "4")
    page.click("#power summary")
    page.fill("[name='power.runs']", "10")
    page.dblclick("#power [type=submit]")
    result = page.locator("[data-power-result]")
    expect(result).to_contain_text("test of orientation jitter", timeout=120_000)
    expect(page.locator("#power [data-stop]")).to_be_hidden(timeout=120_000)
    assert result.locator("tbody tr").first.inner_text().split()[:3] == ["4", "1", "10"]
    page.fill("[name='design.lengths']", "6, 8")
    expect(result).to_be_empty()


def test_the_report_and_the_table_give_the_pages_conclusion(lab, admin):
    sum(simulate_subjects(lab, add_study(lab, design=DESIGN), 4, seed=0))
    part = admin.get(f"{STUDY}/claims/sufficiency?who=simulated").text
    said = re.search("<p data-conclusion>(.*?)</p>", part)[1]
    assert said in admin.get(f"{STUDY}/data/report?simulated=1").text
    joint = read_csv(admin.get(f"{STUDY}/tables/sufficiency.csv?who=simulated").data)[0]
    assert f"LR = {float(joint['lr']):.2f}," in said


def test_a_preregistration_rebuilds_the_design_and_holds_no_code(lab, admin, client):
    recruitment = {"completion_code": "PAY-ME", "target_subjects": 24}
    study = add_study(lab, design=DESIGN, recruitment=recruitment)
    text = html.unescape(admin.get(f"{STUDY}/data/preregistration").text)
    again = Definition(**tomllib.loads(re.search("<pre>(.*)</pre>", text, re.DOTALL)[1]))
    assert (again.design, again.seed) == (study.design, study.seed)
    assert "primary test is the joint test of target length and orientation jitter" in text
    assert study.definition.exclusion.describe(study.task) in text
    assert ("No subject has started" in text, "once 24 subjects" in text) == (True, True)
    assert "PAY-ME" not in text
    Subject(client).start()
    assert "has begun: 1 subject started" in admin.get(f"{STUDY}/data/preregistration").text
