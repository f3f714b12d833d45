"""A paradigm with one design: its task, its sequences, its pictures and its scoring."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, islice
from typing import Any, Literal

import numpy as np

from visavis_stimuli.adaptation import Adaptation
from visavis_stimuli.design import FEEDBACK, Design
from visavis_stimuli.observer import View
from visavis_stimuli.paradigm import AnyParadigm, even_sizes
from visavis_stimuli.stimulus import Answer, Picture, Stimulus
from visavis_stimuli.task import MASK, PICTURE_NAMES, Task

Phase = Literal["training", "test"]


@dataclass(frozen=True)
class Run:
    """Trials shown without a pause: a training run or a test block."""

    phase: Phase
    block: int
    trials: int
    attempt: int = 0
    """From 1, for the training runs in which a criterion can be reached. Later ones are then
    skipped."""


@dataclass(frozen=True, eq=False)
class Experiment:
    paradigm: AnyParadigm
    design: Design

    @cached_property
    def task(self) -> Task:
        own, design = self.paradigm.task(self.design), self.design
        return replace(
            own,
            answer_during=design.answer_during,
            deadline_ms=design.deadline_ms,
            confidence_levels=design.confidence_levels,
            feedback=FEEDBACK[design.feedback] if own.has_right_answer else None,
        )

    @cached_property
    def picture_px(self) -> tuple[int, int]:
        return self.paradigm.picture_px(self.design)

    @cached_property
    def adaptation(self) -> Adaptation | None:
        """The adaptive procedure's settings, if the design has one."""
        is_adaptive = self.design.order == "adaptive"
        return Adaptation.of(self.paradigm, self.design) if is_adaptive else None

    @cached_property
    def runs(self) -> list[Run]:
        """Those of a subject's session, at its longest."""
        if self.adaptation:
            return self._with_training(even_sizes(self.adaptation.trials, self.design.blocks))
        return self.sequence_runs

    @cached_property
    def sequence_runs(self) -> list[Run]:
        """Those of a sequence. An adaptive study's test stimuli are one block: the pool."""
        if selection := self.design.selection:
            return self._with_training(even_sizes(len(selection.stimuli), self.design.blocks))
        blocks = self.paradigm.block_sizes(self.design)
        return self._with_training([sum(blocks)] if self.adaptation else blocks)

    def _with_training(self, blocks: list[int]) -> list[Run]:
        return [*self._training, *(Run("test", at, count) for at, count in enumerate(blocks, 1))]

    @property
    def _training(self) -> Iterator[Run]:
        design = self.design
        for block, count in enumerate(design.all_training_runs, 1):
            attempt = max(block + 1 - len(design.training_runs), 0)
            yield Run("training", block, count, attempt if design.training_criterion_percent else 0)

    @cached_property
    def attempts(self) -> dict[int, range]:
        """The trials of each attempt at the training criterion, by the last of them."""
        ends = accumulate(run.trials for run in self.runs)
        return {
            end: range(end - run.trials + 1, end + 1)
            for run, end in zip(self.runs, ends, strict=True)
            if run.attempt
        }

    @property
    def follows_answers(self) -> bool:
        """Whether a subject's answers decide trials that are not known at enrolment."""
        return self.adaptation is not None

    @property
    def may_stop_early(self) -> bool:
        """Whether the test may have fewer trials than `runs` says."""
        return bool(self.adaptation and self.adaptation.interval)

    @property
    def test_trials(self) -> int:
        """In a subject's session, at its longest."""
        return sum(run.trials for run in self.runs if run.phase == "test")

    @property
    def trial_count(self) -> int:
        """In a sequence."""
        return sum(run.trials for run in self.sequence_runs)

    def sequence(self, seed: int, number: int) -> Iterator[tuple[Run, Stimulus[Any]]]:
        """Training, then the test stimuli, in its own order. No model touches their stream."""
        paradigm, design = self.paradigm, self.design
        rng = np.random.default_rng([seed, number])
        # To a paradigm, the repeats of a training run are just more runs.
        spelt_out = {"training_runs": design.all_training_runs, "training_criterion_percent": 0}
        planned = chain(*paradigm.plan(design.model_copy(update=spelt_out), seed, number, rng))
        made: Iterator[Stimulus[Any]]
        made = (self._checked(paradigm.make_stimulus(design, each, rng)) for each in planned)
        if design.selection:
            order = np.random.default_rng([seed, number, 1]).permutation(len(self._selected))
            made = chain(islice(made, design.training_trials), (self._selected[at] for at in order))
        for run in self.sequence_runs:
            for stimulus in islice(made, run.trials):
                yield run, stimulus

    @cached_property
    def _selected(self) -> list[Stimulus[Any]]:
        """A sequence has one random stream, so the pool's is made again up to its last pick."""
        selection = self.design.selection
        assert selection
        if fault := self.selection_fault():
            raise ValueError(fault)
        pool = Experiment(self.paradigm, self.design.pool_design)
        names = {place: name for name, place in selection.stimuli.items()}
        last_trials = dict(sorted(names))
        return [
            replace(stimulus, name=names[number, trial])
            for number, last in last_trials.items()
            for trial, (_, stimulus) in zip(
                range(1, last + 1), pool.sequence(int(selection.pool_seed), number), strict=False
            )
            if (number, trial) in names
        ]

    def draw(self, geometry: Any, picture: str, size_px: int | None = None) -> Picture:
        """One of the task's `pictures`, by default at its native width."""
        size_px = size_px or self.picture_px[0]
        if picture == MASK:
            return self.paradigm.draw_mask(geometry, size_px)
        own = self.paradigm.pictures(geometry)[PICTURE_NAMES.index(picture)]
        return self.paradigm.draw(own, size_px)

    def telling_picture(self, stimulus: Stimulus[Any]) -> tuple[str, Any]:
        """The name and geometry of the right interval or place, or else of the only picture."""
        pictures = self.paradigm.pictures(stimulus.geometry)
        at = (
            self.task.choices.index(stimulus.answer) if len(pictures) > 1 and stimulus.answer else 0
        )
        return PICTURE_NAMES[at], pictures[at]

    def is_correct(self, stimulus: Stimulus[Any], answer: Answer) -> bool | None:
        """People, models and simulated subjects all pass through here. No answer is a wrong one."""
        if not self.task.has_right_answer:
            return None
        if self.task.choices:
            return answer.choice == stimulus.answer
        (picture,) = self.paradigm.pictures(stimulus.geometry)
        return answer.x is not None and bool(self.paradigm.score(picture, answer))

    def view(self, stimulus: Stimulus[Any], observer: str, place: tuple[int, int, int]) -> View:
        """For a model. `place` is the study's seed, the sequence and the trial."""
        paradigm, width = self.paradigm, self.picture_px[0]
        pictures = paradigm.pictures(stimulus.geometry)
        selection = self.design.selection
        if selection and stimulus.name in selection.stimuli:
            # A model that tosses coins then answers as it did when the stimulus was selected.
            place = (int(selection.pool_seed), *selection.stimuli[stimulus.name])
        return View(
            list(self.task.choices),
            [paradigm.elements(each) for each in pictures],
            np.random.default_rng([*place, zlib.crc32(observer.encode())]),
            lambda: [paradigm.draw(each, width) for each in pictures],
        )

    def describe(self) -> str:
        """The stimuli, for a methods section."""
        made, selection = self.paradigm.describe(self.design), self.design.selection
        return f"{made} {selection.describe()}" if selection else made

    def selection_fault(self) -> str:
        """Empty if each selected stimulus is another test trial of the pool."""
        if not (selection := self.design.selection):
            return ""
        pool, places = Experiment(self.paradigm, self.design.pool_design), selection.stimuli
        tests = range(pool.design.training_trials + 1, pool.trial_count + 1)
        for name, (number, trial) in places.items():
            if not 1 <= number <= pool.design.sequences or trial not in tests:
                return f"For {name}, the pool has no test trial {trial} in sequence {number}."
        is_repeated = len(set(places.values())) < len(places)
        return "Two selected stimuli have the same place in the pool." if is_repeated else ""

    def _checked(self, stimulus: Stimulus[Any]) -> Stimulus[Any]:
        task = self.task
        if task.choices and task.has_right_answer and stimulus.answer not in task.choices:
            raise ValueError(
                f"A stimulus's answer is {stimulus.answer!r}, and must be one of "
                f"{', '.join(task.choices)}."
            )
        return stimulus
