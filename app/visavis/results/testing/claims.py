"""Which tests a table of trials gets, and what they find. A paradigm only gives the defaults."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.mixed_model import Outcomes
from visavis.analysis.term_tests import Hypothesis, Tests
from visavis.analysis.terms import Coding, condition_term, free_curve
from visavis.analysis.trials import Trials, is_text
from visavis.errors import Refused
from visavis.results.dataset import Dataset, kept_with_dataset
from visavis.results.persons import first_places
from visavis.results.rates.criteria import criterion_offsets, false_alarm_rates
from visavis.results.rates.measures import curve_trials
from visavis.results.slices import MAX_SPLITS, difficulty
from visavis.results.specification import Specification
from visavis_stimuli.array_types import Floats, Indices

MAX_DEFAULT_LEVELS = 12
"""Of a text condition that is tested without being asked for. Each level is a coefficient."""
STUDY = "study"
Examiner = Callable[[Hypothesis], Tests]
Columns = Mapping[str, NDArray[Any]]


class Claim(StrEnum):
    """Each has a table of this name."""

    SUFFICIENCY = "sufficiency"
    EFFECTS = "effects"
    STUDY_DIFFERENCES = "study-differences"


@dataclass(frozen=True)
class Plan:
    """The columns of one claim's model."""

    tested: tuple[str, ...]
    held: tuple[str, ...] = ()


@dataclass(frozen=True)
class Finding:
    plan: Plan
    codings: Mapping[str, Coding]
    tests: Tests
    subjects: int
    stimuli: int
    """0 if the table does not name them."""


@kept_with_dataset
def with_added(dataset: Dataset, added: tuple[str, ...]) -> Dataset:
    """The same trials, with these columns to be tested."""
    if not (added and dataset.has_subjects):
        return dataset
    for name in added:
        if not (count := dataset.level_counts.get(name)):
            raise Refused(f"{name} cannot be tested: it must vary, and be known on every trial.")
        if is_text(dataset.trials.stimuli[name]) and count > MAX_SPLITS:
            raise Refused(f"{name} has {count:,} values, and the limit for text is {MAX_SPLITS}.")
    specification = replace(dataset.specification, added=tuple(dict.fromkeys(added)))
    return replace(dataset, specification=specification)


def plan_tests(specification: Specification, varying: Columns) -> dict[Claim, Plan]:
    """For one study, from the conditions that vary in it. It needs no answers."""
    x, by = specification.x, specification.by
    if specification.fitted_model and not (by or specification.added):
        return {}  # Such a paradigm's outcome is no trend in its conditions.
    crossed = [
        name
        for name in specification.crossed
        if name in varying
        and not (is_text(varying[name]) and len(np.unique(varying[name])) > MAX_DEFAULT_LEVELS)
    ]
    paradigm = specification.paradigm
    predictor = x or (paradigm.difficulty_column if paradigm else None)
    added = tuple(
        name
        for name in specification.added or by or crossed
        if name in varying and name != predictor
    )
    plans = {}
    if predictor and predictor in varying and added:
        plans[Claim.SUFFICIENCY] = Plan(added, (predictor,))
    if specification.search:
        return plans  # The level follows the answers, so no test can leave it out.
    asked = [name for name in (x, *by, *specification.added) if name in varying and name]
    if conditions := tuple(dict.fromkeys(asked if specification.added else [*asked, *crossed])):
        plans[Claim.EFFECTS] = Plan(conditions)
    return plans


