"""Embossed strips, with or without waves and painted lines, and their mask."""

import math
from collections.abc import Callable
from typing import TypedDict

import numpy as np

from visavis_stimuli.bayes.canvas import (
    IMAGE_PX,
    Plane,
    coverage,
    draw_profile,
    mask_random,
    paint,
    pixel_centres,
)
from visavis_stimuli.paradigm import Picture

BACKGROUND = 0.5
FADE_RADIUS = 0.9
STRIP_PERIOD = 0.44
BEVEL_INNER = 0.055
BEVEL_OUTER = 0.085
BEVEL_WIDTH = BEVEL_OUTER - BEVEL_INNER
WAVE_AMPLITUDE = 0.05
WAVELENGTH = 0.6
LINE_PERIOD = 0.15
LINE_HALF_WIDTH = 0.007
LINE_STEP = 0.045
MASK_CONTRAST = 0.8
MASK_BLUR_PX = 5


class Strips(TypedDict):
    orientation_deg: float
    """Anticlockwise. At zero, each narrow strip is bright above and dark below."""
    shading_contrast: float
    offset: float
    mask_seed: int


class WavyStrips(Strips):
    phase_rad: float


class LinedStrips(Strips):
    handedness: int
    """With +1 at an orientation of 90°, the lines step upward on the narrow strips."""
    contour_contrast: float


def draw_wavy(strips: WavyStrips, size_px: int) -> Picture:
    wavenumber = math.tau / WAVELENGTH

    def luminance(x: Plane, y: Plane) -> Plane:
        along, across = _figure_axes(strips, x, y)
        phase = wavenumber * along + strips["phase_rad"]
        across = _wrap(across - WAVE_AMPLITUDE * np.sin(phase), STRIP_PERIOD)
        slope = WAVE_AMPLITUDE * wavenumber * np.cos(phase)
        bevel = _bevel(across, 2 / size_px * np.sqrt(1 + slope**2))
        return _shade(strips, across, bevel)

    return _in_aperture(size_px, luminance)


def draw_lined(strips: LinedStrips, size_px: int) -> Picture:
    pixel = 2 / size_px
    slanted = math.hypot(1, LINE_STEP / BEVEL_WIDTH)

    def luminance(x: Plane, y: Plane) -> Plane:
        along, across = _figure_axes(strips, x, y)
        across = _wrap(across, STRIP_PERIOD)
        bevel = _bevel(across, pixel)
        from_line = _wrap(along - LINE_STEP * strips["handedness"] * _height(across), LINE_PERIOD)
        line = coverage(LINE_HALF_WIDTH - np.abs(from_line), pixel + pixel * (slanted - 1) * bevel)
        return _shade(strips, across, bevel) * (1 - strips["contour_contrast"] * line)

    return _in_aperture(size_px, luminance)


def draw_noise_mask(seed: int, size_px: int) -> Picture:
    """Blurred white noise, thresholded. The noise lies on a fixed grid, whatever the size."""
    blur = MASK_BLUR_PX * 2 / IMAGE_PX
    # Noise no coarser than its blur is, once blurred, as good as noise in every pixel.
    grid = np.arange(-1 - 4 * blur, 1 + 4 * blur, blur, dtype=np.float32)
    noise = mask_random(seed).standard_normal((len(grid), len(grid))).astype(np.float32)

    def weights(positions: Plane) -> Plane:
        # The cap keeps clear of subnormal numbers, which are slow to multiply.
        return np.asarray(np.exp(-np.minimum(((positions - grid) / blur) ** 2 / 2, 20)))

    blurred_rows = noise @ weights(pixel_centres(size_px)[:, None]).T
    typical_step = math.sqrt(math.pi) / blur * 2 / size_px

    def luminance(x: Plane, y: Plane) -> Plane:
        light = coverage(weights(y) @ blurred_rows, typical_step)
        return BACKGROUND * (1 - MASK_CONTRAST) + 2 * BACKGROUND * MASK_CONTRAST * light

    return _in_aperture(size_px, luminance)


def draw_relief(narrow_raised: bool) -> Picture:
    sign = 1 if narrow_raised else -1
    return draw_profile(lambda x: sign * 0.1 * (_height(_wrap(x, STRIP_PERIOD)) - 0.5), BACKGROUND)


def _figure_axes(strips: Strips, x: Plane, y: Plane) -> tuple[Plane, Plane]:
    """Positions along the strips and across them."""
    angle = math.radians(strips["orientation_deg"])
    cos, sin = math.cos(angle), math.sin(angle)
    return x * cos + y * sin, (y * cos + strips["offset"]) - x * sin


def _wrap(position: Plane, period: float) -> Plane:
    return np.asarray(position - period * np.rint(position / period))


def _height(across: Plane) -> Plane:
    """1 on a narrow strip and 0 on a wide one."""
    return ((BEVEL_OUTER - np.abs(across)) / BEVEL_WIDTH).clip(0, 1)


def _bevel(across: Plane, pixel: Plane | float) -> Plane:
    from_middle = np.abs(np.abs(across) - (BEVEL_INNER + BEVEL_OUTER) / 2)
    return coverage(BEVEL_WIDTH / 2 - from_middle, pixel)


def _shade(strips: Strips, across: Plane, bevel: Plane) -> Plane:
    return BACKGROUND + BACKGROUND * strips["shading_contrast"] * np.copysign(bevel, across)


def _in_aperture(size_px: int, luminance: Callable[[Plane, Plane], Plane]) -> Picture:
    def faded(x: Plane, y: Plane) -> Plane:
        radius = np.sqrt(x**2 + y**2).clip(FADE_RADIUS, 1)
        window = 0.5 + 0.5 * np.cos((radius - FADE_RADIUS) * (math.pi / (1 - FADE_RADIUS)))
        return np.asarray(BACKGROUND + window * (luminance(x, y) - BACKGROUND))

    return paint(size_px, faded)
