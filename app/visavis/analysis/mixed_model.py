"""A binomial mixed model with a chance floor, fitted by Laplace's approximation.

    P(outcome) = floor + (1 − floor)(1 − lapse) · logistic(offset + Xβ + ZΛu),   u standard normal

The approximate log likelihood is ℓ(û) − |û|²/2 − log det H/2 at the mode û, with the expected
information in H, as in lme4's glmer. It is maximised over β and the SDs, with its exact gradient.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from visavis.analysis.ascent import Ascent, Point, Top
from visavis.analysis.random_effects import Curvature, RandomEffects
from visavis_stimuli.array_types import Flags, Floats

_FIRST_SD_LOGITS, _LEAST_SD_LOGITS, _LONGEST_STEP_LOGITS = 0.5, 1e-5, 2
MOST_SD_LOGITS = 5
"""Where few people see each stimulus and many are always right, Laplace's approximation has a false
maximum at SDs of dozens. A fit that ends there makes a test find anything, or nothing."""
_MAX_MODE_STEPS, _MAX_HALVINGS = 50, 30
_FIRST_DOUBT = 0.1
"""How far off the log likelihood may be where an ascent starts."""
_FIT_TOLERANCE, _LIKELIHOOD_TOLERANCE = 1e-5, 1e-4
"""Of log likelihood left to gain: where the estimates are wanted, and where only its value is."""
_VALUE_ERROR = 0.002
"""Two fits whose log likelihoods differ by more are at different maxima."""
_HEIGHT = attrgetter("value")
_RIDGE = 1e-6
"""Keeps the variance of a parameter finite where the answers do not bound it."""


@dataclass(frozen=True)
class Outcomes:
    outcome: Flags
    floor: Floats
    """Each trial's rate for a guesser."""
    lapse: float = 0
    offset: Floats | float = 0
    """A known part of each trial's log odds."""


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
class _Mode:
    """The random effects at these parameters, with what predicts them at others."""

    parameters: Floats
    effects: Floats
    variances: Floats
    pull: Floats
    """Effects × coefficients: how far a rise in a coefficient pulls each down."""


@dataclass(frozen=True)
class _Point(Point):
    mode: _Mode


