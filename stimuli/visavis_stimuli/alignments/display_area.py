"""Tells a display from what surrounds and labels it: margins, apertures, frames and letters.

All of those are flat areas that differ from the display's ground, and outweigh any one stripe of a
patch. Marks too small or too blurred to be told apart here are found later, in what the fit leaves.
"""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import ConvexHull

from visavis_stimuli.alignments.patch_fit import Mask, Pixels, Unreadable
from visavis_stimuli.array_types import Floats

MAX_SIDE_PX = 900
TILES = 16
# So many of the busiest tiles count alike, lest a label outweigh the patches.
MAX_LABEL_TILES = 12
MIN_TOLERANCE = 0.02
# The squared mean over the mean square: 1 for one level, and at most about 0.75 for a stripe.
MIN_FLATNESS = 0.8
# A display has many stripes of about the same weight, so the eighth heaviest area is one of them.
STRIPE_RANK = 8
INK_WEIGHT_STRIPES = 4
SURROUND_WEIGHT_STRIPES = 20
SURROUND_SIZE_STRIPES = 8
MAX_SHARE_ELSEWHERE = 0.05


@dataclass(frozen=True)
class DisplayArea:
    ground: float
    outline: Mask
    """Convex, as apertures are: the stripes of a patch cut by its edge belong inside."""
    covered: Mask
    """Flat marks within the outline."""


def find_display(picture: Pixels) -> DisplayArea | None:
    """Of a picture whose levels span 1. None if the display is all that it shows."""
    ground, tolerance = _ground_and_tolerance(picture)
    factor = math.ceil(max(picture.shape) / MAX_SIDE_PX)
    small = picture if factor == 1 else np.asarray(Image.fromarray(picture).reduce(factor))
    excess = small - small.clip(ground - tolerance, ground + tolerance)
    areas = _Areas(excess)
    if len(areas.size) < STRIPE_RANK:
        return None
    stripe_size, stripe_weight = (np.sort(of)[-STRIPE_RANK] for of in (areas.size, areas.weight))

    is_ink = (areas.flatness > MIN_FLATNESS) & (areas.weight > INK_WEIGHT_STRIPES * stripe_weight)
    # A surround need not be flat, since it may join a label or the stripes that it cuts.
    is_surround = (
        (areas.size > SURROUND_SIZE_STRIPES * stripe_size)
        & (areas.weight > SURROUND_WEIGHT_STRIPES * stripe_weight)
        & areas.reach_rim()
    )
    if not (is_ink | is_surround).any():
        return None
    foreign = areas.pixels(is_ink | is_surround)
    outline = _outline(foreign, excess != 0)
    # Once the outline has cut it off, a stripe that joined the surround is seen to be one.
    pieces = _Areas(excess * (foreign & outline))
    is_mark = (pieces.flatness > MIN_FLATNESS) & (pieces.weight > stripe_weight)
    covered = pieces.pixels(is_mark | (pieces.size > SURROUND_SIZE_STRIPES * stripe_size))

    def at_full_size(mask: Mask) -> Mask:
        enlarged: Mask = mask.repeat(factor, axis=0).repeat(factor, axis=1)
        return enlarged[: picture.shape[0], : picture.shape[1]]

    return DisplayArea(ground, at_full_size(outline), at_full_size(covered))


def hull_mask(xy: Floats, shape: tuple[int, ...]) -> Mask:
    """The pixels within the convex hull of three or more points."""
    # Joggling gives points on one line a hull too.
    corners = xy[ConvexHull(xy, qhull_options="QJ").vertices] if len(xy) > 3 else xy
    page = Image.new("L", (shape[1], shape[0]))
    ImageDraw.Draw(page).polygon(corners.ravel().tolist(), 1)
    return np.asarray(page) > 0


def _ground_and_tolerance(picture: Pixels) -> tuple[float, float]:
    """The level that patches lie on, and how far noise and uneven light take the ground from it.

    Tiles count by how far a few of their pixels stray to both sides of the rest, as stripes do and
    edges and text do not.
    """
    rows, columns = (np.linspace(0, side - 1, TILES * 9).astype(int) for side in picture.shape)
    sample = picture[rows][:, columns].reshape(TILES, 9, TILES, 9).swapaxes(1, 2)
    tiles = np.sort(sample.reshape(TILES**2, -1))
    middle = tiles[:, tiles.shape[1] // 2]
    scatter = np.median(np.abs(tiles - middle[:, None]), axis=1)
    both_ways = np.minimum(middle - tiles[:, 0], tiles[:, -1] - middle)
    weights = (both_ways - 2 * scatter).clip(1e-6) ** 2
    weights = weights.clip(max=np.sort(weights)[-MAX_LABEL_TILES])

    def weighted_median(values: Pixels) -> float:
        return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))

    ground = weighted_median(middle)
    spread = weighted_median(np.hypot(middle - ground, scatter))
    return ground, max(3 * spread, MIN_TOLERANCE)


class _Areas:
    """The connected areas of a picture that are brighter than its ground, or darker."""

    def __init__(self, excess: Pixels) -> None:
        """`excess` is how far each pixel lies beyond the ground's tolerance, with its sign."""
        brighter, count = ndimage.label(excess > 0)
        darker, _ = ndimage.label(excess < 0)
        self._off_ground = off = excess != 0
        levels = excess[off].astype(np.float64)
        self._area = np.where(levels > 0, brighter[off], darker[off] + count) - 1
        self.size = np.bincount(self._area)
        self.weight = np.bincount(self._area, levels**2)
        self.flatness = np.bincount(self._area, levels) ** 2 / (self.size * self.weight)

    def reach_rim(self) -> Mask:
        """Which of them reach into the outer tenth of the picture."""
        rim = np.ones_like(self._off_ground)
        down, across = (side // 10 + 1 for side in rim.shape)
        rim[down:-down, across:-across] = False
        reaching = np.zeros(len(self.size), np.bool_)
        reaching[self._area[rim[self._off_ground]]] = True
        return reaching

    def pixels(self, chosen: Mask) -> Mask:
        mask = np.zeros(self._off_ground.shape, np.bool_)
        mask[self._off_ground] = chosen[self._area]
        return mask


def _outline(foreign: Mask, off_ground: Mask) -> Mask:
    """Of the region between the foreign areas that has the most stripes on the ground."""
    regions, count = ndimage.label(~foreign)
    size = np.bincount(regions.ravel())
    stripes = np.bincount(regions[off_ground], minlength=count + 1)
    # A letter in a margin is a region with no ground in it.
    stripes = np.minimum(stripes, size - stripes)
    main = regions == stripes[1:].argmax() + 1
    rows = np.flatnonzero(main.any(axis=1))
    first, last = main[rows].argmax(axis=1), main.shape[1] - 1 - main[rows, ::-1].argmax(axis=1)
    ends = np.column_stack([np.append(first, last), np.tile(rows, 2)])
    outline = hull_mask(ends.astype(np.float64), foreign.shape)
    elsewhere = np.bincount(regions[~outline], minlength=count + 1) > size / 2
    if (stripes[elsewhere] > MAX_SHARE_ELSEWHERE * stripes.max()).any():
        raise Unreadable("it has several panels. Crop it to one")
    return outline
