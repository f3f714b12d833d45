"""Where values lie along the axes that panels share. Importing this does not load matplotlib."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from visavis.figures.charts import Chart, Panel, Series
from visavis_stimuli.array_types import Floats

_MIN_POINTS_TO_BREAK = 5
_FAR_END_SHARE = 0.2
"""Of the rest of the axis."""
_MARGIN = 0.05
_DODGE = 0.02
"""Of the axis."""
_LEAST = 1e-300


@dataclass(frozen=True)
class XScale:
    """Linear or logarithmic. An end with far points is shortened, so that they crush no curve."""

    values: Floats
    """The least value, the two ends of the regular part, and the greatest value."""
    places: Floats
    is_log: bool = False

    def place(self, x: Floats | Sequence[float]) -> Floats:
        regular = np.log10(np.maximum(x, _LEAST)) if self.is_log else x
        return self._with_far_ends(x, regular, self.values, self.places)

    def value_at(self, place: Floats) -> Floats:
        """The inverse of `place`."""
        regular = 10.0**place if self.is_log else place
        return self._with_far_ends(place, regular, self.places, self.values)

    def _with_far_ends(
        self, given: ArrayLike, regular: ArrayLike, source: Floats, target: Floats
    ) -> Floats:
        mapped = np.asarray(regular, np.float64)
        for end in self.far_ends:
            inner = -2 if end else 1
            share = np.subtract(given, source[inner]) / (source[end] - source[inner])
            far = target[inner] + share * (target[end] - target[inner])
            mapped = np.where(share > 0, far, mapped)
        return mapped

    @property
    def limits(self) -> tuple[float, float]:
        margin = _MARGIN * (self.places[-1] - self.places[0]) or 1
        return self.places[0] - margin, self.places[-1] + margin

    @property
    def far_ends(self) -> list[int]:
        """0 if the left end is shortened, −1 if the right is."""
        return [end for end, inner in ((0, 1), (-1, 2)) if self.values[end] != self.values[inner]]


def _x_scale(panels: Sequence[Panel]) -> XScale:
    """For panels that share their x axis."""
    series = [each for panel in panels for each in panel.series]
    levels = [tick for panel in panels for tick in panel.x_ticks or ()]
    every = _finite([levels, *(each.x for each in series)])
    if any(panel.is_log_x for panel in panels) and (every > 0).any():
        return _log_scale(every)
    points = np.unique(_finite(each.x for each in series if each.has_markers))
    least, most = (every.min(), every.max()) if len(every) else (0, 1)
    values, places = np.array([[least, least, most, most]] * 2, dtype=np.float64)
    has_ticks = any(panel.x_ticks is None or panel.x_ticks for panel in panels)
    if has_ticks and len(points) >= _MIN_POINTS_TO_BREAK:
        first, third = np.quantile(points, [0.25, 0.75])
        near = points[np.abs(points - (first + third) / 2) <= 2 * (third - first)]
        length = near[-1] - near[0]
        # Levels that a design spaces unevenly should look so, unless they leave no room at all.
        far = length * (3 if levels else 0.6)
        if points[0] < near[0] and near[0] - least > far:
            values[1], places[:2] = near[0], (near[0] - _FAR_END_SHARE * length, near[0])
        if points[-1] > near[-1] and most - near[-1] > far:
            values[2], places[2:] = near[-1], (near[-1], near[-1] + _FAR_END_SHARE * length)
    if any(panel.x_names for panel in panels):  # Each name has a slot, as a bar would.
        values = places = values + np.array([-0.3, -0.3, 0.3, 0.3])
    return XScale(values, places)


def _log_scale(every: Floats) -> XScale:
    """Zero is a far end."""
    low, high = every[every > 0].min(), every.max()
    places = np.log10([low, low, high, high])
    if every.min() < low:
        places[0] -= _FAR_END_SHARE * (places[-1] - places[0] or 1)
    return XScale(np.array([every.min(), low, high, high]), places, is_log=True)


def x_scales(chart: Chart) -> dict[str, XScale]:
    """By label."""
    flat = [panel for panel in chart.panels if panel.y_axis != "polar"]
    labels = {panel.x_label for panel in flat}
    return {label: _x_scale([each for each in flat if each.x_label == label]) for label in labels}


def y_limits(chart: Chart) -> dict[str, tuple[float, float]]:
    """By label."""
    labels = {panel.y_label for panel in chart.panels}
    return {
        label: _y_limits([each for each in chart.panels if each.y_label == label])
        for label in labels
    }


def _heights(series: Iterable[Series]) -> Floats:
    return _finite(y for each in series for y in (each.y, each.low, each.high) if y is not None)


def _y_limits(panels: Sequence[Panel]) -> tuple[float, float]:
    series = [each for panel in panels for each in panel.series]
    every = _heights(series)
    if panels[0].y_axis == "rate":  # The paper's bars can leave 0 to 1.
        return every.min(initial=0) - 0.04, every.max(initial=1) + 0.04
    if panels[0].y_axis in ("from zero", "polar"):
        # One wide bar or slow subject may run off the top, rather than flatten the means.
        means = _finite(each.y for each in series if each.style != "singles")
        return 0, (1 + _MARGIN) * min(every.max(initial=0), 2.5 * means.max(initial=0)) or 1
    least, most = (every.min(), every.max()) if len(every) else (0, 1)
    margin = _MARGIN * (most - least) or 1
    return least - margin, most + margin


def dodges(panel: Panel, scale: XScale) -> list[float]:
    """How far each series moves sideways, so that points at the same level do not overprint."""
    marked = [at for at, series in enumerate(panel.series) if series.has_markers]
    x = _finite(scale.place(panel.series[at].x) for at in marked)
    levels, shifts = np.unique(x), [0.0] * len(panel.series)
    if len(levels) < len(x):
        length = scale.limits[1] - scale.limits[0]
        room = np.median(np.diff(levels)) if len(levels) > 1 else length
        step = min(_DODGE * length, min(0.6 * room, 1.6 * _MARGIN * length) / len(marked))
        for rank, at in enumerate(marked):
            shifts[at] = step * (rank - (len(marked) - 1) / 2)
    return shifts


def say_liberties(chart: Chart) -> str:
    """For the caption: where the drawing departs from the numbers."""
    scales, said = x_scales(chart), []
    flat = [panel for panel in chart.panels if panel.y_axis != "polar"]
    if any(any(dodges(panel, scales[panel.x_label])) for panel in flat):
        said.append("Points at the same level are moved apart.")
    if logarithmic := sorted(label for label, scale in scales.items() if scale.is_log):
        said.append(f"The axis of {' and '.join(logarithmic)} is logarithmic.")
    if any(scale.far_ends for scale in scales.values()):
        said.append("Beyond the mark //, an axis is shortened.")
    limits = y_limits(chart)
    if any((_heights(each.series) > limits[each.y_label][1]).any() for each in chart.panels):
        said.append("A line that reaches the edge of a panel goes on beyond it.")
    return " ".join(said)


def _finite(arrays: Iterable[Floats | Sequence[float]]) -> Floats:
    values = np.concatenate([np.empty(0), *map(np.ravel, arrays)])
    return np.asarray(values[np.isfinite(values)])
