"""Studies that change, or stop being runnable, while someone is using them."""

import json
import re

import pytest
from sqlalchemy import select

from tests.support.labs import add_study, form_of, stored_rows
from tests.support.subjects import Subject, report
from visavis.errors import Refused
from visavis.exports import stimulus_files, trial_rows
from visavis.jobs.running import work_off
from visavis.observers.simulating import simulate_subjects
from visavis.review import datasets as stored
from visavis.store.tables import studies
from visavis.studies import stimuli
from visavis.studies.definition import from_preset
from visavis.studies.lifecycle import create_study, delete_study, free_name, update_study
from visavis.studies.records import all_studies, find_study

STUDY = "/admin/studies/small"


def open_settings(admin, study):
    return form_of(study.definition, seen=seen_in(admin.get(f"{STUDY}/settings").text))


def seen_in(page):
    return re.search(r'name="seen" value="(.*?)"', page)[1]


def redesign(lab, study):
    design = study.design.model_copy(update={"elements": 150})
    update_study(lab, study, study.definition.model_copy(update={"design": design}))


def test_the_later_of_two_saves_shows_the_conflict_and_undoes_nothing(lab, admin):
    study = add_study(lab)
    first, second = open_settings(admin, study), open_settings(admin, study)
    first |= {"design.elements": "150", "title": "First", "questionnaire": "on"}
    for _ in range(2):  # A double click.
        assert "have been saved" in admin.submit(f"{STUDY}/settings", first).text
    saved = find_study(lab, "small")
    page = admin.submit(f"{STUDY}/settings", second | {"title": "Second", "language": "es"}).text
    assert find_study(lab, "small") == saved
    conflicts = re.findall(
        r'row">(.*?)</th><td class="prose">(.*?)</td><td>(?:<strong>)?(\w+)', page
    )
    assert sorted(conflicts) == [
        ("Ask age, gender and eyesight", "on", "Theirs"),
        ("Elements (N)", "150", "Theirs"),
        ("Title", "First", "Yours"),
    ]
    assert all(f'value="{typed}"' in page for typed in ("150", "Second", "es"))
    admin.submit(f"{STUDY}/settings", first | {"title": "Second", "seen": seen_in(page)})
    assert find_study(lab, "small").definition.title == "Second"


def test_a_freeze_while_settings_are_open_saves_the_other_fields(lab, client, admin):
    study = add_study(lab)
    form = open_settings(admin, study) | {"design.elements": "many", "title": "Renamed"}
    Subject(client).start()
    page = admin.submit(f"{STUDY}/settings", form).text
    assert "Not saved: Elements (N): many" in page
    now = find_study(lab, "small")
    assert (now.definition.title, now.design) == ("Renamed", study.design)


def test_a_double_click_on_create_succeeds_once(lab, admin):
    form = form_of(from_preset("alignments-100"))
    assert ["has been created" in admin.submit("/admin/new", form).text for _ in "12"] == [True] * 2
    assert "already" in admin.submit("/admin/new", form | {"title": "Another"}).text
    assert len(all_studies(lab)) == 1


@pytest.mark.parametrize("change", [redesign, delete_study])
@pytest.mark.parametrize(
    ("path", "module"),
    [("data/csv", trial_rows), ("data/stimuli", stimulus_files), ("results", stored)],
)
def test_a_study_replaced_under_a_page_is_said_to_be(lab, admin, monkeypatch, change, path, module):
    study = add_study(lab)

    def list_after_change(*args):
        change(lab, study)
        work_off(lab, "clear")
        return stimuli.list_sequence_trials(*args)

    monkeypatch.setattr(module, "list_sequence_trials", list_after_change)
    reply = admin.get(f"{STUDY}/{path}")
    expected = (409, "new design meanwhile") if change is redesign else (404, "has been deleted")
    assert (reply.status_code, expected[1] in reply.text) == (expected[0], True)


@pytest.mark.parametrize("change", [redesign, delete_study])
def test_a_simulation_stops_plainly_when_its_study_is_replaced(lab, change):
    study = add_study(lab)
    steps = simulate_subjects(lab, study, 30, seed=0)
    next(steps)
    change(lab, study)
    with pytest.raises(Refused, match=r"new design|deleted"):
        list(steps)


@pytest.mark.parametrize(
    ("edit", "version", "cause"),
    [
        ({"paradigm": "removed"}, 1, "removed, is not installed"),
        ({"recruitment": {"target_subjects": 10**9}}, 1, "must be 100000 or less"),
        ({"design": {"elements": 5}}, 1, "design.elements"),
        ({}, 0, "made with version 0"),
    ],
)
def test_a_study_that_cannot_run_is_listed_exported_and_harms_no_other(
    lab, client, admin, edit, version, cause
):
    add_study(lab), add_study(lab, "other")
    subject = Subject(client, query="?id=a").start().answer(3)
    before = [row | {"task": ""} for row in stored_rows(lab)]
    with lab.database.write() as connection:
        definition = connection.scalar(select(studies.c.definition).filter_by(name="small"))
        changes = {"definition": json.dumps(json.loads(definition) | edit)}
        connection.execute(
            studies.update().filter_by(name="small").values(paradigm_version=version, **changes)
        )
    lab.caches.clear()  # As a restart would.

    assert all(words in admin.get("/admin").text for words in ("unavailable", cause))
    assert stored_rows(lab) == before
    exports = [f"/data/{name}" for name in ("csv", "xlsx", "bids", "psych-ds", "stimuli")]
    pages = ["", "/data", "/recruitment", "/subjects/S001", "/study.toml", *exports]
    assert [page for page in pages if admin.get(STUDY + page).status_code != 200] == []
    assert cause in admin.get(f"{STUDY}/results").text
    assert admin.get(f"{STUDY}/settings").status_code in (200, 409)
    refused = [client.get("/s/small"), subject.call("image/4/620"), subject.send(report(4))]
    assert [reply.status_code for reply in refused] == [409] * 3
    Subject(client, "other").start().finish()
    assert admin.get("/admin/studies/other/results").status_code == 200
    assert client.post("/s/small/withdraw", data={"code": subject.code}).status_code == 200


@pytest.mark.parametrize("database_url", [""], ids=["sqlite"])
def test_a_copy_of_a_long_name_that_ends_in_a_number_gets_the_next(lab):
    name = "a" * 45 + "-2"
    create_study(lab, from_preset("light").model_copy(update={"name": name}))
    assert free_name(lab, name) == "a" * 45 + "-3"


@pytest.mark.parametrize("database_url", [""], ids=["sqlite"])
@pytest.mark.parametrize(("order", "rate"), [("shuffled", 0.8), ("adaptive", None)])
def test_the_papers_rate_is_not_set_beside_one_that_a_procedure_holds(lab, order, rate):
    preset = from_preset("alignments-100")
    design = preset.design.model_copy(update={"order": order})
    create_study(lab, preset.model_copy(update={"design": design}))
    published = find_study(lab, preset.name).published
    assert (published and published.rate) == rate


def test_a_form_from_before_an_upgrade_leaves_newer_fields_alone(lab, admin):
    study = add_study(lab, text_format="plain", minutes=9)
    form = form_of(study.definition, title="Renamed")
    del form["text_format"], form["minutes"]
    admin.submit(f"{STUDY}/settings", form)
    saved = find_study(lab, "small").definition
    assert (saved.title, saved.text_format, saved.minutes) == ("Renamed", "plain", 9)
