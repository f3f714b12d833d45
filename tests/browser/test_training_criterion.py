"""Training is repeated or ended by its criterion, through reloads and a lost connection."""

from tests.support.browser import ANSWERING, CONTINUE, finish, go_on_to, wait_for
from tests.support.labs import add_study, column, stored_rows
from visavis.sessions.assignment import assigned_stimulus
from visavis.sessions.records import find_session

DESIGN = {"training_runs": [2], "training_criterion_percent": 100, "repeats": 1, "blocks": 1}
PROLIFIC = {"mode": "prolific", "completion_code": "DONE123"}


def answer(page, lab, study, trial, is_right):
    go_on_to(page, *ANSWERING)
    is_yes = assigned_stimulus(lab, find_session(lab, study, "S001").id, trial).answer == "yes"
    page.keyboard.press("ArrowLeft" if is_yes == is_right else "ArrowRight")


def test_passing_at_the_second_attempt_while_offline(discs, lab, server, page):
    study = add_study(lab, design=DESIGN, paradigm="discs")
    page.goto(f"{server.url}/s/small?id=a")
    go_on_to(page, "instructions")
    assert "you need 2 of the last 2 practice answers right" in page.inner_text("main")
    answer(page, lab, study, 1, True)
    answer(page, lab, study, 2, False)
    wait_for(page, "feedback")
    assert "not quite enough" in page.inner_text("main")
    page.route("**/api/answers", lambda route: route.abort())
    answer(page, lab, study, 3, True)
    answer(page, lab, study, 4, True)
    wait_for(page, "waiting")
    page.reload()
    page.unroute("**/api/answers")
    go_on_to(page, "feedback")
    assert all(each in page.inner_text("main") for each in ("2 of 2", "Practice is over"))
    assert finish(page) == 2
    rows = stored_rows(lab)
    assert column(rows, "trial", int) == [1, 2, 3, 4, 7, 8]
    assert {row["quality_flags"] for row in rows} == {""}


def test_failing_with_no_feedback_and_a_lost_reply(discs, lab, server, page):
    design = DESIGN | {"training_repeats": 1, "feedback": "none"}
    study = add_study(lab, design=design, paradigm="discs", recruitment=PROLIFIC)
    page.goto(f"{server.url}/s/small?PROLIFIC_PID=a")
    for trial in (1, 2, 3):
        answer(page, lab, study, trial, False)
    go_on_to(page, *ANSWERING)
    page.route("**/api/answers", lambda route: (route.fetch(), route.abort()), times=1)
    answer(page, lab, study, 4, False)
    for _ in range(2):
        wait_for(page, "screened-out")
        said = page.inner_text("main")
        assert all(each in said for each in ("did not reach the score", "return your submission"))
        assert page.get_attribute(CONTINUE, "href") == "https://app.prolific.com"
        assert "DONE123" not in page.content()
        page.reload()
    assert column(stored_rows(lab), "status", str) == ["failed training"] * 4
