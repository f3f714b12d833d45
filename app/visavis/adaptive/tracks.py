"""Choosing a session's next test trial, from its answers alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from visavis.adaptive.pool import Described, Pool, Track, adaptation_of
from visavis.adaptive.psi import Psi, interval_share, masses_by_sign, psi_for
from visavis.adaptive.staircase import Staircase
from visavis_stimuli.adaptation import MIN_TRIALS, Adaptation
from visavis_stimuli.array_types import Flags, Floats, Indices
from visavis_stimuli.experiment import Experiment

LAG = 2
"""The answer to trial t decides trial t + LAG + 1, so that pictures can be fetched ahead."""
_USUAL_STEPS = (1 / 5, 1 / 10, 1 / 20)  # Of the pool's range.
_USUAL_START = 1 / 5  # Of it, from the easy end.
_SURE = 0.95


class Pick(NamedTuple):
    place: int
    """In the pool."""
    is_catch: bool


@dataclass
class _Past:
    """One track's part of a session."""

    hits: Floats
    """At each level, among the answers that count so far. Saying yes to no target is a hit."""
    misses: Floats
    trials: int = 0
    catches: int = 0
    blanks: int = 0
    steps: list[tuple[int, int]] = field(default_factory=list)
    """Its trials that are neither: each one's index in the session, and that of its level."""


