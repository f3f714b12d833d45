"""How often the 95% intervals of the fitted priors hold the truth, in seeded simulations.

Run with `python -m benchmarks.prior_coverage`, which prints a row for each parameter. Each run
draws its subjects from one bank of simulated subjects, who are fitted once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.bayes.choice_paradigm import MAX_SIMULATED_LAPSE_RATE, ChoiceParadigm
from visavis_stimuli.bayes.likelihood import with_lapses
from visavis_stimuli.bayes.prior_model import PriorModel
from visavis_stimuli.bayes.scales import Scale
from visavis_stimuli.fitted_model import Columns, Estimate, ObserverFit
from visavis_stimuli.interaction.paradigm import PARADIGM as INTERACTION
from visavis_stimuli.light.paradigm import PARADIGM as LIGHT
from visavis_stimuli.viewpoint.paradigm import PARADIGM as VIEWPOINT

SIZES = (2, 3, 6, 12)
RUNS = 1000
KINDS = ("one observer", "population mean", "spread between subjects")


@dataclass(frozen=True)
class Bank:
    model: PriorModel
    solutions: NDArray[np.float64]
    """Subjects × parameters: the truth."""
    fits: Sequence[ObserverFit]


def session(paradigm: ChoiceParadigm[Any, Any]) -> Columns:
    """The test trials of the paradigm's first preset."""
    planned = paradigm.test_conditions(paradigm.presets[0].design)
    return {name: np.array([trial[name] for trial in planned]) for name in planned[0]}


def make_bank(
    paradigm: ChoiceParadigm[Any, Any],
    subjects: int,
    lapse_rates: tuple[float, float] = (0, MAX_SIMULATED_LAPSE_RATE),
) -> Bank:
    """They differ as the paradigm's simulated subjects do. Their lapse rates lie in this range."""
    model, trials, rng = paradigm.fitted_model, session(paradigm), np.random.default_rng(1)
    solutions = np.array([model.individual(rng) for _ in range(subjects)])
    fits = []
    for solution in solutions:
        belief = model.posterior(solution, trials)[:, 0]
        rate = with_lapses(belief, rng.uniform(*lapse_rates))
        fits += model.fit(trials, rng.random(len(rate)) < rate)
    return Bank(model, solutions, fits)


def single_coverage(bank: Bank) -> list[float]:
    """For each parameter."""
    return [
        _share_covered(
            [fit.estimates[parameter.name] for fit in bank.fits],
            [scale.report(value) for value in values],
        )
        for (parameter, scale), values in zip(bank.model.unknowns, bank.solutions.T, strict=True)
    ]


def pooled_coverage(bank: Bank, subjects: int, runs: int) -> tuple[list[float], list[float]]:
    """For each parameter, of the mean; and of the spread."""
    rng = np.random.default_rng(subjects)
    draws = (rng.choice(len(bank.fits), subjects, replace=False) for _ in range(runs))
    pools = [bank.model.population([bank.fits[at] for at in draw]) for draw in draws]
    means, spreads = [], []
    for (parameter, scale), values in zip(bank.model.unknowns, bank.solutions.T, strict=True):
        mean, spread = _population(scale, values)
        means.append(_share_covered([pool.estimates[parameter.name] for pool in pools], mean))
        spreads.append(_share_covered([pool.spreads[parameter.name] for pool in pools], spread))
    return means, spreads


def each_parameter() -> Iterator[tuple[str, str, list[float]]]:
    """The kind of interval, the parameter, and the coverage at each of SIZES."""
    for paradigm in (LIGHT, VIEWPOINT, INTERACTION):
        bank = make_bank(paradigm, RUNS)
        # One observer's interval does not depend on who else took part.
        single = single_coverage(bank)
        shares = np.array([[single, *pooled_coverage(bank, size, RUNS)] for size in SIZES])
        for kind, by_parameter in zip(KINDS, shares.transpose(1, 2, 0).tolist(), strict=True):
            for parameter, by_size in zip(bank.model.parameters, by_parameter, strict=True):
                yield kind, f"{paradigm.name} {parameter.name}", by_size


def rows() -> Iterator[tuple[str, list[float | None]]]:
    """For the manual's table: of all ten parameters, the lowest and the highest coverage."""
    measured = list(each_parameter())
    for kind in KINDS:
        shares = np.array([by_size for own, _, by_size in measured if own == kind])
        for end, by_size in (("lowest", shares.min(axis=0)), ("highest", shares.max(axis=0))):
            yield f"Priors, {kind}: {end}", [None if np.isnan(x) else x for x in by_size.tolist()]


def lapsing_coverage(lapse_rates: tuple[float, float]) -> list[float]:
    """Of the SD of light, which lapses affect most: one observer's, then the mean at SIZES."""
    bank = make_bank(LIGHT, RUNS, lapse_rates)
    return [single_coverage(bank)[1], *(pooled_coverage(bank, n, RUNS)[0][1] for n in SIZES)]


def _population(scale: Scale, values: NDArray[np.float64]) -> tuple[float | None, float]:
    """The true mean and spread, as reported."""
    scores = scale.scores(values)
    mean = scale.value_of(scores.mean())
    return scale.report(mean), scores.std(ddof=1) * scale.report_per_score(mean)


def _share_covered(estimates: Sequence[Estimate], truth: Any) -> float:
    """Of the intervals that are shown; NaN if none is."""
    low, high = np.array([(each.low, each.high) for each in estimates], dtype=float).T
    covered = (low <= truth) & (truth <= np.nan_to_num(high, nan=np.inf))
    shown = ~np.isnan(low)
    return float(covered[shown].mean()) if shown.any() else np.nan


if __name__ == "__main__":
    for kind, name, by_size in each_parameter():
        cells = ["not shown" if np.isnan(each) else f"{each:.1%}" for each in by_size]
        print(f"| {name}, {kind} | {' | '.join(cells)} |")
    for lapses in ((0.1, 0.1), (0.2, 0.2), (0, 0.3)):
        print(f"Light SD, lapses {lapses}:", *(f"{each:.1%}" for each in lapsing_coverage(lapses)))
