"""A power analysis under way: its runs so far, and more of them on every core."""

from collections.abc import Callable, Generator
from itertools import product

from visavis.errors import Refused
from visavis.power.assumptions import assume
from visavis.power.request import MAX_SIZES, PowerRequest
from visavis.power.runs import Run, Scenario, Size, simulate_run
from visavis.power.stock import lay_out
from visavis.processes import on_all_cores
from visavis.results.dataset import Dataset
from visavis.results.specification import Specification
from visavis_stimuli.experiment import Experiment

MAX_TRIALS_A_RUN = 250_000


class Simulation:
    """Each run has its own random stream, so the result is the same on any number of cores."""

    def __init__(
        self,
        experiment: Experiment,
        request: PowerRequest,
        pilots: Dataset | None = None,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        if (selection := experiment.design.selection) and not (request.x or request.condition):
            first, second = selection.models
            raise Refused(
                f"These stimuli were selected to tell “{first}” from “{second}”, and the power for "
                "that cannot be simulated: it depends on how closely people follow either. "
                "To plan for a condition's effect or a threshold instead, name the condition or "
                "the predictor."
            )
        self.request = request
        self.specification = Specification.of(experiment.paradigm, experiment.task)
        sequence_counts = sorted({*request.sequences} or {experiment.design.sequences})
        sizes = [
            Size(*each[::-1]) for each in product(sequence_counts, sorted({*request.subjects}))
        ]
        _check_sizes(sizes, experiment.test_trials)
        if pilots and not self.specification.has_task_of(pilots.specification):
            raise Refused(
                f"The pilots' task ({pilots.specification.say_task()}) is not this design's "
                f"({self.specification.say_task()})."
            )
        self.layout = lay_out(experiment, sequence_counts, request.x, request.seed, pause)
        self.assumptions = assume(self.layout, request, pilots)
        stocks, claim = self.layout.stocks, self.layout.claim
        self.scenarios = [
            Scenario(stocks[size.sequences], size, self.assumptions, claim, request.seed)
            for size in sizes
        ]
        self.runs: dict[Size, list[Run]] = {size: [] for size in sizes}

    @property
    def done(self) -> int:
        return sum(map(len, self.runs.values()))

    @property
    def total(self) -> int:
        return self.request.runs * len(self.runs)

    def go_on(self, niceness: int = 0) -> Generator[int, None, None]:
        """Yields 1 after each run. The sizes take turns, so it can be closed at any time."""
        left = list(product(range(self.request.runs), self.scenarios))[self.done :]
        with on_all_cores(_simulate, left, niceness=niceness) as runs:
            for (_, scenario), run in zip(left, runs, strict=True):
                self.runs[scenario.size].append(run)
                yield 1


def _simulate(numbered: tuple[int, Scenario]) -> Run:
    number, scenario = numbered
    return simulate_run(scenario, number)


def _check_sizes(sizes: list[Size], test_trials: int) -> None:
    if len(sizes) > MAX_SIZES:
        raise Refused(f"That is {len(sizes)} sizes of study, and the limit is {MAX_SIZES}.")
    if (most := max(sizes).subjects) * test_trials > MAX_TRIALS_A_RUN:
        raise Refused(
            f"{most:,} subjects would give {most * test_trials:,} trials, and the limit for a "
            f"simulated study is {MAX_TRIALS_A_RUN:,}."
        )
