import json
import math
from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import kstest

from tests.stimuli.alignments import oracle
from visavis_stimuli.alignments.arrays import make_array, orientations, positions
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.nfa import inner_probability, log10_nfa
from visavis_stimuli.alignments.paradigm import PARADIGM
from visavis_stimuli.paradigm import Answer


def r_hex(elements):
    return 456 / np.sqrt(2 * np.sqrt(3) * elements)


def links(geometry):
    return np.diff(positions(geometry)[geometry["path"]] @ [1, 1j])


def many(design, n=7, jitter_deg=0, turn_deg=0, count=150):
    rng = np.random.default_rng(0)
    return [make_array(design, n, jitter_deg, turn_deg, rng) for _ in range(count)]


def assert_well_placed(geometry, elements):
    xy = positions(geometry)
    assert len(xy) == elements
    assert pdist(xy).min() >= 1.3 * r_hex(elements)
    assert np.abs(xy - 247.5).max() <= 228


@pytest.mark.parametrize("elements", [100, 200, 600])
def test_arrays_follow_the_paper(elements):
    for geometry in many(AlignmentDesign(elements=elements, frequency=0.12), n=9, count=20):
        assert_well_placed(geometry, elements)
        steps = links(geometry)
        assert np.abs(steps) == pytest.approx(2 * r_hex(elements), abs=0.02)
        assert np.abs(steps - steps.mean()).max() < 0.03
        assert json.loads(json.dumps(geometry)) == geometry


def test_directions_jitters_and_indices_are_uniform():
    arrays = many(AlignmentDesign(), jitter_deg=30)
    direction = np.array([np.angle(links(one).mean()) for one in arrays])
    theta = np.array([orientations(one)[one["path"]] for one in arrays])
    jitter_deg = (np.degrees(theta - direction[:, None]) + 90) % 180 - 90
    assert kstest(direction, "uniform", (-np.pi, 2 * np.pi)).pvalue > 0.01
    assert kstest(jitter_deg.ravel(), "uniform", (-30, 60)).pvalue > 0.01
    assert kstest(np.ravel([one["path"] for one in arrays]), "uniform", (0, 200)).pvalue > 0.01


def test_a_curved_path_turns_both_ways_and_its_elements_follow_it():
    for geometry in many(AlignmentDesign(), n=12, turn_deg=30, count=1):
        steps = links(geometry)
        turns = np.angle(steps[1:] / steps[:-1], deg=True)
        assert set(turns.round()) == {-30, 30}
        tilt = orientations(geometry)[geometry["path"][1:-1]] - np.angle(steps[1:] + steps[:-1])
        assert np.abs(np.sin(tilt)).max() < 0.002


def test_position_jitter_is_across_the_path_and_spacing_jitter_along_it():
    def steps(**jitters):
        arrays = many(AlignmentDesign(**jitters), count=60)
        axes = [np.exp(1j * orientations(one)[one["path"][0]]) for one in arrays]
        return np.array([links(one) for one in arrays]) / np.c_[axes] / (2 * r_hex(200))

    across, along = steps(position_jitter=0.2), steps(spacing_jitter=0.3)
    assert np.abs(across.real) == pytest.approx(1, abs=0.002)
    assert 0.35 < np.abs(across.imag).max() < 0.402
    assert np.abs(along.imag).max() < 0.002
    assert 0.28 < np.abs(np.abs(along) - 1).max() < 0.302


@pytest.mark.parametrize(("elements", "n"), [(30, 6), (100, 10), (420, 20), (2000, 20)])
@pytest.mark.parametrize("turn_deg", [0, 60])
def test_the_most_extreme_designs_build(elements, n, turn_deg):
    design = AlignmentDesign(
        elements=elements, frequency=0.25, lengths=[n], position_jitter=0.5, spacing_jitter=0.35
    )
    for geometry in many(design, n, 90, turn_deg, count=5):
        assert_well_placed(geometry, elements)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"elements": 100, "lengths": [11]}, "does not fit.* limit is 10"),
        ({"elements": 602}, "cannot be packed.* limit at this frequency is 601"),
        ({"repeats": [100]}, "3600 test trials; the limit is 2000"),
        ({"repeats": [1, 2]}, "one for each jitter"),
        ({"lengths": [4, 4]}, "twice"),
        ({"mask_ms": 100}, "needs a timed image"),
        ({"neighbours": 5}, "must be 6, or 4"),
    ],
)
def test_impossible_designs_are_refused_with_cause_and_limit(fields, message):
    with pytest.raises(ValueError, match=message):
        AlignmentDesign(**fields)


@pytest.mark.parametrize("size_px", [248, 496, 620, 744, 992, 1984])
@pytest.mark.parametrize(("elements", "frequency"), [(200, 0.077), (600, 0.12), (30, 0.02)])
def test_pixels_are_within_one_grey_level_of_equation_1(elements, frequency, size_px):
    design = AlignmentDesign(elements=elements, frequency=frequency, lengths=[5])
    [geometry] = many(design, n=5, count=1)
    image = PARADIGM.draw(geometry, size_px)
    assert image.shape == (size_px, size_px)
    assert image.dtype == np.uint8
    rows, columns = np.random.default_rng(0).integers(size_px, size=(2, 10_000))
    native_x, native_y = ((index + 0.5) * 496 / size_px - 0.5 for index in (columns, rows))
    error = image[rows, columns] - oracle.equation_1(geometry, frequency, native_x, native_y)
    assert np.abs(error).max() <= 1
    assert np.bincount(image.ravel()).argmax() == 128


