"""Finds the Gabor patches in a picture, whatever their size, frequency and phase.

The picture is cut to its panel and shrunk until stripes are about six pixels apart. Peaks of local
energy, which ignores phase, give first guesses; a least-squares fit makes them exact, separates
patches that touch, and tells whether they are Gabor patches at all.
"""

import math
from dataclasses import astuple, replace

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage
from scipy.spatial import cKDTree

from visavis_stimuli.alignments.nfa import Floats
from visavis_stimuli.alignments.patch_fit import THETA, Fit, Pixels, Shape, X, Y, amplitudes

MAX_PATCHES = 20_000
MIN_SIDE_PX = 16
FIRST_SHAPE = Shape(sigma_px=2.0, wavenumber=1.0)
SHAPE_SAMPLE = 40
CYCLES_PER_SIGMA = (0.15, 1.3)
MIN_SIGMA_PX = 0.7
MIN_RELATIVE_AMPLITUDE = 0.25
MIN_SIGNAL_TO_NOISE = 5
MIN_TYPICAL_SIGNAL_TO_NOISE = 7
# What is left under the median patch, as a share of its energy: in all, and beyond the noise.
MAX_RESIDUE = 0.5
MAX_MISFIT = 0.2
# A few objects in a photograph can resemble patches by luck, so fewer than this must fit better.
MANY_PATCHES = 20
MIN_TYPICAL_GAP_SIGMAS = 2.6


def find_elements(grey: ArrayLike) -> tuple[Floats, Floats]:
    """Centres (N × 2: column, row) and stripe directions (0…π radians).

    Both are empty unless the picture is made of three or more patches.
    """
    picture = np.asarray(grey, np.float32)
    if picture.ndim != 2 or not np.isfinite(picture).all():
        raise ValueError("The image must be a two-dimensional array of finite grey levels.")
    nothing = np.empty((0, 2)), np.empty(0)
    if min(picture.shape) < MIN_SIDE_PX or np.ptp(picture) == 0:
        return nothing
    picture = (picture - picture.min()) / np.ptp(picture)
    rows, columns = _panel(picture)
    # Rescaling and JPEG smear a margin into the panel's outermost pixels.
    trim_px = 0 if picture[rows, columns].size == picture.size else 2
    top, left = rows.start + trim_px, columns.start + trim_px
    panel = picture[top : rows.stop - trim_px, left : columns.stop - trim_px]
    if min(panel.shape) < MIN_SIDE_PX:
        return nothing

    image = _at_working_scale(panel)
    image = image - _ground(image)
    shape = _common_shape(image)
    fit = None if shape is None else _fit_all(image, shape)
    if fit is None or not _looks_like_patches(fit):
        return nothing

    size = np.array(panel.shape[::-1])
    xy = (fit.patches[:, [X, Y]] + 0.5) * size / image.shape[::-1] - 0.5
    # A patch whose centre is beyond the border helps to fit its neighbours, but is no element.
    within = ((xy > -0.5 - trim_px) & (xy < size - 0.5 + trim_px)).all(axis=1)
    return xy[within] + (left, top), fit.patches[within, THETA] % math.pi


def _panel(picture: Pixels) -> tuple[slice, slice]:
    """The largest block of rows and columns on a mid-grey ground: no margin, frame or caption."""
    midtones = (picture > 0.1) & (picture < 0.9)
    rows = _longest_run(midtones.sum(axis=1))
    columns = _longest_run(midtones[rows].sum(axis=0))
    block = midtones[rows, columns]
    if block.size > 0.05 * picture.size and block.mean() > 0.7:
        return rows, columns
    # Patches with faint flanks put the ground itself near one end of the range.
    return slice(0, picture.shape[0]), slice(0, picture.shape[1])


def _longest_run(counts: Floats) -> slice:
    changes = np.flatnonzero(np.diff(counts >= 0.3 * counts.max(), prepend=False, append=False))
    start, stop = max(changes.reshape(-1, 2).tolist(), key=lambda run: run[1] - run[0])
    return slice(start, stop)


