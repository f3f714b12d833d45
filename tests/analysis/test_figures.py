import numpy as np

from visavis.figures.charts import Chart, Panel, Series
from visavis.figures.panels import draw_panels

LEVELS = np.array([9, 15, 22.5, 30, 45, 90])


def panel(x, *heights):
    series = [Series(f"s{at}", "subjects", x, np.full(len(x), y)) for at, y in enumerate(heights)]
    return Panel("Jitter", "Time", series, y_axis="from zero", x_ticks=x.tolist())


def test_panels_share_axes_have_a_tick_at_each_level_and_keep_series_apart():
    chart = Chart("", "", "", [panel(LEVELS, 1, 1), panel(LEVELS[:3], 5)], columns=2)
    left, right = draw_panels(chart, width_in=6.9).axes
    assert (left.get_xlim(), left.get_ylim()) == (right.get_xlim(), right.get_ylim())
    assert [float(label.get_text()) for label in left.get_xticklabels()] == LEVELS.tolist()
    first, second = (line.get_xdata() for line in left.lines)
    assert ((first < LEVELS) & (second > LEVELS) & (second - first < 2)).all()
