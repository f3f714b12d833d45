import csv
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom

from tests.support.programs import ROOT
from visavis.analysis.agreement import (
    Answers,
    count_pairs,
    p_value,
    p_within_conditions,
)
from visavis.analysis.consistency import consistency

with (ROOT / "tests/data/agreement.csv").open() as file:
    PUBLISHED = list(csv.DictReader(file))
FIRST, SECOND = np.array([0]), np.array([1])


def answers_of(*rows):
    right = np.array(rows, dtype=bool)
    return Answers(np.ones_like(right), right)


def pair(a, b):
    return count_pairs(answers_of(a, b), FIRST, SECOND)[0]


def test_all_98_published_cells():
    assert len(PUBLISHED) == 98
    for cell in PUBLISHED:
        n, a, b, k = (int(cell[name]) for name in ("n", "correct_a", "correct_b", "k"))
        both = (k - n + a + b) // 2
        trial = np.arange(n)
        counts = pair(trial < a, (trial >= a - both) & (trial < a - both + b))
        assert counts.k[0] == k
        assert float(f"{p_value(counts)[0]:.1e}") == float(cell["published_p"]), cell


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=200))
def test_p_and_kappa_follow_their_definitions(outcomes):
    a, b = np.array(outcomes).T
    counts = pair(a, b)
    assert p_value(counts)[0] == pytest.approx(
        hypergeom.sf((a & b).sum() - 1, len(a), a.sum(), b.sum())
    )
    expected = a.mean() * b.mean() + (1 - a.mean()) * (1 - b.mean())
    kappa = ((a == b).mean() - expected) / (1 - expected) if expected < 1 else np.nan
    assert counts.kappa[0] == pytest.approx(kappa, nan_ok=True)


@pytest.mark.parametrize("seed", range(8))
def test_within_conditions_equals_every_shuffle(seed):
    a, b = np.random.default_rng(seed).random((2, 9)) < 0.55
    condition = np.array([2, 0, 1, 0, 1, 0, 1, 0, 2])
    groups = [condition == each for each in range(3)]
    agreements = [
        sum((a[group] == shuffled).sum() for group, shuffled in zip(groups, shuffle, strict=True))
        for shuffle in product(*(permutations(b[group]) for group in groups))
    ]
    exact = np.mean(np.array(agreements) >= (a == b).sum())
    assert p_within_conditions(answers_of(a, b), FIRST, SECOND, condition)[0] == pytest.approx(
        exact
    )


def test_only_shared_trials_count():
    seen = np.array([[1, 1, 1, 0, 0], [0, 1, 1, 1, 0], [0, 0, 0, 0, 1]], dtype=bool)
    right = np.array([[1, 1, 0, 0, 0], [0, 1, 0, 1, 0], [0, 0, 0, 0, 1]], dtype=bool)
    counts = count_pairs(Answers(seen, right), FIRST, np.array([1, 2]))[0]
    assert (counts.n.tolist(), counts.k.tolist()) == ([2, 0], [2, 0])


def test_consistency_sees_a_model_unlike_people():
    rng = np.random.default_rng(0)
    people = rng.random((10, 126)) < rng.choice([0.1, 0.9], 126)
    found = consistency(answers_of(*people, rng.random(126) < 0.5), np.arange(10), np.array([10]))
    kappa = count_pairs(answers_of(*people), np.arange(10), np.arange(10)).kappa
    assert found.between_subjects.interval.value == pytest.approx(
        kappa[np.triu_indices(10, 1)].mean()
    )
    assert found.differences[0].interval.high < -0.3


def test_mean_kappas_are_those_of_the_pairs_when_sequences_differ_in_size():
    rng = np.random.default_rng(0)
    sequence = np.array([0, 0, 0, 0, 0, 1, 1, 2])
    seen = np.vstack([sequence[:, None] == np.arange(120) // 40, np.ones(120, bool)])
    answers = Answers(seen, seen & (rng.random(seen.shape) < rng.random(120)))
    found = consistency(answers, np.arange(8), np.array([8]))
    kappa = count_pairs(answers, np.arange(8), np.arange(9)).kappa
    between, (with_model,) = found.between_subjects, found.with_models
    assert between.interval.value == pytest.approx(np.nanmean(kappa[np.triu_indices(8, 1)]))
    assert with_model.interval.value == pytest.approx(kappa[:, 8].mean())
    assert (between.subjects, with_model.subjects) == (7, 8)


def test_two_pairs_of_subjects_give_no_interval():
    seen = np.array([0, 0, 1, 1])[:, None] == np.arange(120) // 60
    answers = Answers(seen, seen & (np.random.default_rng(0).random(seen.shape) < 0.5))
    subjects, interval = consistency(answers, np.arange(4), np.arange(0)).between_subjects
    assert (subjects, np.isnan(interval.low)) == (4, True)
