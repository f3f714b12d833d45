import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from tests.support.labs import add_study, read_csv, stored_rows
from tests.support.subjects import Subject, plan_in
from visavis.lab.progress import progress_of
from visavis.lab.recruitment import add_links, pilot_token, unused_links
from visavis.lab.sessions import consent_of, exclude, find_session, list_sessions
from visavis.lab.studies import set_status, update_study
from visavis.store.tables import metadata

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
    study = add_study(lab, recruitment=PROLIFIC | {"target_subjects": 1})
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
    assert [row["subject"] for row in stored_rows(lab)] == ["S001", "S002"]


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
    assert (pilot.call("exit").json, progress_of(lab, study).started) == ({}, 0)
    set_status(lab, study, "open")
    subject = Subject(client).start().answer()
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
    assert [name for name in before if before[name] != after[name]] == ["studies"]
    Subject(client).start().answer()
    assert stored_rows(lab)[-1]["subject"] == "S004"
