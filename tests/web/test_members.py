"""An account reaches the studies that it is a member of, and nothing of any other."""

import io
import json

import pytest
from sqlalchemy import select

from tests.support.accounts import logged_in
from tests.support.labs import add_study, form_of
from tests.support.materials import add, pngs, table, write, zipped
from tests.support.routes import private_routes
from tests.support.server import PASSWORD
from tests.support.subjects import Subject
from visavis.accounts.members import change_members, members_by_study
from visavis.accounts.roster import Role, add_account
from visavis.jobs.running import work_off
from visavis.store.tables import metadata
from visavis.studies.lifecycle import delete_study
from visavis.studies.records import all_studies, find_study

sqlite_only = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])
# A new route must refuse a non-member, or be added here because it shows nothing of a study.
FOR_EVERY_ACCOUNT = {
    "admin.studies.index",
    "admin.design.new",
    "admin.design.preset_picture",
    "admin.design.create",
    "admin.design.upload",
    "admin.design.import_progress",
    "admin.design.sample",
    "admin.design.power",
    "admin.detector.page",
    "admin.history.of_deleted",
    "admin.people.own_account",
    "admin.texts.follow",
}
PRIVATE = ("Hush", "ID-4711", "S001")
IMAGES = pngs(2) | {
    "trials.csv": table("image,answer", [("0.png", "left-x"), ("1.png", "right-x")])
}


@pytest.fixture
def outsider(app, lab, admin):
    """An experimenter, in a lab with a study that is not theirs."""
    add_account(lab, "outsider", PASSWORD, Role.EXPERIMENTER)
    add_study(lab, "hush")
    Subject(app.test_client(), "hush", "?id=ID-4711").start().finish()
    return logged_in(app, "outsider")


def everything_in(lab):
    with lab.database.read() as connection:
        return [connection.execute(select(each)).all() for each in metadata.sorted_tables]


def unguarded(app, client, **values):
    """The endpoints that let the client in unlisted, or show it anything of the study."""
    naming = dict.fromkeys(("name", "study", "copy", "with"), "hush")
    form = naming | {"account": "outsider", "role": "administrator", "password": PASSWORD}
    found = set()
    for endpoint, method, address in private_routes(app, name="hush", **values):
        if endpoint == "admin.log_out":
            continue
        if method in ("GET", "HEAD"):
            reply = client.open(address, method=method, query_string=naming)
        else:
            reply = client.submit(address, form, method=method)
        is_let_in = reply.status_code != 403 and endpoint not in FOR_EVERY_ACCOUNT
        if is_let_in or any(word.encode() in reply.data for word in PRIVATE):
            found.add(endpoint)
    return found


@sqlite_only
def test_no_route_lets_a_non_member_read_or_change_anything(lab, app, outsider):
    gone = add_study(lab, "hush-gone")
    delete_study(lab, gone)
    before = everything_in(lab)
    assert unguarded(app, outsider, study_id=gone.id) == set()
    assert everything_in(lab) == before
    assert "hush" not in outsider.get("/admin").text
    assert outsider.get(f"/admin/deleted/{gone.id}").status_code == 404


@sqlite_only
def test_the_walk_finds_a_route_that_is_not_guarded(lab, app):
    app.add_url_rule("/admin/everything", "careless", lambda: "Anything")
    add_account(lab, "admin", PASSWORD)
    add_account(lab, "outsider", PASSWORD, Role.EXPERIMENTER)
    add_study(lab, "hush")
    assert unguarded(app, logged_in(app, "outsider")) == {"careless"}


def test_membership_holds_from_the_next_request(lab, admin, outsider):
    page = "/admin/studies/hush/recruitment"
    assert "not a member of hush" in outsider.get(page).text
    admin.submit("/admin/studies/hush/members/add", {"account": "Outsider"})
    assert "ID-4711" in outsider.get(page).text
    assert "Hush" in outsider.get("/admin").text
    left = outsider.submit("/admin/studies/hush/members/remove", {"account": "outsider"})
    assert (left.status_code, outsider.get(page).status_code) == (200, 403)
    # The thread that served the account serves a subject next.
    assert outsider.get("/s/hush").status_code == 200


@sqlite_only
def test_results_are_pooled_only_with_ones_own_studies(lab, app, admin, outsider):
    change_members(lab, add_study(lab, "mine"), added=["outsider"])
    Subject(app.test_client(), "mine").start().finish()
    for path in ("results", "tables/observers.csv"):
        address = f"/admin/studies/mine/{path}?with=hush"
        assert "hush" in str(admin.get(address).headers) + admin.get(address).text
        assert outsider.get(address).status_code == 200
        assert outsider.get(address).text.replace("with=hush", "").count("hush") == 0


@sqlite_only
def test_whoever_makes_a_study_is_its_only_member(lab, outsider):
    hush = find_study(lab, "hush").definition
    outsider.submit("/admin/new", form_of(hush, name="typed"))
    outsider.submit("/admin/import", {"file": (io.BytesIO(zipped(IMAGES)), "hush.zip")})
    members = members_by_study(lab)
    assert {each.name: members[each.id] for each in all_studies(lab)} == {
        "hush": [],
        "typed": ["outsider"],
        "hush-2": ["outsider"],
    }


@sqlite_only
def test_another_studys_images_cannot_be_named_in_a_form(lab, tmp_path, admin, outsider):
    theirs = add(lab, write(tmp_path / "theirs", IMAGES))
    form = form_of(theirs.definition, name="borrowed")
    assert json.loads(form["design.contents"])["hash"] == theirs.materials
    for path in ("/admin/preview", "/admin/new"):
        assert "not in this lab" in outsider.submit(path, form).text
    assert "data:image" in admin.submit("/admin/preview", form).text
    change_members(lab, theirs, added=["outsider"])
    assert "created as a draft" in outsider.submit("/admin/new", form).text
    work_off(lab)
    change_members(lab, theirs, removed=["outsider"])
    assert "data:image" in outsider.submit("/admin/preview", form).text  # The copy is their own.
