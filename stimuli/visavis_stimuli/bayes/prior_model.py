"""Fits an observer's priors to a table of trials, with intervals and flags."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes.likelihood import (
    INTERVAL_LAPSE_PRIOR_B,
    LAPSE_PRIOR_B,
    LAPSE_RATES,
    Likelihood,
    with_lapses,
)
from visavis_stimuli.bayes.observer import BayesianObserver
from visavis_stimuli.bayes.population import MIN_SUBJECTS_FOR_SPREAD, fit_population
from visavis_stimuli.bayes.scales import Scale
from visavis_stimuli.bayes.trial_columns import distinct_rows, numbers, split_conditions
from visavis_stimuli.fitted_model import (
    NOT_IDENTIFIABLE,
    Columns,
    Estimate,
    Fit,
    FittedModel,
    ObserverFit,
    Parameter,
    PopulationFit,
)
from visavis_stimuli.paradigm import Conditions

GUESSING_ALPHA = 0.01
MIN_TRIALS_PER_PARAMETER = 5
"""With fewer, neither the test against guessing nor the standard errors can be trusted."""
_UNDETERMINED_ERROR = 1000


class PriorModel(FittedModel):
    """To an observer, a stimulus is an orientation and one more number: its variant."""

    version = 3
    method = (
        "Each observer's priors were fitted by maximum likelihood under probability matching, with "
        f"a share of random answers (the lapse rate) penalised by a Beta(1, {LAPSE_PRIOR_B}) "
        "prior, and have 95% profile-likelihood intervals under a weaker "
        f"Beta(1, {INTERVAL_LAPSE_PRIOR_B}) one. An observer whom the model fitted no "
        f"better than guessing at a fixed rate (likelihood ratio, p ≥ {GUESSING_ALPHA}) was given "
        f"no estimates. The population's mean and, given {MIN_SUBJECTS_FOR_SPREAD} subjects, its "
        "SD come from a random-effects model of each parameter, with variance between subjects "
        "and between trials (Paule–Mandel; 95% Hartung–Knapp and Q-profile intervals, widened "
        "where subjects agree more than their trials allow). The mean's interval also spans each "
        f"common lapse rate, up to {LAPSE_RATES[-1]}, that their trials allow (profile "
        "likelihood). Priors on direction were von Mises, "
        "with SD 1/√κ, and were averaged as log(1 + κ); probabilities were averaged as logits, "
        "and any other SD as its reciprocal."
    )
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
    def observer(self, orientation_deg: Floats, variant: Floats) -> BayesianObserver: ...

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
        count = len(_orientations(trials))
        if not count or fit.lapse_rate is None:
            return np.full(count, np.nan)
        return with_lapses(self.posterior(np.array(fit.solution), trials)[:, 0], fit.lapse_rate)

    def fit(
        self, trials: Columns, outcome: NDArray[np.bool_], intervals: bool = True
    ) -> list[ObserverFit]:
        orientation_deg, variant = _orientations(trials), self.variants(trials)
        if not len(outcome):
            raise ValueError("There are no trials to fit.")
        if len(np.unique(orientation_deg)) > 360:
            # Keeps the cost bounded when orientations are drawn at random.
            orientation_deg = orientation_deg.round() % 360
        fits = []
        for condition, rows in split_conditions(trials, self.fitted_apart_by):
            stimuli, stimulus = distinct_rows([orientation_deg[rows], variant[rows]])
            answers = (outcome[rows], ~outcome[rows])
            counts = np.column_stack([np.bincount(stimulus, given) for given in answers])
            likelihood = Likelihood(self.observer(*stimuli), counts.astype(float), self.bounds)
            fits.append(self._fit_one(condition, likelihood, set(stimuli[1].tolist()), intervals))
        return fits

    def population(self, fits: Sequence[ObserverFit], intervals: bool = True) -> PopulationFit:
        return fit_population(self.unknowns, fits, intervals)

    def _fit_one(
        self,
        condition: dict[str, float],
        likelihood: Likelihood,
        variants: set[float],
        intervals: bool,
    ) -> ObserverFit:
        best = self._best(likelihood)
        trials, guessing_p = int(likelihood.counts.sum()), likelihood.guessing_p(best)
        estimates = {each.name: Estimate(flag=NOT_IDENTIFIABLE) for each in self.parameters}
        if guessing_p >= GUESSING_ALPHA or trials < MIN_TRIALS_PER_PARAMETER * len(estimates):
            return ObserverFit(condition, trials, estimates, None, [], guessing_p, {})

        *solution, lapse_rate = best.tolist()
        errors = self._identifiable_errors(likelihood, best, variants)
        lenient = replace(likelihood, lapse_prior_b=INTERVAL_LAPSE_PRIOR_B)
        for index, (parameter, scale) in enumerate(self.unknowns):
            if parameter.name not in errors:
                continue
            value, limits = solution[index], None
            if intervals:
                low, high = (
                    lenient.profile_limit(best, index, errors[parameter.name], furthest)
                    for furthest in scale.reach(value)
                )
                limits = low, high
            estimates[parameter.name] = scale.estimate(value, limits)
        profile = likelihood.at_lapse_rates(best) if intervals else []
        return ObserverFit(
            condition, trials, estimates, lapse_rate, solution, guessing_p, errors, profile
        )

    def _best(self, likelihood: Likelihood) -> Floats:
        found = likelihood.solve(np.array(self.starts, dtype=float))
        # A broad prior, and a sharp one with lapses, can be two peaks of the likelihood.
        pairs = zip(self.unknowns, found[:-1], strict=True)
        sharp = np.array([scale.sharpened(value) for (_, scale), value in pairs])
        return min(found, likelihood.solve([sharp]), key=lambda point: likelihood.cost(point)[0])

    def _identifiable_errors(
        self, likelihood: Likelihood, best: Floats, variants: set[float]
    ) -> dict[str, float]:
        errors = likelihood.standard_errors(best)
        # Too few orientations leave a ridge of equal fits. The search may stop at its tip, where
        # a parameter looks pinned down; at a typical observer's values it cannot.
        on_ridge = likelihood.standard_errors(np.array([*self.typical, 0])) > _UNDETERMINED_ERROR
        return {
            parameter.name: float(errors[index])
            for index, (parameter, scale) in enumerate(self.unknowns)
            if errors[index] <= scale.largest_error(best[index])
            and not on_ridge[index]
            and parameter not in self.confounded(variants)
        }


def _orientations(trials: Columns) -> Floats:
    return numbers(trials, "orientation_deg") % 360
