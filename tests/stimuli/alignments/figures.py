"""Seeded displays with a contour, dressed as in papers and labs or spoilt, and made independently.

Each draws its own size, frequency, phase and spacing, so that no one display is tuned for.
"""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage
from scipy.spatial import cKDTree

from tests.stimuli.alignments.displays import eight_bits, encoded
from visavis_stimuli.alignments.images import Unreadable, detect_image

CONTOUR = 8
"""The first elements of every array."""


@dataclass(frozen=True)
class Figure:
    file: bytes
    xy: np.ndarray
    theta: np.ndarray
    clear: np.ndarray
    """Which patches are far enough from edges and marks that they must be found."""
    sigma: float


class Array:
    def __init__(self, rng, margin_gaps=0.5):
        self.rng = rng
        self.period = rng.uniform(6, 14)
        self.sigma = self.period * rng.uniform(0.25, 0.55)
        self.gap = self.sigma * rng.uniform(4.5, 7)
        self.size = (self.gap * rng.uniform(15, 19, 2)).astype(int)
        self.ground = rng.choice([127.5, 127.5, 100, 160])
        direction = rng.uniform(0, np.pi)
        steps = 1.15 * self.gap * (np.arange(CONTOUR) - (CONTOUR - 1) / 2)
        xy = self.size / 2 + np.outer(steps, [np.cos(direction), np.sin(direction)])
        xy += rng.uniform(-1, 1, 2) * self.gap
        margin = margin_gaps * self.gap
        for dart in rng.uniform(margin, self.size - 1 - margin, (900, 2)):
            if np.hypot(*(xy - dart).T).min() >= self.gap:
                xy = np.vstack([xy, dart])
        self.xy, count = xy, len(xy)
        self.theta = rng.uniform(0, np.pi, count)
        self.theta[:CONTOUR] = direction + rng.uniform(-0.15, 0.15, CONTOUR)
        phases = [0, np.pi, np.pi / 2, rng.uniform(0, 2 * np.pi, count)]
        self.phase = np.ones(count) * phases[rng.integers(4)]
        self.contrast = np.full(count, rng.choice([1, 0.9, 0.5, 0.25]))
        self.zoom, self.fineness = np.ones(count), np.ones(count)
        self.ink = Image.new("LA", tuple(3 * self.size))
        self.pen = ImageDraw.Draw(self.ink)
        """Draws over the patches, at three times their resolution."""

    def levels(self):
        waves = np.zeros(self.size[::-1])
        for at, (x, y) in enumerate(self.xy):
            sigma, angle = self.sigma * self.zoom[at], self.theta[at]
            rows, columns = (
                slice(max(int(c - 4 * sigma), 0), max(int(c + 4 * sigma) + 2, 0)) for c in (y, x)
            )
            dy, dx = np.arange(self.size[1])[rows, None] - y, np.arange(self.size[0])[columns] - x
            cycles = (dy * np.cos(angle) - dx * np.sin(angle)) * self.fineness[at] / self.period
            stripes = self.contrast[at] * np.cos(2 * np.pi * cycles + self.phase[at])
            waves[rows, columns] += np.exp(-(dx**2 + dy**2) / (2 * sigma**2)) * stripes
        return self.ground + min(self.ground, 255 - self.ground) * waves

    def amplitude(self):
        return min(self.ground, 255 - self.ground) * self.contrast.max()

    def keep(self, wanted):
        for name in ("xy", "theta", "phase", "contrast", "zoom", "fineness"):
            setattr(self, name, getattr(self, name)[wanted])

    def figure(self, noise=0):
        grey, alpha = np.asarray(self.ink.reduce(3), float).transpose(2, 0, 1)
        levels = self.levels() + noise
        levels += (grey - levels) * alpha / 255
        room = ndimage.distance_transform_edt(np.pad(alpha == 0, 1))[1:-1, 1:-1]
        columns, rows = np.rint(self.xy).astype(int).T
        clear = room[rows, columns] > 2 * self.sigma + 2
        lossy = self.rng.random() < 0.25
        file = encoded(eight_bits(levels), *(["JPEG"] if lossy else []), quality=90)
        return Figure(file, self.xy, self.theta, clear, self.sigma)


def ink_level(rng):
    return int(rng.choice([0, 255])), 255


def add_letter(array):
    rng, pen = array.rng, array.pen
    text = rng.choice(["A", "B", "C", "D", "I", "a", "b", "f", "(a)", "(d)", "E.", "2", "iii"])
    height = 3 * array.size.min() * rng.uniform(0.04, 0.1)
    corner = rng.integers(2, size=2)
    inset = height * rng.uniform(0.6, 1.1)
    x, y = np.where(corner, 3 * array.size - inset, inset)
    colour, style = ink_level(rng), rng.choice(["bare", "bare", "box", "outlined box", "disc"])
    if style != "bare":
        box = (x - 0.75 * height, y - 0.75 * height, x + 0.75 * height, y + 0.75 * height)
        shape = pen.ellipse if style == "disc" else pen.rectangle
        shape(box, (255 - colour[0], 255), colour if style == "outlined box" else None, 3)
    bold = int(height / 30 * rng.integers(2))
    pen.text((x, y), text, colour, anchor="mm", font_size=height, stroke_width=bold)


