"""Lays out a chart's panels in a grid, under one legend. Lengths are in inches."""

import math
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from visavis.figures.charts import Chart, Panel
from visavis.figures.lettering import CHARACTER_IN, LINE_IN, height_in, shorten, tick_labels, wrap
from visavis.figures.scales import XScale, dodges, x_scales, y_limits
from visavis.figures.series import draw_series

_MIN_CELL_IN = 1.6
_MAX_AXES_HEIGHT_IN = 2.1
_Y_TICKS_IN = 0.33
_GAP_IN = 0.16
_MAX_MODELS_WITH_DARK_BARS = 2
"""More would hide the curves."""
_NAME_CHARACTERS = 18
_DIRECTION_IN = 0.3
"""Room for the words beside a polar plot."""


@dataclass(frozen=True)
class _Cell:
    """A panel with the text that it shows: none that a neighbour shows for it."""

    panel: Panel
    scale: XScale | None
    """None if it is polar."""
    y_limits: tuple[float, float]
    title: str
    x_label: str
    y_label: str
    x_ticks: dict[float, str]
    """By value."""
    has_turned_ticks: bool

    @property
    def ticks_in(self) -> float:
        if self.has_turned_ticks:
            return 0.1 + CHARACTER_IN * max(map(len, self.x_ticks.values()))
        return 0.08 + max(map(height_in, self.x_ticks.values()), default=LINE_IN * (not self.scale))


def draw_panels(chart: Chart, width_in: float) -> Figure:
    chart = _fitting_width(chart, width_in)
    columns = chart.columns
    cell_in = width_in / columns
    high_in = min(max(cell_in * (0.5 if columns == 1 else 0.7), 1), _MAX_AXES_HEIGHT_IN)
    y_labels = [_y_label(chart, at, high_in) for at in range(len(chart.panels))]
    labels_in = [max(map(height_in, y_labels[at::columns]), default=0) for at in range(columns)]
    lefts_in = [0.1 + each + _Y_TICKS_IN if each else _GAP_IN for each in labels_in]
    wide_in = (width_in - sum(lefts_in) - 0.1) / columns
    cells = _cells(chart, y_labels, wide_in)
    rows = [cells[start : start + columns] for start in range(0, len(cells), columns)]
    tops_in = [0.08 + max(LINE_IN, *(height_in(cell.title) for cell in row)) for row in rows]
    ticks_in = [max(cell.ticks_in for cell in row) for row in rows]
    bottoms_in = [
        0.06 + below + max(height_in(cell.x_label) for cell in row)
        for row, below in zip(rows, ticks_in, strict=True)
    ]
    legend = _Legend.of(chart, width_in)
    total_in = legend.high_in + sum(tops_in) + sum(bottoms_in) + len(rows) * high_in
    figure = Figure(figsize=(width_in, total_in))
    drawn = [at for at, cell in enumerate(cells) if cell.panel.series]
    for letter, at in enumerate(drawn):
        row, column = divmod(at, columns)
        left = sum(lefts_in[: column + 1]) + column * wide_in
        top = legend.high_in + sum(tops_in[: row + 1]) + sum(bottoms_in[:row]) + row * high_in
        box_in = (left, total_in - top - high_in, wide_in, high_in)
        if cells[at].scale is None:  # A square, which also has the room of the y axis's labels.
            side = min(wide_in + min(lefts_in) - 2 * _DIRECTION_IN, high_in)
            box_in = (left + (wide_in - lefts_in[column] - side) / 2, box_in[1], side, side)
        box = np.divide(box_in, (width_in, total_in) * 2)
        axes = figure.add_axes(tuple(box), polar=cells[at].scale is None)
        _draw_cell(axes, cells[at], ticks_in[row])
        if len(drawn) > 1:
            corner = (left - 0.12) / width_in, 1 - (top - 0.055) / total_in
            figure.text(*corner, _letter(letter), weight="bold", size=8)
    legend.draw(figure)
    return figure