def _resized(image: Pixels, factor: float, resample: Image.Resampling) -> Pixels:
    height, width = (max(round(side * factor), 1) for side in image.shape)
    return np.asarray(Image.fromarray(image).resize((width, height), resample))


def _at_working_scale(panel: Pixels) -> Pixels:
    """Of copies half an octave apart, the one whose strongest details best match the filter."""
    levels = [panel]
    while min(levels[-1].shape) >= 2 * MIN_SIDE_PX:
        levels.append(_resized(levels[-1], 0.5**0.5, Image.Resampling.LANCZOS))
    return max(levels, key=_detail_strength)


def _detail_strength(level: Pixels) -> float:
    """The top of the response to stripes 5 or 6 pixels apart. Unlike power, it ignores density."""
    fine = _blurred(_blurred(level))
    response = np.abs(fine - _blurred(fine)).ravel()
    rank = len(response) - max(len(response) // 1000, 8)
    return float(np.partition(response, rank)[rank])


def _blurred(image: Pixels) -> Pixels:
    """By 1, 2, 1 each way: on small kernels, slices are several times as fast as `ndimage`."""
    padded = np.pad(image, 1, "edge")
    rows = padded[:-1] + padded[1:]
    rows = rows[:-1] + rows[1:]
    both = rows[:, :-1] + rows[:, 1:]
    total: Pixels = both[:, :-1] + both[:, 1:]
    total /= 16
    return total


def _ground(image: Pixels) -> Pixels:
    """The background, which may vary slowly."""
    block_means = _resized(image, 1 / 10, Image.Resampling.BOX)
    background = ndimage.median_filter(block_means, 5)
    smooth = Image.fromarray(background).resize(image.shape[::-1], Image.Resampling.BILINEAR)
    return np.asarray(smooth)


def _guesses(image: Pixels, shape: Shape, most: int, min_amplitude: float = 0) -> Floats:
    """Patches at the peaks of local energy, strongest first, with their amplitudes left at zero."""
    smooth = _blurred(image)
    slope_y, slope_x = np.gradient(smooth)
    slope_gain = math.sin(min(shape.wavenumber, 1.5))
    energy = smooth**2 + (slope_x**2 + slope_y**2) / slope_gain**2
    energy = ndimage.gaussian_filter(energy, 0.5 * shape.sigma_px, truncate=3)

    # Smoothing leaves a peak at least about a third of its patch's amplitude.
    floor = (0.35 * min_amplitude) ** 2 if min_amplitude else max(0.02 * energy.max(), 1e-8)
    peaks, padded = energy > floor, np.pad(energy, 1)
    for down, right in np.ndindex(3, 3):
        peaks &= energy >= padded[down:, right:][: len(energy), : energy.shape[1]]
    rows, columns = np.nonzero(peaks)
    # Some to spare, since a few will lie too close to another.
    order = np.argsort(-energy[rows, columns])[: 4 * most]
    guesses = np.zeros((len(order), 5))
    guesses[:, X], guesses[:, Y] = columns[order], rows[order]
    guesses = _apart(guesses, shape)[:most]

    # Doubling the gradients' angles lets the two sides of a stripe agree.
    windows = Fit(image, guesses, replace(shape, sigma_px=0.7 * shape.sigma_px))
    slopes = slope_x.take(windows.pixel) + 1j * slope_y.take(windows.pixel)
    guesses[:, THETA] = np.angle((windows.envelope * slopes**2).sum(axis=1)) / 2 + math.pi / 2
    return guesses


def _apart(patches: Floats, shape: Shape) -> Floats:
    """Without those too close to an earlier one to be another patch."""
    pairs = cKDTree(patches[:, [X, Y]]).query_pairs(1.5 * shape.sigma_px, output_type="ndarray")
    return np.delete(patches, pairs[:, 1], axis=0)


def _common_shape(image: Pixels) -> Shape | None:
    """Fitted on the strongest peaks; None if they are no Gabor patches, or lost in noise."""
    fit = Fit(image, _guesses(image, FIRST_SHAPE, SHAPE_SAMPLE), FIRST_SHAPE)
    fit = _refitted(image, fit.improved(), fit.shape)
    for _ in range(12):
        if len(fit.patches) == 0:
            return None
        patches, shape = fit.improved_with_shape()
        fewest, most = CYCLES_PER_SIGMA
        if not (fewest < shape.cycles_per_sigma < most and shape.sigma_px > MIN_SIGMA_PX):
            return None
        change = math.dist(np.log(astuple(fit.shape)), np.log(astuple(shape)))
        fit = _refitted(image, patches, shape)
        if change < 0.01:
            break
    return fit.shape if len(_above_noise(fit)) else None


def _fit_all(image: Pixels, shape: Shape) -> Fit:
    guesses = _guesses(image, shape, MAX_PATCHES + 1)
    if len(guesses) > MAX_PATCHES:
        raise ValueError(
            f"The image has more than {MAX_PATCHES:,} spots that could be patches, which is the "
            "limit. Crop it, or give a table of its elements."
        )
    fit = _settled(image, guesses, shape)
    # Patches bias the first estimate of the ground wherever they are dense.
    image = image - _ground(fit.residual)
    # A patch that touches a stronger one has no peak of its own until that one is taken away.
    for _ in range(3):
        fit = Fit(image, _above_noise(fit), shape)
        if len(fit.patches) == 0:
            break
        half_typical = float(np.median(amplitudes(fit.patches))) / 2
        missed = _guesses(fit.residual, shape, len(fit.patches), half_typical)
        if len(missed) == 0:
            return _refitted(image, fit.improved(), shape)
        fit = _settled(image, np.concatenate([fit.patches, missed]), shape)
    return fit


def _settled(image: Pixels, patches: Floats, shape: Shape) -> Fit:
    # The first step gives new guesses their amplitudes; only later ones move them.
    fit = _refitted(image, Fit(image, patches, shape).improved(), shape)
    for _ in range(6):
        patches = fit.improved()
        moved = np.abs(patches - fit.patches)[:, [X, Y, THETA]]
        fit = _refitted(image, patches, shape)
        if moved.max(initial=0) < 0.1:
            break
    return fit


def _refitted(image: Pixels, patches: Floats, shape: Shape) -> Fit:
    """Drops the faint, the strays, and the weaker of any two that have converged on one patch."""
    size = np.array(image.shape[::-1])
    beyond_border = np.abs(patches[:, [X, Y]] - (size - 1) / 2) - size / 2
    patches = patches[(beyond_border < 1.5 * shape.sigma_px).all(axis=1)]
    patches = patches[np.argsort(-amplitudes(patches))]
    if len(patches):
        # A median weighted by energy is not dragged down by many faint false starts.
        amplitude = amplitudes(patches)
        energy = np.cumsum(amplitude**2)
        typical = amplitude[energy.searchsorted(energy[-1] / 2)]
        patches = patches[amplitude >= MIN_RELATIVE_AMPLITUDE * typical]
    return Fit(image, _apart(patches, shape), shape)


def _above_noise(fit: Fit) -> Floats:
    return fit.patches[fit.energies()[0] > (MIN_SIGNAL_TO_NOISE * fit.noise_sd()) ** 2]


def _looks_like_patches(fit: Fit) -> bool:
    """Noise gives faint patches, photographs ill-fitting ones, and lines patches run together."""
    if len(fit.patches) < 3:
        return False
    noise = fit.noise_sd()
    own, left = fit.energies()
    misfit = np.median((left - noise**2 * fit.inside.sum(axis=1)) / (own + 1e-12))
    centres = fit.patches[:, [X, Y]]
    gap_px = np.median(cKDTree(centres).query(centres, [2])[0])
    return bool(
        np.median(own) > (MIN_TYPICAL_SIGNAL_TO_NOISE * noise) ** 2
        and np.median(left) < MAX_RESIDUE * np.median(own)
        and misfit < MAX_MISFIT * min(len(own) / MANY_PATCHES, 1)
        and gap_px > MIN_TYPICAL_GAP_SIGMAS * fit.shape.sigma_px
    )
