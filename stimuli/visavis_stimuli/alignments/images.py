"""Images in, contours out: the detector on someone else's display."""

from dataclasses import dataclass
from os import PathLike
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from visavis_stimuli.alignments.detector import Detection, detect_all
from visavis_stimuli.alignments.graph import check_neighbours
from visavis_stimuli.alignments.nfa import Floats
from visavis_stimuli.alignments.overlay import draw_overlay
from visavis_stimuli.alignments.patch_fit import Pixels
from visavis_stimuli.alignments.patch_search import find_elements

__all__ = [
    "MAX_PIXELS",
    "ImageResult",
    "detect_image",
    "draw_overlay",
    "find_elements",
    "read_image",
]

MAX_PIXELS = 16_777_216
FORMATS = ("PNG", "JPEG", "TIFF")
Source = str | PathLike[str] | IO[bytes]


@dataclass(frozen=True)
class ImageResult:
    grey: Pixels
    xy: Floats
    theta: Floats
    detections: list[Detection]
    """As from `detect_all`; empty when the image holds no patches or no chain of them."""

    @property
    def best(self) -> Detection:
        return self.detections[0] if self.detections else Detection(None, [], None)

    def overlay_png(self) -> bytes:
        return draw_overlay(self.grey, self.xy, self.theta, self.detections)


def detect_image(source: Source, neighbours: int = 6) -> ImageResult:
    """The patches in an image file, and their chains."""
    check_neighbours(neighbours)
    grey = read_image(source)
    xy, theta = find_elements(grey)
    return ImageResult(grey, xy, theta, detect_all(xy, theta, neighbours) if len(xy) >= 3 else [])


def read_image(source: Source) -> Pixels:
    """Grey levels from 0 to 255, from a path or a binary file. Raises ValueError if unusable."""
    limit = f"the limit is {MAX_PIXELS:,} pixels (4096 × 4096)"
    try:
        with Image.open(source, formats=FORMATS) as image:
            width, height = image.size
            grey = _grey_levels(image) if width * height <= MAX_PIXELS else None
    except UnidentifiedImageError as error:
        raise ValueError("This is not a PNG, JPEG or TIFF image.") from error
    except Image.DecompressionBombError as error:
        raise ValueError(f"The image is too large; {limit}.") from error
    except (OSError, SyntaxError, ValueError) as error:  # Pillow raises each on damaged files.
        raise ValueError(f"The image cannot be read: {error}") from error
    if grey is None:
        raise ValueError(f"The image is {width} × {height}; {limit}.")
    return grey


def _grey_levels(image: Image.Image) -> Pixels:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16"):
        return np.asarray(image, np.float32) / np.float32(257)
    if image.mode in ("I", "F"):
        # These have no agreed white, so their own range is used.
        levels = np.asarray(image, np.float32)
        if not np.isfinite(levels).all():
            raise ValueError("some of its pixels are not numbers")
        stretched: Pixels = (levels - levels.min()) * (255 / (np.ptp(levels) or 1))
        return stretched
    if not image.has_transparency_data:
        return np.asarray(image.convert("L"), np.float32)
    # Transparent parts take the mean of what shows, so that they add no edges.
    grey, alpha = np.asarray(image.convert("RGBA").convert("LA"), np.float32).transpose(2, 0, 1)
    ground = (grey * alpha).sum() / max(alpha.sum(), 1)
    blended: Pixels = ground + (grey - ground) * alpha / 255
    return blended
