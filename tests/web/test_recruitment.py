import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from tests.support.labs import add_study, read_csv, stored_rows
from tests.support.subjects import Subject, plan_in, report
from visavis.errors import Refused
from visavis.sessions.amending import exclude
from visavis.sessions.progress import count_active, progress_of
from visavis.sessions.records import consent_of, find_session, list_sessions
from visavis.sessions.recruitment import STAND_IN_CODE, add_links, pilot_token, unused_links
from visavis.store.tables import metadata
from visavis.studies.lifecycle import set_status, update_study

PROLIFIC = {"mode": "prolific", "completion_code": "DONE123", "screen_out_code": "OUT456"}
SONA_URL = (
    "https://school.test/webstudy_credit.aspx?experiment_id=7&credit_token=TOKEN9&survey_code=XXXX"
)


@pytest.fixture
def wait_minutes(monkeypatch):
    def wait(minutes):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + 60 * minutes)

    return wait


def everything_stored(lab):
    with lab.database.read() as connection:
        return {
            table.name: repr(connection.execute(select(table)).all())
            for table in metadata.sorted_tables
        }


@pytest.mark.parametrize(
    ("plan", "query", "secret", "link"),
    [
        (
            PROLIFIC,
            "?PROLIFIC_PID=abc",
            "DONE123",
            "https://app.prolific.com/submissions/complete?cc=DONE123",
        ),
        (
            {"mode": "sona", "sona_credit_url": SONA_URL, "id_parameter": "who"},
            "?who=0042",
            "TOKEN9",
            SONA_URL.replace("XXXX", "0042"),
        ),
    ],
)
def test_the_way_out_is_given_only_once_all_is_stored(lab, client, plan, query, secret, link):
    add_study(lab, recruitment=plan)
    subject = Subject(client, query=query).start().answer(5)
    early = [
        client.get(f"/s/small{query}"),
        subject.open(),
        subject.call("exit"),
        subject.call("screen-out", {}),
    ]
    assert not any(secret in reply.text or "OUT456" in reply.text for reply in early)
    assert subject.finish().call("exit").json["link"] == link


def test_a_screened_out_subject_gets_that_code_and_frees_their_place(lab, client):
    study = add_study(lab, recruitment=PROLIFIC | {"target_subjects": 1, "mode": "open link"})
    subject = Subject(client, query="?PROLIFIC_PID=abc").start()
    assert progress_of(lab, study).state == "full"
    subject.call("screen-out", {})
    assert subject.call("exit").json["code"] == "OUT456"
    assert progress_of(lab, study).state == "open"


def test_an_id_alone_opens_nothing(lab, client):
    add_study(lab, recruitment=PROLIFIC)
    owner = Subject(client, query="?PROLIFIC_PID=4711").start().answer(2)
    guesser = Subject(client, query="?PROLIFIC_PID=4711")
    assert guesser.consent().json["code"] == "taken"
    assert guesser.open().status_code == 404
    assert client.post("/s/small/withdraw", data={"code": "4711"}).status_code == 404
    assert owner.answer().stored == 3


@pytest.mark.parametrize(
    "value",
    ["", "%20", "%25SURVEY_CODE%25", "%SURVEY_CODE%", "{{%25PROLIFIC_PID%25}}", "${e://Field/id}"],
)
def test_empty_ids_and_placeholders_are_never_duplicates(lab, client, value):
    add_study(lab, recruitment=PROLIFIC)
    for _ in range(2):
        Subject(client, query=f"?PROLIFIC_PID={value}").start().answer()
    assert [row["subject"] for row in stored_rows(lab, kind="pilot")] == ["pilot001", "pilot002"]


def test_consent_sent_twice_makes_one_session_and_keeps_its_text(lab, client):
    study = add_study(lab, texts={"consent": "Je consens."})
    subject = Subject(client, query="?id=a")
    assert [subject.consent().status_code for _ in range(2)] == [200, 200]
    assert progress_of(lab, study).started == 1
    consent = consent_of(lab, find_session(lab, study, "S001"))
    assert (consent["text"], consent["agreed_at"]) == (
        "Je consens.",
        pytest.approx(time.time(), abs=60),
    )


def test_consent_to_an_outdated_text_is_not_recorded(lab, client):
    study = add_study(lab)
    subject = Subject(client)
    version = plan_in(client.get("/s/small").text)["version"]
    update_study(
        lab, study, study.definition.model_copy(update={"texts": {"consent": "New terms."}})
    )
    assert (
        subject.call("start/small", {"code": subject.code, "version": version}).json["code"]
        == "outdated"
    )


