from playwright.sync_api import expect

from tests.support.browser import log_in
from tests.support.labs import add_study
from tests.support.subjects import Subject


def test_a_row_rings_its_click_and_a_click_marks_its_row(lab, client, server, page):
    add_study(lab)
    for x in (40, 300):
        Subject(client).start().finish(x=x, y=30)
    log_in(page, server.url)
    page.goto(f"{server.url}/admin/studies/small/trials/1/3")
    page.focus("tr[data-observer=S002]")
    assert page.get_attribute("#pointer", "transform").startswith("translate(300.0 30.0)")
    expect(page.locator("#pointer")).to_be_visible()
    page.hover(".click[data-observer=S001]")
    expect(page.locator("tr.pointed th")).to_have_text("S001")