def test_a_brief_image_has_a_mask_of_other_elements():
    design = AlignmentDesign(presentation_ms=200, mask_ms=300)
    [geometry] = many(design, count=1)
    assert [frame.ms for frame in PARADIGM.task(design).frames] == [500, 500, 200, 300]
    assert [frame.ms for frame in PARADIGM.task(AlignmentDesign()).frames] == [500, None]
    assert_well_placed(geometry["mask"], 200)
    assert not set(positions(geometry) @ [1, 1j]) & set(positions(geometry["mask"]) @ [1, 1j])
    expected = oracle.equation_1(geometry["mask"], 0.077, np.arange(496), np.c_[200:220])
    assert np.abs(PARADIGM.draw_mask(geometry, 496)[200:220] - expected).max() <= 1


def test_the_default_design_is_the_papers_protocol():
    design = AlignmentDesign()
    counts = Counter((one["n"], one["jitter_deg"]) for one in PARADIGM.test_conditions(design))
    repeats = {9: 4, 15: 4, 22.5: 4, 30: 4, 45: 4, 90: 1}
    assert counts == {(n, alpha): repeats[alpha] for n in range(4, 10) for alpha in repeats}
    training = PARADIGM.training_conditions(design, 5, np.random.default_rng(0))
    assert [one["jitter_deg"] for one in training] == [9, 15, 22.5, 30, 45]
    assert (training[0]["n"], training[-1]["n"]) == (9, 4)


def test_a_click_is_right_when_its_nearest_element_is_on_the_target():
    geometry = {"x": [100, 120, 300], "y": [50, 50, 300], "theta_deg": [0, 0, 0], "path": [1]}
    assert PARADIGM.score(geometry, Answer(110.1, 0))
    assert not PARADIGM.score(geometry, Answer(109.9, 50))
    assert not PARADIGM.score(geometry, Answer())
    assert PARADIGM.geometry_table(geometry)["on_path"] == [0, 1, 0]


def test_the_targets_nfa_is_that_of_the_stored_elements():
    conditions = {"n": 6, "jitter_deg": 45, "turn_deg": 15}
    stimulus = PARADIGM.make_stimulus(AlignmentDesign(), conditions, np.random.default_rng(0))
    geometry = stimulus.geometry
    expected = oracle.chain_log10_nfa(
        positions(geometry), orientations(geometry), geometry["path"], 6
    )
    assert stimulus.conditions["target_log10_nfa"] == pytest.approx(expected, abs=1e-6)


def test_the_inspector_shows_the_chain_on_its_graph():
    design = AlignmentDesign()
    [geometry] = many(design, jitter_deg=5, count=1)
    graph, model = PARADIGM.model_layers(design, geometry)

    def undirected(lines):
        return {frozenset([(x1, y1), (x2, y2)]) for x1, y1, x2, y2 in lines}

    assert len(undirected(graph.lines)) == len(graph.lines)
    assert undirected(model.lines) < undirected(graph.lines)
    assert "NFA -" in model.label
    assert model.rings[0][:2] in [ring[:2] for ring in PARADIGM.target(geometry).rings]


def test_the_description_uses_the_real_settings():
    text = PARADIGM.describe(
        AlignmentDesign(
            elements=150, turns_deg=[20, 10], position_jitter=0.1, presentation_ms=170, mask_ms=90
        )
    )
    for fact in ("150 Gabor", "10 or 20°", "±10%", "170 ms", "masked for 90 ms"):
        assert fact in text
    assert "mask" not in PARADIGM.describe(AlignmentDesign())


def test_the_description_gives_the_task_the_repeats_and_the_end_factor():
    text = PARADIGM.describe(AlignmentDesign())
    assert "until the first click anywhere in it, right or wrong" in text
    assert "4 trials at each of ±9, 15, 22.5, 30 and 45°, and 1 trial at ±90°" in text
    omega = 0.3
    as_printed = math.log10(6 * 200**1.5 * (math.pi * omega / 2) ** 2 * inner_probability(omega))
    assert f"lowers every log₁₀ NFA by {as_printed - log10_nfa(omega, 3, 200, 6):.3f}" in text
    (column,) = [each for each in PARADIGM.columns if each.name == "target_log10_nfa"]
    assert "logarithm" in column.description


def test_chance_and_easy_trials_need_their_columns():
    trials = {"n": np.array([4.0, 9.0]), "elements": np.array([200.0, 100.0])}
    assert PARADIGM.chance(trials) == pytest.approx([0.02, 0.09])
    assert PARADIGM.chance({**trials, "n": np.array(["four", "nine"])}) is None
    assert PARADIGM.easiest(trials) is None
    assert PARADIGM.easiest({"target_log10_nfa": np.array([-6, -1.0])}).tolist() == [True, False]
