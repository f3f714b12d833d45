"""Draws confusion matrices, with every label in full view. Lengths are in inches."""

import math

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from visavis.figures.charts import Confusions
from visavis.figures.lettering import CHARACTER_IN, LINE_IN, shorten
from visavis_stimuli.array_types import Floats

_LABEL_CHARACTERS = 20
_MAX_CELL_IN = 0.42
_NUMBERED_CELL_IN = 0.125
"""The least that holds two digits."""
_BAR_IN = 0.5
_TITLE_IN = 0.25
_AXIS_TITLE_IN = 0.28


def draw_confusions(chart: Confusions, width_in: float) -> Figure:
    answers, responses = (
        [shorten(label, _LABEL_CHARACTERS) for label in labels]
        for labels in (chart.answers, chart.responses)
    )
    left_in, longest_in = (CHARACTER_IN * max(map(len, each)) for each in (answers, responses))
    left_in += _AXIS_TITLE_IN
    least_in = left_in + max(len(responses) * _NUMBERED_CELL_IN, 1) + 0.1
    columns = max(min(int(width_in / least_in), len(chart.shares)), 1)
    cell_in = min((width_in / columns - left_in - 0.1) / len(responses), _MAX_CELL_IN)
    if columns == 1 and len(chart.shares) > 1 and len(answers) > 8:
        cell_in = min(cell_in, 1.2 * _NUMBERED_CELL_IN)  # So that two fit on a page.
    is_turned = longest_in > cell_in
    wide_in, high_in = len(responses) * cell_in, len(answers) * cell_in
    row_in = _TITLE_IN + high_in + (longest_in if is_turned else LINE_IN) + _AXIS_TITLE_IN
    total_in = _BAR_IN + row_in * math.ceil(len(chart.shares) / columns)
    figure = Figure(figsize=(width_in, total_in))
    colours = _colours()
    for at, (title, shares) in enumerate(chart.shares.items()):
        row, column = divmod(at, columns)
        left = (column + 0.5) * width_in / columns + (left_in - wide_in) / 2
        bottom = total_in - _BAR_IN - row * row_in - _TITLE_IN - high_in
        box = np.divide((left, bottom, wide_in, high_in), (width_in, total_in) * 2)
        axes = figure.add_axes(tuple(box), xlabel="Response", ylabel="Right answer")
        axes.set_title(shorten(title, int((wide_in + left_in) / CHARACTER_IN)))
        _draw_cells(axes, 100 * shares, colours, cell_in)
        axes.set_xticks(range(len(responses)), responses, rotation=90 * is_turned)
        axes.set_yticks(range(len(answers)), answers)
    bar = figure.add_axes((0.5 - 1 / width_in, 1 - 0.3 / total_in, 2 / width_in, 0.09 / total_in))
    figure.colorbar(colours, bar, orientation="horizontal", ticks=[0, 5, 25, 50, 100])
    bar.set_title("Percentage of the row")
    return figure


def draw_matrix_on(axes: Axes, chart: Confusions, title: str) -> None:
    """With its own colour bar."""
    axes.set(title=title, xlabel="Response", ylabel="Right answer")
    axes.figure.colorbar(_colours(), ax=axes, label="Percentage of the row")
    cell_in = min(axes.bbox.size) / axes.figure.dpi / len(chart.responses)
    _draw_cells(axes, 100 * chart.shares[title], _colours(), cell_in)
    axes.set_xticks(range(len(chart.responses)), chart.responses, rotation=90)
    axes.set_yticks(range(len(chart.answers)), chart.answers)


def _colours() -> ScalarMappable:
    return ScalarMappable(_scale(), mpl.colormaps["Blues"].with_extremes(bad="white"))


def _scale() -> PowerNorm:
    """By the square root, so that the rare confusions among many labels show too."""
    return PowerNorm(0.5, 0, 100)


def _draw_cells(axes: Axes, percentages: Floats, colours: ScalarMappable, cell_in: float) -> None:
    shown = np.where(percentages > 0, percentages, np.nan)
    axes.imshow(shown, colours.cmap, _scale(), aspect="auto", interpolation="none")
    axes.spines[:].set_visible(True)
    axes.tick_params(labelsize=7 * min(cell_in / LINE_IN, 1))
    if cell_in < _NUMBERED_CELL_IN:
        return
    size = 5 if cell_in < 0.2 else 6.5
    for row, column in np.argwhere(percentages > 0):
        value = percentages[row, column]
        text = "<1" if value < 0.5 else f"{value:.0f}"
        ink = "white" if value > 40 else "black"
        axes.text(column, row, text, ha="center", va="center", color=ink, size=size)