def draw_panel_on(axes: Axes, panel: Panel) -> None:
    """On axes that a script has laid out, with a legend of its own."""
    # Tick labels are spaced as for 7 pt text, so larger text has that much less room.
    points = axes.xaxis.get_major_ticks()[0].label1.get_fontsize()
    wide_in = axes.bbox.width / axes.figure.dpi * 7 / float(points)
    (cell,) = _cells(Chart("", "", "", [panel], 1), [panel.y_label], wide_in)
    _draw_data(axes, cell)
    axes.set(title=cell.title, xlabel=cell.x_label, ylabel=cell.y_label)
    axes.legend(frameon=False, fontsize="small")


@dataclass(frozen=True)
class _Legend:
    names: dict[str, str]
    """What is shown for each label."""
    rows: int

    @classmethod
    def of(cls, chart: Chart, width_in: float) -> "_Legend":
        room = int((width_in - 0.6) / CHARACTER_IN)
        labels = (series.label for panel in chart.panels for series in panel.series)
        names = {label: shorten(label, room) for label in labels if label}
        entry_in = 0.45 + 0.052 * max(map(len, names.values()), default=1)
        return cls(names, math.ceil(len(names) / max(int(width_in / entry_in), 1)))

    @property
    def high_in(self) -> float:
        return 0.08 + 0.15 * self.rows

    def draw(self, figure: Figure) -> None:
        lines = [line for axes in figure.axes for line in axes.lines]
        first = {str(line.get_label()): line for line in reversed(lines)}
        figure.legend(
            [first[label] for label in self.names],
            self.names.values(),
            loc="upper center",
            ncols=math.ceil(len(self.names) / max(self.rows, 1)),
            frameon=False,
            borderaxespad=0.1,
            columnspacing=1.4,
        )


def _fitting_width(chart: Chart, width_in: float) -> Chart:
    """With no more columns than are legible. Few panels go one under another."""
    names = max(len(panel.x_names) for panel in chart.panels)
    most = max(int(width_in / max(_MIN_CELL_IN, 0.7 + names * LINE_IN)), 1)
    if width_in < 3 * _MIN_CELL_IN and len(chart.panels) <= 3:
        return replace(chart, columns=1)
    if len(chart.panels) == most * chart.columns > most**2:
        # Its columns become rows, which keeps together the panels that belong together.
        turned = [each for at in range(chart.columns) for each in chart.panels[at :: chart.columns]]
        return replace(chart, panels=turned, columns=most)
    return replace(chart, columns=min(chart.columns, most))


def _y_label(chart: Chart, at: int, high_in: float) -> str:
    left, own = chart.panels[at - 1], chart.panels[at]
    if at % chart.columns and left.series and left.y_label == own.y_label:
        return ""
    return wrap(own.y_label, high_in + 0.25)


def _cells(chart: Chart, y_labels: list[str], wide_in: float) -> list[_Cell]:
    scales, limits, cells = x_scales(chart), y_limits(chart), []
    for at, panel in enumerate(chart.panels):
        scale = None if panel.y_axis == "polar" else scales[panel.x_label]
        below = chart.panels[at + chart.columns : at + chart.columns + 1]
        named_below = any(each.series and each.x_label == panel.x_label for each in below)
        ticks = _x_ticks(panel, scale, wide_in) if scale else {}
        names_in = len(ticks) * (0.08 + CHARACTER_IN * max(map(len, ticks.values()), default=0))
        cells.append(
            _Cell(
                panel,
                scale,
                limits[panel.y_label],
                wrap(panel.title, wide_in - 0.1),
                "" if named_below else wrap(panel.x_label, wide_in + 0.1),
                y_labels[at],
                ticks,
                has_turned_ticks=bool(panel.x_names) and names_in > wide_in,
            )
        )
    return cells


