import math

import pytest

from tests.support.browser import (
    CONTINUE,
    answer,
    download,
    finish,
    go_on_to,
    log_in,
    screen_of,
    wait_for,
)
from tests.support.labs import SMALL_TRIALS, add_study, column, read_csv, stored_rows
from tests.support.programs import ROOT, lacking
from tests.support.subjects import HttpClient, Subject
from visavis.observers.simulating import simulate_subjects

PX_PER_MM = 428 / 85.6
AXE = ROOT / "node_modules/axe-core/axe.min.js"
# Presses with exact timestamps, whatever the machine's load.
PRESS_TWICE = """async (apartMs) => {
    const start = (window.pressesEnd ?? performance.now()) + 1000;
    window.pressesEnd = start + apartMs;
    for (const at of [start, start + apartMs]) {
        const press = new PointerEvent("pointerdown");
        Object.defineProperty(press, "timeStamp", {value: at});
        document.querySelector("[data-action=dot]").dispatchEvent(press);
        await new Promise((resolve) => setTimeout(resolve));
    }
}"""


def measure_card(page, width_px=428):
    go_on_to(page, "card")
    page.fill("[type=range]", str(width_px))
    page.click(CONTINUE)


def measure_blind_spot(page, distances_cm):
    wait_for(page, "blind-spot")
    for distance_cm in distances_cm:
        page.evaluate(PRESS_TWICE, 1000 * 10 * distance_cm * math.tan(math.radians(13.5)) / 15.4)


def serious_findings(page):
    if not AXE.exists():
        lacking("axe-core (npm install)")
    page.evaluate(AXE.read_text(encoding="utf-8") + ";0")
    violations = page.evaluate("axe.run()")["violations"]
    return [
        (
            page.url,
            screen_of(page),
            each["id"],
            each["nodes"][0]["html"],
            each["nodes"][0]["failureSummary"],
        )
        for each in violations
        if each["impact"] in ("serious", "critical")
    ]


def test_from_a_new_study_to_a_paid_prolific_subject(server, new_page):
    admin = new_page()
    log_in(admin, server.url)
    admin.click("text=New study")
    admin.click("text=Alignments among 100 elements")
    admin.get_by_label("Target lengths").fill("30")
    admin.wait_for_selector("#preview >> text=must be 20 or less")
    fields = {
        "Name in links": "mine",
        "Training runs": "2",
        "Blocks": "2",
        "Target lengths": "6, 8",
        "Orientation jitters": "9, 45",
        "Repeats": "1",
        "Subjects wanted": "1",
        "Completion code": "DONE123",
    }
    for label, value in fields.items():
        admin.locator(f"label:text-matches('^\\\\s*{label}') input").fill(value)
    admin.wait_for_selector("#preview >> text=One of 4 test trials")
    assert "positions alone" in admin.inner_text("#preview")
    admin.select_option("[name='recruitment.mode']", "prolific")
    admin.select_option("[name='display.calibration']", "card and blind spot")
    admin.check("[name=questionnaire]")
    admin.click("text=Create the study")

    with admin.expect_popup() as opened:
        admin.click("a >> text=Pilot the study")
    measure_card(opened.value)
    measure_blind_spot(opened.value, [60] * 5)
    finish(opened.value)
    opened.value.close()
    admin.click("text=Open the study")
    link = admin.get_by_label("Link for subjects").input_value()

    subject = new_page()
    subject.route(
        "https://app.prolific.com/**", lambda route: route.fulfill(body="A mock of Prolific")
    )
    subject.goto(
        link.replace("{{%PROLIFIC_PID%}}", "5f3a9c1e77").replace("{{%SESSION_ID%}}", "sub42")
    )
    go_on_to(subject, "questionnaire")
    subject.fill("[name=age]", "27")
    measure_card(subject)
    measure_blind_spot(subject, [30, 60, 90, 60, 60])
    subject.wait_for_selector("text=does not look right")
    measure_blind_spot(subject, [58, 59, 60, 61, 62])
    finish(subject)
    subject.wait_for_url("https://app.prolific.com/submissions/complete?cc=DONE123")

    admin.wait_for_selector("#state >> text=complete")
    admin.click("nav >> text=Recruitment")
    assert admin.inner_text("#payments tbody").split()[:3] == ["5f3a9c1e77", "sub42", "finished"]
    admin.click("nav >> text=Data")
    content = download(admin, admin.locator("text=Trials (CSV)"))
    assert b"5f3a9c1e77" not in content and b"sub42" not in content
    rows = [row for row in read_csv(content) if row["observer_kind"] == "human"]
    assert column(rows, "age") == [27] * SMALL_TRIALS
    px_per_deg = 600 * math.tan(math.radians(1)) * PX_PER_MM
    assert float(rows[0]["px_per_deg"]) == pytest.approx(px_per_deg, rel=0.001)
    assert float(rows[0]["shown_px"]) / px_per_deg == pytest.approx(8, rel=0.02)


def test_the_dot_moves_at_its_speed_and_stops_by_key(lab, server, page):
    add_study(lab, display={"calibration": "card and blind spot"})
    page.goto(f"{server.url}/s/small")
    measure_card(page)
    page.wait_for_selector("text=5 to go")
    page.evaluate("addEventListener('keydown', (event) => { window.pressedAt = event.timeStamp; })")
    page.click("h1")
    page.keyboard.press("Space")
    page.wait_for_timeout(1000)
    moved_px, elapsed_ms = page.evaluate("""() => {
        const left = (name) => document.querySelector(name).getBoundingClientRect().left;
        return [left(".square") - left(".dot"), document.timeline.currentTime - pressedAt];
    }""")
    assert moved_px == pytest.approx(15.4 * PX_PER_MM * elapsed_ms / 1000, abs=1)
    page.dblclick("[data-action=dot]")
    page.wait_for_timeout(600)
    assert page.is_visible("text=4 to go")
    page.dblclick("[data-action=dot]")
    assert page.is_visible("text=It vanished")