@kept_with_dataset
def plans_of(dataset: Dataset) -> dict[Claim, Plan]:
    if not len(tested_trials(dataset).outcome):
        return {}
    specification = dataset.specification
    # In a pool, a condition that only differs between studies is their difference.
    within = {name for study in dataset.studies for name in study.level_counts}
    asked = {specification.x, *specification.by, *specification.added}
    varying = {
        name: dataset.trials.stimuli[name][dataset.has_levels]
        for name in dataset.level_counts
        if name in within | asked
    }
    plans = plan_tests(specification, varying)
    if sum(study.has_subjects for study in dataset.studies) < 2:
        return plans
    first = plans.get(Claim.SUFFICIENCY) or plans.get(Claim.EFFECTS) or Plan(())
    held = (specification.search.column,) if specification.search else first.held
    equal = tuple(name for name in held or first.tested if name in within)
    plans = {
        claim: Plan(plan.tested, (*plan.held, STUDY)) if within >= set(plan.tested) else plan
        for claim, plan in plans.items()
    }
    return plans | {Claim.STUDY_DIFFERENCES: Plan((STUDY,), equal)}


def hypothesis_of(
    plan: Plan,
    columns: Columns,
    outcomes: Outcomes,
    units: tuple[Indices, Indices],
    log_column: str | None = None,
) -> Hypothesis:
    """`columns` has a value for each trial, and `units` each trial's subject and stimulus."""
    held = [free_curve(columns[name], prefer_log=name == log_column) for name in plan.held]
    tested = [
        condition_term(name, columns[name], prefer_log=name == log_column) for name in plan.tested
    ]
    return Hypothesis(outcomes, *units, held, tested)


@kept_with_dataset
def finding_of(dataset: Dataset, claim: Claim, examiner: Examiner) -> Finding | None:
    """`examiner` does the fitting, perhaps in another process."""
    plan = plans_of(dataset).get(claim)
    if plan is None:
        return None
    trials, specification = tested_trials(dataset), dataset.specification
    columns = {name: trial_values(dataset, trials, name) for name in (*plan.held, *plan.tested)}
    subject, stimulus = units = units_of(dataset, trials)
    hypothesis = hypothesis_of(
        plan,
        columns,
        _outcomes(dataset, trials, plan),
        units,
        difficulty(dataset) if specification.fitting.is_log else None,
    )
    counts = len(np.unique(subject)), len(np.unique(stimulus)) * dataset.has_stimuli
    codings = {term.name: term.coding for term in hypothesis.tested}
    return Finding(plan, codings, examiner(hypothesis), *counts)


def tested_trials(dataset: Dataset) -> Trials:
    """The subjects'. In a yes/no task, those with a target and a response."""
    return curve_trials(dataset, dataset.subjects).on_stimuli(~dataset.lacks_target)


def units_of(dataset: Dataset, trials: Trials) -> tuple[Indices, Indices]:
    """Each trial's subject and stimulus. A picture is one stimulus, under whatever conditions."""
    subject = first_places(dataset)[trials.observer]
    if not dataset.has_stimuli:
        return subject, np.arange(len(subject))
    return subject, np.unique(trials.stimuli["stimulus"], return_inverse=True)[1][trials.stimulus]


def _outcomes(dataset: Dataset, trials: Trials, plan: Plan) -> Outcomes:
    """Hits are freed of the criterion, which may differ between conditions, subjects or studies."""
    if not dataset.has_hits:
        return Outcomes(trials.outcome, floor_of(dataset, trials))
    floor = false_alarm_rates(dataset, trials, plan.held, plan.tested)
    return Outcomes(trials.outcome, floor, offset=criterion_offsets(floor))


def floor_of(dataset: Dataset, trials: Trials) -> Floats:
    """Each trial's rate for a guesser: chance, or in a yes/no task the subject's false alarms."""
    if dataset.has_hits:
        return false_alarm_rates(dataset, trials)
    if dataset.chance is None:
        return np.zeros(len(trials.outcome))
    return np.nan_to_num(dataset.chance).clip(0, 0.99)[trials.stimulus]


def trial_values(dataset: Dataset, trials: Trials, name: str) -> NDArray[Any]:
    if name == STUDY and dataset.pool_of:
        return np.array([study for study, _ in dataset.origins])[trials.observer]
    return trials.stimuli[name][trials.stimulus]
