"""Choice tasks, grids, ladders and factors that vary within subjects."""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import kstest, mannwhitneyu

from tests.support.models import model_answers, model_outcomes, stimuli_of
from tests.support.programs import ROOT
from visavis.errors import Refused
from visavis.studies.definition import Definition, from_preset, from_toml
from visavis.web.admin.study_form import form_values, read_form
from visavis_stimuli.alignments import detect, foils
from visavis_stimuli.alignments.arrays import make_array, make_background, orientations, positions
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.displays import GRID
from visavis_stimuli.alignments.false_alarms import count_false_alarms
from visavis_stimuli.alignments.paradigm import PARADIGM
from visavis_stimuli.experiment import Experiment

FIELD = from_preset("field-1993").design
YES_NO = from_preset("alignments-yes-no").design
VARIED = {
    "lengths": [6],
    "jitters_deg": [0, 20],
    "repeats": [2],
    "elements": [100, 200],
    "contours": ["snake", "ladder"],
    "contrast": [0.25, 1],
    "presentation_ms": [100, 400],
    "mask_ms": 100,
}


def changed(design, **fields):
    return AlignmentDesign(**design.model_dump() | {"training_runs": []} | fields)


def shown(design, seed=1):
    return list(stimuli_of(PARADIGM, design, seed))


@cache
def field_pairs(turn_deg):
    return shown(changed(FIELD, turns_deg=[turn_deg], repeats=[300]))


def off_path_deg(geometry):
    """The angle between each inner element and the line through its two neighbours."""
    points = positions(geometry)[geometry["path"]] @ [1, 1j]
    tilt = orientations(geometry)[geometry["path"][1:-1]] - np.angle(points[2:] - points[:-2])
    return np.degrees(np.arcsin(np.abs(np.sin(tilt))))


@pytest.mark.parametrize("turn_deg", [0, 45, 90])
def test_the_grid_follows_the_recipe(turn_deg):
    lengths_px = []
    for stimulus in field_pairs(turn_deg)[:60]:
        geometry, path = stimulus.geometry, stimulus.geometry["path"]
        xy = positions(geometry) + 0.5
        assert sorted((xy // 32 @ [1, 16]).tolist()) == list(range(256))
        assert 8.5 < np.abs(np.delete(xy, path, axis=0) % 32 - 16).max() <= 9.01
        assert pdist(xy[path]).min() > 15.9
        # Each element lies along its own segment, so the vertices can be walked back out.
        points, axes = xy[path] @ [1, 1j], np.exp(1j * orientations(geometry)[path])
        first = axes[0] * np.sign((np.conj(axes[0]) * (points[1] - points[0])).real)
        turns = np.abs(np.angle((axes[1:] / axes[:-1]) ** 2, deg=True)) / 2
        assert np.abs(turns - turn_deg).max() <= 10.02
        if turn_deg < 90:
            vertex = points[0] - 16 * first
            assert abs(vertex - (256 + 256j)) == pytest.approx(64, abs=0.05)
            heading_deg = np.angle(first / (256 + 256j - vertex), deg=True)
            assert abs(heading_deg) == pytest.approx(turn_deg, abs=0.1)
            for point in points:
                lengths_px.append(round(2 * abs(point - vertex)))
                vertex = 2 * point - vertex
    assert turn_deg == 90 or {32, 40} <= set(lengths_px) <= set(range(32, 100, 8))


@pytest.mark.parametrize("size_px", [512, 640])
def test_a_grids_patches_have_their_period_size_and_contrast(size_px):
    geometry = shown(changed(FIELD, repeats=[1], contrast=0.5))[0].geometry
    rows, columns = np.random.default_rng(0).integers(size_px, size=(2, 3000))
    dx, dy = (
        (index[:, None] + 0.5) * 512 / size_px - 0.5 - geometry[axis]
        for index, axis in ((columns, "x"), (rows, "y"))
    )
    theta = orientations(geometry)
    stripes = np.cos(2 * np.pi / 8 * (dy * np.cos(theta) - dx * np.sin(theta)))
    expected = 127.5 * (1 + 0.5 * (np.exp(-(dx**2 + dy**2) / 32) * stripes).sum(axis=1))
    assert np.abs(PARADIGM.draw(geometry, size_px)[rows, columns] - expected).max() <= 1


@pytest.mark.parametrize(
    "fields",
    [
        {"layout": "grid", "elements": 36, "lengths": [5]},
        {"layout": "grid", "elements": 256, "lengths": [12]},
        {"layout": "grid", "elements": 1024, "lengths": [20]},
        {"elements": 30, "lengths": [6], "position_jitter": 0.5, "spacing_jitter": 0.35},
        {"elements": 420, "lengths": [20], "position_jitter": 0.5, "spacing_jitter": 0.35},
    ],
)
def test_the_longest_paths_build_at_any_turn(fields):
    design, rng = AlignmentDesign(frequency=0.25, **fields), np.random.default_rng(0)
    for turn_deg in (0, 90):
        geometry = make_array(design, design.lengths[0], 0, turn_deg, rng)
        assert (len(geometry["x"]), [len(geometry["path"])]) == (design.elements, design.lengths)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"elements": 200}, "square number of elements, such as 225"),
        ({"elements": [256, 100]}, "does not fit a grid of 10 × 10: the limit is 8"),
        ({"frequency": 0.077}, "raise the frequency to 0.125"),
        ({"position_jitter": 0.1}, "for the scattered layout"),
        ({"presentation_ms": 0}, "Two intervals need a presentation time"),
        ({"presentation_ms": [0, 100]}, "cannot be one of several"),
        ({"presentation_ms": [100, 100]}, "twice"),
        ({"contours": ["snake", "snake"]}, "twice"),
        ({"contrast": float("nan")}, "finite"),
        ({"turns_deg": [91]}, "less than or equal to 90"),
        ({"contrast": [0.2, 0.5, 1], "repeats": [112]}, "2016 test trials; the limit is 2000"),
    ],
)
def test_impossible_designs_are_refused_with_their_cause(fields, message):
    with pytest.raises(ValueError, match=message):
        changed(FIELD, **fields)


