"""What an adaptive study's export says of its procedure."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.adaptive.pool import track_name
from visavis.adaptive.search import COLUMNS, EASIER, Search
from visavis.errors import Refused
from visavis.results.reading.file_conditions import own_column, sole_value
from visavis.tabular.headings import heading
from visavis.tabular.reading import MISSING, TextTable

IS_CATCH = "is_catch"
_MARK = "adaptive_method"


def search_in(tests: TextTable) -> Search | None:
    """None unless these test trials are an adaptive study's."""
    if _MARK not in tests or tests.is_among(_MARK, MISSING).all():
        return None
    _require(tests, COLUMNS)
    said = sole_value(tests, "adaptive_tracks").split("|")
    by = tuple(heading(name) for name in said if name.lower() not in MISSING)
    column = heading(sole_value(tests, "adaptive_column"))
    _require(tests, [column, *by])
    conditions = {name: own_column(tests, name) for name in by}
    lows, highs = tests.numbers("pool_low"), tests.numbers("pool_high")
    ends = {}
    for row in np.unique(tests.names("adaptive_track")[1], return_index=True)[1]:
        name = track_name(by, {name: values[row].item() for name, values in conditions.items()})
        ends[name or ""] = float(lows[row]), float(highs[row])
    if any(low >= high for low, high in ends.values()):
        raise Refused(f"{tests.source}: pool_low must be below pool_high.")
    return Search(
        sole_value(tests, _MARK),
        column,
        bool(tests.words("adaptive_scale", ("linear", "log"))[0] == "log"),
        str(tests.words("adaptive_easier", tuple(EASIER.values()))[0]),
        by,
        tuple(sorted(ends.items())),
    )


def _require(tests: TextTable, names: Iterable[str]) -> None:
    if missing := [name for name in names if name not in tests]:
        raise Refused(
            f"{tests.source} is of an adaptive study, whose thresholds need the columns "
            f"{', '.join(missing)}. Export it again."
        )


def read_course(table: TextTable) -> dict[str, NDArray[Any]]:
    """The fields of `Trials` that only an adaptive study needs."""
    place = table.numbers("trial") if "trial" in table else np.arange(1, len(table.lines) + 1)
    course: dict[str, NDArray[Any]] = {"place": place.astype(np.int32)}
    if IS_CATCH in table:
        course[IS_CATCH] = table.is_among(IS_CATCH, ("1", "1.0", "true"))
    return course