class MixedModel:
    """Its parameters are the coefficients, then the variances: the squares of the SDs."""

    def __init__(
        self,
        outcomes: Outcomes,
        fixed: Floats,
        effects: RandomEffects,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        """`fixed` is trials × coefficients, of full rank. `pause` is called between short steps."""
        self._outcomes, self._effects, self._pause = outcomes, effects, pause
        self._fixed = np.asfortranarray(fixed)  # NumPy is quick along long runs of memory.
        self._span = (1 - outcomes.floor) * (1 - outcomes.lapse)
        self._count = fixed.shape[1]
        self._mean_products = fixed.T @ fixed / len(fixed)
        start = np.append(np.zeros(self._count), self._variances(_FIRST_SD_LOGITS))
        size = len(effects.sd_of_effect)
        unknown = _Mode(start, np.zeros(size), np.ones(size), np.zeros((size, self._count)))
        self._top = self._climb(start, unknown, np.zeros(self._count, bool), _FIT_TOLERANCE)

    @property
    def fit(self) -> MixedFit:
        top, is_of_first = self._top, self._effects.is_of_first
        information = top.last.information[: self._count, : self._count]
        covariance = np.asarray(np.linalg.inv(information), np.float64)
        first, second = (
            top.last.mode.pull[own] @ covariance for own in (is_of_first, ~is_of_first)
        )
        coefficients, variances = np.split(top.parameters, [self._count])
        sds = np.sqrt(variances) * (variances > self._variances(_LEAST_SD_LOGITS) * 2)
        by_factor = first.T @ first, second.T @ second
        return MixedFit(top.value, coefficients, covariance, by_factor, sds, top.has_converged)

    def log_likelihoods_without(self, dropped: Sequence[Flags]) -> list[float | None]:
        """For each set of coefficients: of the best fit with those at 0. None if there is none.

        With a floor the likelihood can have several maxima. If one of these fits shows that `fit`
        stopped at a lesser one, that climbs on from there.
        """
        tops = [self._top_without(each) for each in dropped]
        best = max(tops, key=_HEIGHT)
        if best.value > self._top.value + _VALUE_ERROR:
            nothing = np.zeros(self._count, bool)
            self._top = self._climb(best.parameters, best.last.mode, nothing, _FIT_TOLERANCE)
            again = map(self._top_without, dropped)
            tops = [max(both, key=_HEIGHT) for both in zip(tops, again, strict=True)]
        ceiling = self._top.value + _VALUE_ERROR
        return [top.value if top.has_converged and top.value < ceiling else None for top in tops]

    def _top_without(self, is_dropped: Flags) -> Top[_Point]:
        start, covariance = self._top.parameters.copy(), self.fit.covariance
        coefficients = start[: self._count]
        # The other coefficients make up for them as far as they can.
        own = np.linalg.solve(covariance[is_dropped][:, is_dropped], coefficients[is_dropped])
        coefficients -= covariance[:, is_dropped] @ own
        coefficients[is_dropped] = 0
        return self._climb(start, self._top.last.mode, is_dropped, _LIKELIHOOD_TOLERANCE)

    def _climb(
        self, start: Floats, near: _Mode, is_dropped: Flags, tolerance: float
    ) -> Top[_Point]:
        reach = np.where(is_dropped, 0, np.inf)
        ascent = Ascent[_Point](
            lambda parameters, point, doubt: self._evaluate(parameters, point.mode, doubt),
            self._length,
            np.append(-reach, self._variances(_LEAST_SD_LOGITS)),
            np.append(reach, self._variances(MOST_SD_LOGITS)),
        )
        return ascent.climb(self._evaluate(start, near, _FIRST_DOUBT), tolerance)

    def _variances(self, sd_logits: float) -> Floats:
        """With which each kind of effect moves a trial by that much. An absent one's is fixed."""
        size = self._effects.column_size
        return np.asarray(np.divide(sd_logits, size, out=np.ones(len(size)), where=size > 0) ** 2)

    def _length(self, before: Floats, after: Floats) -> float:
        change = (after - before)[: self._count]
        sds = np.sqrt(np.abs([before, after]))[:, self._count :] * self._effects.column_size
        squares = change @ self._mean_products @ change + ((sds[1] - sds[0]) ** 2).sum()
        return float(np.sqrt(squares)) / _LONGEST_STEP_LOGITS

    def _evaluate(self, parameters: Floats, near: _Mode, doubt: float) -> _Point:
        """The approximate log likelihood, its gradient and its information."""
        effects = self._effects
        coefficients, variances = np.split(parameters, [self._count])
        scale = np.sqrt(variances)[effects.sd_of_effect]
        mode, likelihood, newton, step, doubt = self._near_mode(
            self._outcomes.offset + self._fixed @ coefficients,
            scale,
            self._predict(parameters, near),
            doubt,
        )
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
        by_scale -= (1 - effect_variance) / scale
        by_variance = np.bincount(effects.sd_of_effect, by_scale / (2 * scale))
        # As if each effect were measured apart from the others.
        of_variances = np.bincount(effects.sd_of_effect, (1 - effect_variance) ** 2) / 2
        of_variances = of_variances / variances**2 + _RIDGE * effects.column_size**4
        information = np.diag(np.append(0 * coefficients, of_variances))
        own, pull = self._information(scale, curvature, weights)
        information[: self._count, : self._count] = own
        return _Point(
            parameters,
            float(value),
            doubt,
            np.append(score @ self._fixed, by_variance),
            information,
            _Mode(parameters, mode + step, effect_variance, pull),
        )

    def _information(
        self, scale: Floats, curvature: Curvature, weights: Floats
    ) -> tuple[Floats, Floats]:
        """On the coefficients; and their pull on the mode."""
        weighted = self._fixed * weights[:, None]
        shared = scale[:, None] * (self._effects.design_t @ weighted)
        pull = curvature.solve(shared)
        ridge = _RIDGE * np.diag(self._mean_products.diagonal())
        information = self._fixed.T @ weighted - shared.T @ pull + ridge
        return (information + information.T) / 2, pull

    def _predict(self, parameters: Floats, near: _Mode) -> Floats:
        """The mode, as it would move in a normal model whose effects were measured apart."""
        count = self._count
        effects = near.effects - near.pull @ (parameters - near.parameters)[:count]
        growth = (parameters[count:] / near.parameters[count:])[self._effects.sd_of_effect]
        return np.asarray(effects * np.sqrt(growth) / (1 + (growth - 1) * (1 - near.variances)))

    def _near_mode(
        self, offset: Floats, scale: Floats, mode: Floats, doubt: float
    ) -> tuple[Floats, _Likelihood, Curvature, Floats, float]:
        """By Newton's method: a point near the mode, what holds there, and the last step.

        Last comes the doubt that is left: twice what that step would gain.
        """
        likelihood = self._likelihood(offset + self._by_trial(scale, mode))
        for steps_left in reversed(range(_MAX_MODE_STEPS)):
            try:
                curvature = Curvature(self._effects, scale, likelihood.observed_information())
            except np.linalg.LinAlgError:  # With a floor, the likelihood is not concave.
                curvature = Curvature(self._effects, scale, likelihood.expected_information()[0])
            rise = self._by_effect(scale, likelihood.score) - mode
            step = curvature.solve(rise)
            if rise @ step < doubt:
                break
            if not steps_left:
                return mode, likelihood, curvature, 0 * step, 0
            height = likelihood.value - mode @ mode / 2
            for halvings in range(_MAX_HALVINGS):
                tried = mode + step / 2**halvings
                likelihood = self._likelihood(offset + self._by_trial(scale, tried))
                if likelihood.value - tried @ tried / 2 > height:
                    break
            mode = tried
        return mode, likelihood, curvature, step, float(rise @ step)

    def _likelihood(self, logits: Floats) -> _Likelihood:
        self._pause()
        return _Likelihood(self._outcomes, self._span, logits)

    def _by_trial(self, scale: Floats, effects: Floats) -> Floats:
        summed: Floats = self._effects.design @ (scale * effects)
        return summed

    def _by_effect(self, scale: Floats, trials: Floats) -> Floats:
        summed: Floats = scale * (self._effects.design_t @ trials)
        return summed
