"""Training runs, then the test trials in a fixed random order, each with the model's answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from visavis_stimuli.paradigm import Answer, AnyParadigm, Design, Stimulus

Phase = Literal["training", "test"]


@dataclass(frozen=True)
class Run:
    """Trials shown without a pause: a training run or a test block."""

    phase: Phase
    block: int
    trials: int


@dataclass(frozen=True)
class Trial:
    run: Run
    stimulus: Stimulus[Any]
    model_answer: Answer


def plan_runs(paradigm: AnyParadigm, design: Design) -> list[Run]:
    blocks = np.array_split(np.arange(len(paradigm.test_conditions(design))), design.blocks)
    training = [Run("training", i, count) for i, count in enumerate(design.training_runs, 1)]
    return training + [
        Run("test", i, len(block)) for i, block in enumerate(blocks, 1) if len(block)
    ]


def make_sequence(paradigm: AnyParadigm, design: Design, seed: int, number: int) -> Iterator[Trial]:
    rng = np.random.default_rng([seed, number])
    tests = paradigm.test_conditions(design)
    shuffled = (tests[index] for index in rng.permutation(len(tests)))
    for run in plan_runs(paradigm, design):
        if run.phase == "training":
            planned = paradigm.training_conditions(design, run.trials, rng)
        else:
            planned = [next(shuffled) for _ in range(run.trials)]
        for conditions in planned:
            stimulus = paradigm.make_stimulus(design, conditions, rng)
            yield Trial(run, stimulus, paradigm.observe(design, stimulus.geometry, rng))
