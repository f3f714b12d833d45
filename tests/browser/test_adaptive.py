"""An adaptive session in a real browser, through what can go wrong in it."""

from tests.adaptive.test_sessions import ADAPTIVE, TRAINING
from tests.support.browser import answer, finish, go_on_to, screen_of, wait_for
from tests.support.labs import add_study, column, stored_rows
from tests.support.programs import eventually
from visavis.sessions.assignment import read_courses
from visavis.sessions.records import list_sessions


def assigned(lab, study):
    (session,) = (each for each in list_sessions(lab, study) if each.kind == "human")
    with lab.database.read() as connection:
        return read_courses(connection, {session.id: 0})[session.id].stimulus_ids


def test_a_reload_and_a_killed_server_change_no_trial_and_lose_no_answer(lab, server, page):
    study = add_study(lab, design=ADAPTIVE | {"blocks": 1})
    page.goto(f"{server.url}/s/small")
    answer(page, TRAINING + 2)
    eventually(lambda: len(stored_rows(lab)) == 4)
    before = assigned(lab, study)
    assert len(before) == 7

    with page.expect_response("**/api/image/7/*") as last_assigned:
        page.reload()
        go_on_to(page, "stimulus")
    last_assigned.value.body()
    assert assigned(lab, study) == before

    # With the server gone, the three assigned trials are shown, and then the page waits.
    server.kill()
    answer(page, 3)
    wait_for(page, "waiting")
    assert "go on by itself" in page.inner_text("main")
    assert page.locator("#stage img").count() == 0
    assert (len(stored_rows(lab)), screen_of(page)) == (4, "waiting")

    server.start()
    assert finish(page) == 7
    rows = stored_rows(lab)
    assert column(rows, "trial", int) == list(range(1, 15))
    assert len(set(column(rows, "stimulus", str))) == 14
    assert assigned(lab, study)[:7] == before
    # A wait for the server is no part of the grey before a trial.
    assert max(column(rows, "gap_ms")[TRAINING:7]) < 2000


def test_a_session_that_stops_early_ends_with_its_feedback(lab, server, page):
    design = {"adaptive_trials": 20, "adaptive_interval": 99, "feedback": "after every run"}
    add_study(lab, design=ADAPTIVE | design | {"training_runs": [], "blocks": 1})
    page.goto(f"{server.url}/s/small")
    go_on_to(page, "instructions")
    assert "up to 20" in page.inner_text("main").lower()
    answer(page, 12)
    wait_for(page, "feedback")
    assert "of 12" in page.inner_text("main")
    assert finish(page) == 0
    assert set(column(stored_rows(lab), "status", str)) == {"finished"}
