"""Rates over many arrays: the model, simulated subjects, false alarms and cues in positions."""

import pickle
import re
from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.stimuli.alignments.false_targets import null_density_p, scattered_labels, strip_labels
from tests.support.models import model_outcomes
from visavis_stimuli.alignments.arrays import positions
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.false_alarms import count_false_alarms
from visavis_stimuli.alignments.hiding import DENSITY_RADII_SPACINGS, density_test, pick_by_position
from visavis_stimuli.alignments.paradigm import PARADIGM
from visavis_stimuli.alignments.presets import PRESETS

PUBLISHED = {preset.design.elements: preset for preset in PRESETS[:3]}
# An independent implementation, on 40 sequences: all trials, by jitter, and by length.
RATES = {
    100: (0.856, [1.0, 0.99, 0.94, 0.88, 0.65, 0.12], [0.67, 0.81, 0.86, 0.91, 0.94, 0.94]),
    200: (0.796, [1.0, 0.98, 0.89, 0.79, 0.51, 0.05], [0.55, 0.71, 0.80, 0.87, 0.91, 0.92]),
    600: (0.681, [0.99, 0.92, 0.77, 0.62, 0.26, 0.02], [0.38, 0.55, 0.70, 0.75, 0.82, 0.88]),
}


def make_stimuli(design, sequences=1):
    rng = np.random.default_rng(design.elements)
    planned = PARADIGM.test_conditions(design) * sequences
    return [PARADIGM.make_stimulus(design, conditions, rng) for conditions in planned]


@cache
def published_stimuli(elements):
    return make_stimuli(PUBLISHED[elements].design, sequences=6)


@pytest.mark.parametrize("elements", RATES)
def test_the_models_detection_rates(elements):
    design, stimuli = PUBLISHED[elements].design, published_stimuli(elements)
    correct = np.array(model_outcomes(PARADIGM, design, stimuli))
    overall, by_jitter, by_length = RATES[elements]
    assert correct.mean() == pytest.approx(overall, abs=0.035)
    for column, rates in (("jitter_deg", by_jitter), ("n", by_length)):
        values = np.array([one.conditions[column] for one in stimuli])
        for level, rate in zip(np.unique(values), rates, strict=True):
            outcomes = correct[values == level]
            standard_error = np.sqrt(rate * (1 - rate) / len(outcomes))
            assert outcomes.mean() == pytest.approx(rate, abs=3 * standard_error + 0.01)


@pytest.mark.parametrize("elements", RATES)
def test_false_alarms_stay_below_epsilon(elements):
    epsilons = [0.1, 1, 5.8, 10]
    work = pickle.loads(pickle.dumps((count_false_alarms, PUBLISHED[elements].design)))
    counts = work[0](work[1], 0, 300, epsilons)
    assert (counts.mean(axis=0) < epsilons).all()
    assert counts[:, 3].mean() > 2.5
    assert 0.06 < (counts[:, 1] > 0).mean() < 0.19
    assert (counts[:, 2] > 0).mean() == pytest.approx(0.5, abs=0.09)


@pytest.mark.parametrize("epsilons", [[], [0], [1, np.nan]])
def test_epsilon_must_be_positive(epsilons):
    with pytest.raises(ValueError, match="positive"):
        count_false_alarms(AlignmentDesign(), 0, 1, epsilons)


@pytest.mark.parametrize("elements", RATES)
def test_simulated_subjects_resemble_the_published_ones(elements):
    preset, stimuli = PUBLISHED[elements], published_stimuli(elements)[:252]
    rng = np.random.default_rng(0)
    subjects = [PARADIGM.simulate(preset.design, stimuli, rng) for _ in range(40)]
    rt_s = np.array([[rt_ms / 1000 for _, rt_ms in subject] for subject in subjects])
    correct = np.array(
        [
            [
                PARADIGM.score(one.geometry, answer)
                for one, (answer, _) in zip(stimuli, subject, strict=True)
            ]
            for subject in subjects
        ]
    )
    assert correct.mean() == pytest.approx(preset.published.rate, abs=0.05)
    assert rt_s.mean() == pytest.approx(preset.published.mean_rt_s, rel=0.2)
    assert rt_s[correct].mean() < rt_s[~correct].mean()
    assert correct.mean(axis=1).std() > 0.035
    assert np.corrcoef(correct[:20].mean(axis=0), correct[20:].mean(axis=0))[0, 1] > 0.8


@pytest.mark.parametrize("choose", [scattered_labels, strip_labels])
def test_the_density_test_keeps_its_error_rate_on_labels_that_ignore_density(choose):
    rng = np.random.default_rng(0)
    p = np.array([null_density_p(choose, 10, rng) for _ in range(250)])
    assert 0.44 < p.mean() < 0.58
    assert (p < 0.05).mean() < 0.085


def plain_density_ratio(arrays, radius_r):
    r = 456 / np.sqrt(2 * np.sqrt(3) * 200)
    observed = expected = 0
    for array in arrays:
        xy = positions(array)
        neighbours = (cdist(xy, xy) <= radius_r * r).sum(axis=0) - 1
        inside = (np.abs(xy - 247.5) < 228 - 3 * r).all(axis=1)
        on_path = np.isin(range(200), array["path"])
        observed += neighbours[inside & on_path].sum()
        expected += neighbours[inside & ~on_path].mean() * (inside & on_path).sum()
    return observed / expected


def test_density_is_compared_at_every_radius():
    arrays = [one.geometry for one in published_stimuli(200)[:252]]
    result = density_test(arrays, np.random.default_rng(0))
    ratio_at = dict(zip((2 * DENSITY_RADII_SPACINGS).round(2), result.ratios, strict=True))
    for radius_r in (1.5, 1.95, 2.3, 3):
        assert ratio_at[radius_r] == pytest.approx(plain_density_ratio(arrays, radius_r))
    assert ratio_at[1.95] < 0.7 and ratio_at[2.3] > 1.1
    assert ratio_at[3] == pytest.approx(1, abs=0.03)
    assert density_test(arrays[:30], np.random.default_rng(0)).p < 0.01


def test_jitter_hides_the_target_from_an_observer_of_positions():
    def rate(**fields):
        design = AlignmentDesign(**fields)
        arrays = [one.geometry for one in make_stimuli(design)]
        return np.mean([pick_by_position(design, positions(one)) in one["path"] for one in arrays])

    assert rate() > 0.95
    assert rate(turns_deg=[30]) > 0.95
    assert rate(position_jitter=0.3, spacing_jitter=0.35) < 0.15


def test_checks_report_chance_and_cope_with_a_field_that_is_all_border():
    rng = np.random.default_rng(0)
    density, by_position = PARADIGM.checks(AlignmentDesign(), published_stimuli(200)[:126], rng)
    assert re.fullmatch(r"from -[34]\d% within \d+ pixels to .* \(p = 0.0005\)", density.value)
    assert "3.2% by chance" in by_position.value
    tiny = AlignmentDesign(elements=30, lengths=[3], jitters_deg=[0], repeats=[1])
    [stimulus] = make_stimuli(tiny)
    stimulus.geometry["path"] = np.argsort(stimulus.geometry["x"])[:3].tolist()
    assert "too few" in PARADIGM.checks(tiny, [stimulus], rng)[0].value
