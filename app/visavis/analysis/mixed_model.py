"""A binomial mixed model with a chance floor, fitted by Laplace's approximation.

    P(outcome) = floor + (1 − floor)(1 − lapse) · logistic(Xβ + ZΛu),   u standard normal

The approximate log likelihood is ℓ(û) − |û|²/2 − log det H/2 at the mode û, with the expected
information in H, as in lme4's glmer. BFGS maximises it over β and the SDs, with its exact gradient.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from visavis.analysis.random_effects import Curvature, RandomEffects
from visavis.analysis.trials import Flags, Floats

_FIRST_SD_LOGITS = 0.5
_FIRST_STEPS, _LONGEST_FIRST_STEP_LOGITS = 5, 4
_MODE_TOLERANCE, _MAX_MODE_STEPS, _MAX_HALVINGS = 1e-5, 50, 30
_GRADIENT_TOLERANCE, _MAX_STEPS = 2e-3, 200
_CONVERGED_GRADIENT = 0.05
"""In standard errors, so that about 0.001 of log likelihood is left to gain."""
_RIDGE = 1e-6
"""Keeps the variance of a coefficient finite where the answers do not bound it."""


@dataclass(frozen=True)
class Outcomes:
    outcome: Flags
    floor: Floats
    """Each trial's rate for a guesser."""
    lapse: float = 0


@dataclass(frozen=True)
class MixedFit:
    log_likelihood: float
    coefficients: Floats
    covariance: Floats
    """Of the coefficients, given the SDs."""
    covariance_by_factor: tuple[Floats, Floats]
    """The parts of it that the first and the second factor's random effects cause."""
    sds: Floats
    has_converged: bool


def fit_mixed_model(
    outcomes: Outcomes,
    fixed: Floats,
    effects: RandomEffects,
    near_sds: Floats | None = None,
    pause: Callable[[], None] = lambda: None,
) -> MixedFit:
    """`fixed` is trials × coefficients, of full rank. `pause` is called between short steps."""
    from scipy.optimize import minimize  # It takes longer to load than a small study to fit.

    model = _Model(outcomes, fixed, effects, pause)
    size = np.where(effects.column_size > 0, effects.column_size, 1)
    sds = _FIRST_SD_LOGITS / size
    if near_sds is not None:
        sds = np.maximum(near_sds, sds / 4)  # At 0 the gradient is 0, whatever the data.
    start, whitening = model.starting_point(sds)

    def cost(whitened: Floats) -> tuple[float, Floats]:
        value, gradient = model.evaluate(start + whitening @ whitened)
        return -value, -gradient @ whitening

    options = {"gtol": _GRADIENT_TOLERANCE, "maxiter": _MAX_STEPS}
    found = minimize(cost, np.zeros(len(start)), jac=True, method="BFGS", options=options)  # type: ignore[call-overload]
    best = model.best
    covariance, pull = model.covariance(best.scale, best.curvature, best.weights)
    by_factor = [pull[own] @ covariance for own in (effects.is_of_first, ~effects.is_of_first)]
    coefficients, sds = np.split(best.parameters, [fixed.shape[1]])
    return MixedFit(
        best.value,
        coefficients,
        covariance,
        (by_factor[0].T @ by_factor[0], by_factor[1].T @ by_factor[1]),
        np.abs(sds) * (effects.column_size > 0),
        bool(np.abs(found.jac).max() < _CONVERGED_GRADIENT),
    )


class _Likelihood:
    """Of the trials at these logits, with its derivatives by each trial's logit."""

    def __init__(self, outcomes: Outcomes, span: Floats, logits: Floats) -> None:
        odds_against = np.exp(-logits.clip(-200, 200))
        seen = 1 / (1 + odds_against)
        unseen = odds_against * seen
        seen_share = span * seen
        self._right = outcomes.floor + seen_share
        self._wrong = span * unseen
        if outcomes.lapse:
            self._wrong += outcomes.lapse * (1 - outcomes.floor)
        self._slope, self._bend = seen_share * unseen, unseen - seen
        # As arithmetic, since choosing by the outcome takes several times as long.
        signed = outcomes.outcome * self._right - ~outcomes.outcome * self._wrong
        self.value = float(np.log(np.abs(signed)).sum())
        self.score: Floats = self._slope / signed

    def observed_information(self) -> Floats:
        return np.asarray(self.score * (self.score - self._bend))

    def expected_information(self) -> tuple[Floats, Floats]:
        """With its derivative."""
        if_right, if_wrong = self._slope / self._right, self._slope / self._wrong
        information = if_right * if_wrong
        return information, information * (2 * self._bend - if_right + if_wrong)


@dataclass(frozen=True)
class _Point:
    parameters: Floats
    value: float
    scale: Floats
    weights: Floats
    curvature: Curvature


