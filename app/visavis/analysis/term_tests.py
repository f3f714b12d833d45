"""Tests whether terms add to a mixed model with subjects and stimuli as crossed random factors.

Each factor has an intercept, and a slope for each tested term that varies within its levels. The
likelihood ratio is too liberal with few levels, so it is read as the F that it would be in a normal
linear model of m levels with p terms: F = (exp(LR/m) − 1)(m − p)/q, on q and m − p degrees of
freedom. Each factor gives an m and a p, and the more cautious result stands.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache

import numpy as np
from scipy.special import fdtrc, stdtrit
from threadpoolctl import ThreadpoolController

from visavis.analysis.curves import MIN_SUBJECTS_FOR_BARS
from visavis.analysis.intervals import Z_99
from visavis.analysis.mixed_model import MixedModel, Outcomes
from visavis.analysis.random_effects import Factor, RandomEffects, TooLarge
from visavis.analysis.terms import Term
from visavis_stimuli.array_types import Flags, Floats, Indices

ALPHA = 0.05
MIN_OUTCOMES_PER_COEFFICIENT = 2
_UNBOUNDED_SE_LOGITS = 5
_NOISE_WEIGHT = 0.4
"""How much of the binomial noise counts as a factor's own variance. With few levels that variance
is often estimated as 0 when it is not, and at a weight of 0 the test would then trust it."""
_SMALL_GROUP_SHARE = 0.75
"""Of the largest group's size. Between groups more alike in size, unequal SDs hardly matter."""
_MIN_SHOWINGS = 1.5
"""Below this, a stimulus's own effect cannot be told from the noise of its one answer."""


class NoTest(StrEnum):
    AT_CHANCE = "the answers are not reliably above chance"
    TOO_ALIKE = "too few answers differ from the rest"
    CONFOUNDED = "it cannot be told apart from the other terms"
    FEW_SUBJECTS = "there are too few subjects"
    FEW_STIMULI = "there are too few different stimuli"
    TOO_LARGE = "the model is too large to fit"
    NOT_CONVERGED = "the fit did not converge"


@dataclass(frozen=True)
class Hypothesis:
    """Do the tested terms matter, with the others held equal?"""

    outcomes: Outcomes
    subject: Indices
    stimulus: Indices
    held: Sequence[Floats]
    """Each is trials × columns."""
    tested: Sequence[Term]


@dataclass(frozen=True)
class Effect:
    """In log odds, with its 95% interval. That is NaN with too few subjects."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class TermTest:
    lr: float
    f: float
    df: int
    residual_df: float
    p: float
    effects: Sequence[Effect | None]
    """For each coefficient. None where the answers do not bound it (separation)."""


Tests = dict[tuple[str, ...], TermTest | NoTest]
"""By the names of their terms."""


@dataclass(frozen=True)
class _Units:
    """A factor as the degrees of freedom see it."""

    count: int
    is_between: Flags
    """For each coefficient: whether its column has only one value in each unit."""
    too_few: NoTest
    smallest_groups: dict[str, int]
    """For each term that has a small group: how many units that has."""


def examine(
    hypothesis: Hypothesis, pause: Callable[[], None] = lambda: None, only: str | None = None
) -> Tests:
    """The joint test, if several terms can be tested; then each term's, with all others held.

    `only` names the one term whose own test is wanted. `pause` is called between short steps.
    """
    held = _basis(hypothesis.held, len(hypothesis.subject))
    kept: list[Term] = []
    for term in hypothesis.tested:
        if _adds_to([*held, *(each.columns for each in kept)], term.columns):
            kept.append(term)
    joint = [tuple(term.name for term in kept)] if len(kept) > 1 else []
    alone = [(term.name,) for term in hypothesis.tested if only in (None, term.name)]
    tests: Tests = dict.fromkeys([*joint, *alone], NoTest.CONFOUNDED)
    testable = [*joint]
    for term in kept:
        others = [each.columns for each in hypothesis.tested if each is not term]
        if (term.name,) in alone and _adds_to([*held, *others], term.columns):
            testable.append((term.name,))
    hypothesis = replace(hypothesis, held=held[1:], tested=kept)
    if not testable:
        return tests
    if reason := reason_against(hypothesis):
        return tests | dict.fromkeys(testable, reason)
    # A script's BLAS has a thread for each core. On matrices this small they wait for each other.
    with _thread_pools().limit(limits=1):
        try:
            models = NestedModels(hypothesis, pause)
        except TooLarge:
            return tests | dict.fromkeys(testable, NoTest.TOO_LARGE)
        return tests | models.test_each(testable)


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding them takes milliseconds, and a power analysis makes thousands of tests."""
    return ThreadpoolController()


