"""An image file as a study keeps it: upright, in 8-bit sRGB or grey, with nothing but its pixels.

A JPEG that needs no change keeps its own compressed pixels, a tenth the size of a PNG of them.
Every other image becomes a PNG. Transparency is kept, and drawn on the study's background.
"""

import io
import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from visavis.errors import Refused
from visavis_stimuli.materials import ImageFile, hash_of

MAX_FILE_BYTES = 200_000_000
MAX_PIXELS = 52_000_000
_CLEANED_ALONE_PIXELS = 6_000_000
# Each thread keeps the memory that it once needed, so large images all go to one.
_thread_for_large = ThreadPoolExecutor(1)
# Pillow leaves these to other programs, or only recognises them.
_NOT_READ = {"EPS", "WMF", "BUFR", "GRIB", "HDF5", "MPEG"}
_FIRST_FRAME_IS_THE_IMAGE = ("MPO", "PSD")
_USUAL_GAMMA = 1 / 2.2
_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_LUMINANCE_OF_RGB = (0.2126, 0.7152, 0.0722)
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
_JPEG_END, _JPEG_COMMENT, _JFIF, _ADOBE = 0xD9, 0xFE, 0xE0, 0xEE
_PLAIN_JFIF = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"


@cache
def _formats() -> list[str]:
    Image.init()
    # Pillow's warnings, of odd metadata or many pixels, are of things that are dealt with here.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    return [name for name in Image.ID if name not in _NOT_READ]


@cache
def image_suffixes() -> set[str]:
    """With those of phones' photographs, which are then refused by name and not passed over."""
    known = Image.registered_extensions().items()
    return {suffix for suffix, name in known if name in [*_formats(), "MPO"]} | {".heic", ".heif"}


def opened(content: bytes) -> Image.Image:
    """Reads only the header. A refusal ends a sentence that starts with the file's name."""
    try:
        image = Image.open(io.BytesIO(content), formats=_formats())
        is_moving = getattr(image, "is_animated", False)
    except Image.DecompressionBombError:
        raise Refused(f"has more than {MAX_PIXELS:,} pixels, which is the limit") from None
    except UnidentifiedImageError:
        raise Refused("is damaged, or in no format that can be read, such as PNG or JPEG") from None
    except Exception as error:
        raise Refused(f"is damaged ({error})") from None
    if image.width * image.height > MAX_PIXELS:
        raise Refused(f"has more than {MAX_PIXELS:,} pixels, which is the limit")
    if is_moving and image.format not in _FIRST_FRAME_IS_THE_IMAGE:
        raise Refused("has several frames or pages, and only still images can be shown")
    return image


