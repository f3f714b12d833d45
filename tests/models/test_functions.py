import os
import sys
import threading
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

import visavis
from tests.support.labs import add_discs, add_study, stored_rows
from tests.support.materials import add, noise, pngs, study_file, table, write
from visavis.cli import main
from visavis.exports.formats import export
from visavis.jobs.running import work_off
from visavis.observers.fingerprints import fingerprint_of
from visavis.review.datasets import load_dataset
from visavis.studies.definition import from_preset
from visavis.studies.lifecycle import update_study
from visavis.studies.records import find_study
from visavis.studies.stimuli import list_sequence_trials

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
pytestmark = pytest.mark.usefixtures("discs")


def sees(trial):
    has_disc = (trial.images[0][..., 1] == 0).any()
    return {"yes": 0.75, "no": 0.25} if has_disc else {"yes": 0.125, "no": 0.875}


def rows_of(study, name):
    trials = study.trials()
    return trials[trials.subject == name]


def states(study):
    return [(each.model, each.state, each.answered) for each in study.models().itertuples()][2:]


class Flaky:
    def __init__(self, fails_at):
        self.state = {"calls": 0, "fails_at": fails_at, "says": "yes"}

    def __call__(self, trial):
        self.state["calls"] += 1
        if self.state["calls"] == self.state["fails_at"]:
            raise MemoryError("out of it")
        return self.state["says"]


def test_a_function_is_scored_and_its_probabilities_reach_exports_and_results(lab, opened):
    study = add_discs(lab, repeats=4, training_runs=[2])
    assert opened().observe(sees) == ["sees"]
    rows = rows_of(opened(), "sees")
    assert rows.correct.tolist() == [1] * 10 and set(rows.observer_kind) == {"model"}
    expected = np.where(rows.answer == "yes", 0.75, 0.875).tolist()
    assert rows.probability.tolist() == expected and len(set(expected)) == 2
    assert list(rows) == list(stored_rows(lab, kind="model")[0])
    assert load_dataset(lab, study).models["sees"].probability.tolist() == expected[2:]


@sqlite_only
def test_a_function_sees_no_answer_and_cannot_change_its_score(lab, opened):
    add_study(lab)
    seen = []

    def vandal(trial):
        seen.append(trial)
        elements = trial.elements[0]
        elements["x"][:], elements["y"][:] = [0] * len(elements["x"]), [0] * len(elements["y"])
        return 0, 0

    opened().observe(vandal)
    assert rows_of(opened(), "vandal").correct.tolist() == [0] * 6
    assert {name for name in dir(seen[0]) if name[0] != "_"} == {
        "choices",
        "elements",
        "images",
        "rng",
    }
    assert set(seen[0].elements[0]) == {"x", "y", "theta_deg"} and seen[0].choices == []
    assert seen[0].images[0].dtype == np.uint8 and seen[0].images[0].shape == (496, 496)


def test_a_failure_names_the_stimulus_stays_out_of_results_and_is_taken_up(lab, opened):
    study, model = add_discs(lab, repeats=10), Flaky(fails_at=13)
    with pytest.raises(visavis.Refused, match=r"stimulus small-s1-013\. MemoryError: out of it"):
        opened().observe(model, "net")
    assert states(opened()) == [("net", "failed", 12)]
    assert rows_of(opened(), "net").empty and "net" not in load_dataset(lab, study).models
    opened().observe(model, "net")
    assert model.state["calls"] == 13 + 3 + 8  # Three were asked again, to be compared.
    assert states(opened()) == [("net", "finished", 20)]
    assert rows_of(opened(), "net").trial.tolist() == list(range(1, 21))


@sqlite_only
@pytest.mark.parametrize("kept_in", ["an object", "a cache", "a file", "what has a lock"])
def test_weights_that_change_one_answer_are_not_mixed_with_earlier_ones(
    lab, opened, tmp_path, kept_in
):
    add_discs(lab, repeats=10)
    file, place = tmp_path / "weights.npy", {"trial": 0, "fails_at": 13}
    np.save(file, np.zeros(20))
    network = SimpleNamespace(layers=[{"weights": np.zeros(20)}])
    cached, locked = cache(lambda: np.load(file)), SimpleNamespace(lock=threading.Lock())
    weights = {
        "an object": lambda: network.layers[0]["weights"],
        "a cache": cached,
        "a file": lambda: np.load(file),
        "what has a lock": lambda: locked and np.arange(20) == 6 - place["fails_at"],
    }[kept_in]

    def model(trial):
        place["trial"] += 1
        assert place["trial"] != place["fails_at"]
        return "no" if weights()[place["trial"] - 1] else "yes"

    with pytest.raises(visavis.Refused, match="AssertionError"):
        opened().observe(model, "net")
    # The new weights agree on every trial that is asked again.
    network.layers[0]["weights"][7] = 1
    np.save(file, network.layers[0]["weights"])
    cached.cache_clear()
    place.update(trial=0, fails_at=-1)
    opened().observe(model, "net")
    assert rows_of(opened(), "net").response.tolist() == ["yes"] * 7 + ["no"] + ["yes"] * 12


