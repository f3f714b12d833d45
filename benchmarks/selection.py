"""Prints the table of "Selected stimuli" in docs/accuracy.md.

Run it as `python -m benchmarks.selection`. It takes a few minutes.
"""

from functools import partial

import numpy as np

from visavis.analysis.agreement import Answers
from visavis.analysis.discord import discord
from visavis.analysis.ranking import gaps_behind
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.observer import observe
from visavis_stimuli.alignments.paradigm import PARADIGM
from visavis_stimuli.alignments.rivals import Bayesian
from visavis_stimuli.array_types import Flags, Floats, Indices
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.observer import Observer, ask
from visavis_stimuli.paradigm import Stimulus

DESIGN = AlignmentDesign(training_runs=[])
EXPERIMENT = Experiment(PARADIGM, DESIGN)
MODELS = {"the detector": partial(observe, DESIGN), "bayesian": partial(Bayesian().observe, DESIGN)}
UNIVERSE_SEQUENCES, POOL_SEQUENCES, TRIALS = 40, 20, 126
NOISE_SDS_DEG = (7, 13)
NOISE_DRAWS = 5
MOST_LAPSES = 0.1
SUBJECTS = (3, 6, 12, 24, 48, 96)
RUNS = 300


def _outcomes(model: Observer, shown: list[Stimulus], noise_sd_deg: float, draw: int) -> Flags:
    right = []
    for at, stimulus in enumerate(shown):
        view = EXPERIMENT.view(stimulus, "", (draw, round(noise_sd_deg), at))
        (seen,) = view.elements
        seen["theta_deg"] = view.rng.normal(seen["theta_deg"], noise_sd_deg)
        right.append(EXPERIMENT.is_correct(stimulus, ask(model, view)))
    return np.array(right)


def _rates(model: Observer, shown: list[Stimulus]) -> Floats:
    """Noise levels × stimuli."""
    drawn = [[_outcomes(model, shown, sd, at) for at in range(NOISE_DRAWS)] for sd in NOISE_SDS_DEG]
    return np.mean(drawn, axis=1)


def _verdict(
    rates: Floats, models: Flags, chosen: Indices, subjects: int, rng: np.random.Generator
) -> int:
    """1 if the first model is found ahead, −1 if the second is, and else 0."""
    noisiness, lapses = rng.random((subjects, 1)), rng.uniform(0, MOST_LAPSES, (subjects, 1))
    sharp, noisy = rates[:, chosen]
    own_rates = (sharp + noisiness * (noisy - sharp)) * (1 - lapses)
    right = np.vstack([models[:, chosen], rng.random(own_rates.shape) < own_rates])
    answers = Answers(np.ones_like(right), right)
    (gap,) = gaps_behind(0, answers, np.arange(2, len(right)), np.array([1]))
    return int(np.sign(gap.value) * (abs(gap.value) > gap.half_width))


def _stimuli(models: Flags, is_selected: bool, rng: np.random.Generator) -> Indices:
    """Each run has a pool of its own."""
    pool = rng.choice(models.shape[1], POOL_SEQUENCES * TRIALS, replace=False)
    outcomes = models[:, pool].astype(np.float64)
    return pool[discord(outcomes, outcomes).balanced(TRIALS) if is_selected else slice(TRIALS)]


def main() -> None:
    rng = np.random.default_rng(0)
    shown = [each for at in range(UNIVERSE_SEQUENCES) for _, each in EXPERIMENT.sequence(1, at)]
    plain = np.array([_outcomes(model, shown, 0, 0) for model in MODELS.values()])
    print(f"The models differ on {np.mean(plain[0] != plain[1]):.0%} of stimuli.")
    print("| Subjects follow | Stimuli |", " | ".join(map(str, SUBJECTS)), "| Wrong verdicts |")
    for (name, model), models in zip(MODELS.items(), (plain, plain[::-1]), strict=True):
        rates = _rates(model, shown)
        for is_selected in (False, True):
            runs = [_stimuli(models, is_selected, rng) for _ in range(RUNS)]
            verdicts = np.array(
                [[_verdict(rates, models, own, count, rng) for own in runs] for count in SUBJECTS]
            )
            found = " | ".join(f"{share:.0%}" for share in (verdicts == 1).mean(axis=1))
            kind = "selected" if is_selected else "ordinary"
            print(f"| {name} | {kind} | {found} | {np.mean(verdicts == -1):.1%} |", flush=True)


if __name__ == "__main__":
    main()
