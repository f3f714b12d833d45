"""Agreement between observers, trial by trial (Blusseau et al., Tables 4 to 6)."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from visavis.analysis.agreement import (
    Answers,
    Counts,
    count_pairs,
    p_value,
    p_within_conditions,
)
from visavis.analysis.consistency import MAX_PEERS, consistency
from visavis.analysis.trials import Indices
from visavis.errors import Refused
from visavis.figures.charts import HeatMap
from visavis.lab.results.dataset import Dataset, number
from visavis.tabular.writing import Cell, Heading, Table

SUBJECTS_PER_PAGE = 300
MAX_OBSERVERS_FOR_ALL_PAIRS = 1500
MAX_UNRANKED = 40
MAX_MATRIX_OBSERVERS = 16
MAX_CELLS = 100_000_000
METHOD = (
    "Two observers share n trials and have the same outcome on k. p is the chance of at least "
    "that under independence; p within conditions shuffles only among trials of the same "
    "condition, so it discounts agreement that difficulty alone explains. κ is Cohen's."
)


@lru_cache(maxsize=2)
def _answers(dataset: Dataset) -> Answers:
    if len(dataset.trials.observers) * dataset.trials.stimulus_count > MAX_CELLS:
        raise Refused(f"Agreement is limited to {MAX_CELLS:,} observers × distinct stimuli.")
    return Answers.of(dataset.trials)


def page_count(dataset: Dataset) -> int:
    return max(1, math.ceil(len(dataset.observers(models=False)) / SUBJECTS_PER_PAGE))


def observers_on_page(dataset: Dataset, page: int) -> Indices:
    """The model, then subjects, with those who saw the same stimuli together."""
    subjects = dataset.observers(models=False)
    first_stimulus = _answers(dataset).seen[subjects].argmax(axis=1) if len(subjects) else subjects
    ordered = subjects[np.argsort(first_stimulus, kind="stable")]
    shown = ordered[(page - 1) * SUBJECTS_PER_PAGE : page * SUBJECTS_PER_PAGE]
    return np.concatenate([dataset.observers(models=True), shown])


def heat_map(dataset: Dataset, page: int) -> HeatMap | None:
    shown = observers_on_page(dataset, page)
    if len(shown) < 2:
        return None
    kappa = count_pairs(_answers(dataset), shown, shown).kappa
    np.fill_diagonal(kappa, np.nan)
    if len(shown) > MAX_UNRANKED:
        # Ranked, a crowd is a gradient with its odd observers at the end, rather than noise.
        first_stimulus = _answers(dataset).seen[shown].argmax(axis=1)
        order = np.lexsort(
            (-np.nansum(kappa, axis=1), first_stimulus, ~dataset.trials.is_model[shown])
        )
        shown, kappa = shown[order], kappa[np.ix_(order, order)]
    caption = (
        "Cohen's κ on the trials that each pair shares: 0 is what their rates alone would give, "
        "1 is the same outcome on every trial. A pair with no shared trial is blank."
    )
    if len(shown) > MAX_UNRANKED:
        caption += " Within each sequence, subjects are ranked by their mean κ."
    labels = [dataset.trials.observers[at] for at in shown]
    return HeatMap("Error consistency", _included(dataset, page), caption, labels, kappa)


def pairs_table(
    dataset: Dataset,
    rows: Indices,
    columns: Indices,
    title: str,
    note: str = "",
    *,
    within: bool = True,
) -> Table:
    """Each pair of one of `rows` with one of `columns` that shares a trial, once."""
    answers = _answers(dataset)
    counts = count_pairs(answers, rows, columns)
    twice = np.isin(rows, columns)[:, None] & np.isin(columns, rows) & (rows[:, None] >= columns)
    i, j = np.nonzero((counts.n > 0) & ~twice)
    pairs: Counts = counts[i, j]
    names = np.array(dataset.trials.observers, dtype=object)
    cells = {
        Heading("a", "Observer"): names[rows[i]],
        Heading("b", "With"): names[columns[j]],
        Heading("n", "n", "d"): pairs.n,
        Heading("k", "k", "d"): pairs.k,
        Heading("p", "p", ".2g"): p_value(pairs),
        Heading("kappa", "κ", ".2f"): np.where(np.isnan(pairs.kappa), np.array(None), pairs.kappa),
    }
    if within and dataset.condition is not None:
        cells[Heading("p_within", "p within conditions", ".2g")] = p_within_conditions(
            answers, rows[i], columns[j], dataset.condition
        )
    table_rows = list(zip(*(values.tolist() for values in cells.values()), strict=True))
    return Table(title, list(cells), table_rows, f"{note or dataset.included} {METHOD}")


def page_pairs_table(dataset: Dataset, page: int) -> Table:
    shown = observers_on_page(dataset, page)
    return pairs_table(dataset, shown, shown, "Agreement of every pair", _included(dataset, page))


def every_pair_table(dataset: Dataset, notify: Callable[[str], None]) -> Table:
    """As much as is reasonable of a table that grows with the square of the observers."""
    everyone = np.arange(len(dataset.trials.observers))
    if len(everyone) > MAX_OBSERVERS_FOR_ALL_PAIRS:
        notify(
            f"Above {MAX_OBSERVERS_FOR_ALL_PAIRS:,} observers, only the model's pairs are listed."
        )
        return with_model_table(dataset)
    return pairs_table(dataset, everyone, everyone, "Agreement", within=page_count(dataset) == 1)


def with_model_table(dataset: Dataset) -> Table:
    subjects, models = dataset.observers(models=False), dataset.observers(models=True)
    return pairs_table(dataset, subjects, models, "Agreement with the model")


def one_observer_table(dataset: Dataset, name: str) -> Table:
    if name not in dataset.trials.observers:
        raise Refused(f"There is no observer {name!r} in this analysis.")
    everyone = np.arange(len(dataset.trials.observers))
    own = dataset.trials.observers.index(name)
    return pairs_table(dataset, everyone[[own]], np.delete(everyone, own), f"Agreement of {name}")


def matrix_fits_a_page(dataset: Dataset) -> bool:
    return len(dataset.trials.observers) <= MAX_MATRIX_OBSERVERS


def matrix_table(dataset: Dataset, page: int) -> Table:
    """The paper's layout: (k, p) above the diagonal."""
    shown = observers_on_page(dataset, page)
    shown = shown[np.argsort(dataset.trials.is_model[shown], kind="stable")]
    counts = count_pairs(_answers(dataset), shown[:-1], shown[1:])
    filled = np.triu(counts.n > 0)
    cells = np.full(filled.shape, "", dtype=object)
    pairs = counts[filled]
    cells[filled] = [
        f"({k}, {p:.2g})" for k, p in zip(pairs.k.tolist(), p_value(pairs).tolist(), strict=True)
    ]
    names = [dataset.trials.observers[at] for at in shown]
    headings = [Heading("subject", "Subject"), *(Heading(name, name) for name in names[1:])]
    rows = [[name, *row] for name, row in zip(names[:-1], cells.tolist(), strict=True)]
    note = (
        "Each cell is (k, p): the trials with the same outcome, and the chance of at least as many."
    )
    return Table("Agreement (k, p)", headings, rows, f"{_included(dataset, page)} {note}")


