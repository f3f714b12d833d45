"""Sorts stimuli into the panels of a curve, and into levels along its axis.

A yes/no task's target-absent stimuli may have no level of their own: their cell is empty, or holds
one value for all. They then serve every level, and every panel.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from visavis.analysis.curves import Levels, make_levels
from visavis.analysis.spacing import is_ratio_spaced
from visavis.analysis.trials import group_codes, is_text
from visavis.errors import Refused
from visavis.results.dataset import Dataset, with_axes
from visavis_stimuli.array_types import Flags, Indices
from visavis_stimuli.paradigm import Curve

MAX_LEVELS = 48
MAX_SPLITS = 24
Split = dict[str, Any]
"""The value of each column that a curve is split by."""


@dataclass(frozen=True)
class Axis:
    levels: Levels
    is_binned: bool
    is_placed: Flags
    """For each stimulus: whether it counts at its place in `levels`."""
    shares_absent: bool
    """Whether every level uses all the target-absent stimuli."""


@dataclass(frozen=True)
class Slice:
    """One panel's stimuli."""

    curve: Curve
    split: Split
    axis: Axis
    in_split: Flags
    """For each stimulus, whether or not a subject has seen it."""

    @property
    def chosen(self) -> Flags:
        return self.in_split & self.axis.is_placed


def plottable_columns(dataset: Dataset) -> list[str]:
    """A number with many values is binned, which text cannot be."""
    return [
        name
        for name, count in dataset.level_counts.items()
        if count <= MAX_LEVELS or not is_text(dataset.trials.stimuli[name])
    ]


def splittable_columns(dataset: Dataset) -> list[str]:
    return [name for name, count in dataset.level_counts.items() if count <= MAX_SPLITS]


def fittable_columns(dataset: Dataset) -> list[str]:
    """Those along which there can be a threshold: numbers with three levels or more."""
    stimuli, counts = dataset.trials.stimuli, dataset.level_counts
    return [name for name, count in counts.items() if count >= 3 and not is_text(stimuli[name])]


def unused_conditions(dataset: Dataset) -> list[str]:
    """Those that vary, and that no curve is plotted against or split by."""
    used = {name for each in dataset.specification.curves for name in (each.column, *each.split_by)}
    return [name for name in dataset.level_counts if name not in used]


def difficulty(dataset: Dataset) -> str | None:
    """The column that functions are fitted against.

    Unless one was chosen: the paradigm's, or the only condition that the design varies.
    """
    wanted = dataset.specification
    if len(own := set(map(difficulty, dataset.pool_of))) == 1:
        return own.pop()
    column = wanted.x or (wanted.paradigm.difficulty_column if wanted.paradigm else None)
    may_be_sole = column is None or (wanted.paradigm and wanted.paradigm.prefers_sole_condition)
    if may_be_sole and wanted.has_all_conditions and not (wanted.x or dataset.pool_of):
        varied = [name for name in wanted.crossed if name in dataset.level_counts]
        is_sole = len(varied) == 1 and varied[0] in fittable_columns(dataset)
        column = varied[0] if is_sole else column
    return None if column in wanted.by else column


def with_usual_scale(dataset: Dataset) -> Dataset:
    """Unless a scale was asked for: on a log one if the predictor's levels are spaced by ratios."""
    wanted, column = dataset.specification, difficulty(dataset)
    if wanted.fitting.log_x is not None or column not in dataset.level_counts:
        return dataset
    values = dataset.trials.stimuli[column][~dataset.lacks_target]
    if is_text(values) or not is_ratio_spaced(values):
        return dataset
    return with_axes(dataset, wanted.x, wanted.by, replace(wanted.fitting, log_x=True))


def check_axes(dataset: Dataset) -> None:
    """Refuses a choice of columns that gives no curves."""
    wanted = dataset.specification
    if not dataset.showings.any():
        return
    # An adaptive study's own columns may not have varied yet.
    own = {wanted.x, *wanted.search.track_columns} if wanted.search else set()
    own &= dataset.trials.stimuli.keys()
    for names, usable, use, limit in (
        ([wanted.x] if wanted.x else [], plottable_columns, "plotted against", MAX_LEVELS),
        (wanted.by, splittable_columns, "split by", MAX_SPLITS),
    ):
        for name in names:
            if name not in (*usable(dataset), *own):
                count = dataset.level_counts.get(name)
                cause = (
                    f"has {count:,} values, and the limit is {limit}" if count else "does not vary"
                )
                if name not in dataset.trials.stimuli:
                    cause = "is not a condition of every study here"
                raise Refused(f"Results cannot be {use} {name}, which {cause}.")
    if (panels := _split_codes(dataset, wanted.by).max() + 1) > MAX_SPLITS:
        listed = " and ".join(wanted.by)
        raise Refused(f"{listed} have {panels:,} combinations, and the limit is {MAX_SPLITS}.")
    if wanted.fitting.is_log and (cause := why_not_log(dataset)):
        raise Refused(cause)


