"""Adaptive sessions, track by track: the levels that each subject was led through."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from visavis.adaptive.tracks import LAG
from visavis.analysis.psychometric import Fit, Psychometric, Reason
from visavis.analysis.trials import Trials, rows_by_group
from visavis.figures.charts import Chart, Panel, Series, Style
from visavis.results.dataset import Dataset, number
from visavis.results.fitting import each_subject
from visavis.results.fitting.thresholds import (
    Thresholds,
    fit_thresholds,
    fitted_scale,
    searched_in,
    split_columns,
    without_for,
)
from visavis.results.headings import Scientific
from visavis.results.rates.observers import MEAN_RT
from visavis.results.stacking import STUDY, by_study
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.array_types import Indices
from visavis_stimuli.words import count_of, say_list

NO_RATES = (
    "The procedure holds every subject near the same rate, so rates are not shown: the threshold "
    "is the measure."
)
_MOST_NAMED = 8
_RUN_OFFS = {
    Reason.OFF_THE_EASY_END: "failed even the easiest",
    Reason.OFF_THE_HARD_END: "passed even the hardest",
}


@dataclass(frozen=True)
class _Track:
    fitted: Thresholds
    subject: str
    trials: Trials
    """In the order shown."""

    @property
    def fit(self) -> Fit:
        return self.fitted.subjects[self.subject]

    @property
    def flag(self) -> str:
        """Empty if the pool encloses the threshold's interval."""
        if not isinstance(fit := self.fit, Psychometric):
            return fit.reason.value
        searched = searched_in(self.fitted.study, self.fitted.slice)
        assert searched, "Only adaptive studies have tracks."
        is_below, is_above = fit.low < searched.low, fit.high > searched.high
        if not (is_below or is_above):
            return ""
        return f"interval passes the {'easy' if is_above == fit.rising else 'hard'} end of the pool"

    def title(self, whole: Dataset) -> str:
        study = self.fitted.study
        name = f"{study.name} {self.subject}" if whole.pool_of else self.subject
        return ", ".join(filter(None, [name, study.say_condition(self.fitted.slice.split)]))


def _tracks(dataset: Dataset, chosen: Sequence[int] | None = None) -> Iterator[_Track]:
    """Subject by subject: of the `chosen` observers, or of all."""
    fitted = [each for each in fit_thresholds(dataset) if each.study.specification.search]
    rows = {each.study.name: _rows_by_observer(each.study.subjects) for each in fitted}
    for at in dataset.observers(models=False).tolist() if chosen is None else chosen:
        study_name, subject = dataset.origins[at]
        for each in fitted:
            if each.study.name == study_name and subject in each.subjects:
                own = each.study.subjects.take(rows[study_name][subject])
                yield _Track(each, subject, own.on_stimuli(each.slice.in_split))


def _rows_by_observer(trials: Trials) -> dict[str, Indices]:
    rows = zip(trials.observers, rows_by_group(trials.observer, len(trials.observers)), strict=True)
    return {name: own[np.argsort(trials.place[own], kind="stable")] for name, own in rows}


def tracks_chart(dataset: Dataset, page: int) -> Chart | None:
    size, pages = each_subject.subjects_per_page(dataset), each_subject.page_count(dataset)
    page = min(page, pages)
    chosen = dataset.observers(models=False)[(page - 1) * size : page * size].tolist()
    panels = [_panel(each, each.title(dataset)) for each in _tracks(dataset, chosen)]
    if not panels:
        return None
    caption = (
        f"The level shown on each test trial. An answer first counts {LAG + 1} trials later, and "
        "a track that uses up an end of the pool drifts away from it. The threshold comes from "
        "refitting all of a track's trials, catch trials included."
    )
    if dataset.has_hits:
        caption += " Trials with no target have no level, and are not drawn."
    if pages > 1:
        caption += f" Part {page} of {pages}, with at most {count_of(size, 'subject')}."
    return Chart("Tracks", dataset.included, caption, panels, min(len(panels), 4))


def _panel(track: _Track, title: str) -> Panel:
    study, column = track.fitted.study, track.fitted.slice.curve.column
    trials = track.trials.on_stimuli(~study.lacks_target)
    x, y = trials.place.astype(float), fitted_scale(study, trials.stimuli[column][trials.stimulus])
    kinds: dict[tuple[str, Style], np.ndarray] = {
        ("", "path"): ~trials.is_catch,
        ("Right", "right"): trials.outcome,
        ("Wrong", "wrong"): ~trials.outcome,
        ("Catch trial", "ringed"): trials.is_catch,
    }
    series = [Series(*kind, x[own], y[own]) for kind, own in kinds.items() if own.any()]
    if isinstance(fit := track.fit, Psychometric):
        series.append(Series("Threshold", "published", x[[0, -1]], np.full(2, fit.threshold)))
    label = study.axis_label(column)
    return Panel(
        "Trial", f"log₁₀ {label}" if study.specification.fitting.is_log else label, series, title
    )


def tracks_table(dataset: Dataset) -> Table:
    tracks = list(_tracks(dataset))
    by = split_columns([each.fitted for each in tracks])
    rows = [_row(each, by) for each in tracks]
    headings = [
        STUDY,
        Heading("subject", "Subject"),
        *(Scientific(name, dataset.axis_label(name), "g") for name in by),
        Heading("trials", "Trials", "d"),
        Heading("catch_trials", "Catch trials", "d"),
        Heading("catch_missed", "Of those, missed", "d"),
        MEAN_RT,
        Heading("track_flag", "Flag"),
    ]
    note = " ".join(filter(None, [dataset.included, NO_RATES, say_run_off(dataset)]))
    return by_study(dataset, Table("Each track", headings, rows, note))


def _row(track: _Track, by: Sequence[str]) -> list[Cell]:
    trials, timed_ms = track.trials, track.trials.rt_ms[~np.isnan(track.trials.rt_ms)]
    return [
        track.fitted.study.name,
        track.subject,
        *map(track.fitted.slice.split.get, by),
        len(trials.outcome),
        int(trials.is_catch.sum()),
        int((trials.is_catch & ~trials.outcome).sum()),
        number(timed_ms.mean() / 1000) if len(timed_ms) else None,
        track.flag,
    ]


def say_run_off(dataset: Dataset) -> str:
    """Empty unless a subject's threshold lies beyond the pool."""
    said = []
    for reason, meaning in _RUN_OFFS.items():
        names = [
            f"{each.study.name} {name}" if dataset.pool_of else name
            for each in fit_thresholds(dataset)
            for name in without_for(reason, each.subjects)
        ]
        if names := list(dict.fromkeys(names)):
            said.append(f"{say_list(names, _MOST_NAMED)} {reason}: they mostly {meaning} stimuli.")
    counted = "Such a track has no threshold. A mean counts it as lying beyond that end."
    return " ".join([*said, counted]) if said else ""
