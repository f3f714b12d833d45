"""The trials that go into an analysis, and the rule for whose they are."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from visavis.analysis.trials import Floats, Indices, Trials, group_codes, pool
from visavis_stimuli.paradigm import AnyParadigm, Published

Who = Literal["subjects", "everyone", "pilots", "simulated"]
WHO_LABELS: dict[Who, str] = {
    "subjects": "Finished subjects",
    "everyone": "Everyone who started",
    "pilots": "Pilots",
    "simulated": "Simulated subjects",
}
_KIND = {"subjects": "human", "everyone": "human", "pilots": "pilot", "simulated": "simulated"}
_NOUN = {"human": "subject", "pilot": "pilot", "simulated": "simulated subject"}


def is_included(who: Who, kind: str, status: str) -> bool:
    if kind != _KIND[who]:
        return kind == "model"
    return who == "everyone" or status == "finished" or (who, status) == ("pilots", "unfinished")


def say_included(who: Who, observers: Iterable[tuple[str, str]]) -> str:
    """From every observer's kind and status: who is in, and who was left out."""
    people = [(kind, status) for kind, status in observers if kind != "model"]
    count = sum(is_included(who, *each) for each in people)
    left_out = Counter(
        status if kind == _KIND[who] else kind.replace("human", "real")
        for kind, status in people
        if not is_included(who, kind, status)
    )
    sentence = f"{count:,} {_NOUN[_KIND[who]]}{'' if count == 1 else 's'}"
    if who == "everyone":
        sentence += ", unfinished and excluded ones among them"
    if left_out:
        sentence += (
            " (left out: " + ", ".join(f"{n:,} {why}" for why, n in sorted(left_out.items())) + ")"
        )
    return sentence


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    paradigm: AnyParadigm
    trials: Trials
    who: Who
    included: str
    published: Published | None = None
    session_ids: Sequence[int] = ()
    """For each observer, if the trials are from the database."""

    @property
    def subjects_label(self) -> str:
        return f"{_NOUN[_KIND[self.who]].capitalize()}s"

    @cached_property
    def subjects(self) -> Trials:
        return self.trials.of_subjects()

    @cached_property
    def model(self) -> Trials:
        return self.trials.of_model()

    @property
    def has_subjects(self) -> bool:
        return len(self.subjects.outcome) > 0

    @property
    def has_model(self) -> bool:
        return len(self.model.outcome) > 0

    @cached_property
    def showings(self) -> Floats:
        """How often subjects saw each stimulus; with no subjects yet, once each."""
        return (self.subjects if self.has_subjects else self.model).count_by_stimulus()

    @cached_property
    def chance(self) -> Floats | None:
        """For each stimulus."""
        return self.paradigm.chance(self.trials.stimuli)

    @cached_property
    def condition(self) -> Indices | None:
        """Each stimulus's cell of the design, if the columns tell."""
        stimuli = self.trials.stimuli
        known = [stimuli[name] for name in self.paradigm.condition_columns if name in stimuli]
        return group_codes(known, self.trials.stimulus_count) if known else None

    def observers(self, *, models: bool) -> Indices:
        """Those with at least one trial."""
        answered = self.trials.count_by_observer() > 0
        return np.flatnonzero(answered & (self.trials.is_model == models))

    def axis_label(self, name: str) -> str:
        column = next(column for column in self.paradigm.columns if column.name == name)
        return f"{column.label} ({column.unit})" if column.unit else column.label

    def say_condition(self, values: Mapping[str, object]) -> str:
        labels = {column.name: column.label for column in self.paradigm.columns}
        said = [
            f"{labels[name]} {value:g}" if isinstance(value, float) else f"{labels[name]} {value}"
            for name, value in values.items()
        ]
        return ", ".join(said)


@lru_cache(maxsize=2)
def pooled(datasets: tuple[Dataset, ...]) -> Dataset:
    first = datasets[0]
    if len(datasets) == 1:
        return first
    trials = pool({dataset.name: dataset.trials for dataset in datasets})
    included = " ".join(dataset.included for dataset in datasets)
    return Dataset("pooled", first.paradigm, trials, first.who, included)


def number(value: float) -> float | None:
    """For a table's cell."""
    return None if np.isnan(value) else float(value)
