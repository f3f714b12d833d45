"""The table that every analysis starts from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.array_types import Flags, Floats, Indices

Choices = NDArray[np.int8]
"""Places in the task's list of choices, or NO_CHOICE."""
NO_CHOICE = -1
_WHEN_UNKNOWN = {
    "response": np.int8(NO_CHOICE),
    "answer": np.int8(NO_CHOICE),
    "timed_out": np.False_,
    "confidence": np.float32("nan"),
    "probability": np.float32("nan"),
    "place": np.int32(0),
    "is_catch": np.False_,
}
_PER_TRIAL = ("outcome", "rt_ms", *_WHEN_UNKNOWN)


def _unknown() -> NDArray[Any]:
    return np.empty(0)


@dataclass(frozen=True)
class Trials:
    """Test trials. An observer answers a stimulus at most once."""

    observers: list[str]
    is_model: Flags
    stimuli: dict[str, NDArray[Any]]
    """The columns that describe the stimuli; `stimulus` holds their names."""

    # One entry for each trial.
    observer: Indices
    stimulus: Indices
    outcome: Flags
    rt_ms: Floats
    """NaN where there is none."""
    response: Choices = field(default_factory=_unknown)
    answer: Choices = field(default_factory=_unknown)
    """The right choice."""
    timed_out: Flags = field(default_factory=_unknown)
    """A miss: the deadline passed with no response."""
    confidence: NDArray[np.float32] = field(default_factory=_unknown)
    """NaN where there is none."""
    probability: NDArray[np.float32] = field(default_factory=_unknown)
    """What a model gave the outcome, such as the right answer. NaN where it gave none."""
    place: NDArray[np.int32] = field(default_factory=_unknown)
    """Its number in the session. Only an adaptive study's are read."""
    is_catch: Flags = field(default_factory=_unknown)

    def __post_init__(self) -> None:
        for name, value in _WHEN_UNKNOWN.items():
            if not len(getattr(self, name)):
                object.__setattr__(self, name, np.full(len(self.outcome), value))

    @property
    def stimulus_count(self) -> int:
        return len(self.stimuli["stimulus"])

    def where(self, keep: Flags) -> "Trials":
        """Fewer trials, with observers and stimuli numbered as before."""
        return self if keep.all() else self.take(keep)

    def take(self, rows: Flags | Indices) -> "Trials":
        columns = ("observer", "stimulus", *_PER_TRIAL)
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def on_stimuli(self, chosen: Flags) -> "Trials":
        return self.where(chosen[self.stimulus])

    def as_one_observer(self) -> "Trials":
        """Such as one model's trials in several studies."""
        first = np.zeros_like(self.observer)
        return replace(self, observers=[""], is_model=np.zeros(1, np.bool_), observer=first)

    def with_response(self) -> "Trials":
        return self.where(self.response != NO_CHOICE)

    def of_subjects(self) -> "Trials":
        return self.where(~self.is_model[self.observer])

    def of_model(self) -> "Trials":
        return self.where(self.is_model[self.observer])

    def count_by_observer(self, values: NDArray[Any] | None = None) -> Floats:
        return np.bincount(self.observer, values, len(self.observers)).astype(np.float64)

    def count_by_stimulus(self, values: NDArray[Any] | None = None) -> Floats:
        return np.bincount(self.stimulus, values, self.stimulus_count).astype(np.float64)

    def mean_by_observer(self, values: NDArray[Any]) -> Floats:
        """Over the values that are not NaN."""
        known = ~np.isnan(values)
        return ratio(
            self.count_by_observer(np.where(known, values, 0)), self.count_by_observer(known)
        )

    def tabulate(self, group: Indices, groups: int, values: NDArray[Any] | None = None) -> Floats:
        """Observers × groups: the sum of `values`, or the count, given each stimulus's group."""
        cell = self.observer * groups + group[self.stimulus]
        totals = np.bincount(cell, values, len(self.observers) * groups)
        return totals.reshape(len(self.observers), groups).astype(np.float64)


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    """NaN where there is nothing to divide by."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom != 0, top / bottom, np.nan)


def group_means(values: NDArray[Any], group: Indices, groups: int = 0) -> Floats:
    """NaN for a group with no values."""
    return ratio(np.bincount(group, values, groups), np.bincount(group, minlength=groups))


def centred(values: NDArray[Any], group: Indices) -> Floats:
    """Each value less its group's mean."""
    return np.asarray(values - group_means(values, group)[group])


def as_choices(choices: Sequence[str], given: Iterable[str | None]) -> Choices:
    places: dict[str | None, int] = {choice: at for at, choice in enumerate(choices)}
    return np.array([places.get(each, NO_CHOICE) for each in given], np.int8)


def as_column(values: Sequence[Any]) -> NDArray[Any]:
    """A condition's values as numbers, with NaN for None; or else as text, with "" for None."""
    numbers = (isinstance(value, Real | None) and not isinstance(value, bool) for value in values)
    if all(numbers):
        return np.array(values, dtype=np.float64)
    return np.array(["" if value is None else str(value) for value in values])


def is_text(column: NDArray[Any]) -> bool:
    return column.dtype.kind == "U"


def is_known(column: NDArray[Any]) -> Flags:
    return np.asarray(column != "" if is_text(column) else ~np.isnan(column))


def renumbered(codes: Indices) -> tuple[Indices, Indices]:
    """The distinct ones, in order, and each one's place among them. None may be negative."""
    if codes.max(initial=0) > 4 * len(codes):
        return np.unique(codes, return_inverse=True)
    is_used = np.bincount(codes) > 0  # Counting takes a tenth of the time of sorting.
    return np.flatnonzero(is_used), (is_used.cumsum() - 1)[codes]


def group_codes(columns: Sequence[NDArray[Any]], length: int) -> Indices:
    """Numbers the combinations of the columns' values from zero, in sorted order."""
    codes = np.zeros(length, dtype=np.intp)
    for column in columns:
        levels, level = np.unique(column, return_inverse=True)
        codes = renumbered(codes * len(levels) + level)[1]
    return codes


def pooled_trials(studies: dict[str, Trials]) -> Trials:
    """Several studies as one, with the columns that all have. Observers and stimuli stay apart."""
    parts = list(studies.values())
    first_observer = np.cumsum([0, *(len(part.observers) for part in parts)])
    first_stimulus = np.cumsum([0, *(part.stimulus_count for part in parts)])
    columns = [name for name in parts[0].stimuli if all(name in part.stimuli for part in parts)]
    return Trials(
        [pooled_name(study, name) for study, part in studies.items() for name in part.observers],
        np.concatenate([part.is_model for part in parts]),
        {name: np.concatenate([part.stimuli[name] for part in parts]) for name in columns},
        np.concatenate([part.observer + first_observer[at] for at, part in enumerate(parts)]),
        np.concatenate([part.stimulus + first_stimulus[at] for at, part in enumerate(parts)]),
        **{name: np.concatenate([getattr(part, name) for part in parts]) for name in _PER_TRIAL},
    )


def pooled_name(study: str, observer: str) -> str:
    return f"{study} {observer}"


def count_earlier(keys: Indices) -> Indices:
    """For each key, how often it has come before."""
    order = np.argsort(keys, kind="stable")
    earlier = np.empty_like(keys)
    earlier[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return earlier


def rows_by_group(group: Indices, groups: int = 0) -> list[Indices]:
    """For each group, numbered from 0: its rows, in their order."""
    ends = np.bincount(group, minlength=groups).cumsum()
    return np.split(np.argsort(group, kind="stable"), ends[:-1])
