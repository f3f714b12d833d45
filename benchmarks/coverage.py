"""Prints a table of docs/accuracy.md: how often each 95% interval holds the truth."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, product

import numpy as np

from benchmarks import prior_coverage
from tests.support import coverage, detection_coverage, ranking_coverage
from visavis.analysis.intervals import mean_count_interval
from visavis.tools.false_alarms import EPSILONS
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.false_alarms import count_false_alarms
from visavis_stimuli.array_types import Floats

RUNS = 1000
SIZES = (1, 2, 3, 6, 12)
_CHECKS: dict[str, Callable[[coverage.Experiment], Floats]] = {
    "Subjects' rate at a level": coverage.rate_bars,
    "Subjects' reaction time at a level": coverage.rt_bars,
    "Subjects' overall rate": coverage.overall_rate,
    "Each subject's rate": coverage.own_rates,
    "Model's rate at a level": coverage.model_bars,
    "Model's overall rate": coverage.overall_model_rate,
}
_THRESHOLD_CHECKS = {
    "Each subject's threshold": coverage.own_thresholds,
    "Mean threshold": coverage.mean_threshold,
}
_KAPPAS = ("κ between subjects", "κ with the model", "Their difference")


def rows() -> Iterator[list[str]]:
    alignments = [coverage.alignment_population(12, threshold_sd) for threshold_sd in (0.9, 2)]
    everyone = [*alignments, coverage.light_population()]
    for checks, populations in ((_CHECKS, everyone), (_THRESHOLD_CHECKS, alignments)):
        for label, check in checks.items():
            yield [label, *(_say(_held(check, populations, size)) for size in SIZES)]
    for sequences, suffix in ((1, ""), (4, ", four sequences")):
        check = partial(coverage.kappas, sequences=sequences)
        by_size = [_held(check, everyone, size) for size in SIZES]
        for at, label in enumerate(_KAPPAS):
            yield [label + suffix, *(_say([each[:, at] for each in held]) for held in by_size)]


def ranking_rows() -> Iterator[list[str]]:
    """Here the range is over designs, and then over numbers of equally good models."""
    population, likeness = ranking_coverage.Population, (0.8, 0.8, 0.6, 0.3)

    def held(check: Callable, populations: Sequence[object], size: int) -> list[Floats]:
        return [ranking_coverage.repeat(check, each, size, RUNS) for each in populations]

    designs = [
        population(likeness),
        population(likeness, ability=3, model_ability=3),
        population(likeness, ability=3, model_ability=-1.5),
        population(likeness, stimuli=40),
        population(likeness, stimuli=40, repeats=4),
        population(likeness, stimuli=180, is_adaptive=True),
        population(likeness[1:3], missing=0.4),
    ]
    by_size = [held(ranking_coverage.named_pair, designs, size) for size in SIZES]
    yield ["Difference in κ between two models", *map(_say, by_size)]
    by_size = [[ranking_coverage.item_r_held(each, n, RUNS) for each in designs[:5]] for n in SIZES]
    yield ["Item r", *map(_say, by_size)]
    for models in (5, 25):
        equals = [population((0.7,) * models)]
        by_size = [held(ranking_coverage.behind_the_best, equals, size)[0] for size in SIZES]
        for at, verdict in enumerate(("“probably behind” or “behind”", "“behind”")):
            label = f"One of {models} equal models is not found {verdict}"
            yield [label, *(_say([each[:, at]]) for each in by_size)]


def detection_rows() -> Iterator[list[str]]:
    """Here the range is over the tasks, or for the AUC over two numbers of trials."""

    def held(check: Callable, populations: Sequence[object], size: int) -> list[Floats]:
        return [detection_coverage.repeat(check, each, size, RUNS) for each in populations]

    tasks = [detection_coverage.Population(pictures) for pictures in (1, 2, 4, 16)]
    for own, overall in product((False, True), (True, False)):
        check = partial(detection_coverage.indices, own=own, overall=overall)
        by_size = [held(check, tasks, size) for size in SIZES]
        for at, index in enumerate(("d′", "c")):
            label = ("Each subject's " if own else "Mean ") + index + " at a level" * (not overall)
            cells = ([each[:, at] for each in runs if at < each.shape[1]] for runs in by_size)
            yield [label, *map(_say, cells)]
    by_size = [held(detection_coverage.mean_auc, (20, 120), size) for size in SIZES]
    yield ["Mean type-2 AUC", *map(_say, by_size)]
    yield from yes_no_rows()


def yes_no_rows() -> Iterator[list[str]]:
    """Here the range is over two ways in which d′ follows the level, and a moving criterion."""
    shapes, check = ("growing", "saturating", "own criteria"), detection_coverage.yes_no_intervals
    by_size = [[check(shape, size, RUNS) for shape in shapes] for size in SIZES]
    for at, label in enumerate(("Each subject's yes/no threshold", "Mean yes/no threshold")):
        yield [label, *(_say([each[at] for each in held]) for held in by_size)]


def prior_rows() -> Iterator[list[str]]:
    """Here the range is over the parameters."""
    measured = [shares for _, shares in prior_coverage.rows()]
    for at, kind in enumerate(prior_coverage.KINDS):
        lowest_and_highest = np.array(measured[2 * at : 2 * at + 2], dtype=np.float64)
        cells = [_say(list(ends)) for ends in lowest_and_highest.T]
        # One observer's interval is the same in any company, and a pool of one has none.
        yield [f"Priors, {kind}", _say([]) if at else cells[0], *cells]


def _held(check: Callable, populations: Sequence[coverage.Population], size: int) -> list[Floats]:
    return [coverage.repeat(check, population, size, RUNS) for population in populations]


def _say(held: Sequence[Floats]) -> str:
    """The lowest and highest percentage, of the intervals that were shown."""
    shares = [100 * np.nanmean(each) for each in held if np.isfinite(each).any()]
    if not shares:
        return "not shown"
    return " to ".join(dict.fromkeys(f"{share:.1f}" for share in (min(shares), max(shares))))


def say_false_alarms(arrays: int = 1000) -> str:
    """Runs are drawn from 30,000 arrays, whose mean is the truth."""
    rng = np.random.default_rng(0)
    counts = count_false_alarms(AlignmentDesign(), 0, 30_000, EPSILONS).astype(np.float64)
    said = []
    for epsilon, column in zip(EPSILONS, counts.T, strict=True):
        runs = [mean_count_interval(rng.choice(column, arrays)) for _ in range(RUNS)]
        _, low, high = np.transpose(runs)
        said.append(f"ε = {epsilon:g}: {_say([coverage.holds(low, high, column.mean())])}")
    return f"False alarms in {arrays:,} arrays. {'; '.join(said)}."


if __name__ == "__main__":
    print("| Subjects |", " | ".join(map(str, SIZES)), "|\n|" + "---|" * (len(SIZES) + 1))
    for row in chain(rows(), ranking_rows(), detection_rows(), prior_rows()):
        print("|", " | ".join(row), "|", flush=True)
    print(f"\n{say_false_alarms()}")