class NestedModels:
    """The model with every term, and tests of it against those that lack some.

    Its coefficients are the intercept, those of the held columns, then those of the tested terms.
    None of the columns may follow from the others.
    """

    def __init__(self, hypothesis: Hypothesis, pause: Callable[[], None] = lambda: None) -> None:
        held = np.column_stack([np.ones(len(hypothesis.subject)), *hypothesis.held])
        terms = hypothesis.tested
        self._fixed = np.column_stack([held, *(term.columns for term in terms)])
        self._term_of_column = np.array(
            [""] * held.shape[1] + [term.name for term in terms for _ in term.columns.T]
        )
        subjects, by_subject = self._factor(hypothesis.subject, terms, NoTest.FEW_SUBJECTS)
        stimuli, by_stimulus = self._factor(hypothesis.stimulus, terms, NoTest.FEW_STIMULI)
        self._units = subjects, stimuli
        effects = RandomEffects(by_subject, by_stimulus)
        self._model = MixedModel(hypothesis.outcomes, self._fixed, effects, pause)
        self.full = self._model.fit
        self.subject_sds, self.stimulus_sds = np.split(self.full.sds, [by_subject.sd_count])
        """The intercept's, then those of the slopes, then those that small groups add."""

    def _factor(
        self, unit: Indices, terms: Sequence[Term], too_few: NoTest
    ) -> tuple[_Units | None, Factor]:
        _, first, level, trials = np.unique(
            unit, return_index=True, return_inverse=True, return_counts=True
        )
        if len(first) == 1 or trials[level].mean() < _MIN_SHOWINGS:
            return None, Factor.absent(len(unit))
        is_between = (self._fixed == self._fixed[first[level]]).all(axis=0)
        within = set(self._term_of_column[~is_between])
        columns = [np.ones((len(unit), 1)), *(term.slopes for term in terms if term.name in within)]
        # If a small group varies more, as patients do, a common SD would overrate its mean.
        smallest_groups = {}
        for term in (each for each in terms if each.coding.levels and each.name not in within):
            _, group, sizes = np.unique(
                term.columns[first], axis=0, return_inverse=True, return_counts=True
            )
            if (is_small := (sizes > 1) & (sizes < _SMALL_GROUP_SHARE * sizes.max())).any():
                columns.append(is_small[group][level, None].astype(np.float64))
                smallest_groups[term.name] = int(sizes[is_small].min())
        sd_of_column = np.repeat(np.arange(len(columns)), [each.shape[1] for each in columns])
        factor = Factor(level, np.hstack(columns), sd_of_column)
        return _Units(len(first), is_between, too_few, smallest_groups), factor

    def test_each(self, tested: Sequence[tuple[str, ...]]) -> Tests:
        dropped = [np.isin(self._term_of_column, names) for names in tested]
        nulls = self._model.log_likelihoods_without(dropped)
        self.full = self._model.fit
        return dict(zip(tested, map(self._test, dropped, nulls), strict=True))

    def _test(self, is_tested: Flags, null: float | None) -> TermTest | NoTest:
        columns = np.flatnonzero(is_tested).tolist()
        sizes = self._sample_sizes(columns)
        if isinstance(sizes, NoTest):
            return sizes
        if null is None or not self.full.has_converged:
            return NoTest.NOT_CONVERGED
        lr, df = max(2 * (self.full.log_likelihood - null), 0), len(columns)
        ratios = [(math.expm1(min(lr / m, 700)) * left / df, left) for m, left in sizes]
        p, f, residual_df = max((float(fdtrc(df, left, f)), f, left) for f, left in ratios)
        reach = max(float(stdtrit(left, 0.975)) * math.sqrt(m / left) for m, left in sizes)
        subjects = self._units[0]
        if subjects and subjects.count < MIN_SUBJECTS_FOR_BARS * subjects.is_between.sum():
            reach = math.nan  # With two in a group it would be too wide to hold just 95%.
        effects = [self._effect(at, reach) for at in columns]
        if df == 1 and effects[0]:
            effects = [_in_step_with_test(effects[0], f, residual_df)]
        return TermTest(lr, f, df, residual_df, p, effects)

    def _sample_sizes(self, columns: list[int]) -> list[tuple[float, float]] | NoTest:
        """The m and m − p of the trials, and of each factor."""
        trials, coefficients = self._fixed.shape
        sizes: list[tuple[float, float]] = [(trials, trials - coefficients)]
        variance = self.full.covariance.diagonal()[columns]
        shares = [each.diagonal()[columns] / variance for each in self.full.covariance_by_factor]
        noise = (1 - shares[0] - shares[1]).clip(min=0)
        for units, share in zip(self._units, shares, strict=True):
            if units is None:
                continue
            if units.is_between[columns].any():
                if (spare := units.count - int(units.is_between.sum())) < 1:
                    return units.too_few
                sizes.append((units.count, spare))
            own = max(float((share + _NOISE_WEIGHT * noise).max()), 1e-3)
            if not units.is_between[columns].all():
                sizes.append(_satterthwaite(units.count - 1, own, len(columns), trials))
            for name in units.smallest_groups.keys() & set(self._term_of_column[columns]):
                # Welch's: among several groups, one small one matters less.
                spare = (units.smallest_groups[name] - 1) * len(columns) * (len(columns) + 2) // 3
                sizes.append(_satterthwaite(spare, own, len(columns), trials))
        return sizes

    def _effect(self, column: int, reach: float) -> Effect | None:
        """`reach` is the interval's half-width in standard errors."""
        value = float(self.full.coefficients[column])
        error = math.sqrt(self.full.covariance[column, column])
        if error * self._fixed[:, column].std() > _UNBOUNDED_SE_LOGITS:
            return None
        return Effect(value, value - reach * error, value + reach * error)


