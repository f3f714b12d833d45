"""The tests of a claim, from a table of trials to a sentence."""

import json
from dataclasses import replace
from threading import Barrier

import numpy as np
import pytest
from click.testing import CliRunner

from tests.support.error_rates import REFERENCE, Study, answered
from visavis.analysis.term_tests import examine
from visavis.cli import main
from visavis.results.reading.file_sources import file_sources
from visavis.results.request import AnalysisRequest


@pytest.fixture
def analyze(tmp_path):
    def run(tables, *options):
        for name, trials in tables.items():
            named = trials.rename(columns={"log10_nfa": "target_log10_nfa"})
            named = named.drop(columns=["chance", "logits"], errors="ignore")
            named.assign(elements=200).to_csv(tmp_path / f"{name}.csv", index=False)
        files = [str(tmp_path / f"{name}.csv") for name in tables]
        result = CliRunner().invoke(main, ["analyze", *files, *options, "--json"])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


def drawn(subjects, logits=lambda trials: trials.logits, seed=0):
    rng = np.random.default_rng(seed)
    return answered(Study(subjects).trials(rng).assign(logits=logits), rng)


def test_a_large_p_is_not_read_as_proof(analyze):
    found = analyze({"reference": REFERENCE})
    joint, length, jitter = found["sufficiency"]
    assert (joint["predictor"], joint["added"]) == ("target_log10_nfa", "n + jitter_deg")
    assert (joint["lr"], joint["p"]) == pytest.approx((2.4615, 0.310), abs=1e-3)
    assert (length["effect"], jitter["effect"]) == pytest.approx((-0.1722, 0.4677), abs=1e-3)
    said = found["conclusions"]["sufficiency"]
    assert "F(2, 120) = 1.18, p = 0.310). That does not show that" in said
    assert "0.47 (95% CI −0.27 to 1.21) per doubling of orientation jitter" in said


@pytest.mark.parametrize("subjects", [1, 3, 12])
def test_subjects_who_follow_jitter_alone_refute_the_nfa(analyze, subjects):
    found = analyze({"t": drawn(subjects, lambda t: 0.5 - 2.5 * np.log2(t.jitter_deg / 22.5))})
    joint, _, jitter = found["sufficiency"]
    assert joint["p"] < 0.01
    assert jitter["low"] < -2.5 < jitter["high"]
    assert found["conclusions"]["sufficiency"].startswith("The target's log₁₀ NFA did not suffice")


def test_any_predictor_and_any_condition(analyze):
    trials = drawn(
        8, lambda t: 0.5 - 2 * np.log2(t.jitter_deg / 22.5) + 1.5 * (t.stimulus % 3 == 2)
    )
    trials["hue"] = np.array(["blue", "green", "red"])[trials.stimulus % 3]
    whole, green, red = analyze({"t": trials}, "--x", "jitter_deg", "--by", "hue")["sufficiency"]
    assert (whole["predictor"], whole["df"], whole["p"] < 0.001) == ("jitter_deg", 2, True)
    assert (green["comparison"], red["comparison"]) == ("green against blue", "red against blue")
    assert green["low"] < 0 < green["high"]
    assert 0 < red["low"] < 1.5 < red["high"]


def test_pooled_studies_are_compared_by_their_subjects(analyze):
    others = drawn(6, lambda t: t.logits + 2, seed=1).assign(subject=lambda t: t.subject + 6)
    found = analyze({"a": drawn(6).assign(study="a"), "b": others.assign(study="b")})
    (difference,) = found["study_differences"]
    assert (difference["comparison"], difference["residual_df"]) == ("b against a", 10)
    assert 0 < difference["low"] < 2 < difference["high"]
    assert found["sufficiency"][0]["p"] > 0.05


def test_guessers_get_no_verdict(analyze):
    found = analyze({"t": drawn(12, -np.inf)})
    assert [row["p"] for row in found["sufficiency"]] == [None] * 3
    assert "not reliably above chance" in found["conclusions"]["sufficiency"]


def test_two_subjects_get_a_test_but_no_interval(analyze):
    found = analyze({"t": drawn(2)})
    assert [(row["p"] > 0.05, row["low"]) for row in found["sufficiency"]] == [(True, None)] * 3
    assert "(too few subjects for an interval) per unit" in found["conclusions"]["sufficiency"]


def test_the_rival_claim_that_jitter_suffices(analyze):
    found = analyze({"t": drawn(12)}, "--x", "jitter_deg", "--add", "target_log10_nfa")
    (nfa,) = found["sufficiency"]
    assert (nfa["added"], nfa["high"] < 0) == ("target_log10_nfa", True)
    assert found["conclusions"]["sufficiency"].startswith("Orientation jitter did not suffice")


def test_claims_that_are_tested_at_once_are_both_kept(tmp_path):
    drawn(3).rename(columns={"log10_nfa": "x"}).to_csv(tmp_path / "t.csv", index=False)
    request, both_started, asked = AnalysisRequest(x="x", by=["n"]), Barrier(2, timeout=60), []

    def examiner(hypothesis):
        asked.append(hypothesis)
        if len(asked) <= 2:
            both_started.wait()
        return examine(hypothesis)

    results = request.results(file_sources([tmp_path / "t.csv"]), print, "")
    results = replace(results, examiner=examiner)
    with results.testing_meanwhile():
        pass
    assert all(map(results.table, results.claims))
    assert (len(results.claims), len(asked), both_started.broken) == (2, 2, False)