def _x_ticks(panel: Panel, scale: XScale, wide_in: float) -> dict[float, str]:
    if panel.x_names:
        return {at: shorten(name, _NAME_CHARACTERS) for at, name in enumerate(panel.x_names)}
    ticks = panel.x_ticks
    if ticks is None:
        low, high = scale.values[1:3]
        locator = MaxNLocator(max(int(wide_in / 0.22), 3), steps=[1, 2, 5, 10])
        ticks = locator.tick_values(low, high)
        if scale.is_log and high > 10 * low:
            ticks = LogLocator(subs=(1,) if high > 1000 * low else (1, 3)).tick_values(low, high)
        ticks = [each for each in ticks if low <= each <= high]
        ticks = sorted([*ticks, *(float(f"{scale.values[end]:.3g}") for end in scale.far_ends)])
    places_in = scale.place(ticks) * wide_in / (scale.limits[1] - scale.limits[0])
    return dict(zip(ticks, tick_labels(ticks, places_in), strict=True))


def _letter(at: int) -> str:
    return chr(ord("a") + at) if at < 26 else str(at + 1)


def _draw_data(axes: Axes, cell: _Cell) -> None:
    axes.set_ylim(cell.y_limits)
    if cell.scale is None:
        _draw_polar(axes, cell)
    else:
        _draw_flat(axes, cell, cell.scale)


def _draw_cell(axes: Axes, cell: _Cell, ticks_in: float) -> None:
    _draw_data(axes, cell)
    wide_in, high_in = np.divide(axes.bbox.size, axes.figure.dpi)
    axes.set_title(cell.title, linespacing=1)
    axes.set_xlabel(cell.x_label)
    axes.set_ylabel(cell.y_label)
    axes.xaxis.set_label_coords(0.5, -ticks_in / high_in)
    axes.yaxis.set_label_coords(-_Y_TICKS_IN / wide_in, 0.5)


def _draw_polar(axes: Axes, cell: _Cell) -> None:
    for series in cell.panel.series:
        draw_series(axes, series, np.radians(series.x))
    axes.set_xticks(np.radians([0, 90, 180, 270]), ["right", "up", "left", "down"])
    axes.yaxis.set_major_locator(MaxNLocator(3, prune="upper"))
    axes.tick_params(axis="y", labelsize=6)
    axes.tick_params(axis="x", pad=-3)
    right, _, left, _ = axes.get_xticklabels()
    right.set_horizontalalignment("left")
    left.set_horizontalalignment("right")
    axes.grid(linewidth=0.4)
    axes.set_rlabel_position(-50)  # type: ignore[attr-defined]


def _draw_flat(axes: Axes, cell: _Cell, scale: XScale) -> None:
    if scale.is_log or scale.far_ends:  # What a script adds then lands at its own x.
        axes.set_xscale("function", functions=(scale.place, scale.value_at))
    models = [each for each in cell.panel.series if each.style == "model" and len(each.x) > 1]
    for series, shift in zip(cell.panel.series, dodges(cell.panel, scale), strict=True):
        pale_bars = series.style == "model" and len(models) > _MAX_MODELS_WITH_DARK_BARS
        x = scale.value_at(scale.place(series.x) + shift)
        draw_series(axes, series, x, pale_bars=pale_bars)
    axes.set_xticks(
        list(cell.x_ticks), list(cell.x_ticks.values()), rotation=90 * cell.has_turned_ticks
    )
    axes.set_xlim(*scale.value_at(np.array(scale.limits)))
    for end in scale.far_ends:
        middle = float(scale.value_at(scale.places.reshape(2, 2)[end].mean()))
        gap = {"facecolor": "white", "edgecolor": "none", "pad": 0}
        along = axes.get_xaxis_transform()
        axes.text(middle, 0, "//", transform=along, ha="center", va="center", bbox=gap)
    if cell.panel.y_axis == "rate":
        axes.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.tick_params(labelleft=bool(cell.y_label))
