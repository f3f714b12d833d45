"""Reads the elements of a picture of Gabor patches, or says why it cannot."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage

from visavis_stimuli.alignments import reliability
from visavis_stimuli.alignments.display_area import find_display
from visavis_stimuli.alignments.leftovers import count_marks, find_leftovers
from visavis_stimuli.alignments.patch_fit import (
    THETA,
    Mask,
    PatchFit,
    Pixels,
    Unreadable,
    X,
    Y,
    amplitudes,
)
from visavis_stimuli.alignments.patch_search import FAINT, search_patches
from visavis_stimuli.alignments.pyramid import MIN_SIDE_PX, at_all_scales, lost_detail, resized
from visavis_stimuli.array_types import Floats

# The patches' scale and shape are taken from the tiles around this rank: first as if the array
# filled the display, and labels might be stronger; then as if it were only a few patches.
TILE_RANKS = (14, 2)
# Rescaling and JPEG smear an edge this far into the display.
SMEAR_PX = 2
# Rounding to whole grey levels draws stripes of one level, far out from a patch.
MIN_GREY_STEPS = 1.8
NO_PATCHES = (
    "three or more Gabor patches of one size and frequency do not account for what it shows. It "
    "may have two frequencies, heavy noise, overlapping patches, or something other than patches"
)


@dataclass(frozen=True)
class Reading:
    xy: Floats
    theta: Floats
    marks: int
    """How many things in the display, such as a letter or a fixation cross, were left out."""
    faintest: float
    """The share of the strong patches' contrast below which a patch would not have been found."""


@dataclass(frozen=True)
class _Panel:
    """The display, cut out of the picture."""

    contrast: Pixels
    """Zero wherever it is hidden."""
    outline: Mask
    hidden: Mask
    """What lies beyond the outline or under marks, and the smear beside it."""
    covered: Mask
    """What lies under marks."""
    corner: tuple[int, int]


def find_elements(grey: ArrayLike) -> tuple[Floats, Floats]:
    """Centres (N × 2: column, row) and stripe directions (0…π radians), as `read_patches` gives."""
    reading = read_patches(grey)
    return reading.xy, reading.theta


def read_patches(grey: ArrayLike) -> Reading:
    """A blank picture has no elements. Any other is read whole, or raises Unreadable."""
    picture = np.asarray(grey, np.float32)
    if picture.ndim != 2 or not np.isfinite(picture).all():
        raise ValueError("The image must be a two-dimensional array of finite grey levels.")
    if (span := float(np.ptp(picture))) == 0:
        return Reading(np.empty((0, 2)), np.empty(0), 0, 0)
    panel = _panel(picture / span)
    if min(panel.contrast.shape) < MIN_SIDE_PX:
        raise Unreadable(NO_PATCHES)
    floor = MIN_GREY_STEPS * _grey_step(picture) / span
    scales = at_all_scales(panel.contrast)
    for rank in TILE_RANKS:
        working = int(np.argmax([scale.strength(rank) for scale in scales]))
        image = scales[working].image
        found = search_patches(image, ~_shrunk(panel.hidden, image.shape), 2 * rank + 1, floor)
        if found and reliability.looks_like_patches(found.fit):
            break
    else:
        raise Unreadable(NO_PATCHES)

    fit = reliability.trusted_patches(found)
    covered = _shrunk(panel.covered, image.shape)
    size = np.array(panel.contrast.shape[::-1])
    xy = (fit.patches[:, [X, Y]] + 0.5) * size / image.shape[::-1] - 0.5
    # A patch whose centre is beyond an edge helps to fit its neighbours, but is no element.
    kept = _at(panel.outline, xy) & ~_are_fragments(fit, found.strong, covered)
    if np.count_nonzero(kept) < 3:
        raise Unreadable(NO_PATCHES)

    leftover = find_leftovers(fit, found.strong, floor, lost_detail(scales, working))
    marks = count_marks(fit, leftover, covered, panel.contrast)
    theta = fit.patches[kept, THETA] % math.pi
    return Reading(xy[kept] + panel.corner, theta, marks, found.faintest)


def _are_fragments(fit: PatchFit, strong: float, covered: Mask) -> Mask:
    """What is faint at an edge, or shows through a letter, need not be a patch of its own."""
    is_cut = fit.visible_shares() < reliability.MIN_WHOLE_SHARE
    is_faint = amplitudes(fit.patches) < FAINT * strong
    by_mark = _at(ndimage.maximum_filter(covered, 5), fit.patches[:, [X, Y]])
    return is_cut & (is_faint | by_mark)


def _at(mask: Mask, xy: Floats) -> Mask:
    """False beyond the mask's border."""
    values: Mask = ndimage.map_coordinates(mask, xy.T[::-1], order=0, mode="grid-constant")
    return values


def _grey_step(picture: Pixels) -> float:
    """The least difference between two levels, from a sample of the rows."""
    steps = np.diff(np.unique(picture[:: max(len(picture) // 40, 1)]))
    return float(steps.min()) if len(steps) > 1 else 0


def _panel(picture: Pixels) -> _Panel:
    area = find_display(picture)
    if area is None:
        all_over = np.ones(picture.shape, np.bool_)
        return _Panel(
            picture - np.median(picture[::7, ::7]), all_over, ~all_over, ~all_over, (0, 0)
        )
    shown = area.outline & ~area.covered
    (box,) = ndimage.find_objects(area.outline.view(np.uint8))
    hidden = ~ndimage.minimum_filter(shown, 2 * SMEAR_PX + 1)[box]
    contrast = (picture[box] - np.float32(area.ground)) * ~hidden
    return _Panel(
        contrast, area.outline[box], hidden, area.covered[box], (box[1].start, box[0].start)
    )


def _shrunk(mask: Mask, shape: tuple[int, ...]) -> Mask:
    """True where any part of a pixel is."""
    if not mask.any():
        return np.zeros(shape, np.bool_)
    return resized(mask.astype(np.float32), shape, Image.Resampling.BOX) > 0
