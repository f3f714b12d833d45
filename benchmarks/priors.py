"""The Bayesian observers: fits, intervals, drawing and the Demon.

Run alone with `python -m benchmarks.priors`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import Row, allocated_mb, duration, median_s
from benchmarks.prior_coverage import make_bank, session
from tests.support.models import stimuli_of
from visavis_stimuli.bayes import demon
from visavis_stimuli.bayes.choice_paradigm import ChoiceParadigm
from visavis_stimuli.bayes.prior_model import PriorModel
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
        yield measure(f"Fit {paradigm.name}", size, taken.fit)
        yield measure(f"Fit {paradigm.name} with intervals", size, partial(taken.fit, True), 7)
    fits = [*make_bank(paradigm, 100).fits] * 10
    pool = partial(paradigm.fitted_model.population, fits)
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
