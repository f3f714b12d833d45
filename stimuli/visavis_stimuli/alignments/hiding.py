"""Is the target hidden? Two measurements of what positions alone give away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from visavis_stimuli.alignments.arrays import Geometry, display_of, positions
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.displays import GRID
from visavis_stimuli.alignments.grid import off_centre_cells
from visavis_stimuli.alignments.layout import target_spacing_px
from visavis_stimuli.array_types import Floats
from visavis_stimuli.paradigm import Check

SIGN_FLIPS = 1999
# From just beyond the least distance between elements, which is 0.65, to the second neighbours.
DENSITY_RADII_SPACINGS = np.linspace(0.75, 1.5, 31)
# With fewer images, even differences that all agree could not reach p < 0.05.
MIN_DENSITY_IMAGES = 6
LINK_NEIGHBOURS = 8
# The tolerances of the positions-only observer for an unjittered target, kept just above zero.
MIN_TURN_SD = 0.01
MIN_STEP_SD = 0.01


@dataclass(frozen=True)
class DensityTest:
    ratios: Floats
    """At each of the radii, the neighbours of a target element over those of another element."""
    p: float
    """For all the radii together."""


def hiding_checks(
    design: AlignmentDesign, arrays: Sequence[Geometry], rng: np.random.Generator
) -> list[Check]:
    rate = np.mean([pick_by_position(design, positions(one)) in one["path"] for one in arrays])
    chance = np.mean([len(one["path"]) / len(one["x"]) for one in arrays])
    # With several numbers of elements, a radius has no one size in pixels.
    if isinstance(design.elements, list):
        radii = [f"{radius:.2f} spacings" for radius in DENSITY_RADII_SPACINGS]
    else:
        spacing_px = design.display.spacing_px(design.elements)
        radii = [f"{radius * spacing_px:.0f} pixels" for radius in DENSITY_RADII_SPACINGS]
    remedy = "" if design.display is GRID else " Position and spacing jitter together lower it."
    return [
        Check(
            "Density around the target",
            _say_density(density_test(arrays, rng), radii),
            "How many more neighbours a target element has than another element, away from the "
            f"border: the lowest and highest difference over radii of {radii[0].split()[0]} to "
            f"{radii[-1]}. A small p (a two-sided sign-flip test over images, for "
            "all radii together) says that density is a cue to the target. A large one does not "
            "show that it is none.",
        ),
        Check(
            "Detection from positions alone",
            f"{rate:.0%} against {chance:.1%} by chance",
            "An observer that knows the design but sees no orientations picks "
            f"{say_position_cue(design)}. Well above chance, positions give the target away to a "
            f"machine, though not necessarily to people.{remedy}",
        ),
    ]


def say_position_cue(design: AlignmentDesign) -> str:
    if design.display is GRID:
        return "the element farthest from the centre of its cell"
    return "the middle of the chain whose turns and spacing best match a target's"


def _say_density(density: DensityTest | None, radii: Sequence[str]) -> str:
    if density is None:
        return "too few images with a target away from the border"
    lowest, highest = (
        f"{density.ratios[at] - 1:+.0%} within {radii[int(at)]}"
        for at in (density.ratios.argmin(), density.ratios.argmax())
    )
    return f"from {lowest} to {highest} (p = {density.p:.2g})"


def density_test(arrays: Sequence[Geometry], rng: np.random.Generator) -> DensityTest | None:
    """Do target elements have other numbers of neighbours than the rest, at any radius?

    A target's elements share neighbours, so images are the independent units, and not elements.
    The statistic is the largest standardised difference over the radii. Its null distribution
    comes from flipping the sign of each image's differences. None if too few images can be used.
    """
    usable = [counts for counts in map(_neighbour_totals, arrays) if counts is not None]
    if len(usable) < MIN_DENSITY_IMAGES:
        return None
    observed, expected = np.array(usable).transpose(1, 0, 2)
    if not expected.any(axis=0).all():
        return None
    excess = observed - expected
    excess /= np.linalg.norm(excess, axis=0).clip(1e-9)
    signs = rng.choice([-1.0, 1.0], (SIGN_FLIPS, len(excess)))
    largest = np.abs(excess.sum(axis=0)).max()
    as_large = np.count_nonzero(np.abs(signs @ excess).max(axis=1) >= largest - 1e-9)
    return DensityTest(
        observed.sum(axis=0) / expected.sum(axis=0), float((as_large + 1) / (SIGN_FLIPS + 1))
    )


def _neighbour_totals(array: Geometry) -> tuple[Floats, Floats] | None:
    """At each radius: the target elements' neighbours, and what as many others have on average."""
    xy, display = positions(array), display_of(array)
    radii_px = DENSITY_RADII_SPACINGS * display.spacing_px(len(xy))
    from_centre_px = np.abs(xy - (display.image_px - 1) / 2).max(axis=1)
    inside = from_centre_px < display.field_px / 2 - radii_px[-1]
    on_path = np.isin(np.arange(len(xy)), array["path"])
    targets, others = inside & on_path, inside & ~on_path
    if not (targets.any() and others.any()):
        return None
    pairs = scipy.spatial.cKDTree(xy).query_pairs(radii_px[-1], output_type="ndarray")
    distance = np.hypot(*(xy[pairs[:, 0]] - xy[pairs[:, 1]]).T)
    within = distance[:, None] <= radii_px
    of_targets, of_others = (kind[pairs].sum(axis=1) @ within for kind in (targets, others))
    return of_targets, of_others * targets.sum() / others.sum()


def pick_by_position(design: AlignmentDesign, xy: Floats) -> int:
    return position_evidence(design, xy)[0]


def position_evidence(design: AlignmentDesign, xy: Floats) -> tuple[int, float]:
    """The element that positions alone point to, and how strongly."""
    if design.display is not GRID:
        return _likeliest_chain(design, xy)
    # Only a path's elements can lie near a cell's edge.
    off_centre = off_centre_cells(xy)
    return int(off_centre.argmax()), float(off_centre.max())


def _likeliest_chain(design: AlignmentDesign, xy: Floats) -> tuple[int, float]:
    """The middle of the chain whose steps and turns are likeliest for a target against chance.

    Each step and turn scores a log likelihood ratio, with the design's jitters taken as Gaussian,
    and dynamic programming finds the best chain of any of the design's lengths.
    """
    nearest = scipy.spatial.cKDTree(xy).query(xy, LINK_NEIGHBOURS + 1)
    distance, head = (np.asarray(each)[:, 1:] for each in nearest)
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
    return int(head[element, rank]), float(from_link[length - 2].max())


def _log_gaussian(error: Floats, sd: float) -> Floats:
    """Against chance, which offers about one link for each spacing of length and radian of turn."""
    log_density: Floats = -((error / sd) ** 2) / 2 - np.log(sd * np.sqrt(2 * np.pi))
    return log_density
