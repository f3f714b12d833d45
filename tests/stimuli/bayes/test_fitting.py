import dataclasses
import json

import numpy as np
import pytest
from scipy.optimize import minimize

from visavis_stimuli.bayes.scales import kappa_of
from visavis_stimuli.fitted_model import Estimate
from visavis_stimuli.interaction.model import InteractionModel
from visavis_stimuli.light.model import LightModel
from visavis_stimuli.viewpoint.model import ViewpointModel

LIGHT, VIEWPOINT, INTERACTION = LightModel(), ViewpointModel(), InteractionModel()
LEVELS = {LIGHT: {}, VIEWPOINT: {"figure": ["A", "B", "C"]}, INTERACTION: {"handedness": [1, -1]}}
each_model = pytest.mark.parametrize("model", LEVELS, ids=lambda model: type(model).__name__)


def table(model, repeats, **levels):
    levels = {"orientation_deg": np.arange(0.0, 360, 15)} | LEVELS[model] | levels
    grids = np.meshgrid(*levels.values())
    return {name: np.tile(grid.ravel(), repeats) for name, grid in zip(levels, grids, strict=True)}


def answers(model, trials, solution=None, seed=0):
    probability = model.posterior(np.array(solution or model.typical), trials)[:, 0]
    return np.random.default_rng(seed).random(len(probability)) < probability


def fit_all(model, trials, outcome, intervals=False):
    fits = model.fit(trials, outcome, intervals)
    json.dumps([dataclasses.asdict(fit) for fit in fits], allow_nan=False)
    return fits


def estimates(*arguments, **options):
    (fit,) = fit_all(*arguments, **options)
    return fit.estimates


def flags(found):
    return {name: estimate.flag for name, estimate in found.items() if estimate.flag}


@pytest.mark.parametrize(
    ("model", "solution", "expected"),
    [
        (LIGHT, None, [25, 40, 0.52]),
        (LIGHT, (np.radians(-110), kappa_of(20), 0.3), [-110, 20, 0.3]),
        (VIEWPOINT, None, [30, 0.7, 20]),
        (VIEWPOINT, (kappa_of(50), 0.35, np.radians(30)), [50, 0.35, 30]),
        (INTERACTION, None, [10, 40, 0.52, 80]),
        (INTERACTION, (np.radians(-30), kappa_of(60), 0.6, kappa_of(35)), [-30, 60, 0.6, 35]),
    ],
)
def test_known_priors_are_recovered(model, solution, expected):
    trials = table(model, 2000)
    found = estimates(model, trials, answers(model, trials, solution))
    assert [estimate.value for estimate in found.values()] == pytest.approx(expected, rel=0.06)
    assert not flags(found)
    assert all(estimate.low is estimate.high is None for estimate in found.values())


@pytest.mark.parametrize(("model", "repeats"), [(LIGHT, 10), (VIEWPOINT, 4)])
def test_an_interval_ends_where_a_plain_search_finds_the_deviance_at_its_limit(model, repeats):
    trials = table(model, repeats)
    outcome = answers(model, trials)
    (fit,) = fit_all(model, trials, outcome, True)
    index, name = next((at, p.name) for at, p in enumerate(model.parameters) if "_sd_" in p.name)

    def deviance(point):
        lapse = point[-1]
        rate = lapse / 2 + (1 - lapse) * model.posterior(point[:-1], trials)[:, 0]
        return -2 * (np.log(np.where(outcome, rate, 1 - rate)).sum() + 4 * np.log(1 - lapse))

    best = np.array([*fit.solution, fit.lapse_rate])
    for sd_deg in (fit.estimates[name].low, fit.estimates[name].high):
        bounds = [*model.bounds.tolist(), (0, 0.5)]
        bounds[index] = (kappa_of(sd_deg),) * 2
        rise = minimize(deviance, best, bounds=bounds).fun - deviance(best)
        assert rise == pytest.approx(3.9, abs=0.1)


