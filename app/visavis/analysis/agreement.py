"""Whether two observers succeed and fail on the same trials (Blusseau et al., Eq. 7)."""

import math
import mmap
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from visavis.analysis.trials import Trials, ratio
from visavis_stimuli.array_types import Flags, Floats, Indices

_PAIRS_AT_ONCE = 2000
CELLS_AT_ONCE = 2_000_000
"""Of observers × stimuli. Every copy of a larger table is made in parts."""


@dataclass(frozen=True)
class Answers:
    """Observers × stimuli, with a column for each showing of one."""

    seen: Flags
    right: Flags
    item: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    """For each column, a number that the showings of one stimulus share. By default none do."""

    def __post_init__(self) -> None:
        if not len(self.item):
            object.__setattr__(self, "item", np.arange(self.seen.shape[-1]))

    @classmethod
    def of(cls, trials: Trials) -> "Answers":
        seen, right = (_blank(len(trials.observers), trials.stimulus_count) for _ in range(2))
        seen[trials.observer, trials.stimulus] = True
        right[trials.observer, trials.stimulus] = trials.outcome
        return cls(seen, right)

    def showings(self, observers: Indices) -> Indices:
        """For each column, how many of these observers have it."""
        parts = in_parts(self.seen.shape[1], len(observers))
        return np.concatenate([self.seen[observers, some].sum(axis=0) for some in parts])

    def on(self, chosen: Flags) -> "Answers":
        """With only these columns."""
        if chosen.all():
            return self
        return Answers(self.seen[:, chosen], self.right[:, chosen], self.item[chosen])


def _blank(rows: int, columns: int) -> Flags:
    """All False, in memory that is taken only where it is written.

    If each subject has stimuli of their own, that is very little. NumPy's own large arrays ask for
    huge pages, each of which one cell fills.
    """
    memory = mmap.mmap(-1, max(rows * columns, 1), access=mmap.ACCESS_COPY)
    return np.frombuffer(memory, np.bool_, rows * columns).reshape(rows, columns)


@dataclass(frozen=True)
class Counts:
    """For pairs of observers a and b, over the `n` trials that they share."""

    n: Indices
    right_a: Indices
    right_b: Indices
    both_right: Indices

    def __getitem__(self, which: Any) -> "Counts":
        return Counts(
            self.n[which], self.right_a[which], self.right_b[which], self.both_right[which]
        )

    @property
    def k(self) -> Indices:
        """The trials with the same outcome."""
        return self.n - self.right_a - self.right_b + 2 * self.both_right

    @property
    def kappa(self) -> Floats:
        """Cohen's κ. NaN when both give one and the same outcome throughout."""
        return self._beyond_chance(self.both_right)

    @property
    def kappa_max(self) -> Floats:
        """The greatest κ that their two rates allow."""
        return self._beyond_chance(np.minimum(self.right_a, self.right_b))

    def _beyond_chance(self, both_right: Indices) -> Floats:
        """(observed − expected agreement) / (1 − expected), multiplied out."""
        by_chance = self.right_a * self.right_b
        most = self.n * (self.right_a + self.right_b) - 2 * by_chance
        return ratio(2 * (self.n * both_right - by_chance), most)


def count_pairs(answers: Answers, a: Indices, b: Indices) -> Counts:
    """Every observer of `a` against every one of `b`, as matrices; a stack of them for a stack."""
    stack = answers.seen.shape[:-2]
    totals = np.zeros((4, *stack, len(a), len(b)), np.float32)  # Exact below 16 million.
    for some in in_parts(answers.seen.shape[-1], max(len(a), len(b)) * math.prod(stack)):
        seen_a, right_a, seen_b, right_b = (
            matrix[..., rows, some].astype(np.float32)
            for rows in (a, b)
            for matrix in (answers.seen, answers.right)
        )
        factors = ((seen_a, seen_b), (right_a, seen_b), (seen_a, right_b), (right_a, right_b))
        for total, (left, right) in zip(totals, factors, strict=True):
            total += left @ right.swapaxes(-1, -2)
    return Counts(*totals.astype(np.intp))


