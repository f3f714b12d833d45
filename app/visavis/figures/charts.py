"""What a figure shows, as plain data. Importing this does not load matplotlib."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from visavis_stimuli.array_types import Floats

Style = Literal[
    "subjects",
    "model",
    "subjects fit",
    "model fit",
    "singles",
    "chance",
    "published",
    "published curve",
    "path",
    "right",
    "wrong",
    "ringed",
]
YAxis = Literal["rate", "from zero", "free", "polar"]
FORMATS = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}
Width = Literal["one-column", "two-column"]
WIDTHS_MM: dict[Width, int] = {"two-column": 175, "one-column": 85}


@dataclass(frozen=True)
class Series:
    label: str
    style: Style
    x: Floats
    y: Floats
    """For singles, one row a subject."""
    low: Floats | None = None
    high: Floats | None = None
    group: int = 0
    """Series of different groups differ in colour, marker and dashes."""
    joined: bool = True

    @property
    def has_markers(self) -> bool:
        return self.style in ("subjects", "model")


@dataclass(frozen=True)
class Panel:
    """Panels of a chart whose axes have the same label share that axis's range."""

    x_label: str
    y_label: str
    series: Sequence[Series]
    title: str = ""
    y_axis: YAxis = "free"
    x_ticks: Sequence[float] | None = None
    x_names: Sequence[str] = ()
    """Text to show at the ticks, instead of their numbers."""
    is_log_x: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    included: str
    """Whose data this is. It belongs in the caption, not in the picture."""
    caption: str
    panels: Sequence[Panel]
    columns: int


@dataclass(frozen=True)
class Block:
    """Observers who share trials."""

    title: str
    rows: Sequence[str]
    models: Sequence[str]
    with_models: Floats
    """κ, rows × models."""
    with_each_other: Floats | None
    """κ, rows × rows."""


@dataclass(frozen=True)
class HeatMap:
    title: str
    included: str
    caption: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Confusions:
    title: str
    included: str
    caption: str
    answers: Sequence[str]
    responses: Sequence[str]
    shares: Mapping[str, Floats]
    """By whose they are: answers × responses, with rows that add up to 1 or are NaN."""


MarkStyle = Literal["dot", "ring", "thin bar", "subjects", "limit", "dotted limit"]


@dataclass(frozen=True)
class Marks:
    """A value for each row. The legend names it, unless its label is empty."""

    label: str
    style: MarkStyle
    values: Floats
    low: Floats | None = None
    high: Floats | None = None


@dataclass(frozen=True)
class Strip:
    """A panel whose values run from left to right."""

    label: str
    marks: Sequence[Marks]
    is_rate: bool = False


@dataclass(frozen=True)
class Rows:
    """Panels side by side, with a row for each name."""

    title: str
    names: Sequence[str]
    strips: Sequence[Strip]


@dataclass(frozen=True)
class RowChart:
    title: str
    included: str
    caption: str
    groups: Sequence[Rows]


AnyChart = Chart | HeatMap | Confusions | RowChart
