"""Adaptive studies of a lab's own images, from the table to the thresholds."""

import csv
import json
from collections import Counter
from itertools import product

import numpy as np
import pytest
from click.testing import CliRunner

from tests.support import materials
from tests.support.labs import form_of, read_csv, stored_rows
from tests.support.subjects import Subject, report
from visavis.cli import main
from visavis.errors import Refused
from visavis.exports.methods import describe_study
from visavis.exports.trial_rows import csv_chunks
from visavis.jobs.sizing import check_room
from visavis.observers.simulating import simulate_subjects
from visavis.results.catalogue import Results
from visavis.review.datasets import load_dataset
from visavis.sessions.assignment import assigned_stimulus
from visavis.sessions.participation import session_of_code

pytestmark = pytest.mark.parametrize("database_url", [""])
LEVELS = [0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64]


def add(lab, folder, levels=LEVELS, each=6, answers=("cat", "dog"), sizes=(1,), **design):
    """The condition has a capital and a space in its name, as people write them."""
    cells = product(levels, answers, sizes, range(each))
    rows = [(f"{at % 3}.png", f"s{at}", *cell[:3]) for at, cell in enumerate(cells)]
    files = materials.pngs(3) | {
        "trials.csv": materials.table("image,stimulus,Noise level,answer,Size", rows),
        "study.toml": materials.study_file(
            **{"order": "adaptive", "adaptive_column": "noise level"} | design
        ),
    }
    return materials.add(lab, materials.write(folder / "own", files) / "study.toml")


def take(lab, client, is_right):
    subject, receipt = Subject(client, "own").start(), {"stored": 0, "planned": 1}
    session = session_of_code(lab, subject.code)
    while receipt["stored"] < receipt["planned"]:
        shown = assigned_stimulus(lab, session.id, trial := receipt["stored"] + 1)
        (level,) = (value for name, value in shown.conditions.items() if "oise" in name)
        wrong = "dog" if shown.answer == "cat" else "cat"
        choice = shown.answer if is_right(level, trial) else wrong
        receipt = subject.send(report(trial, choice=choice)).json


def test_a_column_is_enough_whichever_way_it_runs_and_those_off_the_end_are_named(
    lab, admin, client, tmp_path
):
    study = add(lab, tmp_path, each=10)
    take(lab, client, lambda noise, trial: noise < 0.1 or trial % 2)
    take(lab, client, lambda noise, trial: noise < 0.05 or trial % 2)
    take(lab, client, lambda noise, trial: True)
    results = Results([load_dataset(lab, study)])
    fits = {row["subject"]: row for row in results.table("thresholds").records()}
    assert 0.08 < fits["S001"]["threshold"] < 0.16
    assert 0.04 < fits["S002"]["threshold"] < 0.08
    assert (fits["S001"]["direction"], fits["S003"]["threshold"]) == ("falls", None)
    assert "log scale" in describe_study(lab, study)

    page = admin.get("/admin/studies/own/results").text
    assert "S003 ran off the hard end of the pool" in page
    assert "Summary" not in page
    assert admin.get("/admin/studies/own/figures/tracks.svg").status_code == 200
    assert "Proportion correct" not in admin.get("/admin/studies/own/subjects").text
    assert {row["quality_flags"] for row in stored_rows(lab, "own")} == {"impossible time"}
    with pytest.raises(Refused, match="only against"):
        _ = Results(results.studies, x="stimulus").dataset


