import dataclasses
import itertools
import re
import subprocess
import sys

import numpy as np
import pytest
from scipy.integrate import quad

from visavis_stimuli.bayes import demon, demon_sheet
from visavis_stimuli.bayes.gains import named_gain


@pytest.mark.parametrize(
    ("mode", "ml", "peak", "mean", "best_guess", "best_gain"),
    [
        ("binned", 135, 125, 104.54, 125, -24.9),
        ("interval", 130, 130, 104.55, 129.7, -19.7),
        ("exact", 135, 135, 104.63, 130, -11.8),
    ],
)
def test_the_chapters_example(mode, ml, peak, mean, best_guess, best_gain):
    found = demon.solve(135, mode)
    assert (found.ml, found.map) == (ml, peak)
    assert found.mean == pytest.approx(mean, abs=0.005)
    assert (found.best_guess, found.best_gain) == pytest.approx((best_guess, best_gain), abs=0.06)


def test_binned_likelihood_and_posterior():
    found = demon.solve(135, "binned")
    assert found.world_deg[8:15].tolist() == [85, 95, 105, 115, 125, 135, 145]
    likelihood = [0.0646, 0.0798, 0.1012, 0.1356, 0.2138, 0.3168, 0]
    posterior = [0.0983, 0.1215, 0.1378, 0.1480, 0.1671, 0.1588, 0]
    assert found.likelihood[8:15] == pytest.approx(likelihood, abs=1e-4)
    assert found.posterior[8:15] == pytest.approx(posterior, abs=1e-4)


def test_projection_and_its_density():
    assert demon.project(95, 60) == pytest.approx(130.77, abs=0.005)
    assert demon.image_density(135, np.array([95.0, 140])) == pytest.approx([0.007963, 0], abs=1e-6)


@pytest.mark.parametrize(("sd", "peak"), [(20, 95), (60, 135)])
def test_the_binned_map_moves_with_the_priors_strength(sd, peak):
    assert demon.solve(135, "binned", prior_sd_deg=sd).map == peak


def test_spinning_the_sheet_approaches_the_binned_likelihood_and_follows_its_seed():
    spun = demon.solve(135, "simulated", spins=100_000)
    assert spun.likelihood == pytest.approx(demon.solve(135, "binned").likelihood, abs=0.005)
    first, again, other = (demon.solve(135, "simulated", seed=seed).mean for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("image", "mean", "sd"),
    [(135, 90, 0.5), (20, 170, 2), (179, 90, 30), (0.5, 90, 30), (60.123, 59, 1), (100, 0, 3)],
)
def test_the_exact_mean_equals_an_integral_over_slant(image, mean, sd):
    # Each slant gives the one world angle that projects to the image, so nothing diverges.
    half = np.tan(np.radians(image) / 2)
    nearest = min(mean, image)

    def moment(slant, power):
        world = np.degrees(2 * np.arctan(half * np.cos(slant)))
        jacobian = np.cos(slant) / (1 + (half * np.cos(slant)) ** 2)
        prior = np.exp(((nearest - mean) ** 2 - (world - mean) ** 2) / (2 * sd**2))
        return world**power * jacobian * prior

    breaks = np.linspace(0, np.pi / 2, 40)[1:-1]
    total, first = (quad(moment, 0, np.pi / 2, (k,), points=breaks, limit=200)[0] for k in (0, 1))
    assert demon.solve(image, "exact", mean, sd).mean == pytest.approx(first / total, abs=0.002)


@pytest.mark.parametrize("mode", demon.MODES)
def test_extreme_settings_give_finite_curves_and_possible_answers(mode):
    for image, mean, sd in itertools.product((0.01, 47.3, 179.99), (0, 90, 180), (0.01, 1e300)):
        found = demon.solve(image, mode, mean, sd)
        assert all(np.isfinite(value).all() for value in dataclasses.astuple(found))
        assert (found.prior.sum(), found.posterior.sum()) == pytest.approx((1, 1))
        for curve in (found.likelihood, found.prior, found.posterior, found.expected_gain):
            assert curve.shape == found.world_deg.shape
        for answer in (found.ml, found.map, found.mean, found.matching_draw):
            assert 0 <= answer <= image + (0 if mode == "exact" else 5)


