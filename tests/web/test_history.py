"""The history says who did what, by whichever way in, and holds nothing of a subject."""

import getpass
import json
from contextlib import closing

import pytest
from click.testing import CliRunner
from sqlalchemy import select

from tests.support.accounts import logged_in
from tests.support.labs import add_study, form_of, read_csv
from tests.support.server import PASSWORD
from tests.support.subjects import Subject
from visavis.accounts.entries import entries
from visavis.accounts.members import change_members, members_by_study
from visavis.accounts.roster import Role, add_account
from visavis.cli import main
from visavis.errors import Unavailable
from visavis.jobs.running import work_off
from visavis.opening import back_up, open_lab, restore
from visavis.sessions.withdrawal import withdraw_by_code
from visavis.settings import load_settings
from visavis.store.tables import history
from visavis.studies.lifecycle import delete_study

sqlite_only = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])
SMALL = "/admin/studies/small"
PYTHON, COMMAND = (f"{getpass.getuser()} ({way})" for way in ("Python", "command"))


def told(lab, study):
    return [(each.who, each.what) for each in reversed(entries(lab, study.id))]


def run(lab, command, *more):
    arguments = [*command.split(), *map(str, more), "--data", str(lab.settings.data_folder)]
    result = CliRunner().invoke(main, arguments)
    return result.stdout if result.exit_code == 0 else result.output


def test_it_tells_who_did_what_and_nothing_of_a_subject(lab, client, admin):
    study = add_study(lab)
    first, second = (Subject(client, query=f"?id=ID-{at}").start().finish() for at in (4711, 4712))
    changes = {"recruitment.target_subjects": "5", "texts.consent": "Mine"}
    admin.submit(f"{SMALL}/settings", form_of(study.definition, **changes))
    for _ in range(2):  # Doing the same again adds nothing.
        admin.submit(f"{SMALL}/subjects/S001/exclude", {"reason": "has a migraine"})
        admin.get(f"{SMALL}/recruitment")
        admin.get(f"{SMALL}/recruitment/payments.csv")
    admin.submit(f"{SMALL}/recruitment/find", {"recruitment_id": "ID-4711"})
    admin.submit(f"{SMALL}/subjects/S001/include")
    admin.get(f"{SMALL}/results")
    admin.get(f"{SMALL}/data/csv").close()
    admin.submit(f"{SMALL}/subjects/S001/withdraw", {"confirmation": "S001"})
    withdraw_by_code(lab, study, second.code)
    admin.submit(f"{SMALL}/status", {"status": "closed"})
    assert told(lab, study) == [
        (PYTHON, "created the study"),
        (PYTHON, "opened the study"),
        ("admin", "changed recruitment.target_subjects from 0 to 5; texts.consent"),
        ("admin", "excluded S001"),
        ("admin", "read the recruitment IDs"),
        ("admin", "downloaded small-payments.csv"),
        ("admin", "read which recruitment ID S001 has"),
        ("admin", "included S001"),
        ("admin", "downloaded small.csv"),
        ("admin", "deleted all data of S001"),
        (PYTHON, "deleted all data of S002"),
        ("admin", "closed the study"),
    ]
    with lab.database.read() as connection:
        stored = str(connection.execute(select(history.c.actor, history.c.what)).all())
    assert [word for word in ("4711", "4712", "migraine", first.code) if word in stored] == []
    assert len(read_csv(admin.get(f"{SMALL}/history/history.csv").data)) == 12


@sqlite_only
def test_a_pooled_file_is_in_each_studys_history(lab, client, admin):
    studies = [add_study(lab, name) for name in ("small", "other")]
    for each in studies:
        Subject(client, each.name).start().finish()
    assert admin.get(f"{SMALL}/tables/observers.csv?with=other").status_code == 200
    (who, what), same = (told(lab, each)[-1] for each in studies)
    assert (who, what) == same
    assert what.startswith("downloaded small+other")


@sqlite_only
def test_commands_manage_people_and_are_recorded(lab, tmp_path):
    add_study(lab)
    assert "no administrator" in run(lab, "admin add b --password password --role experimenter")
    run(lab, "admin add a --password password")
    run(lab, "admin add b --password password --role experimenter")
    assert run(lab, "admin", "list") == "a\tadministrator\nb\texperimenter\n"
    assert "no account named 'c'" in run(lab, "study members small --add a --add c")
    assert run(lab, "study members small --add B") == "b\n"
    run(lab, "export", "small", "--out", tmp_path / "small.csv")
    listed = json.loads(run(lab, "study", "history", "small", "--json"))
    assert [(each["who"], each["what"]) for each in listed[:2]] == [
        (COMMAND, "downloaded an export in the format csv"),
        (COMMAND, "added the member b"),
    ]
    run(lab, "admin role b administrator")
    run(lab, "admin remove a")
    run(lab, "backup", tmp_path / "backup")
    assert "no administrator" in run(lab, "admin remove b")
    assert f"{COMMAND}\tdownloaded a backup" in run(lab, "admin", "history").splitlines()[0]


@sqlite_only
def test_with_no_room_to_record_only_a_command_gets_the_data(lab, admin, tmp_path, monkeypatch):
    def fail(*_):
        raise Unavailable("The disk is full.")

    add_study(lab)
    monkeypatch.setattr("visavis.accounts.history.record", fail)
    assert admin.get(f"{SMALL}/data/csv").status_code == 503
    run(lab, "export", "small", "--out", tmp_path / "rescued.csv")
    assert (tmp_path / "rescued.csv").exists()


@sqlite_only
def test_members_and_administrators_see_who_deleted_a_study(lab, app, admin):
    add_account(lab, "b", PASSWORD, Role.EXPERIMENTER)
    study, member = add_study(lab), logged_in(app, "b")
    change_members(lab, study, added=["b"])
    admin.submit(f"{SMALL}/delete")
    work_off(lab)
    for client in (admin, member):
        assert "by admin" in client.get("/admin").text
        assert "added the member b" in client.get(f"/admin/deleted/{study.id}").text
    assert "admin\tdeleted the study" in run(lab, "study", "history", "small")
    assert len(told(lab, add_study(lab))) == 2
    assert member.get(SMALL).status_code == 403


def test_after_a_restore_no_study_inherits_from_a_deleted_one(lab, tmp_path, request, database_url):
    add_account(lab, "admin", PASSWORD)
    change_members(lab, gone := add_study(lab), added=["admin"])
    delete_study(lab, gone)
    work_off(lab)
    back_up(lab, tmp_path / "backup")
    fresh_url = database_url and request.getfixturevalue("postgres").new_database()
    settings = load_settings(tmp_path / "copy", database_url=fresh_url)
    restore(settings, tmp_path / "backup")
    with closing(open_lab(settings)) as copy:
        study = add_study(copy)
        assert (len(told(copy, study)), members_by_study(copy)[study.id]) == (2, [])
