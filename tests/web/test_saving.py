"""What a subject can and cannot do to their answers."""

import json
import mimetypes
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.labs import SMALL_TRIALS, add_study, column, geometry_of, stored_rows
from tests.support.subjects import Subject, report
from visavis.sessions.records import list_sessions
from visavis.web.app import create_app


@pytest.fixture
def study(lab):
    return add_study(lab)


@pytest.fixture
def subject(client, study):
    return Subject(client).start()


def test_the_server_scores_the_nearest_element(lab, study, subject):
    sequence_id = list_sessions(lab, study)[0].sequence_id
    for trial, on_target in ((1, True), (2, False)):
        geometry = geometry_of(lab, sequence_id, trial)
        element = next(at for at in range(200) if (at in geometry["path"]) == on_target)
        subject.answer(x=geometry["x"][element] + 5, y=geometry["y"][element] - 5)
    assert column(stored_rows(lab), "correct") == [1, 0]


def test_a_late_or_repeated_save_changes_nothing(lab, subject):
    subject.answer(3)
    before = stored_rows(lab)
    assert subject.send(report(2, x=1.0, rt_ms=5.0)).json == {"stored": 3}
    assert stored_rows(lab) == before
    assert subject.send(report(3, x=1.0), report(4)).json == {"stored": 4}
    assert stored_rows(lab)[:3] == before


@pytest.mark.parametrize("trials", [[2], [1, 3], [2, 1], [1, 1]])
def test_trials_cannot_be_skipped_or_reordered(lab, subject, trials):
    assert subject.send(*map(report, trials)).json["code"] == "out_of_order"
    assert stored_rows(lab) == []


def test_there_is_no_trial_after_the_last(subject):
    assert subject.finish().send(report(SMALL_TRIALS + 1)).status_code == 422


def test_bad_values_are_refused_by_name_and_jam_nothing(lab, subject):
    faults = [
        *({"rt_ms": value} for value in (float("nan"), float("inf"), -1, 1e300, "900", None, True)),
        *({"x": value} for value in (-3, 496, None, [1])),
        *({"trial": value} for value in (0, 1.5, "1", 10**30)),
        {"choice": "narrow"},
        {"input": "=cmd()"},
        {"pixel_ratio": 0},
        {"viewport_width": 2**40},
        {"outcome": 1},
    ]
    for fault in faults:
        reply = subject.send(report(1) | fault)
        assert reply.status_code == 422, fault
        assert next(iter(fault)) in reply.json["error"] or "click" in reply.json["error"]
    for body in (b"", b"{", b"[]", b"\xff\xfe", b"[" * 20_000):
        assert subject.call("answers", body).status_code == 422
    oversized = subject.call("answers", json.dumps({"tab": "x" * 100_000}).encode())
    assert (oversized.status_code, "64,000" in oversized.json["error"]) == (413, True)
    assert len(stored_rows(lab)) == 0
    assert subject.finish().stored == SMALL_TRIALS


def test_saves_that_share_a_commit_keep_their_own_fate(lab, app, study):
    subjects = [Subject(app.test_client()).start() for _ in range(12)]

    def work(at):
        return [
            subjects[at].send(report(trial, x=-9.0 if at % 3 == 0 else float(at))).status_code
            for trial in (1, 2, 3)
        ]

    with ThreadPoolExecutor(12) as pool:
        statuses = list(pool.map(work, range(12)))
    assert statuses == [[422, 409, 409] if at % 3 == 0 else [200] * 3 for at in range(12)]
    stored = [(row["subject"], float(row["x"])) for row in stored_rows(lab)]
    assert stored == [(f"S{at + 1:03d}", at) for at in range(12) if at % 3 for _ in range(3)]


def test_nothing_opens_without_the_private_code(client, subject):
    subject.finish()
    stranger = Subject(client)
    for code in (stranger.code, "", "S001", "1"):
        stranger.code = code
        replies = [
            stranger.open(),
            stranger.send(report(1)),
            *map(stranger.call, ("image/1/496", "feedback/1", "exit")),
            *(stranger.call(path, {}) for path in ("questionnaire", "screen-out")),
        ]
        assert [reply.status_code for reply in replies] == [404] * 7


def test_only_the_newest_tab_can_answer(subject):
    subject.tab = "two"
    subject.open()
    subject.answer()
    subject.tab = "one"
    assert subject.send(report(2)).json["code"] == "elsewhere"


def test_the_browser_learns_nothing_of_a_target_before_its_feedback(client, subject):
    said = client.get("/s/small").text + subject.open().text + subject.send(report(1)).text
    assert not any(word in said for word in ("jitter", "nfa", "seed", '"correct"', "small-s1"))
    assert subject.call("feedback/1").status_code == 409
    subject.stored = 1
    assert [len(trial["rings"]) for trial in subject.answer().call("feedback/1").json] == [8, 6]
    subject.finish()
    assert [subject.call(f"feedback/{block}").status_code for block in (0, 2)] == [409, 409]


def test_images_come_only_in_the_bounded_sizes(subject):
    assert (
        subject.call("image/1/620").data
        == subject.call("image/1/620").data
        != subject.call("image/2/620").data
    )
    refused = ("image/1/621", "image/1/99999", "image/0/496", f"image/{10**30}/620", "mask/1/620")
    assert [subject.call(path).status_code for path in refused] == [422, 422, 404, 404, 404]


def test_a_scoring_fault_fails_its_own_subject_alone(lab, app, study, monkeypatch):
    subjects = [Subject(app.test_client()).start() for _ in range(8)]
    score = type(study.paradigm).score
    monkeypatch.setattr(
        type(study.paradigm), "score", lambda *args: 1 / (args[-1].x - 3) and score(*args)
    )
    with ThreadPoolExecutor(8) as pool:
        with lab.database.write():  # They queue behind it, and so share a batch.
            sent = [
                pool.submit(each.send, report(1, x=float(at))) for at, each in enumerate(subjects)
            ]
            time.sleep(0.5)
        codes = [each.result().json.get("code") for each in sent]
    assert codes == [None] * 3 + ["fault"] + [None] * 4


def test_answers_set_aside_mark_only_trials_that_were_answered_twice(lab, subject):
    first_browser = [report(1), report(2, rt_ms=5.0), report(3, rt_ms=6.0), report(4)]
    subject.answer(2)
    for _ in range(2):
        assert subject.call("set-aside", {"tab": "", "answers": first_browser}).json["stored"] == 2
    subject.answer(3)
    rows = stored_rows(lab)
    assert column(rows, "answered_elsewhere") == [0, 1, 1, 0, 0]
    assert column(rows, "showings") == [1, 2, 2, 1, 1]


def test_scripts_are_scripts_whatever_the_registry_says(lab):
    mimetypes.add_type("text/plain", ".js")
    reply = create_app(lab).test_client().get("/static/runner/main.js")
    assert reply.mimetype == "text/javascript"
