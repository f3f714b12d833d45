"""A design's test stimuli as plain arrays, from which simulated studies are put together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.adaptive.search import Search
from visavis.adaptive.tracks import Tracks
from visavis.analysis.trials import NO_CHOICE, Choices, Trials, as_choices
from visavis.errors import Refused
from visavis.results.dataset import Dataset
from visavis.results.slices import fittable_columns, with_usual_scale
from visavis.results.specification import CHANCE, Specification, stimulus_columns
from visavis.results.testing.claims import Claim, Plan, plans_of
from visavis.validation import check
from visavis_stimuli.array_types import Flags, Indices
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import Curve, Stimulus

_SEQUENCES, _STIMULI = 12, 1200
"""Sequences are made until there are this many of either, and as many as a study has."""
_TRIAL_SUBJECTS = 24


@dataclass(frozen=True)
class Stock:
    """It holds no paradigm, since a lab's own may not reach another process."""

    specification: Specification
    stimuli: dict[str, NDArray[Any]]
    answers: Choices
    """For each stimulus."""
    sequences: Sequence[Indices]
    """The stimuli of each."""
    tracks: Sequence[Tracks]
    """For each sequence, if the design is adaptive: what chooses a session's stimuli from it."""

    def dataset(self, observer: Indices, stimulus: Indices, outcome: Flags) -> Dataset:
        """Simulated subjects' trials, as the analyses take them."""
        wanted, answer = self.specification, self.answers[stimulus]
        response = np.full(len(outcome), NO_CHOICE, np.int8)
        if wanted.choices:
            counted = answer if wanted.has_right_answer else np.zeros_like(answer)
            response = np.where(outcome, counted, counted == 0).astype(np.int8)
        count = int(observer.max()) + 1
        names, is_model = [*map(str, range(count))], np.zeros(count, np.bool_)
        no_times = np.full(len(outcome), np.nan)
        trials = Trials(
            names, is_model, self.stimuli, observer, stimulus, outcome, no_times, response, answer
        )
        return Dataset("simulated", wanted, trials, "simulated", "")


@dataclass(frozen=True)
class Layout:
    """What a design offers to a power analysis."""

    stocks: dict[int, Stock]
    """By a study's number of sequences."""
    predictor: str | None
    claim: Claim | None
    """None if there is nothing to test beside the predictor."""
    plan: Plan
    tryout: Dataset
    """The paradigm's own simulated subjects."""

    @property
    def is_log(self) -> bool:
        return self.tryout.specification.fitting.is_log

    def values(self, name: str) -> NDArray[Any]:
        """A condition's, on the stimuli that have a target."""
        return self.tryout.trials.stimuli[name][self.tryout.has_levels]


def lay_out(
    experiment: Experiment,
    sequence_counts: Sequence[int],
    x: str | None,
    seed: int,
    pause: Callable[[], None],
) -> Layout:
    paradigm = experiment.paradigm
    if paradigm.fitted_model:
        raise Refused(
            f"“{paradigm.title}” has no threshold or test of a condition to plan for: its result "
            "is each subject's fitted observer. To see how precise that is, add simulated "
            "subjects with visavis simulate, and read their intervals."
        )
    variants = {count: _with_sequences(experiment, count) for count in sequence_counts}
    most = variants[max(sequence_counts)]
    made = _make_sequences(most, seed, pause)
    stock = _stock(most, made)
    tryout = _tryout(most, made, stock, seed)
    usual = most.adaptation.column if most.adaptation else paradigm.difficulty_column
    predictor = _predictor(tryout, x or usual, x)
    wanted = replace(stock.specification, x=predictor)
    if most.adaptation:
        search = Search.of(most, [stimulus for sequence in made for stimulus in sequence])
        wanted = wanted.with_search(search)
    elif predictor:
        wanted = with_usual_scale(replace(tryout, specification=wanted)).specification
    stock = replace(stock, specification=wanted)
    stocks = dict.fromkeys(variants, stock)
    if made[0][0].name:  # A table's rows are dealt to the sequences, so their number matters.
        for count, own in variants.items():
            dealt = _stock(own, _make_sequences(own, seed, pause))
            stocks[count] = replace(dealt, specification=wanted)
    tryout = replace(tryout, specification=wanted)
    claim = Claim.SUFFICIENCY if predictor else Claim.EFFECTS
    if plan := plans_of(tryout).get(claim):
        return Layout(stocks, predictor, claim, plan, tryout)
    if not predictor:
        raise Refused("No condition varies in this design, so it has no threshold and no effect.")
    return Layout(stocks, predictor, None, Plan(()), tryout)


def _with_sequences(experiment: Experiment, count: int) -> Experiment:
    design = experiment.design
    if count == design.sequences:
        return experiment
    return replace(
        experiment, design=check(type(design), design.model_dump() | {"sequences": count})
    )


def _make_sequences(
    experiment: Experiment, seed: int, pause: Callable[[], None]
) -> list[list[Stimulus[Any]]]:
    made: list[list[Stimulus[Any]]] = []

    def wants_more() -> bool:
        if len(made) < experiment.design.sequences:
            return True
        return not made[0][0].name and len(made) < _SEQUENCES and sum(map(len, made)) < _STIMULI

    while wants_more():
        made.append([])
        for run, stimulus in experiment.sequence(seed, len(made)):
            pause()
            if run.phase == "test":
                made[-1].append(stimulus)
    return made


def _stock(experiment: Experiment, made: Sequence[Sequence[Stimulus[Any]]]) -> Stock:
    shown = [stimulus for sequence in made for stimulus in sequence]
    names = [stimulus.name or str(at) for at, stimulus in enumerate(shown)]
    stimuli = stimulus_columns(names, [stimulus.conditions for stimulus in shown])
    own = Specification.of(experiment.paradigm, experiment.task)
    chance = own.chance(stimuli)
    wanted = replace(
        own,
        paradigm=None,
        own_curves=tuple(map(Curve, own.crossed)),
        has_chance_column=chance is not None,
    )
    return Stock(
        wanted,
        stimuli | ({} if chance is None else {CHANCE: chance}),
        as_choices(own.choices, (each.answer for each in shown)),
        np.split(np.arange(len(shown)), np.cumsum([len(each) for each in made[:-1]], dtype=int)),
        [Tracks.of(experiment, sequence) for sequence in made if experiment.adaptation],
    )


def _tryout(
    experiment: Experiment, made: Sequence[Sequence[Stimulus[Any]]], stock: Stock, seed: int
) -> Dataset:
    rng, first_choice = np.random.default_rng(seed), experiment.task.choices[:1]
    numbers = [at % len(made) for at in range(max(_TRIAL_SUBJECTS, len(made)))]
    outcomes = []
    for number in numbers:
        given = experiment.paradigm.simulate(experiment.design, made[number], rng)
        for stimulus, (answer, _) in zip(made[number], given, strict=True):
            correct = experiment.is_correct(stimulus, answer)
            outcomes.append(answer.choice in first_choice if correct is None else correct)
    seen = [stock.sequences[number] for number in numbers]
    observer = np.repeat(np.arange(len(seen)), [len(each) for each in seen])
    return stock.dataset(observer, np.concatenate(seen), np.array(outcomes))


def _predictor(tryout: Dataset, name: str | None, asked: str | None) -> str | None:
    usable = [each for each in fittable_columns(tryout) if each != CHANCE]
    if asked and asked not in usable:
        raise Refused(
            f"A threshold needs a number with three or more levels, and {asked} is not one. "
            f"This design has: {', '.join(usable) or 'none'}."
        )
    return name if name in usable else None
