"""Checks on the columns of a trial table, which may come from any source."""

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.array_types import Floats, Indices
from visavis_stimuli.fitted_model import Columns

MAX_CONDITIONS = 50


def numbers(trials: Columns, name: str) -> Floats:
    if name not in trials:
        raise ValueError(f"The table has no column named {name}, which this fit needs.")
    try:
        values = np.asarray(trials[name], dtype=float)
    except ValueError as error:
        raise ValueError(f"The column {name} must hold numbers ({error}).") from error
    if not np.isfinite(values).all():
        raise ValueError(f"The column {name} must hold a finite number in every row.")
    return values


def distinct_rows(columns: list[Floats]) -> tuple[list[Floats], Indices]:
    """The distinct combinations, column by column, and which of them each trial has."""
    # Sorting one integer code is many times as fast as np.unique over rows.
    levels = [np.unique(column) for column in columns]
    shape = [len(level) for level in levels]
    codes = np.ravel_multi_index(tuple(map(np.searchsorted, levels, columns)), shape)
    present = np.unique(codes)
    positions = np.unravel_index(present, shape)
    rows = [level[position] for level, position in zip(levels, positions, strict=True)]
    return rows, np.searchsorted(present, codes)


def split_conditions(
    trials: Columns, names: tuple[str, ...]
) -> list[tuple[dict[str, float], NDArray[np.bool_] | slice]]:
    """Each combination of those named columns that the table has, with the trials it covers."""
    present = [name for name in names if name in trials]
    if not present:
        return [({}, slice(None))]
    rows, which = distinct_rows([numbers(trials, name) for name in present])
    count = len(rows[0])
    if count > MAX_CONDITIONS:
        raise ValueError(
            f"The table has {count} conditions of {' and '.join(present)}. "
            f"Each is fitted apart, and the limit is {MAX_CONDITIONS}."
        )
    return [
        (dict(zip(present, map(float, row), strict=True)), which == index)
        for index, row in enumerate(zip(*rows, strict=True))
    ]
