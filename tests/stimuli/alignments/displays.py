"""Seeded displays unlike the paradigm's own, and pictures with no patches, made independently."""

import io
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import cKDTree


@dataclass(frozen=True)
class Display:
    file: bytes
    xy: np.ndarray
    theta: np.ndarray


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def eight_bits(levels):
    return Image.fromarray(np.rint(levels).clip(0, 255).astype(np.uint8))


def patches(
    rng,
    size=(400, 400),
    period=10,
    sigma=4,
    phase=0,
    gap=5,
    border=3,
    count=150,
    contrast=(1, 1),
    aspect=1,
):
    """Grey levels, centres and orientations. `gap` and `border` are in sigmas."""
    xy = np.empty((0, 2))
    for dart in rng.uniform(border * sigma, np.subtract(size, 1 + border * sigma), (8 * count, 2)):
        if len(xy) < count and (np.hypot(*(xy - dart).T) >= gap * sigma).all():
            xy = np.vstack([xy, dart])
    theta = rng.uniform(0, np.pi, len(xy))
    levels = np.full(size[::-1], 127.5)
    for (x, y), angle in zip(xy, theta, strict=True):
        window = tuple(slice(max(int(c - 4 * sigma), 0), int(c + 4 * sigma) + 2) for c in (y, x))
        dy, dx = np.arange(size[1])[window[0], None] - y, np.arange(size[0])[window[1]] - x
        shift = rng.uniform(0, 2 * np.pi) if phase is None else phase
        along, across = (
            dx * np.cos(angle) + dy * np.sin(angle),
            dy * np.cos(angle) - dx * np.sin(angle),
        )
        stripes = np.cos(2 * np.pi / period * across + shift)
        envelope = np.exp(-(along**2 / aspect + across**2 * aspect) / (2 * sigma**2))
        levels[window] += 127.5 * rng.uniform(*contrast) * envelope * stripes
    return levels, xy, theta


def display(save=lambda levels: encoded(eight_bits(levels)), noise=0, **options):
    def make(rng):
        levels, xy, theta = patches(rng, **options)
        return Display(save(levels + rng.normal(0, noise, levels.shape)), xy, theta)

    return make


def figure(zoom, **options):
    """As cut from a paper: noisy, rescaled, framed, captioned, on white, and saved as JPEG."""

    def make(rng):
        shown = display(noise=5, **options)(rng)
        panel = Image.open(io.BytesIO(shown.file))
        side = round(panel.width * zoom)
        page = Image.new("L", (side + 230, side + 190), 255)
        page.paste(panel.resize((side, side), Image.Resampling.BICUBIC), (90, 50))
        pen = ImageDraw.Draw(page)
        pen.rectangle((89, 49, 90 + side, 50 + side), outline=0)
        pen.text((60, side + 80), "Fig. 8. A contour among distractors.", 0, font_size=18)
        xy = (shown.xy + 0.5) * side / panel.width - 0.5 + (90, 50)
        return replace(shown, file=encoded(page, "JPEG", quality=85), xy=xy)

    return make


def cropped(rng):
    """Patches whose centres are beyond the border show in part, and are no elements."""
    levels, xy, theta = patches(rng, phase=None, count=230)
    inside = ((xy > 49.5) & (xy < 349.5)).all(axis=1)
    return Display(encoded(eight_bits(levels[50:350, 50:350])), xy[inside] - 50, theta[inside])


def parallel_grid(rng):
    dy, dx = np.mgrid[-8:9, -8:9]
    tile = 127.5 * (1 + np.exp(-(dx**2 + dy**2) / 24) * np.cos(dy * 0.7 + rng.uniform(0, 6)))
    xy = 8 + 17 * np.array(list(np.ndindex(12, 12)))
    return Display(encoded(eight_bits(np.tile(tile, (12, 12)))), xy, np.zeros(len(xy)))


def tinted(levels):
    return eight_bits(levels[:, :, None] * [1.0, 0.8, 0.4])


def with_alpha(levels):
    """Black and white through an alpha channel, over an unseen ground."""
    alpha = np.abs(levels - 127.5) * 2
    return eight_bits(np.dstack([255 * (levels > 127.5)] * 3 + [alpha]))


def sixteen_bits(levels, gain=257):
    return Image.fromarray((levels.clip(0, 255) * gain).astype(np.uint16))