@sqlite_only
def test_other_answers_from_outside_are_not_mixed_with_earlier_ones(lab, opened, monkeypatch):
    add_discs(lab, repeats=10)
    flaky = Flaky(fails_at=13)

    def model(trial):
        return flaky(trial) and os.environ.get("SAYS", "yes")

    with pytest.raises(visavis.Refused):
        opened().observe(model, "net")
    monkeypatch.setenv("SAYS", "no")
    opened().observe(model, "net")
    assert rows_of(opened(), "net").response.tolist() == ["no"] * 20


def test_the_fingerprint_follows_code_constants_and_closures():
    def made(threshold, weights=(1, 2)):
        kernel = np.array(weights)
        return lambda trial: (kernel * threshold).sum()

    assert fingerprint_of(made(3)) == fingerprint_of(made(3))
    others = [made(3), made(4), made(3, (1, 3)), lambda trial: "a", lambda trial: "b"]
    others += [Flaky(1), Flaky(2)]
    assert len(set(map(fingerprint_of, others))) == len(others)


@sqlite_only
def test_a_model_stays_until_its_replacement_is_whole(lab, opened):
    add_discs(lab)
    opened().observe(sees, "net")
    with pytest.raises(visavis.Refused, match="has a model named 'net' already"):
        opened().observe(Flaky(0), "net")
    with pytest.raises(visavis.Refused, match="failed on"):
        opened().observe(model := Flaky(3), "net", replace=True)
    assert states(opened()) == [("net", "finished", 4), ("net", "failed", 2)]
    assert rows_of(opened(), "net").correct.tolist() == [1] * 4
    opened().observe(model, "net", replace=True)
    assert rows_of(opened(), "net").response.tolist() == ["yes"] * 4
    assert states(opened()) == [("net", "finished", 4)]


@sqlite_only
def test_a_loop_over_unnamed_networks_does_not_leave_only_the_last(lab, opened):
    add_discs(lab)
    assert opened().observe(sees) == opened().observe(sees) == ["sees"]
    assert opened().observe(Flaky(0)) == ["Flaky"]
    with pytest.raises(visavis.Refused, match="Give this one a name"):
        opened().observe(Flaky(0))


