"""Several studies, several models, and what the files of `analyze` say."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.special import expit

from tests.support.labs import read_csv
from tests.support.programs import ROOT
from visavis.cli import main
from visavis.figures.scales import x_scales
from visavis.results.catalogue import Results
from visavis.results.reading.files import datasets_for_analysis

HEADER = "study,subject,observer_kind,status,trial,stimulus,target_log10_nfa,n,elements,correct"
NFA = np.linspace(-8, 4, 80).round(3)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study_rows(study, people, models=None, elements=200, nfa=NFA, stimuli="i"):
    """`people` and `models` give each one's threshold; None answers at random."""
    rng, rows = np.random.default_rng(elements), []
    for kind, observers in (("human", people), ("model", models or {})):
        for name, threshold in observers.items():
            chance = 6 / elements
            rate = (
                0.5 if threshold is None else chance + (1 - chance) * expit(2 * (threshold - nfa))
            )
            rows += [
                f"{study},{name},{kind},finished,{at},{stimuli}{at},{nfa[at]},6,{elements},{right:d}"
                for at, right in enumerate(rng.random(len(nfa)) < rate)
            ]
    return rows


def people(*thresholds, first=1):
    return {f"S{number}": each for number, each in enumerate(thresholds, first)}


@pytest.fixture
def write(tmp_path):
    def written(name, rows, *, with_study=True):
        lines = [line if with_study else line.split(",", 1)[1] for line in (HEADER, *rows)]
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return written


def analyze(*arguments, fails=False):
    result = CliRunner().invoke(main, ["analyze", "--json", *map(str, arguments)])
    assert result.exit_code == fails, result.output
    return result.stderr if fails else json.loads(result.stdout)


def results(path, **options):
    return Results(datasets_for_analysis([path], None, print), **options)


def by(key, rows):
    return {row[key]: row for row in rows}


def test_kappas_interval_needs_enough_stimuli_and_stops_at_one(tmp_path):
    few = ROOT / "tests/data/kappa-above-one.csv"
    (row,) = analyze(few)["consistency"]
    assert (row["kappa"], row["high"]) == (pytest.approx(5 / 6), None)
    (tmp_path / "t.csv").write_text(
        "\n".join(few.read_text().replace(",i", f",{c}") for c in "ijk")
    )
    (row,) = analyze("t.csv")["consistency"]
    assert -1 < row["low"] < row["kappa"] < row["high"] < 1


def test_studies_stay_apart_in_one_file_or_in_several(write):
    a = study_rows("a", people(-1, 0, 1), {"model": 1})
    b = study_rows("b", people(-2, -3), {"model": 0}, elements=12, nfa=NFA[::-1])
    joined = analyze(write("both.csv", [*a, HEADER, *b]))
    files = [write(name, rows, with_study=False) for name, rows in (("a.csv", a), ("b.csv", b))]
    assert analyze(*files) == joined
    counts = [row["count"] for row in joined["summary"] if row["observers"] == "Subjects"]
    assert counts == [3, 2, 5]
    assert len(by("subject", joined["observers"])) == 7
    assert all(pair["a"][0] == pair["b"][0] for pair in joined["agreement"])

    pooled = by("subject", joined["thresholds"])
    for file in files:
        for row in analyze(file)["thresholds"]:
            found = pooled[f"{file.stem} {row['subject']}"]
            assert (found["threshold"], found["guess"]) == pytest.approx(
                (row["threshold"], row["guess"]), abs=1e-4
            )
    assert pooled["Mean of subjects"]["remark"] == "5 of 5 with a threshold"


def test_a_file_for_each_subject_is_one_study(write):
    rows = study_rows("a", people(-1, 0), {"model": 1})
    parts = [write(f"{at}.csv", rows[80 * at : 80 * (at + 1)], with_study=False) for at in range(3)]
    apart, whole = analyze(*parts), analyze(write("whole.csv", rows))
    assert all(apart[name] == whole[name] for name in ("observers", "agreement", "thresholds"))
    parts[1].write_text(parts[1].read_text()[:-1] + "maybe")
    assert "Error: 1.csv, line 81" in analyze(*parts, fails=True)


