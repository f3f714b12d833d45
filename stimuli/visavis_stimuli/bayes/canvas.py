"""Pictures that span −1 to 1, with x right and y up.

Edges are smoothed by the share of each pixel that they cover, worked out from its distance to the
edge. That gives what supersampling gives, from one sample a pixel.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.paradigm import Picture

Plane = NDArray[np.floating[Any]]
"""Single precision, for speed. NumPy's type hints do not follow that through arithmetic."""

IMAGE_PX = 512
GAMMA = 2.2
BAND_PIXELS = 16384


def encode(luminance: Plane) -> Picture:
    return (luminance ** (1 / GAMMA) * 255 + 0.5).astype(np.uint8)


def grey_level(luminance: float) -> int:
    return int(encode(np.array([luminance], dtype=np.float32))[0])


def pixel_centres(size_px: int) -> Plane:
    return ((np.arange(size_px) + 0.5) * 2 / size_px - 1).astype(np.float32)


def coverage(depth: Plane, pixel: Plane | float) -> Plane:
    """The share of a pixel that a shape covers, if its centre lies this deep inside."""
    return (depth / pixel + 0.5).clip(0, 1)


def paint(size_px: int, luminance: Callable[[Plane, Plane], Plane]) -> Picture:
    """Calls `luminance` with a row of x and a column of y, in bands small enough for the cache."""
    image = np.empty((size_px, size_px), dtype=np.uint8)
    x = pixel_centres(size_px)
    rows = max(1, BAND_PIXELS // size_px)
    for top in range(0, size_px, rows):
        image[top : top + rows] = encode(luminance(x, -x[top : top + rows, None]))
    return image


def mask_random(seed: int) -> np.random.RandomState:
    """NumPy keeps this generator's stream fixed, so a stored seed always gives the same mask."""
    return np.random.RandomState(seed)


def draw_profile(height: Callable[[Plane], Plane], background: float, gap: float = 0) -> Picture:
    """A cut through a solid, as a flat silhouette with no shading or perspective to learn from.

    A gap parts it into two pieces, side by side.
    """
    pixel = 2 / IMAGE_PX

    def luminance(x: Plane, y: Plane) -> Plane:
        top = height(x)
        solid = coverage(top - y, pixel * np.hypot(1, np.gradient(top, pixel)))
        solid = solid * ((y > -0.4) & (np.abs(x) < 0.9) & (np.abs(x) >= gap / 2))
        return background * (1 - 0.9 * solid)

    return paint(IMAGE_PX, luminance)
