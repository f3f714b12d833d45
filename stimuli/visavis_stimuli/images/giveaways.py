"""Whether an image's size, shape, mean luminance or contrast alone gives the right answer."""

from collections.abc import Callable

import numpy as np

from visavis_stimuli.array_types import Floats, Indices
from visavis_stimuli.images.design import ImagesDesign, choice_meant
from visavis_stimuli.images.table import StimulusTable
from visavis_stimuli.materials import ImageFile
from visavis_stimuli.paradigm import Check

_SHUFFLES = 499
_MOST_STIMULI = 2000
_MOST_STEPS = 160
"""The places at which a range may end."""
_ENOUGH_FOR_ONE_MORE = 30
_RARE = 0.01
_RARE_IF_ALWAYS_RIGHT = 0.15
"""Three images against three can be no rarer than 0.1."""
_UNSEEN = 0.005
"""Measures that are all within this share of each other count as matched."""
_LEAST_GAIN = 0.2
"""Of the way from the rate with shuffled answers to always right."""

Rule = Callable[[Indices], Floats]
"""From orders of the right answers, one a row, to the share of each that the best rule gives."""


def giveaways(design: ImagesDesign, table: StimulusTable, rng: np.random.Generator) -> list[Check]:
    """The best rule on each measure, against the best with the answers shuffled."""
    task = design.make_task()
    if not (task.choices and task.has_right_answer):
        return []
    shown = {(table.cell("stimulus", row), table.cell("answer", row)): row for row in table.tests}
    rows = rng.permutation(list(shown.values()))[:_MOST_STIMULI].tolist()
    meant = (choice_meant(table.cell("answer", row), task.kind, task.choices) for row in rows)
    answers = np.array([task.choices.index(choice or "") for choice in meant])
    images = [[table.image(name, row) for name in table.picture_columns] for row in rows]
    measures: dict[str, Callable[[ImageFile], float]] = {
        "Size": lambda each: (
            each.opaque_share * each.width * each.height * design.scale_of(*each[1:3]) ** 2
        ),
        "Shape": lambda each: each.width / each.height,
        "Mean luminance": lambda each: each.luminance,
        "Contrast": lambda each: each.contrast,
    }
    checks = []
    for name, measure in measures.items():
        values = np.round([[measure(each) for each in row] for row in images], 4)
        if np.ptp(values) < _UNSEEN * values.mean():
            values = np.zeros_like(values)
        rule = _by_ranges(values[:, 0]) if values.shape[1] == 1 else _by_extreme(values)
        checks.append(_check(name, rule, answers, rng))
    return checks


def _check(name: str, rule: Rule, answers: Indices, rng: np.random.Generator) -> Check:
    rates = rule(np.array([answers, *(rng.permutation(answers) for _ in range(_SHUFFLES))]))
    rate, shuffled = rates[0], rates[1:]
    p, by_luck = (1 + np.sum(shuffled >= rate - 1e-9)) / (1 + _SHUFFLES), shuffled.mean()
    is_rare = p <= (_RARE_IF_ALWAYS_RIGHT if rate > 1 - 1e-9 else _RARE)
    tells = bool(is_rare and rate - by_luck >= _LEAST_GAIN * (1 - by_luck))
    return Check(
        f"{name} alone",
        "gives the answer away" if tells else "was not found to give the answer away",
        f"The best rule on it is right for {rate:.0%} of {len(answers):,} test stimuli, and for "
        f"{by_luck:.0%} with their answers shuffled.",
        is_warning=tells,
    )


def _by_ranges(values: Floats) -> Rule:
    """One image: the values are cut into ranges, and each range gets an answer.

    There is a range for each answer, and with enough stimuli one more, for an answer that lies
    between two stretches of another. A rare answer weighs as much as any.
    """
    distinct, steps, ties = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) > _MOST_STEPS:
        steps = ((np.cumsum(ties) - ties) * _MOST_STEPS // len(values))[steps]
    step_count = int(steps.max()) + 1

    def rule(orders: Indices) -> Floats:
        _, right, counts = np.unique(orders, return_inverse=True, return_counts=True)
        right, kinds = right.reshape(orders.shape), len(counts)
        shares = np.zeros((step_count, len(orders), kinds))
        np.add.at(shares, (steps, np.arange(len(orders))[:, None], right), 1)
        shares *= len(orders) / (counts * kinds)
        # The best share so far: by the number of ranges, the order, and the last range's answer.
        best = np.zeros((kinds + (len(values) >= _ENOUGH_FOR_ONE_MORE), len(orders), kinds))
        for at_this_step in shares:
            best[1:] = np.maximum(best[1:], best[:-1].max(axis=2, keepdims=True))
            best += at_this_step
        return np.asarray(best[-1].max(axis=1))

    return rule


def _by_extreme(values: Floats) -> Rule:
    """Several images: always the highest, always the lowest, or always the odd one out."""
    oddness = np.abs(values - values.mean(axis=1, keepdims=True)).round(4)
    scores = np.array([values, -values, oddness])
    picked = scores == scores.max(axis=2, keepdims=True)
    chances = picked / picked.sum(axis=2, keepdims=True)  # Ties are guessed.
    return lambda orders: chances[:, np.arange(len(values)), orders].mean(axis=2).max(axis=0)
