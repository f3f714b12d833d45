"""The server's side of each kind of task."""

import pytest

from tests.support.labs import add_discs, column, stored_rows
from tests.support.subjects import Subject, report
from visavis.observers.simulating import simulate_subjects
from visavis.review.datasets import load_dataset
from visavis.studies.stimuli import list_sequence_trials

pytestmark = pytest.mark.usefixtures("discs")
MISS = {"timed_out": 1, "choice": None, "rt_ms": None, "input": None}


def test_each_subject_gets_an_order_of_their_own_and_is_scored_on_it(lab, client):
    study = add_discs(lab, order="shuffled", repeats=8, training_runs=[2])
    planned = {each.name: each for each in list_sequence_trials(lab, study)}
    for _ in range(2):
        Subject(client).start().finish(choice="yes")
    rows = stored_rows(lab)
    first, second = (column(own, "stimulus", str) for own in (rows[:18], rows[18:]))
    assert first != second and sorted(first) == sorted(second) == sorted(planned)
    assert first[:2] == second[:2] == list(planned)[:2]
    assert column(rows, "phase", str) == (["training"] * 2 + ["test"] * 16) * 2
    assert column(rows, "correct") == [planned[row["stimulus"]].answer == "yes" for row in rows]
    subjects = load_dataset(lab, study).subjects
    names = subjects.stimuli["stimulus"][subjects.stimulus]
    assert subjects.outcome.tolist() == [planned[name].answer == "yes" for name in names]


def test_a_stimulus_shown_again_is_stored_once(lab, client):
    study = add_discs(lab, named=True, repeats=3, order="shuffled")
    Subject(client).start().finish(choice="no")
    assert len({each.stimulus_id for each in list_sequence_trials(lab, study)}) == 2
    assert sorted(column(stored_rows(lab), "stimulus", str)) == ["discs/24"] * 3 + ["discs/8"] * 3
    assert load_dataset(lab, study).subjects.count_by_stimulus().tolist() == [1] * 6


def test_every_model_takes_the_trials_under_its_name(lab):
    add_discs(lab, task="labels", count=20, repeats=20)
    right = {"model": [], "coin": []}
    for row in stored_rows(lab, kind="model"):
        right[row["subject"]].append(int(row["correct"]))
        assert not row["response"].startswith("=") and not row["answer"].startswith("=")
    assert sum(right["model"]) == 40 and sum(right["coin"]) < 10


def test_misses_and_ratings_must_fit_the_task(lab, client):
    add_discs(lab, deadline_ms=500, confidence_levels=4)
    subject = Subject(client).start()
    faults = [
        {"choice": "yes"},
        {"choice": "yes", "confidence": 5},
        {"choice": "maybe", "confidence": 1},
        {"choice": "yes", "confidence": 1, "rt_ms": None},
        MISS | {"choice": "yes"},
        MISS | {"rt_ms": 500.0},
    ]
    assert [subject.send(report(1, **fault)).status_code for fault in faults] == [422] * 6
    subject.answer(**MISS).answer(choice="no", confidence=4, durations_ms=[100.5, 80.0])
    names = ("response", "timed_out", "confidence", "rt_ms", "durations_ms")
    assert [[row[name] for name in names] for row in stored_rows(lab)] == [
        ["", "1", "", "", ""],
        ["no", "0", "4", "902.5", "100.5|80.0"],
    ]
    assert stored_rows(lab)[0]["correct"] == "0"


@pytest.mark.parametrize(
    ("feedback", "told"),
    [
        ("none", []),
        ("after training runs", [[1, 2]]),
        ("after training trials", [[1], [2]]),
        ("after every run", [[1, 2], [3, 4]]),
        ("after every trial", [[1], [2], [3], [4], [5]]),
    ],
)
def test_feedback_covers_only_stored_answers_that_the_design_names(lab, client, feedback, told):
    add_discs(lab, feedback=feedback, training_runs=[2], blocks=2)
    subject = Subject(client).start().answer(5, choice="yes")
    replies = [subject.call(f"feedback/{number}") for number in range(8)]
    given = [reply.json for reply in replies if reply.status_code == 200]
    assert [[each["trial"] for each in reply] for reply in given] == told


def test_simulated_subjects_meet_the_deadline_and_rate(lab):
    study = add_discs(lab, deadline_ms=900, confidence_levels=3, repeats=25)
    sum(simulate_subjects(lab, study, 2, seed=0))
    rows = stored_rows(lab, kind="simulated")
    answered = [row for row in rows if row["timed_out"] == "0"]
    assert 10 < len(rows) - len(answered) < 60 and max(column(answered, "rt_ms")) <= 900
    assert set(column(answered, "confidence")) == {1, 2, 3}