def why_not_log(dataset: Dataset) -> str:
    """Empty if the functions can be of log x. A level of zero lies infinitely far to the left."""
    start, column = "A log axis or a Weibull function needs", difficulty(dataset)
    if column is None or column not in dataset.trials.stimuli:
        return f"{start} a column to plot against."
    values = dataset.trials.stimuli[column][~dataset.lacks_target]
    if is_text(values) or (values < 0).any():
        held = "text" if is_text(values) else "negative numbers"
        return f"{start} numbers from zero up, and {dataset.axis_label(column)} has {held}."
    return ""


def slices_of(dataset: Dataset, curve: Curve) -> list[Slice]:
    """None if its column does not vary."""
    if curve.column not in plottable_columns(dataset):
        return []
    axis = _axis(dataset, curve.column, curve.bins)
    return [Slice(curve, split, axis, own) for split, own in _splits(dataset, curve.split_by)]


def absent_have(dataset: Dataset, column: str) -> bool:
    """Whether target-absent stimuli come at this condition's levels, as with presentation times."""
    is_usable = bool(dataset.lacks_target.any()) and column in dataset.level_counts
    return is_usable and not _axis(dataset, column).shares_absent


def text_levels(dataset: Dataset, column: str) -> tuple[str, ...]:
    return tuple(np.unique(dataset.trials.stimuli[column][dataset.has_levels]).tolist())


def _axis(dataset: Dataset, column: str, bins: int = 0) -> Axis:
    values, has_levels = dataset.trials.stimuli[column], dataset.has_levels
    distinct = np.unique(values[has_levels])
    if is_text(values):
        bins = 0
    elif not bins and len(distinct) > MAX_LEVELS:
        bins = MAX_LEVELS // 2
    is_binned = 0 < bins < len(distinct)
    nearest = np.searchsorted(distinct, values).clip(max=len(distinct) - 1)
    if is_binned:
        showings = np.bincount(nearest[has_levels], dataset.showings[has_levels])
        binned = make_levels(distinct, showings.astype(np.float64), bins)
        levels = Levels(binned.x, binned.of_stimulus[nearest])
        has_place = ~np.isnan(values)
    else:
        names = text_levels(dataset, column) if is_text(values) else ()
        x = np.arange(len(names), dtype=np.float64) if names else distinct
        levels, has_place = Levels(x, nearest, names), distinct[nearest] == values
    is_absent = dataset.lacks_target & (dataset.showings > 0)
    absent_levels = len(np.unique(levels.of_stimulus[is_absent & has_place]))
    shares_absent = bool(is_absent.any()) and 2 * absent_levels <= max(len(levels.x), 2)
    return Axis(
        levels, is_binned, has_levels | is_absent & (has_place | shares_absent), shares_absent
    )


def _splits(dataset: Dataset, columns: tuple[str, ...]) -> list[tuple[Split, Flags]]:
    stimuli = dataset.trials.stimuli
    # In a pool, a column that was asked for may be constant in one of the studies.
    names = [name for name in columns if name in (*dataset.level_counts, *dataset.specification.by)]
    codes = _split_codes(dataset, names)
    if codes.max() >= MAX_SPLITS:
        names, codes = [], np.zeros_like(codes)
    serves_all = {name: dataset.lacks_target & _axis(dataset, name).shares_absent for name in names}
    examples = np.flatnonzero(dataset.has_levels)[np.unique(codes, return_index=True)[1]]
    splits = []
    for example in examples:
        split = {name: stimuli[name][example].item() for name in names}
        chosen = np.ones(dataset.trials.stimulus_count, np.bool_)
        for name, value in split.items():
            chosen &= (stimuli[name] == value) | serves_all[name]
        splits.append((split, chosen))
    return splits


def _split_codes(dataset: Dataset, names: Sequence[str]) -> Indices:
    """For each stimulus that has levels, the number of its combination of these columns."""
    columns = [dataset.trials.stimuli[name][dataset.has_levels] for name in names]
    return group_codes(columns, int(dataset.has_levels.sum()))
