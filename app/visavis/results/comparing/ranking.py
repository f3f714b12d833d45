"""The models' standings as a table and a figure."""

from collections.abc import Callable, Sequence

import numpy as np

from visavis.figures.charts import Marks, RowChart, Rows, Strip
from visavis.results.comparing.ranking_words import (
    LIMIT,
    PICKED,
    WITHIN,
    WITHIN_LIMIT,
    say_figure,
    say_table,
)
from visavis.results.comparing.standings import Standing, Standings, can_rank, standings
from visavis.results.dataset import Dataset, number
from visavis.results.headings import Coded
from visavis.results.stacking import STUDY
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.array_types import Floats

_ALWAYS = ("model", "rate", "kappa", "item_r", "behind_best")
"""Programs can count on these columns. Any other is left out if it is empty."""


def models_table(dataset: Dataset) -> Table | None:
    studies = _standings(dataset)
    if not studies:
        return None
    labels: dict[Cell, str] = {
        name: each.study.model_label(name) for each in studies for name in each.study.models
    }
    headings = [
        *([STUDY] if dataset.pool_of else []),
        Coded("model", "Model", labels=labels),
        Heading("stimuli", "Stimuli", ",d"),
        Heading("rate", dataset.outcome_label, ".3f"),
        Heading("rate_difference", "Less subjects'", "+z.3f"),
        Heading("kappa", "Mean κ", "z.3f"),
        Heading("kappa_half_width", "κ ±", ".3f"),
        Heading("kappa_max", "Max κ", "z.3f"),
        Heading("behind_best", "Behind the best", "z.3f"),
        Heading("behind_half_width", "Behind ±", ".3f"),
        Heading("behind_picked_half_width", "± as picked", ".3f"),
        Heading("verdict", "Verdict"),
        Heading("item_r", "Item r", "z.3f"),
        Heading("item_r_half_width", "r ±", ".3f"),
        Heading("item_r_ceiling", "Ceiling of r", ".3f"),
        Heading("item_r_within", "r within conditions", "z.3f"),
        Heading("item_r_within_half_width", "r within ±", ".3f"),
        Heading("item_r_within_ceiling", "Ceiling within", ".3f"),
    ]
    records = [_record(each, model) for each in studies for model in each.models]
    headings = [
        heading
        for heading in headings
        if heading.name in _ALWAYS or any(each[heading.name] is not None for each in records)
    ]
    rows = [[record[heading.name] for heading in headings] for record in records]
    return Table(
        "Each model's standing", headings, rows, f"{dataset.included} {say_table(studies)}"
    )


def _record(among: Standings, model: Standing) -> dict[str, Cell]:
    kappa, gap = model.kappa.interval, model.gap
    numbers = {
        "rate": model.rate.value,
        "rate_difference": model.rate.value - model.subjects_rate,
        "kappa": kappa.value,
        "kappa_half_width": (kappa.high - kappa.low) / 2,
        "kappa_max": model.kappa.maximum,
        "behind_best": gap.value,
        "behind_half_width": gap.half_width,
        "behind_picked_half_width": gap.picked_half_width if among.contenders > 2 else np.nan,
        "item_r": model.overall.value,
        "item_r_half_width": (model.overall.high - model.overall.low) / 2,
        "item_r_ceiling": model.overall.ceiling,
        "item_r_within": model.within.value,
        "item_r_within_half_width": (model.within.high - model.within.low) / 2,
        "item_r_within_ceiling": model.within.ceiling,
    }
    if model is among.best and any(each.gap.half_width > 0 for each in among.models):
        numbers["behind_half_width"] = 0
    is_compared = can_rank(among.study) and len(among.models) > 1
    return {
        "study": among.study.name,
        "model": model.name,
        "stimuli": model.stimuli if among.study.has_stimuli else None,
        "verdict": model.verdict.value if is_compared else None,
        **{name: number(value) for name, value in numbers.items()},
    }


def models_chart(dataset: Dataset) -> RowChart | None:
    studies = _standings(dataset)
    groups = [
        Rows(
            each.study.name if dataset.pool_of else "",
            [each.study.model_label(model.name) for model in each.models],
            strips,
        )
        for each in studies
        if (strips := _strips(each))
    ]
    if not groups:
        return None
    drawn = {marks.label for rows in groups for strip in rows.strips for marks in strip.marks}
    title = f"Models beside {dataset.subjects_label.lower()}" if dataset.has_subjects else "Models"
    return RowChart(title, dataset.included, say_figure(studies, drawn), groups)


def _strips(among: Standings) -> list[Strip]:
    """Those in which some model has a value."""

    def each(read: Callable[[Standing], object]) -> Floats:
        return np.array([read(model) for model in among.models], np.float64).T

    study = among.study
    gap, half, picked = each(lambda model: model.gap[:3])
    rates = [
        Marks("", "dot", *each(lambda model: model.rate)),
        Marks(study.subjects_label, "subjects", each(lambda model: model.subjects_rate)),
    ]
    kappas = [
        Marks("", "dot", *each(lambda model: model.kappa.interval)),
        Marks(study.subjects_label, "subjects", each(lambda _: among.between_subjects)),
        Marks(LIMIT, "limit", each(lambda model: model.kappa.maximum)),
    ]
    gaps = [Marks("", "dot", gap, gap - half, gap + half)]
    if among.contenders > 2:
        gaps.append(Marks(PICKED, "thin bar", gap + 0 * picked, gap - picked, gap + picked))
    correlations = [
        Marks("", "dot", *each(lambda model: model.overall[:3])),
        Marks(LIMIT, "limit", each(lambda model: model.overall.ceiling)),
        Marks(WITHIN, "ring", each(lambda model: model.within.value)),
        Marks(WITHIN_LIMIT, "dotted limit", each(lambda model: model.within.ceiling)),
    ]
    strips = [
        Strip(study.outcome_label, rates, is_rate=True),
        Strip("Mean κ with subjects", kappas),
        *([Strip("Behind the best, in κ", gaps)] if len(among.models) > 1 else []),
        Strip("Item r", correlations),
    ]
    return [
        Strip(strip.label, [own for own in strip.marks if _has_values(own)], strip.is_rate)
        for strip in strips
        if _has_values(strip.marks[0])
    ]


def _has_values(marks: Marks) -> bool:
    return bool(np.isfinite(marks.values).any())


def _standings(dataset: Dataset) -> Sequence[Standings]:
    return [standings(study) for study in dataset.studies if study.has_model]
