"""Turns charts into files, at the size at which a journal prints them."""

import io
import threading
from typing import Any

import matplotlib as mpl

from visavis.figures.charts import WIDTHS_MM, AnyChart, Confusions, HeatMap, Width
from visavis.figures.confusions import draw_confusions
from visavis.figures.heat_maps import draw_heat_map
from visavis.figures.panels import draw_panels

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
    file, width_in = io.BytesIO(), WIDTHS_MM[width] / 25.4
    with _settings_lock, mpl.rc_context(_STYLE):
        if isinstance(chart, HeatMap):
            figure = draw_heat_map(chart, width_in)
        elif isinstance(chart, Confusions):
            figure = draw_confusions(chart, width_in)
        else:
            figure = draw_panels(chart, width_in)
        figure.savefig(file, format=file_format)
    return file.getvalue()
