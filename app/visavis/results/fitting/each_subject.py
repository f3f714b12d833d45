"""A panel for each subject: their own points, and the function fitted to them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from visavis.analysis.curves import Bars
from visavis.analysis.psychometric import Psychometric
from visavis.figures.charts import Chart, Series
from visavis.results.dataset import Dataset
from visavis.results.fitting.threshold_charts import along
from visavis.results.fitting.thresholds import fit_thresholds, fitted_scale
from visavis.results.rates.curve_charts import as_panel, as_series, fitted_curve
from visavis.results.rates.curves import say_method
from visavis.results.rates.measures import Measured, measure_rates
from visavis.results.slices import Slice, slices_of
from visavis_stimuli.fitted_model import Fit
from visavis_stimuli.words import count_of

PANELS_PER_PAGE = 20


def page_count(dataset: Dataset) -> int:
    return math.ceil(len(dataset.observers(models=False)) / subjects_per_page(dataset))


def each_subject_chart(
    dataset: Dataset, bars: Bars, page: int, fits: Mapping[str, Sequence[Fit]]
) -> Chart | None:
    """`fits` are those of the paradigm's own observer, if it has one."""
    shared = _fitted_panels(dataset)
    if not (shared and dataset.has_subjects):
        return None
    size, pages = subjects_per_page(dataset), page_count(dataset)
    page = min(page, pages)
    studies = {study.name: study for study in dataset.studies}
    panels, drawn = [], []
    for at in dataset.observers(models=False)[(page - 1) * size : page * size]:
        study, name = studies[dataset.origins[at][0]], dataset.origins[at][1]
        own = study.trials.where(study.trials.observer == study.trials.observers.index(name))
        alone, pooled_name = replace(study, table=own), dataset.trials.observers[at]
        for measured in measure_rates(alone, shared[0].curve, bars):
            if not measured.subjects:
                continue
            drawn.append(measured)
            line = fitted_curve(study, measured, fits.get(pooled_name, ()))
            line = line or _psychometric_curve(dataset, study, name, measured)
            points = as_series(dataset.subjects_label, "subjects", measured.subjects, joined=False)
            panel = as_panel(study, measured, [points, line] if line else [points])
            panels.append(replace(panel, title=f"{pooled_name}, {panel.title}".strip(", ")))
    if not panels:
        return None
    caption = f"{say_method(dataset, drawn, bars)} Each line is fitted to that subject alone."
    if any(len(panel.series) == 1 for panel in panels):
        caption += " Where there is no line, the subject has no fit; the table of fits says why."
    if pages > 1:
        caption += f" Part {page} of {pages}, with at most {count_of(size, 'subject')}."
    columns = 3 if len(shared) % 3 == 0 else min(len(panels), 4)
    return Chart("Each subject's fit", dataset.included, caption, panels, columns)


def _fitted_panels(dataset: Dataset) -> list[Slice]:
    """Those of the group's curves through which a function is fitted."""
    wanted = dataset.specification
    if not wanted.fitted_model:
        return list(
            {str(each.slice.split): each.slice for each in fit_thresholds(dataset)}.values()
        )
    own = [curve for curve in wanted.curves if curve in dataset.paradigm.curves]
    return slices_of(dataset, own[0]) if own else []


def subjects_per_page(dataset: Dataset) -> int:
    return max(PANELS_PER_PAGE // max(len(_fitted_panels(dataset)), 1), 1)


def _psychometric_curve(
    whole: Dataset, study: Dataset, name: str, measured: Measured
) -> Series | None:
    own = (each for each in fit_thresholds(whole) if each.study is study)
    fit = next(
        (each.subjects.get(name) for each in own if each.slice.split == measured.split), None
    )
    if not isinstance(fit, Psychometric):
        return None
    x = along(study, measured)
    return Series("Fit", "subjects fit", x, fit.rate(fitted_scale(study, x)))
