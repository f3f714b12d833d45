"""What to analyse in a trial table: outcome, x, by and chance. A paradigm only gives defaults."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.trials import Floats, as_column
from visavis_stimuli.fitted_model import Columns, FittedModel
from visavis_stimuli.paradigm import AnyParadigm, Column, Conditions, Curve, Task
from visavis_stimuli.stimulus import VARIANT
from visavis_stimuli.task import YES_NO, Kind

YES, NO = YES_NO.index("yes"), YES_NO.index("no")


@dataclass(frozen=True)
class Specification:
    kind: Kind | None = None
    """None if a table does not tell its task."""
    choices: tuple[str, ...] = ()
    has_right_answer: bool = True
    """Without one, the outcome is whether the first choice was given."""
    paradigm: AnyParadigm | None = None
    x: str | None = None
    """The column to plot and fit against, instead of the paradigm's."""
    by: tuple[str, ...] = ()
    """The columns to split by, instead of the paradigm's."""

    @classmethod
    def of(cls, paradigm: AnyParadigm, task: Task) -> "Specification":
        return cls(task.kind, task.choices, task.has_right_answer, paradigm)

    def with_axes(self, x: str | None, by: Sequence[str]) -> "Specification":
        return replace(self, x=x, by=tuple(name for name in dict.fromkeys(by) if name != x))

    # The outcome

    @property
    def is_yes_no(self) -> bool:
        return self.kind == "yes/no"

    @property
    def has_right_choice(self) -> bool:
        return bool(self.choices) and self.has_right_answer

    @property
    def outcome_label(self) -> str:
        own = self.paradigm.outcome_label if self.paradigm else ""
        if not self.has_right_answer:
            return own or f"Proportion “{self.choices[0]}”"
        return own if own and not self.choices else "Proportion correct"

    def chance(self, stimuli: Columns) -> Floats | None:
        """A guesser's rate on each stimulus, if it is known."""
        if self.has_right_choice:
            return np.full(len(stimuli["stimulus"]), 1 / len(self.choices))
        return self.paradigm.chance(stimuli) if self.paradigm else None

    def has_task_of(self, other: "Specification") -> bool:
        """A table that does not tell its task may be of clicks, which have no choices either."""
        if (self.choices, self.has_right_answer) != (other.choices, other.has_right_answer):
            return False
        return not self.choices or self.kind == other.kind

    def say_task(self) -> str:
        return (
            f"{self.kind}: {', '.join(self.choices)}" if self.choices else self.kind or "no choices"
        )

    def say_misses(self) -> str:
        fate = "counts as wrong" if self.has_right_answer else "is left out of the rates"
        return f"A trial that timed out {fate}, and has no reaction time."

    # The axes

    @property
    def curves(self) -> tuple[Curve, ...]:
        defaults = self.paradigm.curves if self.paradigm else ()
        columns = [self.x] if self.x else [each.column for each in defaults]
        if not (self.x or self.by):
            return defaults
        return tuple(self._curve(column) for column in columns if column not in self.by)

    @property
    def threshold_curve(self) -> Curve | None:
        """That of the psychometric functions, which run from chance to nearly always right."""
        column = self.x or (self.paradigm.difficulty_column if self.paradigm else None)
        if not (column and self.has_right_answer) or column in self.by:
            return None
        return self._curve(column)

    def _curve(self, column: str) -> Curve:
        defaults = self.paradigm.curves if self.paradigm else ()
        own = next((each for each in defaults if each.column == column), Curve(column))
        return replace(own, split_by=self.by) if self.x or self.by else own

    @property
    def crossed(self) -> tuple[str, ...]:
        """The columns whose combinations are the design's cells."""
        return self.paradigm.condition_columns if self.paradigm else ()

    @property
    def fitted_model(self) -> FittedModel | None:
        return self.paradigm.fitted_model if self.paradigm else None

    def column(self, name: str) -> Column:
        described = self.paradigm.columns if self.paradigm else ()
        return next((each for each in described if each.name == name), Column(name, name, ""))


def stimulus_columns(
    names: Sequence[str], conditions: Sequence[Conditions]
) -> dict[str, NDArray[Any]]:
    """For `Trials.stimuli`. A stimulus may lack a condition that others have."""
    columns = dict.fromkeys(name for each in conditions for name in each)
    values = {name: as_column([each.get(name) for each in conditions]) for name in columns}
    return values | {"stimulus": np.array(names, dtype=np.str_)}


def identities(stimuli: Columns) -> list[tuple[str, int]]:
    """The name and the variant of each of `Trials.stimuli`. Repeated showings share both."""
    names = stimuli["stimulus"].tolist()
    variants = stimuli[VARIANT].astype(int).tolist() if VARIANT in stimuli else [1] * len(names)
    return list(zip(names, variants, strict=True))
