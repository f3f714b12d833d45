"""What the fitted patches leave unexplained: harmless marks, or a reason to give no verdict."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from visavis_stimuli.alignments.display_area import hull_mask
from visavis_stimuli.alignments.patch_fit import Mask, PatchFit, Pixels, Unreadable, X, Y
from visavis_stimuli.alignments.pyramid import blurred
from visavis_stimuli.alignments.reliability import MAX_DOUBTFUL, typical_gap_px, typical_misfit
from visavis_stimuli.words import count_of

# Shares of the strong patches' amplitude.
MIN_LEFTOVER = 0.04
SURE_LEFTOVER = 0.3
# In distances from the first decile to the median of what is left.
NOISE_SPREADS = 9
# Within this of an edge, slivers show of patches that lie beyond it.
RIM_SIGMAS = 1.5
# In typical distances between neighbouring patches.
MAX_PATCH_GAPS = 1.5
MAX_MARK_GAPS = 3
MAX_MARKS = 20

Box = tuple[slice, ...]


@dataclass(frozen=True)
class _Mark:
    is_stripes: bool
    """It looks like a patch, and no edge or ink is near to explain why it did not fit."""
    is_amid_patches: bool
    crosses_patches: bool
    """Long and thin, unlike the hole of a ring-shaped aperture."""


def find_leftovers(fit: PatchFit, strong: float, floor: float, lost_detail: list[Pixels]) -> Mask:
    """Where something shows that is neither a fitted patch nor noise."""
    open_ground = _away_from_edges(fit, RIM_SIGMAS)
    open_ground.put(fit.pixel[fit.inside], False)
    least = max(floor, MIN_LEFTOVER * strong, 0.5 * math.sqrt(typical_misfit(fit)) * strong)
    found = np.zeros_like(open_ground)
    if not open_ground.any():
        return found
    left: Pixels = np.abs(fit.residual) * np.float32(math.pi / 2)  # A wave's amplitude, on average.
    for amplitude in [left, *lost_detail]:
        smooth = blurred(blurred(amplitude * open_ground))
        low, middle = np.quantile(smooth[open_ground][::3], (0.1, 0.5))
        beyond_noise = middle + max(least, NOISE_SPREADS * (middle - low))
        # Leftovers that fill the display would pass for noise, but noise this strong is refused.
        found |= smooth > min(beyond_noise, low + SURE_LEFTOVER * strong)
    # Compression leaves specks.
    wider_than_specks: Mask = ndimage.minimum_filter(found, 2) if found.any() else found
    return wider_than_specks


def count_marks(fit: PatchFit, leftover: Mask, covered: Mask, contrast: Pixels) -> int:
    """Letters, fixation marks and the like. Raises Unreadable if they may be part of the array.

    `covered` are the marks that were hidden before the fit, and `contrast` is the picture at full
    size, less its ground.
    """
    marks = _marks(fit, leftover, covered, contrast) if leftover.any() or covered.any() else []
    if striped := sum(mark.is_stripes for mark in marks):
        raise Unreadable(
            f"in {count_of(striped, 'place')} it has stripes that are unlike its "
            f"{len(fit.patches):,} patches. All must have one size and frequency, and not overlap"
        )
    amid = [mark for mark in marks if mark.is_amid_patches]
    is_crossed = any(mark.crosses_patches for mark in amid)
    if is_crossed or len(amid) > MAX_DOUBTFUL or len(marks) > MAX_MARKS:
        raise Unreadable(
            f"with its {len(fit.patches):,} patches lie lines or shapes that may be elements of "
            "another kind, or may hide some"
        )
    return len(marks)


def _marks(fit: PatchFit, leftover: Mask, covered: Mask, contrast: Pixels) -> list[_Mark]:
    labels, _ = ndimage.label(ndimage.maximum_filter(leftover | covered, 5))
    gap_px = typical_gap_px(fit)
    array = hull_mask(fit.patches[:, [X, Y]], labels.shape)
    amid_patches = ndimage.minimum_filter(array, round(gap_px), mode="constant")
    beside_edge = ~_away_from_edges(fit, 2 * RIM_SIGMAS)

    def mark_in(box: Box, area: Mask) -> _Mark:
        covered_px = int(np.count_nonzero(area & covered[box]))
        # An edge or a letter may spoil the fit of the patch or two that it cuts.
        most_px = (MAX_MARK_GAPS if covered_px else MAX_PATCH_GAPS) * gap_px
        left_px = _extent_px(area & leftover[box])
        is_excused = (area & beside_edge[box]).any() and left_px < most_px
        amid_px = _extent_px(area & amid_patches[box])
        return _Mark(
            is_stripes=not is_excused and _is_striped(_under(area, box, labels.shape, contrast)),
            is_amid_patches=amid_px > 0,
            crosses_patches=amid_px > MAX_MARK_GAPS * gap_px and covered_px < amid_px**2 / 3,
        )

    boxes = ndimage.find_objects(labels)
    return [mark_in(box, labels[box] == label) for label, box in enumerate(boxes, 1)]


def _away_from_edges(fit: PatchFit, sigmas: float) -> Mask:
    side_px = 2 * round(sigmas * fit.shape.sigma_px) + 1
    away: Mask = ndimage.minimum_filter(fit.scene.visible, side_px, mode="constant")
    return away


def _extent_px(mask: Mask) -> int:
    return int(max(mask.any(axis=0).sum(), mask.any(axis=1).sum()))


def _under(mark: Mask, box: Box, shape: tuple[int, ...], contrast: Pixels) -> Pixels:
    """The pixels of the picture that lie under a mark of the working scale."""
    rows, columns = (
        np.arange(full) * side // full for full, side in zip(contrast.shape, shape, strict=True)
    )
    down, across = (
        np.flatnonzero((axis >= span.start) & (axis < span.stop))
        for axis, span in zip((rows, columns), box, strict=True)
    )
    under = mark[np.ix_(rows[down] - box[0].start, columns[across] - box[1].start)]
    levels: Pixels = contrast[np.ix_(down, across)][under]
    return levels


def _is_striped(levels: Pixels) -> bool:
    """Ink lies on one side of the ground or is mostly at full strength; a patch is neither."""
    peak = np.abs(levels).max()
    energy = levels**2 * (np.abs(levels) > 0.15 * peak)
    weaker_side = min(energy[levels > 0].sum(), energy[levels < 0].sum())
    at_full_strength = energy[np.abs(levels) > 0.8 * peak].sum()
    return bool(weaker_side > 0.02 * energy.sum() and at_full_strength < 0.6 * energy.sum())
