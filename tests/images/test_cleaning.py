"""What a file shows is kept, and nothing else."""

import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from tests.support.materials import encoded, noise
from visavis.errors import Refused
from visavis.imports.cleaning import clean
from visavis_stimuli.images.drawing import framed, pink_noise

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
GREYS = np.arange(256, dtype=np.uint8).reshape(16, 16)


def decoded(content):
    return np.asarray(Image.open(io.BytesIO(content)))


def cleaned(content):
    return decoded(clean(content)[0])


def exif(orientation=1):
    tags = Image.Exif()
    tags.update({0x0112: orientation, 0x013B: "secret"})
    return tags


def in_srgb(linear):
    return 255 * np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize(
    "kind", ["PNG", "BMP", "TIFF", "WEBP", "PPM", "TGA", "GIF", "AVIF", "JPEG"]
)
def test_no_format_loses_anything_more(kind):
    content = encoded(noise(0), kind)
    shown = np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))
    assert np.array_equal(cleaned(content), shown)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"keep_rgb": True}])
def test_a_plain_jpeg_keeps_its_scans_and_loses_its_metadata(options):
    bare = encoded(noise(0, (200, 150)), "JPEG", restart_marker_rows=1, **options)
    extras = {"exif": exif(), "comment": "secret", "xmp": b"secret", "icc_profile": SRGB}
    full = encoded(noise(0, (200, 150)), "JPEG", restart_marker_rows=1, **options, **extras)
    assert clean(full + b"secret")[0] == clean(bare)[0] == bare


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_a_photograph_is_turned_upright(kind):
    content = encoded(noise(0), kind, exif=exif(6), icc_profile=SRGB)
    stored, image = clean(content)
    assert np.array_equal(decoded(stored), np.rot90(decoded(encoded(noise(0), kind)), -1))
    assert (image.width, image.height) == (16, 24)
    assert b"secret" not in stored
    assert stored[37:41] == b"IDAT"


def test_a_profile_is_converted_to_srgb():
    red, blue = (SRGB.index(tag, 128) for tag in (b"rXYZ", b"bXYZ"))
    swapped = bytearray(SRGB)
    swapped[red : red + 4], swapped[blue : blue + 4] = b"bXYZ", b"rXYZ"
    image = np.dstack([noise(0), np.full((16, 24), 200, np.uint8)])
    converted = cleaned(encoded(image, icc_profile=bytes(swapped)))
    assert np.abs(converted.astype(int) - image[..., [2, 1, 0, 3]]).max() <= 1


def test_linear_greys_are_converted_to_srgb():
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    curve = b"curv" + struct.pack(">III", 0, 1, 256 << 16)
    tags = struct.pack(">I4sII", 1, b"kTRC", 144, len(curve))
    header = struct.pack(">I", 160) + SRGB[4:8] + b"\x02\x10\0\0mntrGRAY" + SRGB[20:128]
    for options in ({"pnginfo": chunks}, {"icc_profile": header + tags + curve}):
        assert np.abs(cleaned(encoded(GREYS, **options)) - in_srgb(GREYS / 255)).max() <= 1


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (GREYS * np.uint16(257), "PNG"),
        (GREYS * np.uint16(257), "TIFF"),
        (GREYS * np.uint16(257), "PPM"),
        (GREYS / np.float32(255), "TIFF"),
    ],
)
def test_deep_greys_are_scaled_and_not_clipped(values, kind):
    assert np.array_equal(cleaned(encoded(values, kind)), GREYS)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "L", "RGB"])
def test_transparency_shows_the_background(mode):
    image = Image.fromarray(np.array([[[9, 9, 9, 0], [250, 250, 250, 255]]], np.uint8))
    key = {"L": {"transparency": 9}, "RGB": {"transparency": (9, 9, 9)}}.get(mode, {})
    content, measured = clean(encoded(image.convert(mode), **key))
    shown = framed(content, {"width": 2, "height": 1}, (4, 1), 4, grey=77)
    assert np.atleast_3d(shown)[0, :, 0].tolist() == [77, 77, 250, 77]
    assert (measured.opaque_share, measured.contrast) == (0.5, 0)


def test_cmyk_becomes_rgb():
    cyan = cleaned(encoded(Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG"))
    assert cyan[0, 0].tolist() == [0, 255, 255]


def test_luminance_and_contrast_are_in_linear_light():
    _, stripes = clean(encoded(np.tile(np.array([0, 255], np.uint8), (4, 4))))
    _, green = clean(encoded(Image.new("RGB", (4, 4), (0, 255, 0))))
    assert (stripes.luminance, stripes.contrast, green.luminance) == (0.5, 1, 0.7152)


def test_what_cannot_be_shown_is_refused():
    frames = [Image.fromarray(noise(seed)) for seed in range(2)]
    for content, cause in {
        encoded(noise(0))[:-200]: "damaged",
        encoded(noise(0, (99, 99)), "JPEG")[:-500]: "damaged",
        b"": "damaged",
        encoded(noise(0), "EPS"): "no format",
        encoded(frames[0], "GIF", save_all=True, append_images=frames[1:]): "several frames",
        encoded(Image.new("1", (8000, 8000))): "52,000,000 pixels",
        encoded(GREYS.astype(np.int32), "TIFF"): "white is unknown",
        encoded(GREYS.astype(np.float32), "TIFF"): "outside 0 to 1",
    }.items():
        with pytest.raises(Refused, match=cause):
            clean(content)


def test_the_masks_amplitude_falls_as_one_over_frequency():
    amplitude = np.abs(np.fft.fft2(pink_noise(0, (256, 256), 256)))
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(256)] * 2))
    slope, _ = np.polyfit(np.log(frequency[frequency > 0]), np.log(amplitude[frequency > 0]), 1)
    assert slope == pytest.approx(-1, abs=0.05)
