"""What the experimenter sees of the worker."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import log_in
from tests.support.labs import add_study, add_troubles, troubled
from visavis.studies.lifecycle import create_study

pytestmark = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])


@pytest.fixture
def switch(lab):
    return add_troubles(lab)


def test_a_size_a_failure_and_a_download_in_the_making_all_show(lab, switch, server, page):
    add_study(lab)
    log_in(page, server.url)
    page.goto(f"{server.url}/admin/new?preset=alignments-100")
    expect(page.get_by_text("its 141 trials need about")).to_be_visible(timeout=60_000)

    page.goto(f"{server.url}/admin/studies/small/data")
    card = page.locator("article", has_text="Trials (CSV)")
    for _ in range(2):
        with page.expect_download():
            is_shown = "link => (link.click(), !link.closest('article').lastElementChild.hidden)"
            assert card.locator("a").evaluate(is_shown)
        expect(card.locator("progress")).to_be_hidden()

    create_study(lab, troubled("deadly", "death"))
    page.goto(f"{server.url}/admin/studies/deadly")
    expect(page.locator("#state")).to_contain_text("stopped 3 times", timeout=60_000)
    switch.unlink()
    page.click("text=Try again >> nth=-1")
    expect(page.locator("#state")).to_contain_text("Only pilots can start", timeout=60_000)
