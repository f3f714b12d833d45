"""The Bayesian observers: fits, intervals, drawing and the Demon.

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
from benchmarks.prior_coverage import make_bank, session
from tests.support.models import stimuli_of
from visavis_stimuli.bayes import demon
from visavis_stimuli.bayes.choice_paradigm import ChoiceParadigm
from visavis_stimuli.bayes.optimise import LAPSE_BOUNDS, Problem
from visavis_stimuli.bayes.prior_model import PriorModel
from visavis_stimuli.bayes.table import distinct_rows
from visavis_stimuli.fitted_model import Columns
from visavis_stimuli.interaction.paradigm import PARADIGM as INTERACTION
from visavis_stimuli.light.paradigm import PARADIGM as LIGHT
from visavis_stimuli.viewpoint.paradigm import PARADIGM as VIEWPOINT


@dataclass(frozen=True)
class Session:
    """A simulated subject who has taken a paradigm's first preset, once or several times."""

    model: PriorModel
    trials: Columns
    outcome: NDArray[np.bool_]

    def fit(self, intervals: bool = False) -> None:
        self.model.fit(self.trials, self.outcome, intervals)

    def fit_plainly(self) -> None:
        """The same cost and first starts, with gradients by finite differences."""
        model = self.model
        columns = [self.trials["orientation_deg"], model.variants(self.trials)]
        stimuli, which = distinct_rows(columns)
        counts = np.column_stack([np.bincount(which, a) for a in (self.outcome, ~self.outcome)])
        problem = Problem(model.observer(*stimuli), counts, model.bounds)
        bounds = [*model.bounds.tolist(), LAPSE_BOUNDS]
        for start in model.starts:
            minimize(lambda point: problem.cost(point)[0], [*start, 0.02], bounds=bounds)


def simulate(paradigm: ChoiceParadigm[Any, Any], times: int) -> Session:
    model, rng = paradigm.fitted_model, np.random.default_rng(1)
    trials = {name: np.tile(values, times) for name, values in session(paradigm).items()}
    rate = model.posterior(model.individual(rng), trials)[:, 0]
    return Session(model, trials, rng.random(len(rate)) < rate)


def measure(feature: str, size: str, work: Callable[[], object], repeats: int = 15) -> Row:
    return Row(feature, "Python", size, duration(median_s(work, repeats)), allocated_mb(work))


def fitting(paradigm: ChoiceParadigm[Any, Any]) -> Iterator[Row]:
    for times in (1, 10):
        taken = simulate(paradigm, times)
        size = f"{len(taken.outcome):,} trials"
        ours, plain = median_s(taken.fit), median_s(taken.fit_plainly, 5)
        yield Row(
            f"Fit {paradigm.name}",
            "Python",
            size,
            duration(ours),
            allocated_mb(taken.fit),
            f"{plain / ours:.1f}× as fast as our observer with numerical gradients "
            f"({duration(plain)})",
        )
        yield measure(f"Fit {paradigm.name} with intervals", size, partial(taken.fit, True), 7)
    fits = make_bank(paradigm, 1000, intervals=False).fits
    pool = partial(paradigm.fitted_model.pool, fits)
    yield measure(f"Pool {paradigm.name}", f"{len(fits):,} subjects' fits", pool)


def drawing(paradigm: ChoiceParadigm[Any, Any]) -> Iterator[Row]:
    geometry = next(stimuli_of(paradigm, paradigm.presets[0].design)).geometry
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
