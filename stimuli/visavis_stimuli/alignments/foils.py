"""Can anything but orientations tell an image with a target from one without?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from visavis_stimuli.alignments.arrays import (
    Geometry,
    display_of,
    draw_array,
    pictures_of,
    positions,
)
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.hiding import position_evidence, say_position_cue
from visavis_stimuli.array_types import Floats
from visavis_stimuli.paradigm import Check

MAX_CHECKED_TRIALS = 150
"""Every image is drawn, and the preview must stay quick."""
LEAST_DIFFERENCE = 0.01
"""In pixels or grey levels. Less is a tie: rounding alone moves an image's mean by 0.001."""
Cue = Callable[[Geometry], float]


@dataclass(frozen=True)
class CueTest:
    rate: float
    """How often the image with a target has more of the cue, with ties as a half."""
    p: float
    """Two-sided."""
    is_always_tied: bool


def foil_checks(design: AlignmentDesign, trials: Sequence[Geometry]) -> list[Check]:
    trials = trials[:MAX_CHECKED_TRIALS]
    cues: dict[str, tuple[Cue, str]] = {
        "positions": (
            lambda picture: position_evidence(design, positions(picture))[1],
            f"the stronger sign of a path in its positions ({say_position_cue(design)})",
        ),
        "density": (close_pairs, "more pairs of elements within one step of the path"),
        "the closest pair": (lambda picture: -least_distance_px(picture), "the closest pair"),
        "mean luminance": (mean_grey, f"a mean grey level higher by {LEAST_DIFFERENCE} or more"),
    }
    if design.task == "yes/no":
        compared = "Over all pairs of an image with a target and one without (a rank-sum test)"
    else:
        compared = "Over the two images of each trial (a sign test)"
    reading = (
        f" Each check takes {len(trials)} trials. Far from 50% either way, with a small p, the cue "
        "gives the answer away; one check in twenty has p < 0.05 by accident."
    )
    return [
        Check(
            f"Answers from {name} alone",
            _say(cue_test(trials, cue)),
            f"How often the image with {meaning} is the one with the target; a tie counts as half."
            + (f" {compared}.{reading}" if at == 0 else ""),
        )
        for at, (name, (cue, meaning)) in enumerate(cues.items())
    ]


def cue_test(trials: Sequence[Geometry], cue: Cue) -> CueTest | None:
    """Trials of two images are compared in pairs. None without both kinds of image."""
    pictures = [picture for trial in trials for picture in pictures_of(trial)]
    has_target = np.array([bool(picture["path"]) for picture in pictures])
    if has_target.all() or not has_target.any():
        return None
    values = np.array([cue(picture) for picture in pictures])
    compare = _sign_test if len(pictures) > len(trials) else _rank_sum_test
    return compare(values[has_target], values[~has_target])


def close_pairs(picture: Geometry) -> float:
    xy = positions(picture)
    # The margin takes in a step that rounding has lengthened.
    return len(scipy.spatial.cKDTree(xy).query_pairs(display_of(picture).spacing_px(len(xy)) + 0.1))


def least_distance_px(picture: Geometry) -> float:
    xy = positions(picture)
    return float(np.asarray(scipy.spatial.cKDTree(xy).query(xy, 2)[0])[:, 1].min())


def mean_grey(picture: Geometry) -> float:
    return float(draw_array(picture, display_of(picture).image_px).mean())


def _sign_test(targets: Floats, foils: Floats) -> CueTest:
    signs = _signs(targets - foils)
    more, fewer = int((signs > 0).sum()), int((signs < 0).sum())
    p = min(2 * float(scipy.special.bdtr(min(more, fewer), more + fewer, 0.5)), 1)
    return CueTest(0.5 + (more - fewer) / (2 * len(targets)), p, more + fewer == 0)


def _rank_sum_test(targets: Floats, foils: Floats) -> CueTest:
    """Mann and Whitney's, by the normal approximation. Ties make it a little conservative."""
    signs = _signs(targets[:, None] - foils)
    excess = float(signs.mean()) / 2
    sd = ((len(targets) + len(foils) + 1) / (12 * signs.size)) ** 0.5
    return CueTest(0.5 + excess, 2 * float(scipy.special.ndtr(-abs(excess) / sd)), not signs.any())


def _signs(differences: Floats) -> Floats:
    signs: Floats = np.sign(differences) * (np.abs(differences) >= LEAST_DIFFERENCE)
    return signs


def _say(test: CueTest | None) -> str:
    if test is None:
        return "too few trials: it takes images with and without a target"
    if test.is_always_tied:
        return "50%: every comparison is a tie"
    return f"{test.rate:.0%} against 50% by chance (p = {test.p:.2g})"
