"""Draws one series. Series differ in shape and dashes as well as colour, so they read in grey."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from visavis.figures.charts import Series
from visavis_stimuli.array_types import Floats

# From Okabe and Ito's palette for colour-blind readers.
_COLOURS = ("#0072b2", "#009e73", "#000000", "#cc79a7", "#56b4e9", "#e69f00")
_MODEL_COLOURS = ("#d55e00", "#cc79a7", "#000000", "#e69f00", "#009e73")
_MARKERS, _MODEL_MARKERS = "o^DvP", "sD^v<>"
_PUBLISHED_MARKERS = "x+1|"
_DASHES = ("-", "-.", (0, (4, 1, 1, 1, 1, 1)), (0, (1, 1)))
_MODEL_DASHES = ("--", (0, (1, 1)), (0, (6, 1, 1, 1)))
_DOT = {"linestyle": "none", "markeredgewidth": 0.6, "zorder": 3}
_OF_TRACKS: dict[str, dict[str, Any]] = {
    "path": {"color": "#bbb", "linewidth": 0.5, "zorder": 1},
    "right": _DOT | {"color": _COLOURS[0], "marker": "o", "markersize": 1.6},
    "wrong": _DOT | {"color": _MODEL_COLOURS[0], "marker": "x", "markersize": 2.6},
    "ringed": _DOT | {"color": "#666", "marker": "o", "markersize": 5, "fillstyle": "none"},
}


def draw_series(axes: Axes, series: Series, x: Floats, *, pale_bars: bool = False) -> None:
    """`x` is where its points lie on the axis."""
    is_model = series.style.startswith("model")
    cycles: Any = (
        (_MODEL_COLOURS, _MODEL_MARKERS, _MODEL_DASHES)
        if is_model
        else (_COLOURS, _MARKERS, _DASHES)
    )
    colour, marker, dashes = (cycle[series.group % len(cycle)] for cycle in cycles)
    look: dict[str, Any] = {"color": colour, "linestyle": dashes, "linewidth": 1}
    if series.style == "singles":
        lines = [np.column_stack([x, row])[~np.isnan(row)] for row in series.y]
        alpha = min(0.45, 1.3 / math.sqrt(len(lines) or 1))
        axes.add_collection(
            LineCollection(lines, colors=colour, linewidths=0.5, alpha=alpha, zorder=1)
        )
        axes.plot([], [], color=colour, linewidth=0.5, alpha=0.45, label=series.label)
        return
    if series.style in _OF_TRACKS:
        look = _OF_TRACKS[series.style]
    elif series.style == "chance":
        look = {"color": "#666", "linestyle": ":", "linewidth": 0.8, "zorder": 1}
    elif series.style == "published":
        look = {"color": "#666", "linestyle": (0, (8, 3)), "linewidth": 0.6, "zorder": 1}
    elif series.style == "published curve":
        marker = _PUBLISHED_MARKERS[series.group % len(_PUBLISHED_MARKERS)]
        look = {"color": "#555", "linewidth": 0.5, "marker": marker, "markersize": 4, "zorder": 2}
        look["markeredgewidth"] = 0.7
    elif series.has_markers:
        look |= {
            "marker": marker,
            "markersize": 3.2 if len(x) < 20 else 2.4 if len(x) < 60 else 1.2,
            "markeredgewidth": 0.7,
            "markerfacecolor": "white" if is_model else colour,
            "linestyle": dashes if series.joined else "none",
            "zorder": 3 if is_model else 4,
        }
    if series.low is not None and series.high is not None:
        # One broken line for all the bars: quick even with thousands of them.
        ends = np.column_stack([series.low, series.high, np.full(len(x), np.nan)])
        bottom, top = axes.get_ylim()
        ends = np.nan_to_num(ends, nan=np.nan, neginf=bottom, posinf=top)
        alpha = 0.3 if pale_bars or len(x) >= 60 else 1
        axes.plot(np.repeat(x, 3), ends.ravel(), color=colour, linewidth=0.6, alpha=alpha)
    axes.plot(x, series.y, label=series.label, **look)
