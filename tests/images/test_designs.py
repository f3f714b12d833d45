"""Tasks, sequences, pictures and checks that follow from a table."""

from collections import Counter

import numpy as np
import pytest

from tests.support.materials import encoded, noise, pngs, table
from visavis.errors import Refused
from visavis.sessions.assignment import subjects_order
from visavis.sessions.pictures import offered_sizes_px
from visavis_stimuli.paradigm import Answer


def shown(experiment, number=1, phase="test"):
    return [each for run, each in experiment.sequence(1, number) if run.phase == phase]


def named_rows(count, *columns):
    """They all show one file, under a name of their own."""
    return [("0.png", at, *(values[at % len(values)] for values in columns)) for at in range(count)]


@pytest.mark.parametrize(
    ("trials", "design", "kind", "answers"),
    [
        ("image,answer\n0.png,yes\n1.png,no", {}, "yes/no", ["yes", "no"]),
        ("image,answer\n0.png,TRUE\n1.png,0", {"task": "yes/no"}, "yes/no", ["yes", "no"]),
        ("image,image2,answer\n0.png,1.png,Second", {}, "intervals", ["second"]),
        ("image,image2,image3,answer\n0.png,1.png,0.png,2", {}, "places", ["middle"]),
        ("image,answer\n0.png,a\n1.png,A", {}, "labels", ["a", "A"]),
        ("image,answer\n0.png,ox\n1.png,Ox\n1.png,cat", {}, "labels", ["ox", "ox", "cat"]),
        ("image,answer\n0.png,\u00e9", {"choices": ["e\u0301", "e"]}, "labels", ["\u00e9"]),
        ("image,image2\n0.png,1.png", {}, "places", [None]),
        ("image\n0.png", {"choices": [1, 2, 3]}, "labels", [None]),
        ("image,target_x,target_y,target_radius\n0.png,3,4,5", {}, "click", [None]),
    ],
)
def test_the_table_tells_the_task(folder_of, read, trials, design, kind, answers):
    experiment = read(folder_of(pngs(2), trials.encode(), order="table", **design))
    assert (experiment.task.kind, [each.answer for each in shown(experiment)]) == (kind, answers)
    assert experiment.task.has_right_answer == (kind == "click" or answers != [None])
    assert experiment.paradigm.describe(experiment.design)


def test_a_sample_covers_every_row_equally_and_keeps_the_balance(folder_of, read):
    trials = table("image,stimulus,answer,level", named_rows(120, "ab", "xyz"))
    for design, sequences in (({}, 10), ({"sequences": 13}, 13)):
        experiment = read(folder_of(pngs(1), trials, sample=12, repeats=2, **design))
        assert experiment.design.sequences == sequences
        each = [shown(experiment, number) for number in range(1, sequences + 1)]
        for own in each:
            assert set(Counter(stimulus.name for stimulus in own).values()) == {2}
            cells = Counter((stimulus.answer, stimulus.conditions["level"]) for stimulus in own)
            assert list(cells.values()) == [4] * 6
        coverage = Counter(stimulus.name for own in each for stimulus in own)
        assert len(coverage) == 120
        assert set(coverage.values()) == ({2} if sequences == 10 else {2, 4})


def test_more_rows_than_a_subject_can_take_are_sampled(folder_of, read):
    experiment = read(folder_of(pngs(1), table("image,stimulus,answer", named_rows(2400, "ab"))))
    assert (experiment.trial_count, experiment.design.sequences) == (400, 6)


def test_a_group_sees_its_own_level_and_the_rows_that_have_none(folder_of, read):
    rows = named_rows(12, "ab", ["upright", "inverted", ""], ["test"] * 9 + ["practice"] * 3)
    trials = table("image,stimulus,answer,Turn,phase", rows)
    experiment = read(folder_of(pngs(1), trials, between="turn", sequences=3))
    assert (experiment.design.sequences, experiment.design.training_runs) == (4, [2])
    for number, level in enumerate(["inverted", "upright"] * 2, 1):
        for phase, count in (("training", 1), ("test", 3)):
            levels = Counter(each.conditions["Turn"] for each in shown(experiment, number, phase))
            assert levels == {level: count, None: count}
    with pytest.raises(Refused, match="inverted has 5 and upright has 6"):
        uneven = table("image,stimulus,answer,Turn,phase", rows[:1] + rows[2:])
        read(folder_of(pngs(1), uneven, between="turn"))


def test_trials_stay_in_the_tables_blocks(folder_of, read):
    trials = table("image,stimulus,answer,block", named_rows(30, "ab", [10, 9, 9]))
    experiment = read(folder_of(pngs(1), trials))
    assert [run.trials for run in experiment.runs] == [20, 10]
    sequence = [int(each.name) for each in shown(experiment)]
    order = subjects_order(experiment, sequence, np.random.default_rng(0))
    assert sorted(order[20:]) == sorted(sequence[20:]) == list(range(0, 30, 3))
    assert order != sequence != sorted(sequence)