def test_the_interval_of_a_light_from_below_is_an_arc_across_the_wrap():
    trials = table(LIGHT, 10)
    bias = estimates(LIGHT, trials, answers(LIGHT, trials, (np.pi, 2, 0.5)), True)["light_bias_deg"]
    assert 170 < abs(bias.value) <= 180
    assert bias.value - 15 < bias.low < bias.value < bias.high < bias.value + 15


@each_model
def test_orientations_may_be_uneven_negative_or_past_a_turn(model):
    rng = np.random.default_rng(4)
    trials = table(model, 1, orientation_deg=rng.uniform(-720, 720, 6000))
    (fit,) = fit_all(model, trials, answers(model, trials))
    truth = model.posterior(np.array(model.typical), trials)[:, 0]
    assert model.predict(fit, trials) == pytest.approx(truth, abs=0.04)


def test_each_pair_of_contrasts_is_fitted_apart():
    trials = table(INTERACTION, 60, shading_contrast=[0.8, 0.2], contour_contrast=[0.5])
    weak = answers(INTERACTION, trials, (0.2, kappa_of(60), 0.5, 0.5))
    outcome = np.where(trials["shading_contrast"] == 0.2, weak, answers(INTERACTION, trials))
    fits = fit_all(INTERACTION, trials, outcome)
    assert [(fit.condition, fit.trials) for fit in fits] == [
        ({"shading_contrast": contrast, "contour_contrast": 0.5}, 2880) for contrast in (0.2, 0.8)
    ]
    assert [fit.estimates["light_sd_deg"].value for fit in fits] == pytest.approx([60, 40], abs=4)


def test_figures_are_read_in_any_case_and_default_to_a():
    trials = table(VIEWPOINT, 10)
    outcome = answers(VIEWPOINT, trials)
    lower = trials | {"figure": np.strings.lower(trials["figure"]).astype(object)}
    assert estimates(VIEWPOINT, lower, outcome) == estimates(VIEWPOINT, trials, outcome)

    only_a = table(VIEWPOINT, 20, figure=["A"])
    outcome = answers(VIEWPOINT, only_a)
    found = estimates(VIEWPOINT, {"orientation_deg": only_a["orientation_deg"]}, outcome)
    assert found == estimates(VIEWPOINT, only_a, outcome)
    assert flags(found) == {"contour_sd_deg": "not identifiable"}


def test_one_handedness_cannot_separate_the_two_priors():
    trials = table(INTERACTION, 80, handedness=[-1])
    found = flags(estimates(INTERACTION, trials, answers(INTERACTION, trials)))
    assert found["light_bias_deg"] == found["viewpoint_sd_deg"] == "not identifiable"
    assert "narrow_prior" not in found


@each_model
@pytest.mark.parametrize("rate", [0.5, 0.8])
def test_someone_who_tosses_a_coin_has_no_estimates(model, rate):
    trials, rng = table(model, 4), np.random.default_rng(0)
    for _ in range(12):
        (fit,) = fit_all(model, trials, rng.random(len(trials["orientation_deg"])) < rate, True)
        assert set(fit.estimates.values()) == {Estimate(None, None, None, "not identifiable")}
        assert model.priors(fit, np.arange(360.0)) == {}
        assert np.isnan(model.predict(fit, trials)).all()


def test_perfectly_consistent_answers_give_an_upper_limit_for_the_sd():
    trials = table(LIGHT, 10)
    found = estimates(LIGHT, trials, np.cos(np.radians(trials["orientation_deg"] - 25)) > 0, True)
    assert flags(found) == {"light_sd_deg": "8.1° or less"}
    assert found["light_sd_deg"].low == 0
    assert 8.1 < found["light_sd_deg"].high < 12
    assert found["light_bias_deg"].value == pytest.approx(25, abs=7.5)


