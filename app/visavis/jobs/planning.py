"""The call behind the study form's power panel. Each does a few seconds of the simulation."""

import threading
import time
from contextlib import closing
from dataclasses import dataclass

from visavis.lab import Lab, cached_in_lab
from visavis.power.request import PowerRequest
from visavis.power.simulation import Simulation
from visavis.power.tables import assumptions_table, power_table
from visavis.results.dataset import Dataset
from visavis.results.specification import Specification
from visavis.review.datasets import load_dataset
from visavis.studies.definition import Definition
from visavis.studies.records import files_of, find_study
from visavis.tabular.writing import Table

_STEP_S = 7
_NICENESS = 5
"""Subjects' saves come first."""
_one_at_a_time = threading.Lock()
"""A step takes every core."""


@dataclass(frozen=True)
class PowerSoFar:
    power: Table
    assumptions: Table
    done: int
    total: int


def simulate_further(
    lab: Lab, definition_json: str, request: PowerRequest, study_name: str | None
) -> PowerSoFar:
    """With the pilots of the study named. The page asks again until it is done, or is left."""
    pilots = load_dataset(lab, find_study(lab, study_name), "pilots") if study_name else None
    with _one_at_a_time:
        pilots = pilots if pilots and pilots.has_subjects else None
        simulation = _simulation(lab, definition_json, request, pilots)
        stop_at = 0.0
        with closing(simulation.go_on(_NICENESS)) as runs:
            for _ in runs:
                lab.database.give_way()
                # From the first run, so that starting the processes never uses the step up.
                stop_at = stop_at or time.monotonic() + _STEP_S
                if time.monotonic() > stop_at:
                    break
        tables = power_table(simulation), assumptions_table(simulation)
        return PowerSoFar(*tables, simulation.done, simulation.total)


@cached_in_lab(8)
def _simulation(
    lab: Lab, definition_json: str, request: PowerRequest, pilots: Dataset | None
) -> Simulation:
    definition = Definition.model_validate_json(definition_json)
    experiment = definition.experiment_with(files_of(lab, definition))
    typed = Specification.of(experiment.paradigm, experiment.task)
    if pilots and not typed.has_task_of(pilots.specification):
        pilots = None  # The form's task has been changed since they took the study.
    return Simulation(experiment, request, pilots, lab.database.give_way)
