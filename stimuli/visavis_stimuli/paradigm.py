"""What a paradigm provides: stimuli and a task. All else has a default that works."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Generic, Literal, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.adaptation import Adaptation
from visavis_stimuli.design import MAX_TRIALS, Design
from visavis_stimuli.fitted_model import Columns, FittedModel
from visavis_stimuli.observer import MODEL, Observer, Reply, View
from visavis_stimuli.placing import Place
from visavis_stimuli.rival import Rival
from visavis_stimuli.stimulus import Answer, Column, Conditions, GeometryT, Layer, Picture, Stimulus
from visavis_stimuli.task import Task, Timing, click, labels, places, two_intervals, yes_no

# A paradigm needs to import this module alone.
__all__ = [
    "MAX_TRIALS", "MODEL", "Answer", "AnyParadigm", "Check", "Column", "Conditions", "Curve",
    "Design", "Files", "GeometryT", "Illustration", "Layer", "Observer", "Paradigm", "Picture",
    "Place", "Preset", "Published", "PublishedCurve", "Reply", "Rival", "Stimulus", "Task",
    "Timing", "View", "click", "labels", "places", "two_intervals", "yes_no",
]  # fmt: skip

DesignT = TypeVar("DesignT", bound=Design)
_SIMULATED_SKILL = 0.6
_SIMULATED_FALSE_ALARMS = 0.15
Files = Callable[[str], bytes]
"""From the hash of a study's stored file to its content."""


def no_files(file_hash: str) -> bytes:
    raise LookupError("A study's files are reached through its lab, not through its definition.")


def even_sizes(count: int, parts: int) -> list[int]:
    return [len(each) for each in np.array_split(np.arange(count), parts) if len(each)]


@dataclass(frozen=True)
class Curve:
    """Outcome and reaction time are plotted against this column, if it varies."""

    column: str
    bins: int = 0
    """Group a continuous column into this many bins of equal trial count."""
    split_by: tuple[str, ...] = ()
    """One panel for each combination of these columns."""


@dataclass(frozen=True)
class PublishedCurve:
    label: str
    column: str
    rates: tuple[tuple[float, float], ...]
    """Each level of the column, with the rate there."""


@dataclass(frozen=True)
class Published:
    """What the source reports for a design."""

    subjects: int | None = None
    rate: float | None = None
    mean_rt_s: float | None = None
    curves: tuple[PublishedCurve, ...] = ()


@dataclass(frozen=True)
class Preset(Generic[DesignT]):
    name: str
    title: str
    design: DesignT
    built_in: Literal["at start", "in background", "no"] = "no"
    published: Published | None = None


@dataclass(frozen=True)
class Illustration:
    image: Picture
    caption_key: str
    """A key of the paradigm's texts."""
    marks: Layer | None = None


@dataclass(frozen=True)
class Check:
    """A measurement on a sequence that tells the experimenter whether the design is sound."""

    label: str
    value: str
    explanation: str
    is_warning: bool = False


