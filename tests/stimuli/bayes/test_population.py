from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.prior_coverage import make_bank, pooled_coverage, session, single_coverage
from visavis_stimuli.bayes.population import Sample
from visavis_stimuli.fitted_model import Estimate
from visavis_stimuli.light.paradigm import PARADIGM as LIGHT

MODEL, TRIALS = LIGHT.fitted_model, session(LIGHT)


@pytest.fixture(scope="session")
def bank():
    return make_bank(LIGHT, 150)


def fitted(solution, seed=0):
    rate = MODEL.posterior(np.array(solution), TRIALS)[:, 0]
    return MODEL.fit(TRIALS, np.random.default_rng(seed).random(len(rate)) < rate)[0]


def test_one_observers_intervals_cover(bank):
    assert 0.92 <= np.mean(single_coverage(bank)) <= 0.995


@pytest.mark.parametrize("subjects", [2, 3, 6, 12])
def test_the_populations_intervals_cover(bank, subjects):
    means, spreads = pooled_coverage(bank, subjects, 200)
    assert 0.92 <= np.mean(means) <= 0.995
    assert np.isnan(spreads).all() if subjects < 4 else 0.92 <= np.mean(spreads) <= 0.995


def test_lapses_that_subjects_share_do_not_pass_for_a_broader_prior():
    """Their mean SD is 4° too high, and an interval from their own fits covers a third."""
    lapsing = make_bank(LIGHT, 60, (0.1, 0.1))
    assert single_coverage(lapsing)[1] > 0.9
    assert pooled_coverage(lapsing, 12, 50)[0][1] > 0.9


def test_with_equal_noise_the_model_has_the_textbook_answers():
    scores, noise = np.array([1.0, 4, 2, 8, 5]), 0.5
    sample = Sample(scores, np.full(5, noise))
    spread = sample.spread()
    assert spread**2 == pytest.approx(scores.var(ddof=1) - noise, rel=1e-4)
    high = stats.ttest_1samp(scores, 0).confidence_interval().high
    assert sample.mean(spread) + sample.mean_margin(spread) == pytest.approx(high, rel=1e-4)
    total = 4 * scores.var(ddof=1) / stats.chi2.ppf([0.975, 0.025], 4)
    assert sample.spread_limits() == pytest.approx(np.sqrt(total - noise), rel=1e-4)


def test_subjects_who_agree_by_luck_leave_the_spread_open(bank):
    spread = MODEL.population([bank.fits[0]] * 4).spreads["light_bias_deg"]
    assert spread.value == 0
    assert spread.high > np.degrees(bank.fits[0].errors["light_bias_deg"])


def test_four_subjects_show_no_effect_of_a_contrast_that_has_none():
    rng = np.random.default_rng(0)
    for _ in range(15):
        subjects = [MODEL.individual(rng) for _ in range(4)]
        faint, clear = (
            MODEL.population([fitted(each, rng) for each in subjects]) for _ in range(2)
        )
        for one, other in zip(faint.estimates.values(), clear.estimates.values(), strict=True):
            assert max(one.low, other.low) < min(one.high or np.inf, other.high or np.inf)


def test_guessers_change_nothing(bank):
    guessers = [fitted((0, 0, 0.5), seed) for seed in range(2)]
    assert MODEL.population([*bank.fits[:4], *guessers]) == MODEL.population(bank.fits[:4])
    nobody = MODEL.population(guessers)
    assert set(nobody.estimates.values()) == {Estimate(flag="not identifiable")}
    assert set(nobody.subjects.values()) == {0}


def test_one_subject_gives_no_interval_for_the_population(bank):
    population = MODEL.population(bank.fits[:1])
    for name, own in bank.fits[0].estimates.items():
        assert population.estimates[name] == Estimate(pytest.approx(own.value))
        assert population.spreads[name] == Estimate()


def test_subjects_who_differ_in_direction_do_not_widen_the_prior():
    population = MODEL.population(
        [fitted((np.radians(bias), 8, 0.5), bias) for bias in range(0, 120, 20)]
    )
    assert population.estimates["light_sd_deg"].value == pytest.approx(np.degrees(8**-0.5), abs=3)
    assert population.spreads["light_bias_deg"].value == pytest.approx(37.4, abs=4)


def test_directions_either_side_of_straight_down_average_to_straight_down():
    fits = [fitted((np.radians(bias), 4, 0.5)) for bias in (165, -165, 170, -170)]
    population = MODEL.population(fits)
    assert abs(population.estimates["light_bias_deg"].value) > 172
    assert population.spreads["light_bias_deg"].value < 20


def test_no_limit_is_an_impossible_number():
    population = MODEL.population([fitted((0, 1, 0.15)), fitted((2, 30, 0.85))])
    direction, sd, prior = population.estimates.values()
    assert direction.high - direction.low == pytest.approx(360)
    assert (sd.low, sd.high, prior.low, prior.high) == (0, None, 0, 1)
    opposed = [fitted((0, 3, prior)) for prior in (0.1, 0.9, 0.1, 0.9)]
    assert MODEL.population(opposed).spreads["narrow_prior"].high == 0.5


def test_subjects_who_are_all_on_a_bound_put_the_population_there():
    (sharp,) = MODEL.fit(TRIALS, np.cos(np.radians(TRIALS["orientation_deg"] - 25)) > 0)
    population = MODEL.population([sharp, replace(sharp, trials=200), sharp, sharp])
    assert population.estimates["light_sd_deg"].flag == "8.1° or less"
    assert population.spreads["light_sd_deg"] == Estimate()
