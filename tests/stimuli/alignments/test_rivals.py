from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import vonmises

from visavis_stimuli.alignments.arrays import make_background, orientations, positions
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.paradigm import PARADIGM
from visavis_stimuli.alignments.path_posterior import two_way_links, weigh_paths
from visavis_stimuli.alignments.rivals import Bayesian, Noisy, Positions
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.observer import ask


def rate(design, rival, sequences=1):
    experiment = Experiment(PARADIGM, design)
    right = []
    for number in range(1, sequences + 1):
        for trial, (_, stimulus) in enumerate(experiment.sequence(3, number)):
            view = experiment.view(stimulus, rival.name, (3, number, trial))
            answer = ask(partial(rival.observe, design), view)
            right.append(experiment.is_correct(stimulus, answer))
    return np.mean(right)


def weight_of(path, xy, theta):
    def ratio(angle, sd_deg):
        return vonmises.pdf(angle, np.radians(sd_deg) ** -2) * 2 * np.pi

    steps = [(xy[b] - xy[a]) / np.hypot(*(xy[b] - xy[a])) for a, b in pairwise(path)]
    along = np.array([steps[0], *(a + b for a, b in pairwise(steps)), steps[-1]])
    turns = np.diff([np.arctan2(y, x) for x, y in steps])
    errors = theta[path] - np.arctan2(along[:, 1], along[:, 0])
    return np.prod(ratio(turns, 50) / 6) * np.prod(ratio(2 * errors, 2 * 20))


def test_the_two_passes_give_the_sum_over_every_path():
    array = make_background(30, np.random.default_rng(0))
    corner = positions(array).sum(axis=1).argsort()[:7]
    xy, theta = positions(array)[corner], orientations(array)[corner]
    links = set(zip(*two_way_links(xy, theta, 4), strict=True))
    assert links == {(b, a) for a, b in links}
    paths, total, by_element = [list(link) for link in links], 0, np.zeros(len(xy))
    for length in (3, 4, 5):
        paths = [[*path, b] for path in paths for a, b in links if a == path[-1] and b != path[-2]]
        for path in paths if length != 4 else []:
            weight = weight_of(path, xy, theta)
            total += weight
            np.add.at(by_element, path, weight)
    found = weigh_paths(xy, theta, [3, 5], 4, 50, 20)
    assert found.total == pytest.approx(total)
    assert found.by_element == pytest.approx(by_element)


@pytest.mark.parametrize(
    ("rival", "expected"),
    [(Noisy(), 0.69), (Positions(), 1), (Bayesian(), 0.81), (Bayesian(turn_sd_deg=5), 0.93)],
)
def test_rates_on_the_papers_first_experiment(rival, expected):
    design = AlignmentDesign(training_runs=[])
    assert rate(design, rival, sequences=2) == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize("rival", [Noisy(), Bayesian()])
@pytest.mark.parametrize("contours", [["ladder"], ["snake", "ladder"]])
def test_they_choose_the_place_with_a_plain_contour_of_either_kind(rival, contours):
    plain = {"lengths": [9], "jitters_deg": [0], "repeats": [16], "training_runs": []}
    assert rate(AlignmentDesign(task="places", contours=contours, **plain), rival) > 0.9


def test_each_is_offered_only_where_it_is_defined():
    def offered(task):
        return list(PARADIGM.rivals_for(AlignmentDesign(task=task, presentation_ms=500)))

    assert offered("click") == ["noisy", "positions", "bayesian"]
    assert offered("intervals") == offered("places") == ["noisy", "bayesian"]
    assert offered("yes/no") == ["noisy"]
