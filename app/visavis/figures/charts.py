"""What a figure shows, as plain data. Importing this does not load matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from visavis.analysis.trials import Floats

Style = Literal["subjects", "model", "subjects fit", "model fit", "singles", "chance", "published"]
FORMATS = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}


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


@dataclass(frozen=True)
class Panel:
    x_label: str
    y_label: str
    series: Sequence[Series]
    title: str = ""
    y_axis: Literal["rate", "from zero", "free", "polar"] = "free"
    x_ticks: Sequence[float] | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    included: str
    """Whose data this is. It is drawn in the figure, so that it travels with the file."""
    caption: str
    panels: Sequence[Panel]
    columns: int


@dataclass(frozen=True)
class HeatMap:
    title: str
    included: str
    caption: str
    labels: Sequence[str]
    kappa: Floats
