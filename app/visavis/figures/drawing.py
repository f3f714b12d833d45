"""Turns charts into files, at the size at which a journal prints them."""

import io
import pickle
import threading
from functools import cache, lru_cache
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from visavis.figures.charts import WIDTHS_MM, AnyChart, Confusions, HeatMap, RowChart, Width
from visavis.figures.confusions import draw_confusions
from visavis.figures.heat_maps import draw_heat_map
from visavis.figures.panels import draw_panels
from visavis.figures.row_charts import draw_rows

_STYLE: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": 7,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.pad": 2 for axis in "xy"},
    # Fixed places spare matplotlib from measuring every label twice.
    "axes.titley": 1.0,
    "text.parse_math": False,
    "svg.fonttype": "none",  # Text stays editable.
    "svg.hashsalt": "visavis",
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "savefig.dpi": 300,
}
_settings_lock = threading.Lock()  # matplotlib's settings are global.


def render(chart: AnyChart, file_format: str, width: Width = "two-column") -> bytes:
    return _render(pickle.dumps(chart), file_format, width)


@lru_cache(maxsize=12)
def _render(pickled_chart: bytes, file_format: str, width: Width) -> bytes:
    """A page that is opened again redraws only what has changed. Arrays cannot be keys."""
    chart, file = pickle.loads(pickled_chart), io.BytesIO()
    with _settings_lock, mpl.rc_context(_STYLE):
        _draw(chart, width).savefig(file, format=file_format)
    return file.getvalue()


@cache
def warm_up() -> None:
    """The first figure loads fonts and a backend, which takes as long as drawing it."""
    with _settings_lock, mpl.rc_context(_STYLE):
        figure = Figure()
        figure.add_subplot(title="a").plot([0, 1], marker="o")
        figure.text(0, 0, "a", weight="bold", size=8)
        figure.savefig(io.BytesIO(), format="svg")


def as_figure(chart: AnyChart, width: Width = "two-column") -> Figure:
    """What `render` would save, for a script to change first."""
    with _settings_lock, mpl.rc_context(_STYLE):
        figure = _draw(chart, width)
        figure.draw_without_rendering()  # Ticks take their style when they are first drawn.
    return figure


def _draw(chart: AnyChart, width: Width) -> Figure:
    width_in = WIDTHS_MM[width] / 25.4
    if isinstance(chart, HeatMap):
        return draw_heat_map(chart, width_in)
    if isinstance(chart, Confusions):
        return draw_confusions(chart, width_in)
    if isinstance(chart, RowChart):
        return draw_rows(chart, width_in)
    return draw_panels(chart, width_in)
