"""Single stimuli with everyone's answers to them."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, product
from string import ascii_uppercase
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from visavis.analysis.intervals import wilson
from visavis.analysis.trials import Trials, ratio
from visavis.errors import NotFound
from visavis.lab import Lab
from visavis.results.comparing.model_choice import with_few_models
from visavis.results.dataset import Dataset, Who, is_included, kept_with_dataset, number
from visavis.results.specification import identities
from visavis.sessions.records import Session, list_sessions
from visavis.store.tables import answered_trials, responses, sessions, trials
from visavis.studies.marked_pictures import MarkedPicture, marked_pictures
from visavis.studies.records import Study
from visavis.studies.stimuli import SequenceTrial, first_showings, read_stimulus
from visavis_stimuli.array_types import Floats

SPOT_RADIUS = 0.035
"""Of the image's side. Clicks nearer than this have no room for a letter each."""


@dataclass(frozen=True)
class Listed:
    """A stimulus in the list. Training trials are not analysed, and keep the defaults."""

    stimulus: SequenceTrial
    trials: int = 0
    """The subjects', over all its showings."""
    rate: float | None = None
    models: Sequence[float | None] = ()
    """The rate over its showings of each model that `with_few_models` keeps."""
    compared: int = 0
    """The subjects' trials that the model under comparison answered too."""
    dissenters: int = 0
    """On how many of those the subject had another outcome than it."""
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
    """One observer's answer to one showing."""

    session: Session
    spot: Spot | None
    trial: int
    """Its place in that observer's own order."""
    correct: int | None
    x: float | None
    y: float | None
    choice: str | None
    rt_ms: float | None
    timed_out: int | None
    confidence: int | None
    probability: float | None


@dataclass(frozen=True)
class Inspection:
    stimulus: SequenceTrial
    pictures: list[MarkedPicture]
    answers: list[Given]
    """The models' first."""
    spots: list[Spot]


def filter_levels(study: Study, shown: list[SequenceTrial]) -> dict[str, list[Any]]:
    """The values of each condition that the design varies."""
    levels = {}
    for name in study.paradigm.condition_columns:
        values = {each.conditions.get(name) for each in shown} - {None}
        if len(values) > 1:
            levels[name] = sorted(values, key=lambda value: (isinstance(value, str), value))
    return levels


def distinct_stimuli(shown: Sequence[SequenceTrial]) -> list[SequenceTrial]:
    """Each at its first showing in the test, or else in training; in the sequences' order."""
    tests_first = sorted(shown, key=lambda each: each.phase != "test")
    return sorted(first_showings(tests_first), key=lambda each: (each.sequence, each.trial))


def list_for_inspection(
    dataset: Dataset,
    shown: list[SequenceTrial],
    wanted: Mapping[str, str],
    by_disagreement: bool,
    against: str | None = None,
) -> list[Listed]:
    """The stimuli with the wanted conditions: in order, or by the evidence of disagreement.

    `against` is the model that subjects are compared with, if there is any.
    """
    outcomes = _outcomes_by_stimulus(dataset, against)
    listed = [
        Listed(each, *outcomes.get(each.identity, ()))
        for each in distinct_stimuli(shown)
        if all(str(each.conditions.get(name)) == value for name, value in wanted.items())
    ]
    if by_disagreement:
        listed.sort(key=lambda each: each.least_dissent, reverse=True)
    return listed


@kept_with_dataset
def _outcomes_by_stimulus(
    dataset: Dataset, against: str | None
) -> dict[tuple[str, int], tuple[Any, ...]]:
    """The fields of `Listed` that follow the stimulus, by its name and variant."""
    places: dict[tuple[str, int], int] = {}
    showings = identities(dataset.trials.stimuli)
    place_of_showing = np.array(
        [places.setdefault(each, len(places)) for each in showings], np.intp
    )

    def total(trials: Trials, values: NDArray[Any] | None = None) -> Floats:
        return np.bincount(place_of_showing[trials.stimulus], values, len(places)).astype(
            np.float64
        )

    def rate(trials: Trials) -> Floats:
        return ratio(total(trials, trials.outcome), total(trials))

    subjects, models = dataset.subjects, list(with_few_models(dataset).models.values())
    of_model = np.full(dataset.trials.stimulus_count, np.nan)
    if against is not None:
        of_model[dataset.models[against].stimulus] = dataset.models[against].outcome
    shared = subjects.on_stimuli(~np.isnan(of_model))
    compared, dissenters = total(shared), total(shared, shared.outcome != of_model[shared.stimulus])
    least_dissent, _ = wilson(ratio(dissenters, compared), compared)
    seen, subjects_rate, model_rates = total(subjects), rate(subjects), [*map(rate, models)]
    outcomes = {}
    for identity, at in places.items():
        of_models = [number(each[at]) for each in model_rates]
        fields: tuple[Any, ...] = (int(seen[at]), number(subjects_rate[at]), of_models)
        if not math.isnan(least_dissent[at]):
            fields += (int(compared[at]), int(dissenters[at]), round(float(least_dissent[at]), 9))
        outcomes[identity] = fields
    return outcomes


def find_stimulus(shown: Sequence[SequenceTrial], sequence: int, trial: int) -> SequenceTrial:
    for each in shown:
        if (each.sequence, each.trial) == (sequence, trial):
            return each
    raise NotFound(f"Sequence {sequence} has no trial {trial}.")


def inspect(
    lab: Lab, study: Study, stimulus: SequenceTrial, who: Who, models: Collection[str]
) -> Inspection:
    """With the answers of the `models` named, or with no names, of all."""
    experiment = study.experiment
    own = read_stimulus(lab, stimulus.stimulus_id)
    given = (
        "trial",
        "correct",
        "x",
        "y",
        "choice",
        "rt_ms",
        "timed_out",
        "confidence",
        "probability",
    )
    query = (
        select(responses.c.session_id, *responses.c[given])
        .select_from(answered_trials.join(sessions, sessions.c.id == responses.c.session_id))
        .where(sessions.c.study_id == study.id, trials.c.stimulus_id == stimulus.stimulus_id)
        .order_by(responses.c.trial)
    )
    showings = defaultdict(list)
    with lab.database.read() as connection:
        for row in connection.execute(query):
            showings[row.session_id].append(row)
    spots = _Spots(SPOT_RADIUS * experiment.picture_px[0])
    answers = [
        Given(session, None if row.x is None else spots.at(row.x, row.y), *row[1:])
        for session in sorted(list_sessions(lab, study), key=lambda each: each.kind != "model")
        if is_included(who, session.kind, session.status)
        if session.kind != "model" or not models or session.label in models
        for row in showings[session.id]
    ]
    pictures = marked_pictures(experiment, own, with_model=True)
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
