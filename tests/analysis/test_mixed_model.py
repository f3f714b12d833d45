"""Mixed models against glmer's fits, and their tests against simulated studies."""

import json
from functools import partial

import numpy as np
import pytest

from tests.support import error_rates
from tests.support.error_rates import REFERENCE, Study, answered, hypothesis, intercepts
from tests.support.programs import ROOT
from visavis.analysis import random_effects
from visavis.analysis.mixed_model import MixedModel, Outcomes
from visavis.analysis.random_effects import Curvature, Factor, RandomEffects
from visavis.analysis.term_tests import NoTest, examine
from visavis.analysis.terms import condition_term, free_curve

GLMER = json.loads((ROOT / "tests/data/mixed-fits.json").read_text())["fits"]
ADDED = ["n", "jitter_deg"]


@pytest.mark.parametrize("expected", GLMER, ids=lambda fit: fit["name"])
def test_fits_are_those_of_glmer(expected):
    trials, ones = REFERENCE, np.ones(len(REFERENCE))
    nc, lj, nfa = trials.n - 6.5, np.log2(trials.jitter_deg / 22.5), trials.log10_nfa.to_numpy()
    fixed = [ones, free_curve(nfa) if "s1" in expected["terms"] else nfa]
    fixed += [nc, lj] * ("nc" in expected["terms"])
    subjects = intercepts(trials.subject.to_numpy())
    if "||" in expected["formula"]:
        subjects = Factor(subjects.level, np.column_stack([lj, nc, ones]), np.arange(3))
    floor = trials.chance.to_numpy() * bool(expected["floor"])
    fit = MixedModel(
        Outcomes(trials.correct.to_numpy() == 1, floor, expected["lapse"]),
        np.column_stack(fixed),
        RandomEffects(intercepts(trials.stimulus.to_numpy()), subjects),
    ).fit
    assert fit.log_likelihood == pytest.approx(expected["loglik"], abs=1e-4)
    assert fit.sds == pytest.approx(expected["sd"], abs=1e-3)
    # The spline has another basis, and so other coefficients.
    same = slice(4 if "s1" in expected["terms"] else 0, None)
    assert fit.coefficients[same] == pytest.approx(expected["beta"][same], abs=1e-3)
    assert np.sqrt(fit.covariance.diagonal())[same] == pytest.approx(expected["se"][same], rel=0.03)


def test_elimination_part_by_part_equals_the_whole_matrix():
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(90), 30)
    stimulus = np.unique(rng.integers(25, size=2700) * 4 + subject % 4, return_inverse=True)[1]
    effects = RandomEffects(
        Factor(stimulus, rng.normal(size=(2700, 2)), np.arange(2)),
        Factor(subject, rng.normal(size=(2700, 3)), np.array([0, 1, 1])),
    )
    assert len(effects.parts) > 1
    scale, weights = np.array([0.5, 1.2, 0.3, 0.8])[effects.sd_of_effect], rng.random(2700)
    design = effects.design.toarray() * scale
    whole = np.eye(len(scale)) + design.T @ (design * weights[:, None])
    inverse, curvature = np.linalg.inv(whole), Curvature(effects, scale, weights)
    assert curvature.log_determinant == pytest.approx(np.linalg.slogdet(whole)[1])
    assert np.allclose(curvature.solve(np.eye(len(scale))), inverse)
    by_effect, by_trial = curvature.variances()
    assert np.allclose(by_effect, inverse.diagonal())
    assert np.allclose(by_trial, ((design @ inverse) * design).sum(axis=1))


def test_the_sufficiency_test_of_the_reference_trials():
    names, joint = next(iter(examine(hypothesis(REFERENCE, ["log10_nfa"], ADDED)).items()))
    assert (names, joint.df, joint.residual_df) == (tuple(ADDED), 2, 120)
    assert (joint.lr, joint.f, joint.p) == pytest.approx((2.4615, 1.184, 0.310), abs=1e-3)


@pytest.mark.parametrize(
    ("draw", "subjects"),
    [
        (partial(error_rates.sufficiency, slope_spread=2), 3),
        (error_rates.variant, 3),
        (error_rates.small_group, 3),
    ],
)
def test_few_subjects_who_differ_give_few_false_alarms(draw, subjects):
    rejected, held = np.nanmean(error_rates.repeat(draw, subjects, 80, seed=3), axis=0)
    assert rejected <= 0.075
    assert held >= 0.92


