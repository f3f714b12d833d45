import numpy as np
import pytest
from scipy.optimize import approx_fprime

from visavis_stimuli.bayes.scales import kappa_of
from visavis_stimuli.bayes.strip_observer import StripObserver
from visavis_stimuli.viewpoint.observer import PatchObserver

ORIENTATIONS = np.arange(0.0, 360, 30)
LIGHT = (np.radians(25), kappa_of(40), 0.52)
PATCH = (kappa_of(30), 0.7, np.radians(20))
BOTH = (np.radians(10), kappa_of(40), 0.52, kappa_of(80))
SCENES = 200_000


def strips(handedness=None, orientations=ORIENTATIONS):
    return StripObserver(orientations, handedness and np.full(len(orientations), handedness))


def patch(bulge_angle_deg):
    return PatchObserver(ORIENTATIONS, np.full(len(ORIENTATIONS), bulge_angle_deg))


def score(observer, solution):
    return observer.weigh(np.array(solution, dtype=float)).posterior[:, 0]


@pytest.mark.parametrize(
    ("observer", "solution", "thousandths"),
    [
        (strips(), LIGHT, [930, 950, 908, 756, 467, 201, 81, 58, 107, 274, 573, 823]),
        (
            strips(),
            (np.radians(25), kappa_of(15), 0.52),
            [1000, 1000, 1000, 977, 352, 5, 0, 0, 0, 27, 683, 996],
        ),
        (patch(90), PATCH, [878, 800, 555, 254, 221, 429, 572, 429, 221, 254, 555, 800]),
        (patch(60), PATCH, [924, 906, 816, 590, 514, 645, 694, 645, 514, 590, 816, 906]),
        (patch(120), PATCH, [692, 519, 192, 46, 48, 167, 293, 167, 48, 46, 192, 519]),
        (strips(1), BOTH, [948, 955, 912, 768, 458, 167, 61, 52, 102, 262, 581, 854]),
        (strips(-1), BOTH, [948, 915, 758, 453, 204, 92, 61, 99, 273, 586, 821, 921]),
    ],
)
def test_posteriors_match_the_reference_values(observer, solution, thousandths):
    assert 1000 * score(observer, solution) == pytest.approx(thousandths, abs=2)


@pytest.mark.parametrize("handedness", [None, 1, -1])
def test_half_a_turn_reverses_the_relief(handedness):
    narrow = score(strips(handedness), (0.3, 2, 0.5, 1))
    assert narrow + np.roll(narrow, 6) == pytest.approx(1)


def test_light_along_the_strips_leaves_the_prior():
    assert score(strips(orientations=np.array([115.0, -65])), LIGHT) == pytest.approx(0.52)


def test_uniform_priors_make_orientation_irrelevant():
    assert score(strips(1), (1, 0, 0.3, 0)) == pytest.approx(0.3)
    for angle, egg in ((90, 0.580), (60, 0.802), (120, 0.256)):
        assert score(patch(angle), (0, *PATCH[1:])) == pytest.approx(egg, abs=0.002)


@pytest.mark.parametrize(
    ("observer", "solution"),
    [
        (strips(), LIGHT),
        (StripObserver(ORIENTATIONS, np.tile([1, -1], 6)), BOTH),
        (PatchObserver(ORIENTATIONS, np.tile([90, 60, 120], 4)), PATCH),
    ],
)
def test_gradients_match_finite_differences(observer, solution):
    def log_odds(point):
        first = score(observer, point)
        return np.log(first / (1 - first))

    gradient = observer.weigh(np.array(solution)).log_odds_gradient
    assert pytest.approx(approx_fprime(solution, log_odds, 1e-7), abs=1e-4) == gradient.T


def assert_counts_agree(first, kept, expected):
    assert kept.sum() > 200
    error = np.sqrt(expected * (1 - expected) / kept.sum())
    assert abs(first[kept].mean() - expected) < 4 * error


def directions(rng, mean, kappa, count):
    slant, tilt = rng.uniform(0, np.pi / 2, count), rng.vonmises(mean, kappa, count)
    return np.array([np.sin(slant) * np.cos(tilt), np.sin(slant) * np.sin(tilt), np.cos(slant)])


@pytest.mark.parametrize(("handedness", "solution"), [(None, (*LIGHT, 0)), (1, BOTH), (-1, BOTH)])
def test_shading_sampled_scenes_gives_the_strip_posterior(handedness, solution):
    rng = np.random.default_rng(1)
    bias, light_kappa, narrow_prior, view_kappa = solution
    narrow = rng.random(SCENES) < narrow_prior
    height = np.where(narrow, 1, -1)
    bevel = height * rng.uniform(0, np.pi / 2, SCENES)
    light = directions(rng, np.pi / 2 + bias, light_kappa, SCENES)
    view = directions(rng, np.pi / 2, view_kappa, SCENES)
    expected = score(strips(handedness), solution)
    for angle, probability in zip(np.radians(ORIENTATIONS), expected, strict=True):
        along = np.array([np.cos(angle), np.sin(angle), 0])
        up = np.array([[-np.sin(angle)], [np.cos(angle)], [0]])
        out = np.array([[0], [0], [1]])
        upper, lower = (side * np.sin(bevel) * up + np.cos(bevel) * out for side in (1, -1))
        kept = ((upper * light).sum(axis=0) > light[2]) & ((lower * light).sum(axis=0) < light[2])
        kept &= ((upper * view).sum(axis=0) > 0) & ((lower * view).sum(axis=0) > 0)
        if handedness:
            kept &= np.sign(height * (along @ view)) == handedness
        assert_counts_agree(narrow, kept, probability)


def test_projecting_sampled_patches_gives_the_egg_posterior():
    rng = np.random.default_rng(2)
    kappa, convex, contour_sd = PATCH
    count = 5 * SCENES
    curvature = np.abs(rng.normal(size=(2, count))) * np.where(
        rng.random((2, count)) < convex, 1, -1
    )
    contour = rng.vonmises(0, 1 / (4 * contour_sd**2), (2, count)) / 2 + [[0], [np.pi / 2]]
    bend = curvature[0] * np.cos(contour) ** 2 + curvature[1] * np.sin(contour) ** 2
    slant, roll = rng.uniform(0, np.pi / 2, count), rng.uniform(0, 2 * np.pi, count)
    # Image vectors are complex numbers, first with the projected normal along the real axis.
    tangent = np.cos(slant) * np.cos(contour + roll) + 1j * np.sin(contour + roll)
    bulge = 1j * tangent / np.abs(tangent)
    bulge *= np.sign(bulge.real * bend) * np.exp(1j * rng.vonmises(np.pi / 2, kappa, count))
    apart_deg = np.abs(np.angle(bulge[0] / bulge[1], deg=True))
    orientation = bulge.sum(axis=0) / 1j
    egg = curvature.prod(axis=0) > 0
    for angle in (90, 60, 120):
        figure = np.abs(apart_deg - angle) < 4
        for turn, probability in zip(ORIENTATIONS, score(patch(angle), PATCH), strict=True):
            off_deg = np.angle(orientation[figure] * np.exp(-1j * np.radians(turn)), deg=True)
            assert_counts_agree(egg[figure], np.abs(off_deg) < 4, probability)
