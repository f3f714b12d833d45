"""A picture at many sizes, to find the one at which its stripes are about six pixels apart."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from visavis_stimuli.alignments.patch_fit import Pixels

MIN_SIDE_PX = 16
TILES = 8
"""On each side. A mark fills a few tiles and a display most, so ranks among tiles ignore marks."""
# The mean response of `_detail` to stripes of amplitude 1 at the spacing that it prefers.
DETAIL_GAIN = 0.09


@dataclass(frozen=True)
class Level:
    """The picture at one size."""

    image: Pixels
    detail: Pixels
    """The response to stripes 5 or 6 pixels apart."""

    def strength(self, rank: int) -> float:
        """The top of the detail in the tile of that rank. Unlike power, it ignores density."""
        tops = self.detail
        for axis, side in enumerate(tops.shape):
            tops = np.maximum.reduceat(tops, np.arange(TILES) * side // TILES, axis=axis)
        return float(np.sort(tops, axis=None)[-rank])


def at_all_scales(picture: Pixels) -> list[Level]:
    """The picture, then smaller copies half an octave apart."""
    images = [picture]
    while min(images[-1].shape) >= 2 * MIN_SIDE_PX:
        smaller = tuple(round(side * 0.5**0.5) for side in images[-1].shape)
        images.append(resized(images[-1], smaller, Image.Resampling.LANCZOS))
    return [Level(image, _detail(image)) for image in images]


def lost_detail(scales: list[Level], working: int) -> list[Pixels]:
    """The amplitude of stripes too fine to show at the working scale: a map for each octave."""
    shape = scales[working].image.shape
    finer = scales[: max(working - 1, 0)][::-2]
    return [resized(scale.detail, shape, Image.Resampling.BOX) / DETAIL_GAIN for scale in finer]


def resized(image: Pixels, shape: tuple[int, ...], resample: Image.Resampling) -> Pixels:
    return np.asarray(Image.fromarray(image).resize((shape[1], shape[0]), resample))


def blurred(image: Pixels) -> Pixels:
    """By 1, 2, 1 each way: on small kernels, slices are several times as fast as `ndimage`."""
    padded = np.pad(image, 1, "edge")
    rows = padded[:-1] + padded[1:]
    rows = rows[:-1] + rows[1:]
    both = rows[:, :-1] + rows[:, 1:]
    total: Pixels = both[:, :-1] + both[:, 1:]
    total /= 16
    return total


def _detail(image: Pixels) -> Pixels:
    fine = blurred(blurred(image))
    fine -= blurred(fine)
    return np.abs(fine, out=fine)
