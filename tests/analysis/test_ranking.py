"""Several models beside people: the measures against other programs', and their intervals."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from tests.support.ranking_coverage import (
    Population,
    behind_the_best,
    item_r_held,
    named_pair,
    repeat,
)
from visavis.analysis.agreement import Answers, count_pairs
from visavis.analysis.consistency import consistency
from visavis.analysis.items import Items, item_scores
from visavis.analysis.ranking import rank
from visavis.analysis.trials import Trials

LIKENESS = (0.8, 0.8, 0.4)


def trials_of(outcome, stimulus=None):
    """From observers × showings."""
    observer, showing = np.indices(outcome.shape).reshape(2, -1)
    names = np.arange(outcome.shape[1]) if stimulus is None else stimulus
    is_model, rt_ms = np.zeros(len(outcome), bool), np.full(outcome.size, np.nan)
    return Trials(
        [""] * len(outcome),
        is_model,
        {"stimulus": names},
        observer,
        showing,
        outcome.ravel(),
        rt_ms,
    )


def test_the_maximum_is_the_kappa_of_nested_errors_and_two_perfect_observers_have_none():
    right = np.array([np.arange(10) < count for count in (4, 7, 10, 10)])
    mixed = np.vstack([right[0, ::-1], right[1:]])
    nested, pairs = (
        count_pairs(Answers(np.ones_like(each), each), np.arange(4), np.arange(4))
        for each in (right, mixed)
    )
    # They can be alike on 7 of 10, and would be on 0.4 × 0.7 + 0.6 × 0.3 by chance.
    assert pairs.kappa_max[0, 1] == pytest.approx((0.7 - 0.46) / 0.54) == nested.kappa[0, 1]
    assert pairs.kappa[0, 1] < 0 == pairs.kappa_max[1, 2]
    assert np.isnan([pairs.kappa[2, 3], pairs.kappa_max[2, 3]]).all()


@pytest.mark.parametrize(
    ("population", "subjects"),
    [
        (Population(LIKENESS), 3),
        (Population(LIKENESS, stimuli=40, repeats=4), 12),
        (Population(LIKENESS, stimuli=180, is_adaptive=True), 6),
        (Population(LIKENESS[1:], missing=0.4), 6),
    ],
)
def test_the_paired_interval_holds_the_truth(population, subjects):
    assert 0.92 <= np.nanmean(repeat(named_pair, population, subjects, 200)) <= 0.995


def test_two_subjects_give_no_interval():
    assert np.isnan(repeat(named_pair, Population(LIKENESS), 2, 3)).all()


def test_the_best_of_many_equal_models_is_not_found_ahead_of_them():
    as_a_pair, as_picked = repeat(behind_the_best, Population((0.7,) * 25), 12, 60).mean(axis=0)
    assert as_a_pair < 0.9
    assert as_picked > 0.95


def test_a_real_difference_is_found():
    found = rank(*Population((0.2, 0.9, 0.2), stimuli=300).experiment(12, np.random.default_rng(0)))
    assert found.best == 1
    assert [each.value > each.picked_half_width for each in found.gaps] == [True, False, True]


def test_intervals_do_not_depend_on_the_order_of_the_stimuli():
    answers, subjects, models = Population(LIKENESS).experiment(6, np.random.default_rng(0))
    backwards = Answers(answers.seen[:, ::-1], answers.right[:, ::-1])
    one, other = (np.array(rank(each, subjects, models).gaps) for each in (answers, backwards))
    np.testing.assert_allclose(one, other)


def test_leaving_out_the_stimuli_on_which_it_is_unlike_people_gains_a_model_nothing():
    answers, subjects, models = Population((0.7,) * 3).experiment(8, np.random.default_rng(1))
    full, picky, tiny = models
    answers.right[[picky, tiny]] = answers.right[full]
    likeness = np.mean(answers.right[subjects] == answers.right[full], axis=0)
    answers.seen[picky, np.argsort(likeness)[:15]] = False
    answers.seen[tiny, np.argsort(likeness)[:100]] = False
    answers.right[:] &= answers.seen
    found = rank(answers, subjects, models)
    kappas = [each.interval.value for each in found.kappas]
    assert kappas[0] < kappas[1] < kappas[2]
    assert (found.best, found.contenders) == (0, [0, 1])
    assert [(each.value, each.stimuli) for each in found.gaps] == [(0, 120), (0, 105), (0, 20)]
    # Nor does it beside the subjects' κ with each other, which is taken on its stimuli too.
    on_own = consistency(answers.on(answers.seen[picky]), subjects, models[:1])
    assert consistency(answers, subjects, models).differences[1] == on_own.differences[0]


@pytest.mark.parametrize("is_within", [False, True])
@pytest.mark.parametrize(("subjects", "share_seen"), [(6, 1), (16, 0.25)])
def test_true_rates_reach_the_ceiling_of_item_r(is_within, subjects, share_seen):
    """In the second design, a subject sees only one or two stimuli of a condition."""
    rng, item = np.random.default_rng(0), np.arange(6000)
    condition = item // 6
    ease = rng.normal(0, 1, 1000)[condition] + rng.normal(0.5, 1, len(item))
    rates = expit(ease + rng.normal(0, 0.4, (subjects, 1)))
    seen = (rng.random(rates.shape) < share_seen) | (
        item % subjects == np.arange(subjects)[:, None]
    )
    outcome = rng.random(rates.shape) < rates
    items = Items.of(trials_of(outcome).where(seen.ravel()), item)
    people, truth = outcome.mean(axis=0, where=seen), rates.mean(axis=0)
    if is_within:
        items = replace(items, condition=condition)
        people, truth = (y - y.reshape(-1, 6).mean(axis=1)[condition] for y in (people, truth))
    assert items.correlation(rates.mean(axis=0)).value == pytest.approx(
        np.corrcoef(people, truth)[0, 1]
    )
    assert items.ceiling() == pytest.approx(items.correlation(rates.mean(axis=0)).value, abs=0.025)


def test_the_interval_of_item_r_holds_the_truth_or_is_not_shown():
    assert 0.92 <= item_r_held(Population(LIKENESS), 3, 400).mean() <= 0.995
    assert np.isnan(item_r_held(Population(LIKENESS), 2, 3)).all()


def test_repeated_showings_are_one_item_and_one_subject_has_no_ceiling():
    item = np.tile(np.arange(30), 4)
    rng = np.random.default_rng(0)
    outcome, scores = rng.random((1, 120)) < np.linspace(0, 1, 30)[item], rng.random(30)
    items = Items.of(trials_of(outcome, item), item)
    by_item = outcome.reshape(4, 30).mean(axis=0)
    assert items.correlation(scores).value == pytest.approx(np.corrcoef(by_item, scores)[0, 1])
    assert np.isnan([items.ceiling(), items.correlation(np.ones(30)).value]).all()


def test_a_score_is_the_probability_where_there_is_one():
    model = trials_of(np.array([[True, False, True]]))
    model = replace(model, probability=np.array([0.5, 0.25, np.nan], np.float32))
    np.testing.assert_array_equal(item_scores(model, np.arange(4)), [0.5, 0.25, 1, np.nan])