def test_a_subject_is_never_counted_twice_or_merged_with_another(write):
    a, b = study_rows("a", people(0)), study_rows("b", people(0), stimuli="j")
    assert "twice" in analyze(write("a.csv", a), "a.csv", fails=True)
    assert "both have 'S1'" in analyze("a.csv", write("again.csv", a), fails=True)
    assert "line 82" in analyze(write("old.csv", [*a, *b], with_study=False), fails=True)


def test_models_stay_apart(write):
    path = write("t.csv", study_rows("a", people(0, 0, 0, 0), {"Sharp": 0, "Coin": None}))
    found = analyze(path)
    own = by("subject", found["observers"])
    summary, kappas = by("observers", found["summary"]), by("comparison", found["consistency"])
    for name in ("Sharp", "Coin"):
        assert summary[name]["rate"] == pytest.approx(own[name]["rate"])
        pairs = [pair["kappa"] for pair in found["agreement"] if pair["b"] == name]
        assert kappas[f"With “{name}”"]["kappa"] == pytest.approx(np.mean(pairs[:4]))
    assert {row["observers"] for row in found["curves"]} == {"subjects", "Sharp", "Coin"}
    note = results(path).table("consistency").note
    assert "Subjects agree with “Coin” less" in note
    assert "Undecided: subjects' κ with “Sharp”" in note


def test_a_guesser_has_no_numbers_and_counts_as_worse_than_the_rest(write):
    found = results(write("t.csv", study_rows("a", people(-1, 1, -20))))
    mean, first, second, guesser = found.table("thresholds").rows
    assert guesser[1:-1] == [None] * 8
    assert mean[1] < (first[1] + second[1] + NFA[0]) / 3
    assert mean[-1] == "2 of 3 with a threshold, and 1 more in the mean"
    assert "Of 3 subjects, 2 have a threshold" in found.figure("psychometric").caption


def test_sequences_have_their_own_blocks_and_the_two_model_rates_are_explained(write):
    rows = [
        *study_rows("a", people(0, 0, 0), {"model": 2}),
        *study_rows("a", people(0, 0, first=4), {"model": -2}, stimuli="j"),
    ]
    found = results(write("t.csv", rows))
    blocks = found.figure("agreement").blocks
    assert [(len(each.rows), each.models) for each in blocks] == [(3, ["model"]), (2, ["model"])]
    matrix = found.table("agreement-matrix").records()
    assert all(row["model"] for row in matrix)
    assert [bool(row["with_3"]) for row in matrix] == [True, True, False, False, False]
    assert all(
        "its rate or interval differs" in found.table(name).note
        for name in ("summary", "observers")
    )


def test_a_far_bin_leaves_the_curve_most_of_its_axis(write):
    nfa = np.where(NFA < -7, 40 * NFA, NFA)
    chart = results(write("t.csv", study_rows("a", people(0), nfa=nfa))).figure("curves")
    (scale,), points = x_scales(chart).values(), chart.panels[0].series[0]
    assert np.ptp(scale.place(points.x[1:])) > 0.7 * np.ptp(scale.limits)
    assert "an axis is shortened" in chart.caption


def test_files_have_a_journals_width_and_say_whom_they_include(write, tmp_path):
    found = results(write("t.csv", study_rows("a", people(-1, 0, 1), {"model": 0})), singles=True)
    for width, mm in (("one-column", 85), ("two-column", 175)):
        for name in ("each-subject", "agreement"):
            svg = (
                Results(found.studies, singles=True, width=width).figure_file(name, "svg").decode()
            )
            assert float(re.search(r'width="([\d.]+)pt', svg)[1]) == pytest.approx(mm / 25.4 * 72)
            assert "3 subjects" not in svg
    for name in filter(found.figure, found.figures):
        assert b". t.csv: 3 subjects." in found.figure_file(name, "txt")
    for name in filter(found.table, found.tables):
        rows = read_csv(found.table_file(name, "csv"))
        assert {row["included"] for row in rows} == {"t.csv: 3 subjects."}
        assert b"t.csv: 3 subjects." in found.table_file(name, "tex")
        shown = str(found.table(name).shown_rows())
        assert not re.search(r"\de-\d|target_log10", shown), name