@pytest.mark.parametrize("seed", [33, 61, 63, 70])
def test_slopes_whose_variance_is_estimated_too_small_are_no_effect(seed):
    """Read with Satterthwaite's degrees of freedom alone, these true nulls have p < 0.05."""
    (test,) = examine(error_rates.category(3, np.random.default_rng(seed))).values()
    assert test.p > 0.05


@pytest.mark.parametrize(
    ("change", "tested", "reason"),
    [
        (lambda t: t.assign(correct=(t.stimulus + t.subject) % 30 == 0), ADDED, NoTest.AT_CHANCE),
        (lambda t: t.assign(correct=1), ADDED, NoTest.TOO_ALIKE),
        (lambda t: t.assign(twice=2 * t.n + 1), ["n", "twice"], NoTest.CONFOUNDED),
        (lambda t: t.assign(copy=t.log10_nfa), ["copy"], NoTest.CONFOUNDED),
        (lambda t: t[t.subject < 2].assign(who=t.subject), ["who"], NoTest.FEW_SUBJECTS),
        (lambda t: t.assign(stimulus=t.n > 6, long=t.n > 6), ["long"], NoTest.FEW_STIMULI),
    ],
)
def test_data_that_allow_no_test_get_the_reason(change, tested, reason):
    assert set(examine(hypothesis(change(REFERENCE), ["log10_nfa"], tested)).values()) == {reason}


@pytest.mark.parametrize("seed", [2, 16, 24])
def test_a_fit_stays_off_the_false_maximum_at_huge_sds(seed):
    """Unbounded, these fits run off to SDs of dozens of logits."""
    (test,) = examine(error_rates.variant(1, np.random.default_rng(seed))).values()
    assert test.lr < 1


@pytest.mark.parametrize("seed", [19, 93, 95, 120])
def test_an_interval_leaves_out_0_exactly_when_its_test_rejects(seed):
    """In these studies Wald's interval would contradict the test."""
    rng = np.random.default_rng(seed)
    (test,) = examine(
        hypothesis(answered(Study(3, stimuli=40).trials(rng), rng), [], ["n"])
    ).values()
    (effect,) = test.effects
    assert (test.p < 0.05) == (effect.low > 0)
    assert abs(effect.low) < 0.1 * effect.value


def test_a_full_model_that_stopped_at_a_lesser_maximum_climbs_on():
    (test,) = examine(error_rates.variant(1, np.random.default_rng([1, 1, 0]))).values()
    assert 0 < test.lr < 4


def test_answers_that_several_conditions_decide_for_certain_give_a_result():
    """Some random effects are then left with no information at all."""
    for seed in range(12):
        rng = np.random.default_rng(seed)
        trials = Study(2, stimuli=30).trials(rng).assign(size=rng.integers(3, size=60), chance=0.0)
        trials["correct"] = trials["size"] + rng.normal() * (trials.n - 6.5) > 0.9
        for test in examine(hypothesis(trials, [], ["size", "n"])).values():
            assert isinstance(test, NoTest) or 0 <= test.p <= 1


def test_a_curvature_that_rounding_makes_singular_gives_a_result():
    rng = np.random.default_rng((6, 2))
    state = rng.bit_generator.state  # One such study in thousands: this is the 941st of that seed.
    state["state"]["state"] = 203767621732521130939690788848256417843
    rng.bit_generator.state = state | {"has_uint32": 1, "uinteger": 140568099}
    for test in examine(error_rates.sufficiency(2, rng, stimuli=24)).values():
        assert isinstance(test, NoTest) or 0 <= test.p <= 1


def test_a_model_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(random_effects, "MAX_ENTRIES", 1000)
    assert set(examine(hypothesis(REFERENCE, [], ADDED)).values()) == {NoTest.TOO_LARGE}


def test_a_level_with_no_errors_is_tested_but_has_no_interval():
    rng = np.random.default_rng(0)
    trials = answered(Study(6).trials(rng), rng).assign(easy=lambda t: t.stimulus % 3 == 0)
    (test,) = examine(
        hypothesis(trials.assign(correct=trials.correct | trials.easy), [], ["easy"])
    ).values()
    assert test.p < 0.01
    assert test.effects == [None]


@pytest.mark.parametrize(
    ("levels", "is_per_doubling"),
    [([9, 15, 22.5, 30, 45, 90], True), ([3, 6, 9, 12], False), ([0, 1, 2, 4, 8], False)],
)
def test_levels_spaced_by_ratios_get_a_trend_per_doubling(levels, is_per_doubling):
    assert condition_term("", np.array(levels, float)).coding.is_per_doubling == is_per_doubling
