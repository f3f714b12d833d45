"""Grey levels from a still image in any format that Pillow reads."""

from os import PathLike
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

MAX_PIXELS = 16_777_216
# Pillow only identifies most of these. PostScript is a program, which Ghostscript would run.
NOT_STILL_IMAGES = {"BUFR", "EPS", "FLI", "GRIB", "HDF5", "MPEG", "WMF"}
# The further frames of other formats are pages, layers or previews.
MAY_BE_FILMS = {"AVIF", "GIF", "PNG", "WEBP"}
# Each of Pillow's decoders fails in its own way on a damaged file.
_DAMAGE = (OSError, EOFError, SyntaxError, ValueError, LookupError, RuntimeError, TypeError)
_NOT_AN_IMAGE = "This is not a PNG, JPEG, TIFF or other still image made of pixels."

Source = str | PathLike[str] | IO[bytes]


def image_suffixes() -> set[str]:
    formats = Image.registered_extensions()
    return {
        suffix for suffix, name in formats.items() if name in Image.OPEN.keys() - NOT_STILL_IMAGES
    }


def read_image(source: Source) -> NDArray[np.float32]:
    """Grey levels from 0 to 255, from a path or a binary file. Raises ValueError if unusable."""
    limit = f"the limit is {MAX_PIXELS:,} pixels (4096 × 4096)"
    try:
        with Image.open(source) as image:
            if image.format in NOT_STILL_IMAGES:
                problem = _NOT_AN_IMAGE
            elif image.width * image.height > MAX_PIXELS:
                problem = f"The image is {image.width} × {image.height}; {limit}."
            elif image.format in MAY_BE_FILMS and getattr(image, "is_animated", False):
                problem = "The image is animated. Save the frame that you want by itself."
            else:
                return _grey_levels(image)
    except UnidentifiedImageError:
        problem = _NOT_AN_IMAGE
    except Image.DecompressionBombError:
        problem = f"The image is too large; {limit}."
    except _DAMAGE as error:
        problem = f"The image cannot be read: {error}"
    raise ValueError(problem)


def _grey_levels(image: Image.Image) -> NDArray[np.float32]:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16"):
        return np.asarray(image, np.float32) / np.float32(257)
    if image.mode in ("I", "F"):
        # These have no agreed white, so their own range is used.
        levels = np.asarray(image, np.float32)
        if not np.isfinite(levels).all():
            raise ValueError("some of its pixels are not numbers")
        stretched: NDArray[np.float32] = (levels - levels.min()) * (255 / (np.ptp(levels) or 1))
        return stretched
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L"), np.float32)
    if not image.has_transparency_data:
        return np.asarray(image.convert("L"), np.float32)
    # Transparent parts take the mean of what shows, so that they add no edges.
    grey, alpha = np.asarray(image.convert("RGBA").convert("LA"), np.float32).transpose(2, 0, 1)
    ground = (grey * alpha).sum() / max(alpha.sum(), 1)
    blended: NDArray[np.float32] = ground + (grey - ground) * alpha / 255
    return blended
