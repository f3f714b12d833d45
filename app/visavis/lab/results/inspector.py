"""Single stimuli with everyone's answers to them (Blusseau et al., Fig. 3, 5 and 6)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from visavis.analysis.trials import ratio
from visavis.errors import NotFound
from visavis.lab.lab import Lab
from visavis.lab.results.dataset import Dataset, Who, is_included, number
from visavis.lab.sessions import Session, list_sessions
from visavis.lab.stimuli import StoredStimulus, geometry_of, list_stimuli
from visavis.lab.studies import Study
from visavis.store.tables import responses, sessions
from visavis_stimuli.paradigm import Layer


@dataclass(frozen=True)
class Listed:
    stimulus: StoredStimulus
    subjects: int
    rate: float | None
    model: float | None

    @property
    def dissenters(self) -> float:
        """How many subjects had another outcome than the model."""
        if self.rate is None or self.model is None:
            return 0
        return round(abs(self.rate - self.model) * self.subjects)

    @property
    def disagreement(self) -> tuple[float, float]:
        return self.dissenters / (self.subjects or 1), self.dissenters


@dataclass(frozen=True)
class Inspection:
    stimulus: StoredStimulus
    layers: list[Layer]
    answers: list[tuple[Session, Any]]


def filter_levels(study: Study, shown: list[StoredStimulus]) -> dict[str, list[Any]]:
    """The values of each condition that varies."""
    levels = {
        name: sorted({each.conditions[name] for each in shown})
        for name in study.paradigm.condition_columns
    }
    return {name: values for name, values in levels.items() if len(values) > 1}


def list_for_inspection(
    dataset: Dataset, shown: list[StoredStimulus], wanted: Mapping[str, str], by_disagreement: bool
) -> list[Listed]:
    subjects, model = dataset.subjects, dataset.model
    seen = subjects.count_by_stimulus()
    rate = ratio(subjects.count_by_stimulus(subjects.outcome), seen)
    model_rate = ratio(model.count_by_stimulus(model.outcome), model.count_by_stimulus())
    place = {name: at for at, name in enumerate(dataset.trials.stimuli["stimulus"])}
    listed = []
    for each in shown:
        if all(str(each.conditions[name]) == value for name, value in wanted.items()):
            at = place.get(each.name)  # Training trials have none.
            outcomes = (
                (0, None, None)
                if at is None
                else (int(seen[at]), number(rate[at]), number(model_rate[at]))
            )
            listed.append(Listed(each, *outcomes))
    if by_disagreement:
        listed.sort(key=lambda each: each.disagreement, reverse=True)
    return listed


def find_stimulus(lab: Lab, study: Study, sequence: int, trial: int) -> StoredStimulus:
    for each in list_stimuli(lab, study):
        if (each.sequence, each.trial) == (sequence, trial):
            return each
    raise NotFound(f"Sequence {sequence} has no trial {trial}.")


def inspect(lab: Lab, study: Study, stimulus: StoredStimulus, who: Who) -> Inspection:
    geometry = geometry_of(lab, stimulus.sequence_id, stimulus.trial)
    layers = study.paradigm.model_layers(study.design, geometry)
    if target := study.paradigm.target(geometry):
        layers.append(target)
    query = (
        select(*responses.c["session_id", "outcome", "x", "y", "choice", "rt_ms"])
        .join(sessions)
        .where(sessions.c.sequence_id == stimulus.sequence_id, responses.c.trial == stimulus.trial)
    )
    with lab.database.read() as connection:
        given = {row.session_id: row for row in connection.execute(query)}
    answers = [
        (session, given[session.id])
        for session in list_sessions(lab, study)
        if session.id in given and is_included(who, session.kind, session.status)
    ]
    return Inspection(stimulus, layers, sorted(answers, key=lambda each: each[0].kind != "model"))
