"""`visavis.analyze`, and the analyses of a table's own columns."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from scipy.stats import norm, weibull_min

import visavis
from tests.support.yes_no import THRESHOLD_MS, timed_trials
from visavis.cli import main

CONTRASTS = [0, 0.002, 0.004, 0.008, 0.016, 0.032, 0.064]
MEDIAN = weibull_min(2.5).median()


def detection(subjects=6, repeats=40, seed=0):
    """Thresholds are 0.008 for big patches, and twice that for small ones."""
    rng = np.random.default_rng(seed)
    levels = {"subject": range(subjects), "Size": ["big", "small"], "contrast": CONTRASTS}
    trials = (
        pd.MultiIndex.from_product(levels.values(), names=levels)
        .repeat(repeats)
        .to_frame(index=False)
    )
    own = np.geomspace(0.8, 1.25, subjects)[trials.subject]
    alpha = own * np.where(trials.Size == "big", 0.008, 0.016) / MEDIAN
    rate = 0.5 + 0.49 * weibull_min.cdf(trials.contrast, 2.5, scale=alpha)
    return trials.assign(correct=rng.random(len(trials)) < rate)


@pytest.fixture(scope="session")
def results():
    return visavis.analyze(detection(), x="contrast", by="Size", guess=0.5, family="weibull")


def test_thresholds_on_a_log_axis_and_their_paired_ratio(results):
    means = results.thresholds.query("subject == 'Mean of subjects'").set_index("Size")
    assert means.threshold.tolist() == pytest.approx([0.008, 0.016], rel=0.1)
    assert means.threshold["big"] ** 2 == pytest.approx(means.low["big"] * means.high["big"])
    ratio, slopes = results.threshold_differences.itertuples()
    assert (ratio.measure, ratio.test, ratio.subjects) == ("threshold_ratio", "paired", 6)
    assert 1.3 < ratio.low < 2 < ratio.high < 2.7
    assert slopes.low < 1 < slopes.high
    assert results.note("threshold_differences").startswith("The threshold for size small, divided")
    assert results.slopes.p.between(0.001, 1).all()


def test_a_frame_a_path_and_the_command_agree(results, tmp_path):
    detection().to_csv(tmp_path / "t.csv", index=False)
    options = {"x": "contrast", "by": ["Size"], "guess": 0.5, "family": "weibull"}
    pd.testing.assert_frame_equal(
        visavis.analyze(tmp_path / "t.csv", **options).thresholds, results.thresholds
    )
    arguments = ["--json", "--x=contrast", "--by=Size", "--guess=0.5", "--family=weibull"]
    printed = json.loads(
        CliRunner().invoke(main, ["analyze", str(tmp_path / "t.csv"), *arguments]).stdout
    )
    assert [
        row["threshold"] for row in printed["thresholds"]
    ] == results.thresholds.threshold.tolist()
    assert printed["conclusions"] == results.conclusions


def test_every_table_is_a_frame_and_others_are_named(results):
    assert all(isinstance(getattr(results, name), pd.DataFrame) for name in results.table_names)
    assert results.models.empty and results.agreement.empty
    assert "thresholds" in dir(results) and not hasattr(results, "treshold")
    with pytest.raises(visavis.Refused, match="They have: curves, psychometric"):
        results.plot("agreement")


def test_figures_whole_and_on_own_axes(results):
    whole = results.plot("psychometric")
    assert (len(whole.axes), whole._repr_png_()[:4]) == (4, b"\x89PNG")
    figure = Figure()
    one, *two = figure.subplots(1, 3)
    assert results.plot("curves", ax=one) is figure
    names = [text.get_text() for text in one.get_legend().texts]
    assert names == ["size big", "Chance", "size small"] and one.get_title() == "Subjects"
    ticks = one.get_xticks()
    assert ticks[0] == 0 and ticks[2:] == pytest.approx(2 * ticks[1:-1])
    gaps_px = np.diff([one.transData.transform((tick, 0))[0] for tick in ticks])
    assert gaps_px[1:] == pytest.approx(gaps_px[1]) and gaps_px[0] > 0
    results.plot("curves", two)
    assert [each.get_title() for each in two] == ["size big", "size small"]
    with pytest.raises(visavis.Refused, match="panels 0 to 1"):
        results.plot("curves", one, panel=2)


def test_a_notebook_shows_names_as_text():
    shown = visavis.analyze(detection(2).assign(study="<b>x</b>"), x="contrast")._repr_html_()
    assert "Thresholds: contrast" in shown and "<b>" not in shown


def test_levels_that_are_spaced_by_ratios_are_fitted_on_a_log_axis_unless_told_otherwise():
    usual, log, linear = (
        visavis.analyze(detection(2), x="contrast", guess=0.5, log=asked).thresholds.threshold
        for asked in (None, True, False)
    )
    assert usual.tolist() == log.tolist() != linear.tolist()


@pytest.mark.parametrize("drift", [0, 1.5])
def test_a_yes_no_threshold_discounts_a_criterion_that_changes_with_the_level(drift):
    found = visavis.analyze(timed_trials(40, drift, np.random.default_rng(0)), x="time_ms")
    assert found.thresholds.threshold[0] == pytest.approx(THRESHOLD_MS, abs=4)
    assert ("each level has its own rate" in found.note("thresholds")) == bool(drift)


@pytest.mark.parametrize("is_between", [False, True])
def test_a_condition_that_only_moves_the_criterion_has_no_effect(is_between):
    """Taken beyond the false alarms alone, its hits would be higher by 1.2 log odds."""
    trials = timed_trials(30, 0, np.random.default_rng(0), 30, 0.8, is_between)
    found = visavis.analyze(trials, x="time_ms", by="cue")
    (test,) = found.sufficiency.itertuples()
    assert (test.p > 0.05, abs(test.effect) < 0.25 + 0.25 * is_between) == (True, True)
    assert (found.threshold_differences.p > 0.05).tolist() == [True, True]


def test_a_shift_of_criterion_too_small_to_show_in_the_false_alarms_has_no_effect():
    """Here they do not differ reliably, and with one rate for both cues p would be under 0.05."""
    trials = timed_trials(12, 0, np.random.default_rng(2), repeats=8, cue_shift=0.2)
    assert visavis.analyze(trials, x="time_ms", by="cue").sufficiency.p.item() > 0.1


def test_with_no_threshold_the_figure_keeps_no_room_for_any():
    trials = timed_trials(2, 0, np.random.default_rng(0), repeats=2).assign(response="no")
    figure = visavis.analyze(trials, x="time_ms", by="cue").plot("psychometric")
    left, right = (axes.get_position() for axes in figure.axes)
    assert (left.y0, left.x1 < right.x0) == (right.y0, True)


def test_a_point_of_subjective_equality():
    rng, levels = np.random.default_rng(0), np.tile(np.linspace(-4, 4, 9), 200)
    side = np.repeat(["left", "right"], len(levels) // 2)
    is_longer = rng.random(len(levels)) < norm.cdf(levels, np.where(side == "left", -1, 0.5))
    trials = pd.DataFrame(
        {"subject": "a", "offset": levels, "direction": side, "response": is_longer}
    )
    found = visavis.analyze(trials, x="offset", by="direction", family="normal").thresholds
    assert found.direction.tolist() == ["left", "right"]
    assert found.threshold.tolist() == pytest.approx([-1, 0.5], abs=0.2)
    assert found.scale.tolist() == pytest.approx([1, 1], abs=0.2)
    assert found.fit_direction.tolist() == ["rises", "rises"]


@pytest.mark.parametrize(
    ("more", "test", "people"),
    [
        ({}, "paired", 6),
        ({"observer_kind": "human", "status": "finished"}, "unpaired", 12),
        ({"observer_kind": "human", "status": "finished", "series": "weeks"}, "paired", 6),
    ],
)
def test_studies_are_paired_only_where_a_label_means_a_person(more, test, people):
    trials = detection().rename(columns={"Size": "study"}).assign(**more)
    found = visavis.analyze(trials, x="contrast", guess=0.5, log=True)
    first = found.threshold_differences.iloc[0]
    assert (first.condition, first.test, first.subjects) == ("study", test, people)
    assert f"{people} of {people} with a threshold" in found.thresholds.remark.tolist()[2]


def test_a_condition_between_subjects_is_not_paired():
    trials = detection(8).query("(subject % 2 == 0) == (Size == 'big')")
    first = visavis.analyze(trials, x="contrast", by="size", log=True).threshold_differences.iloc[0]
    assert (first.test, first.subjects) == ("unpaired", 8)


def test_too_many_distinct_stimuli_cost_only_the_agreement():
    trials = pd.DataFrame({"stimulus": range(100_100), "correct": 1}).eval(
        "subject = stimulus % 1001"
    )
    found = visavis.analyze(trials)
    assert (len(found.observers), found.agreement.empty, found.consistency.empty) == (
        1001,
        True,
        True,
    )
    assert "Agreement and the models' standing are left out" in found.notes[-1]


def test_frames_as_pandas_makes_them():
    trials = pd.DataFrame(
        {
            "who": [1, 1, 2, np.nan],
            "correct": pd.array([True, False, True, None], "boolean"),
            "block": pd.Categorical([1, 2, 2, None]),
            "keys": [["f"], ["j"], [], []],
        }
    ).set_index("who")
    found = visavis.analyze(trials, columns={"subject": "who"}, keep={"block": [2, None]})
    assert found.observers[["subject", "rate"]].to_numpy().tolist() == [["1", 0], ["2", 1]]
    assert found.unused_columns == ["keys"]


@pytest.mark.parametrize(
    ("trials", "options", "cause"),
    [
        (
            pd.DataFrame({"who": [1]}),
            {},
            "Its columns are: who. Say which is which, as in columns=",
        ),
        (pd.DataFrame(), {}, "has 0 rows"),
        ({"subject": [1]}, {}, "must be one DataFrame"),
        ("nowhere.csv", {}, "is not a file"),
        (detection(1, 1), {"family": "probit"}, "logistic or normal or weibull"),
        (detection(1, 1), {"who": "all"}, "must be one of subjects"),
        (
            detection(1, 1).eval("contrast = contrast - 1"),
            {"x": "contrast", "log": True},
            "negative",
        ),
    ],
)
def test_a_mistake_is_named(trials, options, cause):
    with pytest.raises(visavis.Refused, match=cause):
        visavis.analyze(trials, **options)
