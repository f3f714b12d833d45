"""A study of release 0.1 shows what it showed. `released-texts.json` was made with that code."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.accounts import logged_in
from tests.support.labs import form_of
from tests.support.programs import ROOT
from tests.support.subjects import plan_in
from visavis.opening import open_lab
from visavis.settings import load_settings
from visavis.studies.definition import from_preset, from_toml
from visavis.studies.lifecycle import update_study
from visavis.studies.records import find_study
from visavis.web.app import create_app

RELEASED = json.loads((ROOT / "tests/data/released-texts.json").read_text("utf-8"))
OWN = {"consent": "# 1 *de* 2\n\n1. <b>uno</b> [a](https://lab.test)", "withdraw": "* _x_"}


@pytest.mark.parametrize("preset", RELEASED["presets"])
def test_the_plain_defaults_are_the_releases(preset):
    released = RELEASED["shared"] | RELEASED["presets"][preset]
    plain = from_preset(preset).model_copy(update={"language": "es", "text_format": "plain"})
    assert {key: plain.all_texts[key] for key in released} == released


def test_a_stored_study_keeps_its_texts_through_the_upgrade_and_every_kind_of_edit(tmp_path):
    shutil.copyfile(ROOT / "tests/data/formats/0001.db", tmp_path / "visavis.db")
    with closing(sqlite3.connect(tmp_path / "visavis.db")) as database, database:
        change = "json_set(definition, '$.language', 'es', '$.texts', json(?))"
        database.execute(f"UPDATE studies SET definition = {change}", [json.dumps(OWN)])
    released = RELEASED["shared"] | RELEASED["presets"]["viewpoint"] | OWN
    with closing(open_lab(load_settings(tmp_path, built_in_studies=False))) as lab:
        admin = logged_in(create_app(lab), "admin")

        def check(title):
            plan = plan_in(admin.get("/s/viewpoint").text)
            assert {key: plan["texts"][key] for key in released} == released
            assert (plan["markup"], plan["isPlain"]) == ({}, True)
            assert admin.get("/s/viewpoint").text.count("<figure>") == 2
            withdrawal = admin.get("/s/viewpoint/withdraw").text
            assert ("<p>* _x_</p>" in withdrawal, "Delete my data" in withdrawal) == (True, True)
            study = find_study(lab, "viewpoint")
            assert (study.definition.title, study.definition.texts) == (title, OWN)
            return study

        study = check("Viewpoint")
        admin.submit("/admin/studies/viewpoint/settings", form_of(study.definition, title="Form"))
        study = check("Form")
        old_file = study.to_toml().replace('text_format = "plain"', "").replace('"Form"', '"File"')
        update_study(lab, study, from_toml(old_file.encode(), "old.toml"))
        study = check("File")
        new_file = study.to_toml().replace('"plain"', '"markdown"')
        update_study(lab, study, from_toml(new_file.encode(), "new.toml"))
        plan = plan_in(admin.get("/s/viewpoint").text)
        assert (plan["texts"]["decline"], plan["markup"].keys()) == ("No acepto", OWN.keys())


def test_an_upgraded_history_says_where_it_starts(tmp_path):
    shutil.copyfile(ROOT / "tests/data/formats/0001.db", tmp_path / "visavis.db")
    with closing(open_lab(load_settings(tmp_path, built_in_studies=False))) as lab:
        page = logged_in(create_app(lab), "admin").get("/admin/studies/viewpoint/history").text
    assert page.count("created this history, at the upgrade from 0.1.") == 1
