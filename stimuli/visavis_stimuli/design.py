"""The parameters that every study has. A paradigm adds its own."""

import math
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from visavis_stimuli.placing import ADAPTIVE, ANSWERS, ORDER, QUALITY, TIMING, Place, Placing
from visavis_stimuli.selection import Selection
from visavis_stimuli.task import Feedback

MAX_TRIALS = 2000
MAX_TRAINING_RUN = 50
FEEDBACK = {
    "after training runs": Feedback("run", in_test_too=False),
    "after training trials": Feedback("trial", in_test_too=False),
    "after every run": Feedback("run", in_test_too=True),
    "after every trial": Feedback("trial", in_test_too=True),
    "none": None,
}
_ADAPTIVE_MAIN = ("adaptive_column", "adaptive_method", "adaptive_trials")
_ADAPTIVE_OPTIONS = tuple(
    f"adaptive_{name}" for name in ("interval", "tracks", "easier", "scale", "catch_share")
)
_STAIRCASE = ("staircase_down", "staircase_start", "staircase_steps")
TrainingTrials = Annotated[int, Field(ge=1, le=MAX_TRAINING_RUN)]
ColumnName = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f]*$")]


class Design(BaseModel):
    """A study's parameters. The study form and the TOML file are made from these fields.

    A field is an int, float, bool, Literal of strings, or a list of one of those, with a title,
    a description and bounds. A design that cannot be built raises ValueError with cause and limit.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    placing: ClassVar[Placing] = {
        **dict.fromkeys(("sequences", "feedback"), Place(ORDER)),
        **dict.fromkeys(_ADAPTIVE_MAIN, Place(when=("order", "adaptive"))),
        **dict.fromkeys(_ADAPTIVE_OPTIONS, Place(ADAPTIVE, when=("order", "adaptive"))),
        **dict.fromkeys(_STAIRCASE, Place(ADAPTIVE, when=("adaptive_method", "staircase"))),
        **dict.fromkeys(("deadline_ms", "confidence_levels"), Place(ANSWERS)),
        "answer_during": Place(TIMING),
        "training_criterion_percent": Place(QUALITY),
        "training_repeats": Place(QUALITY, unless=("training_criterion_percent", "0")),
    }

    sequences: int = Field(
        1, ge=1, le=20, title="Sequences", description="Everyone on one sees the same images."
    )
    blocks: int = Field(3, ge=1, le=20, title="Blocks", description="With a pause between them.")
    training_runs: list[TrainingTrials] = Field(
        [5, 10], max_length=5, title="Training runs", description="The number of trials in each."
    )
    training_criterion_percent: int = Field(
        0,
        ge=0,
        le=100,
        title="Training criterion (% right)",
        description="Needed in the last training run, to go on to the test. 0 is none.",
    )
    training_repeats: int = Field(
        2,
        ge=0,
        le=5,
        title="Further tries at that run",
        description="Whoever has still not reached the criterion after these is screened out.",
    )
    order: Literal["fixed", "shuffled", "adaptive"] = Field(
        "fixed",
        title="Order",
        description="Of the test trials: the same for all on a sequence, each subject's own, or "
        "chosen by their answers to find a threshold, as in a staircase.",
    )
    adaptive_column: ColumnName = Field(
        "",
        title="Adapt this condition",
        description="The numeric one to find a threshold in. Left empty, the paradigm's own.",
    )
    adaptive_method: Literal["psi-marginal", "staircase"] = Field(
        "psi-marginal",
        title="Adaptive method",
        description="The level that tells most of the threshold, or n-down-1-up steps.",
    )
    adaptive_trials: int | None = Field(
        None,
        ge=10,
        le=1000,
        title="Test trials in each track",
        description="A track finds one threshold. Catch trials are included. Left empty, 60 "
        "(yes/no: 120), or half of a small pool.",
    )
    adaptive_interval: float = Field(
        0,
        ge=0,
        title="Stop early at this interval",
        description="The width of the threshold's 95% interval, in the condition's units (log₁₀ "
        "units on a log scale). 0 never stops early.",
    )
    adaptive_tracks: list[ColumnName] = Field(
        [],
        max_length=4,
        title="A track for each",
        description="Conditions whose levels each get a threshold, interleaved at random.",
    )
    adaptive_easier: Literal["automatic", "higher", "lower"] = Field(
        "automatic",
        title="Easier levels",
        description="If the paradigm does not know, psi-marginal spends a few trials finding out.",
    )
    adaptive_scale: Literal["automatic", "linear", "log"] = Field(
        "automatic",
        title="Scale of the levels",
        description="Automatic takes the one on which the pool's levels are evenly spaced.",
    )
    adaptive_catch_share: float = Field(
        0.05,
        ge=0,
        le=0.3,
        title="Share of catch trials",
        description="The easiest stimuli, at random places. 0.05 is one trial in 20.",
    )
    staircase_down: int | None = Field(
        None,
        ge=1,
        le=6,
        title="Right answers before a step down",
        description="Left empty, 2 among up to four alternatives, and otherwise 1.",
    )
    staircase_start: float | None = Field(
        None,
        title="First level",
        description="A value of the condition. Left empty, a fifth of the way from the easy end.",
    )
    staircase_steps: list[Annotated[float, Field(gt=0, le=1e12)]] = Field(
        [],
        max_length=10,
        title="Step sizes",
        description="At first, and after each reversal; in log₁₀ units on a log scale. Left empty, "
        "1/5, 1/10 and 1/20 of the pool's range.",
    )
    feedback: Literal[
        "after training runs",
        "after training trials",
        "after every run",
        "after every trial",
        "none",
    ] = Field("after training runs", title="Feedback", description="It waits for the server.")
    answer_during: bool = Field(
        False,
        title="Answers count during a timed picture",
        description="Otherwise they count once it and any mask are gone.",
    )
    deadline_ms: int = Field(
        0,
        ge=0,
        le=600_000,
        title="Deadline (ms)",
        description="From when answers count. A later trial is stored as a miss. 0 is none.",
    )
    confidence_levels: int = Field(
        0,
        ge=0,
        le=9,
        title="Confidence levels",
        description="A rating from 1 to this follows each answer. 0 is none.",
    )
    selection: Selection | None = None

    @property
    def pool_design(self) -> Self:
        """The design that made the test stimuli: this one, unless they were selected."""
        return self.model_validate(self.selection.pool_design) if self.selection else self

    @property
    def all_training_runs(self) -> list[int]:
        """With the repeats of the last one, which a subject skips on reaching the criterion."""
        repeats = self.training_repeats if self.training_criterion_percent else 0
        return self.training_runs + self.training_runs[-1:] * repeats

    @property
    def training_trials(self) -> int:
        """The places in a session before its first test trial."""
        return sum(self.all_training_runs)

    @property
    def training_answers_needed(self) -> int:
        """Right answers in one attempt at the last training run. 0 with no criterion."""
        return math.ceil(self.training_criterion_percent * sum(self.training_runs[-1:]) / 100)

    @field_validator("confidence_levels")
    @classmethod
    def _is_a_scale(cls, levels: int) -> int:
        if levels == 1:
            raise ValueError("must be 0, or from 2 to 9")
        return levels

    @model_validator(mode="after")
    def _keeps_to_its_pool(self) -> Self:
        if not self.selection:
            return self
        if self.selection.pool_design.get("selection"):
            raise ValueError("Stimuli cannot be selected from a study of selected stimuli.")
        pool, fields = self.pool_design, type(self).model_fields
        if "adaptive" in (self.order, pool.order):
            raise ValueError("Selected stimuli cannot be in, or come from, an adaptive study.")
        for name in fields.keys() - Design.model_fields.keys():
            if getattr(self, name) != getattr(pool, name):
                raise ValueError(
                    f"The stimuli were selected from {self.selection.pool}, so "
                    f"“{fields[name].title or name}” must stay as it is there. To change it, make "
                    "a new pool and select again."
                )
        return self
