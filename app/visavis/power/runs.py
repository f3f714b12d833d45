"""One simulated study, analysed by the functions that will analyse the real one."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from visavis.adaptive.simulation import take_session
from visavis.analysis.mean_threshold import mean_of_one_study
from visavis.analysis.term_tests import ALPHA, TermTest, examine
from visavis.power.assumptions import LAPSE, Assumptions, effect_column
from visavis.power.stock import Stock
from visavis.results.dataset import Dataset
from visavis.results.fitting.thresholds import fit_thresholds, found
from visavis.results.specification import NO
from visavis.results.testing.claims import Claim, finding_of
from visavis_stimuli.array_types import Floats


class Size(NamedTuple):
    subjects: int
    sequences: int


@dataclass(frozen=True)
class Scenario:
    stock: Stock
    size: Size
    assumptions: Assumptions
    claim: Claim | None
    seed: int


@dataclass(frozen=True)
class Run:
    """What one study came to. A number is NaN where it has none."""

    found_effect: bool = False
    """By the planned test: the joint one, if there are several conditions."""
    found_condition: bool = False
    """By the own test of the condition that has the effect."""
    effect_half_width: float = np.nan
    mean_threshold: float = np.nan
    """As the subjects' thresholds are fitted: in log₁₀ units on a log axis."""
    own_half_width: float = np.nan
    share_with_threshold: float = np.nan


def simulate_run(scenario: Scenario, number: int) -> Run:
    dataset = draw_study(scenario, np.random.default_rng([scenario.seed, *scenario.size, number]))
    return _with_threshold(_tested(scenario, dataset), dataset, scenario.size.subjects)


def draw_study(scenario: Scenario, rng: np.random.Generator) -> Dataset:
    """New subjects, spread evenly over sequences whose stimuli get new random effects."""
    stock, assumed, (subjects, sequences) = scenario.stock, scenario.assumptions, scenario.size
    values = assumed.values
    chosen = rng.choice(len(stock.sequences), sequences, replace=False)
    own_sequence = np.resize(chosen, subjects).tolist()
    seen = [stock.sequences[each] for each in own_sequence]
    observer = np.repeat(np.arange(subjects), [len(each) for each in seen])
    stimulus = np.concatenate(seen)
    has_target = ~(stock.specification.is_yes_no & (stock.answers == NO))
    names, name = np.unique(stock.stimuli["stimulus"], return_inverse=True)
    by_stimulus = _mean_logits(stock, assumed)
    by_stimulus += rng.normal(0, values["stimulus_sd"], len(names))[name]
    logits = by_stimulus[stimulus] + rng.normal(0, values["subject_sd"], subjects)[observer]
    if assumed.condition:
        column = np.zeros(len(has_target))
        column[has_target] = effect_column(stock.stimuli[assumed.condition][has_target])
        own_effect = rng.normal(values["effect"], values["effect_sd"], subjects)
        logits += own_effect[observer] * column[stimulus]
    chance = stock.specification.chance(stock.stimuli)
    floor = values.get("false_alarms", 0 if chance is None else chance[stimulus])
    rate = floor + (1 - floor) * (1 - LAPSE) * expit(logits)
    outcome = rng.random(len(rate)) < np.where(has_target[stimulus], rate, 1 - floor)
    if not stock.tracks:
        return stock.dataset(observer, stimulus, outcome)
    # Each has answered the whole pool, and the procedure now picks the answers that it asks for.
    shown = []
    for subject, sequence in enumerate(own_sequence):
        own = np.flatnonzero(observer == subject)
        shown += own[take_session(stock.tracks[sequence], outcome[own], rng)].tolist()
    return stock.dataset(observer[shown], stimulus[shown], outcome[shown])


def _mean_logits(stock: Stock, assumed: Assumptions) -> Floats:
    values = assumed.values
    if not assumed.predictor:
        return np.full(len(stock.answers), logit(values["rate"]))
    with np.errstate(divide="ignore", invalid="ignore"):  # With no target there may be no level.
        x = assumed.spaced(stock.stimuli[assumed.predictor])
        return np.asarray(values["slope"] * (x - assumed.spaced(values["threshold"])))


def _tested(scenario: Scenario, dataset: Dataset) -> Run:
    """A study that allows no test has found nothing."""
    condition = scenario.assumptions.condition
    if not (scenario.claim and condition):
        return Run()
    finding = finding_of(dataset, scenario.claim, partial(examine, only=condition))
    tests = finding.tests if finding else {}
    joint, own = next(iter(tests.values()), None), tests.get((condition,))
    run = Run(found_effect=isinstance(joint, TermTest) and joint.p < ALPHA)
    if not isinstance(own, TermTest):
        return run
    effect = own.effects[-1]
    half_width = effect.high - effect.value if effect else np.nan
    return replace(run, found_condition=own.p < ALPHA, effect_half_width=half_width)


def _with_threshold(run: Run, dataset: Dataset, subjects: int) -> Run:
    fitted = fit_thresholds(dataset) if dataset.specification.x else []
    if not fitted:
        return run
    fits = found(fitted[0].subjects).values()
    run = replace(run, share_with_threshold=len(fits) / subjects)
    if not fits:
        return run
    return replace(
        run,
        mean_threshold=mean_of_one_study(fitted[0].subjects).value,
        own_half_width=float(np.median([fit.width for fit in fits])) / 2,
    )
