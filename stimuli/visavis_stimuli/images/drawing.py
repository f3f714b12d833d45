"""An image in the middle of the study's frame, and the noise that masks it."""

import io
import math
from typing import TypedDict

import numpy as np
from PIL import Image

from visavis_stimuli.paradigm import Picture

_NOISE_SD = 0.2
"""Of the range of grey levels."""
_LONGEST_NOISE_PX = 1024


class Placed(TypedDict):
    """An image, and the box of the frame's pixels that it fills."""

    file: str
    left: int
    top: int
    width: int
    height: int


def height_at(frame_px: tuple[int, int], size_px: int) -> int:
    """Halves round up, as they do in the runner."""
    return max(1, math.floor(size_px * frame_px[1] / frame_px[0] + 0.5))


def framed(
    content: bytes, placed: Placed, frame_px: tuple[int, int], size_px: int, grey: int
) -> Picture:
    """It is resampled once, from the stored file, and not at all if it has the size already."""
    image: Image.Image = Image.open(io.BytesIO(content))
    # Only a thumbnail is so small, and a JPEG has a quick way to it.
    if size_px < frame_px[0] // 2:
        image.draft(None, (2 * size_px, 2 * height_at(frame_px, size_px)))
    mode = "L" if image.mode in ("L", "LA") else "RGB"
    background = (grey,) * len(mode)
    if image.mode != mode:
        flat = Image.new(mode, image.size, background)
        flat.paste(image.convert(mode), mask=image.getchannel("A"))
        image = flat
    frame = Image.new(mode, (size_px, height_at(frame_px, size_px)), background)
    across, down = frame.width / frame_px[0], frame.height / frame_px[1]
    size = max(1, round(placed["width"] * across)), max(1, round(placed["height"] * down))
    corner = (frame.width - size[0]) // 2, (frame.height - size[1]) // 2
    frame.paste(image.resize(size, Image.Resampling.LANCZOS), corner)
    return np.array(frame)


def pink_noise(seed: int, frame_px: tuple[int, int], size_px: int) -> Picture:
    """Grey, with an amplitude that falls as 1/f. It is the same pattern at any size."""
    shrink = max(1, max(frame_px) / _LONGEST_NOISE_PX)
    width, height = (max(2, round(side / shrink)) for side in frame_px)
    white = np.random.default_rng(seed).standard_normal((height, width))
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width))
    frequency[0, 0] = np.inf
    noise = np.fft.irfft2(np.fft.rfft2(white) / frequency, white.shape)
    levels = np.clip(0.5 + _NOISE_SD * noise / noise.std(), 0, 1)
    image = Image.fromarray(np.round(255 * levels).astype(np.uint8))
    return np.array(image.resize((size_px, height_at(frame_px, size_px)), Image.Resampling.LANCZOS))
