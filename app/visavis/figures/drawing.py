"""Draws charts. Series differ in shape and dashes as well as colour, so they read in grey."""

import io
import math
import textwrap
import threading
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from visavis.figures.charts import Chart, HeatMap, Panel, Series

# From Okabe and Ito's palette for colour-blind readers.
_COLOURS = ("#0072b2", "#009e73", "#000000", "#cc79a7", "#56b4e9", "#e69f00")
_MODEL_COLOUR = "#d55e00"
_MARKERS = "o^DvPX"
_DASHES = ("-", "-.", (0, (4, 1, 1, 1, 1, 1)), (0, (1, 1)))
_PANEL_INCHES = (3.35, 2.85)
_MAX_LABELS = 40
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # Fixed places spare matplotlib from measuring every label twice.
    "axes.titley": 1.0,
    "text.parse_math": False,
    "svg.fonttype": "none",  # Text stays editable.
    "svg.hashsalt": "visavis",
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "savefig.dpi": 300,
}
_settings_lock = threading.Lock()  # matplotlib's settings are global.


def render(chart: Chart | HeatMap, file_format: str) -> bytes:
    file = io.BytesIO()
    with _settings_lock, mpl.rc_context(_STYLE):
        figure = _heat_map(chart) if isinstance(chart, HeatMap) else _panels(chart)
        width, height = figure.get_size_inches()
        footer = textwrap.fill(chart.included, int(width * 17))
        figure.text(0.1 / width, 0.06 / height, footer, fontsize=7.5, color="#444", va="bottom")
        figure.savefig(file, format=file_format)
    return file.getvalue()


