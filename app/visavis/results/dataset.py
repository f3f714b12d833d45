"""The trials that go into an analysis, and the rule for whose they are."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

import numpy as np

from visavis.analysis.trials import NO_CHOICE, Trials, group_codes, is_known, pooled_trials
from visavis.errors import Refused
from visavis.results.specification import NO, Fitting, Specification
from visavis_stimuli.array_types import Flags, Floats, Indices
from visavis_stimuli.observer import MODEL
from visavis_stimuli.paradigm import AnyParadigm, Published
from visavis_stimuli.stimulus import VARIANT
from visavis_stimuli.words import count_of

Key = ParamSpec("Key")
Value = TypeVar("Value")
_KEPT_OF_A_KIND = 4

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


def say_flagged(quality_flags: Iterable[str | None]) -> str:
    """A sentence on those included, from each one's flags. Empty if nobody has any."""
    flagged = [each.split(", ") for each in quality_flags if each]
    if not flagged:
        return ""
    counts = Counter(flag for flags in flagged for flag in flags)
    verb = "is" if len(flagged) == 1 else "are"
    return f" Of those included, {len(flagged):,} {verb} flagged ({_say_counts(counts)})."


def _say_counts(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in sorted(counts.items()))


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    specification: Specification
    table: Trials
    """Every test trial, answered or not."""
    who: Who
    included: str
    published: Published | None = None
    session_ids: Sequence[int] = ()
    """For each observer, if the trials are from the database."""
    sequences: Sequence[int] = ()
    """For each observer, if known."""
    pool_of: Sequence["Dataset"] = ()
    """The studies, if these trials are a pool of several."""
    has_stimuli: bool = True
    """If a table does not name them, a "stimulus" is only one showing of a condition."""
    people: str = ""
    """Studies with the same value, unless it is empty, give a person the same label."""
    unused_columns: Sequence[str] = ()
    """Those of its files that no result takes account of, as they are written there."""
    kept: dict[object, dict[object, Any]] = field(default_factory=dict, init=False, repr=False)
    """What `kept_with_dataset` has computed."""

    @cached_property
    def trials(self) -> Trials:
        """Those with an outcome. With no response a trial is wrong, or else has none."""
        return self.table if self.specification.has_right_answer else self.table.with_response()

    @property
    def paradigm(self) -> AnyParadigm:
        assert self.specification.paradigm, "Only a paradigm's own fits come here."
        return self.specification.paradigm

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
        return self.specification.chance(self.trials.stimuli)

    @cached_property
    def has_responses(self) -> bool:
        """Whether the table tells both which choice was given and which was right."""
        return bool(((self.table.response != NO_CHOICE) & (self.table.answer != NO_CHOICE)).any())

    @property
    def has_hits(self) -> bool:
        """Whether these are a yes/no task's hits and false alarms."""
        return self.specification.is_yes_no and self.has_responses

    @cached_property
    def lacks_target(self) -> Flags:
        """For each stimulus: whether it is one of a yes/no task's target-absent ones."""
        is_absent = self.has_hits & (self.table.answer == NO)
        return self.table.count_by_stimulus(is_absent) > 0

    @cached_property
    def has_levels(self) -> Flags:
        """For each stimulus: whether it counts as shown, and its conditions are a target's."""
        return (self.showings > 0) & ~self.lacks_target

    @cached_property
    def level_counts(self) -> dict[str, int]:
        """For each condition that varies and is known wherever there is a target."""
        counts = {}
        for name, column in self.trials.stimuli.items():
            levels = np.unique(column[self.has_levels])
            if name not in ("stimulus", VARIANT) and len(levels) > 1 and is_known(levels).all():
                counts[name] = len(levels)
        return counts

    @property
    def outcome_label(self) -> str:
        return self.specification.outcome_label

    @cached_property
    def condition(self) -> Indices | None:
        """Each stimulus's cell of the design, if the columns tell."""
        stimuli = self.trials.stimuli
        known = [stimuli[name] for name in self.specification.crossed if name in stimuli]
        return group_codes(known, self.trials.stimulus_count) if known else None

    def observers(self, *, models: bool) -> Indices:
        """Those with at least one trial."""
        answered = self.trials.count_by_observer() > 0
        return np.flatnonzero(answered & (self.trials.is_model == models))

    def axis_label(self, name: str) -> str:
        column = self.specification.column(name)
        return f"{column.label} ({column.unit})" if column.unit else column.label

    def say_condition(self, values: Mapping[str, object]) -> str:
        labels = {name: self.specification.column(name).label for name in values}
        said = [
            f"{labels[name]} {value:g}" if isinstance(value, float) else f"{labels[name]} {value}"
            for name, value in values.items()
        ]
        return ", ".join(said)


Analysis = Callable[Concatenate[Dataset, Key], Value]


def kept_with_dataset(analyse: Analysis[Key, Value]) -> Analysis[Key, Value]:
    """A page and its figures then share one computation, whose result ends with the dataset."""

    @wraps(analyse)
    def kept(dataset: Dataset, /, *options: Key.args, **named: Key.kwargs) -> Value:
        results, key = dataset.kept.get(analyse, {}), (*options, *named.items())
        if key not in results:
            new = {key: analyse(dataset, *options, **named)}
            # Other threads may have added theirs meanwhile, and may be reading the old dict.
            latest = dict(list(dataset.kept.get(analyse, {}).items())[1 - _KEPT_OF_A_KIND :])
            results = dataset.kept[analyse] = latest | new
        found: Value = results[key]
        return found

    return kept


@kept_with_dataset
def pooled(first: Dataset, *others: Dataset) -> Dataset:
    """Several studies of one task as one."""
    if not others:
        return first
    for other in others:
        if not first.specification.has_task_of(other.specification):
            raise Refused(
                f"{first.name} ({first.specification.say_task()}) and {other.name} "
                f"({other.specification.say_task()}) have different tasks. "
                "Analyse them one at a time."
            )
    datasets = (first, *others)
    table = pooled_trials({dataset.name: dataset.table for dataset in datasets})
    included = " ".join(dataset.included for dataset in datasets)
    # If any of them is adaptive, the pool has no rates either.
    adaptive = [each.specification for each in datasets if each.specification.search]
    shared = max(adaptive, key=lambda each: each.fitting.is_log, default=first.specification)
    whole = Dataset("pooled", shared, table, first.who, included, pool_of=datasets)
    return replace(whole, has_stimuli=all(each.has_stimuli for each in datasets))


@kept_with_dataset
def with_axes(
    dataset: Dataset, x: str | None, by: tuple[str, ...], fitting: Fitting | None = None
) -> Dataset:
    """The same trials, to be plotted against `x` and split by the columns `by`."""
    specification = dataset.specification.with_axes(x, by)
    specification = specification.with_fitting(fitting or specification.fitting)
    if specification.search and dataset.pool_of:
        x, by, fitting = specification.x, specification.by, specification.fitting
    elif specification == dataset.specification:
        return dataset
    studies = tuple(with_axes(study, x, by, fitting) for study in dataset.pool_of)
    return replace(dataset, specification=specification, pool_of=studies)


def number(value: float) -> float | None:
    """For a table's cell."""
    return float(value) if math.isfinite(value) else None