def test_a_foil_has_the_same_positions_and_orientations_but_no_path():
    were_on_path = []
    for stimulus in field_pairs(0):
        pictures = PARADIGM.pictures(stimulus.geometry)
        target, foil = pictures if stimulus.answer == "first" else pictures[::-1]
        assert (target["x"], target["y"]) == (foil["x"], foil["y"])
        assert sorted(target["theta_deg"]) == sorted(foil["theta_deg"])
        assert [sum(PARADIGM.geometry_table(each)["on_path"]) for each in (target, foil)] == [12, 0]
        assert (len(PARADIGM.target(target).rings), PARADIGM.target(foil)) == (12, None)
        were_on_path += off_path_deg(foil | {"path": target["path"]}).tolist()
    assert kstest(were_on_path, "uniform", (0, 90)).pvalue > 0.01


@pytest.mark.parametrize("task", ["yes/no", "intervals", "places"])
@pytest.mark.parametrize("repeats", [[4, 4, 4], [1, 1, 1], [3, 2, 1]])
def test_right_answers_are_balanced_in_every_cell_and_at_every_level(task, repeats):
    levels = {"lengths": [4, 5, 6], "jitters_deg": [0, 9, 30], "turns_deg": [0, 15]}
    design = AlignmentDesign(task=task, repeats=repeats, presentation_ms=[50, 99, 200], **levels)
    planned, first = PARADIGM.test_conditions(design), PARADIGM.task(design).choices[0]
    factors = ["n", "jitter_deg", "turn_deg", "presentation_ms"]
    for names in ([], factors, *([name] for name in factors)):
        excess = Counter()
        for each in planned:
            excess[tuple(each[name] for name in names)] += 1 if each["answer"] == first else -1
        assert max(map(abs, excess.values())) <= repeats[0] % 2
    runs = [
        tuple(each["answer"] for each in PARADIGM.training_conditions(design, 10, rng))
        for rng in map(np.random.default_rng, range(3))
    ]
    assert [run.count(first) for run in set(runs)] == [5, 5, 5]


@pytest.mark.parametrize(
    ("turn_deg", "rate"), [(0, 1), (15, 1), (30, 0.965), (45, 0.745), (60, 0.595), (75, 0.525)]
)
def test_the_detectors_rates_are_those_of_an_independent_prototype(turn_deg, rate):
    correct = model_outcomes(PARADIGM, FIELD, field_pairs(turn_deg))
    assert np.mean(correct) == pytest.approx(rate, abs=3 * np.sqrt(rate * (1 - rate) / 300) + 0.004)


def test_a_tie_is_a_coin_tossed_by_the_models_own_stream():
    geometry = field_pairs(0)[0].geometry
    twins = geometry | {"foil": {"theta_deg": geometry["theta_deg"], "is_first": True}}
    stimuli = [replace(field_pairs(0)[0], geometry=twins)] * 60
    answers = model_answers(PARADIGM, FIELD, stimuli)
    assert answers == model_answers(PARADIGM, FIELD, stimuli)
    assert 20 < [each.choice for each in answers].count("first") < 40