def _panels(chart: Chart) -> Figure:
    rows = math.ceil(len(chart.panels) / chart.columns)
    width = max(chart.columns, 2) * _PANEL_INCHES[0]
    labels = {series.label for panel in chart.panels for series in panel.series}
    legend_columns = max(2, int(width / (0.45 + 0.062 * max(map(len, labels), default=1))))
    legend_inches = 0.1 + 0.2 * math.ceil(len(labels) / legend_columns)
    footer_inches = 0.1 + 0.13 * math.ceil(len(chart.included) / (width * 16))
    height = rows * _PANEL_INCHES[1] + legend_inches + footer_inches
    figure = Figure(figsize=(width, height))
    handles: dict[str, Any] = {}
    cell_width = width / chart.columns
    for at, panel in enumerate(chart.panels):
        if not panel.series:
            continue
        row, column = divmod(at, chart.columns)
        left = column * cell_width + 0.68
        bottom = footer_inches + (rows - 1 - row) * _PANEL_INCHES[1] + 0.5
        box = (left / width, bottom / height, (cell_width - 0.85) / width, 2.0 / height)
        axes = figure.add_axes(box, polar=panel.y_axis == "polar")
        _draw_panel(axes, panel)
        axes.text(
            -0.55 / (cell_width - 0.85), 1.05, _letter(at), transform=axes.transAxes, weight="bold"
        )
        handles |= {
            label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
    figure.legend(
        handles.values(), handles, loc="upper center", ncols=legend_columns, frameon=False
    )
    return figure


def _letter(at: int) -> str:
    return chr(ord("a") + at) if at < 26 else str(at + 1)


def _draw_panel(axes: Axes, panel: Panel) -> None:
    for series in panel.series:
        _draw_series(axes, series, polar=panel.y_axis == "polar")
    axes.set_xlabel(panel.x_label)
    if panel.y_axis == "polar":
        axes.set_xticks(np.radians([0, 90, 180, 270]), ["right", "up", "left", "down"])
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(axis="y", labelsize=7)
        axes.tick_params(axis="x", pad=1)
        axes.xaxis.set_label_coords(0.5, -0.13)
        return
    axes.set_title(textwrap.fill(panel.title, 44), fontsize=8.5, pad=3, linespacing=0.95)
    axes.set_ylabel(panel.y_label)
    axes.xaxis.set_label_coords(0.5, -0.135)
    axes.yaxis.set_label_coords(-0.42 / (axes.bbox.width / axes.figure.dpi), 0.5)
    if panel.x_ticks is not None:
        axes.set_xticks(panel.x_ticks, [f"{tick:g}" for tick in panel.x_ticks])
    if panel.y_axis == "rate":
        low, high = axes.dataLim.intervaly  # The paper's bars can leave 0 to 1.
        axes.set_ylim(min(low, 0) - 0.03, max(high, 1) + 0.03)
        axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    elif panel.y_axis == "from zero":
        axes.set_ylim(0, axes.get_ylim()[1] * 1.05)


def _draw_series(axes: Axes, series: Series, *, polar: bool) -> None:
    x = np.radians(series.x) if polar else series.x
    is_model = series.style.startswith("model")
    colour = _MODEL_COLOUR if is_model else _COLOURS[series.group % len(_COLOURS)]
    dashes: Any = "--" if is_model else _DASHES[series.group % len(_DASHES)]
    look: dict[str, Any] = {"color": colour, "linestyle": dashes, "linewidth": 1.3}
    if series.style == "singles":
        lines = [np.column_stack([x, row])[~np.isnan(row)] for row in series.y]
        alpha = min(0.4, 2 / math.sqrt(len(lines) or 1))
        axes.add_collection(LineCollection(lines, colors=colour, linewidths=0.6, alpha=alpha))
        axes.plot([], [], color=colour, linewidth=0.6, alpha=0.5, label=series.label)
        return
    if series.style == "chance":
        look = {"color": "#666", "linestyle": ":", "linewidth": 1}
    elif series.style == "published":
        look = {"color": "#666", "linestyle": (0, (8, 3)), "linewidth": 0.8}
    elif not series.style.endswith("fit"):
        look |= {
            "marker": "s" if is_model else _MARKERS[series.group % len(_MARKERS)],
            "markersize": 4.5 if len(x) < 20 else 3 if len(x) < 60 else 1.5,
            "markerfacecolor": "white" if is_model else colour,
            "linestyle": dashes if series.joined else "none",
        }
    if series.low is not None and series.high is not None:
        # One broken line for all the bars: quick even with thousands of them.
        ends = np.column_stack([series.low, series.high, np.full(len(x), np.nan)])
        few = len(x) < 60
        bars: dict[str, Any] = {"marker": "_", "markersize": 4} if few else {"alpha": 0.25}
        axes.plot(np.repeat(x, 3), ends.ravel(), color=colour, linewidth=0.8, **bars)
    axes.plot(x, series.y, label=series.label, **look)


def _heat_map(chart: HeatMap) -> Figure:
    figure = Figure(figsize=(7.6, 7))
    axes = figure.add_axes((0.16, 0.2, 0.7, 0.76))
    colours = mpl.colormaps["viridis"].with_extremes(bad="#ffffff")
    image = axes.imshow(chart.kappa, cmap=colours, vmin=0, vmax=1, interpolation="none")
    count = len(chart.labels)
    ticks = range(0, count, math.ceil(count / _MAX_LABELS))
    labels = [chart.labels[at][-20:] for at in ticks]
    axes.set_xticks(ticks, labels, rotation=90, fontsize=7.5)
    axes.set_yticks(ticks, labels, fontsize=7.5)
    if count <= 13:
        for row, column in np.argwhere(~np.isnan(chart.kappa)):
            kappa = chart.kappa[row, column]
            ink = "white" if kappa < 0.55 else "black"
            axes.text(column, row, f"{kappa:.2f}", ha="center", va="center", color=ink, fontsize=8)
    bar = figure.add_axes((0.88, 0.3, 0.025, 0.56))
    figure.colorbar(image, bar, label="Error consistency κ", extend="min")
    return figure