def consistency_table(dataset: Dataset) -> Table:
    found = consistency(
        _answers(dataset), dataset.observers(models=False), dataset.observers(models=True)
    )
    means = {
        "With each other": found.between_subjects,
        "With the model": found.with_model,
        "Difference (model − each other)": found.difference,
    }
    rows: list[list[Cell]] = [
        [name, found.subjects, *map(number, mean)]
        for name, mean in means.items()
        if not np.isnan(mean.value)
    ]
    if np.isnan(found.difference.low):
        verdict = (
            "The comparison needs the model, and three subjects who share trials with another."
        )
    elif found.difference.high < 0:
        verdict = "They agree with the model less than with each other."
    elif found.difference.low > 0:
        verdict = "They agree with the model more than with each other."
    else:
        verdict = "The difference cannot be told from zero."
    headings = [
        Heading("comparison", dataset.subjects_label),
        Heading("subjects", "Subjects", ",d"),
        Heading("kappa", "Mean κ", ".3f"),
        Heading("low", "95% low", ".3f"),
        Heading("high", "95% high", ".3f"),
    ]
    method = f"Intervals span subjects and stimuli; a subject has at most {MAX_PEERS} peers."
    title = "Do subjects agree with the model as much as with each other?"
    return Table(title, headings, rows, f"{verdict} {dataset.included} {method}")


def _included(dataset: Dataset, page: int) -> str:
    pages = page_count(dataset)
    return dataset.included + (f" Part {page} of {pages}." if pages > 1 else "")