def test_yes_means_an_nfa_below_one_and_absent_trials_keep_their_targets_level():
    stimuli = shown(changed(YES_NO))
    found = [detect(positions(each.geometry), orientations(each.geometry)) for each in stimuli]
    said_yes = [each.choice == "yes" for each in model_answers(PARADIGM, YES_NO, stimuli)]
    assert said_yes == [each.log10_nfa < 0 for each in found]
    columns = {
        name: np.array([each.conditions[name] for each in stimuli])
        for name in stimuli[0].conditions
    }
    present, levels = columns["target_present"] == 1, columns["target_log10_nfa"]
    assert present.tolist() == [each.answer == "yes" for each in stimuli]
    assert present.tolist() == [bool(each.geometry["path"]) for each in stimuli]
    assert mannwhitneyu(levels[present], levels[~present]).pvalue > 0.05
    assert np.mean(said_yes, where=~present) < 0.25 < 0.6 < np.mean(said_yes, where=present)
    assert PARADIGM.easiest(columns).tolist() == (present & (levels < -4)).tolist()


def test_ladders_lie_across_the_path_and_are_found_only_if_looked_for():
    snakes, ladders, both = (
        changed(FIELD, turns_deg=[15], repeats=[60], contours=contours)
        for contours in (["snake"], ["ladder"], ["snake", "ladder"])
    )
    stimuli = shown(ladders)
    assert min(off_path_deg(each.geometry).min() for each in stimuli) > 70
    assert [each.conditions["target_log10_nfa"] for each in stimuli] == pytest.approx(
        [each.conditions["target_log10_nfa"] for each in shown(snakes)], abs=0.01
    )
    assert np.mean(model_outcomes(PARADIGM, snakes, stimuli)) < 0.7
    assert all(model_outcomes(PARADIGM, ladders, stimuli) + model_outcomes(PARADIGM, both, stimuli))
    once, twice = (
        float(PARADIGM.model_layers(each, stimuli[0].geometry)[1].label.split()[-1])
        for each in (ladders, both)
    )
    assert twice - once == pytest.approx(np.log10(2), abs=0.011)


def test_lists_are_crossed_within_a_sequence():
    design = changed(YES_NO, **VARIED)
    experiment, stimuli = Experiment(PARADIGM, design), shown(design)
    names = ("jitter_deg", "elements", "tilt_deg", "patch_contrast", "presentation_ms")
    cells = {(*map(each.conditions.get, names), each.answer) for each in stimuli}
    assert len(cells) == len(stimuli) == design.test_trials() == 64
    simulated = PARADIGM.simulate(design, stimuli, np.random.default_rng(0))
    for each, (_, rt_ms) in zip(stimuli, simulated, strict=True):
        geometry, conditions = each.geometry, each.conditions
        assert rt_ms > conditions["presentation_ms"] + 100 + 350
        assert len(geometry["x"]) == len(geometry["mask"]["x"]) == conditions["elements"]
        assert experiment.task.durations_ms(conditions)[2] == conditions["presentation_ms"]
        for picture in ("image", "mask"):
            peak = experiment.draw(geometry, picture).max() - 127.5
            assert peak == pytest.approx(127.5 * conditions["patch_contrast"], rel=0.05)


@pytest.mark.parametrize(
    ("fields", "frames_ms"),
    [
        ({"fixation_ms": 300}, [500, 300, None]),
        ({"fixation_ms": 0, "presentation_ms": 80}, [500, 80]),
        ({"task": "intervals", "presentation_ms": 80, "between_ms": 900}, [500, 500, 80, 900, 80]),
    ],
)
def test_fixation_and_gap_can_be_set(fields, frames_ms):
    assert [each.ms for each in PARADIGM.task(AlignmentDesign(**fields)).frames] == frames_ms


def test_the_checks_pass_our_foils_and_catch_fresh_arrays(monkeypatch):
    rng, stimuli = np.random.default_rng(0), field_pairs(45)[:60]
    assert {each.value for each in PARADIGM.checks(FIELD, stimuli, rng)} == {
        "50%: every comparison is a tie"
    }

    def with_a_fresh_foil(geometry):
        return [geometry, geometry | make_background(256, rng, GRID) | {"path": []}]

    monkeypatch.setattr(foils, "pictures_of", with_a_fresh_foil)
    by_position, _, closest, _ = (each.value for each in PARADIGM.checks(FIELD, stimuli, rng))
    assert by_position.startswith("100%") and int(closest.split("%")[0]) > 70


def test_yes_no_checks_compare_all_pairs_and_catch_a_brighter_target():
    trials = [each.geometry for each in shown(changed(YES_NO))]
    values = np.array([foils.mean_grey(each) for each in trials]) * 1e4
    present = np.array([bool(each["path"]) for each in trials])
    expected = mannwhitneyu(values[present], values[~present], use_continuity=False)
    test = foils.cue_test(trials, lambda picture: foils.mean_grey(picture) * 1e4)
    assert (test.rate, test.p) == pytest.approx((expected.statistic / 66**2, expected.pvalue), 0.01)
    assert test.p > 0.01
    dimmed = [each if each["path"] else each | {"contrast": 0.9} for each in trials]
    assert foils.cue_test(dimmed, foils.mean_grey).rate == 1
    assert "too few" in foils.foil_checks(YES_NO, trials[:1])[0].value


