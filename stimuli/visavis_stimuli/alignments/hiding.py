"""Is the target hidden? Two measurements of what positions alone give away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from visavis_stimuli.alignments.arrays import Geometry, positions
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.layout import FIELD_HIGH, FIELD_LOW, target_spacing_px
from visavis_stimuli.alignments.nfa import Floats
from visavis_stimuli.paradigm import Check

PERMUTATIONS = 1999
DENSITY_RADIUS_SPACINGS = 1.5
LINK_NEIGHBOURS = 8
# The tolerances of the positions-only observer for an unjittered target, kept just above zero.
MIN_TURN_SD = 0.01
MIN_STEP_SD = 0.01


@dataclass(frozen=True)
class DensityTest:
    ratio: float
    """Local density around target elements over that around the others."""
    p: float


def hiding_checks(
    design: AlignmentDesign, arrays: Sequence[Geometry], rng: np.random.Generator
) -> list[Check]:
    density = density_test(arrays, rng)
    rate = np.mean([pick_by_position(design, positions(one)) in one["path"] for one in arrays])
    chance = np.mean([len(one["path"]) for one in arrays]) / design.elements
    return [
        Check(
            "Density around the target",
            "too few elements away from the border"
            if density is None
            else f"{density.ratio - 1:+.1%} against the background (p = {density.p:.2g})",
            "Neighbours within 1.5 target spacings, for elements away from the border. A small p "
            "(two-sided permutation test within each image) says that density is a cue to the "
            "target; the percentage says how strong a cue.",
        ),
        Check(
            "Detection from positions alone",
            f"{rate:.0%} against {chance:.1%} by chance",
            "An observer that knows the design but sees no orientations picks the chain whose "
            "turns and spacing best match a target's. Well above chance, positions give the target "
            "away to a machine, though not necessarily to people. Position and spacing jitter "
            "lower it.",
        ),
    ]


def density_test(arrays: Sequence[Geometry], rng: np.random.Generator) -> DensityTest | None:
    """Shuffles the target's labels within each image. None if no image has both kinds inside."""
    observed, expected, shuffled = 0.0, 0.0, np.zeros(PERMUTATIONS)
    background = 0.0
    for array in arrays:
        xy = positions(array)
        radius = DENSITY_RADIUS_SPACINGS * target_spacing_px(len(xy))
        pairs = cKDTree(xy).query_pairs(radius, output_type="ndarray")
        inside = ((xy > FIELD_LOW + radius) & (xy < FIELD_HIGH - radius)).all(axis=1)
        counts = np.bincount(pairs.ravel(), minlength=len(xy))[inside]
        on_path = np.isin(np.flatnonzero(inside), array["path"])
        targets = int(on_path.sum())
        if not 0 < targets < len(counts):
            continue
        observed += counts[on_path].sum()
        background += targets * counts[~on_path].mean()
        expected += targets * counts.mean()
        # Shuffling labels is drawing that many of the counts without replacement.
        values, frequencies = np.unique(counts, return_counts=True)
        drawn = rng.multivariate_hypergeometric(frequencies, targets, PERMUTATIONS, method="count")
        shuffled += drawn @ values
    if not background:
        return None
    as_extreme = np.count_nonzero(np.abs(shuffled - expected) >= abs(observed - expected) - 1e-9)
    return DensityTest(float(observed / background), float((as_extreme + 1) / (PERMUTATIONS + 1)))


def pick_by_position(design: AlignmentDesign, xy: Floats) -> int:
    """The middle of the chain whose steps and turns are likeliest for a target against chance.

    Each step and turn scores a log likelihood ratio, with the design's jitters taken as Gaussian,
    and dynamic programming finds the best chain of any of the design's lengths.
    """
    distance, head = (np.asarray(a)[:, 1:] for a in cKDTree(xy).query(xy, LINK_NEIGHBOURS + 1))
    points = xy[:, 0] + 1j * xy[:, 1]
    heading = np.angle(points[head] - points[:, None]).astype(np.float32)

    # A uniform jitter of ±j has variance j²/3; a turn is a second difference of three offsets.
    step_sd = max(np.hypot(design.spacing_jitter, design.position_jitter**2) / 3**0.5, MIN_STEP_SD)
    turn_sd = max(2**0.5 * design.position_jitter, MIN_TURN_SD)
    step = distance / target_spacing_px(len(xy))
    step_score = _log_gaussian(step - 1, step_sd)
    # Axes: the onward link's rank, then the element and rank of the link that leads to it.
    turn = np.pi - np.abs(np.pi - np.abs(heading.T[:, head] - heading))
    turn_error = np.min([np.abs(turn - np.radians(deg)) for deg in design.turns_deg], axis=0)
    turn_score = _log_gaussian(turn_error, turn_sd)

    # from_link[k] scores the best chain of k + 2 points that starts with each link.
    from_link = [step_score]
    for _ in range(max(design.lengths) - 2):
        from_link.append(step_score + (turn_score + from_link[-1].T[:, head]).max(axis=0))
    length = max(design.lengths, key=lambda n: from_link[n - 2].max())
    element, rank = np.unravel_index(from_link[length - 2].argmax(), head.shape)
    for remaining in range(length - 3, length - 3 - length // 2 + 1, -1):
        onward = turn_score[:, element, rank] + from_link[remaining][head[element, rank]]
        element, rank = head[element, rank], onward.argmax()
    return int(head[element, rank])


def _log_gaussian(error: Floats, sd: float) -> Floats:
    """Against chance, which offers about one link for each spacing of length and radian of turn."""
    log_density: Floats = -((error / sd) ** 2) / 2 - np.log(sd * np.sqrt(2 * np.pi))
    return log_density
