"""The settings of an adaptive procedure, with the defaults that follow from the design."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from visavis_stimuli.design import MAX_TRIALS, Design
from visavis_stimuli.fitted_model import Columns
from visavis_stimuli.stimulus import Stimulus

if TYPE_CHECKING:
    from visavis_stimuli.paradigm import AnyParadigm

USUAL_TRIALS = 60
MIN_TRIALS = 10
MAX_TRACKS = 20
POOL_PER_TRIAL = 1.5
"""With fewer stimuli than this for each trial, a procedure has too little to choose from."""


@dataclass(frozen=True)
class Adaptation:
    """See the design's fields of these names."""

    column: str
    method: str
    track_columns: tuple[str, ...]
    track_count: int
    track_trials: int
    easier: str
    scale: str
    catch_share: float
    interval: float
    down: int | None
    start: float | None
    steps: tuple[float, ...]

    @classmethod
    def of(cls, paradigm: "AnyParadigm", design: Design) -> "Adaptation":
        """Raises ValueError for what can be seen to fail before any stimulus is made."""
        task = paradigm.task(design)
        if not task.has_right_answer:
            raise ValueError("an adaptive procedure needs a task with right answers")
        if paradigm.has_fixed_blocks:
            raise ValueError(
                "an adaptive procedure mixes all test trials, so they cannot have blocks of their "
                "own. Rename the column block, and make tracks of it if you like"
            )
        column = _column(paradigm, design.adaptive_column or paradigm.difficulty_column or "")
        by = tuple(dict.fromkeys(_column(paradigm, name) for name in design.adaptive_tracks))
        if column in by:
            raise ValueError(f"{column} cannot be both the level and what tells tracks apart")
        count = math.prod(paradigm.level_count(design, name) for name in by)
        if not count:
            raise ValueError("tracks need conditions that the design plans, not ones that follow")
        if count > MAX_TRACKS:
            raise ValueError(f"that makes {count:,} tracks, and the limit is {MAX_TRACKS}")
        # Half of a yes/no task's trials have no target, and say nothing of the level.
        usual = USUAL_TRIALS * (2 if task.kind == "yes/no" else 1)
        return cls(
            column,
            design.adaptive_method,
            by,
            count,
            _track_trials(design, sum(paradigm.block_sizes(design)), count, usual),
            design.adaptive_easier,
            design.adaptive_scale,
            design.adaptive_catch_share,
            design.adaptive_interval,
            design.staircase_down,
            design.staircase_start,
            tuple(design.staircase_steps),
        )

    @property
    def trials(self) -> int:
        """The most test trials in a session."""
        return self.track_count * self.track_trials

    def signs(self, paradigm: "AnyParadigm", stimuli: Columns) -> tuple[int, ...]:
        """1 if higher levels are easier, -1 if lower ones are, and both if that is not known.

        Unless the design says, the paradigm's easiest of these stimuli may tell.
        """
        if self.easier != "automatic":
            return (1,) if self.easier == "higher" else (-1,)
        easiest = paradigm.easiest(stimuli)
        if easiest is not None and easiest.any():
            ranks = np.unique(stimuli[self.column], return_inverse=True)[1]
            lead = ranks[easiest].mean() - ranks.mean()
            if abs(lead) > 3 * ranks.std() / math.sqrt(easiest.sum()):
                return (1,) if lead > 0 else (-1,)
        return 1, -1

    def simulated_skills(
        self, paradigm: "AnyParadigm", stimuli: Sequence[Stimulus[Any]], rng: np.random.Generator
    ) -> list[float]:
        """The chance of knowing each answer, given a threshold near the middle level."""
        placed = [
            each.conditions for each in stimuli if each.conditions.get(self.column) is not None
        ]
        columns = {name: np.array([each.get(name) for each in placed]) for name in placed[0]}
        levels = np.unique(columns[self.column])[:: self.signs(paradigm, columns)[0]]
        logits = (np.linspace(0, 1, len(levels)) - rng.normal(0.5, 0.08)) / 0.1
        skills = dict(zip(levels.tolist(), (0.98 / (1 + np.exp(-logits))).tolist(), strict=True))
        return [skills.get(each.conditions.get(self.column), 0) for each in stimuli]


def _column(paradigm: "AnyParadigm", name: str) -> str:
    names = [each.name for each in paradigm.columns]
    for each in names:
        if each.casefold() == name.strip().casefold():
            return each
    problem = f"there is no condition named {name!r}" if name else "adaptive_column is needed"
    raise ValueError(
        f"{problem} for the adaptive procedure. There are: {', '.join(names) or 'none'}"
    )


def _track_trials(design: Design, pool_size: int, track_count: int, usual: int) -> int:
    own_size = pool_size // track_count
    trials = design.adaptive_trials or max(min(usual, own_size // 2), MIN_TRIALS)
    if own_size < (needed := math.ceil(POOL_PER_TRIAL * trials)):
        each = " for each track" * (track_count > 1)
        raise ValueError(
            f"the pool is too thin: it has {own_size} test stimuli{each}, and {trials} adaptive "
            f"trials need at least {needed} to choose from. Add stimuli or repeats"
            + ", or ask for fewer trials"
            * (trials > MIN_TRIALS)
        )
    if trials * track_count > MAX_TRIALS:
        raise ValueError(f"a session can have {MAX_TRIALS:,} test trials in all")
    return trials
