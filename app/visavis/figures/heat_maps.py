"""Draws κ between observers, a block for each sequence. Lengths are in inches."""

import math

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from visavis.figures.charts import Block, HeatMap
from visavis.figures.lettering import CHARACTER_IN, LINE_IN, height_in, shorten, wrap
from visavis_stimuli.array_types import Floats

_NAME_CHARACTERS = 22
_MAX_HEIGHT_IN = 4.6
_MAX_CELL_IN = 0.5
_NUMBER_IN = 0.29
_BAR_IN = 0.5


def draw_heat_map(chart: HeatMap, width_in: float) -> Figure:
    blocks = chart.blocks
    models = max(len(block.models) for block in blocks)
    least_in = 2.2 + 2 * LINE_IN * max(models - 2, 0)  # So that every model's name has room.
    columns = min(math.ceil(math.sqrt(len(blocks))), max(int(width_in / least_in), 1))
    longest = max(len(name) for block in blocks for name in (*block.rows, *block.models))
    names_in = 0.12 + CHARACTER_IN * min(longest, _NAME_CHARACTERS)
    wide_in = width_in / columns - names_in - 0.1
    titles = [wrap(block.title, wide_in) for block in blocks]
    top_in = 0.1 + max(map(height_in, titles))
    sizes_in = [_size_in(block, wide_in) for block in blocks]
    rows_in = [
        top_in + max(high for _, high in sizes_in[start : start + columns]) + names_in
        for start in range(0, len(blocks), columns)
    ]
    total_in = _BAR_IN + sum(rows_in)
    figure = Figure(figsize=(width_in, total_in))
    colours = _colours()
    for at, (block, (own_wide_in, high_in)) in enumerate(zip(blocks, sizes_in, strict=True)):
        row, column = divmod(at, columns)
        left = column * width_in / columns + names_in + (wide_in - own_wide_in) / 2
        down = _BAR_IN + sum(rows_in[:row]) + top_in + high_in
        axes = figure.add_axes(
            (left / width_in, 1 - down / total_in, own_wide_in / width_in, high_in / total_in)
        )
        axes.set_title(titles[at])
        _draw_block(axes, block, colours)
    bar = figure.add_axes((0.5 - 1 / width_in, 1 - 0.3 / total_in, 2 / width_in, 0.09 / total_in))
    figure.colorbar(colours, bar, orientation="horizontal", extend="min")
    bar.set_title("Error consistency κ")
    return figure


def draw_block_on(axes: Axes, block: Block) -> None:
    """With its own colour bar."""
    axes.set_title(block.title)
    axes.figure.colorbar(_colours(), ax=axes, extend="min", label="Error consistency κ")
    _draw_block(axes, block, _colours())


def _colours() -> ScalarMappable:
    return ScalarMappable(Normalize(0, 1), mpl.colormaps["viridis"].with_extremes(bad="white"))


def _model_width(block: Block) -> float:
    """In subjects' columns. A model's stays easy to see beside a crowd."""
    crowd = 0 if block.with_each_other is None else len(block.rows)
    return max(1, crowd / 12)


def _columns(block: Block) -> tuple[float, float]:
    """Where the subjects' columns start, and where the last column ends."""
    models = len(block.models) * _model_width(block)
    if block.with_each_other is None:
        return models, models
    start = models + 0.5 * _model_width(block) * bool(block.models)
    return start, start + len(block.rows)


def _size_in(block: Block, wide_in: float) -> tuple[float, float]:
    _, columns = _columns(block)
    column_in = min(wide_in / columns, _MAX_CELL_IN)
    if block.with_each_other is None:
        return columns * column_in, min(len(block.rows) * 1.5 * LINE_IN, _MAX_HEIGHT_IN)
    column_in = min(column_in, _MAX_HEIGHT_IN / len(block.rows))
    return columns * column_in, len(block.rows) * column_in


def _draw_block(axes: Axes, block: Block, colours: ScalarMappable) -> None:
    (start, end), model_width, rows = _columns(block), _model_width(block), len(block.rows)
    wide_in, high_in = np.divide(axes.bbox.size, axes.figure.dpi)
    numbered = wide_in / end >= _NUMBER_IN and high_in / rows >= LINE_IN
    named = range(0, rows, math.ceil(rows * LINE_IN / high_in))
    names = [shorten(block.rows[at], _NAME_CHARACTERS) for at in named]
    across = {
        model_width * (at + 0.5): shorten(name, _NAME_CHARACTERS)
        for at, name in enumerate(block.models)
    }
    size_pt = 7 * min(model_width * wide_in / end / (0.9 * LINE_IN), 1) if block.models else 7
    if block.models:
        _draw_cells(axes, block.with_models, 0, model_width, colours, numbered=numbered)
    if block.with_each_other is not None:
        _draw_cells(axes, block.with_each_other, start, 1, colours, numbered=numbered)
        across |= {start + at + 0.5: name for at, name in zip(named, names, strict=True)}
    axes.set_xticks(list(across), list(across.values()), rotation=90, size=size_pt)
    axes.set_yticks(np.add(named, 0.5), names)
    axes.set(xlim=(0, end), ylim=(rows, 0), frame_on=False)


def _draw_cells(
    axes: Axes, kappa: Floats, left: float, width: float, colours: ScalarMappable, *, numbered: bool
) -> None:
    extent = (left, left + width * kappa.shape[1], len(kappa), 0)
    axes.imshow(
        kappa, colours.cmap, vmin=0, vmax=1, aspect="auto", interpolation="none", extent=extent
    )
    for row, column in np.argwhere(~np.isnan(kappa) & numbered):
        value = kappa[row, column]
        ink = "white" if value < 0.55 else "black"
        place = left + width * (column + 0.5), row + 0.5
        text = f"{value:z.2f}".replace("-", "−")
        axes.text(*place, text, ha="center", va="center", color=ink, size=6)
