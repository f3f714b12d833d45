"""Draws Gabor arrays (Eq. 1) for any number of device pixels."""

import math

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.alignments.displays import Display
from visavis_stimuli.array_types import Floats

# Beyond this a patch adds less than a fifth of a grey level.
REACH_SIGMAS = 3.6


def draw_patches(
    xy: Floats, theta: Floats, frequency: float, contrast: float, display: Display, size_px: int
) -> NDArray[np.uint8]:
    """Device pixel i shows the native coordinate (i + 0.5) · native size / size_px − 0.5."""
    zoom = size_px / display.image_px
    centres = (xy + 0.5) * zoom - 0.5
    sigma = display.sigma_px(frequency) * zoom
    reach = math.ceil(REACH_SIGMAS * sigma)
    side = 2 * reach
    corners = np.floor(centres).astype(np.intp) - reach + 1

    # cos(a + b) = cos a cos b − sin a sin b: a patch is two columns times two rows.
    offsets = ((corners - centres).T[:, :, None] + np.arange(side)).astype(np.float32)
    wave = 2 * math.pi * frequency / zoom * np.array([np.sin(theta), np.cos(theta)])
    phase = wave.astype(np.float32)[:, :, None] * offsets
    envelope = np.exp(offsets**2 / (-2 * sigma**2))
    cos, sin = envelope * np.cos(phase), envelope * np.sin(phase)
    peak = 127.5 * contrast
    patches = np.stack([cos[1], sin[1]], axis=2) @ (peak * np.stack([cos[0], sin[0]], axis=1))

    # Starting from 128 rather than 127.5 lets the final truncation do the rounding.
    canvas = np.full((size_px + 2 * reach, size_px + 2 * reach), 128, np.float32)
    for patch, (left, top) in zip(patches, (corners + reach).tolist(), strict=True):
        window = canvas[top : top + side, left : left + side]
        window += patch
    return canvas.clip(0, 255, out=canvas)[reach:-reach, reach:-reach].astype(np.uint8)
