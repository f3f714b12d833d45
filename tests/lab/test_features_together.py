"""Features that were each right alone, where they meet."""

import numpy as np
import pytest
from PIL import Image

from tests.models.test_selecting import DESIGN, coin
from tests.support.labs import add_discs, add_study, column, read_csv, stored_rows
from tests.support.materials import add, noise, pngs, study_file, table, write
from tests.support.subjects import Subject
from visavis.api.labs import OpenLab
from visavis.cli.data import EXPORT_FORMATS
from visavis.exports.columns import columns_of
from visavis.exports.formats import FORMATS, export
from visavis.exports.methods import describe_analysis
from visavis.exports.model_methods import describe_models
from visavis.exports.stimulus_files import write_fresh
from visavis.jobs.running import prepare_here
from visavis.observers.given_answers import answers_by_name
from visavis.observers.selecting import create_selected
from visavis.observers.simulating import simulate_subjects
from visavis.review.datasets import load_dataset
from visavis.store.tables import sessions, stimuli
from visavis.studies.definition import Definition
from visavis.studies.lifecycle import delete_study, update_study
from visavis.studies.records import find_study

only_sqlite = pytest.mark.parametrize("database_url", [""])


def redesigned(lab, study, **changes):
    design = study.design.model_copy(update=changes)
    update_study(lab, study, study.definition.model_copy(update={"design": design}))
    prepare_here(lab, find_study(lab, study.name))
    return find_study(lab, study.name)


def preregistration(lab, study, folder):
    export(lab, study, "preregistration", folder / "plan.html", simulated=False)
    return (folder / "plan.html").read_text()


def test_the_command_offers_every_export_format():
    assert list(EXPORT_FORMATS) == list(FORMATS)


def test_the_last_screen_has_the_model_on_sequences_that_share_stimuli(lab, client, discs):
    design = {"named": True, "sequences": 2, "training_runs": [], "blocks": 1}
    add_study(lab, paradigm="discs", design=design, compare_with_model=True)
    for _ in range(2):
        counts = Subject(client).start().finish(choice="yes").call("exit").json["comparison"]
        assert counts["model_right"] == counts["trials"] == 4
    assert set(column(stored_rows(lab), "sequence", int)) == {1, 2}


@only_sqlite
def test_a_selected_study_keeps_its_pools_models_through_a_new_design(lab, tmp_path):
    pool = add_study(lab, "pool", DESIGN, seed=1)
    OpenLab(lab).study("pool").observe(coin, name="coin", progress=False)
    prepare_here(lab, create_selected(lab, pool, ["model", "coin"], "duel", 40))
    before = answers_by_name(lab, find_study(lab, "duel"), "coin")
    duel = redesigned(lab, find_study(lab, "duel"), blocks=1)
    assert len(before) == 40
    assert answers_by_name(lab, duel, "coin") == before

    assert describe_models(lab, duel) == [
        "The model “coin” had answered the test stimuli in the pool."
    ]
    plan = preregistration(lab, duel, tmp_path)
    assert "The 40 test stimuli were selected from it" in plan
    assert "“model” and “coin” will be compared" in plan

    delete_study(lab, pool)
    assert answers_by_name(lab, redesigned(lab, duel, blocks=2), "coin") == {}


@only_sqlite
def test_a_preregistration_has_the_adaptive_procedure_and_the_criterion(lab, tmp_path):
    design = {"order": "adaptive", "adaptive_trials": 10, "repeats": [5]}
    study = add_study(lab, design=design | {"training_criterion_percent": 50})
    plan = preregistration(lab, study, tmp_path)
    assert "The psi-marginal method" in plan
    assert "1 of the 2 trials of its last run right, within 3 attempts" in plan


@only_sqlite
@pytest.mark.parametrize("order", ["fixed", "adaptive"])
def test_the_methods_explain_d_prime_only_where_there_is_one(lab, order):
    design = {"task": "places", "elements": 30, "frequency": 0.25, "lengths": [3, 4]}
    study = add_study(lab, design=design | {"repeats": [5], "order": order})
    sum(simulate_subjects(lab, study, 1, 0))
    said = describe_analysis(study, load_dataset(lab, study, "simulated"))
    assert ("d′" in said) == (order == "fixed")


@only_sqlite
def test_a_study_without_sessions_gets_no_dataset_of_its_earlier_design(lab, discs):
    def choices_of(study):
        with lab.database.write() as connection:  # As in a paradigm that has no model.
            connection.execute(sessions.delete())
        return load_dataset(lab, study).specification.choices

    study = add_discs(lab)
    assert choices_of(study) == ("yes", "no")
    assert choices_of(redesigned(lab, study, task="click")) == ()


@only_sqlite
def test_an_export_has_every_condition_of_this_design_and_none_of_the_last(lab, discs):
    study = redesigned(lab, add_discs(lab), repeats=1)
    with lab.database.write() as connection:
        connection.execute(stimuli.update().filter_by(generation=1).values(conditions={"old": 1}))
        first = stimuli.update().filter_by(generation=2, name="small-s1-001")
        connection.execute(first.values(conditions={"radius": 8}))
    assert list(columns_of(lab, study).conditions) == ["radius", "image_ms"]


@only_sqlite
def test_each_variant_of_a_stimulus_keeps_its_mask_in_the_download(lab, tmp_path):
    rows = [("0.png", "cat", "2.png"), ("0.png", "cat", "3.png"), ("1.png", "dog", "2.png")]
    own = {"trials.csv": table("image,answer,mask", rows), "study.toml": study_file()}
    study = add(lab, write(tmp_path / "own", pngs(4) | own) / "study.toml")
    export(lab, study, "stimuli", tmp_path / "out", simulated=False)
    for name, seed in (("0.png-mask.png", 2), ("0.png-mask-2.png", 3)):
        assert np.array_equal(Image.open(tmp_path / "out" / name), noise(seed))


def test_generated_rows_keep_to_their_header_if_a_stimulus_lacks_a_condition(
    discs, tmp_path, monkeypatch
):
    planned = [{"radius": 8}, {"radius": 24, "image_ms": 0}]
    monkeypatch.setattr(type(discs), "test_conditions", lambda *_: planned)
    made = Definition(name="a", title="A", paradigm="discs", design={"training_runs": []})
    sum(write_fresh(made, 1, tmp_path))
    rows = read_csv((tmp_path / "trials.csv").read_bytes())
    found = {(row["radius"], row["image_ms"], row["seed"]) for row in rows}
    assert found == {("8", "", "1"), ("24", "0", "1")}