def test_a_typed_distance_with_implausible_measurements_repeated(lab, server, page):
    add_study(lab, display={"calibration": "card and typed distance", "size_deg": 10})
    page.goto(f"{server.url}/s/small")
    measure_card(page, 900)
    page.wait_for_selector("text=does not look right")
    measure_card(page)
    for typed in ("570", "57"):
        page.fill("[type=number]", typed)
        page.click(CONTINUE)
    answer(page)
    page.reload()
    finish(page)
    assert column(stored_rows(lab), "image_px") == [496] * SMALL_TRIALS


def test_a_small_screen_is_told_before_training_and_screened_out(lab, server, new_page):
    add_study(
        lab,
        recruitment={"mode": "prolific", "completion_code": "DONE123", "screen_out_code": "OUT456"},
    )
    page = new_page(viewport={"width": 390, "height": 800}, device_scale_factor=3)
    page.goto(f"{server.url}/s/small?PROLIFIC_PID=p")
    assert go_on_to(page, "too-small", "instructions") == "too-small"
    page.click("[data-action=screen-out]")
    wait_for(page, "screened-out")
    assert page.get_attribute(CONTINUE, "href").endswith("cc=OUT456")


def test_sona_credit_is_granted_at_the_end(lab, server, page):
    url = (
        "https://school.test/webstudy_credit.aspx?experiment_id=7&credit_token=TOKEN9&survey_code="
    )
    add_study(lab, recruitment={"mode": "sona", "sona_credit_url": url + "XXXX"})
    page.route("https://school.test/**", lambda route: route.fulfill(body="A mock of SONA"))
    page.goto(f"{server.url}/s/small?survey_code=0042")
    finish(page)
    page.click(CONTINUE)
    page.wait_for_url(url + "0042")


def test_every_string_that_a_subject_sees_can_be_replaced(lab, server, page):
    keys = add_study(lab, "english").definition.all_texts
    texts = {key: "<שלום>" + "{code}" * ("{code}" in text) for key, text in keys.items()}
    add_study(lab, language="he", questionnaire=True, texts=texts)
    page.goto(f"{server.url}/s/small")
    seen, screens = (
        page.title(),
        ("consent", "questionnaire", "instructions", "feedback", "pause", "done"),
    )
    while (screen := wait_for(page, "stimulus", *screens)) != "done":
        seen += (
            page.inner_text("body")
            if not page.is_visible("#private-code")
            else page.inner_text("body").replace(page.inner_text("#private-code"), "")
        )
        answer(page) if screen == "stimulus" else page.click(CONTINUE)
    assert (seen.count("<שלום>") > 30, seen.replace("<שלום>", "").split()) == (True, [])
    assert page.get_attribute("html", "dir") == "rtl"


def test_subjects_text_pages_work_by_keyboard_and_pass_axe(lab, server, page):
    add_study(lab, questionnaire=True, display={"calibration": "card and typed distance"})
    page.goto(f"{server.url}/s/small")
    findings, screens = (
        [],
        ("consent", "questionnaire", "card", "distance", "instructions", "feedback", "pause"),
    )
    for screen in screens:
        while wait_for(page, screen, "stimulus") == "stimulus":
            answer(page)
        findings += serious_findings(page)
        page.keyboard.press("Tab")
        if screen == "distance":
            page.keyboard.type("70")
        for _ in range(4):
            if not page.evaluate("document.activeElement.matches('[data-action=continue]')"):
                page.keyboard.press("Tab")
        page.keyboard.press("Enter")
    finish(page)
    findings += serious_findings(page)
    code = page.inner_text("#private-code")
    page.click("text=Withdraw from the study")
    page.fill("[name=code]", code)
    findings += serious_findings(page)
    page.keyboard.press("Enter")
    wait_for(page, "withdrawn")
    assert (findings, stored_rows(lab)) == ([], [])


@pytest.mark.parametrize(("scheme", "width"), [("light", 1366), ("dark", 390)])
def test_admin_pages_pass_axe_and_fit_the_window(lab, server, new_page, scheme, width):
    sum(simulate_subjects(lab, add_study(lab), 3, seed=0))
    Subject(HttpClient(server.url), query="?id=a").start().finish()
    page = new_page(color_scheme=scheme, viewport={"width": width, "height": 768})
    page.goto(f"{server.url}/login")
    findings = serious_findings(page)
    log_in(page, server.url)
    tabs = [
        "",
        "/subjects",
        "/subjects/S001",
        "/results",
        "/agreement?who=simulated&observer=model",
        "/trials",
        "/trials/1/3",
        "/data",
        "/recruitment",
        "/settings",
    ]
    for path in [
        "/admin",
        "/admin/new",
        "/admin/detector",
        "/demon",
        *(f"/admin/studies/small{tab}" for tab in tabs),
    ]:
        page.goto(server.url + path)
        if path.endswith("settings"):
            page.wait_for_selector("#preview[aria-busy=false]")
        findings += serious_findings(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
    assert findings == []


def test_the_inspectors_layers_and_the_demons_controls(lab, server, page):
    add_study(lab)
    log_in(page, server.url)
    page.goto(f"{server.url}/admin/studies/small/trials/1/3")
    assert page.is_visible("g.structure")
    page.get_by_label("Neighbour graph").press("Space")
    assert not page.is_visible("g.structure")
    page.goto(f"{server.url}/demon")
    page.wait_for_selector("#map:text('125.0')")
    page.fill("[name=prior_sd]", "20")
    page.wait_for_selector("#map:text('95.0')")
