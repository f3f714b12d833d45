"""Administrators add, reset and remove accounts; everyone can change their own password."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.accounts import logged_in
from tests.support.labs import add_study
from tests.support.server import PASSWORD
from visavis.accounts.entries import entries
from visavis.accounts.members import change_members, members_by_study
from visavis.accounts.roster import Role, add_account, add_configured_account, remove_account, roles
from visavis.errors import Conflict
from visavis.lab import Lab

sqlite_only = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])
NEW = "a new password"


def is_logged_in(client):
    return client.get("/admin").status_code == 200


def test_an_account_from_its_first_day_to_its_last(lab, app, admin):
    def post(action, **form):
        return admin.submit(f"/admin/people/{action}", {"account": "b"} | form).text

    assert "8 to" in post("add", password="short", role="experimenter")
    assert "can log in now" in post("add", password=PASSWORD, role="experimenter")
    client, study = logged_in(app, "b"), add_study(lab)
    change_members(lab, study, added=["b"])
    assert client.get("/admin/people").status_code == 403
    post("role", role="administrator")
    assert client.get("/admin/people").status_code == 200
    post("reset", password=NEW)
    assert not is_logged_in(client)
    client = logged_in(app, "b", NEW)
    assert is_logged_in(client)
    post("remove")
    assert not is_logged_in(client)
    post("add", password=NEW, role="experimenter")
    assert (is_logged_in(client), members_by_study(lab)[study.id]) == (False, [])
    assert [each.what for each in entries(lab) if each.who == "admin"] == [
        "added the account b, as an experimenter",
        "removed the account b",
        "replaced the password of b",
        "changed the account b to an administrator",
        "added the account b, as an experimenter",
    ]


@sqlite_only
def test_the_last_administrator_stays(lab, admin):
    add_account(lab, "b", PASSWORD, Role.EXPERIMENTER)
    for action in ("role", "remove"):
        reply = admin.submit(
            f"/admin/people/{action}", {"account": "admin", "role": "experimenter"}
        )
        assert "no administrator" in reply.text
    assert roles(lab) == {"admin": "administrator", "b": "experimenter"}


def test_two_administrators_cannot_remove_each_other(lab):
    def remove(name):
        with suppress(Conflict):
            remove_account(lab, name)

    for name in "ab":
        add_account(lab, name, PASSWORD)
    with ThreadPoolExecutor() as threads:
        list(threads.map(remove, "ab"))
    assert len(roles(lab)) == 1


@sqlite_only
def test_a_restart_does_not_bring_the_configured_account_back(lab):
    lab = Lab(lab.settings.model_copy(update={"admin_password": PASSWORD}), lab.database, "key")
    add_configured_account(lab)
    assert roles(lab) == {"admin": "administrator"}
    add_account(lab, "b", PASSWORD)
    remove_account(lab, "admin")
    add_configured_account(lab)
    assert list(roles(lab)) == ["b"]


@sqlite_only
def test_changing_ones_password_ends_only_the_other_logins(app, admin):
    def change(old, again=NEW):
        return admin.submit("/admin/account", {"old": old, "new": NEW, "again": again}).text

    elsewhere = logged_in(app, "admin")
    assert "not your present password" in change("a wrong one")
    assert "differ" in change(PASSWORD, "mistyped password")
    assert is_logged_in(elsewhere)
    assert "has been changed" in change(PASSWORD)
    assert (is_logged_in(admin), is_logged_in(elsewhere)) == (True, False)
    assert is_logged_in(logged_in(app, "admin", NEW))