def test_a_prior_that_plays_no_part_is_no_preference():
    trials = table(INTERACTION, 10)
    sessions = [answers(INTERACTION, trials, (0.2, 2, 0.5, 0), seed) for seed in range(6)]
    found = [estimates(INTERACTION, trials, each, True)["viewpoint_sd_deg"] for each in sessions]
    flat = [each for each in found if each.flag]
    assert {(each.flag, each.value, each.high) for each in flat} == {("no preference", None, None)}
    assert all(each.low > 75 for each in found)


@pytest.mark.parametrize("seed", range(4))
def test_one_slip_leaves_a_sharp_observer_sharp(seed):
    trials = table(LIGHT, 10)
    outcome = answers(LIGHT, trials, (np.radians(25), kappa_of(10), 0.5), seed)
    (careful,) = fit_all(LIGHT, trials, outcome)
    outcome[2] = False  # At 30°, straight into the light.
    (slipped,) = fit_all(LIGHT, trials, outcome)
    sd_deg = [fit.estimates["light_sd_deg"].value for fit in (careful, slipped)]
    assert sd_deg[1] < 1.08 * sd_deg[0]
    assert careful.lapse_rate == 0
    assert 0 < slipped.lapse_rate == pytest.approx(2 / 240, abs=0.01)


def test_two_orientations_cannot_give_the_light_or_its_sd():
    trials = table(LIGHT, 100, orientation_deg=[0.0, 180])
    found = estimates(LIGHT, trials, answers(LIGHT, trials))
    assert flags(found).keys() >= {"light_bias_deg", "light_sd_deg"}


@each_model
@pytest.mark.parametrize("answer", [True, False])
def test_constant_answers_are_no_finding(model, answer):
    trials = table(model, 4)
    found = estimates(model, trials, np.full(len(trials["orientation_deg"]), answer), True)
    assert {estimate.flag for estimate in found.values()} == {"not identifiable"}


@each_model
@pytest.mark.parametrize("count", [1, 3, 10])
def test_a_handful_of_trials_is_no_finding(model, count):
    everything = table(model, 1)
    for seed in range(4):
        rows = np.random.default_rng(seed).choice(len(everything["orientation_deg"]), count)
        trials = {name: values[rows] for name, values in everything.items()}
        found = estimates(model, trials, answers(model, trials, seed=seed), True)
        assert flags(found).keys() == found.keys()


@each_model
def test_a_single_orientation_says_nothing_of_a_direction_prior(model):
    trials = table(model, 200, orientation_deg=[75.0])
    found = flags(estimates(model, trials, answers(model, trials)))
    assert "light_bias_deg" in found or "viewpoint_sd_deg" in found


@pytest.mark.parametrize(
    ("model", "trials", "message"),
    [
        (LIGHT, {}, "no column named orientation_deg"),
        (LIGHT, {"orientation_deg": ["up"]}, "orientation_deg must hold numbers"),
        (LIGHT, {"orientation_deg": [np.nan]}, "finite number in every row"),
        (LIGHT, {"orientation_deg": []}, "no trials"),
        (LIGHT, {"orientation_deg": [0] * 60, "shading_contrast": range(60)}, "limit is 50"),
        (VIEWPOINT, {"orientation_deg": [0], "figure": ["D"]}, "A, B or C, not 'D'"),
        (INTERACTION, {"orientation_deg": [0]}, "no column named handedness"),
        (INTERACTION, {"orientation_deg": [0], "handedness": [0]}, "1 or -1, not 0"),
    ],
)
def test_an_unusable_table_is_refused_with_its_cause(model, trials, message):
    columns = {name: np.array(values) for name, values in trials.items()}
    with pytest.raises(ValueError, match=message):
        fit_all(model, columns, np.ones(len(trials.get("orientation_deg", [0])), bool))


def test_fitted_priors_are_densities_per_degree():
    trials = table(INTERACTION, 10)
    (fit,) = fit_all(INTERACTION, trials, answers(INTERACTION, trials))
    priors = INTERACTION.priors(fit, np.arange(360.0))
    assert [density.sum() for density in priors.values()] == pytest.approx([1, 1])
    assert priors["Viewpoint"].argmax() == 90
