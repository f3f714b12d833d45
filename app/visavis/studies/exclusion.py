"""What a session can be flagged for, and a study's rules for excluding it."""

from enum import StrEnum
from typing import ClassVar

from pydantic import Field

from visavis.analysis.attention import ABOVE_CHANCE_P, FAST_MS, SLIP_MS
from visavis.validation import Checked
from visavis_stimuli.design import FEEDBACK
from visavis_stimuli.placing import QUALITY, Place, Placing
from visavis_stimuli.task import Task

TOO_FAST = f"under {FAST_MS} ms from the picture's onset, or {SLIP_MS} ms from when answers counted"


class Flag(StrEnum):
    IMPOSSIBLE_TIME = "impossible time"
    AT_CHANCE = "at chance"
    ONE_ANSWER = "one answer"
    HIDDEN = "hidden"
    TOO_FAST = "too fast"


FLAG_MEANINGS = {
    Flag.IMPOSSIBLE_TIME: "The trials claim more time than had passed on the server.",
    Flag.AT_CHANCE: "No better than guessing, on the easiest trials and overall.",
    Flag.ONE_ANSWER: "One choice or one spot, whatever was shown, for much or all of the session.",
    Flag.HIDDEN: "The page was hidden during over a third of the test trials.",
    Flag.TOO_FAST: f"Over a third of the answers came {TOO_FAST}.",
}


class Exclusion(Checked):
    """Applied once, as a subject's last answer is stored. The names are stored with sessions."""

    placing: ClassVar[Placing] = {
        **dict.fromkeys(("impossible_time", "one_answer"), Place(QUALITY)),
        **dict.fromkeys(("hidden_over_percent", "fast_over_percent"), Place(QUALITY)),
        # The form offers feedback only where answers can be right.
        **dict.fromkeys(
            ("at_chance", "easiest_under_percent"),
            Place(QUALITY, when=("design.feedback", *FEEDBACK)),
        ),
    }

    impossible_time: bool = Field(
        False,
        title="Exclude impossible times",
        description="The trials claim more time than passed on the server, as a script's do.",
    )
    at_chance: bool = Field(
        False,
        title="Exclude those at chance",
        description="No better than guessing, even on the easiest trials.",
    )
    one_answer: bool = Field(
        False,
        title="Exclude those who repeat one answer",
        description="One choice, or one spot, whatever is shown.",
    )
    easiest_under_percent: int | None = Field(
        None,
        ge=1,
        le=100,
        title="Exclude under this % right on the easiest trials",
        description="As in the column of that name on the Subjects page. Empty is no rule.",
    )
    hidden_over_percent: int | None = Field(
        None,
        ge=0,
        le=99,
        title="Exclude over this % of trials hidden",
        description="Trials during which they were in another tab. Empty is no rule.",
    )
    fast_over_percent: int | None = Field(
        None,
        ge=0,
        le=99,
        title="Exclude over this % of answers too fast",
        description=f"Those {TOO_FAST}. Empty is no rule.",
    )

    def in_words(self, task: Task) -> dict[str, str]:
        """The rules that are set, by name. Each ends "A subject is excluded for …"."""
        repeated = "clicking one spot" if not task.choices else "giving one answer"
        words = {
            "impossible_time": "claiming more time than had passed on the server",
            "at_chance": "doing no better than chance, both on the easiest trials and overall "
            f"(one-sided binomial tests, p ≥ {ABOVE_CHANCE_P}), while scoring less than halfway "
            "from chance to perfect on the easiest, and significantly less on those or overall (if "
            "either end of the levels may be the easy one, more than halfway there counts only at "
            "p < 0.05, or if it holds on that third of the trials)",
            "one_answer": f"{repeated} whatever was shown",
            "easiest_under_percent": f"getting under {self.easiest_under_percent}% of the easiest "
            "trials right",
            "hidden_over_percent": f"hiding the page during over {self.hidden_over_percent}% of "
            "the test trials",
            "fast_over_percent": f"answering over {self.fast_over_percent}% of the test trials too "
            f"fast ({TOO_FAST})",
        }
        return {name: words[name] for name, rule in self if rule is not None and rule is not False}

    def describe(self, task: Task) -> str:
        """As a sentence for before the study."""
        if rules := self.in_words(task):
            return f"A subject who finishes is excluded for any of: {'; '.join(rules.values())}."
        return "No subject is excluded by a rule."

    @property
    def needs_right_answers(self) -> bool:
        return self.at_chance or self.easiest_under_percent is not None