@dataclass(frozen=True)
class Tracks:
    adaptation: Adaptation
    pool: Pool

    @classmethod
    def of(cls, experiment: Experiment, stimuli: Sequence[Described]) -> "Tracks":
        """From the test stimuli of one sequence. It refuses a pool that will not do."""
        adaptation, pool = adaptation_of(experiment), Pool.of(experiment, stimuli)
        pool.check(adaptation)
        return cls(adaptation, pool)

    def pick(
        self,
        picks: Sequence[Pick],
        correct: Sequence[bool],
        rng: np.random.Generator,
        spent: frozenset[int] = frozenset(),
    ) -> Pick | None:
        """The trial after `picks`, or None if the session ends with them.

        `correct` needs all but the last LAG of their answers, and no more are read. `spent` are
        places that the subject has seen in training.
        """
        correct = correct[: max(len(picks) - LAG, 0)]
        taken = spent.union(pick.place for pick in picks)
        pasts = self._pasts(picks, correct)
        # The track with the fewest trials goes next, so each round has them in a random order.
        for at in sorted(range(len(pasts)), key=lambda at: (pasts[at].trials, rng.random())):
            track, past = self.pool.tracks[at], pasts[at]
            is_left = np.array([not taken.issuperset(own) for own in track.stimuli])
            if is_left[: track.blank].any() and not self._is_over(track, past):
                level, is_catch = self._level(track, past, correct, is_left, rng)
                left = [place for place in track.stimuli[level] if place not in taken]
                if level == track.blank and track.blank_levels:
                    left = _nearest(track, left, self._next_level(track, past, correct, is_left))
                return Pick(left[rng.integers(len(left))], is_catch)
        return None

    def psi_of(self, track: Track) -> Psi:
        shares = (track.levels - track.levels[0]) / track.span
        return psi_for(tuple(shares.tolist()), self.pool.signs, track.guess)

    def staircase_of(self, track: Track) -> Staircase:
        """By default it settles near the threshold: at 71% where guessing pays, else at 50%."""
        usual_down = 2 if (track.guess or 0) >= 1 / 4 else 1
        usual_steps = [share * track.span for share in _USUAL_STEPS]
        return Staircase(self.adaptation.down or usual_down, self.adaptation.steps or usual_steps)

    def start_of(self, track: Track) -> float:
        """The staircase's first level."""
        (sign,), start = self.pool.signs, self.adaptation.start
        if start is None:
            return float(track.levels[-1 if sign > 0 else 0] - sign * _USUAL_START * track.span)
        return math.log10(start) if self.pool.is_log else start

    @cached_property
    def _homes(self) -> dict[int, tuple[int, int]]:
        """Each place's track and level, as indices."""
        return {
            place: (at, level)
            for at, track in enumerate(self.pool.tracks)
            for level, own in enumerate(track.stimuli)
            for place in own
        }

    def _pasts(self, picks: Sequence[Pick], correct: Sequence[bool]) -> list[_Past]:
        blanks = [track.blank for track in self.pool.tracks]
        pasts = [_Past(np.zeros(blank + 1), np.zeros(blank + 1)) for blank in blanks]
        for index, (place, is_catch) in enumerate(picks):
            at, level = self._homes[place]
            past, is_blank = pasts[at], level == blanks[at]
            past.trials += 1
            past.catches += is_catch
            past.blanks += is_blank
            if not (is_catch or is_blank):
                past.steps.append((index, level))
            if index < len(correct):
                (past.hits if correct[index] != is_blank else past.misses)[level] += 1
        return pasts

    def _posterior(self, track: Track, past: _Past) -> Floats:
        return self.psi_of(track).posterior(past.hits, past.misses)

    def _is_over(self, track: Track, past: _Past) -> bool:
        if past.trials >= self.adaptation.track_trials:
            return True
        if not self.adaptation.interval or past.hits.sum() + past.misses.sum() < MIN_TRIALS:
            return False
        return interval_share(self._posterior(track, past)) * track.span <= self.adaptation.interval

    def _level(
        self,
        track: Track,
        past: _Past,
        correct: Sequence[bool],
        is_left: Flags,
        rng: np.random.Generator,
    ) -> tuple[int, bool]:
        """Its index, and whether this is a catch trial."""
        # Drawn as from an urn, so that each track ends with its share of both.
        trials = self.adaptation.track_trials
        blanks_owed = round(track.blank_share * trials) - past.blanks
        catches_owed = round(self.adaptation.catch_share * trials) - past.catches
        drawn = rng.integers(trials - past.trials)
        if drawn < blanks_owed and is_left[track.blank]:
            return track.blank, False
        left = np.flatnonzero(is_left[: track.blank])
        may_catch = correct and blanks_owed <= drawn < blanks_owed + catches_owed
        if may_catch and (sign := self._easier_sign(track, past)):
            return int(left[-1] if sign > 0 else left[0]), True
        return self._next_level(track, past, correct, is_left), False

    def _next_level(
        self, track: Track, past: _Past, correct: Sequence[bool], is_left: Flags
    ) -> int:
        """The index of the one that the procedure wants."""
        left = np.flatnonzero(is_left[: track.blank])
        if self.adaptation.method == "staircase":
            return self._step(track, past, correct, left)
        information = self.psi_of(track).information(self._posterior(track, past))
        return int(left[information[left].argmax()])

    def _easier_sign(self, track: Track, past: _Past) -> int:
        """0 while the answers leave it open."""
        if len(self.pool.signs) == 1:
            return self.pool.signs[0]
        masses = masses_by_sign(self._posterior(track, past)).sum(axis=1)
        return self.pool.signs[masses.argmax()] if masses.max() > _SURE else 0

    def _step(self, track: Track, past: _Past, correct: Sequence[bool], left: Indices) -> int:
        """From the latest level assigned, by the moves of the answers that have counted since."""
        (sign,), levels = self.pool.signs, track.levels
        if not past.steps:
            return int(left[np.abs(levels[left] - self.start_of(track)).argmin()])
        latest_index, latest = past.steps[-1]
        answered = [index for index, _ in past.steps if index < len(correct)]
        moves = self.staircase_of(track).moves(correct[index] for index in answered)
        wanted = levels[latest]
        for index, move in zip(answered, moves, strict=True):
            if index >= latest_index - LAG:
                wanted = min(max(wanted + sign * move, levels[0]), levels[-1])
        # A step goes on to the next level that has stimuli left, however small it is.
        shift = round((wanted - levels[latest]) / track.span, 9)
        onward = left[(left - latest) * shift > 0]
        options = onward if len(onward) else left
        return int(options[np.abs(levels[options] - wanted).argmin()])


def _nearest(track: Track, blanks: list[int], level: int) -> list[int]:
    """Those nearest to where a target would be. At any other level, they would be known by it."""
    away = [abs(track.blank_levels.get(each, math.inf) - track.levels[level]) for each in blanks]
    least = min(away)
    return [place for place, own in zip(blanks, away, strict=True) if own == least]
