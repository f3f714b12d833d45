"""The conditions of each trial, with its right answer if the task is a choice."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.paradigm import Conditions

# Past these, a target's orientations say too little to learn the task from.
MAX_TRAINING_JITTER_DEG = 45
MAX_TRAINING_TURN_DEG = 60


def plan_tests(design: AlignmentDesign) -> list[Conditions]:
    """The two answers alternate within each cell of the design.

    A cell with an odd count has one left over. Those alternate like a chessboard's squares, along
    every factor, so that the whole and each level of a factor are balanced to within one.
    """
    crossed, choices = design.crossed_levels(), design.trial.choices
    planned = []
    for cell in product(*map(enumerate, crossed.values())):
        places, values = zip(*cell, strict=True)
        levels, turn = dict(zip(crossed, values, strict=True)), sum(places)
        for jitter_deg, repeats in design.repeats_by_jitter().items():
            for _ in range(repeats):
                answer = {"answer": choices[turn % 2]} if choices else {}
                planned.append({"n": levels["n"], "jitter_deg": jitter_deg} | levels | answer)
                turn += 1
    return planned


def plan_training(
    design: AlignmentDesign, count: int, rng: np.random.Generator
) -> list[Conditions]:
    """From easy to hard. Snakes and ladders take turns, and answers are balanced and shuffled."""
    planned = [
        conditions_at(design, hardness, at) for at, hardness in enumerate(np.linspace(0, 1, count))
    ]
    if choices := design.trial.choices:
        turns = rng.permutation(count) + rng.integers(2)
        for conditions, turn in zip(planned, turns, strict=True):
            conditions["answer"] = choices[turn % 2]
    return planned


def conditions_at(design: AlignmentDesign, hardness: float, contour: int = 0) -> Conditions:
    """From the design's easiest levels at 0 to its hardest at 1. `contour` counts round its own."""
    easy_to_hard: dict[str, Sequence[float]] = {
        "n": sorted(design.lengths, reverse=True),
        "jitter_deg": _up_to(MAX_TRAINING_JITTER_DEG, design.jitters_deg),
        "turn_deg": _up_to(MAX_TRAINING_TURN_DEG, design.turns_deg),
        "elements": sorted(design.element_counts),
        "tilt_deg": [sorted(design.tilts_deg)[contour % len(design.tilts_deg)]],
        "patch_contrast": sorted(design.contrasts, reverse=True),
        "presentation_ms": sorted(design.presentations_ms, reverse=True),
    }
    used = {"jitter_deg", *design.crossed_levels()}
    return {
        name: levels[round(hardness * (len(levels) - 1))]
        for name, levels in easy_to_hard.items()
        if name in used
    }


def _up_to(limit: float, levels: Sequence[float]) -> list[float]:
    return sorted(level for level in levels if level <= limit) or [min(levels)]