@dataclass(frozen=True, kw_only=True)
class Paradigm(ABC, Generic[DesignT, GeometryT]):
    """One kind of experiment. Its folder's `paradigm.py` holds an instance named PARADIGM."""

    name: str
    title: str = ""
    source: str = ""
    version: int = 1
    """Raise it when stored geometry would be drawn or scored differently. Studies made with
    another version then stop taking subjects, and stay exportable."""
    design_type: type[DesignT] = cast(Any, Design)  # noqa: RUF009
    presets: tuple[Preset[DesignT], ...] = ()
    """By default, one with the paradigm's name and the design's defaults."""
    image_px: int = 512
    """The side of the native picture, unless `picture_px` says otherwise."""
    is_scalable: bool = True
    """If not, every screen gets the native picture, pixel for pixel."""
    keeps_drawings: bool = True
    """Whether native pictures are stored. Those made from stored files need not be."""
    has_fixed_blocks: bool = False
    """Whether a trial stays in its block when a subject's order is shuffled."""
    background_grey: int = 128
    outcome_label: str = ""
    """What the mean outcome of a click, or of a choice with no right answer, is called."""
    columns: tuple[Column, ...] = ()
    """Every condition that a stimulus may have. By default, those of the first."""
    condition_columns: tuple[str, ...] = ()
    """Those that a design crosses; the exact agreement test shuffles within them. By default,
    those of `test_conditions`."""
    curves: tuple[Curve, ...] = ()
    """By default, one for each of `condition_columns`."""
    texts: Mapping[str, str] = field(default_factory=dict)
    """Plain text that subjects see, with blank lines between paragraphs: `instructions`, captions
    and, for choices, `question` and `choice_<name>`."""
    difficulty_column: str | None = None
    """The x axis of the psychometric function. By default, the only condition that varies."""
    prefers_sole_condition: bool = False
    """Whether that condition also goes before `difficulty_column`."""
    fitted_model: FittedModel | None = None
    rivals: tuple[type[Rival], ...] = ()
    """Built-in models that a study has only if it asks for them."""

    @abstractmethod
    def test_conditions(self, design: DesignT) -> list[Conditions]:
        """One entry for each test trial of a sequence, in any order."""

    @abstractmethod
    def make_stimulus(
        self, design: DesignT, conditions: Conditions, rng: np.random.Generator
    ) -> Stimulus[GeometryT]:
        """Its conditions are those given, and any that follow from them."""

    @abstractmethod
    def draw(self, geometry: GeometryT, size_px: int) -> Picture:
        """The same picture at any width, computed for those pixels and never resampled."""

    @abstractmethod
    def task(self, design: DesignT) -> Task: ...

    def for_study(self, design: DesignT, files: Files) -> Self:
        """Itself, unless the attributes above depend on the study, or it draws from files."""
        return self

    # Stimuli

    def block_sizes(self, design: DesignT) -> list[int]:
        """The test trials in each block, the same in every sequence."""
        return even_sizes(len(self.test_conditions(design)), design.blocks)

    def level_count(self, design: DesignT, column: str) -> int:
        """How many values a planned condition has among one sequence's test trials."""
        return len({each[column] for each in self.test_conditions(design) if column in each})

    def plan(
        self, design: DesignT, seed: int, number: int, rng: np.random.Generator
    ) -> tuple[Iterator[Conditions], list[Conditions]]:
        """The training trials and the test trials of the sequence of that number, in order.

        `rng` is the sequence's own stream, and `seed` the study's, for what sequences share.
        """
        tests = self.test_conditions(design)
        runs = (self.training_conditions(design, count, rng) for count in design.training_runs)
        return chain.from_iterable(runs), [tests[at] for at in rng.permutation(len(tests))]

    def training_conditions(
        self, design: DesignT, count: int, rng: np.random.Generator
    ) -> list[Conditions]:
        """The trials of one training run, in the order shown."""
        tests = self.test_conditions(design)
        return [tests[at] for at in rng.choice(len(tests), count, replace=count > len(tests))]

    def pictures(self, geometry: GeometryT) -> Sequence[GeometryT]:
        """The geometry of each interval or place. Drawing, scoring and marks get one at a time."""
        return [geometry]

    def picture_px(self, design: DesignT) -> tuple[int, int]:
        """The native width and height."""
        return self.image_px, self.image_px

    def draw_mask(self, geometry: GeometryT, size_px: int) -> Picture:
        """From the whole stimulus's geometry. Called only when the task has a mask."""
        return np.full_like(self.draw(self.pictures(geometry)[0], size_px), self.background_grey)

    def target(self, geometry: GeometryT) -> Layer | None:
        """Marks on a picture's target, for feedback and the inspector."""
        return None

    def score(self, geometry: GeometryT, answer: Answer) -> bool:
        """Whether a click is right: by default, inside a ring of the target."""
        rings = target.rings if (target := self.target(geometry)) else ()
        clicked = complex(answer.x or 0, answer.y or 0)
        return any(abs(complex(x, y) - clicked) <= radius for x, y, radius in rings)

    def geometry_table(self, geometry: GeometryT) -> dict[str, list[Any]]:
        """The columns of a picture's own CSV file."""
        return {name: [value] for name, value in geometry.items()}

    # Observers

    def observers(self, design: DesignT) -> Mapping[str, Observer]:
        """The built-in models, by name. The first is named MODEL."""
        return {}

    def rivals_for(self, design: DesignT) -> dict[str, type[Rival]]:
        return {each.name: each for each in self.rivals if each.is_defined_for(design)}

    def elements(self, geometry: GeometryT) -> dict[str, Any]:
        """What anyone can see in a picture, for models that do not start from pixels."""
        return {}

    def model_layers(self, design: DesignT, geometry: GeometryT) -> list[Layer]:
        """What the model makes of a picture, for the inspector."""
        return []

    def simulate(
        self, design: DesignT, stimuli: Sequence[Stimulus[GeometryT]], rng: np.random.Generator
    ) -> list[tuple[Answer, float]]:
        """One noisy subject: for each stimulus an answer, and a reaction time in ms from the
        first picture's onset. By default they know some answers, at random, and guess the rest."""
        task, (width, height) = self.task(design), self.picture_px(design)
        answers = []
        skills = [_SIMULATED_SKILL] * len(stimuli)
        if is_adaptive := design.order == "adaptive":
            skills = Adaptation.of(self, design).simulated_skills(self, stimuli, rng)
        for stimulus, skill in zip(stimuli, skills, strict=True):
            knows, picture = rng.random() < skill, self.pictures(stimulus.geometry)[0]
            if task.choices:
                guess = task.choices[rng.integers(len(task.choices))]
                if is_adaptive and task.kind == "yes/no":
                    # One rate of yes for all that is unseen, as the fitted function has.
                    knows &= stimulus.answer == "yes"
                    guess = "yes" if rng.random() < _SIMULATED_FALSE_ALARMS else "no"
                answer = Answer(choice=stimulus.answer if knows and stimulus.answer else guess)
            elif knows and (target := self.target(picture)) and target.rings:
                answer = Answer(target.rings[0][0], target.rings[0][1])
            elif knows and target and target.lines:
                answer = Answer(*np.reshape(target.lines, (-1, 2)).mean(axis=0).tolist())
            else:
                answer = Answer(rng.uniform(0, width - 1), rng.uniform(0, height - 1))
            answers.append((answer, task.locked_ms(stimulus.conditions) + rng.gamma(4, 200)))
        return answers

    # Words

    def wording(self, design: DesignT) -> Mapping[str, str]:
        """The `texts`, if they depend on the design."""
        return self.texts

    def answer_ms(self, design: DesignT) -> float:
        """The mean time from when answers count until one is given, to estimate the duration."""
        task = self.task(design)
        choosing_ms = 800 + 100 * len(task.choices) if task.choices else 1500
        looking_ms = 1000 * len(task.frames[-1].pictures) if task.frames[-1].ms is None else 0
        return choosing_ms + looking_ms

    def illustrations(self, design: DesignT) -> list[Illustration]:
        """Pictures for the instructions; the same on every call."""
        return []

    def describe(self, design: DesignT) -> str:
        """Stimuli, timing and models, as sentences for a methods section."""
        return f"Stimuli were those of the paradigm “{self.title}”."

    # Analysis

    def chance(self, trials: Columns) -> NDArray[np.float64] | None:
        """Each click's rate for a guesser; None if the columns given do not tell."""
        return None

    def easiest(self, trials: Columns) -> NDArray[np.bool_] | None:
        """The trials that any attentive subject gets right."""
        return None

    def checks(
        self, design: DesignT, stimuli: Sequence[Stimulus[GeometryT]], rng: np.random.Generator
    ) -> list[Check]:
        """Measurements on the test stimuli of one sequence."""
        return []

    def __post_init__(self) -> None:
        def by_default(name: str, value: object) -> None:
            if not getattr(self, name):
                object.__setattr__(self, name, value)

        by_default("title", self.name.capitalize())
        if not self.presets:
            by_default("presets", (Preset(self.name, self.title, self.design_type()),))
        if not (self.columns and self.condition_columns):
            design = self.presets[0].design
            planned = self.test_conditions(design)[0]
            names = self.make_stimulus(design, planned, np.random.default_rng(0)).conditions
            by_default("columns", tuple(map(_plain_column, names)))
            by_default("condition_columns", tuple(planned))
        by_default("curves", tuple(map(Curve, self.condition_columns)))


AnyParadigm = Paradigm[Any, Any]


def _plain_column(name: str) -> Column:
    return Column(name, name.replace("_", " ").capitalize(), "A condition of the stimulus.")
