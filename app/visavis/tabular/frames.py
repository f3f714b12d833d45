"""DataFrames: one that is given is checked and understood like any table that was read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from visavis.errors import Refused
from visavis.tabular.headings import WantedColumns
from visavis.tabular.reading import MAX_ROWS, TextColumn, TextTable


def read_frame(frame: pd.DataFrame, source: str, wanted: WantedColumns) -> TextTable:
    """A row's "line" is its position, from 1. Named levels of the index count as columns."""
    if not 0 < len(frame) <= MAX_ROWS:
        raise Refused(f"{source} has {len(frame):,} rows, and must have 1 to {MAX_ROWS:,}.")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    header = [str(name).strip() for name in frame.columns]
    places, limits = wanted.places(header, source)
    columns = {}
    for name, at in places.items():
        index, values = _distinct(frame.iloc[:, at])
        if len(values) <= limits.get(name, MAX_ROWS):
            columns[name] = _column(index, values)
    titles = {name: header[places[name]] for name in columns}
    return TextTable(source, columns, np.arange(1, len(frame) + 1), "", titles, header)


def as_frame(rows: Sequence[Sequence[Any]], names: list[str]) -> pd.DataFrame:
    """As if read from a CSV file: a column with no value is NaN, and not None."""
    frame = pd.DataFrame(rows, columns=names)
    return frame.astype(dict.fromkeys(frame.columns[frame.isna().all()], float))


def _distinct(cells: "pd.Series[Any]") -> tuple[Any, "pd.Index[Any]"]:
    try:
        return pd.factorize(cells, use_na_sentinel=False)
    except TypeError:  # Such as lists of keys.
        return pd.factorize(cells.map(str), use_na_sentinel=False)


def _column(index: Any, values: "pd.Index[Any]") -> TextColumn:
    is_missing = pd.isna(values).tolist()
    texts = [
        "" if missing else _text(value)
        for value, missing in zip(values.tolist(), is_missing, strict=True)
    ]
    numbers = None
    if values.dtype.kind in "iuf":
        numbers = values.to_numpy(np.float64, na_value=np.nan)
    is_plain = numbers is not None and not np.isinf(numbers).any()
    return TextColumn(texts, index.astype(np.int32), numbers if is_plain else None)


def _text(value: object) -> str:
    """pandas holds subject 1 as 1.0 in a column that has an empty cell."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value)