def test_the_best_guess_follows_the_gain():
    squared = demon.solve(135, gain=named_gain("squared"))
    assert squared.best_guess == squared.mean
    absolute = demon.solve(135, gain=named_gain("absolute"))
    below = absolute.posterior[absolute.world_deg < absolute.best_guess].sum()
    assert below == pytest.approx(0.5, abs=0.005)
    no_overshoot = demon.solve(135, gain=lambda guess, truth: np.where(guess > truth, -1e3, guess))
    assert no_overshoot.best_guess < 70


def test_a_guess_just_at_the_tolerance_wins():
    truths = np.arange(1700) / 10
    assert set(named_gain()(np.round(truths + 5, 1), truths)) == {100}
    assert set(named_gain()(np.round(truths + 5.1, 1), truths)) == {-50}


def test_the_demon_draws_as_the_posterior_supposes():
    drawn = [demon_sheet.draw_and_spin(70, 25, seed) for seed in range(6000)]
    world, image = np.array([(each.world_deg, each.image_deg) for each in drawn]).T
    assert (world.mean(), world.std()) == pytest.approx((70, 25), abs=1)
    assert (image >= world - 0.5).all()
    behind = world[(image > 110) & (image <= 120)]
    expected = demon.solve(115.5, "interval", 70, 25).mean
    assert behind.mean() == pytest.approx(expected, abs=3 * behind.std() / len(behind) ** 0.5)


@pytest.mark.parametrize(("world", "slant"), [(95, 60), (20, 0), (140, 200), (60, 285)])
def test_the_pictures_show_the_angles_that_the_formula_gives(world, slant):
    def points(path):
        return np.array(re.findall(r"(-?[\d.]+) (-?[\d.]+)", path), float)

    def angle_deg(left, vertex, right):
        return abs(np.degrees(np.angle(complex(*left - vertex) / complex(*right - vertex))))

    assert angle_deg(*points(demon_sheet.angle_paths("a", world)["a"])) == pytest.approx(
        world, 0.01
    )
    # The screen's edges undo the bystander's slanted view of it.
    corner, along, _, above, _ = points(demon_sheet.stage_paths()["screen"])
    shadow = points(demon_sheet.spin_paths(world, slant)["shadow"])
    face_on = shadow @ np.linalg.inv([along - corner, above - corner])
    assert angle_deg(*face_on) == pytest.approx(demon.project(world, slant), abs=0.3)


def test_among_guesses_that_always_win_the_central_one_is_chosen():
    found = demon.solve(135, prior_sd_deg=0.1)
    assert (found.best_guess, found.best_gain) == pytest.approx((90, 100), abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image_angle_deg": 180}, "image angle must be from"),
        ({"image_angle_deg": float("nan")}, "image angle must be from"),
        ({"mode": "guess"}, "mode must be one of"),
        ({"prior_mean_deg": 200}, "prior mean"),
        ({"prior_sd_deg": 0}, "prior SD"),
        ({"seed": -1}, "seed"),
        ({"spins": 0}, "spins"),
        ({"image_angle_deg": 0.01, "mode": "simulated", "spins": 1}, "more spins"),
        ({"gain": lambda guess, truth: guess * truth * np.nan}, "finite"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        demon.solve(**{"image_angle_deg": 135} | arguments)


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        (["bayes.demon"], {"scipy", "pydantic"}),
        (["light.paradigm", "viewpoint.paradigm", "interaction.paradigm"], {"scipy"}),
    ],
)
def test_imports_stay_light(modules, heavy):
    names = ", ".join(f"visavis_stimuli.{module}" for module in modules)
    command = [sys.executable, "-c", f"import sys, {names}; print(*sys.modules)"]
    assert not heavy & set(subprocess.check_output(command, text=True).split())
