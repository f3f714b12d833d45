"""A sequence's test stimuli, sorted into tracks and levels for a procedure to draw from."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from visavis.analysis.spacing import is_ratio_spaced
from visavis.analysis.trials import as_column
from visavis.errors import Refused
from visavis_stimuli.adaptation import POOL_PER_TRIAL, Adaptation
from visavis_stimuli.array_types import Flags, Floats
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import Conditions
from visavis_stimuli.words import count_of, joined

MIN_LEVELS = 5
MAX_LEVELS = 40
"""A column with more values is cut into this many equal bins."""
_UNKNOWN_GUESS = 0.02
_MOST_BLANKS = 0.5


class Described(Protocol):
    """A stimulus, with or without its geometry."""

    @property
    def conditions(self) -> Conditions: ...
    @property
    def answer(self) -> str | None: ...


@dataclass(frozen=True)
class Track:
    """The stimuli of one condition. Each is given by its place in the pool."""

    name: str
    levels: Floats
    """Rising, and as log₁₀ if the pool `is_log`. A bin's is the mean of its stimuli."""
    stimuli: list[list[int]]
    """At each level. One more list follows: those with no target, in a yes/no task."""
    ends: tuple[float, float]
    """The lowest and the highest of its stimuli's own values, in the column's units."""
    guess: float | None
    """The rate by chance. None in a yes/no task, where it is each subject's own."""
    blank_levels: dict[int, float]
    """By place, if stimuli with no target come at several levels, as with presentation times."""

    @property
    def blank(self) -> int:
        """The index that stands for no target, among those of levels."""
        return len(self.levels)

    @property
    def span(self) -> float:
        return float(self.levels[-1] - self.levels[0])

    @property
    def size(self) -> int:
        return sum(map(len, self.stimuli))

    @property
    def blank_share(self) -> float:
        return min(len(self.stimuli[self.blank]) / self.size, _MOST_BLANKS)


@dataclass(frozen=True)
class Pool:
    tracks: list[Track]
    is_log: bool
    signs: tuple[int, ...]
    """1 if higher levels are easier, -1 if lower ones are, and both if that is not known."""
    levels: Floats
    """Each stimulus's own, on the tracks' scale; NaN if it has none there."""

    @classmethod
    def of(cls, experiment: Experiment, stimuli: Sequence[Described]) -> "Pool":
        adaptation = adaptation_of(experiment)
        is_blank = np.array([_is_blank(experiment, each) for each in stimuli])
        values = _values(adaptation.column, stimuli, is_blank)
        is_log = _is_log(adaptation, values[np.isfinite(values)])
        levels = np.log10(np.where(values > 0, values, np.nan)) if is_log else values
        _check_cells(adaptation, stimuli, np.isnan(values) & ~is_blank)
        members: dict[str, list[int]] = {}
        for place in np.flatnonzero(np.isfinite(levels) | is_blank).tolist():
            if (
                name := track_name(adaptation.track_columns, stimuli[place].conditions)
            ) is not None:
                members.setdefault(name, []).append(place)
        tracks = [
            _track(experiment, name, {at: stimuli[at] for at in own}, levels, values, is_log)
            for name, own in sorted(members.items())
        ]
        if not tracks:
            raise Refused(f"No test stimulus has a level of {adaptation.column} above 0.")
        placed = np.flatnonzero(np.isfinite(levels)).tolist()
        signs = adaptation.signs(experiment.paradigm, _columns([stimuli[at] for at in placed]))
        return cls(tracks, is_log, signs, levels)

    def check(self, adaptation: Adaptation) -> None:
        """Refuses one sequence's pool, if the procedure could not work with it."""
        if len(self.tracks) > adaptation.track_count:
            raise Refused(
                f"The stimuli have more values of {joined(adaptation.track_columns)} than "
                "the design planned. Only planned conditions can make tracks."
            )
        if adaptation.method == "staircase" and len(self.signs) > 1:
            raise Refused(
                f"A staircase must know whether higher or lower levels of {adaptation.column} are "
                "easier. Say which in adaptive_easier (“Easier levels” in the form)."
            )
        for track in self.tracks:
            _check_track(adaptation, track)

    @property
    def unused(self) -> int:
        """The stimuli that no subject can be shown, since a level of 0 has no logarithm."""
        return len(self.levels) - sum(track.size for track in self.tracks)


def adaptation_of(experiment: Experiment) -> Adaptation:
    if experiment.adaptation is None:
        raise ValueError("The experiment is not adaptive.")
    return experiment.adaptation


def track_name(columns: Sequence[str], conditions: Conditions) -> str | None:
    """Such as "size = 2, colour = red". None if the stimulus lacks one of them."""
    values = {name: conditions.get(name) for name in columns}
    if any(value in (None, "") for value in values.values()):
        return None
    return ", ".join(f"{name} = {_written(value)}" for name, value in values.items()) or "all"


