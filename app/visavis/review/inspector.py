"""Single stimuli with everyone's answers to them (Blusseau et al., Fig. 3, 5 and 6)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, product
from string import ascii_uppercase
from typing import Any

import numpy as np
from sqlalchemy import select

from visavis.analysis.intervals import wilson
from visavis.analysis.trials import ratio
from visavis.errors import NotFound
from visavis.lab import Lab
from visavis.results.dataset import Dataset, Who, is_included, number
from visavis.sessions.records import Session, list_sessions
from visavis.store.tables import answered_trials, responses, sessions, trials
from visavis.studies.lifecycle import Study
from visavis.studies.stimuli import SequenceTrial, read_stimulus
from visavis_stimuli.paradigm import Layer
from visavis_stimuli.task import PICTURE_NAMES

SPOT_RADIUS = 0.035
"""Of the image's side. Clicks nearer than this have no room for a letter each."""


@dataclass(frozen=True)
class Listed:
    """A stimulus in the list. Training trials are not analysed, and keep the defaults."""

    stimulus: SequenceTrial
    subjects: int = 0
    rate: float | None = None
    model: float | None = None
    dissenters: int | None = None
    """How many subjects had another outcome than the model."""
    least_dissent: float = -1
    """The lower limit of their share (Wilson's, 95%), which is higher for 3 of 4 than 1 of 1."""


@dataclass(frozen=True)
class Spot:
    """A lettered place in the image, where one or more observers clicked."""

    letter: str
    x: float
    y: float


@dataclass(frozen=True)
class Given:
    """One observer's answer."""

    session: Session
    outcome: int | None
    x: float | None
    y: float | None
    choice: str | None
    rt_ms: float | None
    spot: Spot | None


@dataclass(frozen=True)
class Inspection:
    stimulus: SequenceTrial
    pictures: dict[str, list[Layer]]
    """The layers of each, by its name."""
    answers: list[Given]
    """The model's first."""
    spots: list[Spot]


def filter_levels(study: Study, shown: list[SequenceTrial]) -> dict[str, list[Any]]:
    """The values of each condition that varies."""
    levels = {
        name: sorted({each.conditions[name] for each in shown if name in each.conditions})
        for name in study.paradigm.condition_columns
    }
    return {name: values for name, values in levels.items() if len(values) > 1}


def list_for_inspection(
    dataset: Dataset, shown: list[SequenceTrial], wanted: Mapping[str, str], by_disagreement: bool
) -> list[Listed]:
    """The stimuli with the wanted conditions: as shown, or by the evidence of disagreement."""
    outcomes = _outcomes_by_stimulus(dataset)
    listed = [
        Listed(each, *outcomes.get(each.name, ()))
        for each in shown
        if all(str(each.conditions[name]) == value for name, value in wanted.items())
    ]
    if by_disagreement:
        listed.sort(key=lambda each: each.least_dissent, reverse=True)
    return listed


def _outcomes_by_stimulus(dataset: Dataset) -> dict[str, tuple[Any, ...]]:
    """The fields of `Listed` that follow the stimulus, by the stimulus's name."""
    subjects, model = dataset.subjects, dataset.model
    seen = subjects.count_by_stimulus()
    rate = ratio(subjects.count_by_stimulus(subjects.outcome), seen)
    model_rate = ratio(model.count_by_stimulus(model.outcome), model.count_by_stimulus())
    dissent = np.abs(rate - model_rate)
    least_dissent, _ = wilson(dissent, seen.astype(float))
    outcomes = {}
    for at, name in enumerate(dataset.trials.stimuli["stimulus"]):
        fields: tuple[Any, ...] = (int(seen[at]), number(rate[at]), number(model_rate[at]))
        if not math.isnan(dissent[at]):
            fields += (round(dissent[at] * seen[at]), round(float(least_dissent[at]), 9))
        outcomes[name] = fields
    return outcomes


def find_stimulus(shown: Sequence[SequenceTrial], sequence: int, trial: int) -> SequenceTrial:
    for each in shown:
        if (each.sequence, each.trial) == (sequence, trial):
            return each
    raise NotFound(f"Sequence {sequence} has no trial {trial}.")


def inspect(lab: Lab, study: Study, stimulus: SequenceTrial, who: Who) -> Inspection:
    experiment, paradigm = study.experiment, study.paradigm
    pictures = {}
    geometries = paradigm.pictures(read_stimulus(lab, stimulus.stimulus_id).geometry)
    for name, geometry in zip(PICTURE_NAMES, geometries, strict=False):
        layers = [*paradigm.model_layers(study.design, geometry), paradigm.target(geometry)]
        pictures[name] = list(filter(None, layers))
    query = (
        select(*responses.c["session_id", "correct", "x", "y", "choice", "rt_ms"])
        .select_from(answered_trials.join(sessions, sessions.c.id == responses.c.session_id))
        .where(sessions.c.study_id == study.id, trials.c.stimulus_id == stimulus.stimulus_id)
        .order_by(responses.c.trial.desc())  # The first showing is the one kept.
    )
    with lab.database.read() as connection:
        rows = {row.session_id: row for row in connection.execute(query)}
    spots = _Spots(SPOT_RADIUS * experiment.picture_px[0])
    answers = []
    for session in sorted(list_sessions(lab, study), key=lambda each: each.kind != "model"):
        if session.id in rows and is_included(who, session.kind, session.status):
            _, outcome, x, y, choice, rt_ms = rows[session.id]
            spot = None if x is None else spots.at(x, y)
            answers.append(Given(session, outcome, x, y, choice, rt_ms, spot))
    return Inspection(stimulus, pictures, answers, spots.lettered)


class _Spots:
    """Letters the places of clicks in turn. A click near an earlier spot shares it."""

    def __init__(self, radius_px: float) -> None:
        self.lettered: list[Spot] = []
        self._radius_px = radius_px
        self._places = np.empty(0, complex)
        self._letters = _letters()

    def at(self, x: float, y: float) -> Spot:
        distances_px = np.abs(self._places - complex(x, y))
        if distances_px.min(initial=math.inf) <= self._radius_px:
            return self.lettered[distances_px.argmin()]
        self._places = np.append(self._places, complex(x, y))
        self.lettered.append(Spot(next(self._letters), x, y))
        return self.lettered[-1]


def _letters() -> Iterator[str]:
    """A to Z, then AA, AB and so on."""
    for length in count(1):
        yield from map("".join, product(ascii_uppercase, repeat=length))
