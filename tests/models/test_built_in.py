import re

import pytest

from tests.support.labs import add_study, form_of
from tests.support.subjects import Subject
from visavis.errors import Refused
from visavis.exports.methods import describe_study
from visavis.jobs.running import work_off
from visavis.studies.definition import from_toml
from visavis.studies.lifecycle import update_study
from visavis.studies.records import find_study

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
SETTINGS = "/admin/studies/small/settings"


def listed(study):
    return {each.model: each.state for each in study.models().itertuples() if each.model != "model"}


def clicks(study, name):
    return study.trials().query("subject == @name")[["x", "y"]].to_numpy().tolist()


def test_a_tick_runs_a_rival_while_the_design_is_frozen(lab, admin, client, opened):
    add_study(lab)
    Subject(client).start().answer()

    def save(**changes):
        form = form_of(find_study(lab, "small").definition, **changes)
        form["seen"] = re.search(r'name="seen" value="(.*?)"', admin.get(SETTINGS).text)[1]
        return admin.submit(SETTINGS, {name: text for name, text in form.items() if text != "off"})

    refused = save(**{"models.noisy": "on", "model-noise_sd_deg.noisy": "-1"})
    assert "Noise SD (degrees) (noise_sd_deg): must be more than 0" in refused.text
    save(**{"models.noisy": "on", "model-noise_sd_deg.noisy": "0.001"})
    assert listed(opened()) == {"noisy": "waiting"}
    work_off(lab)
    assert clicks(opened(), "noisy") == clicks(opened(), "model")
    opened().rename_model("noisy", "v1.0")
    save(**{"model-noise_sd_deg.v1.0": "80", "models.positions": "on"})
    work_off(lab)
    assert listed(opened()) == {"v1.0": "finished", "positions": "finished"}
    assert clicks(opened(), "v1.0") != clicks(opened(), "model")
    assert "The model “v1.0” was the detector, with independent normal noise of SD 80°" in (
        describe_study(lab, find_study(lab, "small"))
    )
    save(**{"models.v1.0": "off"})
    work_off(lab)
    assert set(opened().trials().subject) == {"model", "positions", "S001"}


def test_rivals_are_in_the_study_file_and_follow_a_new_design(lab, opened):
    add_study(lab, models=["positions"])
    opened().observe("bayesian", "narrow", parameters={"turn_sd_deg": 5})
    study = find_study(lab, "small")
    assert from_toml(study.to_toml().encode(), "file").models == {
        "positions": {},
        "narrow": {"observer": "bayesian", "turn_sd_deg": 5, "orientation_sd_deg": 20},
    }

    def redesign(**fields):
        design = study.design.model_copy(update=fields)
        update_study(lab, study, study.definition.model_copy(update={"design": design}))

    with pytest.raises(Refused, match="positions is not defined for this design"):
        redesign(task="yes/no")
    redesign(lengths=[5])
    assert [len(clicks(opened(), name)) for name in ("positions", "narrow")] == [4, 4]
    opened().remove_model("narrow")
    assert list(find_study(lab, "small").definition.models) == ["positions"]


def test_a_tick_never_deletes_a_model_of_ones_own(lab, opened):
    study = add_study(lab)
    opened().observe(lambda trial: (0, 0), "noisy")
    with pytest.raises(Refused, match="a model of your own named 'noisy'"):
        update_study(lab, study, study.definition.model_copy(update={"models": {"noisy": {}}}))
    with pytest.raises(Refused, match="already"):
        opened().observe("noisy")
    opened().observe("noisy", replace=True)
    assert opened().models().origin.tolist() == ["paradigm", "built-in"]