def _written(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _is_blank(experiment: Experiment, stimulus: Described) -> bool:
    return experiment.task.kind == "yes/no" and stimulus.answer == "no"


def _values(column: str, stimuli: Sequence[Described], is_blank: Iterable[bool]) -> Floats:
    given = [
        None if blank else each.conditions.get(column)
        for each, blank in zip(stimuli, is_blank, strict=True)
    ]
    if words := [each for each in given if isinstance(each, str) and each]:
        raise Refused(f"An adaptive level must be a number, and {column} has {words[0]!r}.")
    return np.array([math.nan if each in (None, "") else each for each in given], np.float64)


def _check_cells(adaptation: Adaptation, stimuli: Sequence[Described], lacks_level: Flags) -> None:
    lacking = {adaptation.column: int(lacks_level.sum())} | {
        name: sum(each.conditions.get(name) in (None, "") for each in stimuli)
        for name in adaptation.track_columns
    }
    for name, count in lacking.items():
        if count:
            raise Refused(
                f"{name} is empty for {count:,} of the test stimuli, and the adaptive procedure "
                "needs it to place them."
            )


def _is_log(adaptation: Adaptation, values: Floats) -> bool:
    if adaptation.scale == "log" and (values < 0).any():
        raise Refused(
            f"{adaptation.column} has values below 0, which have no logarithm. If it is in "
            "decibels or log units already, choose the linear scale."
        )
    if adaptation.scale != "automatic":
        return adaptation.scale == "log"
    return is_ratio_spaced(values)


def _track(
    experiment: Experiment,
    name: str,
    own: dict[int, Described],
    levels: Floats,
    values: Floats,
    is_log: bool,
) -> Track:
    places = np.array(list(own))
    is_blank = np.isnan(levels[places])
    targets, exact = places[~is_blank], levels[places[~is_blank]]
    distinct, level_of = np.unique(exact, return_inverse=True)
    if len(distinct) < MIN_LEVELS:
        raise Refused(
            f"The pool is too narrow: {adaptation_of(experiment).column} has "
            f"{count_of(len(distinct), 'level')}{where(name)}, and an adaptive procedure needs at "
            f"least {MIN_LEVELS}, from too hard to easy."
        )
    if len(distinct) > MAX_LEVELS:
        inner_edges = np.linspace(distinct[0], distinct[-1], MAX_LEVELS + 1)[1:-1]
        level_of = np.unique(np.searchsorted(inner_edges, exact), return_inverse=True)[1]
        distinct = np.bincount(level_of, exact) / np.bincount(level_of)
    stimuli = [targets[level_of == at].tolist() for at in range(len(distinct))]
    columns = _columns([own[place] for place in targets.tolist()])
    ends = float(values[targets].min()), float(values[targets].max())
    stimuli.append(places[is_blank].tolist())
    column = adaptation_of(experiment).column
    of_blanks = {place: own[place].conditions.get(column) for place in stimuli[-1]}
    guess = _guess(experiment, columns)
    return Track(name, distinct, stimuli, ends, guess, _blank_levels(of_blanks, is_log))


def _blank_levels(values: dict[int, Any], is_log: bool) -> dict[int, float]:
    levels = {
        place: math.log10(value) if is_log else value
        for place, value in values.items()
        if isinstance(value, int | float) and (value > 0 or not is_log)
    }
    return levels if len({*levels.values()}) > 1 else {}


def _columns(stimuli: Sequence[Described]) -> dict[str, Any]:
    names = stimuli[0].conditions
    return {name: as_column([each.conditions.get(name) for each in stimuli]) for name in names}


def _guess(experiment: Experiment, columns: dict[str, Any]) -> float | None:
    task = experiment.task
    if task.choices:
        return None if task.kind == "yes/no" else 1 / len(task.choices)
    chance = experiment.paradigm.chance(columns)
    return _UNKNOWN_GUESS if chance is None else round(float(chance.mean()), 3)


def _check_track(adaptation: Adaptation, track: Track) -> None:
    needed = math.ceil(POOL_PER_TRIAL * adaptation.track_trials)
    if track.size < needed:
        raise Refused(
            f"The pool is too thin: it has {track.size} stimuli{where(track.name)}, and "
            f"{adaptation.track_trials} adaptive trials need at least {needed} to choose from. "
            "Add stimuli or repeats, or ask for fewer trials."
        )
    if track.guess is None and not track.blank_share:
        raise Refused(f"A yes/no task needs stimuli with no target{where(track.name)}.")
    start, (low, high) = adaptation.start, track.ends
    if adaptation.method == "staircase" and start is not None and not low <= start <= high:
        raise Refused(
            f"The staircase would start at {start:g}, but {adaptation.column} runs from {low:.4g} "
            f"to {high:.4g}{where(track.name)}."
        )


def where(track_name: str) -> str:
    """For a message about a track, if there are several."""
    return "" if track_name == "all" else f" where {track_name}"
