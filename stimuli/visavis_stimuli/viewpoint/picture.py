"""Four parabolic arcs, black on white, and their mask."""

import math
from typing import TypedDict

import numpy as np

from visavis_stimuli.bayes.canvas import (
    IMAGE_PX,
    Plane,
    coverage,
    draw_profile,
    encode,
    mask_random,
)
from visavis_stimuli.paradigm import Picture
from visavis_stimuli.viewpoint.figures import BULGE_ANGLE_DEG

BACKGROUND = 1.0
BEND = 0.45
CROSSING = 0.33
HALF_LENGTH = 0.55
LINE_WIDTH_PX = 3
MASK_DRAWINGS = 12
MASK_SHIFT = 0.4


class Drawing(TypedDict):
    orientation_deg: float
    """Anticlockwise. At zero, the contours bulge upward."""
    figure: str
    mask_seed: int


def draw_figure(drawing: Drawing, size_px: int) -> Picture:
    sheet = _Sheet(size_px)
    sheet.add_figure(drawing["figure"], drawing["orientation_deg"], 0j)
    return sheet.image


def draw_line_mask(seed: int, size_px: int) -> Picture:
    """Always made of figure A, so that it is alike in every condition."""
    random = mask_random(seed)
    sheet = _Sheet(size_px)
    for _ in range(MASK_DRAWINGS):
        shift = complex(*random.uniform(-MASK_SHIFT, MASK_SHIFT, 2))
        sheet.add_figure("A", random.uniform(0, 360), shift)
    return sheet.image


def draw_cuts(egg: bool) -> Picture:
    """Two cuts through the surface at right angles, side by side."""

    def height(x: Plane) -> Plane:
        hump = 0.12 - 1.5 * (np.abs(x) - 0.5) ** 2
        return np.where(egg | (x < 0), hump, -hump)

    return draw_profile(height, BACKGROUND, gap=0.2)


class _Sheet:
    """Visits only the pixels near each arc. Points and directions are complex numbers, x + iy."""

    def __init__(self, size_px: int) -> None:
        self.image = np.full((size_px, size_px), 255, dtype=np.uint8)
        self._pixel = 2 / size_px
        self._half_width = LINE_WIDTH_PX / IMAGE_PX
        self._near_along, self._near_out = _points_near_arc(self._half_width, self._pixel)

    def add_figure(self, figure: str, orientation_deg: float, shift: complex) -> None:
        half_angle_deg = BULGE_ANGLE_DEG[figure] / 2
        first, second = (
            complex(np.exp(1j * math.radians(90 + orientation_deg + side * half_angle_deg)))
            for side in (1, -1)
        )
        for bulge, other in ((first, second), (second, first)):
            for side in (1, -1):
                self._add_arc(bulge, shift + side * CROSSING * other * 1j)

    def _add_arc(self, bulge: complex, origin: complex) -> None:
        size_px, pixel = len(self.image), self._pixel
        cos, sin = bulge.real, bulge.imag
        x = origin.real + self._near_out * cos - self._near_along * sin
        y = origin.imag + self._near_out * sin + self._near_along * cos
        column = np.floor((1 + x) / pixel).clip(0, size_px - 1)
        row = np.floor((1 - y) / pixel).clip(0, size_px - 1)

        x = column * pixel + (pixel / 2 - 1 - origin.real)
        y = (1 - pixel / 2 - origin.imag) - row * pixel
        along, out = y * cos - x * sin, x * cos + y * sin
        slope = 2 * BEND * along
        stretch = np.sqrt(1 + slope**2)
        distance = (out - _arc(along)) / stretch
        to_end = (HALF_LENGTH - np.abs(along)) * stretch + distance * np.abs(slope)
        ink = coverage(np.minimum(self._half_width - np.abs(distance), to_end), pixel)

        flat, index = self.image.ravel(), row.astype(np.intp) * size_px + column.astype(np.intp)
        # The floor encodes as black, and spares the power function its slow path at zero.
        flat[index] = np.minimum(flat[index], encode(np.maximum(BACKGROUND - ink, 1e-9)))


def _arc(along: Plane) -> Plane:
    return np.asarray(BEND * (CROSSING**2 - along**2))


def _points_near_arc(half_width: float, pixel: float) -> tuple[Plane, Plane]:
    """Along and outward: dense enough that one falls in every pixel that the line touches."""
    reach, spacing = half_width + pixel, 0.7 * pixel
    end = HALF_LENGTH + 2 * pixel
    steepest = math.hypot(1, 2 * BEND * end)
    along = np.arange(-end, end, spacing / steepest, dtype=np.float32)[:, None]
    slope = 2 * BEND * along
    outward = np.arange(-reach, reach + spacing / 2, spacing, dtype=np.float32)
    outward = outward / np.sqrt(1 + slope**2)
    return (along + outward * slope).ravel(), (_arc(along) + outward).ravel()