def in_parts(count: int, cells_each: int) -> list[slice]:
    """Covers `count` rows or columns, with about CELLS_AT_ONCE in a part."""
    size = max(CELLS_AT_ONCE // max(cells_each, 1), 1)
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


def alike_in_stimuli(answered: Flags) -> list[tuple[Indices, Flags]]:
    """Sorts the rows of observers × stimuli into those that are equal, each with that row."""
    places: dict[bytes, list[int]] = {}
    for at, row in enumerate(answered):
        places.setdefault(row.tobytes(), []).append(at)
    return [(np.array(own), answered[own[0]]) for own in places.values()]


def p_value(pairs: Counts) -> Floats:
    """The chance of agreeing at least as often, were each observer's successes shuffled."""
    tails = [np.empty(0)]
    for start in range(0, len(pairs.n), _PAIRS_AT_ONCE):
        some = pairs[start : start + _PAIRS_AT_ONCE]
        tails.append(_upper_tail(_hypergeometric(some), some.both_right - _fewest_in_common(some)))
    return np.concatenate(tails)


def p_within_conditions(answers: Answers, a: Indices, b: Indices, condition: Indices) -> Floats:
    """For the pairs (a[i], b[i]): as `p_value`, but shuffling only within each condition.

    The number that both get right is then a sum of independent hypergeometrics.
    """
    seen, right, tails = answers.seen, answers.right, [np.empty(0)]
    for some in (
        in_parts(len(a), max(len(condition), CELLS_AT_ONCE // _PAIRS_AT_ONCE)) if len(a) else ()
    ):
        i, j = a[some], b[some]
        is_shared = seen[i] & seen[j]
        order = np.flatnonzero(is_shared.any(axis=0))
        order = order[np.argsort(condition[order], kind="stable")]
        starts = np.flatnonzero(np.diff(condition[order], prepend=-1))
        both, of_i, of_j = is_shared[:, order], right[i][:, order], right[j][:, order]
        shared = (both, both & of_i, both & of_j, of_i & of_j)
        counts = Counts(*(np.add.reduceat(each, starts, axis=1, dtype=np.intp) for each in shared))
        law = np.ones((1, len(i)))
        for group in range(len(starts)):
            law = _convolve(law, _hypergeometric(counts[:, group]))
        tails.append(_upper_tail(law, (counts.both_right - _fewest_in_common(counts)).sum(axis=1)))
    return np.concatenate(tails)


def _fewest_in_common(pairs: Counts) -> Indices:
    return np.maximum(pairs.right_a + pairs.right_b - pairs.n, 0)


def _hypergeometric(pairs: Counts) -> Floats:
    """Counts × pairs: the law of `both_right`, starting from the fewest that each pair can have."""
    n, a, b = pairs.n, pairs.right_a, pairs.right_b
    fewest, most = _fewest_in_common(pairs), np.minimum(a, b)
    tried = fewest + np.arange((most - fewest).max() + 1)[:, None]
    both = np.minimum(tried, most)
    log_factorial = gammaln(np.arange(n.max() + 1) + 1.0)

    def log_choose(total: NDArray[Any], chosen: NDArray[Any]) -> Floats:
        return np.asarray(
            log_factorial[total] - log_factorial[chosen] - log_factorial[total - chosen]
        )

    log_law = log_choose(a, both) + log_choose(n - a, b - both) - log_choose(n, b)
    return np.where(tried <= most, np.exp(log_law), 0)


def _convolve(law: Floats, other: Floats) -> Floats:
    """Directly: a Fourier transform would lose the small tail probabilities."""
    total = np.zeros((len(law) + len(other) - 1, law.shape[1]))
    for shift, chance in enumerate(other):
        total[shift : shift + len(law)] += law * chance
    return total


def _upper_tail(law: Floats, first: Indices) -> Floats:
    tail: Floats = np.sum(law, axis=0, where=np.arange(len(law))[:, None] >= first)
    return tail.clip(max=1)
