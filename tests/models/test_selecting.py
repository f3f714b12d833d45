import html
import re

import numpy as np
import pytest

from visavis.analysis.discord import discord
from visavis.api.labs import OpenLab
from visavis.errors import Refused
from visavis.exports.methods import describe_study
from visavis.jobs.running import work_off
from visavis.observers.given_answers import answers_by_name
from visavis.observers.models import list_models
from visavis.observers.selecting import create_selected
from visavis.power.request import PowerRequest
from visavis.power.simulation import Simulation
from visavis.review.datasets import load_dataset
from visavis.store.job_queue import unfinished
from visavis.studies.definition import Definition, from_toml
from visavis.studies.lifecycle import create_study, update_study
from visavis.studies.records import all_studies, find_study
from visavis.studies.stimuli import list_sequence_trials, read_stimulus
from visavis.validation import check

only_sqlite = pytest.mark.parametrize("database_url", [""])
# Near chance, with coins tossed by every model, so that they differ often and both ways.
DESIGN = {
    "task": "places",
    "elements": 30,
    "frequency": 0.25,
    "lengths": [3],
    "jitters_deg": [60, 90],
    "repeats": [35],
    "training_runs": [2],
    "sequences": 2,
}


def coin(trial):
    first = trial.rng.random()
    return dict(zip(trial.choices, (first, 1 - first), strict=True))


@pytest.fixture
def pool(lab):
    values = {"name": "pool", "title": "Pool", "paradigm": "alignments", "seed": 1}
    create_study(lab, check(Definition, values | {"design": DESIGN, "models": ["noisy"]}))
    work_off(lab)
    work_off(lab)  # The build has asked for the rivals.
    OpenLab(lab).study("pool").observe(coin, name="coin")
    return find_study(lab, "pool")


def shown_in(lab, name):
    listed = list_sequence_trials(lab, find_study(lab, name))
    return {
        each.name: read_stimulus(lab, each.stimulus_id) for each in listed if each.phase == "test"
    }


def test_the_two_kinds_take_turns_with_the_widest_gaps_first():
    outcomes = np.array([[1, 1, 0, 1, 1, np.nan, 0.5], [0, 0, 1, 1, 0, 0, 0]])
    scores = np.array([[0.6, 0.9, 0.1, 1, 0.7, 1, 1], [0.4, 0.1, 0.9, 0.5, 0.4, 0, 0]])
    found = discord(outcomes, scores)
    assert found.in_turn().tolist() == [1, 2, 4, 0]
    assert found.balanced(4).tolist() == [1, 2]


def test_a_study_made_on_the_page_has_the_pools_stimuli_and_answers(lab, admin, pool):
    page = admin.get("/admin/studies/pool/models?models=noisy&models=coin").text
    assert "Both models answered 140 of the stimuli" in page
    link, name = re.search(r'href="([^"]*/named[^"]*)">([^<]*)', page).groups()
    assert name in admin.get(html.unescape(link), follow_redirects=True).text
    form = {"models": ["noisy", "coin"], "new_name": "duel", "trials": 40}
    for _ in range(2):
        assert "created as a draft" in admin.submit("/admin/studies/pool/models/select", form).text
    work_off(lab)
    work_off(lab)
    duel, selected = find_study(lab, "duel"), shown_in(lab, "duel")
    assert len(all_studies(lab)) == 2
    assert selected == {
        name: each for name, each in shown_in(lab, "pool").items() if name in selected
    }
    right = {}
    for model in ("model", "noisy", "coin"):
        here, there = (answers_by_name(lab, each, model) for each in (duel, pool))
        assert all(here[name] == there[name] for name in selected)
        right[model] = {name for name, each in selected.items() if here[name].choice == each.answer}
    assert (len(right["noisy"]), len(right["coin"])) == (20, 20)
    assert right["noisy"] | right["coin"] == selected.keys()
    methods = describe_study(lab, duel)
    assert "a pool of 140 test stimuli (seed 1). The 40 test stimuli were selected" in methods
    assert "Each subject took 40 test trials" in methods
    assert "selected to tell “noisy” from “coin”" in admin.get("/admin/studies/duel/trials").text


@only_sqlite
def test_its_file_gives_the_same_stimuli_and_only_its_session_can_change(lab, pool):
    duel = create_selected(lab, pool, ["model", "coin"], "duel", 41)
    work_off(lab)
    values = from_toml(duel.to_toml().encode(), "duel.toml").model_dump(mode="json")
    design = values["design"]
    longer = {"name": "again", "design": design | {"training_runs": [3, 3], "sequences": 2}}
    create_study(lab, check(Definition, values | longer))
    work_off(lab)
    assert len(shown_in(lab, "duel")) == 40
    assert shown_in(lab, "again") == shown_in(lab, "duel")
    with pytest.raises(Refused, match="” must stay as it is there"):
        check(Definition, values | {"design": design | {"lengths": [4]}})
    design["selection"]["stimuli"]["typed"] = [1, 2]
    with pytest.raises(Refused, match="For typed, the pool has no test trial 2 in sequence 1"):
        update_study(lab, find_study(lab, "duel"), check(Definition, values))
    with pytest.raises(Refused, match="selected to tell “model” from “coin”"):
        Simulation(duel.experiment, PowerRequest())
    with pytest.raises(Refused, match="Its own stimuli were selected"):
        create_selected(lab, find_study(lab, "duel"), ["model", "coin"], "third", 40)


def redesign(lab, name, **changes):
    study = find_study(lab, name)
    design = study.design.model_copy(update=changes)
    update_study(lab, study, study.definition.model_copy(update={"design": design}))
    work_off(lab)
    return find_study(lab, name)


@only_sqlite
def test_a_copied_model_can_be_renamed_and_removed_for_good(lab, pool):
    create_selected(lab, pool, ["model", "coin"], "duel", 40)
    assert [job.kind for job in unfinished(lab.database)] == ["build"]
    work_off(lab)
    before = answers_by_name(lab, find_study(lab, "duel"), "coin")
    OpenLab(lab).study("duel").rename_model("coin", "penny")
    OpenLab(lab).study("pool").rename_model("coin", "dime")
    duel = redesign(lab, "duel", blocks=1)
    assert answers_by_name(lab, duel, "penny") == before and len(before) == 40
    assert duel.definition.title == "Where model and penny differ"
    assert "tell “model” from “penny”" in load_dataset(lab, duel).included
    assert "coin" not in describe_study(lab, duel)
    OpenLab(lab).study("duel").remove_model("penny")
    assert [each.name for each in list_models(lab, redesign(lab, "duel", blocks=2))] == ["model"]


@only_sqlite
def test_a_study_file_that_names_a_pool_gets_none_of_its_answers(lab, pool):
    duel = create_selected(lab, pool, ["model", "coin"], "duel", 40)
    create_study(lab, duel.definition.model_copy(update={"name": "mine"}))
    assert answers_by_name(lab, redesign(lab, "mine", blocks=1), "coin") == {}


@only_sqlite
def test_models_that_seldom_differ_are_refused_with_the_counts(lab, pool):
    OpenLab(lab).study("pool").observe("noisy", name="twin", parameters={"noise_sd_deg": 0.001})
    with pytest.raises(Refused, match=r"“model” alone gave the right answer on .* 20 of each"):
        create_selected(lab, pool, ["model", "twin"], "duel", 40)
    with pytest.raises(Refused, match="Choose two models"):
        create_selected(lab, pool, ["model", "model"], "duel", 40)