def test_a_single_use_link_works_once(lab, client):
    study = add_study(lab, recruitment={"mode": "single-use links"})
    add_links(lab, study, 2)
    first, second = unused_links(lab, study)
    Subject(client, query=f"?invite={first}").start()
    refused = [
        Subject(client, query=query).consent().json["code"]
        for query in (f"?invite={first}", "?invite=x", "")
    ]
    assert refused == ["taken", "bad_link", "bad_link"]
    assert unused_links(lab, study) == [second]


def test_drafts_take_only_pilots_and_closing_lets_those_under_way_finish(lab, client):
    study = add_study(lab, status="draft", recruitment=PROLIFIC)
    assert Subject(client).consent().json["code"] == "closed"
    assert client.get("/s/small?pilot=guess").status_code == 403
    pilot = Subject(client, query=f"?pilot={pilot_token(lab, study)}").start().finish()
    assert pilot.call("exit").json == {"code": STAND_IN_CODE, "link": "/s/small/pilot-exit"}
    assert progress_of(lab, study).started == 0
    set_status(lab, study, "open")
    subject = Subject(client, query="?PROLIFIC_PID=a").start().answer()
    set_status(lab, study, "closed")
    assert Subject(client).consent().json["code"] == "closed"
    assert subject.finish().call("exit").json["code"] == "DONE123"


def test_balance_survives_crowds_drop_outs_pilots_and_exclusions(lab, app, wait_minutes):
    study = add_study(lab, design={"sequences": 4}, recruitment={"target_subjects": 22})
    rng = random.Random(0)

    def arrive(_):
        subject = Subject(app.test_client())
        return subject if subject.consent().status_code == 200 else None

    def usable():
        return [
            each
            for each in list_sessions(lab, study)
            if (each.kind, each.status) == ("human", "finished")
        ]

    for wave in range(30):
        Subject(app.test_client(), query=f"?pilot={pilot_token(lab, study)}").start().finish()
        with ThreadPoolExecutor(8) as pool:
            admitted = list(filter(None, pool.map(arrive, range(12))))
        for subject in admitted:
            subject.open()
            subject.answer() if rng.random() < 0.3 else subject.finish()
        if wave in (1, 2):
            for session in rng.sample(usable(), 3):
                exclude(lab, session, "Inattentive")
        wait_minutes(31)
        if wave > 2 and progress_of(lab, study).state == "complete":
            break
    assert sorted(Counter(each.sequence for each in usable()).values()) == [5, 5, 6, 6]


def test_a_slow_subject_keeps_their_place_and_an_absent_one_can_still_finish(
    lab, client, wait_minutes
):
    study = add_study(lab, recruitment={"target_subjects": 1})
    slow = Subject(client).start()
    for _ in range(3):
        wait_minutes(15)
        slow.answer()
        assert progress_of(lab, study).state == "full"
    wait_minutes(31)
    Subject(client).start()
    assert slow.finish().call("exit").status_code == 200


def test_ids_are_kept_in_one_table_and_addresses_in_none(lab, client, admin):
    add_study(lab, recruitment=PROLIFIC)
    client.environ_base["REMOTE_ADDR"] = "127.9.9.9"
    Subject(client, query="?PROLIFIC_PID=pid-77&SESSION_ID=sub-88").start().finish()
    stored = everything_stored(lab)
    assert [name for name, rows in stored.items() if "pid-77" in rows or "sub-88" in rows] == [
        "recruits"
    ]
    assert "127.9.9.9" not in repr(stored)
    (paid,) = read_csv(admin.get("/admin/studies/small/recruitment/payments.csv").data)
    assert (paid["recruitment_id"], paid["platform_session"], paid["status"]) == (
        "pid-77",
        "sub-88",
        "finished",
    )


def test_withdrawal_deletes_one_subject_whole(lab, client, admin):
    add_study(lab, questionnaire=True)
    Subject(client, query="?id=stays").start().finish()
    before = everything_stored(lab)
    leavers = [Subject(client, query=f"?id=leaves{at}").start().answer(3) for at in range(2)]
    leavers[0].call("questionnaire", {"age": 33})
    typed = " ".join(leavers[0].code.lower())
    assert "has been deleted" in client.post("/s/small/withdraw", data={"code": typed}).text
    found = admin.submit("/admin/studies/small/recruitment/find", {"recruitment_id": "leaves1"})
    withdraw = f"{found.request.path}/withdraw"
    assert "Nothing was deleted" in admin.submit(withdraw, {"confirmation": "yes"}).text
    admin.submit(withdraw, {"confirmation": "S003"})
    after = everything_stored(lab)
    assert sorted(name for name in before if before[name] != after[name]) == [
        "history",
        "studies",
        "withdrawn_codes",
    ]
    assert "all data of S003" in after["history"] and "leaves" not in after["history"]
    Subject(client).start().answer()
    assert stored_rows(lab)[-1]["subject"] == "S004"


