from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from visavis_stimuli.interaction.paradigm import PARADIGM as INTERACTION
from visavis_stimuli.light.paradigm import PARADIGM as LIGHT
from visavis_stimuli.viewpoint.paradigm import PARADIGM as VIEWPOINT

GEOMETRY = {
    "orientation_deg": 30,
    "shading_contrast": 0.8,
    "contour_contrast": 0.8,
    "handedness": 1,
    "figure": "A",
    "offset": 0.1,
    "phase_rad": 1.0,
    "mask_seed": 7,
}
each_paradigm = pytest.mark.parametrize(
    "paradigm", [LIGHT, VIEWPOINT, INTERACTION], ids=lambda paradigm: paradigm.name
)


def luminance(image):
    return (image / 255) ** 2.2


def shrink(values, factor):
    side = len(values) // factor
    return values.reshape(side, factor, side, factor).mean(axis=(1, 3))


def samples(size_px):
    axis = (np.arange(3 * size_px) + 0.5) * 2 / (3 * size_px) - 1
    return np.meshgrid(axis, -axis)


def supersampled_strips(geometry, size_px, lined):
    image_x, image_y = samples(size_px)
    angle = np.radians(geometry["orientation_deg"])
    x = image_x * np.cos(angle) + image_y * np.sin(angle)
    y = -image_x * np.sin(angle) + image_y * np.cos(angle)
    wave = 0 if lined else 0.05 * np.sin(2 * np.pi * x / 0.6 + geometry["phase_rad"])
    t = (y - wave + geometry["offset"] + 0.22) % 0.44 - 0.22
    bevel = (np.abs(t) > 0.055) & (np.abs(t) < 0.085)
    value = 0.5 * (1 + geometry["shading_contrast"] * np.sign(t) * bevel)
    if lined:
        stepped = x - 0.045 * geometry["handedness"] * np.clip((0.085 - np.abs(t)) / 0.03, 0, 1)
        value *= 1 - geometry["contour_contrast"] * ((stepped + 0.007) % 0.15 < 0.014)
    fade = np.clip((np.hypot(x, y) - 0.9) / 0.1, 0, 1)
    return shrink(0.5 + (value - 0.5) * (1 + np.cos(np.pi * fade)) / 2, 3)


def supersampled_arcs(orientation_deg, apart_deg, size_px):
    def contour(s, side):
        bulge = np.exp(1j * np.radians(90 + orientation_deg + side * apart_deg / 2))
        return s * bulge * 1j - 0.45 * (s**2 - 0.33**2) * bulge

    s = np.linspace(-0.55, 0.55, 1500)
    arcs = np.concatenate(
        [contour(s, side) + contour(at, -side) for side in (1, -1) for at in (0.33, -0.33)]
    )
    tree = KDTree(np.column_stack([arcs.real, arcs.imag]))
    distance, nearest = tree.query(np.dstack(samples(size_px)), distance_upper_bound=3 / 512)
    return shrink(np.isinf(distance) | np.isin(nearest % len(s), (0, len(s) - 1)), 3)


def assert_alike(image, expected, background):
    # Nine samples place an upright edge only to a sixth of a pixel, and corners have two edges.
    difference = np.abs(luminance(image) - expected)
    assert difference.max() < 0.4
    assert difference.sum() < 0.09 * np.abs(expected - background).sum()


@pytest.mark.parametrize("paradigm", [LIGHT, INTERACTION], ids=["light", "interaction"])
@pytest.mark.parametrize(
    ("size_px", "changes"),
    [(512, {}), (301, {"orientation_deg": 255, "handedness": -1, "contour_contrast": 0.2})],
)
def test_strips_match_threefold_supersampling(paradigm, size_px, changes):
    geometry = GEOMETRY | changes
    expected = supersampled_strips(geometry, size_px, lined=paradigm is INTERACTION)
    assert_alike(paradigm.draw(geometry, size_px), expected, 0.5)


