"""Adaptive sessions, through the subjects' API."""

import re
from collections import Counter

import pytest

from tests.support.labs import add_study, column, form_of, stored_rows
from tests.support.subjects import Subject, report
from visavis.observers.simulating import simulate_subjects
from visavis.results.catalogue import Results
from visavis.review.datasets import load_dataset
from visavis.sessions.assignment import assigned_stimulus, read_courses
from visavis.sessions.participation import session_of_code
from visavis.studies.definition import from_preset
from visavis.web.app import create_app

ADAPTIVE = {
    "order": "adaptive",
    "adaptive_trials": 12,
    "elements": 60,
    "lengths": [4, 6],
    "jitters_deg": [5, 15, 30, 90],
    "repeats": [4],
}
TRAINING = 2


def course_of(lab, subject):
    session = session_of_code(lab, subject.code)
    with lab.database.read() as connection:
        return read_courses(connection, {session.id: session.trials_planned})[session.id]


def answer_as_seer(lab, subject, trial, threshold=0):
    """Finds exactly the targets whose NFA is below the threshold."""
    stimulus = assigned_stimulus(lab, session_of_code(lab, subject.code).id, trial)
    geometry = stimulus.geometry
    others = set(range(len(geometry["x"]))) - set(geometry["path"])
    sees = stimulus.conditions["target_log10_nfa"] < threshold
    at = geometry["path"][0] if sees else min(others)
    reply = subject.send(report(trial, x=geometry["x"][at], y=geometry["y"][at]))
    assert reply.status_code == 200, reply.text
    return reply.json


def test_each_answer_assigns_one_trial_two_behind_and_nothing_changes_it(lab, client):
    add_study(lab, design=ADAPTIVE)
    subject = Subject(client).start()
    assert subject.open().json.items() >= {"assigned": TRAINING + 3, "planned": 14}.items()
    assert subject.call("image/6/496").status_code == 404
    assigned = [answer_as_seer(lab, subject, trial)["assigned"] for trial in range(1, 6)]
    assert assigned == [5, 5, 6, 7, 8]
    assert subject.call("image/6/496").status_code == 200
    before = course_of(lab, subject)

    # Sent again with another answer, refused halfway, and taken up by a server that is new to it.
    assert subject.send(report(5)).json == {"stored": 5, "assigned": 8, "planned": 14}
    assert subject.send(report(6), report(8)).status_code == 409
    lab.caches.clear()
    subject.client = create_app(lab).test_client()
    assert subject.open().json["assigned"] == 8
    assert course_of(lab, subject) == before

    assert subject.send(*map(report, range(6, 15))).json["stored"] == 14
    after = course_of(lab, subject)
    assert after.stimulus_ids[:8] == before.stimulus_ids
    assert len(set(after.stimulus_ids)) == 14
    assert subject.call("exit").status_code == 200


@pytest.mark.parametrize("database_url", [""])
def test_a_narrow_interval_ends_the_session_and_its_last_block(lab, client):
    design = {"adaptive_trials": 40, "repeats": [8], "feedback": "after every run", "blocks": 1}
    add_study(lab, design=ADAPTIVE | design | {"adaptive_interval": 3})
    subject, receipt = Subject(client).start(), {"stored": 0, "planned": 42}
    while receipt["stored"] < receipt["planned"]:
        receipt = answer_as_seer(lab, subject, receipt["stored"] + 1)
    assert TRAINING + 12 <= receipt["stored"] < 30
    assert session_of_code(lab, subject.code).status == "finished"
    assert len(subject.call("feedback/2").json) == receipt["stored"] - TRAINING
    assert subject.send(report(receipt["stored"] + 1)).status_code == 422


@pytest.mark.parametrize("database_url", [""])
def test_the_test_follows_training_that_was_cut_short(lab, client):
    add_study(lab, design=ADAPTIVE | {"training_criterion_percent": 100, "training_repeats": 2})
    subject = Subject(client).start()
    answer_as_seer(lab, subject, 1, threshold=99)
    assert answer_as_seer(lab, subject, 2, 99) == {"stored": 6, "assigned": 9, "planned": 18}
    assert answer_as_seer(lab, subject, 7)["assigned"] == 10


@pytest.mark.parametrize("database_url", [""])
def test_simulated_subjects_take_interleaved_tracks_and_models_the_whole_pool(lab):
    design = {"adaptive_tracks": ["n"], "adaptive_trials": 10, "adaptive_catch_share": 0.2}
    study = add_study(lab, design=ADAPTIVE | design | {"adaptive_easier": "lower"})
    sum(simulate_subjects(lab, study, 2, seed=1))
    assert len(stored_rows(lab, kind="model")) == TRAINING + 32
    rows = [row for row in stored_rows(lab, kind="simulated") if row["phase"] == "test"]
    first, second = rows[:20], rows[20:]
    for own in (first, second):
        assert Counter(column(own, "adaptive_track", str)) == {"n = 4": 10, "n = 6": 10}
        assert column(own, "block", int) == [1] * 10 + [2] * 10
        assert sum(column(own, "is_catch", int)) == 4
        assert len(set(column(own, "stimulus", str))) == 20
    assert column(first, "adaptive_track", str) != column(second, "adaptive_track", str)


@pytest.mark.parametrize("database_url", [""])
def test_the_preview_refuses_a_pool_that_everyone_would_run_off(admin):
    easy = {"design.lengths": "8, 9", "design.jitters_deg": "0, 5", "design.repeats": "23"}
    reply = admin.submit("/admin/preview", form_of(from_preset("alignments-adaptive")) | easy)
    assert reply.status_code == 422
    assert "ran off its hard end. Add harder stimuli." in reply.text


@pytest.mark.parametrize("database_url", [""])
def test_results_open_from_the_first_answer_and_pool_with_a_fixed_study(lab, client, admin):
    adaptive = add_study(lab, design=ADAPTIVE | {"adaptive_tracks": ["n"], "adaptive_trials": 10})
    fixed = add_study(lab, "fixed", ADAPTIVE | {"order": "fixed"})
    Subject(client).start().answer(TRAINING + 1)
    for page in ("results", "agreement", "models"):
        assert admin.get(f"/admin/studies/small/{page}?who=everyone").status_code == 200
    for study in (adaptive, fixed):
        sum(simulate_subjects(lab, study, 2, seed=1))
    results = Results([load_dataset(lab, study, "simulated") for study in (fixed, adaptive)])
    assert [results.table("summary"), results.figure("studies")] == [None, None]
    assert {row["study"] for row in results.table("tracks").records()} == {"small"}
    thresholds = results.table("thresholds").records()
    assert {(row["study"], row["n"]) for row in thresholds} >= {("fixed", 4), ("small", 6)}


@pytest.mark.parametrize("database_url", [""])
def test_the_report_states_the_mean_threshold(lab, admin):
    study = add_study(lab, design=ADAPTIVE | {"repeats": [8], "adaptive_trials": 32})
    sum(simulate_subjects(lab, study, 4, seed=1))
    mean = Results([load_dataset(lab, study, "simulated")]).table("thresholds").records()[0]
    page = admin.get("/admin/studies/small/data/report?simulated=1").text.replace("−", "-")
    said = re.search(r"mean threshold was (\S+) in .*? \(95% CI (\S+) to (\S+); (.*?)\)", page)
    *numbers, remark = said.groups()
    wanted = [mean[name] for name in ("threshold", "low", "high")]
    assert (list(map(float, numbers)), remark) == (pytest.approx(wanted, abs=0.005), mean["remark"])
