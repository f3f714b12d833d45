"""The subjects that a power analysis imagines, and where each of its numbers comes from."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from visavis.analysis.mixed_model import Outcomes
from visavis.analysis.random_effects import TooLarge
from visavis.analysis.term_tests import Hypothesis, NestedModels, reason_against
from visavis.analysis.terms import Coding, condition_term
from visavis.analysis.trials import is_text
from visavis.errors import Refused
from visavis.power.request import PowerRequest
from visavis.power.stock import Layout
from visavis.results.dataset import Dataset
from visavis.results.testing.claims import floor_of, tested_trials, units_of
from visavis_stimuli.array_types import Floats

LAPSE = 0.02
MIN_PILOTS_FOR_SDS = 6
"""From fewer, an SD often comes out as 0, and the power too high."""
_TYPICAL = {"subject_sd": 0.5, "stimulus_sd": 0.7, "rate": 0.6, "false_alarms": 0.15}
_TYPICAL_RISE_LOGITS = 6
"""Over the predictor's range."""
_TYPICAL_EFFECT_LOGITS, _TYPICAL_EFFECT_SD_LOGITS = 1, 0.25
"""Over the condition's range."""
_RELIABLE_Z = 3


class Source(StrEnum):
    STATED = "stated"
    PILOTS = "the pilots"
    SIMULATOR = "the paradigm's simulated subjects"
    TYPICAL = "a default, not measured"


@dataclass(frozen=True)
class Assumptions:
    values: dict[str, float]
    """By their names in a `PowerRequest`, and `false_alarms`. Only those that the design needs."""
    sources: dict[str, Source]
    predictor: str | None
    is_log: bool
    condition: str | None
    """The one that has the stated effect."""
    coding: Coding
    remark: str = ""

    def spaced(self, x: Any) -> Any:
        """The predictor, as the slope applies to it."""
        return np.log2(x) if self.is_log else x


def effect_column(values: NDArray[Any]) -> Floats:
    """What the stated effect multiplies: the trend, or being at the last of the levels."""
    column = condition_term("", values).columns[:, -1]
    return np.asarray(column - column.mean())


def assume(layout: Layout, request: PowerRequest, pilots: Dataset | None) -> Assumptions:
    """What is stated counts first, then pilots, then the paradigm's simulator, then defaults."""
    condition = _condition(layout, request.condition)
    typical = _typical(layout, condition)
    stated = {name: value for name, value in vars(request).items() if isinstance(value, float)}
    if unused := stated.keys() - typical.keys():
        raise Refused(f"This design has no use for {min(unused)}. It takes: {', '.join(typical)}.")
    if layout.is_log and stated.get("threshold", 1) <= 0:
        raise Refused(f"The threshold must be above 0, since {layout.predictor} is on a log axis.")
    simulated = _measure(layout.tryout, layout)
    of_pilots = _measure(pilots, layout) if pilots else {}
    offers = {
        Source.TYPICAL: typical,
        # Its SDs are left aside: most simulators have none.
        Source.SIMULATOR: {name: simulated[name] for name in {"threshold", "slope"} & {*simulated}},
        Source.PILOTS: of_pilots,
        Source.STATED: stated,
    }
    sources = {name: source for source, own in offers.items() for name in typical if name in own}
    values = {name: float(offers[sources[name]][name]) for name in typical}
    coding = condition_term("", layout.values(condition)).coding if condition else Coding()
    made = Assumptions(values, sources, layout.predictor, layout.is_log, condition, coding)
    return replace(made, remark=_say_pilots(pilots, of_pilots)) if pilots else made


def _condition(layout: Layout, asked: str | None) -> str | None:
    tested = layout.plan.tested
    if asked and asked not in tested:
        raise Refused(
            f"The planned test has no condition {asked}. It has: {', '.join(tested) or 'none'}."
        )
    return asked or next(iter(tested), None)


def _typical(layout: Layout, condition: str | None) -> dict[str, float]:
    typical = {}
    if condition:
        span = np.ptp(effect_column(layout.values(condition)))
        typical["effect"] = float(f"{_TYPICAL_EFFECT_LOGITS / span:.2g}")
        typical["effect_sd"] = float(f"{_TYPICAL_EFFECT_SD_LOGITS / span:.2g}")
    if layout.predictor:
        x = layout.values(layout.predictor)
        x = x[x > 0] if layout.is_log else x
        typical["threshold"] = float(np.median(x))
        typical["slope"] = _TYPICAL_RISE_LOGITS / float(np.ptp(np.log2(x) if layout.is_log else x))
    is_needed = {"rate": not layout.predictor, "false_alarms": layout.tryout.has_hits}
    return typical | {name: value for name, value in _TYPICAL.items() if is_needed.get(name, True)}


def _measure(dataset: Dataset, layout: Layout) -> dict[str, float]:
    """What a mixed model of the predictor alone finds in these answers, as far as it is sure."""
    trials, predictor = tested_trials(dataset), layout.predictor
    if not len(trials.outcome):
        return {}
    held = []
    if predictor:
        if predictor not in dataset.level_counts or is_text(trials.stimuli[predictor]):
            return {}
        if layout.is_log:
            trials = trials.on_stimuli(trials.stimuli[predictor] > 0)
        if not len(x := trials.stimuli[predictor][trials.stimulus]):
            return {}
        held = [(np.log2(x) if layout.is_log else x)[:, None]]
    centres = [float(each.mean()) for each in held]
    outcomes = Outcomes(trials.outcome, floor_of(dataset, trials), LAPSE)
    centred = [each - each.mean() for each in held]
    hypothesis = Hypothesis(outcomes, *units_of(dataset, trials), centred, [])
    if reason_against(hypothesis):
        return {}
    try:
        models = NestedModels(hypothesis)
    except TooLarge:
        return {}
    intercept, *slopes = models.full.coefficients.tolist()
    found = {"rate": float(expit(intercept)), "false_alarms": float(outcomes.floor.mean())}
    if slopes:
        if slopes[0] ** 2 < _RELIABLE_Z**2 * models.full.covariance[1, 1]:
            return {}
        threshold = centres[0] - intercept / slopes[0]
        found |= {"slope": slopes[0], "threshold": 2**threshold if layout.is_log else threshold}
    if len(np.unique(trials.observer)) >= MIN_PILOTS_FOR_SDS:
        sds = {"subject_sd": models.subject_sds[0], "stimulus_sd": models.stimulus_sds[0]}
        found |= {name: sd for name, sd in sds.items() if sd > 0}  # A factor may be absent.
    return found


def _say_pilots(pilots: Dataset, measured: dict[str, float]) -> str:
    said = f"The pilots are {pilots.included}"
    if not measured:
        return f"{said} Their answers show no reliable function of this design's levels: not used."
    if "subject_sd" not in measured:
        return f"{said} SDs are taken only from {MIN_PILOTS_FOR_SDS} or more."
    return said