@pytest.mark.parametrize(
    ("figure", "apart_deg", "orientation_deg", "size_px"),
    [("A", 90, 0, 512), ("B", 60, 105, 256), ("C", 120, 225, 301)],
)
def test_arcs_match_threefold_supersampling(figure, apart_deg, orientation_deg, size_px):
    geometry = GEOMETRY | {"figure": figure, "orientation_deg": orientation_deg}
    expected = supersampled_arcs(orientation_deg, apart_deg, size_px)
    assert_alike(VIEWPOINT.draw(geometry, size_px), expected, 1)


@each_paradigm
def test_a_larger_size_gives_the_same_picture(paradigm):
    for draw in (paradigm.draw, paradigm.draw_mask):
        small, large = draw(GEOMETRY, 256), draw(GEOMETRY, 2048)
        assert (large.dtype, large.shape) == (np.uint8, (2048, 2048))
        assert large[0, 0] == paradigm.background_grey
        assert (
            np.corrcoef(luminance(small).ravel(), shrink(luminance(large), 8).ravel())[0, 1] > 0.99
        )


@each_paradigm
def test_masks_differ_by_seed_and_threads_do_not_disturb_them(paradigm):
    def mask(seed):
        return paradigm.draw_mask(GEOMETRY | {"mask_seed": seed}, 256).tobytes()

    alone = [mask(seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(mask, range(8))) == alone
    assert len(set(alone)) == 8


def test_the_noise_mask_has_the_levels_and_grain_of_blurred_white_noise():
    def edge_rate(light):
        return np.mean(light[1:] != light[:-1]) + np.mean(light[:, 1:] != light[:, :-1])

    masks = [LIGHT.draw_mask(GEOMETRY | {"mask_seed": seed}, 512) for seed in range(4)]
    centres = luminance(np.hstack([mask[96:-96, 96:-96] for mask in masks]))
    plain = gaussian_filter(np.random.default_rng(0).normal(size=(700, 700)), 5)
    assert np.percentile(centres, [35, 65]) == pytest.approx([0.1, 0.9], abs=0.005)
    assert edge_rate(centres > 0.5) == pytest.approx(edge_rate(plain > 0), rel=0.05)


def test_with_positive_handedness_at_90_degrees_the_lines_step_upward_on_narrow_strips():
    image = INTERACTION.draw(GEOMETRY | {"orientation_deg": 90, "offset": 0}, 512)
    rows_above_centre = slice(256 - 25, 256 + 5)
    narrow, wide = (image[rows_above_centre, column].argmin() for column in (256, 256 + 56))
    assert wide - narrow == pytest.approx(0.045 * 256, abs=2)


def test_someone_who_expects_light_from_the_left_is_fitted_a_positive_bias():
    """This subject sees only pixels, and has the light 30° left of vertical."""
    rng = np.random.default_rng(3)
    orientations = np.arange(0.0, 360, 15)
    rows, columns = np.indices((256, 256)) - 127.5
    central_strip = np.hypot(rows, columns) < 0.15 * 128
    leftward, upward = -columns, -rows
    towards_light = leftward * np.sin(np.radians(30)) + upward * np.cos(np.radians(30))
    lit_side = []
    for orientation in orientations:
        geometry = GEOMETRY | {"orientation_deg": orientation, "offset": 0}
        # Opposite phases of the wave cancel its local slope.
        image = sum(
            luminance(LIGHT.draw(geometry | {"phase_rad": phase}, 256)) for phase in (0, np.pi)
        )
        lit_side.append((image * towards_light)[central_strip].sum())
    evidence = np.tile(lit_side / np.max(lit_side), 100)
    narrow = evidence + rng.logistic(0, 0.3, len(evidence)) > 0

    trials = {"orientation_deg": np.tile(orientations, 100)}
    (fit,) = LIGHT.fitted_model.fit(trials, narrow)
    assert fit.estimates["light_bias_deg"].value == pytest.approx(30, abs=4)
    density = LIGHT.fitted_model.priors(fit, np.arange(360.0))["Light"]
    assert density.argmax() == pytest.approx(120, abs=4)