def add_aperture(array):
    rng = array.rng
    level = rng.choice([0, 0, 255, array.ground - 60, array.ground + 25])
    array.pen.rectangle((0, 0, *(3 * array.size)), (int(level), 255))
    centre, radius = 1.5 * array.size, 1.5 * array.size.min() * rng.uniform(0.85, 1.05)
    shape = rng.choice(["circle", "circle", "ellipse", "hexagon", "rounded"])
    if shape == "circle":
        array.pen.circle(tuple(centre), radius, (0, 0))
    elif shape == "ellipse":
        array.pen.ellipse((0, 0, *(3 * array.size)), (0, 0))
    elif shape == "hexagon":
        array.pen.regular_polygon((*centre, radius), 6, fill=(0, 0))
    else:
        array.pen.rounded_rectangle((*(centre - radius), *(centre + radius)), radius / 3, (0, 0))


def add_ring_aperture(array):
    centre, radius = 1.5 * array.size, 1.5 * array.size.min()
    # The contour goes to one side of the hole.
    across = np.array([-np.sin(array.theta[0]), np.cos(array.theta[0])])
    array.xy[:CONTOUR] += array.size / 2 - array.xy[:CONTOUR].mean(axis=0) + 4 * array.gap * across
    room = cKDTree(array.xy[:CONTOUR]).query(array.xy)[0]
    array.keep((room == 0) | (room > array.gap))
    colour = ink_level(array.rng)
    array.pen.rectangle((0, 0, *(3 * array.size)), colour)
    array.pen.circle(tuple(centre), radius, (0, 0))
    array.pen.circle(tuple(centre), radius * array.rng.uniform(0.1, 0.3), colour)


def add_soft_aperture(array):
    add_aperture(array)
    grey, alpha = array.ink.split()
    blurred = alpha.filter(ImageFilter.GaussianBlur(array.rng.uniform(3, 15)))
    array.ink = Image.merge("LA", [Image.new("L", grey.size, grey.getpixel((0, 0))), blurred])


def add_border(array):
    inset = int(array.rng.choice([0, 0, 9, 24]))
    box = (inset, inset, *(3 * array.size - 1 - inset))
    array.pen.rectangle(box, None, ink_level(array.rng), int(array.rng.choice([3, 3, 6, 15, 40])))


def add_fixation(array):
    rng = array.rng
    replaced = CONTOUR + np.hypot(*(array.xy[CONTOUR:] - array.size / 2).T).argmin()
    x, y = 3 * array.xy[replaced]
    array.keep(np.arange(len(array.xy)) != replaced)
    arm, colour = 3 * array.sigma * rng.uniform(0.8, 1.8), ink_level(rng)
    if rng.random() < 0.5:
        array.pen.circle((x, y), 0.6 * arm, colour)
    else:
        width = int(rng.choice([3, 6]))
        array.pen.line((x - arm, y, x + arm, y), colour, width)
        array.pen.line((x, y - arm, x, y + arm), colour, width)


def add_caption(array):
    height = 3 * array.gap * array.rng.uniform(0.5, 0.9)
    array.keep(array.xy[:, 1] < array.size[1] - 2 * array.gap)
    place = (30, 3 * array.size[1] - 1.4 * height)
    array.pen.text(place, "Jitter 15 deg, N = 150", ink_level(array.rng), font_size=height)


def mix_contrasts(array):
    array.contrast = np.exp(array.rng.uniform(np.log(0.1), 0, len(array.xy)))


def fade_contour(array):
    array.contrast[:] = 1
    array.contrast[:CONTOUR] = array.rng.uniform(0.08, 0.3)


def fade_background(array):
    array.contrast[:] = array.rng.uniform(0.1, 0.3)
    array.contrast[:CONTOUR] = 1


def fade_outward(array):
    distance = np.hypot(*((array.xy - array.size / 2) / array.size).T)
    array.contrast = np.exp(-5 * distance**2)


def dressed(*changes, **options):
    def make(rng):
        array = Array(rng, **options)
        for change in changes:
            change(array)
        return array.figure()

    return make


