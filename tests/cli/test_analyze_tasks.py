"""Other people's tables of choices, which have only some of an export's columns."""

import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.special import expit
from scipy.stats import norm

from visavis.cli import main
from visavis.results.catalogue import Results
from visavis.results.reading.files import datasets_for_analysis


@pytest.fixture
def analyze(tmp_path):
    def run(rows, *options, without=(), fails=False):
        with (tmp_path / "t.csv").open("w", newline="") as file:
            names = [name for name in rows[0] if name not in without]
            writer = csv.DictWriter(file, names, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
        result = CliRunner().invoke(main, ["analyze", "--json", str(tmp_path / "t.csv"), *options])
        assert result.exit_code == fails, result.output
        return result.stderr if fails else json.loads(result.stdout) | {"said": result.stderr}

    return run


def trial(subject, stimulus, answer, response, **others):
    scored = {"answer": answer, "response": response, "correct": int(answer == response)}
    return {"subject": subject, "stimulus": stimulus, **scored, **others}


def yes_no(criteria, count=1400, absent_level=""):
    """d′ is 1 at strength 3 for everyone."""
    rng, rows = np.random.default_rng(0), []
    for subject, criterion in criteria.items():
        for at in range(count):
            strength, is_present = at // 2 % 7, at % 2
            d_prime = is_present * np.log2(1 + 2.0 ** (strength - 3))
            said = "Yes" if rng.normal(d_prime) > criterion else "No"
            shown = {
                "strength": strength if is_present else absent_level,
                "side": "LR"[at // 14 % 2],
            }
            rows.append(trial(subject, at, "Yes" if is_present else "No", said, **shown))
    return rows


@pytest.mark.parametrize("absent_level", ["", 0])
def test_a_yes_no_threshold_and_d_prime_do_not_follow_the_criterion(analyze, absent_level):
    found = analyze(yes_no({"bold": 0.1, "shy": 1.6}, absent_level=absent_level), "--x", "strength")
    _, bold, shy = found["thresholds"]
    assert [bold["threshold"], shy["threshold"]] == pytest.approx([3, 3], abs=0.5)
    assert [bold["guess"], shy["guess"]] == pytest.approx(norm.sf([0.1, 1.6]), abs=0.05)
    d_primes = [row["mean"] for row in found["sensitivity_curves"] if row["measure"] == "d_prime"]
    assert d_primes == pytest.approx(np.log2(1 + 2.0 ** np.arange(-3, 4)), abs=0.35)
    assert {row["trials"] for row in found["curves"] if row["measure"] == "hit_rate"} == {200}
    assert {row["trials"] for row in found["curves"] if row["measure"] != "hit_rate"} == {1400}


def test_false_alarms_stay_with_a_level_that_they_have_and_text_is_a_level_too(analyze, tmp_path):
    rows = yes_no({"a": 1}, count=280)
    found = analyze(rows, "--x", "Side", "--by", "strength")
    own = [row for row in found["sensitivity_by_condition"] if row["panel"] == "strength=6.0"]
    assert [(row["x"], row["trials"]) for row in own] == [("L", 10 + 70), ("R", 10 + 70)]
    assert not found["thresholds"]
    results = Results(datasets_for_analysis([tmp_path / "t.csv"], None, print, ["side"]), x="side")
    assert b">R<" in results.figure_file("sensitivity-curves", "svg")


def test_any_two_of_response_answer_and_correct_tell_the_third(analyze):
    rows = [row | {"task": "yes/no"} for row in yes_no({"a": 1}, count=60)]
    whole = analyze(rows)
    for left_out in ("response", "answer", "correct", "task"):
        found = analyze(rows, without=[left_out])
        assert all(found[name] == whole[name] for name in ("sensitivity", "summary", "confusions"))
    bare = analyze(rows, "--x", "side", without=["response", "answer"])
    assert (bare["sensitivity"], bare["summary"][-1]["rate"]) == ([], 0.5)


def test_correct_alone_implies_no_paradigm_and_no_chance(analyze, tmp_path):
    found = analyze(yes_no({"a": 1}, 20), without=["response", "answer"])
    assert [row["observers"] for row in found["summary"]] == ["Subjects"]
    text = CliRunner().invoke(main, ["analyze", str(tmp_path / "t.csv")]).stdout
    assert ("Proportion correct" in text, "Detection" in text) == (True, False)


@pytest.mark.parametrize("sign", [1, -1])
def test_thresholds_start_from_one_in_m_and_rise_or_fall(analyze, sign):
    rng, rows = np.random.default_rng(1), []
    for at in range(1800):
        level, size = at % 9, "big" if at % 2 else "small"
        knows = rng.random() < expit(1.5 * sign * (level - 3 - 2 * (size == "small")))
        answer, guess = rng.choice(["cat", "dog", "none", "owl"], 2)
        rows.append(trial("a", at, answer, answer if knows else guess, level=level, size=size))
    big, small = analyze(rows, "--x", "level", "--by", "size")["thresholds"]
    assert [big["threshold"], small["threshold"]] == pytest.approx([3, 5], abs=0.4)
    assert (big["size"], big["guess"]) == ("big", 0.25)
    assert big["direction"] == ("rises" if sign > 0 else "falls")


def test_choices_that_never_came_up_count_for_chance(analyze):
    rows = [trial("a", at, "ab"[at % 2], "a", task="labels", choice_count=8) for at in range(9)]
    found = analyze(rows)
    assert (found["summary"][-1]["rate"], len(found["confusions"])) == (1 / 8, 8)


def test_different_tasks_are_not_pooled(analyze):
    rows = [
        trial("a", 1, "yes", "no", task="yes/no", study="one"),
        trial("a", 2, "first", "first", task="intervals", study="two"),
    ]
    for without in ([], ["study"]):
        assert "different tasks" in analyze(rows, without=without, fails=True)


def test_columns_that_mean_something_else_are_named_and_not_used(analyze):
    rows = [
        trial("a", at, "ab"[at % 2], "f") | {"correct": 1, "confidence": "low"} for at in (1, 2)
    ]
    found = analyze(rows)
    assert (found["observers"][0]["rate"], found["confusions"]) == (1, [])
    assert all(f"{each} not used" in found["said"] for each in ("answer are", "confidence is"))


def test_a_column_that_cannot_be_an_axis_is_refused_with_the_cause(analyze):
    rows = [trial("a", at, "yes", "yes", same=1, own=at, gaps=at or "") for at in range(30)]
    for options, cause in (
        ("--x same", "does not vary"),
        ("--x nothing", "no column named nothing"),
        ("--x gaps", "line 2: gaps is empty"),
        ("--by own", "30 values"),
    ):
        assert cause in analyze(rows, *options.split(), without=["answer"], fails=True)


def test_responses_that_are_spelled_unlike_the_answers_are_never_all_wrong(analyze):
    rows = [trial("a", at, 1 + at % 3, 1.0 + at % 3, load=f"{at % 2}back") for at in range(6)]
    found = analyze([*rows, rows[0] | {"response": ""}], "--x", "load", without=["correct"])
    assert [(row["x"], row["mean"]) for row in found["curves"]] == [("0back", 0.75), ("1back", 1)]
    keys = [row | {"response": "f"} for row in rows]
    assert "no response is among the answers" in analyze(keys, without=["correct"], fails=True)
