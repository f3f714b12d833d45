"""What an adaptive design can be expected to give, from simulated subjects on a sample pool."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from visavis.adaptive.search import Search
from visavis.adaptive.simulation import picks_of_session
from visavis.adaptive.tracks import Pick, Tracks
from visavis.analysis.psychometric import Reason
from visavis.analysis.trials import Trials, as_choices
from visavis.errors import Refused
from visavis.results.catalogue import Results
from visavis.results.dataset import Dataset
from visavis.results.fitting.thresholds import fit_thresholds, found, without_for
from visavis.results.specification import Specification, stimulus_columns
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import Stimulus
from visavis_stimuli.words import count_of

_SUBJECTS = 24
_FEWEST_SUBJECTS = 4
_MOST_TRIALS = 2400  # Of them all together: the preview follows the form as it is typed in.
_PANELS = 4


@dataclass(frozen=True)
class Forecast:
    summary: str
    precision: Table
    tracks_svg: bytes
    tracks_caption: str


def pool_of(experiment: Experiment, seed: int | None) -> list[Stimulus[Any]]:
    """The test stimuli of the first sequence."""
    return [each for run, each in experiment.sequence(seed or 0, 1) if run.phase == "test"]


def check_pool(experiment: Experiment, pool: Sequence[Stimulus[Any]]) -> None:
    """Refuses one that is too thin or too narrow."""
    _Rehearsal(experiment, pool).check_range()


def forecast(experiment: Experiment, pool: Sequence[Stimulus[Any]]) -> Forecast:
    """It refuses what `check_pool` does."""
    rehearsal = _Rehearsal(experiment, pool)
    rehearsal.check_range()
    few = max(_PANELS // len(rehearsal.tracks.pool.tracks), 1)
    drawn = Results([rehearsal.dataset(rehearsal.sessions[:few])])
    chart = drawn.figure("tracks")
    return Forecast(
        _summary(rehearsal),
        _precision(rehearsal),
        drawn.figure_file("tracks", "svg"),
        chart.caption if chart else "",
    )


class _Rehearsal:
    """The paradigm's simulated subjects, each with an answer ready for the whole pool."""

    def __init__(self, experiment: Experiment, pool: Sequence[Stimulus[Any]]) -> None:
        self.experiment, self.pool = experiment, pool
        self.tracks, self.search = Tracks.of(experiment, pool), Search.of(experiment, pool)
        self._rng = np.random.default_rng(0)
        count = min(max(_MOST_TRIALS // self.tracks.adaptation.trials, _FEWEST_SUBJECTS), _SUBJECTS)
        correct, responses = [], []
        for _ in range(count):
            given = experiment.paradigm.simulate(experiment.design, pool, self._rng)
            pairs = zip(pool, given, strict=True)
            correct.append([experiment.is_correct(shown, own) for shown, (own, _) in pairs])
            responses.append(as_choices(experiment.task.choices, (own.choice for own, _ in given)))
        self._correct, self._responses = np.array(correct, np.bool_), np.array(responses, np.int8)
        self.sessions = [picks_of_session(self.tracks, own, self._rng) for own in self._correct]

    @cached_property
    def adaptive(self) -> Dataset:
        return self.dataset(self.sessions)

    def fixed(self, track_trials: int) -> Dataset:
        """The same subjects, on as many stimuli of each track taken at random."""
        members = [np.concatenate(track.stimuli).astype(int) for track in self.tracks.pool.tracks]
        return self.dataset(
            [
                [
                    Pick(at, False)
                    for own in members
                    for at in self._rng.permutation(own)[:track_trials]
                ]
                for _ in self.sessions
            ]
        )

    def dataset(self, sessions: Sequence[Sequence[Pick]]) -> Dataset:
        """Of the first subjects, with these trials."""
        observer, place, stimulus, is_catch = np.transpose(
            [(who, at, *pick) for who, own in enumerate(sessions) for at, pick in enumerate(own, 1)]
        )
        right = as_choices(self.experiment.task.choices, (each.answer for each in self.pool))
        names, conditions = [*map(str, range(len(right)))], [each.conditions for each in self.pool]
        trials = Trials(
            [f"simulated{number:03d}" for number in range(1, len(sessions) + 1)],
            np.zeros(len(sessions), np.bool_),
            stimulus_columns(names, conditions),
            observer,
            stimulus,
            outcome=self._correct[observer, stimulus],
            rt_ms=np.full(len(observer), np.nan),
            response=self._responses[observer, stimulus],
            answer=right[stimulus],
            place=place.astype(np.int32),
            is_catch=is_catch.astype(np.bool_),
        )
        wanted = Specification.of(self.experiment.paradigm, self.experiment.task)
        included = f"{count_of(len(sessions), 'simulated subject')}."
        return Dataset("preview", wanted.with_search(self.search), trials, "simulated", included)

    def check_range(self) -> None:
        """Simulated subjects are like people only along the paradigm's own difficulty."""
        column = self.search.column
        if column != self.experiment.paradigm.difficulty_column:
            return
        for fitted in fit_thresholds(self.adaptive):
            for reason, end, remedy in (
                (Reason.OFF_THE_EASY_END, "easy", "easier"),
                (Reason.OFF_THE_HARD_END, "hard", "harder"),
            ):
                lost = len(without_for(reason, fitted.subjects))
                if 2 * lost > len(fitted.subjects):
                    low, high = self.search.ends_of(fitted.slice.split)
                    condition = self.adaptive.say_condition(fitted.slice.split)
                    raise Refused(
                        f"The pool is too narrow{f' for {condition}' * bool(condition)}: {column} "
                        f"runs from {low:.3g} to {high:.3g}, and {lost} of {len(fitted.subjects)} "
                        f"simulated subjects ran off its {end} end. Add {remedy} stimuli."
                    )


def _summary(rehearsal: _Rehearsal) -> str:
    asked, pool, search = rehearsal.tracks.adaptation, rehearsal.tracks.pool, rehearsal.search
    low, high = search.ends_of({})
    up_to = "up to " * rehearsal.experiment.may_stop_early
    in_tracks = f" in {len(pool.tracks)} tracks" * (len(pool.tracks) > 1)
    direction = f"{search.easier.capitalize()} levels are easier."
    if len(pool.signs) > 1:
        direction = "Each session first finds out which end is easier. Saying so saves trials."
    said = (
        f"Each subject takes {up_to}{asked.trials} test trials{in_tracks}, from a pool of "
        f"{len(rehearsal.pool):,}. In it, {asked.column} runs from {low:.3g} to {high:.3g}, on a "
        f"{'log' if pool.is_log else 'linear'} scale. {direction}"
    )
    if pool.unused:
        said += f" The {pool.unused:,} stimuli at level 0 are not shown, as 0 has no logarithm."
    return said


def _precision(rehearsal: _Rehearsal) -> Table:
    asked, pool = rehearsal.tracks.adaptation, rehearsal.tracks.pool
    smallest = min(track.size for track in pool.tracks)
    rows = [_row(asked.method.capitalize(), rehearsal.adaptive)]
    for trials in (asked.track_trials, min(2 * asked.track_trials, smallest)):
        rows.append(_row("Fixed", rehearsal.fixed(trials)))
    headings = [
        Heading("procedure", "Procedure"),
        Heading("trials", "Trials", ".0f"),
        Heading("interval", "95% interval", ".2g"),
        Heading("with_threshold", "With a threshold"),
    ]
    note = (
        f"{rehearsal.adaptive.included} The interval is its median width for one threshold, in "
        f"{'log₁₀ ' * pool.is_log}units of {asked.column}. A fixed design takes its trials from "
        "the same pool at random. People may need more trials, or other levels, so run a pilot."
    )
    return Table("Precision to expect", headings, rows, note)


def _row(procedure: str, dataset: Dataset) -> list[Cell]:
    fitted = fit_thresholds(dataset)
    widths = [fit.width for each in fitted for fit in found(each.subjects).values()]
    return [
        procedure,
        float(dataset.trials.count_by_observer().mean()),
        float(np.median(widths)) if widths else None,
        f"{len(widths)} of {sum(len(each.subjects) for each in fitted)}",
    ]
