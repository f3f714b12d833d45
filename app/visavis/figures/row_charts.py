"""Draws a row for each name, across panels that lie side by side. Lengths are in inches."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from visavis.figures.charts import Marks, MarkStyle, RowChart, Rows, Strip
from visavis.figures.lettering import CHARACTER_IN, LINE_IN, height_in, shorten, wrap
from visavis_stimuli.array_types import Floats

_ROW_IN = 0.145
_MIN_AXES_IN = 0.3
_MIN_STRIP_IN = 0.9
_MAX_STRIP_IN = 3
_GAP_IN = 0.2
_TICKS_IN = 0.2
_NAMES_SHARE = 0.3
_LEGEND_ENTRY_IN = 1.35
_MODEL, _SUBJECTS, _GREY = "#d55e00", "#0072b2", "#444444"
_POINT: dict[str, Any] = {
    "linestyle": "none",
    "markersize": 3.2,
    "markeredgewidth": 0.7,
    "zorder": 4,
}
_LOOKS: dict[MarkStyle, dict[str, Any]] = {
    "dot": _POINT | {"color": _MODEL, "marker": "s"},
    "ring": _POINT | {"color": "black", "marker": "o", "markerfacecolor": "white"},
    "thin bar": {"color": _MODEL, "linewidth": 0.45},
    "subjects": {"color": _SUBJECTS, "linewidth": 1.5},
    "limit": {"color": _GREY, "linewidth": 0.7},
    "dotted limit": {"color": _GREY, "linewidth": 0.7, "linestyle": (0, (1, 1.6))},
}
_UPRIGHT = ("subjects", "limit", "dotted limit")


def draw_rows(chart: RowChart, width_in: float) -> Figure:
    room = int(width_in * _NAMES_SHARE / (0.9 * CHARACTER_IN))
    longest = min(max(len(name) for rows in chart.groups for name in rows.names), room)
    names_in = 0.15 + 0.9 * CHARACTER_IN * longest
    most = max(len(rows.strips) for rows in chart.groups)
    fitting = max(int((width_in - names_in) / (_MIN_STRIP_IN + _GAP_IN)), 1)
    columns = math.ceil(most / math.ceil(most / fitting))
    wide_in = min((width_in - names_in) / columns - _GAP_IN, _MAX_STRIP_IN)
    bands = [
        (rows, rows.strips[start : start + columns])
        for rows in chart.groups
        for start in range(0, len(rows.strips), columns)
    ]
    legend = {m.label: m.style for _, own in bands for s in own for m in s.marks if m.label}
    legend_columns = max(int(width_in / _LEGEND_ENTRY_IN), 1)
    down_in = 0.08 + 0.15 * math.ceil(len(legend) / legend_columns)
    boxes_in = []
    for rows, strips in bands:
        high_in = max(len(rows.names) * _ROW_IN, _MIN_AXES_IN)
        down_in += 0.06 + LINE_IN * bool(rows.title) + high_in
        boxes_in.append((down_in, high_in))
        down_in += _TICKS_IN + max(height_in(wrap(each.label, wide_in + 0.1)) for each in strips)
    total_in = down_in + 0.06
    figure = Figure(figsize=(width_in, total_in))
    for (rows, strips), (bottom_in, high_in) in zip(bands, boxes_in, strict=True):
        for column, strip in enumerate(strips):
            box_in = names_in + column * (wide_in + _GAP_IN), total_in - bottom_in, wide_in, high_in
            axes = figure.add_axes(tuple(np.divide(box_in, (width_in, total_in) * 2)))
            _draw_strip(axes, strip, len(rows.names), wide_in, high_in)
            if column == 0:
                _name_rows(axes, rows, room, wide_in)
    lines = [_legend_line(style) for style in legend.values()]
    if lines:
        options = {"frameon": False, "borderaxespad": 0.1, "columnspacing": 1.2}
        figure.legend(lines, legend, loc="upper center", ncols=legend_columns, **options)
    return figure


def draw_strip_on(axes: Axes, rows: Rows, strip: Strip) -> None:
    """On axes that a script has laid out."""
    _draw_strip(axes, strip, len(rows.names), *np.divide(axes.bbox.size, axes.figure.dpi))
    axes.set_yticks(range(len(rows.names)), rows.names)
    axes.set_title(rows.title)
    if legend := {marks.label: marks.style for marks in strip.marks if marks.label}:
        lines = [_legend_line(style) for style in legend.values()]
        axes.legend(lines, legend, frameon=False, fontsize="small")


def _legend_line(style: MarkStyle) -> Line2D:
    is_solid_upright = style in ("subjects", "limit")
    look = _LOOKS[style]
    if is_solid_upright:
        look = look | {"linestyle": "none", "marker": "|", "markeredgewidth": look["linewidth"]}
    return Line2D([], [], **look)


def _name_rows(axes: Axes, rows: Rows, room: int, wide_in: float) -> None:
    """As plain text, since ticks take several times as long to draw."""
    along = axes.get_yaxis_transform()
    for at, name in enumerate(rows.names):
        axes.text(
            -0.05 / wide_in, at, shorten(name, room), transform=along, ha="right", va="center"
        )
    axes.set_title(shorten(rows.title, 2 * room), loc="left", weight="bold")


def _draw_strip(axes: Axes, strip: Strip, count: int, wide_in: float, high_in: float) -> None:
    y = np.arange(count, dtype=np.float64)
    every = np.concatenate(
        [
            own
            for each in strip.marks
            for own in (each.values, each.low, each.high)
            if own is not None
        ]
    )
    least, most = (
        (0, 1) if strip.is_rate else (min(np.nanmin(every), 0), max(np.nanmax(every), 0.05))
    )
    margin = 0.04 * (most - least)
    least, most = least - margin, most + margin
    axes.set(xlim=(least, most), ylim=(count - 0.5, -0.5), yticks=[])
    axes.set_xlabel(wrap(strip.label, wide_in + 0.1))
    axes.xaxis.set_label_coords(0.5, -_TICKS_IN / high_in)
    axes.spines["left"].set_visible(False)
    ticks = MaxNLocator(max(int(wide_in / 0.2), 2), steps=[1, 2, 5, 10]).tick_values(least, most)
    ticks = [each for each in ticks if least <= each <= most]
    axes.set_xticks(ticks, [f"{each:z.3g}".replace("-", "−") for each in np.round(ticks, 9)])
    ends = np.full(count, least), np.full(count, most)
    axes.plot(*_segments(*ends, y, y), color="#e4e4e4", linewidth=0.4, zorder=0)
    if not strip.is_rate:
        axes.axvline(0, color="#999999", linewidth=0.5, zorder=1)
    for marks in strip.marks:
        _draw_marks(axes, marks, y)


def _draw_marks(axes: Axes, marks: Marks, y: Floats) -> None:
    look: dict[str, Any] = _LOOKS[marks.style] | {"solid_capstyle": "butt"}
    if marks.style in _UPRIGHT:  # As high as its row, so that equal values join into one line.
        axes.plot(*_segments(marks.values, marks.values, y - 0.5, y + 0.5), **look)
        return
    if marks.low is not None and marks.high is not None:
        bar: dict[str, Any] = {"linewidth": 1.3} | look | {"marker": "none", "linestyle": "-"}
        axes.plot(*_segments(marks.low, marks.high, y, y), **bar)
    if "marker" in look:
        axes.plot(marks.values, y, **look)


def _segments(x0: Floats, x1: Floats, y0: Floats, y1: Floats) -> tuple[Floats, Floats]:
    """As one broken line."""
    gap = np.full(len(x0), np.nan)
    return np.column_stack([x0, x1, gap]).ravel(), np.column_stack([y0, y1, gap]).ravel()
