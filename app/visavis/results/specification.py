"""What to analyse in a trial table: outcome, x, by and chance. A paradigm only gives defaults."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.adaptive.search import Search
from visavis.analysis.sigmoids import SIGMOIDS, Family
from visavis.analysis.trials import as_column
from visavis.errors import Refused
from visavis_stimuli.array_types import Floats
from visavis_stimuli.fitted_model import Columns, FittedModel
from visavis_stimuli.paradigm import AnyParadigm, Column, Conditions, Curve, Task
from visavis_stimuli.stimulus import VARIANT
from visavis_stimuli.task import YES_NO, Kind

YES, NO = YES_NO.index("yes"), YES_NO.index("no")
CHANCE = "chance"
DIFFICULTY_COLUMN = "difficulty_column"
"""In an export of own images: the name of the condition that thresholds are fitted against."""
MAX_GUESS = 0.7
"""With the highest lapse rate, a function from there would have no room to rise."""


@dataclass(frozen=True)
class Fitting:
    """How the outcome is taken to depend on x."""

    family: Family = "logistic"
    log_x: bool | None = None
    """None leaves it to the spacing of the levels."""
    guess: float | None = None
    """The rate of a guesser, instead of the task's."""

    def __post_init__(self) -> None:
        if self.family not in SIGMOIDS:
            raise Refused(f"The family must be {' or '.join(SIGMOIDS)}, not {self.family!r}.")
        if self.guess is not None and not 0 <= self.guess < MAX_GUESS:
            raise Refused(
                f"Chance must be a rate from 0 to below {MAX_GUESS}, such as 0.5 for two choices."
            )

    @property
    def is_log(self) -> bool:
        """A Weibull function is one of log x."""
        return bool(self.log_x) or self.family == "weibull"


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
    added: tuple[str, ...] = ()
    """The columns that may add to the predictor, instead of `by` or the design's conditions."""
    fitting: Fitting = Fitting()
    own_curves: tuple[Curve, ...] = ()
    """The usual curves, if there is no paradigm."""
    has_all_conditions: bool = True
    """Whether those that the table lacks were constant. Other people's tables do not tell."""
    has_chance_column: bool = False
    """Whether the stimuli's column CHANCE holds a guesser's rate."""
    search: Search | None = None
    """The adaptive procedure that chose the subjects' trials, if one did."""

    @classmethod
    def of(cls, paradigm: AnyParadigm, task: Task) -> "Specification":
        return cls(task.kind, task.choices, task.has_right_answer, paradigm)

    def with_search(self, search: Search | None) -> "Specification":
        return replace(self, search=search).with_axes(self.x, self.by).with_fitting(self.fitting)

    def with_axes(self, x: str | None, by: Sequence[str]) -> "Specification":
        """An adaptive study is always fitted against its level, and split by its tracks."""
        if search := self.search:
            if x not in (None, search.column):
                raise Refused(
                    f"An adaptive study can be plotted only against {search.column}: that was "
                    f"chosen by the answers, so rates against {x} would mislead. Split by {x}."
                )
            x, by = search.column, (*search.track_columns, *by)
        return replace(self, x=x, by=tuple(name for name in dict.fromkeys(by) if name != x))

    def with_fitting(self, fitting: Fitting) -> "Specification":
        if self.search:
            fitting = replace(fitting, log_x=fitting.log_x or self.search.is_log)
        return replace(self, fitting=fitting)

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
        count = len(stimuli["stimulus"])
        if self.fitting.guess is not None and self.has_right_answer:
            return np.full(count, self.fitting.guess, np.float64)
        if self.has_chance_column and CHANCE in stimuli:
            return np.asarray(stimuli[CHANCE], np.float64)
        if self.has_right_choice:
            return np.full(count, 1 / len(self.choices))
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
    def _usual_curves(self) -> tuple[Curve, ...]:
        return self.paradigm.curves if self.paradigm else self.own_curves

    @property
    def curves(self) -> tuple[Curve, ...]:
        defaults = self._usual_curves
        columns = [self.x] if self.x else [each.column for each in defaults]
        if not (self.x or self.by):
            return defaults
        return tuple(self.curve(column) for column in columns if column not in self.by)

    def curve(self, column: str) -> Curve:
        own = next((each for each in self._usual_curves if each.column == column), Curve(column))
        return replace(own, split_by=self.by) if self.x or self.by else own

    @property
    def crossed(self) -> tuple[str, ...]:
        """The columns whose combinations are the design's cells."""
        if self.paradigm:
            return self.paradigm.condition_columns
        return tuple(each.column for each in self.own_curves if not each.bins)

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