def test_a_click_on_a_grid_is_given_away_by_positions():
    design = changed(FIELD, task="click", repeats=[3], elements=[225, 256], lengths=[11])
    density, by_position = PARADIGM.checks(design, shown(design), np.random.default_rng(0))
    assert "spacings" in density.value
    assert by_position.value == "100% against 4.6% by chance"


@pytest.mark.parametrize(
    "design",
    [FIELD, changed(FIELD, task="click", neighbours=4), changed(YES_NO, **VARIED)],
    ids=["grid foils", "plain grids", "snakes and ladders"],
)
def test_false_alarms_stay_below_epsilon(design):
    means = count_false_alarms(design, 0, 150, [1, 10]).mean(axis=0)
    assert (means < [1, 10]).all() and means[1] > 1


def test_simulated_subjects_are_near_the_published_rates_and_make_false_alarms():
    def rate(design, stimuli):
        subjects = [PARADIGM.simulate(design, stimuli, rng) for _ in range(20)]
        choices = np.array([[answer.choice for answer, _ in each] for each in subjects])
        return (choices == [each.answer for each in stimuli]).mean()

    rng = np.random.default_rng(0)
    published = next(each.published for each in PARADIGM.presets if each.design == FIELD)
    for turn_deg, expected in published.curves[0].rates:
        assert rate(FIELD, field_pairs(turn_deg)) == pytest.approx(expected, abs=0.09)
    absent = [each for each in shown(changed(YES_NO)) if each.answer == "no"]
    assert 0.75 < rate(YES_NO, absent) < 0.92


@pytest.mark.parametrize("task", ["click", "yes/no", "places"])
def test_instructions_do_not_contradict_the_design(task):
    def instructions(**fields):
        return PARADIGM.wording(AlignmentDesign(task=task, **fields))["instructions"]

    assert "no time limit" in instructions()
    assert "no time limit" not in instructions(deadline_ms=3000)
    assert ("click" in instructions()) == (task == "click")
    assert "along" not in instructions(contours=["ladder"])
    waiting = "frame is empty" if task == "click" else "when the buttons appear"
    assert waiting in instructions(presentation_ms=200)
    assert waiting not in instructions(presentation_ms=200, answer_during=True)


def test_the_methods_give_the_task_and_its_settings():
    field, varied = PARADIGM.describe(FIELD), PARADIGM.describe(changed(YES_NO, **VARIED))
    for fact in ("σ = 4.00", "512 pixels", "cells of 32", "within 9 pixels", "each for 1000 ms"):
        assert fact in field
    for fact in ("100 or 200 Gabor", "0.25 or 1", "100 or 400 ms", "below 1", "NFA was doubled"):
        assert fact in varied
    assert "click" not in field + varied


def test_the_manuals_study_file():
    example = (ROOT / "docs/contours.md").read_text("utf-8").split("```")[1].removeprefix("toml")
    assert from_toml(example.encode(), "example").design.test_trials() == 160


def test_the_form_takes_a_number_or_a_list():
    definition = Definition(name="a", title="A", paradigm="alignments", design=VARIED)
    form = form_values(definition)
    assert read_form(PARADIGM, form) == definition

    def design_with(name, text):
        return read_form(PARADIGM, form | {f"design.{name}": text}).design

    assert design_with("presentation_ms", "1500").presentation_ms == 1500
    assert design_with("presentation_ms", "50,100,200").presentation_ms == [50, 100, 200]
    assert design_with("fixation_ms", "0").fixation_ms == 0
    for name, text, message in (
        ("presentation_ms", "1,500", "thousands with no separator"),
        ("contrast", "0,5", "decimals with a point"),
        ("elements", "100, 20", r"^Elements \(N\): each value must be 30 or more$"),
        ("elements", "", "needs 1 or more values"),
        ("contours", "snake, rope", "each value must be 'snake' or 'ladder'"),
    ):
        with pytest.raises(Refused, match=message):
            design_with(name, text)


def test_two_sequences_balance_a_cell_that_has_one_trial():
    design = AlignmentDesign(task="yes/no", lengths=[4, 6], jitters_deg=[9, 90], repeats=[1])
    cells = {
        (each["n"], each["jitter_deg"], each["answer"])
        for number in (1, 2)
        for each in PARADIGM.plan(design, 0, number, np.random.default_rng(number))[1]
    }
    assert len(cells) == 8
