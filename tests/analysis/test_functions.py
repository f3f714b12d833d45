"""Each family's threshold, slope and goodness of fit, and differences between conditions."""

import numpy as np
import pytest
from scipy import stats

from tests.support import function_coverage as simulated
from tests.support.function_coverage import Design
from visavis.analysis.censored import Bounds, censored_mean
from visavis.analysis.differences import holm, paired, unpaired
from visavis.analysis.mean_threshold import mean_of_one_study
from visavis.analysis.psychometric import Psychometric
from visavis.analysis.psychometric_fits import fit_equality, fit_psychometric

MANY = 50_000


def exact(fit, x, rate, *options):
    (found,) = fit(np.zeros(len(x), np.intp), x, MANY * rate, np.full(len(x), MANY), *options)
    return found


@pytest.mark.parametrize("rising", [True, False])
def test_a_weibull_function_has_its_usual_parameters_and_takes_a_level_of_zero(rising):
    x, alpha, beta = np.append(0, np.geomspace(0.002, 0.06, 12)), 0.012, 2.5
    weibull = stats.weibull_min(beta, scale=alpha)
    rate = 0.5 + 0.47 * (weibull.cdf(x) if rising else weibull.sf(x))
    with np.errstate(divide="ignore"):
        found = exact(fit_psychometric, np.log10(x), rate, np.array([0.5]), "weibull")
        assert found.rate(np.log10(x)) == pytest.approx(rate, abs=0.003)
    assert 10**found.threshold == pytest.approx(weibull.median(), rel=0.005)
    assert 0.434 / found.scale == pytest.approx(beta, rel=0.02)
    per_decade = 0.47 * weibull.pdf(weibull.median()) * weibull.median() * np.log(10)
    assert found.slopes()[0] == pytest.approx(per_decade * (1 if rising else -1), rel=0.02)


def test_a_point_of_equality_is_at_a_half_whatever_the_lapses():
    x = np.linspace(-6, 6, 13)
    found = exact(fit_equality, x, 0.15 + 0.84 * stats.norm.cdf(x, 1, 1.5), "normal")
    assert found.threshold == pytest.approx(stats.norm.ppf(0.35 / 0.84, 1, 1.5), abs=0.02)
    assert (found.scale, found.guess, found.lapse) == pytest.approx((1.5, 0.15, 0.01), abs=0.015)


@pytest.mark.parametrize(
    "design", [Design(), Design("normal", None), Design("weibull", 0.25, rising=False)]
)
def test_intervals_hold_the_truth_and_a_true_function_is_seldom_rejected(design):
    first, second = simulated.population(design, 400)
    threshold, slope, rejected = simulated.own_coverage(first)
    assert 0.92 <= min(threshold, slope) <= max(threshold, slope) <= 0.995
    assert 0.005 < rejected < 0.07
    ratios = [
        fit.slopes()[0] / true
        for fit, true in zip(first.fits, first.slopes, strict=True)
        if isinstance(fit, Psychometric)
    ]
    assert abs(np.log(ratios).mean()) < 0.15
    held = np.nanmean(simulated.group_coverage(first, second, 6, 400), axis=0)
    assert 0.92 <= held.min() <= held.max() <= 0.995


def test_the_mean_threshold_allows_for_a_bias_that_many_subjects_do_not_remove():
    coarse = simulated.Design(levels=6, trials=20, rising=False)
    held = simulated.group_coverage(*simulated.population(coarse, 1000), 48, 200)
    assert held[:, 0].mean() >= 0.92


def test_two_choices_whose_chance_is_not_told_get_thresholds_that_cover():
    """With a prior that favours a low guess rate, under half of these intervals would."""
    first, second = simulated.population(Design(is_guess_known=False), 150)
    assert simulated.own_coverage(first)[0] > 0.9
    assert np.nanmean(simulated.group_coverage(first, second, 24, 60)[:, 0]) > 0.92


@pytest.mark.parametrize("in_second", [{"width": 0.8}, {"most_lapses": 0.15}])
def test_a_difference_allows_for_fits_that_are_biased_unequally(in_second):
    """Student's interval alone would cover under 70% for the threshold, or else for the slope."""
    held = simulated.group_coverage(*simulated.population(Design(), 600, **in_second), 40, 200)
    assert np.nanmean(held, axis=0)[[1, 3]].min() > 0.9


def test_subjects_beyond_the_tested_range_count_in_the_mean_and_in_a_difference():
    first, second = simulated.population(Design(thresholds=(0.7, 0.22)), 600)
    own = [fit.threshold for fit in first.fits if isinstance(fit, Psychometric)]
    assert np.mean(own) < first.thresholds.mean() - 0.04
    mean = mean_of_one_study(dict(enumerate(first.fits)))
    assert mean.value == pytest.approx(first.thresholds.mean(), abs=0.02)
    held = np.nanmean(simulated.group_coverage(first, second, 24, 200), axis=0)
    assert 0.92 <= held[:3].min() <= held[:3].max() <= 0.995


def test_a_censored_mean_is_that_of_scipy_and_needs_half_of_the_values():
    values = np.random.default_rng(0).normal(size=400)
    low = np.where(values < -1.5, -np.inf, np.minimum(values, 0.5))
    high = np.where(values > 0.5, np.inf, np.maximum(values, -1.5))
    theirs, _ = stats.norm.fit(stats.CensoredData.interval_censored(low, high))
    assert censored_mean(map(Bounds, low, high)).value == pytest.approx(theirs, abs=0.002)
    assert np.isnan(censored_mean([Bounds.at(0), Bounds.at(1), *[Bounds(2, np.inf)] * 3]).value)


def test_a_function_with_a_plateau_fits_poorly():
    def two_steps(z):
        return (stats.norm.cdf(z, -0.8, 0.1) + stats.norm.cdf(z, 0.8, 0.1)) / 2

    design, rng = Design(guess=0.1, levels=10, trials=60), np.random.default_rng(0)
    found = simulated.simulate(design, np.full(50, 0.5), np.full(50, 0.4), rng, two_steps)
    assert np.mean(found.fit_p < 0.05) > 0.9


def test_differences_are_those_of_scipy():
    a, b = np.random.default_rng(0).normal([[0], [1]], [[1], [3]], (2, 7))
    first, second = (dict(enumerate(map(Bounds.at, each))) for each in (a, b))
    del second[0]
    for ours, theirs in (
        (paired(first, second), stats.ttest_rel(b[1:], a[1:])),
        (unpaired(first, second), stats.ttest_ind(b[1:], a, equal_var=False)),
    ):
        expected = (*theirs.confidence_interval(), theirs.statistic, theirs.df, theirs.pvalue)
        assert ours[1:] == pytest.approx(expected)
    corrected = holm(np.array([0.04, np.nan, 0.01, 0.03]))
    assert corrected == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)