PAPER = {"period": 13, "sigma": 3.25, "gap": 6.9}
DISPLAYS = {
    "bright": display(**PAPER),
    "dark": display(phase=np.pi),
    "odd": display(phase=np.pi / 2),
    "odd, few stripes": display(phase=np.pi / 2, **PAPER),
    "mixed phases": display(phase=None),
    "tiny": display(size=(200, 160), period=4, sigma=1.5),
    "small, few stripes": display(period=8.3, sigma=2.08, gap=6.3, count=400),
    "large": display(size=(1200, 900), period=48, sigma=18, count=60),
    "many stripes": display(size=(600, 600), period=8, sigma=8, count=80, phase=None),
    "sparse": display(count=5),
    "touching": display(gap=3, count=400, phase=None),
    "touching, few stripes": display(period=13, sigma=3.25, gap=3.5, count=400),
    "cut by the border": display(size=(240, 240), border=0, phase=None),
    "faint": display(contrast=(0.08, 0.08)),
    "mixed contrasts": display(contrast=(0.4, 1)),
    "uneven ground": display(
        lambda levels: encoded(eight_bits(0.7 * levels + np.linspace(10, 65, 400)))
    ),
    "noisy": display(noise=20),
    "noisy, few stripes": display(noise=12, **PAPER),
    "noisy and sparse": display(noise=15, count=12),
    "gamma": display(
        lambda levels: encoded(eight_bits(255 * (levels.clip(0) / 255) ** 2.2)), **PAPER
    ),
    "saturated": display(contrast=(2.5, 2.5)),
    "elongated": display(aspect=1.6, gap=7),
    "JPEG": display(lambda levels: encoded(eight_bits(levels), "JPEG", quality=50)),
    "colour": display(lambda levels: encoded(tinted(levels), "TIFF")),
    "palette": display(lambda levels: encoded(tinted(levels).quantize(64))),
    "alpha": display(lambda levels: encoded(with_alpha(levels))),
    "16-bit PNG": display(lambda levels: encoded(sixteen_bits(levels))),
    "12 bits in a 16-bit TIFF": display(lambda levels: encoded(sixteen_bits(levels, 16), "TIFF")),
    "figure, shrunk": figure(0.63),
    "figure, enlarged": figure(1.7, **PAPER),
    "cropped from a larger display": cropped,
    "parallel, on a grid": parallel_grid,
    "figure, cut patches": figure(1.1, border=0),
}


def stretched(field):
    return 255 * (field - field.min()) / np.ptp(field)


def pink_noise(rng):
    frequency = np.hypot(np.fft.fftfreq(300)[:, None], np.fft.rfftfreq(300)) + 1 / 300
    return stretched(np.fft.irfft2(np.fft.rfft2(rng.normal(size=(300, 300))) / frequency))


def drawing(rng, paint, count):
    page = Image.new("L", (600, 600), 128)
    for _ in range(count):
        paint(ImageDraw.Draw(page), *rng.uniform(0, 600, 2), *rng.uniform(10, 200, 2), rng)
    return np.asarray(page.reduce(2), float)


def leaf(pen, x, y, width, height, rng):
    pen.ellipse(
        (x - width / 2, y - height / 2, x + width / 2, y + height / 2), rng.integers(256).item()
    )


def stroke(pen, x, y, width, height, rng):
    pen.line((x, y, x + 3 * width - 300, y + 3 * height - 300), 255, 4)


def words(pen, x, y, width, height, rng):
    pen.text((x - 100, y), "No patches in this line", 0, font_size=28)


def dot(pen, x, y, width, height, rng):
    pen.circle((x, y), 6, 255)


def band_pass_noise(rng):
    return stretched(ndimage.gaussian_laplace(rng.normal(size=(300, 300)), 2.5))


NO_PATCHES = {
    "blank": lambda rng: np.full((300, 300), 128.0),
    "one pixel": lambda rng: np.zeros((1, 1)),
    "ramp": lambda rng: np.tile(np.linspace(0, 255, 300), (300, 1)),
    "white noise": lambda rng: rng.normal(128, 30, (300, 300)),
    "black and white noise": lambda rng: 255.0 * rng.integers(2, size=(300, 300)),
    "pink noise": pink_noise,
    "band-pass noise": band_pass_noise,
    "overlapping shapes": lambda rng: drawing(rng, leaf, 150),
    "a few shapes": lambda rng: drawing(rng, leaf, 6),
    "lines": lambda rng: drawing(rng, stroke, 15),
    "text": lambda rng: drawing(rng, words, 15),
    "dots": lambda rng: drawing(rng, dot, 100),
    "grating": lambda rng: (
        128 + 100 * np.sin(np.add.outer(*np.outer(rng.uniform(0.2, 0.6, 2), range(300))))
    ),
}


def compare(shown, xy, theta):
    """How many patches were found within 1.5 pixels and 5°, and how many finds match no patch."""
    if len(xy) == 0:
        return 0, 0
    distance, nearest = cKDTree(xy).query(shown.xy)
    tilt = np.abs(np.sin(theta[nearest] - shown.theta))
    close = distance <= 1.5
    return int((close & (tilt <= np.sin(np.radians(5)))).sum()), len(xy) - len(set(nearest[close]))
