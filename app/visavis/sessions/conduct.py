"""How a subject went about a session: the measures behind its flags and the exclusion rules."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from visavis.analysis import attention
from visavis.analysis.trials import Choices, is_text
from visavis.studies.exclusion import Exclusion, Flag
from visavis_stimuli.array_types import Flags, Floats
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.fitted_model import Columns
from visavis_stimuli.task import YES_NO

_END_SHARE, _WIDER_END_SHARE = 0.15, 1 / 3
_NO = YES_NO.index("no")


@dataclass(frozen=True)
class Conduct:
    """One session's test trials, in order. What was not measured is NaN."""

    experiment: Experiment
    conditions: Columns
    is_catch: Flags
    answer: Choices
    locked_ms: Floats
    response: Choices
    clicks: NDArray[np.complex128]
    correct: Flags
    rt_ms: Floats
    hidden_ms: Floats
    outran_the_clock: bool
    """Training included."""

    @property
    def flags(self) -> list[Flag]:
        is_raised = {
            Flag.IMPOSSIBLE_TIME: self.outran_the_clock,
            Flag.AT_CHANCE: self.is_at_chance,
            Flag.ONE_ANSWER: self.repeats_one_answer,
            Flag.HIDDEN: attention.affects_much(self.was_hidden),
            Flag.TOO_FAST: attention.affects_much(self.was_too_fast),
        }
        return [flag for flag in Flag if is_raised[flag]]

    def broken(self, rules: Exclusion) -> list[str]:
        """The names of the rules that exclude the session."""
        is_broken = {
            "impossible_time": rules.impossible_time and self.outran_the_clock,
            "at_chance": rules.at_chance and self.is_at_chance,
            "one_answer": rules.one_answer and self.repeats_one_answer,
            "easiest_under_percent": self.easiest_rate < (rules.easiest_under_percent or 0) / 100,
            "hidden_over_percent": _is_over(self.was_hidden, rules.hidden_over_percent),
            "fast_over_percent": _is_over(self.was_too_fast, rules.fast_over_percent),
        }
        return [name for name, is_so in is_broken.items() if is_so]

    @property
    def was_hidden(self) -> Flags:
        return self.hidden_ms > 0

    @property
    def was_too_fast(self) -> Flags:
        return self.rt_ms < attention.fast_limit_ms(self.locked_ms)

    @property
    def easiest_rate(self) -> float:
        if not self.experiment.task.has_right_answer:
            return np.nan
        return best_rate(self.correct, self._easiest(_END_SHARE))

    @cached_property
    def is_at_chance(self) -> bool:
        task = self.experiment.task
        if not task.has_right_answer:
            return False
        # Hits mean nothing without the false alarms.
        is_absent = (task.kind == "yes/no") & (self.answer == _NO)
        easiest, wider = (
            [each | is_absent for each in self._easiest(share)]
            for share in (_END_SHARE, _WIDER_END_SHARE)
        )
        if task.choices:
            chance = attention.own_chance(self.response, self.answer)
        elif (known := self.experiment.paradigm.chance(self.conditions)) is not None:
            chance = known
        else:
            chance = np.zeros(len(self.correct))  # Only someone who finds nothing is then at it.
        return attention.is_at_chance(self.correct, chance, easiest, wider)

    @cached_property
    def repeats_one_answer(self) -> bool:
        if self.experiment.task.choices:
            return attention.repeats_a_choice(self.response, self.answer)
        return attention.repeats_a_click(self.clicks, self.correct, self.experiment.picture_px[0])

    def _easiest(self, share: float) -> list[Flags]:
        return easiest_sets(self.experiment, self.conditions, self.answer, self.is_catch, share)


def easiest_sets(
    experiment: Experiment,
    conditions: Columns,
    answer: Choices,
    is_catch: Flags,
    share: float = _END_SHARE,
) -> list[Flags]:
    """The sets of one session's trials that may be its easiest. None is empty.

    Unless some are known to be easy, they are this `share` at each end of the difficulty.
    """
    named = experiment.paradigm.easiest(conditions)
    easy = is_catch if named is None else is_catch | named
    if easy.any():
        return [easy]
    has_target = ~((experiment.task.kind == "yes/no") & (answer == _NO))
    levels = conditions.get(experiment.paradigm.difficulty_column or "")
    if levels is None or is_text(levels) or np.isnan(levels[has_target]).all():
        return [np.ones_like(easy)]
    # Nothing says which end of the column is the easy one, so the better one will count.
    low, high = np.nanquantile(levels[has_target], [share, 1 - share])
    return [has_target & (levels <= low), has_target & (levels >= high)]


def best_rate(correct: Flags, sets: list[Flags]) -> float:
    return max(float(correct[each].mean()) for each in sets)


def _is_over(is_affected: Flags, percent: int | None) -> bool:
    return percent is not None and 100 * int(is_affected.sum()) > percent * len(is_affected)
