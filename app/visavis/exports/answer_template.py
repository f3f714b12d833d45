"""The table that a model running elsewhere fills in. It has no right answer in it."""

from visavis.exports.file_names import file_name
from visavis.lab import Lab
from visavis.observers.answer_tables import probability_column
from visavis.studies.records import Study
from visavis.studies.stimuli import list_sequence_trials
from visavis.tabular.writing import csv_lines, guard
from visavis_stimuli.task import MASK

TEMPLATE_NAME = "model-answers.csv"


def template_of(lab: Lab, study: Study) -> bytes:
    """A row for each stimulus, with the names of its pictures in the stimuli download."""
    task = study.task
    pictures = [each for each in task.pictures if each != MASK]
    empty = ["x", "y"]
    if task.choices:
        empty = ["response", *dict.fromkeys(map(probability_column, task.choices))]
    rows = [
        [name, *(file_name(name, each, ".png") for each in pictures), *[""] * len(empty)]
        for name in dict.fromkeys(each.name for each in list_sequence_trials(lab, study))
    ]
    lines = csv_lines(map(guard, row) for row in [["stimulus", *pictures, *empty], *rows])
    return "".join(lines).encode()
