"""Agreement between pairs of observers, trial by trial (Blusseau et al., Tables 4 to 6)."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from visavis.analysis.agreement import Counts, count_pairs, p_value, p_within_conditions
from visavis.analysis.trials import ratio
from visavis.errors import Refused
from visavis.figures.charts import Block, HeatMap
from visavis.results.comparing.sharing import (
    Group,
    answers_of,
    groups_on_page,
    observers_on_page,
    page_count,
    say_page,
)
from visavis.results.dataset import Dataset, kept_with_dataset
from visavis.results.headings import Scientific
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.array_types import Indices

MAX_OBSERVERS_FOR_ALL_PAIRS = 1500
MAX_UNRANKED = 40
MAX_MATRIX_OBSERVERS = 16
_PAIR = (
    "Two observers share n trials and have the same outcome on k. p is the chance of at least "
    "that many, were each one's outcomes shuffled, and is not corrected for the number of pairs."
)
_WITHIN = (
    "p within conditions shuffles only among trials of the same condition, so it discounts "
    "agreement that the conditions alone explain."
)


@kept_with_dataset
def heat_map(dataset: Dataset, page: int) -> HeatMap | None:
    groups = groups_on_page(dataset, page)
    if not groups:
        return None
    caption = (
        "Cohen's κ on the trials that each pair shares: 0 is what their rates alone would give, "
        "1 is the same outcome on every trial. Values below 0 have the colour of 0. A pair is "
        "blank if it shares no trial, or if both had one and the same outcome throughout."
    )
    if len(groups) > 1:
        caption += " Subjects in different panels share no trial."
    if any(len(group.members) > MAX_UNRANKED for group in groups):
        caption += f" In a panel of over {MAX_UNRANKED}, subjects are ranked by their mean κ."
    blocks = [_block(dataset, group) for group in groups]
    return HeatMap("Error consistency", say_page(dataset, page), caption, blocks)


def _block(dataset: Dataset, group: Group) -> Block:
    answers, members = answers_of(dataset), group.members
    with_models, kappa = (count_pairs(answers, members, b).kappa for b in (group.models, members))
    np.fill_diagonal(kappa, np.nan)
    order = np.arange(len(members))
    if len(members) > MAX_UNRANKED:
        # Ranked, a crowd is a gradient with its odd observers at the end, rather than noise.
        every = np.hstack([with_models, kappa])
        mean = ratio(np.nansum(every, axis=1), np.isfinite(every).sum(axis=1))
        order = np.argsort(-mean, kind="stable")
    rows, models = (_names(dataset, each) for each in (members[order], group.models))
    between = kappa[np.ix_(order, order)] if group.share_trials else None
    return Block(group.title, rows, models, with_models[order], between)


def _names(dataset: Dataset, observers: Indices) -> list[str]:
    """Without their study, which the group's title gives."""
    return [dataset.origins[at][1] for at in observers]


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
    answers = answers_of(dataset)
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
        Scientific("p", "p", ".2g"): p_value(pairs),
        Heading("kappa", "κ", "z.2f"): np.where(np.isnan(pairs.kappa), np.array(None), pairs.kappa),
    }
    method = f"{_PAIR} κ is Cohen's."
    if within and dataset.condition is not None:
        method += f" {_WITHIN}"
        cells[Scientific("p_within", "p within conditions", ".2g")] = p_within_conditions(
            answers, rows[i], columns[j], dataset.condition
        )
    table_rows = list(zip(*(values.tolist() for values in cells.values()), strict=True))
    return Table(title, list(cells), table_rows, f"{note or dataset.included} {method}")


def page_pairs_table(dataset: Dataset, page: int) -> Table:
    shown = observers_on_page(dataset, page)
    return pairs_table(dataset, shown, shown, "Agreement of every pair", say_page(dataset, page))


