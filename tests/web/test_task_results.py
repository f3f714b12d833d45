"""Results for every kind of task: on the pages, in the report, and from the export."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner
from scipy.stats import norm

from tests.support.labs import add_discs, add_study, read_csv, stored_rows
from visavis.cli import main
from visavis.exports.report import write_report
from visavis.exports.trial_rows import csv_chunks
from visavis.observers.simulating import simulate_subjects
from visavis.results.catalogue import Results
from visavis.review.datasets import load_dataset
from visavis.studies.preview import preview
from visavis_stimuli.paradigm import Published, PublishedCurve

STUDY = "/admin/studies/small"
HARD = {"deadline_ms": 1100, "confidence_levels": 3, "order": "shuffled", "image_ms": [50, 99, 200]}
TASKS = [
    {"task": "click", "named": True},
    {"task": "yes/no"},
    {"task": "intervals"},
    {"task": "places", "count": 3},
    {"task": "labels", "count": 5},
]
TABLES = (
    *("summary", "observers", "curves", "thresholds", "consistency", "confusions"),
    *("sensitivity", "sensitivity-summary", "sensitivity-curves", "sensitivity-by-condition"),
)


@pytest.fixture
def database_url():
    return ""


def simulated(lab, subjects=3, **design):
    study = add_discs(lab, **HARD | {"repeats": 4} | design)
    sum(simulate_subjects(lab, study, subjects, seed=0))
    return study


def analyze_export(lab, study, folder, *options):
    (folder / "small.csv").write_bytes(b"".join(csv_chunks(lab, study, simulated=True)))
    command = ["analyze", str(folder / "small.csv"), "--json", "--data", str(folder), *options]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def download(admin, name, query=""):
    reply = admin.get(f"{STUDY}/tables/{name}.csv?who=simulated&{query}")
    return read_csv(reply.data) if reply.status_code == 200 else []


def comparable(rows):
    """In one order, with numbers alike whether they came as text or as JSON."""

    def plain(cell):
        try:
            return f"{float(cell):z.6f}"
        except (TypeError, ValueError):
            return (cell or "").removeprefix("'")

    return sorted(sorted((k, plain(v)) for k, v in row.items() if k != "included") for row in rows)


@pytest.mark.parametrize("task", TASKS, ids=lambda each: each["task"])
def test_an_export_gives_the_downloads_numbers_by_any_columns(lab, admin, discs, task, tmp_path):
    study = simulated(lab, **task)
    axes = {"": (), "x=image_ms&by=radius": ("--x", "image_ms", "--by", "radius")}
    for query, options in axes.items():
        from_file = analyze_export(lab, study, tmp_path, *options)
        assert from_file["sensitivity_by_condition"]
        for name in TABLES:
            records = from_file[name.replace("-", "_")]
            assert comparable(records) == comparable(download(admin, name, query)), name
    assert {row["panel"] for row in from_file["curves"]} == {"radius=8.0", "radius=24.0"}
    page = admin.get(f"{STUDY}/results?who=simulated&{query}").text
    assert "/tables/curves.csv?who=simulated&amp;x=image_ms&amp;by=radius" in page


@pytest.mark.parametrize(
    ("task", "first", "over"), [("yes/no", "yes", 1), ("intervals", "first", 2)]
)
def test_d_prime_and_confusions_count_the_stored_responses(lab, admin, discs, task, first, over):
    simulated(lab, subjects=1, task=task)
    rows = stored_rows(lab, kind="simulated")
    misses = sum(row["timed_out"] == "1" for row in rows)

    def z(is_first):
        said = [r["response"] for r in rows if r["response"] and (r["answer"] == first) == is_first]
        return norm.ppf((said.count(first) + 0.5) / (len(said) + 1))

    (own,) = (row for row in download(admin, "sensitivity") if row["subject"] == rows[0]["subject"])
    assert float(own["d_prime"]) == pytest.approx((z(True) - z(False)) / over**0.5)
    assert float(own["criterion"]) == pytest.approx(-(z(True) + z(False)) / 2)
    assert 0 < misses == len(rows) - int(own["trials"])
    assert sum(int(row["no_response"]) for row in download(admin, "confusions")) == misses
    summary = {row["observers"]: float(row["rate"]) for row in download(admin, "summary")}
    right = sum(row["correct"] == "1" for row in rows)
    assert (summary["Simulated subjects"], summary["Chance"]) == (right / len(rows), 0.5)


@pytest.mark.parametrize("has_models", [True, False])
def test_pages_are_whole_with_any_models_and_subjects(lab, admin, discs, has_models, monkeypatch):
    if not has_models:
        monkeypatch.setattr(type(discs), "observers", lambda *_: {})
    study = simulated(lab, subjects=0, task="places", count=3, repeats=1)
    assert [each.choice for each, _ in preview(study.definition).sample] == list(study.task.choices)
    for _ in range(3):
        for path in ("results", "agreement", "subjects", "trials", "trials/1/1"):
            reply = admin.get(f"{STUDY}/{path}?who=simulated&singles=on")
            assert reply.status_code == 200, path
            words = reply.text.partition("<main")[2].partition("</nav>")[2].lower()
            assert has_models or "model" not in words, path
        reply = admin.get(f"{STUDY}/models?who=simulated")
        assert ('id="table-models"' in reply.text, reply.status_code) == (has_models, 200)
        sum(simulate_subjects(lab, study, 1, seed=0))


def test_the_report_has_sensitivity_and_every_label(lab, discs, tmp_path):
    study = simulated(lab, task="labels", count=20, image_ms=[0], repeats=3)
    write_report(lab, study, tmp_path / "r.html", simulated=True)
    report = (tmp_path / "r.html").read_text()
    assert all(each in report for each in ("Confusion matrix", "Type-2 AUC", "20 alternatives"))
    svg = Results([load_dataset(lab, study)]).figure_file("confusions", "svg").decode()
    assert all(svg.count(f">{label}<") == 4 for label in study.task.choices)


def test_the_inspector_shows_each_picture_and_every_showing(lab, admin, discs):
    simulated(lab, subjects=2, task="intervals", named=True, repeats=2)
    assert admin.get(f"{STUDY}/trials?who=simulated").text.count('<tr id="discs/') == 2
    page = admin.get(f"{STUDY}/trials/1/1?who=simulated").text
    rows = [r for r in stored_rows(lab, kind="simulated") if f"<h2>{r['stimulus']}<" in page]
    cells = " ".join(page.split())
    for row in rows:
        response = row["response"] or "<em>timed out</em>"
        start = f'{row["subject"]}</th> <td class="number">{row["trial"]}</td>'
        assert f'{start} <td class="unbroken">{response}<' in cells
    assert cells.count(" of 3</td>") == sum(bool(row["confidence"]) for row in rows) < len(rows)
    assert f"<strong>{rows[0]['answer'].capitalize()}</strong>, the right answer" in page
    statuses = [admin.get(f"{STUDY}/trials/1/1.png?picture=image{at}").status_code for at in (2, 3)]
    assert ("picture=image2" in page, statuses) == (True, [200, 404])


def test_very_fast_counts_from_each_trials_own_duration(lab, admin, discs, monkeypatch):
    def hasty(_, design, stimuli, rng):
        answers = original(discs, design, stimuli, rng)
        return [
            (a, s.conditions["image_ms"] + 20) for (a, _), s in zip(answers, stimuli, strict=True)
        ]

    original = type(discs).simulate
    monkeypatch.setattr(type(discs), "simulate", hasty)
    simulated(lab, subjects=1, repeats=1)
    (row,) = read_csv(admin.get(f"{STUDY}/subjects/quality.csv?who=simulated").data)
    assert (float(row["fast_answers"]), float(row["timed_out"])) == (6, 0)


def test_other_tasks_are_not_offered_for_pooling(lab, admin, discs):
    simulated(lab, subjects=1, task="intervals", repeats=1)
    for name, task in (("alike", "intervals"), ("other", "places")):
        design = {"task": task, "image_ms": [50], "training_runs": [], "blocks": 1}
        sum(simulate_subjects(lab, add_study(lab, name, design, paradigm="discs"), 1, seed=0))
    page = admin.get(f"{STUDY}/results?who=simulated&with=alike&with=other").text
    assert ("alike: 1 simulated" in page, "other:" in page, "With other" in page) == (
        True,
        False,
        False,
    )


def test_a_prior_studys_misses_are_left_out_in_its_export_too(lab, tmp_path):
    design = {"repeats": 2, "training_runs": [], "deadline_ms": 550}
    study = add_study(lab, paradigm="light", design=design)
    sum(simulate_subjects(lab, study, 1, seed=0))
    given = [row["response"] for row in stored_rows(lab, kind="simulated") if row["response"]]
    own = analyze_export(lab, study, tmp_path)["observers"][-1]
    assert own == Results([load_dataset(lab, study, "simulated")]).table("observers").records()[-1]
    assert (own["trials"], own["rate"]) == (len(given), given.count("narrow") / len(given))
    assert own["timed_out"] > 0
    command = ["fit", "light", str(tmp_path / "small.csv"), "--json", "--resamples", "0"]
    assert json.loads(CliRunner().invoke(main, command).stdout)["fits"][-1]["trials"] == len(given)


def test_published_curves_are_drawn_where_they_apply(lab, discs):
    published = Published(curves=(PublishedCurve("Them", "radius", ((8, 0.6), (24, 0.9))),))
    dataset = load_dataset(lab, simulated(lab, subjects=1, task="intervals"), "simulated")
    results = Results([replace(dataset, published=published)])
    panels = results.figure("curves").panels
    drawn = [(p.x_label, s.label, *s.y) for p in panels for s in p.series if "Publ" in s.label]
    assert drawn == [("Radius", "Published: Them", 0.6, 0.9)]
    assert "Published" not in str(results.table("summary").rows)
