"""Fits an observer's priors to a table of trials, with intervals and flags."""

from abc import abstractmethod
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.bayes.inference import Floats, Indices
from visavis_stimuli.bayes.observer import Observer
from visavis_stimuli.bayes.optimise import Problem
from visavis_stimuli.bayes.scales import Scale
from visavis_stimuli.bayes.table import distinct_rows, numbers, split_conditions
from visavis_stimuli.fitted_model import Columns, Estimate, Fit, FittedModel, Parameter
from visavis_stimuli.paradigm import Conditions

Flag = Literal["", "on a bound", "not identifiable"]

MIN_TRIALS_PER_PARAMETER = 5
"""With fewer, the standard errors behind the flags cannot be trusted."""


class PriorModel(FittedModel):
    """To an observer, a stimulus is an orientation and one more number: its variant."""

    unknowns: tuple[tuple[Parameter, Scale], ...]
    """In the order of the observer's solution."""
    starts: tuple[tuple[float, ...], ...]
    typical: tuple[float, ...]
    """The model observer's solution: the chapter's values, where it gives them."""
    fitted_apart_by: tuple[str, ...] = ()

    def __init__(self) -> None:
        self.parameters = tuple(parameter for parameter, _ in self.unknowns)
        self.bounds = np.array([scale.bounds for _, scale in self.unknowns], dtype=float)

    @abstractmethod
    def variants(self, trials: Columns) -> Floats: ...

    @abstractmethod
    def observer(self, orientation_deg: Floats, variant: Floats) -> Observer: ...

    def confounded(self, variants: set[float]) -> tuple[Parameter, ...]:
        """The parameters that these variants leave open, however many trials there are."""
        return ()

    def individual(self, rng: np.random.Generator) -> Floats:
        """A simulated subject's solution."""
        pairs = zip(self.unknowns, self.typical, strict=True)
        return np.array([scale.vary(value, rng) for (_, scale), value in pairs])

    def at_contrast(self, solution: Floats, conditions: Conditions) -> Floats:
        """A simulated subject's solution on trials with these contrasts."""
        return solution

    def posterior(self, solution: Floats, trials: Columns) -> Floats:
        """Trials × readings."""
        stimuli, which = distinct_rows([_orientations(trials), self.variants(trials)])
        return self.observer(*stimuli).weigh(solution).posterior[which]

    def predict(self, fit: Fit, trials: Columns) -> Floats:
        if not len(_orientations(trials)):
            return np.empty(0)
        return self.posterior(np.array(fit.solution), trials)[:, 0]

    def fit(
        self,
        trials: Columns,
        outcome: NDArray[np.bool_],
        subject: Indices,
        resamples: int,
        rng: np.random.Generator,
    ) -> list[Fit]:
        orientation_deg, variant = _orientations(trials), self.variants(trials)
        if not len(outcome):
            raise ValueError("There are no trials to fit.")
        if len(np.unique(orientation_deg)) > 360:
            # Keeps the cost bounded when orientations are drawn at random.
            orientation_deg = orientation_deg.round() % 360
        fits = []
        for condition, rows in split_conditions(trials, self.fitted_apart_by):
            stimuli, stimulus = distinct_rows([orientation_deg[rows], variant[rows]])
            counts = _count(subject[rows], stimulus, outcome[rows])
            fits.append(self._fit_counts(condition, stimuli, counts, resamples, rng))
        return fits

    def _fit_counts(
        self,
        condition: dict[str, float],
        stimuli: list[Floats],
        counts: Floats,
        resamples: int,
        rng: np.random.Generator,
    ) -> Fit:
        problem = Problem(self.observer(*stimuli), counts.sum(axis=0), self.bounds)
        solution = problem.solve(np.array(self.starts, dtype=float))
        refits = np.array(
            [
                self._refit(replace(problem, counts=resampled), solution)
                for resampled in _resample(problem, solution, counts, resamples, rng)
            ]
        )
        flags = self._flags(problem, solution, set(stimuli[1].tolist()))
        estimates = {}
        for index, (parameter, scale) in enumerate(self.unknowns):
            value = float(solution[index])
            low, high = scale.interval(value, refits[:, index]) if resamples else (None, None)
            estimates[parameter.name] = Estimate(scale.report(value), low, high, flags[index])
        return Fit(condition, int(counts.sum()), estimates, solution.tolist())

    def _refit(self, problem: Problem, estimate: Floats) -> Floats:
        refit = problem.solve([estimate])
        if problem.information(refit).diagonal().all():
            return refit
        # At κ = 0 a direction has no slope, so the search stalls though a better one may exist.
        return problem.solve(np.array(self.starts, dtype=float))

    def _flags(self, problem: Problem, solution: Floats, variants: set[float]) -> list[Flag]:
        answers = problem.counts.sum(axis=0)
        if not answers.all() or answers.sum() < MIN_TRIALS_PER_PARAMETER * len(solution):
            return ["not identifiable"] * len(solution)
        confounded = self.confounded(variants)
        on_bound, errors = problem.on_bound(solution), problem.standard_errors(solution)
        flags: list[Flag] = []
        for index, (parameter, scale) in enumerate(self.unknowns):
            if parameter in confounded or errors[index] > scale.largest_error(solution[index]):
                flags.append("not identifiable")
            else:
                flags.append("on a bound" if on_bound[index] else "")
        return flags


def _orientations(trials: Columns) -> Floats:
    return numbers(trials, "orientation_deg") % 360


def _count(subject: Indices, stimulus: Indices, outcome: NDArray[np.bool_]) -> Floats:
    """Subjects × stimuli × readings."""
    subjects = np.unique(subject)
    shape = (len(subjects), int(stimulus.max()) + 1, 2)
    reading = np.where(outcome, 0, 1)
    cell = np.ravel_multi_index((np.searchsorted(subjects, subject), stimulus, reading), shape)
    return np.bincount(cell, minlength=int(np.prod(shape))).reshape(shape).astype(float)


def _resample(
    problem: Problem, solution: Floats, counts: Floats, resamples: int, rng: np.random.Generator
) -> Floats:
    """Resamples × stimuli × readings."""
    subjects = len(counts)
    if subjects > 1:
        times_drawn = rng.multinomial(subjects, np.full(subjects, 1 / subjects), resamples)
        return np.tensordot(times_drawn.astype(float), counts, 1)
    shown = problem.counts.sum(axis=1).astype(int)
    belief = problem.observer.weigh(solution).posterior
    return rng.multinomial(shown, belief, (resamples, len(shown))).astype(float)
