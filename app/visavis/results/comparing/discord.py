"""Where two models differ: the stimuli on which their outcomes are opposite."""

from dataclasses import dataclass

import numpy as np

from visavis.analysis.discord import Discord, discord
from visavis.analysis.items import item_rates, item_scores
from visavis.results.comparing.sharing import items_of
from visavis.results.dataset import Dataset, kept_with_dataset, number
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.array_types import Floats, Indices


@dataclass(frozen=True)
class Parting:
    """Arrays have an entry for each stimulus, however often it is shown."""

    models: tuple[str, str]
    found: Discord
    showing: Indices
    """Its first place in `Trials.stimuli`."""
    scores: Floats
    """A row for each model: its probability of the outcome if it gives one, else its outcome."""
    answered: int
    """The stimuli that both models answered."""
    subjects_trials: Indices
    subjects_rate: Floats


@kept_with_dataset
def parting_of(dataset: Dataset) -> Parting | None:
    """None unless it is one study with two models."""
    if dataset.pool_of or not dataset.has_stimuli or len(dataset.models) != 2:
        return None
    item, (first, second) = items_of(dataset), dataset.models
    showing = np.sort(np.unique(item, return_index=True)[1])
    in_order, subjects = item[showing], dataset.subjects
    outcomes = np.array([item_rates(own, item)[in_order] for own in dataset.models.values()])
    scores = np.array([item_scores(own, item)[in_order] for own in dataset.models.values()])
    return Parting(
        (first, second),
        discord(outcomes, scores),
        showing,
        scores,
        int(np.isfinite(outcomes).all(axis=0).sum()),
        np.bincount(item[subjects.stimulus], minlength=len(showing))[in_order],
        item_rates(subjects, item)[in_order],
    )


def discord_table(dataset: Dataset) -> Table | None:
    if not (parting := parting_of(dataset)):
        return None
    stimuli, (first, second) = dataset.trials.stimuli, parting.models
    conditions = [name for name in dataset.specification.crossed if name in dataset.level_counts]
    headings = [
        Heading("stimulus", "Stimulus"),
        *(Heading(name, dataset.axis_label(name), "g") for name in conditions),
        Heading(f"score_of_{first}", dataset.model_label(first), ".2f"),
        Heading(f"score_of_{second}", dataset.model_label(second), ".2f"),
        Heading("subjects_trials", f"{dataset.subjects_label}' trials", "d"),
        Heading("subjects_rate", dataset.outcome_label, ".2f"),
    ]
    rows: list[list[Cell]] = [
        [
            *(stimuli[name][parting.showing[at]].item() for name in ("stimulus", *conditions)),
            *parting.scores[:, at].tolist(),
            int(parting.subjects_trials[at]),
            number(parting.subjects_rate[at]),
        ]
        for at in parting.found.in_turn()
    ]
    note = (
        f"{say_parting(dataset)} The two kinds take turns, the widest gap first. A model's score "
        f"is its probability of {_say_outcome(dataset)} if it gives one, and otherwise 1 or 0."
    )
    return Table("Where two models differ", headings, rows, note)


def say_parting(dataset: Dataset) -> str:
    if not (parting := parting_of(dataset)):
        return ""
    (first, second), (firsts, seconds) = parting.models, map(len, parting.found)
    return (
        f"Both models answered {parting.answered:,} of the stimuli. “{first}” alone gave "
        f"{_say_outcome(dataset)} on {firsts:,} of them, and “{second}” alone on {seconds:,}."
    )


def _say_outcome(dataset: Dataset) -> str:
    specification = dataset.specification
    if specification.has_right_answer or not specification.choices:
        return "the right answer"
    return f"the answer “{specification.choices[0]}”"
