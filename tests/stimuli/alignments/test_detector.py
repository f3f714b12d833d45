import json
import subprocess
import sys
import tracemalloc
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from tests.stimuli.alignments import oracle
from visavis_stimuli.alignments import MAX_CHAINS, MAX_ELEMENTS, Detection, detect, detect_all
from visavis_stimuli.alignments.false_alarms import count_candidates
from visavis_stimuli.alignments.nfa import inner_probability

DATA = Path(__file__).parents[2] / "data" / "detector"
EXPECTED = [json.loads(line) for line in (DATA / "expected.jsonl").read_text().splitlines()]


def scattered(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(5, 160))
    # Narrow orientations give long winners, which pruning must not lose.
    return rng.uniform(0, 100, (count, 2)), rng.uniform(0, rng.choice([0.5, np.pi]), count)


def grid(side):
    return np.array(list(np.ndindex(side, side)), float)


def same_chain(a, b):
    return list(a) in (list(b), list(b)[::-1])


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda expected: expected["file"])
def test_reference_arrays(expected):
    table = np.loadtxt(DATA / expected["file"], delimiter=",", skiprows=1)
    found = detect(table[:, :2], np.radians(table[:, 2]), expected["neighbours"])
    assert found.log10_nfa == pytest.approx(expected["log10_nfa"], abs=1e-5)
    assert same_chain(found.chain, expected["chain"])
    assert json.loads(json.dumps(vars(found))) == vars(found)


def test_checked_values_of_equation_4():
    values = inner_probability(np.radians([9, 22.5, 45, 80, 90]))
    assert values == pytest.approx([0.03, 1 / 6, 5 / 12, 0.8148, 1], abs=1e-4)


@pytest.mark.parametrize("neighbours", [4, 6])
@pytest.mark.parametrize("seed", range(25))
def test_agrees_with_plain_loops(seed, neighbours):
    xy, theta = scattered(seed)
    candidates = oracle.candidates(xy, theta, neighbours)
    lowest = min(log10_nfa for log10_nfa, _ in candidates)
    found = detect(xy, theta, neighbours)
    assert found.log10_nfa == pytest.approx(lowest)
    assert any(same_chain(found.chain, chain) for nfa, chain in candidates if nfa < lowest + 1e-9)
    to_centre = np.hypot(*(xy[found.chain] - xy[found.chain].mean(axis=0)).T)
    assert found.pick == found.chain[to_centre.argmin()]
    for epsilon in (1, 30, 1e9):
        below = sum(10**log10_nfa < epsilon for log10_nfa, _ in candidates)
        assert count_candidates(xy, theta, neighbours, [epsilon]) == [below]


@pytest.mark.parametrize("seed", range(30))
def test_rotation_scale_and_order_change_nothing(seed):
    xy, theta = scattered(seed)
    rng = np.random.default_rng(seed)
    angle, order = rng.uniform(0, 7), rng.permutation(len(xy))
    moved = (xy @ [1, 1j]) * np.exp(1j * angle) * 10 ** rng.uniform(-3, 3) + (40 - 9j)
    before = detect(xy, theta)
    after = detect(np.c_[moved.real, moved.imag][order], theta[order] + angle + np.pi)
    assert after.log10_nfa == pytest.approx(before.log10_nfa)
    assert same_chain(order[after.chain], before.chain)
    assert order[after.pick] == before.pick


@pytest.mark.parametrize("neighbours", [4, 6])
@pytest.mark.parametrize("angles", [[0], [np.pi / 4], [0, np.pi / 2]])
def test_ties_on_a_grid_ignore_element_order(angles, neighbours):
    rng = np.random.default_rng(0)
    xy, theta = grid(12), rng.choice(angles, 144)
    expected = [(one.chain, one.pick) for one in detect_all(xy, theta, neighbours)]
    for _ in range(5):
        order = rng.permutation(144)
        found = detect_all(xy[order], theta[order], neighbours)
        assert [(order[one.chain].tolist(), order[one.pick]) for one in found] == expected


def test_the_longest_perfect_chain_wins_and_the_other_follows():
    xy, theta = grid(10), np.random.default_rng(0).uniform(0.5, 1, 100)
    short, long = [20, 21, 22, 23], [72, 73, 74, 75, 76, 77]
    theta[short + long] = np.pi / 2
    assert detect(xy, theta, 4).chain == long
    assert [one.chain for one in detect_all(xy, theta, 4)[:2]] == [long, short]


