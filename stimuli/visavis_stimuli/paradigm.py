"""What every paradigm provides. The server knows experiments through this file alone."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from visavis_stimuli.fitted_model import Columns, FittedModel

MAX_TRIALS = 2000

GreyImage = NDArray[np.uint8]
Conditions = dict[str, Any]
"""One trial's values of the paradigm's `columns`: numbers or short strings."""


class Design(BaseModel):
    """A study's parameters. The study form and the TOML file are made from these fields.

    A field is an int, float, bool, Literal of strings, or a list of one of those, with a title,
    a description and bounds. A design that cannot be built raises ValueError with cause and limit.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    sequences: int = Field(
        1, ge=1, le=20, title="Sequences", description="Everyone on one sees the same images."
    )
    blocks: int = Field(3, ge=1, le=20, title="Blocks", description="With a pause between them.")
    training_runs: list[Annotated[int, Field(ge=1, le=50)]] = Field(
        [5, 10], max_length=5, title="Training runs", description="The number of trials in each."
    )


DesignT = TypeVar("DesignT", bound=Design)
GeometryT = TypeVar("GeometryT", bound=Mapping[str, Any])
"""A TypedDict of plain JSON values: all that is needed to draw and score one stimulus."""


@dataclass(frozen=True)
class Column:
    """A property of the stimulus, exported with each trial."""

    name: str
    label: str
    description: str
    unit: str = ""


@dataclass(frozen=True)
class Curve:
    """Outcome and reaction time are plotted against this column, if it varies."""

    column: str
    bins: int = 0
    """Group a continuous column into this many bins of equal trial count."""
    split_by: tuple[str, ...] = ()
    """One panel for each combination of these columns."""


@dataclass(frozen=True)
class Published:
    """What the source reports for a design."""

    subjects: int
    rate: float
    mean_rt_s: float


@dataclass(frozen=True)
class Preset(Generic[DesignT]):
    name: str
    title: str
    design: DesignT
    built_in: Literal["at start", "in background", "no"] = "no"
    published: Published | None = None


@dataclass(frozen=True)
class Timing:
    """One trial: grey gap, fixation, image, mask, then the answer. A zero skips its phase."""

    gap_ms: int = 500
    fixation_ms: int = 0
    image_ms: int = 0
    """Zero keeps the image up until the answer."""
    mask_ms: int = 0


@dataclass(frozen=True)
class Stimulus(Generic[GeometryT]):
    geometry: GeometryT
    conditions: Conditions


@dataclass(frozen=True)
class Answer:
    """A click in the native image's pixels, or a choice. A model that finds nothing has neither."""

    x: float | None = None
    y: float | None = None
    choice: str | None = None


@dataclass(frozen=True)
class Layer:
    """Marks over a stimulus, in the native image's pixels: x right, y down."""

    label: str
    role: Literal["target", "structure", "model"]
    rings: Sequence[Sequence[float]] = ()
    """x, y and radius."""
    lines: Sequence[Sequence[float]] = ()
    """x1, y1, x2, y2."""


@dataclass(frozen=True)
class Illustration:
    image: GreyImage
    caption_key: str
    """A key of the paradigm's `texts`."""
    marks: Layer | None = None


@dataclass(frozen=True)
class Check:
    """A measurement on a sequence that tells the experimenter whether the design is sound."""

    label: str
    value: str
    explanation: str


@dataclass(frozen=True, kw_only=True)
class Paradigm(ABC, Generic[DesignT, GeometryT]):
    """One kind of experiment. Its folder's `paradigm.py` holds an instance named PARADIGM."""

    name: str
    title: str
    source: str
    version: int
    """Raise it when the same geometry would be drawn, scored or fitted differently."""
    design_type: type[DesignT]
    presets: tuple[Preset[DesignT], ...]
    image_px: int
    """The side of the native, square image."""
    background_grey: int
    outcome_label: str
    """What the mean outcome is called, such as "Detection rate"."""
    columns: tuple[Column, ...]
    curves: tuple[Curve, ...]
    condition_columns: tuple[str, ...]
    """The columns that the design crosses; the exact agreement test shuffles within them."""
    texts: Mapping[str, str]
    """Plain text that subjects see, with blank lines between paragraphs: `instructions`, captions
    and, for choices, `question` and `choice_<name>`. An `instructions_timed` replaces the
    instructions in designs whose image is timed."""
    choices: tuple[str, ...] = ()
    """Two answers, neither of them right; the outcome is giving the first. Empty for a click."""
    difficulty_column: str | None = None
    """The x axis of the psychometric function."""
    fitted_model: FittedModel | None = None

    @abstractmethod
    def test_conditions(self, design: DesignT) -> list[Conditions]:
        """One entry for each test trial of a sequence, in any order."""

    @abstractmethod
    def training_conditions(
        self, design: DesignT, count: int, rng: np.random.Generator
    ) -> list[Conditions]:
        """The trials of one training run, in the order shown."""

    @abstractmethod
    def make_stimulus(
        self, design: DesignT, conditions: Conditions, rng: np.random.Generator
    ) -> Stimulus[GeometryT]:
        """Its conditions are those given, completed to hold every one of `columns`."""

    @abstractmethod
    def draw(self, geometry: GeometryT, size_px: int) -> GreyImage:
        """The same picture at any size, computed for those pixels and never resampled."""

    @abstractmethod
    def timing(self, design: DesignT) -> Timing: ...

    @abstractmethod
    def score(self, geometry: GeometryT, answer: Answer) -> bool:
        """The outcome. People, models and simulated subjects all pass through here."""

    @abstractmethod
    def observe(self, design: DesignT, geometry: GeometryT, rng: np.random.Generator) -> Answer:
        """The model observer's answer, from what a person could see."""

    @abstractmethod
    def simulate(
        self, design: DesignT, stimuli: Sequence[Stimulus[GeometryT]], rng: np.random.Generator
    ) -> list[tuple[Answer, float]]:
        """One plausible, noisy subject: an answer and a reaction time in ms for each stimulus."""

    @abstractmethod
    def illustrations(self, design: DesignT) -> list[Illustration]:
        """Pictures for the instructions; the same on every call."""

    @abstractmethod
    def geometry_table(self, geometry: GeometryT) -> dict[str, list[Any]]:
        """The columns of the stimulus's own CSV file."""

    @abstractmethod
    def describe(self, design: DesignT) -> str:
        """Stimuli, task and model observer, as sentences for a methods section."""

    def draw_mask(self, geometry: GeometryT, size_px: int) -> GreyImage:
        """Called only when the timing has a mask."""
        return np.full((size_px, size_px), self.background_grey, np.uint8)

    def target(self, geometry: GeometryT) -> Layer | None:
        """The right answer, shown after a training run."""
        return None

    def model_layers(self, design: DesignT, geometry: GeometryT) -> list[Layer]:
        """How the model came to its answer, for the trial inspector."""
        return []

    def chance(self, trials: Columns) -> NDArray[np.float64] | None:
        """Each trial's outcome rate for a guesser; None if the columns given do not tell."""
        return None

    def easiest(self, trials: Columns) -> NDArray[np.bool_] | None:
        """The trials that any attentive subject gets right."""
        return None

    def checks(
        self, design: DesignT, stimuli: Sequence[Stimulus[GeometryT]], rng: np.random.Generator
    ) -> list[Check]:
        """Measurements on the test stimuli of one sequence."""
        return []


AnyParadigm = Paradigm[Any, Any]
