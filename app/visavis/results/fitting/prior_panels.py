"""The panels of the priors' figure: each prior over direction, then the parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from visavis.figures.charts import Panel, Series, Style
from visavis.results.dataset import Dataset
from visavis_stimuli.array_types import Floats
from visavis_stimuli.fitted_model import Fit, FittedModel, Parameter, PopulationFit
from visavis_stimuli.words import count_of

_DIRECTIONS = 361


def parameter_label(parameter: Parameter) -> str:
    return f"{parameter.label} ({parameter.unit})" if parameter.unit else parameter.label


@dataclass(frozen=True)
class _Line:
    """A fit, and how it is drawn in every panel."""

    fit: Fit
    label: str
    is_model: bool
    group: int


@dataclass(frozen=True)
class PriorPanels:
    dataset: Dataset
    model: FittedModel
    pooled: Sequence[PopulationFit]
    subjects: Sequence[Fit]
    models: Mapping[str, Sequence[Fit]]
    singles: bool
    """Whether each subject's prior is drawn too."""

    @cached_property
    def panels(self) -> list[Panel]:
        return [*self._densities, *self._parameter_panels.values()]

    def caption(self) -> str:
        said = []
        if self._densities:
            whose = "at the subjects' mean parameters" if self.pooled else "as fitted"
            said.append(f"Polar panels: each prior's density per degree of direction, {whose}.")
        if self._parameter_panels:
            said.append(self._say_parameter_panels())
        if counts := {count for pool in self.pooled for count in pool.subjects.values() if count}:
            fewest = f"{min(counts):,} to " if len(counts) > 1 else ""
            said.append(
                f"Each mean is of {fewest}{count_of(max(counts), self.dataset.subject_noun)}."
            )
        for parameter, panel in self._parameter_panels.items():
            top = parameter.plotted_up_to
            drawn = [
                each.y if each.high is None else np.fmax(each.y, each.high) for each in panel.series
            ]
            if top in np.concatenate(drawn):
                said.append(
                    f"{parameter.label}: points and bars above {top:g} {parameter.unit}, "
                    "as with no preference, are cut there or at the panel's top."
                )
        return " ".join(said)

    @cached_property
    def _lines(self) -> list[_Line]:
        say = self.dataset.say_condition
        lines = [
            _Line(fit, say(fit.condition) or f"{self.dataset.subjects_label}, mean", False, group)
            for group, fit in enumerate(self.pooled)
        ]
        if len(lines) > 1:  # Beside the subjects' conditions, a model's would crowd the panels.
            return lines
        of_models = [(name, fit) for name, own in self.models.items() for fit in own]
        for group, (name, fit) in enumerate(of_models):
            parts = (self.dataset.model_label(name), say(fit.condition))
            lines.append(_Line(fit, ": ".join(filter(None, parts)), True, group))
        return lines

    @cached_property
    def _densities(self) -> list[Panel]:
        direction_deg = np.linspace(0, 360, _DIRECTIONS)
        by_prior: dict[str, list[Series]] = {}
        for line in self._lines:
            style: Style = "model fit" if line.is_model else "subjects fit"
            for prior, density in self.model.priors(line.fit, direction_deg).items():
                series = Series(line.label, style, direction_deg, density, group=line.group)
                by_prior.setdefault(prior, []).append(series)
        for group, pool in enumerate(self.pooled if self.singles else ()):
            own = [fit for fit in self.subjects if fit.condition == pool.condition]
            each = [self.model.priors(fit, direction_deg) for fit in own]
            for prior, drawn in by_prior.items():
                if rows := [priors[prior] for priors in each if prior in priors]:
                    singles = Series(
                        "Each subject's prior", "singles", direction_deg, np.array(rows)
                    )
                    drawn.insert(0, replace(singles, group=group))
        return [
            Panel(f"{prior} prior (density per degree)", "", series, y_axis="polar")
            for prior, series in sorted(by_prior.items())
        ]

    @cached_property
    def _parameter_panels(self) -> dict[Parameter, Panel]:
        draw = self._against_condition if len(self.pooled) > 1 else self._by_subject
        panels = {parameter: draw(parameter) for parameter in self.model.parameters}
        return {parameter: panel for parameter, panel in panels.items() if panel and panel.series}

    def _say_parameter_panels(self) -> str:
        what = (
            "the population's mean in each condition"
            if len(self.pooled) > 1
            else "each subject's estimate, in rising order, then the population's mean"
        )
        return f"Other panels: {what}. Bars are 95% intervals."

    def _by_subject(self, parameter: Parameter) -> Panel | None:
        own = _points(parameter, self.subjects)
        count = len(own)
        if not count:
            return None
        value, low, high = own[own[:, 0].argsort()].T
        ranks = np.arange(1.0, count + 1)
        series = [
            Series("Each subject", "subjects", ranks, value, low, high, group=2, joined=False),
            _mean_at(count + max(1, count / 12), parameter, self._lines[0]),
        ]
        return _panel(f"{self.dataset.subjects_label}, in order", parameter, series, [])

    def _against_condition(self, parameter: Parameter) -> Panel | None:
        against = parameter.plotted_against
        if against is None or len({fit.condition.get(against) for fit in self.pooled}) < 2:
            return None
        alike: dict[tuple[float, ...], list[Series]] = {}
        for line in self._lines:
            if line.fit.identifies(parameter):
                others = dict(line.fit.condition)
                mean = _mean_at(others.pop(against), parameter, line)
                alike.setdefault(tuple(others.values()), []).append(mean)
        series = []
        for means in alike.values():
            x, y = np.hstack([(each.x, each.y) for each in means])
            series += [*means, Series("Conditions otherwise alike", "chance", x, y)]
        ticks = sorted({fit.condition[against] for fit in self.pooled})
        return _panel(self.dataset.axis_label(against), parameter, series, ticks)


def _panel(x_label: str, parameter: Parameter, series: list[Series], ticks: list[float]) -> Panel:
    # On an axis from zero a bar with no upper end runs off the top, and flattens nothing.
    y_axis: Literal["free", "from zero"] = (
        "free" if np.isinf(parameter.plotted_up_to) else "from zero"
    )
    return Panel(x_label, parameter_label(parameter), series, y_axis=y_axis, x_ticks=ticks)


def _mean_at(x: float, parameter: Parameter, line: _Line) -> Series:
    value, low, high = _points(parameter, [line.fit]).T
    return Series(line.label, "subjects", np.array([x]), value, low, high, line.group)


def _points(parameter: Parameter, fits: Sequence[Fit]) -> Floats:
    """Value, low and high of the fits that identify the parameter; NaN with no interval."""
    points = []
    for fit in fits:
        if fit.identifies(parameter):
            estimate = fit.estimates[parameter.name]
            numbers = (estimate.value, estimate.low, estimate.high)
            value, low, high = (np.inf if each is None else each for each in numbers)
            points.append([value, np.nan, np.nan] if estimate.low is None else [value, low, high])
    return np.minimum(points, parameter.plotted_up_to)