def on_a_page(rng):
    """Labelled, rescaled, and set with a caption on a page that may be mostly empty."""
    shown = dressed(add_letter)(rng)
    panel = Image.open(io.BytesIO(shown.file))
    size = np.rint(np.multiply(panel.size, rng.uniform(0.8, 2.2))).astype(int)
    corner = rng.integers(5, 400, 2)
    page = Image.new("RGB", tuple(size + corner + 120), rng.choice(["white", "black", "#dde"]))
    page.paste(panel.resize(tuple(size), Image.Resampling.BICUBIC), tuple(corner))
    caption = "Figure 3. A contour among distractors."
    ImageDraw.Draw(page).text((20, page.height - 80), caption, "#a22", font_size=22)
    zoom = size / panel.size
    xy = (shown.xy + 0.5) * zoom - 0.5 + corner
    return Figure(
        encoded(page, compress_level=1), xy, shown.theta, shown.clear, shown.sigma * zoom[0]
    )


READABLE = {
    "plain": dressed(),
    "letter beside the array": dressed(add_letter, margin_gaps=2.5),
    "letter over the array": dressed(add_letter),
    "aperture": dressed(add_aperture),
    "ring-shaped aperture": dressed(add_ring_aperture),
    "soft aperture": dressed(add_soft_aperture),
    "border": dressed(add_border),
    "fixation mark": dressed(add_fixation),
    "caption on the ground": dressed(add_caption),
    "mixed contrasts": dressed(mix_contrasts),
    "faint contour": dressed(fade_contour),
    "faint background": dressed(fade_background),
    "contrast fading outward": dressed(fade_outward),
    "aperture, letter and mixed contrasts": dressed(mix_contrasts, add_aperture, add_letter),
    "labelled, on a page": on_a_page,
}


def second_frequency(which):
    def change(array):
        rng = array.rng
        finest = array.period / 2.5
        factor = rng.uniform(1.4, min(4, finest)) if rng.random() < 0.5 else rng.uniform(0.4, 0.7)
        chosen = which(array)
        array.fineness[chosen] = factor
        if rng.random() < 0.5:
            array.zoom[chosen] = min(1 / factor, 1.4)

    return change


def noisy(smoothing, *changes):
    def make(rng):
        array = Array(rng)
        for change in changes:
            change(array)
        noise = ndimage.gaussian_filter(rng.normal(size=array.size[::-1]), smoothing * array.sigma)
        share = np.exp(rng.uniform(np.log(0.02), 0))
        return array.figure(noise * share * array.amplitude() / noise.std())

    return make


def contour_of_bars(array):
    array.contrast[:CONTOUR] = 0
    for (x, y), angle in zip(3 * array.xy[:CONTOUR], array.theta, strict=False):
        dx, dy = 4 * array.sigma * np.cos(angle), 4 * array.sigma * np.sin(angle)
        array.pen.line((x - dx, y - dy, x + dx, y + dy), (255, 255), 6)


def trace_contour(array):
    array.pen.line((3 * array.xy[:CONTOUR]).ravel().tolist(), ink_level(array.rng), 6)


def two_panels(rng):
    one = Array(rng).figure()
    panel = Image.open(io.BytesIO(one.file))
    page = Image.new("L", (2 * panel.width + 20, panel.height), 255)
    for left in (0, panel.width + 20):
        page.paste(panel, (left, 0))
    xy = np.vstack([one.xy, np.add(one.xy, (panel.width + 20, 0))])
    return Figure(encoded(page), xy, np.tile(one.theta, 2), np.tile(one.clear, 2), one.sigma)


SPOILT = {
    "contour of another frequency": dressed(second_frequency(lambda array: slice(CONTOUR))),
    "two frequencies, mixed": dressed(second_frequency(lambda array: slice(0, None, 2))),
    "two frequencies, side by side": dressed(
        second_frequency(lambda array: array.xy[:, 0] < array.size[0] / 2)
    ),
    "white noise": noisy(0),
    "smooth noise": noisy(0.4),
    "mixed contrasts in noise": noisy(0, mix_contrasts),
    "faint contour in noise": noisy(0, fade_contour),
    "contour of bars": dressed(contour_of_bars),
    "contour traced by a line": dressed(trace_contour),
    "two panels": two_panels,
}
"""These may be refused, or read rightly."""


def misreadings(figure, xy, theta):
    """Which patches were missed or are over 10° out, and how many finds are no patch."""
    distance, nearest = cKDTree(xy).query(figure.xy)
    tilt = np.abs(np.sin(theta[nearest] - figure.theta))
    missed = (distance > figure.sigma) | (tilt > np.sin(np.radians(10)))
    return missed, np.count_nonzero(cKDTree(figure.xy).query(xy)[0] > figure.sigma)


def outcome(figure):
    try:
        seen = detect_image(io.BytesIO(figure.file))
    except Unreadable:
        return "refused"
    missed, spurious = misreadings(figure, seen.xy, seen.theta)
    errors = np.count_nonzero(missed & figure.clear) + spurious
    if missed[:CONTOUR].any() or errors > 2:
        return "misread"
    return "one or two background elements wrong" if errors else "right"
