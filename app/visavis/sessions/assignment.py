"""The procedure: which stimulus a session gets at each place. Each is decided once, and stored."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import Connection, bindparam, select

from visavis.adaptive.tracks import LAG, Pick, Tracks
from visavis.errors import NotFound
from visavis.lab import Lab, cached_in_lab
from visavis.store.bulk import insert_plain
from visavis.store.tables import responses, sequence_trials, stimuli, trials
from visavis.studies.stimuli import read_stimulus
from visavis_stimuli.experiment import Experiment, Run
from visavis_stimuli.paradigm import Stimulus

_COURSES = (
    select(*trials.c["session_id", "stimulus_id", "is_catch"], *responses.c["trial", "correct"])
    .outerjoin(
        responses,
        (responses.c.session_id == trials.c.session_id) & (responses.c.trial == trials.c.trial),
    )
    .where(trials.c.session_id.in_(bindparam("ids", expanding=True)))
    .order_by(*trials.primary_key)
)
_ONE_TRIAL = select(trials.c.stimulus_id).filter_by(
    session_id=bindparam("session"), trial=bindparam("place")
)


@dataclass
class Course:
    """One session's trials so far. All that a procedure may know of the session."""

    planned: int
    """The most trials that it may come to."""
    stimulus_ids: list[int] = field(default_factory=list)
    is_catch: list[bool] = field(default_factory=list)
    correct: dict[int, bool] = field(default_factory=dict)
    """Of the trials that have been answered, by their numbers."""

    @property
    def assigned(self) -> int:
        return len(self.stimulus_ids)

    def add(self, stimulus_ids: Sequence[int], *, is_catch: bool = False) -> None:
        self.stimulus_ids += stimulus_ids
        self.is_catch += [is_catch] * len(stimulus_ids)

    def copy(self) -> "Course":
        return Course(self.planned, [*self.stimulus_ids], [*self.is_catch], {**self.correct})

    def rows(self, session_id: int, after: int = 0) -> list[dict[str, Any]]:
        """Of `trials`, for those that follow the first `after`."""
        own = zip(self.stimulus_ids[after:], self.is_catch[after:], strict=True)
        return [
            {"session_id": session_id, "trial": trial, "stimulus_id": shown, "is_catch": is_catch}
            for trial, (shown, is_catch) in enumerate(own, after + 1)
        ]


@dataclass(frozen=True)
class Procedure:
    """Gives the sessions on one sequence their trials."""

    experiment: Experiment
    sequence: Sequence[int]
    """The ids of its stimuli."""

    def begin(self, rng: np.random.Generator) -> Course:
        course = Course(sum(run.trials for run in self.experiment.runs))
        self.extend(course, rng)
        return course

    def extend(self, course: Course, rng: np.random.Generator) -> None:
        """Adds the trials that the course's answers decide. Call it after each answer, if the
        experiment `follows_answers`. It never changes a trial that is assigned."""
        if not course.assigned:
            course.add(subjects_order(self.experiment, self.sequence, rng))


@dataclass(frozen=True)
class AdaptiveProcedure(Procedure):
    """Training as it comes, then test trials drawn from the rest of the sequence: the pool."""

    tracks: Tracks

    def extend(self, course: Course, rng: np.random.Generator) -> None:
        training = self.experiment.design.training_trials
        if not course.assigned:
            course.add(self.sequence[:training])
        correct = [right for trial, right in course.correct.items() if trial > training]
        picks = self._picks(course.stimulus_ids[training:], course.is_catch[training:])
        while course.assigned < course.planned and len(picks) <= len(correct) + LAG:
            if pick := self.tracks.pick(picks, correct, rng, self._seen_in_training):
                picks.append(pick)
                course.add([self.sequence[training + pick.place]], is_catch=pick.is_catch)
            else:
                course.planned = course.assigned

    def _picks(self, stimulus_ids: Sequence[int], is_catch: Sequence[bool]) -> list[Pick]:
        """A stimulus that the design repeats has several places, which are used in turn."""
        unused = {shown: iter(self._places[shown]) for shown in stimulus_ids}
        trials = zip(stimulus_ids, is_catch, strict=True)
        return [Pick(next(unused[shown]), catch) for shown, catch in trials]

    @cached_property
    def _places(self) -> dict[int, list[int]]:
        places: dict[int, list[int]] = {}
        for place, shown in enumerate(self.sequence[self.experiment.design.training_trials :]):
            places.setdefault(shown, []).append(place)
        return places

    @cached_property
    def _seen_in_training(self) -> frozenset[int]:
        training = self.sequence[: self.experiment.design.training_trials]
        return frozenset(self._places[shown][-1] for shown in training if shown in self._places)


