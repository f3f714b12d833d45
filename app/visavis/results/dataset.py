"""The trials that go into an analysis, and the rule for whose they are."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from visavis.analysis.trials import MODEL, Floats, Indices, Trials, group_codes, pool
from visavis_stimuli.paradigm import AnyParadigm, Published, Task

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


def say_included(who: Who, observers: Iterable[tuple[str, str, bool]]) -> str:
    """Who is in and who was left out, from each one's kind, status and having a test trial."""
    statuses: Counter[str] = Counter()
    left_out: Counter[str] = Counter()
    for kind, status, has_trials in observers:
        if kind == "model":
            continue
        if not is_included(who, kind, status):
            left_out[status if kind == _KIND[who] else kind.replace("human", "real")] += 1
        elif has_trials:
            statuses[status] += 1
        else:
            left_out["with no test trial"] += 1
    sentence = count_of(statuses.total(), _NOUN[_KIND[who]])
    del statuses["finished"]
    if statuses:
        sentence += f", of whom {_say_counts(statuses)}"
    return f"{sentence} (left out: {_say_counts(left_out)})" if left_out else sentence


def outcome_label(paradigm: AnyParadigm, task: Task) -> str:
    if not task.has_right_answer:
        return paradigm.outcome_label or f"Proportion “{task.choices[0]}”"
    return (not task.choices and paradigm.outcome_label) or "Proportion correct"


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _say_counts(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in sorted(counts.items()))


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    paradigm: AnyParadigm
    task: Task
    trials: Trials
    who: Who
    included: str
    published: Published | None = None
    session_ids: Sequence[int] = ()
    """For each observer, if the trials are from the database."""
    sequences: Sequence[int] = ()
    """For each observer, if known."""
    pool_of: Sequence["Dataset"] = ()
    """The studies, if these trials are a pool of several."""

    @property
    def studies(self) -> Sequence["Dataset"]:
        return self.pool_of or [self]

    @cached_property
    def origins(self) -> list[tuple[str, str]]:
        """For each observer: their study, and their name in it."""
        return [(study.name, name) for study in self.studies for name in study.trials.observers]

    @property
    def subject_noun(self) -> str:
        return _NOUN[_KIND[self.who]]

    @property
    def subjects_label(self) -> str:
        return f"{self.subject_noun.capitalize()}s"

    @cached_property
    def subjects(self) -> Trials:
        return self.trials.of_subjects()

    @cached_property
    def model(self) -> Trials:
        """The trials of every model."""
        return self.trials.of_model()

    @cached_property
    def models(self) -> dict[str, Trials]:
        """Each model's trials, by its name. In a pool: the models that took every study."""
        places: dict[str, list[int]] = {}
        for at in self.observers(models=True).tolist():
            places.setdefault(self.origins[at][1], []).append(at)
        return {
            name: self.model.where(np.isin(self.model.observer, own))
            for name, own in places.items()
            if len(own) == len(self.studies)
        }

    def model_label(self, name: str) -> str:
        return "Model" if name == MODEL and "Model" not in self.models else name

    @property
    def has_subjects(self) -> bool:
        return len(self.subjects.outcome) > 0

    @property
    def has_model(self) -> bool:
        return len(self.model.outcome) > 0

    @cached_property
    def showings(self) -> Floats:
        """How often subjects saw each stimulus; with no subjects yet, once each."""
        if self.has_subjects:
            return self.subjects.count_by_stimulus()
        return np.minimum(self.model.count_by_stimulus(), 1)

    @cached_property
    def chance(self) -> Floats | None:
        """For each stimulus."""
        if self.task.choices and self.task.has_right_answer:
            return np.full(self.trials.stimulus_count, 1 / len(self.task.choices))
        return self.paradigm.chance(self.trials.stimuli)

    @property
    def outcome_label(self) -> str:
        return outcome_label(self.paradigm, self.task)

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
    return Dataset(
        "pooled", first.paradigm, first.task, trials, first.who, included, pool_of=datasets
    )


def number(value: float) -> float | None:
    """For a table's cell."""
    return None if np.isnan(value) else float(value)
