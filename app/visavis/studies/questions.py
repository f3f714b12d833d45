"""The experimenter's own questions, asked before or after the trials."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    StringConstraints,
    ValidationError,
    model_validator,
)

from visavis.errors import Refused
from visavis.validation import Checked, Text, describe, shaped

COLUMN_PREFIX = "q_"
"""No export column of our own has it, so none that we add can ever clash with a question."""
# With these three, the longest answers still fit one request.
MAX_QUESTIONS = 50
MAX_TEXT_QUESTIONS = 10
MAX_ANSWER_LENGTH = 2000
MAX_SCALE_POINTS = 11
MAX_NUMBER = 1e15  # A spreadsheet keeps 15 digits.
USUAL_SCALE = (1, 5)


def _whole_if_it_is(number: float) -> int | float:
    return int(number) if number % 1 == 0 else number


When = Literal["before", "after"]
QuestionReply = str | int | float | None
Label = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Limit = Annotated[float, Field(ge=-MAX_NUMBER, le=MAX_NUMBER), PlainSerializer(_whole_if_it_is)]
_FIELDS_OF_KIND = {
    "choice": {"options"},
    "scale": {"min", "max", "ends"},
    "number": {"min", "max"},
    "text": set(),
}


class Question(Checked):
    name: Annotated[
        str,
        shaped(
            r"[a-z][a-z0-9_]{0,39}",
            "needs a letter, then up to 39 letters, digits and _, in lower case, like hours_slept",
        ),
    ]
    text: Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
    kind: Literal["choice", "scale", "number", "text"]
    when: When = "before"
    required: bool = False
    options: list[Label] | None = Field(None, min_length=2, max_length=50)
    min: Limit | None = None
    max: Limit | None = None
    ends: list[Label] | None = Field(None, min_length=2, max_length=2)
    """The words at a scale's lowest and highest points."""

    @model_validator(mode="before")
    @classmethod
    def _has_the_usual_scale(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("kind") == "scale":
            return dict(zip(("min", "max"), USUAL_SCALE, strict=True)) | values
        return values

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        for name in ("options", "min", "max", "ends"):
            if getattr(self, name) is not None and name not in _FIELDS_OF_KIND[self.kind]:
                raise ValueError(f"a {self.kind} question has no {name}")
        if self.kind == "choice" and len(set(self.options or ())) != len(self.options or [""]):
            raise ValueError("a choice needs two or more options that all differ")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError("max must be more than min")
        if self.kind == "scale" and not 2 <= len(self._points) <= MAX_SCALE_POINTS:
            raise ValueError(f"a scale has 2 to {MAX_SCALE_POINTS} points, all whole numbers")
        return self

    @property
    def _points(self) -> range:
        if self.min is None or self.max is None or self.min % 1 or self.max % 1:
            return range(0)
        return range(int(self.min), int(self.max) + 1)

    @property
    def column(self) -> str:
        return COLUMN_PREFIX + self.name

    @property
    def meaning(self) -> str:
        """For the data dictionary."""
        limits = {"from": self.min, "up to": self.max}
        span = " ".join(
            f"{word} {limit:.15g}" for word, limit in limits.items() if limit is not None
        )
        ends = " ({} to {})".format(*self.ends) if self.ends else ""
        answer = {
            "choice": f"One of: {' | '.join(self.options or ())}",
            "scale": f"A scale {span}{ends}",
            "number": f"A number {span}".strip(),
            "text": "In the subject's words",
        }[self.kind]
        return f"Asked {self.when} the trials: “{self.text}” {answer}."

    def read(self, given: QuestionReply) -> QuestionReply:
        """The answer to store. A browser gives a choice by its place, from 0."""
        if isinstance(given, str):
            given = given.strip() or None
        if given is None and not self.required:
            return None
        if self.kind == "text" and isinstance(given, str) and len(given) <= MAX_ANSWER_LENGTH:
            return given
        if self.options and isinstance(given, int) and 0 <= given < len(self.options):
            return self.options[given]
        if self.kind == "scale" and isinstance(given, int) and given in self._points:
            return given
        if self.kind == "number" and isinstance(given, int | float):
            least = -MAX_NUMBER if self.min is None else self.min
            most = MAX_NUMBER if self.max is None else self.max
            if least <= given <= most:
                return given
        raise Refused(f"The answer to {self.name} is missing, or does not fit the question.")


def _each_checked(given: Any) -> Any:
    """A fault is told with its question's number."""
    if not isinstance(given, list):
        raise ValueError("must be a list: begin each question with [[questions]]")
    if len(given) > MAX_QUESTIONS:
        raise ValueError(f"a study can have at most {MAX_QUESTIONS}")
    questions = []
    for number, each in enumerate(given, 1):
        try:
            questions.append(Question.model_validate(each))
        except ValidationError as error:
            raise ValueError(f"number {number}: {describe(error)}") from None
    _check_together(questions)
    return questions


def _check_together(questions: Sequence[Question]) -> None:
    for name, count in Counter(each.name for each in questions).items():
        if count > 1:
            raise ValueError(f"{count} are named {name}, and each needs a column of its own")
    if sum(each.kind == "text" for each in questions) > MAX_TEXT_QUESTIONS:
        raise ValueError(f"at most {MAX_TEXT_QUESTIONS} can be of the kind text")


Questions = Annotated[list[Question], BeforeValidator(_each_checked)]