def every_pair_table(dataset: Dataset, notify: Callable[[str], None]) -> Table:
    """As much as is reasonable of a table that grows with the square of the observers."""
    everyone = np.arange(len(dataset.trials.observers))
    if len(everyone) > MAX_OBSERVERS_FOR_ALL_PAIRS:
        notify(
            f"Above {MAX_OBSERVERS_FOR_ALL_PAIRS:,} observers, only the models' pairs are listed."
        )
        return with_model_table(dataset)
    return pairs_table(dataset, everyone, everyone, "Agreement", within=page_count(dataset) == 1)


def with_model_table(dataset: Dataset) -> Table:
    subjects, models = dataset.observers(models=False), dataset.observers(models=True)
    title = "Agreement with each model" if len(models) > 1 else "Agreement with the model"
    return pairs_table(dataset, subjects, models, title)


def one_observer_table(dataset: Dataset, name: str) -> Table:
    if name not in dataset.trials.observers:
        raise Refused(f"There is no observer {name!r} in this analysis.")
    everyone = np.arange(len(dataset.trials.observers))
    own = dataset.trials.observers.index(name)
    return pairs_table(dataset, everyone[[own]], np.delete(everyone, own), f"Agreement of {name}")


def matrix_fits_a_page(dataset: Dataset) -> bool:
    sizes = (
        len(group.models) + len(group.members) * group.share_trials
        for group in groups_on_page(dataset, 1)
    )
    return page_count(dataset) == 1 and max(sizes, default=0) <= MAX_MATRIX_OBSERVERS


def matrix_table(dataset: Dataset, page: int) -> Table | None:
    """The paper's layout: (k, p) above the diagonal. With several sequences, one under another."""
    groups = groups_on_page(dataset, page)
    if not groups:
        return None
    note = f"{say_page(dataset, page)} Each cell is (k, p). {_PAIR}"
    if len(groups) == 1 and (groups[0].share_trials or len(groups[0].members) == 1):
        shown = np.concatenate([groups[0].members, groups[0].models])
        names = [dataset.trials.observers[at] for at in shown]
        cells = _cells(dataset, shown[:-1], shown[1:])
        cells[np.tril_indices(len(cells), -1)] = ""
        headings = [Heading("subject", "Subject"), *(Scientific(name, name) for name in names[1:])]
        rows = [[name, *row] for name, row in zip(names[:-1], cells.tolist(), strict=True)]
        return Table("Agreement (k, p)", headings, rows, note)

    models = list(dict.fromkeys(name for group in groups for name in _names(dataset, group.models)))
    numbers = range(2, max(len(group.members) * group.share_trials for group in groups) + 1)
    headings = [
        Heading("sequence", "Sequence"),
        Heading("number", "No.", "d"),
        Heading("subject", "Subject"),
        *(Scientific(name, name) for name in models),
        *(Scientific(f"with_{number}", f"With no. {number}") for number in numbers),
    ]
    rows = [row for group in groups for row in _matrix_rows(dataset, group, models, numbers)]
    return Table("Agreement (k, p), by sequence", headings, rows, note)


def _matrix_rows(
    dataset: Dataset, group: Group, models: list[str], numbers: range
) -> Iterator[list[Cell]]:
    with_models = _cells(dataset, group.members, group.models)
    with_others = _cells(dataset, group.members, group.members)
    for at, name in enumerate(_names(dataset, group.members)):
        by_model = dict(zip(_names(dataset, group.models), with_models[at], strict=True))
        by_number = dict(enumerate(with_others[at, at + 1 :], at + 2))
        yield [
            *(group.title, at + 1, name),
            *(by_model.get(model, "") for model in models),
            *(by_number.get(number, "") for number in numbers),
        ]


def _cells(dataset: Dataset, rows: Indices, columns: Indices) -> NDArray[np.object_]:
    counts = count_pairs(answers_of(dataset), rows, columns)
    cells = np.full(counts.n.shape, "", dtype=object)
    pairs = counts[counts.n > 0]
    cells[counts.n > 0] = [
        f"({k}, {p:.2g})" for k, p in zip(pairs.k.tolist(), p_value(pairs).tolist(), strict=True)
    ]
    return cells
