"""`analyze` with several models: the ranking, its words, and a choice of models."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from visavis.cli import main
from visavis.cli.shared import print_table
from visavis.figures.drawing import render
from visavis.results.catalogue import Results
from visavis.results.reading.files import datasets_for_analysis

STIMULI = 200
LEVEL = np.arange(STIMULI) % 5
EASE = 0.5 * LEVEL + np.random.default_rng(0).normal(-0.5, 1.5, STIMULI)


def rows_of(name, noise, *, kind="model", stimuli=range(STIMULI), graded=False):
    evidence = EASE + np.random.default_rng(list(name.encode())).normal(0, noise, STIMULI)
    probability = [f"{1 / (1 + np.exp(-each)):.4f}" if graded else "" for each in evidence]
    return [
        f"{name},{kind},i{at},{LEVEL[at]},{evidence[at] > 0:d},{probability[at]}" for at in stimuli
    ]


def people(count, **options):
    return [row for at in range(count) for row in rows_of(f"S{at}", 1, kind="human", **options)]


@pytest.fixture
def write(tmp_path):
    def written(*parts):
        lines = ["subject,observer_kind,stimulus,level,correct,probability"]
        (tmp_path / "t.csv").write_text("\n".join(lines + [row for own in parts for row in own]))
        return tmp_path / "t.csv"

    return written


def run(*arguments):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)])


def analyze(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_models_come_best_first_and_match_the_other_tables(write):
    found = analyze(
        write(people(8), rows_of("far", 9), rows_of("near", 0.2), rows_of("close", 0.3))
    )
    models = {each["model"]: each for each in found["models"]}
    assert [each["verdict"] for each in found["models"]] == ["highest κ", "undecided", "behind"]
    best, far = found["models"][0], models["far"]
    assert far["behind_best"] == pytest.approx(best["kappa"] - far["kappa"])
    rates = {each["observers"]: each["rate"] for each in found["summary"]}
    assert (far["rate"], far["rate_difference"]) == pytest.approx(
        (rates["far"], rates["far"] - rates["Subjects"])
    )
    (mean,) = [each for each in found["consistency"] if each["comparison"] == "With “far”"]
    assert (far["kappa"], 2 * far["kappa_half_width"]) == pytest.approx(
        (mean["kappa"], mean["high"] - mean["low"])
    )
    assert f"“far” (Δ = {far['behind_best']:.3f} ± " in found["conclusions"]["models"]


def test_probabilities_count_in_item_r_alone(write):
    plain, graded = (
        analyze(write(people(6), rows_of("net", 0.3, graded=graded)), "--x", "level")["models"][0]
        for graded in (False, True)
    )
    assert graded["kappa"] == plain["kappa"]
    assert plain["item_r"] < graded["item_r"] < graded["item_r_ceiling"]
    assert plain["item_r_within"] < graded["item_r_within"] < graded["item_r"]
    refused = run(write(people(3), ["net,model,i0,0,1,85"]))
    assert "line 602: probability must be from 0 to 1" in refused.output


def test_missing_answers_are_not_wrong(write):
    half = [row.replace("net", "half") for row in rows_of("net", 0.3, stimuli=range(100))]
    found = analyze(write(people(6), half, rows_of("net", 0.3)))
    net, half = found["models"]
    assert (net["model"], half["stimuli"], half["behind_best"]) == ("net", 100, 0)
    assert half["verdict"] == "same outcomes"
    alone = analyze(write(people(6, stimuli=range(100)), rows_of("net", 0.3)))["models"][0]
    for name in ("rate", "rate_difference", "kappa", "kappa_max", "item_r", "item_r_ceiling"):
        assert half[name] == pytest.approx(alone[name])


@pytest.mark.parametrize(
    ("subjects", "stimuli", "words"),
    [
        (1, 200, "that takes 3 subjects with a κ, not 1."),
        (2, 200, "These data cannot tell it from “far”: that takes 3 subjects with a κ, not 2."),
        (6, 30, "that takes 40 shared stimuli, not 30."),
    ],
)
def test_too_few_subjects_or_stimuli_are_named(write, subjects, stimuli, words):
    table = write(people(subjects, stimuli=range(stimuli)), rows_of("near", 0.2), rows_of("far", 9))
    found = analyze(table)
    assert words in found["conclusions"]["models"]
    assert all(each.get("behind_half_width") is None for each in found["models"])
    assert render(Results(datasets_for_analysis([table], None, print)).figure("models"), "svg")


def test_perfect_observers_have_no_kappa(write):
    rows = [f"{name},i{at},0,1," for name in ("a,human", "b,human", "m,model") for at in range(50)]
    found = analyze(write(rows))
    (model,) = found["models"]
    assert [model[name] for name in ("rate", "kappa", "item_r", "behind_best")] == [1, *[None] * 3]
    assert "No model has a κ" in found["conclusions"]["models"]


def test_models_alone_have_their_rates(write):
    found = analyze(write(rows_of("a", 1), rows_of("b", 1)))
    assert [(each["rate"] > 0.5, each["kappa"]) for each in found["models"]] == [(True, None)] * 2


def test_a_choice_of_models_holds_in_every_table(write):
    table = write(people(4), rows_of("kept", 1), rows_of("also", 1), rows_of("other", 0.1))
    found = analyze(table, "--x", "level", "--model", "kept", "--model", "also")
    assert "other”" not in json.dumps(found, ensure_ascii=False)
    assert '"other"' not in json.dumps(found)
    assert found == analyze(
        write(people(4), rows_of("kept", 1), rows_of("also", 1)), "--x", "level"
    )
    assert "no model “typo”. These data have kept, also." in run(table, "--model", "typo").output


def test_figures_draw_the_best_five_of_many_and_tables_hold_all(write):
    table = write(people(4), *(rows_of(f"m{at}", 0.1 if at >= 20 else 6) for at in range(25)))
    results = Results(datasets_for_analysis([table], None, print, ["level"]), x="level")
    for name in ("curves", "psychometric"):
        chart = results.figure(name)
        drawn = {each.label: each.group for each in chart.panels[0].series if each.style == "model"}
        assert drawn == {f"m{20 + at}": at for at in range(5)}
        assert "Of 25 models, this shows the 5 that rank highest" in chart.caption
    assert len(results.figure("models").groups[0].names) == len(results.table("models").rows) == 25
    assert {f"m{at}" for at in range(25)} < {row[0] for row in results.table("thresholds").rows}


def test_a_model_that_repeats_itself_is_known_no_better_for_it(write):
    def of_model(showings):
        found = analyze(write(people(4) * showings, rows_of("net", 1) * showings), "--x", "level")
        names = {"summary": "observers", "observers": "subject", "curves": "observers"}
        rows = [each for table, who in names.items() for each in found[table] if each[who] == "net"]
        (model,) = found["models"]
        return [each["high"] - each["low"] for each in rows] + [model["kappa_half_width"]]

    assert of_model(4) == pytest.approx(of_model(1))


def test_a_narrow_terminal_gets_whole_numbers(write, monkeypatch, capsys):
    table = write(people(4), rows_of("near", 0.2), rows_of("far", 9))
    models = Results(datasets_for_analysis([table], None, print)).table("models")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    print_table(models)
    printed = capsys.readouterr().out
    assert [cell for row in models.shown_rows() for cell in row if cell not in printed] == []


def test_a_models_one_row_for_a_stimulus_serves_every_showing(write):
    subjects = people(3, stimuli=[*range(STIMULI), *range(50)])
    (once,) = analyze(write(subjects, rows_of("net", 0)))["models"]
    (each,) = analyze(write(subjects, rows_of("net", 0), rows_of("net", 0)[:50]))["models"]
    assert once == each
