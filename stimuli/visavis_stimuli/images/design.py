"""The parameters of a study of own images, and what it knows of its table."""

import math
import unicodedata
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from visavis_stimuli import task as tasks
from visavis_stimuli.design import MAX_TRIALS, TrainingTrials
from visavis_stimuli.materials import Contents, TableDesign
from visavis_stimuli.model_replies import choice_named
from visavis_stimuli.placing import ORDER, STIMULI, TIMING, Place, Placing
from visavis_stimuli.task import Kind, Task, Timing

MAX_SEQUENCES = 1000
MAX_TRIALS_IN_ALL = 400_000
MAX_LEVELS = 20
"""A condition with more values than this is not a factor of the design."""
MAX_FRAME_PX = 4096
MAX_DURATION_MS = 60_000
MAX_LABEL_LENGTH = 100
DURATION_COLUMNS = ("fixation_ms", "image_ms", "mask_ms")
EVERYONE = ""
"""The level of a row whose cell is empty. Between subjects, every group sees it."""

Label = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=MAX_LABEL_LENGTH, pattern=r"^[^\x00-\x1f]*$"
    ),
    AfterValidator(lambda label: unicodedata.normalize("NFC", label)),  # As the table's are.
]


class Condition(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    is_numeric: bool
    level_count: int
    """Among the test rows."""
    test_rows: dict[str, list[int]]
    """For each level, how many each block has. Empty beyond MAX_LEVELS."""


class TableContents(Contents):
    picture_count: int = Field(ge=1, le=len(tasks.PICTURE_NAMES))
    """In each row."""
    file_count: int
    answers: list[str]
    has_regions: bool
    masked_rows: int
    has_variants: bool
    has_blocks: bool
    training_rows: int
    test_rows: list[Annotated[int, Field(ge=1)]] = Field(min_length=1)
    """In each of the table's blocks."""
    conditions: list[Condition]
    largest_px: tuple[int, int]
    """The greatest width and the greatest height."""
    largest_shares: tuple[float, float]
    """The same, with each image's longer side taken as 1."""
    is_one_size: bool


def _duration(default: int, title: str, description: str) -> int:
    return Field(default, ge=0, le=MAX_DURATION_MS, title=title, description=description)


class ImagesDesign(TableDesign):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    placing: ClassVar[Placing] = {
        "choices": Place(when=("task", "labels")),
        **dict.fromkeys(("gap_ms", "fixation_ms", "mask_ms"), Place(TIMING)),
        "between_ms": Place(TIMING, when=("task", "intervals")),
        **dict.fromkeys(("sample", "between"), Place(ORDER)),
        "scaling": Place(STIMULI, unless=("size_px", "0")),
        "background_grey": Place(STIMULI),
    }

    contents: TableContents | None = None
    sequences: int = Field(
        1,
        ge=1,
        le=MAX_SEQUENCES,
        title="Sequences",
        description="Raised to the fewest that cover every stimulus and every group.",
    )
    blocks: int = Field(
        1, ge=1, le=20, title="Blocks", description="A block column in the table overrules this."
    )
    training_runs: list[TrainingTrials] = Field(
        [], max_length=5, title="Training runs", description="The number of trials in each."
    )
    order: Literal["shuffled", "fixed", "table", "adaptive"] = Field(  # type: ignore[assignment]
        "shuffled",
        title="Order",
        description="Each subject's own, one for all on a sequence, that of the table's rows, or "
        "chosen by the subject's answers to find a threshold.",
    )
    task: Kind = Field(
        "labels", title="Task", description="Intervals and places need a column image2."
    )
    choices: list[Label] = Field(
        [],
        max_length=tasks.MAX_CHOICES,
        title="Labels",
        description="In the order of their buttons. By default, the table's answers.",
    )
    gap_ms: int = _duration(500, "Gap (ms)", "The background alone, before each trial.")
    fixation_ms: int = _duration(0, "Fixation (ms)", "0 is none.")
    image_ms: int = _duration(0, "Presentation (ms)", "0 keeps the image up until the answer.")
    mask_ms: int = _duration(0, "Mask (ms)", "The table's mask, or else 1/f noise. 0 is none.")
    between_ms: int = _duration(500, "Between intervals (ms)", "Only for two intervals.")
    repeats: int = Field(
        1, ge=1, le=100, title="Repeats", description="How often a subject sees each test row."
    )
    sample: int = Field(
        0,
        ge=0,
        le=MAX_TRIALS,
        title="Test rows for each subject",
        description="From each block of the table. All rows get equal coverage. 0 is all of them.",
    )
    between: str = Field(
        "",
        title="Between subjects",
        description="A condition of which each subject sees one level. Empty is none.",
    )
    size_px: int = Field(
        0,
        ge=0,
        le=2048,
        title="Size (CSS pixels)",
        description="Of the longer side. 0 shows images pixel for pixel on the device.",
    )
    scaling: Literal["each to the size", "all by one factor"] = Field(
        "each to the size",
        title="Scaling",
        description="With one factor the largest image has the size, and small ones stay small.",
    )
    background_grey: int = Field(
        128, ge=0, le=255, title="Background", description="From 0 for black to 255 for white."
    )
    difficulty: str = Field(
        "",
        title="Threshold on",
        description="A numeric condition to fit psychometric functions against. Empty is none.",
    )

    @property
    def known(self) -> TableContents:
        if self.contents is None:
            raise ValueError(
                "this study needs its table and images. Put the study file in a zip with them, "
                "or give it to the command: visavis study add"
            )
        return self.contents

    def condition(self, name: str) -> Condition:
        for each in self.known.conditions:
            if each.name.casefold() == name.casefold():
                return each
        names = ", ".join(each.name for each in self.known.conditions) or "none"
        raise ValueError(f"the table has no condition named {name!r}. It has: {names}")

    @property
    def timing(self) -> Timing:
        """A column of the table takes the place of the field of its name."""
        in_table = {each.name for each in self.known.conditions}
        fixation, image, mask = (
            name if name in in_table else getattr(self, name) for name in DURATION_COLUMNS
        )
        return Timing(self.gap_ms, fixation, image, mask, self.between_ms)

    @property
    def groups(self) -> list[str]:
        if not self.between:
            return [EVERYONE]
        condition = self.condition(self.between)
        if not 2 <= condition.level_count <= MAX_LEVELS:
            raise ValueError(
                f"a condition between subjects needs 2 to {MAX_LEVELS} levels, and "
                f"{condition.name} has {condition.level_count}"
            )
        return [level for level in condition.test_rows if level != EVERYONE]

    def row_counts(self, group: str) -> list[int]:
        """How many test rows a group has in each of the table's blocks."""
        if not self.between:
            return self.known.test_rows
        rows = self.condition(self.between).test_rows
        shared = rows.get(EVERYONE, [0] * len(rows[group]))
        return [own + more for own, more in zip(rows[group], shared, strict=True)]

    def sample_sizes(self, group: str) -> list[int]:
        return [min(size, self.sample or size) for size in self.row_counts(group)]

    @property
    def test_trials(self) -> int:
        return self.repeats * sum(self.sample_sizes(self.groups[0]))

    @property
    def frame_px(self) -> tuple[int, int]:
        """Every picture is this large, with its image in the middle."""
        width, height = self.known.largest_px
        if not self.size_px:
            return width, height
        shares = width / max(width, height), height / max(width, height)
        if self.scaling == "each to the size":
            shares = self.known.largest_shares
        return max(1, round(shares[0] * self.size_px)), max(1, round(shares[1] * self.size_px))

    def scale_of(self, width: int, height: int) -> float:
        """Pixels of the frame for each of an image's own."""
        longest = max(
            (width, height) if self.scaling == "each to the size" else self.known.largest_px
        )
        return self.size_px / longest if self.size_px else 1

    def make_task(self) -> Task:
        known, timing = self.known, self.timing
        if self.task == "intervals" and known.picture_count != 2:
            raise ValueError("two intervals need the columns image and image2, and no image3")
        if (self.task in ("intervals", "places")) != (known.picture_count > 1):
            has = "several images" if known.picture_count > 1 else "one image"
            raise ValueError(f"the task {self.task} does not suit a table with {has} in each row")
        if self.task == "click":
            if not known.has_regions:
                raise ValueError(
                    "a click needs its target in the table: target_x and target_y, with "
                    "target_radius or with target_width and target_height"
                )
            return tasks.click(timing)
        if self.task == "labels":
            if not (self.choices or known.answers):
                raise ValueError(
                    "nothing says what subjects choose from. Put the images in one sub-folder for "
                    "each category, or add a table with the columns image and answer. If no answer "
                    "is right, list the labels as choices in a study file"
                )
            task = tasks.labels(self.choices or known.answers, timing)
        elif self.task == "places":
            task = tasks.places(known.picture_count, timing)
        else:
            task = (tasks.yes_no if self.task == "yes/no" else tasks.two_intervals)(timing)
        for answer in known.answers:
            if choice_meant(answer, self.task, task.choices) is None:
                raise ValueError(f"the table's answer {not_a_choice(answer, task.choices)}")
        return replace(task, has_right_answer=bool(known.answers))

    @model_validator(mode="after")
    def _suits_the_table(self) -> Self:
        if self.contents is None:
            return self
        self.make_task()
        if self.difficulty and not self.condition(self.difficulty).is_numeric:
            raise ValueError(f"a threshold needs numbers, and {self.difficulty} has text")
        if self.size_px in range(1, 16):
            raise ValueError("size_px must be 0, or 16 or more")
        if max(self.frame_px) > MAX_FRAME_PX:
            raise ValueError(
                f"pixel for pixel, an image may be {MAX_FRAME_PX} pixels long, and one has "
                f"{max(self.frame_px)}. Give a size_px"
            )
        self._check_groups_match()
        if self.test_trials > MAX_TRIALS:
            raise ValueError(
                f"a subject would get {self.test_trials:,} test trials, and the limit is "
                f"{MAX_TRIALS:,}. Choose fewer repeats, or a sample of the rows"
            )
        if self.contents.has_blocks:
            self.__dict__["blocks"] = len(self.contents.test_rows)
        self.__dict__["sequences"] = self._covering_sequences()
        return self

    def _check_groups_match(self) -> None:
        first, *others = self.groups
        for other in others:
            if self.sample_sizes(other) != self.sample_sizes(first):
                one, two = ("+".join(map(str, self.row_counts(each))) for each in (first, other))
                raise ValueError(
                    f"every group needs as many test rows in each block, but {first} has {one} "
                    f"and {other} has {two}. Even them out, or take a sample"
                )

    def _covering_sequences(self) -> int:
        groups = self.groups
        needed = max(
            math.ceil(rows / taken)
            for group in groups
            for rows, taken in zip(self.row_counts(group), self.sample_sizes(group), strict=True)
        )
        sequences = len(groups) * max(needed, math.ceil(self.sequences / len(groups)))
        if sequences > MAX_SEQUENCES:
            raise ValueError(
                f"covering every row would take {sequences:,} sequences, and the limit is "
                f"{MAX_SEQUENCES:,}. Take a larger sample"
            )
        if sequences * self.test_trials > MAX_TRIALS_IN_ALL:
            raise ValueError(
                f"{sequences:,} sequences of {self.test_trials:,} trials are more than the limit "
                f"of {MAX_TRIALS_IN_ALL:,} trials in all"
            )
        return sequences


def choice_meant(answer: str, task: Kind, choices: tuple[str, ...]) -> str | None:
    """As a model may name it, or an interval or a place by its number."""
    numbers = [str(number) for number in range(1, len(choices) + 1)]
    if task in ("intervals", "places") and (number := choice_named(answer, numbers)):
        return choices[int(number) - 1]
    return choice_named(answer, choices)


def not_a_choice(answer: str, choices: tuple[str, ...]) -> str:
    return f"{answer[:MAX_LABEL_LENGTH]!r} is not one of the choices: {', '.join(choices)}"