@sqlite_only
def test_batches(lab, opened):
    add_discs(lab, repeats=5)
    sizes = []
    opened().observe(lambda some: sizes.append(len(some)) or map(sees, some), "net", batch_size=4)
    assert (sizes, rows_of(opened(), "net").correct.sum()) == ([4, 4, 2], 10)
    first_no = rows_of(opened(), "net").query("answer == 'no'").stimulus.iloc[0]
    for model, cause in (
        (lambda some: ["yes"], "1 answers to a batch of 10"),
        (lambda some: "yes", "must return a list"),
        (lambda some: [None] * len(some), "returned None"),
        (
            lambda some: [1 // (sees(each)["yes"] > 0.5) for each in some],
            f"stimulus {first_no}. Zero",
        ),
    ):
        with pytest.raises(visavis.Refused, match=cause):
            opened().observe(model, "other", batch_size=16)


@sqlite_only
def test_a_stimulus_is_answered_once_for_each_showing_however_many_sequences_have_it(lab, opened):
    study = add_discs(lab, named=True, repeats=3, sequences=4, training_runs=[1])
    opened().observe(sees)
    tests = rows_of(opened(), "sees").query("phase == 'test'")
    assert tests.stimulus.value_counts().to_dict() == {"discs/8": 3, "discs/24": 3}
    for trials in load_dataset(lab, study).models.values():
        assert sorted(trials.stimulus) == list(range(6))


@sqlite_only
def test_own_images_arrive_as_they_were_given(lab, tmp_path):
    rows = [(f"{at}.png", "ab"[at % 2]) for at in range(4)]
    files = pngs(4) | {"trials.csv": table("image,answer", rows), "study.toml": study_file()}
    add(lab, write(tmp_path / "own", files))

    def model(trial):
        return "ab"[[np.array_equal(trial.images[0], noise(at)) for at in range(4)].index(True) % 2]

    with visavis.open_lab(str(lab.settings.data_folder)) as own:
        own.study("own").observe(model)
        assert own.study("own").trials().correct.tolist() == [1] * 4


def test_renaming_and_removing(lab, opened, tmp_path):
    study = add_discs(lab)
    for name in ("a/1", "a 1"):
        opened().observe(sees, name)
    export(lab, study, "bids", tmp_path / "bids", simulated=False)
    assert len(list((tmp_path / "bids").glob("sub-*/beh/*.tsv"))) == 4
    for name, cause in (
        ("A 1", "already"),
        ("coin", "already"),
        ("S001", "subject"),
        (" ", "1 to"),
    ):
        with pytest.raises(visavis.Refused, match=cause):
            opened().rename_model("a/1", name)
    with pytest.raises(visavis.Refused, match="comes with the paradigm"):
        opened().remove_model("model")
    with pytest.raises(visavis.Refused, match="the paradigm's own"):
        opened().observe(sees, "model", replace=True)
    opened().rename_model("a/1", "=b")
    opened().remove_model("a 1")
    assert list(load_dataset(lab, study).models) == ["model", "coin", "=b"]


@sqlite_only
def test_a_new_design_takes_the_answers_and_the_list_says_so(lab, opened):
    study = add_discs(lab)
    opened().observe(sees)
    design = study.design.model_copy(update={"repeats": 3})
    update_study(lab, study, study.definition.model_copy(update={"design": design}))
    work_off(lab)
    assert [*opened().models().query("model == 'sees'").state] == ["outdated"]
    assert list(load_dataset(lab, find_study(lab, "small")).models) == ["model", "coin"]
    opened().observe(sees)
    assert states(opened()) == [("sees", "finished", 6)]


@sqlite_only
def test_the_command(lab, opened, tmp_path, monkeypatch):
    add_discs(lab)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])

    def run(line):
        result = CliRunner().invoke(main, [*line.split(), "--data", str(lab.settings.data_folder)])
        return result.exit_code, result.output

    code = "calls = []\ndef net(trial):\n    calls.append(1)\n    return {}\n"
    (tmp_path / "my_net.py").write_text(code.format("['yes', 'yes'][len(calls) - 1]"))
    status, said = run("observe small my_net.py:net")
    assert status == 1 and "small-s1-003" in said and 'my_net.py", line 4' in said
    (tmp_path / "my_net.py").write_text(code.format("'yes' if len(calls) < 2 else 'no'"))
    status, said = run("observe small my_net.py:net")
    assert status == 0 and "Starting again" in said and "Added net, with 4 of 4" in said
    assert rows_of(opened(), "net").response.tolist() == ["yes", "no", "no", "no"]
    (tmp_path / "my_module.py").write_text(code.format("False"))
    assert run("observe small my_module:net --name other")[0] == 0
    assert run("model rename small other third")[0] == run("model remove small net")[0] == 0
    assert "my_module:net" in run("model list small")[1] and states(opened())[0][0] == "third"
    for source, cause in (
        ("my_net.py", "Name the function too"),
        ("my_net.py:nett", "It has: net"),
        ("none.py:net", "There is no file"),
        ("none:net", "There is no module none"),
        ("noisy", "this study has model, coin"),
    ):
        status, said = run(f"observe small {source}")
        assert status == 1 and cause in said


@sqlite_only
def test_in_an_adaptive_study_a_model_takes_the_whole_pool(lab, opened):
    preset = from_preset("alignments-adaptive").design
    design = preset.model_dump() | {"training_runs": [1], "adaptive_trials": 12, "repeats": [1]}
    study = add_study(lab, design=design)
    opened().observe(lambda trial: (0, 0), "corner")
    pool = list_sequence_trials(lab, study)
    rows = rows_of(opened(), "corner")
    assert rows.stimulus.tolist() == [each.name for each in pool]
    assert rows.phase.tolist() == [each.phase for each in pool]
    assert len(pool) > sum(run.trials for run in study.experiment.runs)