def test_prolifics_replacement_gets_in_at_once_and_the_balance_holds(lab, client):
    study = add_study(lab, design={"sequences": 2}, recruitment=PROLIFIC | {"target_subjects": 2})
    subjects = [Subject(client, query=f"?PROLIFIC_PID={at}").start().answer() for at in range(4)]
    assert [each.under_way for each in progress_of(lab, study).places] == [2, 2]
    for subject in subjects[:2]:
        subject.finish()
    assert Subject(client, query="?PROLIFIC_PID=late").consent().json["code"] == "closed"


def test_a_bare_consent_holds_its_place_briefly_and_only_answers_renew_it(
    lab, client, wait_minutes
):
    study = add_study(lab, recruitment={"target_subjects": 2})
    idle, _ = Subject(client).start(), Subject(client).start().answer()
    wait_minutes(4)
    idle.open()
    assert progress_of(lab, study).state == "full"
    wait_minutes(2)
    assert (progress_of(lab, study).state, progress_of(lab, study).under_way) == ("open", 1)


@pytest.mark.parametrize("plan", [PROLIFIC, {"mode": "sona", "sona_credit_url": SONA_URL}])
def test_a_link_with_no_id_is_a_pilot_while_the_study_is_open(lab, client, admin, plan):
    study = add_study(lab, recruitment=plan | {"target_subjects": 1})
    subject = Subject(client).start().finish()
    said = subject.call("exit")
    assert subject.plan["lacksId"] and client.get(said.json["link"]).status_code == 200
    assert "DONE123" not in said.text and "TOKEN9" not in said.text
    assert (progress_of(lab, study).state, progress_of(lab, study).started) == ("open", 0)
    for page in ("", "/recruitment"):
        assert "no participant ID: 1." in admin.get(f"/admin/studies/small{page}").text
    set_status(lab, study, "closed")
    assert Subject(client).consent().json["code"] == "closed"


def test_a_new_submission_continues_an_unfinished_session_but_not_a_finished_one(
    lab, client, admin
):
    add_study(lab, recruitment=PROLIFIC)
    subject = Subject(client, query="?PROLIFIC_PID=a&SESSION_ID=first").start().answer()
    subject.call("open?PROLIFIC_PID=a&SESSION_ID=second", {"tab": "one", "study": "small"})
    subject.finish()
    (paid,) = read_csv(admin.get("/admin/studies/small/recruitment/payments.csv").data)
    assert paid["platform_session"] == "second"
    again = [Subject(client, query=f"?PROLIFIC_PID=a&SESSION_ID={n}") for n in ("second", "third")]
    assert [each.consent().json["code"] for each in again] == ["taken", "took_part"]
    assert [each.plan["door"] for each in again] == ["taken", "took_part"]


def test_a_single_use_study_lists_no_common_link_and_says_so_before_consent(lab, client, admin):
    add_study(lab, recruitment={"mode": "single-use links"})
    assert "/s/small" not in admin.get("/admin").text
    assert plan_in(client.get("/s/small").text)["door"] == "bad_link"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"texts": {"completion_code": "Su código es {codigo}."}}, "needs {code}"),
        ({"texts": {"private_code": "Note it down."}}, "needs {code}"),
        ({"texts": {"pause": "Block {number}."}}, "{number}, which nothing fills in"),
        (
            {
                "recruitment": {
                    "mode": "sona",
                    "sona_credit_url": SONA_URL.replace(
                        "webstudy_credit.aspx", "services/SonaAPI.svc/WebstudyCredit"
                    ),
                }
            },
            "server-side",
        ),
    ],
)
def test_what_would_fail_subjects_is_not_saved(lab, changes, cause):
    with pytest.raises(Refused, match=cause):
        add_study(lab, **changes)


def test_withdrawal_is_from_this_study_only_and_can_be_asked_twice(lab, client):
    add_study(lab), add_study(lab, "other")
    subject = Subject(client).start().answer()

    def withdraw(name):
        return client.post(f"/s/{name}/withdraw", data={"code": subject.code}).status_code

    assert (withdraw("other"), len(stored_rows(lab))) == (404, 1)
    assert [withdraw(name) for name in ("small", "small", "other")] == [200, 200, 404]
    assert subject.send(report(2)).json["code"] == "withdrawn"


def test_only_people_who_have_just_answered_make_a_crowd(lab, client, wait_minutes):
    add_study(lab)
    subjects = [Subject(client).start() for _ in range(3)]
    assert count_active(lab, 60) == 3  # The model's session is as new, and does not count.
    wait_minutes(2)
    subjects[0].answer()
    assert count_active(lab, 60) == 1
