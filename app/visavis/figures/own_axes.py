"""Draws a chart's panels on axes that a script has laid out, in the script's own style."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import matplotlib as mpl
from matplotlib.axes import Axes

from visavis.errors import Refused
from visavis.figures.charts import AnyChart, Chart, Confusions, HeatMap, Panel, Series
from visavis.figures.confusions import draw_matrix_on
from visavis.figures.heat_maps import draw_block_on
from visavis.figures.panels import draw_panel_on
from visavis.figures.row_charts import draw_strip_on

_SAME_IN_EVERY_PANEL = ("chance", "published", "published curve")


def draw_on(axes: Sequence[Axes], chart: AnyChart, first: int | None) -> None:
    """A panel on each of the axes, from the one at `first`.

    If there is one set of axes and `first` is None, the first panel's conditions are overlaid.
    """
    if isinstance(chart, Chart) and len(axes) == 1 and first is None:
        chart = replace(chart, panels=[_overlaid([each for each in chart.panels if each.series])])
    painters, start = _painters(chart), first or 0
    if not 0 <= start <= len(painters) - len(axes):
        raise Refused(f"“{chart.title}” has the panels 0 to {len(painters) - 1}.")
    with mpl.rc_context({"text.parse_math": False}):  # A $ in a name stays a $.
        for own, paint in zip(axes, painters[start:], strict=False):
            paint(own)


def _painters(chart: AnyChart) -> list[Callable[[Axes], None]]:
    if isinstance(chart, Chart):
        return [partial(draw_panel_on, panel=each) for each in chart.panels if each.series]
    if isinstance(chart, HeatMap):
        return [partial(draw_block_on, block=each) for each in chart.blocks]
    if isinstance(chart, Confusions):
        return [partial(draw_matrix_on, chart=chart, title=each) for each in chart.shares]
    return [
        partial(draw_strip_on, rows=rows, strip=each)
        for rows in chart.groups
        for each in rows.strips
    ]


def _overlaid(panels: Sequence[Panel]) -> Panel:
    """Those with the first one's axes as one, in which each has colours of its own."""
    first = panels[0]
    alike = [p for p in panels if (p.x_label, p.y_label) == (first.x_label, first.y_label)]
    if len(alike) == 1:
        return first
    marked = {each.label for panel in alike for each in panel.series if each.has_markers}
    title = marked.pop() if len(marked) == 1 else ""
    groups: dict[bool, dict[tuple[str, int], int]] = {True: {}, False: {}}
    series: list[Series] = []
    for panel in alike:
        for each in panel.series:
            if each.style in _SAME_IN_EVERY_PANEL:
                is_named = any(other.label == each.label for other in series)
                series.append(replace(each, label="" if is_named else each.label))
                continue
            looks = groups[each.style.startswith("model")]
            group = looks.setdefault((panel.title, each.group), len(looks))
            # A line has the colour of its points, which are named.
            label = panel.title if title else f"{each.label}: {panel.title}"
            series.append(replace(each, label=label * each.has_markers, group=group))
    ticks = sorted({tick for panel in alike for tick in panel.x_ticks or ()})
    return replace(first, series=series, title=title, x_ticks=ticks if first.x_ticks else None)