def test_a_column_gives_each_trial_its_duration_and_its_mask(folder_of, read):
    rows = [("0.png", "a", 50, "1.png"), ("0.png", "b", 100, "")]
    experiment = read(folder_of(pngs(2), table("image,answer,Image MS,mask", rows), order="table"))
    first, second = shown(experiment)
    assert (first.name, first.variant, second.name, second.variant) == ("0.png", 1, "0.png", 2)
    assert experiment.task.durations_ms(second.conditions) == [500, 100, 200]
    assert (experiment.draw(first.geometry, "mask") == noise(1)).all()
    assert experiment.draw(second.geometry, "mask").shape == (16, 24)


SHAPES = {
    "wide.png": encoded(noise(0, (40, 20), 0, 9)),
    "tall.png": encoded(noise(1, (10, 30), 0, 9)),
}
BOTH = b"image,answer\nwide.png,a\ntall.png,b"


@pytest.mark.parametrize(
    ("design", "frame", "filled"),
    [
        ({}, (30, 40), [(20, 40), (30, 10)]),
        ({"size_px": 120}, (120, 120), [(60, 120), (120, 40)]),
        ({"size_px": 120, "scaling": "all by one factor"}, (90, 120), [(60, 120), (90, 30)]),
    ],
)
def test_every_picture_has_the_same_frame(folder_of, read, design, frame, filled):
    experiment = read(folder_of(SHAPES, BOTH, order="table", background_grey=200, **design))
    assert (len(offered_sizes_px(experiment)) > 1) == bool(design)
    for stimulus, size in zip(shown(experiment), filled, strict=True):
        (picture,) = experiment.view(stimulus, "model", (0, 1, 1)).images
        is_image = picture[..., 0] != 200
        assert is_image.shape == frame
        assert (is_image.any(axis=1).sum(), is_image.any(axis=0).sum()) == size
        assert (is_image == is_image[::-1, ::-1]).all()


def test_large_images_and_visual_angles_are_scaled_by_default(folder_of, read):
    large = dict.fromkeys(SHAPES, encoded(np.zeros((1500, 2000), np.uint8)))
    assert read(folder_of(large, BOTH)).picture_px == (682, 512)
    calibrated = {"calibration": "card and blind spot"}
    assert read(folder_of(SHAPES, BOTH, display=calibrated)).picture_px == (512, 512)


@pytest.mark.parametrize(
    ("columns", "sizes", "share"),
    [("target_radius", "2", np.pi * 4 / 300), ("target_width,target_height", "4,4", 16 / 300)],
)
def test_a_region_follows_its_image_into_the_frame(folder_of, read, columns, sizes, share):
    trials = f"image,target_x,target_y,{columns}\ntall.png,4,9,{sizes}\nwide.png,0,0,{sizes}"
    experiment = read(folder_of(SHAPES, trials.encode(), order="table", size_px=120))
    stimulus = shown(experiment)[0]
    # The image is four times as large, and starts 40 pixels in.
    x, y = 40 + 4 * 4 + 1.5, 9 * 4 + 1.5
    clicks = [(x - 7.9, y), (x, y + 7.9), (x - 8.1, y), (x, y + 8.1)]
    assert [experiment.is_correct(stimulus, Answer(*each)) for each in clicks] == [1, 1, 0, 0]
    assert stimulus.conditions["target_share"] == pytest.approx(share, rel=0.01)
    assert (stimulus.conditions["image_left_px"], stimulus.conditions["image_scale"]) == (40, 4)


@pytest.mark.parametrize(
    ("other", "warned"),
    [
        ({}, []),
        ({"size": (48, 32)}, ["Size alone"]),
        ({"size": (16, 24)}, ["Shape alone"]),
        ({"contrast": 2}, ["Contrast alone"]),
        ({"luminance": 2}, ["Mean luminance alone"]),
    ],
)
@pytest.mark.parametrize("in_pairs", [False, True])
def test_a_measure_that_gives_the_answer_away_is_warned_of(
    folder_of, read, other, warned, in_pairs
):
    def stripes(seed, size=(24, 16), luminance=1, contrast=1):
        mean, swing = np.random.default_rng(seed).uniform(0.2, 0.27, 2) * (luminance, contrast)
        linear = mean * (1 + swing * np.array([-1, 1]))
        levels = np.round(255 * (1.055 * linear ** (1 / 2.4) - 0.055)).astype(np.uint8)
        return encoded(np.resize(levels, size[::-1]))

    files = {f"{at}.png": stripes(at, **other if at % 2 else {}) for at in range(32)}
    trials = table("image,answer", [(f"{at}.png", "ab"[at % 2]) for at in range(32)])
    if in_pairs:
        pairs = [(f"{at}.png", f"{at ^ 1}.png", 1 + at % 2) for at in range(32) if at % 4 in (0, 3)]
        trials = table("image,image2,answer", pairs)
    experiment = read(folder_of(files, trials))
    checks = experiment.paradigm.checks(experiment.design, [], np.random.default_rng(0))
    assert [each.label for each in checks if each.is_warning] == warned


def test_a_cut_that_parts_few_and_many_is_found(folder_of, read):
    files = {f"{at}.png": encoded(np.full((4, 4), 9 * at, np.uint8)) for at in range(13)}
    trials = table("image,answer", [(name, "ab"[at < 3]) for at, name in enumerate(files)])
    experiment = read(folder_of(files, trials))
    luminance = experiment.paradigm.checks(experiment.design, [], np.random.default_rng(0))[2]
    assert luminance.is_warning and "right for 100%" in luminance.explanation
