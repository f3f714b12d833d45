import io

import numpy as np
import pytest
from PIL import Image, ImageColor

from tests.stimuli.alignments.displays import (
    DISPLAYS,
    NO_PATCHES,
    Display,
    compare,
    eight_bits,
    encoded,
    sixteen_bits,
)
from visavis_stimuli.alignments import detect, detect_all, patch_search
from visavis_stimuli.alignments.arrays import make_array, orientations, positions
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.images import (
    Unreadable,
    detect_image,
    draw_overlay,
    find_elements,
    read_image,
)
from visavis_stimuli.alignments.overlay import BEST_COLOUR, NOT_SIGNIFICANT_COLOUR, OTHER_COLOUR
from visavis_stimuli.alignments.paradigm import PARADIGM
from visavis_stimuli.png import encode_png

RAMP = np.tile(np.arange(256.0), (20, 1))


def own_array(elements=200, frequency=0.077):
    design = AlignmentDesign(elements=elements, frequency=frequency)
    return make_array(design, 8, 9, 0, np.random.default_rng(0))


def painted(png, colour):
    return (np.asarray(Image.open(io.BytesIO(png))) == ImageColor.getrgb(colour)).all(axis=2)


@pytest.mark.parametrize("name", DISPLAYS)
def test_patches_are_found_within_a_pixel_and_a_half_and_five_degrees(name):
    shown = DISPLAYS[name](np.random.default_rng(0))
    xy, theta = find_elements(read_image(io.BytesIO(shown.file)))
    found, spurious = compare(shown, xy, theta)
    assert found >= 0.99 * len(shown.xy)
    assert spurious < 0.01 * len(shown.xy)


@pytest.mark.parametrize("name", sorted(NO_PATCHES.keys() - {"blank", "one pixel"}))
def test_a_picture_of_something_else_gets_no_verdict(name):
    for seed in range(3):
        file = encoded(eight_bits(NO_PATCHES[name](np.random.default_rng(seed))))
        with pytest.raises(Unreadable):
            detect_image(io.BytesIO(file))


@pytest.mark.parametrize("name", ["blank", "one pixel"])
def test_a_blank_picture_has_no_elements(name):
    result = detect_image(io.BytesIO(encoded(eight_bits(NO_PATCHES[name](None)))))
    assert (result.xy.shape, result.detections, result.best.log10_nfa) == ((0, 2), [], None)


@pytest.mark.parametrize("size_px", [372, 496, 1240])
@pytest.mark.parametrize(("elements", "frequency"), [(100, 0.12), (200, 0.077), (600, 0.12)])
def test_an_image_gives_the_same_chain_as_its_table(elements, frequency, size_px, tmp_path):
    geometry = own_array(elements, frequency)
    xy, theta = (positions(geometry) + 0.5) * size_px / 496 - 0.5, orientations(geometry)
    (tmp_path / "array.png").write_bytes(encode_png(PARADIGM.draw(geometry, size_px)))
    result, expected = detect_image(tmp_path / "array.png"), detect(xy, theta)
    assert compare(Display(b"", xy, theta), result.xy, result.theta) == (elements, 0)
    assert result.best.log10_nfa == pytest.approx(expected.log10_nfa, abs=0.15)
    assert result.xy[result.best.chain] == pytest.approx(xy[expected.chain], abs=0.3)


@pytest.mark.parametrize(
    "file",
    [
        encoded(eight_bits(RAMP).convert("RGBA")),
        encoded(eight_bits(RAMP).convert("CMYK"), "TIFF"),
        encoded(sixteen_bits(RAMP)),
        encoded(Image.fromarray((257 * RAMP).astype(">u2")), "TIFF"),
        encoded(Image.fromarray(np.float32(RAMP / 255)), "TIFF"),
        encoded(eight_bits(RAMP), "GIF"),
        encoded(eight_bits(RAMP), "BMP"),
        encoded(sixteen_bits(RAMP), "PPM"),
        encoded(Image.merge("LAB", [eight_bits(RAMP)] * 3), "TIFF"),
    ],
    ids=["RGBA", "CMYK", "16 bits", "big-endian", "float", "GIF", "BMP", "PGM", "Lab"],
)
def test_every_depth_is_read_as_0_to_255(file):
    assert read_image(io.BytesIO(file)) == pytest.approx(RAMP, abs=0.01)


def test_a_photograph_is_turned_as_its_camera_says():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert read_image(io.BytesIO(encoded(eight_bits(RAMP), "JPEG", exif=exif))).shape == (256, 20)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (b"", "other still image"),
        (b"x,y,theta_deg\n", "other still image"),
        (encoded(eight_bits(RAMP), "EPS"), "other still image"),
        (
            encoded(eight_bits(RAMP), "GIF", save_all=True, append_images=[eight_bits(255 - RAMP)]),
            "animated",
        ),
        (encoded(eight_bits(RAMP))[:-30], "cannot be read"),
        (encoded(Image.fromarray(np.float32([[0, np.nan]])), "TIFF"), "not numbers"),
        # Only the header is there, so decoding first would give another message.
        (encoded(Image.new("1", (5000, 4000)))[:100], "5000 × 4000; the limit is 16,777,216"),
    ],
    ids=["empty", "text", "PostScript", "film", "truncated", "NaN", "too large"],
)
def test_unusable_files_are_explained(file, message):
    with pytest.raises(ValueError, match=message):
        read_image(io.BytesIO(file))


def test_too_many_patches_are_refused(monkeypatch):
    monkeypatch.setattr(patch_search, "MAX_PATCHES", 100)
    with pytest.raises(ValueError, match="more than 100"):
        find_elements(PARADIGM.draw(own_array(), 496))


def test_the_overlay_marks_the_best_chain_where_it_lies():
    geometry = own_array()
    result = detect_image(io.BytesIO(encode_png(PARADIGM.draw(geometry, 496))))
    marked = painted(result.overlay_png(), BEST_COLOUR)
    centre = np.argwhere(marked).mean(axis=0)[::-1] * 496 / len(marked)
    assert centre == pytest.approx(result.xy[result.best.chain].mean(axis=0), abs=3)


def test_a_table_is_drawn_at_any_scale_with_chains_coloured_by_rank():
    xy = np.array(list(np.ndindex(8, 8))) * 1e-4 - 7
    for theta, colours in [(0, {BEST_COLOUR, OTHER_COLOUR}), (np.pi / 4, {NOT_SIGNIFICANT_COLOUR})]:
        angles = np.full(64, theta)
        png = draw_overlay(None, xy, angles, detect_all(xy, angles, 4))
        known = (BEST_COLOUR, OTHER_COLOUR, NOT_SIGNIFICANT_COLOUR)
        assert {colour for colour in known if painted(png, colour).any()} == colours


@pytest.mark.parametrize("grey", [None, RAMP])
def test_an_overlay_of_nothing_is_still_a_picture(grey):
    assert not painted(draw_overlay(grey, [], [], []), BEST_COLOUR).any()