def clean(content: bytes) -> tuple[bytes, ImageFile]:
    image = opened(content)
    try:
        if image.width * image.height > _CLEANED_ALONE_PIXELS:
            return _thread_for_large.submit(_clean, image, content).result()
        return _clean(image, content)
    except (Refused, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise Refused(f"is damaged ({error})") from None
    finally:
        image.close()


def _clean(image: Image.Image, content: bytes) -> tuple[bytes, ImageFile]:
    image.load()
    is_upright = image.getexif().get(ExifTags.Base.Orientation) not in range(2, 9)
    ImageOps.exif_transpose(image, in_place=True)
    plain = _in_srgb(image)
    if plain is image and is_upright and image.format in ("JPEG", "MPO"):
        cleaned = _without_metadata(content)
    else:
        plain.info = {}
        file = io.BytesIO()
        plain.save(file, "PNG", compress_level=2)
        cleaned = file.getvalue()
    return cleaned, ImageFile(hash_of(cleaned), *plain.size, *_measures(plain))


def _in_srgb(image: Image.Image) -> Image.Image:
    """L, LA, RGB or RGBA; the same object if it is so already."""
    info, alpha = image.info, None
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        image = _from_deep_grey(image)
    is_grey = image.mode in ("1", "L", "LA", "La")
    if image.has_transparency_data:
        image = image.convert("LA" if is_grey else "RGBA")
        alpha = image.getchannel("A")
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("L" if is_grey else "RGB")
    if profile := info.get("icc_profile"):
        if transform := _to_srgb(profile, image.mode):
            image = transform.apply(image).convert("L" if is_grey else "RGB")
    elif "srgb" not in info and abs((info.get("gamma") or _USUAL_GAMMA) - _USUAL_GAMMA) > 0.01:
        levels = np.interp(_LEVELS ** (1 / info["gamma"]), _LINEAR, np.arange(256))
        image = image.point(levels.round().astype(int).tolist() * len(image.mode))
    if image.mode == "CMYK":
        image = image.convert("RGB")
    if alpha and alpha.getextrema()[0] != 255:
        image.putalpha(alpha)
    return image


def _from_deep_grey(image: Image.Image) -> Image.Image:
    """Whole numbers have 16 bits, and fractions run from 0 to 1."""
    if image.mode == "I" and image.format not in ("PNG", "PPM"):
        raise Refused(
            "has signed or 32-bit numbers, whose white is unknown. Save it with 8 or 16 bits"
        )
    values, white = np.asarray(image), 1 if image.mode == "F" else 65535
    if not 0 <= values.min() <= values.max() <= white:
        raise Refused(f"has values outside 0 to {white}. Save it with 8 or 16 bits")
    grey = Image.fromarray(np.round(values * np.float32(255 / white)).astype(np.uint8))
    if isinstance(clear := image.info.get("transparency"), int):
        grey.putalpha(Image.fromarray(np.where(values == clear, 0, 255).astype(np.uint8)))
    return grey


@lru_cache(16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if the profile is sRGB's own, or for another kind of image, which viewers ignore too."""
    try:
        own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if own.profile.xcolor_space.strip() != {"L": "GRAY"}.get(mode, mode):
            return None
        # Without its cache of the last pixel, a transform can serve several threads.
        flags = ImageCms.Flags.NOCACHE | ImageCms.Flags.BLACKPOINTCOMPENSATION
        if mode == "L":  # LittleCMS's shortcut for grey is far off in the darks.
            flags |= ImageCms.Flags.NOOPTIMIZE
        srgb, intent = ImageCms.createProfile("sRGB"), ImageCms.Intent.RELATIVE_COLORIMETRIC
        transform = ImageCms.buildTransform(own, srgb, mode, "RGB", intent, flags)
    except (OSError, ImageCms.PyCMSError):
        raise Refused("has a colour profile that cannot be read") from None
    if mode == "CMYK":
        return transform
    cube = np.indices((18, 18, 18), np.uint8).reshape(3, 1, -1).transpose(1, 2, 0) * 15
    probe = Image.fromarray(cube).convert(mode)
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 1 else None


def _without_metadata(jpeg: bytes) -> bytes:
    """Drops comments, application segments and all after the end. The scans stay as they are."""
    kept, at = [jpeg[:2]], 2
    while found := _JPEG_MARKER.search(jpeg, at):
        start, marker = found.start(), jpeg[found.start() + 1]
        kept.append(jpeg[at:start])
        if marker == _JPEG_END:
            break
        at = start + 2 + int.from_bytes(jpeg[start + 2 : start + 4])
        segment = jpeg[start:at]
        # The first two tell a decoder how the colours are coded.
        if marker == _JFIF and segment[4:9] == b"JFIF\0":
            kept.append(_PLAIN_JFIF)
        elif marker == _ADOBE and segment[4:9] == b"Adobe":
            kept.append(b"\xff\xee\x00\x0e" + segment[4:16].ljust(12, b"\0"))
        elif marker != _JPEG_COMMENT and marker & 0xF0 != 0xE0:
            kept.append(segment)
    else:
        kept.append(jpeg[at:])
    return b"".join([*kept, b"\xff\xd9"])


def _measures(image: Image.Image) -> tuple[float, float, float]:
    """The share that is opaque, and its mean luminance and its contrast."""
    opaque = None
    if image.mode.endswith("A"):
        opaque = image.getchannel("A").point([0] * 128 + [255] * 128)
    counts = np.reshape(image.histogram(opaque), (-1, 256))
    if not (count := counts[0].sum()):
        return 0, 0, 0
    greys = counts[0]
    luminance = greys @ _LINEAR / count
    if image.mode.startswith("RGB"):
        luminance = _LUMINANCE_OF_RGB @ (counts[:3] @ _LINEAR) / count
        greys = np.array(image.convert("L").histogram(opaque))
    mean = greys @ _LINEAR / count
    contrast = np.sqrt(greys @ (_LINEAR - mean) ** 2 / count) / mean if mean else 0
    share = count / (image.width * image.height)
    return round(float(share), 5), round(float(luminance), 5), round(float(contrast), 5)