def test_a_chain_stops_when_it_closes_a_loop():
    around = np.arange(12) * np.pi / 6
    far_away = grid(14) * 0.5 + 50
    xy = np.vstack([np.c_[np.cos(around), np.sin(around)], far_away])
    theta = np.append(around + np.pi / 2, np.random.default_rng(0).uniform(0, np.pi, 196))
    assert sorted(detect(xy, theta, 4).chain) == list(range(12))


def test_every_arm_of_a_cross_is_reported():
    xy = grid(11)
    theta = np.random.default_rng(1).uniform(0, np.pi, 121)
    column, row = xy[:, 0] == 5, xy[:, 1] == 5
    theta[column], theta[row], theta[column & row] = np.pi / 2, 0, np.pi / 4
    # The shared element fits neither, so each arm is a perfect chain of its own.
    arms = {frozenset(one.chain) for one in detect_all(xy, theta, 4) if one.log10_nfa < -30}
    assert len(arms) == 4
    assert set().union(*arms) == set(np.flatnonzero(column ^ row))


@pytest.mark.parametrize("seed", range(8))
def test_all_chains_are_significant_distinct_and_leave_none_out(seed):
    rng = np.random.default_rng(seed)
    xy, theta = grid(11) + rng.normal(0, 0.12, (121, 2)), rng.normal(0, 0.3, 121)
    found = detect_all(xy, theta)
    assert len(found) > 1
    assert found[0] == detect(xy, theta)
    assert [one.log10_nfa for one in found] == sorted(one.log10_nfa for one in found)
    for one in found:
        assert one.significant
        assert one.log10_nfa == pytest.approx(oracle.chain_log10_nfa(xy, theta, one.chain, 6))
    assert all(len(set(a.chain) & set(b.chain)) <= 1 for a, b in combinations(found, 2))
    for log10_nfa, chain in oracle.candidates(xy, theta, 6):
        better = [one for one in found if one.log10_nfa <= log10_nfa + 1e-9]
        assert log10_nfa >= 0 or any(len(set(chain) & set(one.chain)) > 1 for one in better)


def test_the_list_of_chains_is_capped():
    assert len(detect_all(grid(110), np.zeros(110**2), 4)) == MAX_CHAINS


@pytest.mark.parametrize(
    "xy", [[[0, 0], [1, 0], [2, 0]], [[10 * pair, y] for pair in range(8) for y in (0, 1)]]
)
def test_no_candidate_is_a_result(xy):
    assert detect(xy, np.zeros(len(xy))) == Detection(None, [], None)
    assert detect_all(xy, np.zeros(len(xy))) == []


@pytest.mark.parametrize(
    ("xy", "theta", "neighbours", "message"),
    [
        (np.zeros((5, 3)), np.zeros(5), 6, "shape"),
        (grid(3), np.zeros(8), 6, "shape"),
        (5, 5, 6, "shape"),
        ([], [], 6, "at least 3 elements; found 0"),
        ([[0, 0], [1, 1]], [0, 0], 6, "at least 3 elements; found 2"),
        ([[0, 0], [1, "one"], [2, 2]], [0, 0, 0], 6, "numbers"),
        ([[0, 0], [1, np.nan], [2, 2]], [0, 0, 0], 6, "Element 1 "),
        ([[0, 0], [1, 1], [2, 1e200]], [0, 0, 0], 6, "Element 2 "),
        (grid(2), [0, 0, 0, np.inf], 6, "Element 3 "),
        ([[7, 2], [1, 1], [7, 3], [7, 2]], np.zeros(4), 6, r"0 and 3 .* \(7, 2\)"),
        (np.zeros((MAX_ELEMENTS + 1, 2)), np.zeros(MAX_ELEMENTS + 1), 6, "limit is 200,000"),
        (grid(3), np.zeros(9), 5, "neighbours must be 6, or 4"),
    ],
)
def test_bad_input_is_explained(xy, theta, neighbours, message):
    with pytest.raises(ValueError, match=message):
        detect(xy, theta, neighbours)


def test_a_hundred_thousand_elements_on_a_grid_fit_in_memory():
    xy = grid(317)
    tracemalloc.start()
    found = detect(xy, np.zeros(len(xy)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(found.chain) == 317
    assert peak < 200e6


def test_importing_the_detector_loads_no_heavy_library():
    code = (
        "import sys, visavis_stimuli.alignments\n"
        "sys.exit(any(name in sys.modules for name in ('pydantic', 'PIL', 'scipy.ndimage')))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
