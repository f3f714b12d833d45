"""The Bayesian observers: fits, bootstraps, drawing and the Demon.

Run alone with `python -m benchmarks.priors`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from benchmarks.harness import Row, allocated_mb, duration, median_s
from visavis_stimuli.bayes import demon
from visavis_stimuli.bayes.choice_paradigm import ChoiceParadigm
from visavis_stimuli.bayes.optimise import SMALLEST_PROBABILITY
from visavis_stimuli.bayes.prior_model import PriorModel
from visavis_stimuli.bayes.table import distinct_rows
from visavis_stimuli.fitted_model import Columns
from visavis_stimuli.interaction.paradigm import PARADIGM as INTERACTION
from visavis_stimuli.light.paradigm import PARADIGM as LIGHT
from visavis_stimuli.sequence import make_sequence
from visavis_stimuli.viewpoint.paradigm import PARADIGM as VIEWPOINT

RESAMPLES = 200


@dataclass(frozen=True)
class Sessions:
    """Simulated subjects who have each taken a paradigm's first preset."""

    model: PriorModel
    trials: Columns
    outcome: NDArray[np.bool_]
    subject: NDArray[np.intp]

    def fit(self, resamples: int = 0) -> None:
        self.model.fit(self.trials, self.outcome, self.subject, resamples, np.random.default_rng(0))

    def fit_plainly(self) -> None:
        """The same observer, counts and starts, with gradients by finite differences."""
        model = self.model
        columns = [self.trials["orientation_deg"], model.variants(self.trials)]
        stimuli, which = distinct_rows(columns)
        observer = model.observer(*stimuli)
        counts = np.column_stack([np.bincount(which, a) for a in (self.outcome, ~self.outcome)])

        def cost(solution: NDArray[np.float64]) -> float:
            belief = observer.weigh(solution).posterior.clip(SMALLEST_PROBABILITY)
            return float(-np.vdot(counts, np.log(belief)))

        for start in model.starts:
            minimize(cost, start, method="L-BFGS-B", bounds=model.bounds.tolist())


def simulate(paradigm: ChoiceParadigm[Any, Any], subjects: int) -> Sessions:
    model, rng = paradigm.fitted_model, np.random.default_rng(1)
    planned = paradigm.test_conditions(paradigm.presets[0].design)
    one = {name: np.array([trial[name] for trial in planned]) for name in planned[0]}
    scores = [model.posterior(model.individual(rng), one)[:, 0] for _ in range(subjects)]
    return Sessions(
        model,
        {name: np.tile(values, subjects) for name, values in one.items()},
        rng.random(subjects * len(planned)) < np.concatenate(scores),
        np.repeat(np.arange(subjects), len(planned)),
    )


def measure(feature: str, size: str, work: Callable[[], object], repeats: int = 15) -> Row:
    return Row(feature, "Python", size, duration(median_s(work, repeats)), allocated_mb(work))


def fitting(paradigm: ChoiceParadigm[Any, Any]) -> Iterator[Row]:
    for subjects in (1, 10):
        sessions = simulate(paradigm, subjects)
        ours, plain = median_s(sessions.fit), median_s(sessions.fit_plainly, 5)
        yield Row(
            f"Fit {paradigm.name}",
            "Python",
            f"{len(sessions.outcome):,} trials",
            duration(ours),
            allocated_mb(sessions.fit),
            f"{plain / ours:.1f}× as fast as our observer with numerical gradients "
            f"({duration(plain)})",
        )
    for subjects in (1, 1000):
        sessions = simulate(paradigm, subjects)
        size = f"{subjects:,} × {len(sessions.outcome) // subjects} trials"
        work = partial(sessions.fit, RESAMPLES)
        yield measure(f"Fit {paradigm.name} with {RESAMPLES} refits", size, work, 3)


def drawing(paradigm: ChoiceParadigm[Any, Any]) -> Iterator[Row]:
    geometry = next(make_sequence(paradigm, paradigm.presets[0].design, 1, 1)).stimulus.geometry
    for part, draw in (("image", paradigm.draw), ("mask", paradigm.draw_mask)):
        for size_px in (512, 1620):
            work = partial(draw, geometry, size_px)
            yield measure(f"Draw {paradigm.name} {part}", f"{size_px} px", work, 7)


def run() -> Iterator[Row]:
    for mode in demon.MODES:
        yield measure("Demon", mode, partial(demon.solve, 135, mode))
    for paradigm in (LIGHT, VIEWPOINT, INTERACTION):
        yield from fitting(paradigm)
        yield from drawing(paradigm)