@pytest.mark.parametrize("answers", [("cat", "dog"), ("yes", "no")])
def test_an_export_gives_the_pages_thresholds_in_any_order_of_rows(lab, tmp_path, answers):
    design = {"adaptive_tracks": ["size"], "adaptive_easier": "lower", "adaptive_trials": 50}
    study = add(lab, tmp_path, answers=answers, sizes=(1, 2.5), **design)
    sum(simulate_subjects(lab, study, 3, seed=1))
    results = Results([load_dataset(lab, study, "simulated")])
    rows = read_csv(b"".join(csv_chunks(lab, study, simulated=True)))
    with (tmp_path / "trials.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(sorted(rows, key=lambda row: (row["subject"], row["stimulus"])))
    run = CliRunner().invoke(main, ["analyze", str(tmp_path / "trials.csv"), "--json"])
    assert run.exit_code == 0, run.output
    said = json.loads(run.stdout)
    assert said["summary"] == said["observers"] == said["curves"] == said["effects"] == []
    assert [row["trials"] for row in said["tracks"]] == [50] * 6
    on_page = [row["threshold"] for row in results.table("thresholds").records()]
    assert sum(each is not None for each in on_page) >= 6
    assert [row["threshold"] for row in said["thresholds"]] == pytest.approx(on_page)
    assert said["threshold_differences"][0]["test"] == "paired"


def test_a_trial_with_no_target_is_not_given_away_by_its_level(lab, tmp_path):
    design = {"adaptive_easier": "lower", "adaptive_trials": 40, "adaptive_catch_share": 0}
    study = add(lab, tmp_path, answers=("yes", "no"), each=20, **design)
    sum(simulate_subjects(lab, study, 4, seed=1))
    trials = load_dataset(lab, study, "simulated").subjects
    (noise,) = (values for name, values in trials.stimuli.items() if "oise" in name)
    level, has_target = np.log2(noise[trials.stimulus]), trials.answer == 0
    to_next = np.abs(np.diff(level))[~has_target[:-1] & has_target[1:]]
    assert np.mean(to_next <= 1) > 0.7


def test_a_staircase_steps_two_trials_behind(lab, client, tmp_path):
    staircase = {"staircase_start": 2, "staircase_steps": [2, 1], "adaptive_easier": "lower"}
    design = {"adaptive_method": "staircase", "adaptive_trials": 12, "adaptive_catch_share": 0}
    study = add(lab, tmp_path, levels=range(1, 13), each=2, **design | staircase)
    take(lab, client, lambda noise, _: noise < 7)
    (name,) = (name for name in stored_rows(lab, "own")[0] if "oise" in name)
    shown = [float(row[name]) for row in stored_rows(lab, "own")]
    # Right at 2, 2, 2, 4 and 6: five steps of 2. Wrong at 8, 10, 12: steps of 1 from the latest.
    assert shown == [2, 2, 2, 4, 6, 8, 10, 12, 11, 10, 9, 8]
    assert "2-down-1-up staircase" in describe_study(lab, study)


def test_the_preview_shows_tracks_and_precision_beside_a_fixed_designs(lab, admin, tmp_path):
    study = add(lab, tmp_path, levels=[0, *LEVELS], each=5, adaptive_easier="higher")
    page = admin.submit("/admin/preview", form_of(study.definition)).text
    assert "Each subject takes 40 test trials, from a pool of 80" in page
    assert "The 10 stimuli at level 0 are not shown" in page
    assert page.count("Fixed") == 2
    assert "The tracks of simulated subjects" in page


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"levels": [1, 2, 3]}, "too narrow: .* has 3 levels"),
        ({"each": 1}, "too thin: it has 14 test stimuli"),
        ({"adaptive_trials": 60}, "60 adaptive trials need at least 90"),
        ({"levels": ["a", "b", "c", "d", "e"]}, "must be a number"),
        ({"levels": ["", 1, 2, 3, 4, 5]}, "is empty for 12"),
        ({"levels": np.arange(-3, 3), "adaptive_scale": "log"}, "no logarithm"),
        ({"adaptive_column": "contrast"}, "no condition named 'contrast'"),
        ({"adaptive_column": ""}, "adaptive_column is needed"),
        ({"adaptive_tracks": ["noise level"]}, "both the level"),
        ({"adaptive_method": "staircase"}, "whether higher or lower"),
        (
            {"adaptive_method": "staircase", "adaptive_easier": "lower", "staircase_start": -20},
            "would start at -20",
        ),
    ],
)
def test_a_pool_that_will_not_do_is_refused_with_its_cause(lab, tmp_path, changes, message):
    with pytest.raises(Refused, match=message):
        check_room(lab, add(lab, tmp_path, **changes).definition)


def test_only_repeats_show_a_stimulus_again_and_training_counts_as_one(lab, client, tmp_path):
    add(lab, tmp_path, each=1, repeats=3, training_runs=[5], adaptive_trials=25)
    take(lab, client, lambda noise, trial: noise < 0.1 or trial % 2)
    shown = Counter(row["stimulus"] for row in stored_rows(lab, "own"))
    assert (shown.total(), max(shown.values())) == (30, 3)