def _satterthwaite(spare: int, share: float, tested: int, trials: int) -> tuple[float, float]:
    """The m and m − p where this share of the variance has `spare` degrees of freedom."""
    left = min(spare / share**2, trials)
    # Maximum likelihood finds it too small by one level's worth. With several coefficients tested,
    # this gives Bartlett's factor for a test of each alone.
    too_small = share / spare * (tested + 1) / 2
    return left * (1 + too_small), left


def _in_step_with_test(effect: Effect, f: float, residual_df: float) -> Effect:
    """An interval that leaves out 0 exactly when its test rejects.

    Where Wald's would contradict the test, its limit next to 0 is where √F would reach the critical
    value, if it rose evenly from the estimate to 0.
    """
    critical, value = float(stdtrit(residual_df, 1 - ALPHA / 2)), effect.value
    is_rejected, holds_0 = math.sqrt(f) > critical, effect.low <= 0 <= effect.high
    if math.isnan(effect.low) or is_rejected != holds_0:
        return effect
    limit = value * (1 - critical / max(math.sqrt(f), 1))
    return replace(effect, low=limit) if value > 0 else replace(effect, high=limit)


def _is_above_chance(outcomes: Outcomes) -> bool:
    """At p < 0.01. A guesser's log odds are −∞, and their effects mere noise."""
    floor = outcomes.floor
    surplus = outcomes.outcome.sum() - floor.sum()
    return bool(surplus > Z_99 * math.sqrt(floor @ (1 - floor)))


def reason_against(hypothesis: Hypothesis) -> NoTest | None:
    outcomes = hypothesis.outcomes
    if outcomes.floor.any() and not _is_above_chance(outcomes):
        return NoTest.AT_CHANCE
    rarer = min(outcomes.outcome.sum(), (~outcomes.outcome).sum())
    coefficients = 1 + len(hypothesis.held) + sum(term.width for term in hypothesis.tested)
    return NoTest.TOO_ALIKE if rarer < MIN_OUTCOMES_PER_COEFFICIENT * coefficients else None


def _basis(matrices: Sequence[Floats], trials: int) -> list[Floats]:
    """A column of ones, then each of their columns that does not follow from those before it."""
    kept: list[Floats] = [np.ones((trials, 1))]
    for column in (column[:, None] for matrix in matrices for column in matrix.T):
        if _adds_to(kept, column):
            kept.append(column)
    return kept


def _adds_to(others: Sequence[Floats], columns: Floats) -> bool:
    """Whether each of these columns varies in a way that no sum of the rest does."""
    design = np.hstack([*others, columns])
    products = design.T @ design
    lengths = np.sqrt(products.diagonal()).clip(min=1e-150)
    cosines, own = products / np.outer(lengths, lengths), columns.shape[1]
    with_them, without = (
        np.linalg.matrix_rank(each, 1e-10, hermitian=True)
        for each in (cosines, cosines[:-own, :-own])
    )
    return bool(own and with_them == without + own)
