"""Which choice was given for each right answer: the subjects' together, and each model's."""

import numpy as np

from visavis.analysis.trials import NO_CHOICE, Trials, ratio
from visavis.figures.charts import Confusions
from visavis.results.dataset import Dataset
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.array_types import Floats

NO_RESPONSE = "No response"


def confusions_table(dataset: Dataset) -> Table | None:
    matrices = _matrices(dataset)
    choices = dataset.specification.choices
    rows: list[list[Cell]] = [
        [who, choice, int(counts.sum()), *counts.astype(int).tolist()]
        for who, matrix in matrices.items()
        for choice, counts in zip(choices, matrix, strict=True)
    ]
    responses = [Heading(f"response_{choice}", choice, "d") for choice in choices]
    headings = [
        Heading("observers", "Observers"),
        Heading("answer", "Right answer"),
        Heading("trials", "Trials", "d"),
        *responses,
        Heading("no_response", NO_RESPONSE, "d"),
    ]
    note = f"{dataset.included} Trials by their right answer and their response. {_whose(dataset)}"
    return Table("Confusion matrix", headings, rows, note.strip())


def confusions_chart(dataset: Dataset) -> Confusions | None:
    matrices = _matrices(dataset)
    if not matrices:
        return None
    choices = dataset.specification.choices
    has_unanswered = any(matrix[:, -1].any() for matrix in matrices.values())
    responses = (*choices, NO_RESPONSE) if has_unanswered else choices
    shares = {
        who: ratio(matrix, matrix.sum(axis=1, keepdims=True))[:, : len(responses)]
        for who, matrix in matrices.items()
    }
    caption = (
        "Of the trials with each right answer, the percentage with each response. A cell with no "
        f"trial is white. {_whose(dataset)}"
    )
    return Confusions("Confusions", dataset.included, caption, choices, responses, shares)


def _matrices(dataset: Dataset) -> dict[str, Floats]:
    if not dataset.has_responses:
        return {}
    groups = {dataset.subjects_label: dataset.subjects} if dataset.has_subjects else {}
    groups |= {dataset.model_label(name): own for name, own in dataset.models.items()}
    count = len(dataset.specification.choices)
    return {who: _count(trials, count) for who, trials in groups.items()}


def _count(trials: Trials, choices: int) -> Floats:
    """Right answers × responses, with a last column for no response."""
    trials = trials.where(trials.answer != NO_CHOICE)
    column = np.where(trials.response == NO_CHOICE, choices, trials.response)
    cell = trials.answer.astype(np.intp) * (choices + 1) + column
    counts = np.bincount(cell, minlength=choices * (choices + 1))
    return counts.reshape(choices, choices + 1).astype(np.float64)


def _whose(dataset: Dataset) -> str:
    said = ["The subjects' trials are added together."] * (len(dataset.observers(models=False)) > 1)
    return " ".join(said + ["Each of a model's trials counts once."] * bool(dataset.models))
