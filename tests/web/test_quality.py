"""Flags, exclusion rules, the training criterion and series, as a lab meets them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support import materials
from tests.support.accounts import logged_in
from tests.support.conduct import guessing, honest, repeating, take
from tests.support.guessers import share_at_chance
from tests.support.labs import add_discs, add_study, column, form_of, read_csv, stored_rows
from tests.support.server import PASSWORD
from tests.support.subjects import Subject, report
from visavis.accounts.roster import Role, add_account
from visavis.errors import Conflict, Refused
from visavis.exports.methods import describe_study
from visavis.exports.trial_rows import csv_chunks
from visavis.opening import open_lab
from visavis.results.reading.files import datasets_for_analysis
from visavis.review.datasets import load_dataset
from visavis.review.quality import quality_table
from visavis.sessions.answers import AnswerBook
from visavis.sessions.assignment import assigned_stimulus
from visavis.sessions.judging import judge_the_rest
from visavis.sessions.participation import session_of_code
from visavis.sessions.progress import progress_of
from visavis.sessions.records import find_session, list_sessions
from visavis.sessions.withdrawal import withdraw
from visavis.store.tables import sessions
from visavis.studies.lifecycle import update_study
from visavis.studies.records import find_study

STUDY = "/admin/studies/small"
sqlite_only = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])


def discs_study(lab, name="small", design=None, **definition):
    """Twenty trials of two intervals."""
    design = {"task": "intervals", "image_ms": [50], "repeats": 10, "blocks": 1} | (design or {})
    return add_study(lab, name, {"training_runs": []} | design, paradigm="discs", **definition)


def answer(lab, subject, *rights, **changes):
    """The next trials, each right or wrong."""
    session = session_of_code(lab, subject.code)
    for is_right in rights:
        is_first = assigned_stimulus(lab, session.id, subject.stored + 1).answer == "first"
        subject.answer(choice="first" if is_first == is_right else "second", **changes)
    return subject


def change(lab, name, **values):
    study = find_study(lab, name)
    update_study(lab, study, type(study.definition)(**study.definition.model_dump() | values))


@sqlite_only
@pytest.mark.parametrize("task", ["click", "yes/no", "intervals", "places", "labels"])
def test_every_task_tells_the_careless_from_the_honest(lab, discs, task):
    count = {"places": 4, "labels": 8}.get(task, 2)
    study = discs_study(lab, design={"task": task, "count": count, "repeats": 40})
    book, rng = AnswerBook(lab), np.random.default_rng(1)
    assert [take(lab, book, study, honest, rng).flags for _ in range(10)] == [[]] * 10
    assert take(lab, book, study, repeating, rng).flags == ["at chance", "one answer"]
    if task != "click":  # The paradigm does not say what chance is.
        assert take(lab, book, study, guessing, rng).flags == ["at chance"]


@sqlite_only
def test_a_script_is_flagged_wherever_its_session_shows(lab, client, admin, tmp_path):
    study = add_study(lab, design={"repeats": [3]}, recruitment={"completion_code": "DONE"})
    script = Subject(client, query="?id=script").start().finish(x=3.0, y=3.0)
    take(lab, AnswerBook(lab), study, honest, np.random.default_rng(0), "person")
    flags = "impossible time, at chance, one answer"
    assert script.call("exit").json["code"] == "DONE"
    paid = read_csv(admin.get(f"{STUDY}/recruitment/payments.csv").data)
    assert column(paid, "quality_flags", str) == ["", flags]
    assert {(row["subject"], row["quality_flags"]) for row in stored_rows(lab)} == {
        ("S001", flags),
        ("S002", ""),
    }
    said = "Of those included, 1 is flagged (1 at chance, 1 impossible time, 1 one answer)."
    assert f'class="notice">small: {said}' in admin.get(f"{STUDY}/results").text
    assert "claim more time" in admin.get(f"{STUDY}/subjects/S001").text
    (tmp_path / "t.csv").write_bytes(b"".join(csv_chunks(lab, study, simulated=False)))
    assert said in datasets_for_analysis([tmp_path / "t.csv"], None, print)[0].included

    with lab.database.write() as connection:  # As an earlier release left them.
        connection.execute(sessions.update().values(quality_flags=None))
    open_lab(lab.settings).close()
    assert [each.quality_flags for each in list_sessions(lab, study)] == [flags, "", None]


@sqlite_only
@pytest.mark.parametrize(("affected", "flags"), [(6, []), (7, ["hidden", "too fast"])])
def test_over_a_third_is_much_of_the_time(lab, client, discs, affected, flags):
    study = discs_study(lab)
    subject = answer(lab, Subject(client).start(), *[True] * affected, rt_ms=249.0, hidden_ms=9.0)
    answer(lab, subject, *[True] * (20 - affected), rt_ms=300.0)
    assert find_session(lab, study, "S001").flags == ["impossible time", *flags]


@sqlite_only
def test_a_paradigm_that_fails_to_judge_loses_no_answer(lab, client, discs, monkeypatch):
    study = add_discs(lab)
    monkeypatch.setattr(type(discs), "easiest", lambda *_: 1 / 0)
    Subject(client).start().finish(choice="yes")
    session = find_session(lab, study, "S001")
    assert (session.status, session.quality_flags) == ("finished", None)


def test_rules_exclude_free_the_place_and_stay_undone(lab, client, admin, discs):
    rules = {"easiest_under_percent": 80, "hidden_over_percent": 0}
    study = discs_study(lab, exclusion=rules, recruitment={"target_subjects": 1})
    poor = answer(lab, Subject(client).start(), *[True] * 15, *[False] * 5)
    assert progress_of(lab, study).state == "open"
    answer(lab, answer(lab, Subject(client).start(), True, hidden_ms=1.0), *[True] * 19)
    answer(lab, Subject(client).start(), *[True] * 16, *[False] * 4)
    assert progress_of(lab, study).state == "complete"
    assert {row["subject"]: row["exclusion_reason"] for row in stored_rows(lab)} == {
        "S001": "By rule, for getting under 80% of the easiest trials right",
        "S002": "By rule, for hiding the page during over 0% of the test trials",
        "S003": "",
    }

    admin.submit(f"{STUDY}/subjects/S001/include")
    assert poor.send(report(20, choice="first")).json["stored"] == 20
    judge_the_rest(lab)
    assert find_session(lab, study, "S001").status == "finished"
    methods = describe_study(lab, study)
    assert (
        "trials right (n = 1); hiding the page during over 0% of the test trials (n = 1)" in methods
    )
    assert "the rules excluded 2 subjects. The experimenter undid 1 of these exclusions." in methods
    history = admin.get(f"{STUDY}/history").text
    assert all(each in history for each in ("(automatic)", "S002, by the study", "included"))
    with pytest.raises(Conflict, match="rules are frozen"):
        change(lab, "small", exclusion={})


@sqlite_only
def test_the_form_sets_rules_and_refuses_what_the_task_cannot_score(lab, admin):
    study = add_study(lab)
    typed = {"exclusion.one_answer": "on", "exclusion.fast_over_percent": "0", "series": "days"}
    admin.submit(f"{STUDY}/settings", form_of(study.definition, **typed))
    saved = find_study(lab, "small").definition
    assert list(saved.exclusion.in_words(study.task)) == ["one_answer", "fast_over_percent"]
    for definition, cause in (
        ({"paradigm": "light", "exclusion": {"at_chance": True}}, "no right answers"),
        ({"design": {"training_runs": [], "training_criterion_percent": 50}}, "a training run"),
        ({"series": "days", "recruitment": {"mode": "single-use links"}}, "single-use link"),
    ):
        with pytest.raises(Refused, match=cause):
            add_study(lab, "other", **definition)


CRITERION = {"training_runs": [1, 3], "training_criterion_percent": 60, "repeats": 1}


@pytest.mark.parametrize("failures", [0, 1, 2])
def test_reaching_the_criterion_skips_the_rest_of_the_training(lab, client, admin, discs, failures):
    study = discs_study(lab, design=CRITERION)
    subject = answer(lab, Subject(client).start(), False, *[True, False, False] * failures)
    assert answer(lab, subject, True, False, True).stored == 10
    last_attempt = list(range(2 + 3 * failures, 5 + 3 * failures))
    assert column(subject.call("feedback/4").json, "trial", int) == last_attempt
    answer(lab, subject, True, True)
    rows = stored_rows(lab)
    assert column(rows, "trial", int) == [*range(1, 5 + 3 * failures), 11, 12]
    assert column(rows, "phase", str)[-3:] == ["training", "test", "test"]
    assert len(load_dataset(lab, study).subjects.outcome) == 2
    (row,) = read_csv(admin.get(f"{STUDY}/subjects/quality.csv").data)
    assert (int(row["answers"]), int(row["attempts"])) == (len(rows), failures + 1)
    assert "get 2 of the 3 trials of its last run right, within 3" in describe_study(lab, study)


def test_failing_the_training_ends_the_session_for_good(lab, client, admin, discs):
    plan = {"completion_code": "DONE", "screen_out_code": "OUT", "target_subjects": 1}
    study = discs_study(lab, design=CRITERION, recruitment=plan)
    subject = answer(lab, Subject(client, query="?id=a").start(), True, *[True, False, False] * 3)
    assert subject.send(report(10, choice="first")).json == {"stored": 10, "screened_out": True}
    assert subject.call("open", {"tab": "one", "study": "small", "moved": True}).json[
        "screened_out"
    ]
    assert subject.send(report(11, choice="first")).status_code == 409
    assert subject.call("exit").json["code"] == "OUT"
    assert progress_of(lab, study).state == "open"
    (paid,) = read_csv(admin.get(f"{STUDY}/recruitment/payments.csv").data)
    assert paid["status"] == "failed training"
    assert "left out: 1 failed training" in load_dataset(lab, study).included


def arrive(lab, client, study, recruitment_id):
    subject = Subject(client, study, f"?id={recruitment_id}").start()
    return session_of_code(lab, subject.code).label


def test_a_series_gives_each_person_one_label(lab, client, discs):
    first = discs_study(lab, "first")
    assert [arrive(lab, client, "first", each) for each in "abc"] == ["S001", "S002", "S003"]
    change(lab, "first", series="days")
    discs_study(lab, "second", series="days")
    discs_study(lab, "apart", series="other")
    withdraw(lab, find_session(lab, first, "S003"))
    labels = [arrive(lab, client, "second", each) for each in ("b", "new", "", "", "a")]
    assert [labels[0], labels[-1]] == ["S002", "S001"]
    assert labels[1:4] == ["S004", "S005", "S006"]
    assert arrive(lab, client, "first", "new") == "S004"
    assert arrive(lab, client, "apart", "b") == "S001"
    assert load_dataset(lab, find_study(lab, "second")).people == "days"
    with pytest.raises(Conflict, match="stays there"):
        change(lab, "second", series="")
    discs_study(lab, "late")
    arrive(lab, client, "late", "z")
    with pytest.raises(Conflict, match="numbered apart"):
        change(lab, "late", series="days")


@sqlite_only
def test_withdrawal_says_what_it_leaves(lab, client, admin, discs):
    for name in ("small", "second", "third"):
        discs_study(lab, name, series="days")
    subject = Subject(client, query="?id=a").start()
    assert [arrive(lab, client, *each) for each in (("second", "a"), ("third", "b"))] == [
        "S001",
        "S002",
    ]
    assert "/admin/studies/second/subjects/S001" in admin.get(f"{STUDY}/subjects/S001").text
    assert "This study (small) is one of a series" in client.get("/s/small/withdraw").text
    page = client.post("/s/small/withdraw", data={"code": subject.code}).text
    assert ("/s/second/withdraw" in page, "third" in page) == (True, False)
    assert find_session(lab, find_study(lab, "second"), "S001")


@sqlite_only
def test_nobody_joins_the_series_of_a_study_that_is_not_theirs(lab, app, admin):
    definition = add_study(lab, series="days").definition
    add_account(lab, "guest", PASSWORD, role=Role.EXPERIMENTER)
    page = logged_in(app, "guest").submit("/admin/new", form_of(definition, name="mine"))
    assert "has a study of which you are not a member" in page.text


@sqlite_only
def test_a_person_counts_once_in_a_pool_of_their_series(lab, admin, discs):
    book, rng = AnswerBook(lab), np.random.default_rng(0)
    for name, series in (("small", "days"), ("second", "days"), ("apart", "")):
        study = discs_study(lab, name, series=series)
        for person in "abc":
            take(lab, book, study, honest, rng, person)
    for other, people in (("second", "3"), ("apart", "6")):
        rows = read_csv(admin.get(f"{STUDY}/tables/summary.csv?with={other}").data)
        counts = [row["count"] for row in rows if row["observers"] == "Subjects"]
        assert counts == ["3", "3", people]
    assert admin.get(f"{STUDY}/results?with=second&singles=on").status_code == 200


@sqlite_only
def test_an_adaptive_study_starts_after_a_skipped_attempt(lab):
    design = {"order": "adaptive", "repeats": [6], "adaptive_trials": 10}
    study = add_study(lab, design=design | {"training_criterion_percent": 1})
    session = take(lab, AnswerBook(lab), study, honest, np.random.default_rng(0))
    assert (session.status, session.flags) == ("finished", [])
    assert column(stored_rows(lab), "trial", int)[:4] == [1, 2, 7, 8]


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_people_who_arrive_at_once_in_a_series_get_labels_of_their_own(lab, app, discs):
    for name in ("first", "second"):
        discs_study(lab, name, series="days")
    arrivals = [(name, f"{name}{at}") for at in range(8) for name in ("first", "second")]
    with ThreadPoolExecutor(4) as crowd:
        labels = list(crowd.map(lambda each: arrive(lab, app.test_client(), *each), arrivals))
    assert sorted(labels) == [f"S{number:03d}" for number in range(1, 17)]


@sqlite_only
@pytest.mark.parametrize("seen_level", [1, 4])
def test_either_end_of_a_tables_difficulty_may_be_the_easy_one(lab, client, tmp_path, seen_level):
    rows = [(f"{at}.png", ("cat", "dog")[at // 4 % 2], 1 + at % 4) for at in range(48)]
    design = {"difficulty": "level", "training_runs": [2], "training_criterion_percent": 50}
    files = {"trials.csv": materials.table("image,answer,level", rows), **materials.pngs(48)}
    materials.write(tmp_path, files | {"study.toml": materials.study_file("small", **design)})
    study, subject = materials.add(lab, tmp_path / "study.toml"), Subject(client).start()
    session = session_of_code(lab, subject.code)
    while subject.stored < session.trials_planned:
        shown = assigned_stimulus(lab, session.id, subject.stored + 1)
        sees = subject.stored < 2 or shown.conditions["level"] == seen_level
        subject.answer(choice=shown.answer if sees else ("cat", "dog")[subject.stored % 2])
    session = find_session(lab, study, "S001")
    table = quality_table(lab, study, [session])
    row = dict(zip((each.name for each in table.headings), table.rows[0], strict=True))
    assert (row["easy_rate"], row["answers"], session.flags) == (1, 50, ["impossible time"])


def test_luck_at_one_end_of_a_short_session_seldom_hides_a_guesser():
    assert share_at_chance(np.inf, repeats=8, runs=300) > 0.85
    assert share_at_chance(0.7, repeats=8, runs=300) < 0.02
