"""The curve against the predictor, split by each condition that may add to it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.curves import make_levels
from visavis.analysis.trials import Trials, is_text
from visavis.figures.charts import Chart, Panel, Series
from visavis.results.dataset import Dataset, kept_with_dataset
from visavis.results.rates.measures import measure_label
from visavis.results.testing.claim_words import say_columns
from visavis.results.testing.claims import Claim, plans_of, tested_trials
from visavis_stimuli.array_types import Indices

_BANDS = ("Low", "Middle", "High")
_MAX_LINES = 6
_MAX_POINTS = 8
_BINS = 5


@kept_with_dataset
def sufficiency_chart(dataset: Dataset) -> Chart | None:
    plan = plans_of(dataset).get(Claim.SUFFICIENCY)
    if plan is None or is_text(dataset.trials.stimuli[plan.held[0]]):
        return None
    trials, predictor = tested_trials(dataset), plan.held[0]
    y_label = measure_label(dataset, "hit_rate" if dataset.has_hits else "rate")
    x_label, looks, panels = dataset.axis_label(predictor), dict[str, int](), []
    for name in plan.tested:
        line, labels, ranges = _lines(trials.stimuli[name][trials.stimulus])
        if len(labels) > _MAX_LINES:
            continue
        series = [
            _series(trials.where(line == at), predictor, label, looks.setdefault(label, len(looks)))
            for at, label in enumerate(labels)
        ]
        title = ": ".join(filter(None, [dataset.axis_label(name), "; ".join(ranges)]))
        panels.append(Panel(x_label, y_label, series, title, "rate"))
    if not panels:
        return None
    label = say_columns(dataset.specification, [predictor])
    caption = (
        f"If {label} sufficed, the lines of a panel would differ only by sampling and by their "
        "chance rates. Points are means over trials; a line with more than "
        f"{_MAX_POINTS} values is in {_BINS} bins of about equal trial count. There are no bars, "
        "since bars for these stimuli would make an unusual stimulus look like an effect. The "
        "test allows for that."
    )
    title = f"The curve against {label}, split by each condition"
    return Chart(
        title, dataset.included, caption, panels, 2 if len(panels) == 4 else min(len(panels), 3)
    )


def _lines(values: NDArray[Any]) -> tuple[Indices, list[str], list[str]]:
    """Each trial's line; the lines' labels; and for numbers, the range that each holds."""
    levels, level = np.unique(values, return_inverse=True)
    if is_text(values):
        return level, levels.tolist(), []
    bands = np.array_split(levels, min(len(levels), len(_BANDS)))
    ranges = [" to ".join(dict.fromkeys(f"{end:.4g}" for end in band[[0, -1]])) for band in bands]
    labels = _BANDS if len(bands) == len(_BANDS) else _BANDS[::2]
    line = np.repeat(np.arange(len(bands)), [len(band) for band in bands])[level]
    return line, [f"{label} levels" for label in labels], ranges


def _series(trials: Trials, predictor: str, label: str, look: int) -> Series:
    x = trials.stimuli[predictor][trials.stimulus]
    levels = make_levels(x, np.ones(len(x)), _BINS if len(np.unique(x)) > _MAX_POINTS else 0)
    counts = np.bincount(levels.of_stimulus, minlength=len(levels.x))
    hits = np.bincount(levels.of_stimulus, trials.outcome, len(levels.x))
    seen = counts > 0
    return Series(label, "subjects", levels.x[seen], hits[seen] / counts[seen], group=look)