class _Model:
    """Its parameters are the coefficients, then the SDs. It remembers the best that it has met."""

    best: _Point

    def __init__(
        self, outcomes: Outcomes, fixed: Floats, effects: RandomEffects, pause: Callable[[], None]
    ) -> None:
        self._outcomes, self._fixed, self._effects, self._pause = outcomes, fixed, effects, pause
        self._span = (1 - outcomes.floor) * (1 - outcomes.lapse)
        self._mode = np.zeros(len(effects.sd_of_effect))
        self._best_value = -np.inf

    def starting_point(self, sds: Floats) -> tuple[Floats, Floats]:
        """Rough parameters, and a matrix whose columns are steps of about one standard error."""
        effects, fixed = self._effects, self._fixed
        scale, coefficients = sds[effects.sd_of_effect], np.zeros(fixed.shape[1])
        logits = np.zeros(len(fixed))
        for _ in range(_FIRST_STEPS):  # Fisher scoring of the coefficients and the mode together.
            likelihood = self._likelihood(logits)
            weights, _ = likelihood.expected_information()
            curvature = Curvature(effects, scale, weights)
            covariance, pull = self.covariance(scale, curvature, weights)
            rise = self._by_effect(scale, likelihood.score) - self._mode
            step = covariance @ (likelihood.score @ fixed - rise @ pull)
            mode_step = curvature.solve(rise) - pull @ step
            change = fixed @ step + self._by_trial(scale, mode_step)
            share = _LONGEST_FIRST_STEP_LOGITS / max(change.std() * 2, _LONGEST_FIRST_STEP_LOGITS)
            coefficients += share * step
            self._mode += share * mode_step
            logits += share * change
        known = 1 - curvature.variances()[0]
        sd_information = 2 * np.bincount(effects.sd_of_effect, known**2) / sds**2
        whitening = np.diag(np.append(coefficients * 0, (sd_information + 1 / sds**2) ** -0.5))
        whitening[: len(coefficients), : len(coefficients)] = np.linalg.cholesky(covariance)
        return np.append(coefficients, sds), whitening

    def covariance(
        self, scale: Floats, curvature: Curvature, weights: Floats
    ) -> tuple[Floats, Floats]:
        """Of the coefficients; and how far a rise in each pulls the mode down."""
        weighted = self._fixed * weights[:, None]
        shared = scale[:, None] * (self._effects.design_t @ weighted)
        pull = curvature.solve(shared)
        ridge = _RIDGE * np.diag(np.einsum("ij,ij->j", self._fixed, self._fixed)) / len(weights)
        covariance = np.linalg.inv(self._fixed.T @ weighted - shared.T @ pull + ridge)
        return (covariance + covariance.T) / 2, pull

    def evaluate(self, parameters: Floats) -> tuple[float, Floats]:
        """The approximate log likelihood and its gradient."""
        effects = self._effects
        coefficients, sds = np.split(parameters, [self._fixed.shape[1]])
        scale = sds[effects.sd_of_effect]
        mode, likelihood, newton, step = self._near_mode(self._fixed @ coefficients, scale)
        weights, weights_slope = likelihood.expected_information()
        curvature = Curvature(effects, scale, weights)
        effect_variance, logit_variance = curvature.variances()
        # The determinant's share of the score, which also acts through the mode as that moves.
        of_determinant = -0.5 * logit_variance * weights_slope
        determinant_rise = self._by_effect(scale, of_determinant)
        through_mode = newton.solve(determinant_rise)
        # The last Newton step is not taken, but allowed for to first order.
        score_by_effect = effects.design_t @ likelihood.score
        left_to_gain = step @ (determinant_rise + (scale * score_by_effect - mode) / 2)
        value = likelihood.value - (mode @ mode + curvature.log_determinant) / 2 + left_to_gain
        moved = likelihood.observed_information() * self._by_trial(scale, step + through_mode)
        score = likelihood.score + of_determinant - moved
        by_scale = (effects.design_t @ score) * (mode + step) + score_by_effect * through_mode
        by_scale -= (1 - effect_variance) / np.where(scale == 0, 1, scale)
        if value > self._best_value:
            self._best_value, self._mode = value, mode + step
            self.best = _Point(parameters, float(value), scale, weights, curvature)
        return value, np.append(score @ self._fixed, np.bincount(effects.sd_of_effect, by_scale))

    def _near_mode(
        self, offset: Floats, scale: Floats
    ) -> tuple[Floats, _Likelihood, Curvature, Floats]:
        """By Newton's method: a point near the mode, what holds there, and the last step."""
        mode = self._mode
        likelihood = self._likelihood(offset + self._by_trial(scale, mode))
        for steps_left in reversed(range(_MAX_MODE_STEPS)):
            try:
                curvature = Curvature(self._effects, scale, likelihood.observed_information())
            except np.linalg.LinAlgError:  # With a floor, the likelihood is not concave.
                curvature = Curvature(self._effects, scale, likelihood.expected_information()[0])
            rise = self._by_effect(scale, likelihood.score) - mode
            step = curvature.solve(rise)
            if rise @ step < _MODE_TOLERANCE:
                break
            if not steps_left:
                return mode, likelihood, curvature, 0 * step
            height = likelihood.value - mode @ mode / 2
            for halvings in range(_MAX_HALVINGS):
                tried = mode + step / 2**halvings
                likelihood = self._likelihood(offset + self._by_trial(scale, tried))
                if likelihood.value - tried @ tried / 2 > height:
                    break
            mode = tried
        return mode, likelihood, curvature, step

    def _likelihood(self, logits: Floats) -> _Likelihood:
        self._pause()
        return _Likelihood(self._outcomes, self._span, logits)

    def _by_trial(self, scale: Floats, effects: Floats) -> Floats:
        summed: Floats = self._effects.design @ (scale * effects)
        return summed

    def _by_effect(self, scale: Floats, trials: Floats) -> Floats:
        summed: Floats = scale * (self._effects.design_t @ trials)
        return summed