def read_procedure(connection: Connection, experiment: Experiment, sequence_id: int) -> Procedure:
    sequence = sequence_order(connection, sequence_id)
    if not experiment.adaptation:
        return Procedure(experiment, sequence)
    pool = (
        select(*stimuli.c["conditions", "answer"])
        .join(sequence_trials)
        .where(sequence_trials.c.sequence_id == sequence_id, sequence_trials.c.phase == "test")
        .order_by(sequence_trials.c.trial)
    )
    tracks = Tracks.of(experiment, connection.execute(pool).all())
    return AdaptiveProcedure(experiment, sequence, tracks)


@cached_in_lab(200, lambda _connection, _experiment, sequence_id: sequence_id)
def procedure_of(
    lab: Lab, connection: Connection, experiment: Experiment, sequence_id: int
) -> Procedure:
    """It reads through the caller's connection, since a second might have to wait for that one."""
    return read_procedure(connection, experiment, sequence_id)


def sequence_order(connection: Connection, sequence_id: int) -> list[int]:
    """The ids of its stimuli."""
    query = select(sequence_trials.c.stimulus_id).filter_by(sequence_id=sequence_id)
    return list(connection.scalars(query.order_by(sequence_trials.c.trial)))


def subjects_order(
    experiment: Experiment, sequence: Sequence[int], rng: np.random.Generator
) -> list[int]:
    """Training keeps its order, which may go from easy to hard."""
    if experiment.design.order != "shuffled":
        return list(sequence)
    order = list(sequence[: experiment.design.training_trials])
    sizes = [run.trials for run in experiment.runs if run.phase == "test"]
    for size in sizes if experiment.paradigm.has_fixed_blocks else [sum(sizes)]:
        order += rng.permutation(sequence[len(order) : len(order) + size]).tolist()
    return order


def session_runs(experiment: Experiment, planned: int) -> list[Run]:
    """The runs of a subject's session of that many trials, which may have stopped early."""
    runs = []
    for run in experiment.runs:
        if planned > 0:
            runs.append(replace(run, trials=min(run.trials, planned)))
        planned -= run.trials
    return runs


def assign(connection: Connection, session_id: int, stimulus_ids: Sequence[int]) -> None:
    rows = [(session_id, trial, shown) for trial, shown in enumerate(stimulus_ids, 1)]
    insert_plain(connection, trials, ("session_id", "trial", "stimulus_id"), rows)


def mark_catches(connection: Connection, session_id: int, course: Course) -> None:
    """For a course that was stored by `assign`."""
    if catches := [trial for trial, is_catch in enumerate(course.is_catch, 1) if is_catch]:
        own = trials.update().filter_by(session_id=session_id).where(trials.c.trial.in_(catches))
        connection.execute(own.values(is_catch=True))


def read_courses(connection: Connection, planned: dict[int, int]) -> dict[int, Course]:
    """Both are by session id."""
    courses = {session_id: Course(count) for session_id, count in planned.items()}
    for session_id, stimulus_id, is_catch, answered, correct in _rows(connection, planned):
        course = courses[session_id]
        course.stimulus_ids.append(stimulus_id)
        course.is_catch.append(bool(is_catch))
        if answered:
            course.correct[answered] = bool(correct)
    return courses


def _rows(connection: Connection, session_ids: Collection[int]) -> Sequence[Any]:
    if not session_ids:
        return []
    with connection.execute(_COURSES, {"ids": list(session_ids)}) as result:
        return result.cursor.fetchall()  # The driver's own tuples take half the time.


def assigned_id(lab: Lab, session_id: int, trial: int) -> int:
    order = _stored_order(lab, session_id)
    if 1 <= trial <= len(order):
        return int(order[trial - 1])
    later = None
    if 1 <= trial <= np.iinfo(np.int32).max:
        with lab.database.read() as connection:
            later = connection.scalar(_ONE_TRIAL, {"session": session_id, "place": trial})
    if later is None:
        raise NotFound(f"There is no trial {trial}.")
    return int(later)


def assigned_stimulus(lab: Lab, session_id: int, trial: int) -> Stimulus[Any]:
    return read_stimulus(lab, assigned_id(lab, session_id, trial))


@cached_in_lab(5000)
def _stored_order(lab: Lab, session_id: int) -> Any:
    """As it was when first asked for. More may have been assigned since."""
    query = select(trials.c.stimulus_id).filter_by(session_id=session_id).order_by(trials.c.trial)
    with lab.database.read() as connection:
        return np.fromiter(connection.scalars(query), np.int32)
