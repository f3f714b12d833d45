"""Finds the Gabor patches in a scene whose stripes are about six pixels apart.

Peaks of local energy, which ignores phase, give first guesses; a least-squares fit makes them exact
and separates patches that touch. Fainter patches are then looked for in what the fit leaves.
"""

import math
from dataclasses import astuple, dataclass, replace

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial import cKDTree

from visavis_stimuli.alignments.patch_fit import (
    THETA,
    Mask,
    PatchFit,
    Pixels,
    Scene,
    Shape,
    X,
    Y,
    amplitudes,
)
from visavis_stimuli.alignments.pyramid import TILES, blurred, resized
from visavis_stimuli.array_types import Floats

MAX_PATCHES = 20_000
FIRST_SHAPE = Shape(sigma_px=2.0, wavenumber=1.0)
CYCLES_PER_SIGMA = (0.15, 1.3)
MIN_SIGMA_PX = 0.7
# Shares of the amplitude of the display's strong patches.
FAINT = 0.25
FAINTEST = 0.025
# Noise alone reaches the least signal that is kept in one image out of about ten.
CHANCES_A_PIXEL = 40
# Compression leaves faint ripples, which fit worse than this.
MAX_FAINT_MISFIT = 0.25
GROUND_BLOCK_PX = 10


@dataclass(frozen=True)
class PatchSearch:
    fit: PatchFit
    strong: float
    """The amplitude of the display's strong patches."""
    faintest: float
    """The share of that amplitude below which a patch would not be found."""
    noise_sd: float
    lost_in_noise: float
    """What `faintest` would be if only noise set it, and not the steps between grey levels."""


def search_patches(
    image: Pixels, visible: Mask, sample_size: int, floor: float
) -> PatchSearch | None:
    """Every patch above the floor amplitude that has the shape of a sample of the strongest.

    None if no Gabor patch's shape fits that sample.
    """
    scene = Scene((image - _ground(image)) * visible, visible)
    if (sample := _fit_sample(scene, sample_size, floor)) is None:
        return None
    shape, strong = sample.shape, _median_amplitude(sample)
    least = max(FAINT * strong, floor)
    guesses = _guesses(scene, shape, MAX_PATCHES + 1, least)
    if len(guesses) > MAX_PATCHES:
        raise ValueError(
            f"The image has more than {MAX_PATCHES:,} spots that could be patches, which is the "
            "limit. Crop it, or give a table of its elements."
        )
    fit = _settled(scene, guesses, shape, least)
    # Patches bias the first estimate of the ground wherever they are dense.
    drawn = scene.levels - fit.residual
    scene = Scene((image - _ground(image - drawn)) * visible, visible)
    fit = _refitted(scene, PatchFit(scene, fit.patches, shape).improved(), shape, least)
    # The sample is of the background, if only a contour is strong.
    strong = amplitudes(fit.patches[fit.misfits() < MAX_FAINT_MISFIT])[2:].max(initial=strong)

    # A patch that touches a stronger one has no peak of its own until that one is taken away.
    noise_sd = fit.noise_sd()
    for _ in range(3):
        in_noise = math.sqrt(_least_energy(scene, noise_sd) / shape.unit_energy)
        least = max(FAINTEST * strong, floor, in_noise)
        if len(missed := _missed(fit, least, strong)) == 0:
            break
        fit = _settled(scene, np.concatenate([fit.patches, missed]), shape, least)
        noise_sd = fit.noise_sd()
    real = (fit.energies() > _least_energy(scene, noise_sd)) & _is_no_ripple(fit, strong)
    return PatchSearch(fit.only(real), strong, least / strong, noise_sd, in_noise / strong)


def _fit_sample(scene: Scene, size: int, floor: float) -> PatchFit | None:
    """Of strong peaks from all over the scene, with the shape that suits most of them."""
    peaks = _guesses(scene, FIRST_SHAPE, size, floor, one_a_tile=True)
    fit = _refitted(scene, PatchFit(scene, peaks, FIRST_SHAPE).improved(), FIRST_SHAPE, 0)
    for _ in range(12):
        if len(fit.patches) == 0:
            return None
        patches, shape = fit.improved_with_shape()
        fewest, most = CYCLES_PER_SIGMA
        if not (fewest < shape.cycles_per_sigma < most and shape.sigma_px > MIN_SIGMA_PX):
            return None
        change = math.dist(np.log(astuple(fit.shape)), np.log(astuple(shape)))
        fit = _refitted(scene, patches, shape, 0)
        if change < 0.01:
            break
    above_noise = fit.energies() > _least_energy(scene, fit.noise_sd())
    return fit if above_noise.sum() > size / 2 else None


def _least_energy(scene: Scene, noise_sd: float) -> float:
    """The energy of a patch fitted to noise is chi-square, with two degrees of freedom."""
    return 2 * math.log(CHANCES_A_PIXEL * scene.levels.size) * noise_sd**2


def _missed(fit: PatchFit, least: float, strong: float) -> Floats:
    left = Scene(fit.residual, fit.scene.visible)
    guesses = _guesses(left, fit.shape, MAX_PATCHES - len(fit.patches), least)
    if len(guesses) == 0:
        return guesses
    guesses = PatchFit(left, guesses, fit.shape).improved()
    distinct = _are_distinct(np.concatenate([fit.patches, guesses]), fit.shape)[len(fit.patches) :]
    if not distinct.any():
        return guesses[:0]
    found = _settled(left, guesses[distinct], fit.shape, 0.7 * least)
    return found.patches[(amplitudes(found.patches) > least) & _is_no_ripple(found, strong)]


def _is_no_ripple(fit: PatchFit, strong: float) -> Mask:
    return (amplitudes(fit.patches) > FAINT * strong) | (fit.misfits() < MAX_FAINT_MISFIT)


def _median_amplitude(fit: PatchFit) -> float:
    return float(np.median(amplitudes(fit.patches)))


def _ground(image: Pixels) -> Pixels:
    """The background, which may vary slowly."""
    blocks = tuple(max(round(side / GROUND_BLOCK_PX), 1) for side in image.shape)
    background = ndimage.median_filter(
        resized(image, blocks, Image.Resampling.BOX), 5, mode="nearest"
    )
    return resized(background, image.shape, Image.Resampling.BILINEAR)


def _guesses(
    scene: Scene, shape: Shape, most: int, min_amplitude: float = 0, *, one_a_tile: bool = False
) -> Floats:
    """Patches at the peaks of local energy, strongest first, with their amplitudes left at zero."""
    smooth = blurred(scene.levels)
    slope_y, slope_x = np.gradient(smooth)
    slope_gain = math.sin(min(shape.wavenumber, 1.5))
    energy = smooth**2 + (slope_x**2 + slope_y**2) / slope_gain**2
    energy = ndimage.gaussian_filter(energy, 0.5 * shape.sigma_px, truncate=3)

    # Smoothing leaves a peak at least about a third of its patch's amplitude.
    peaks, padded = energy > max((0.35 * min_amplitude) ** 2, 1e-8), np.pad(energy, 1)
    for down, right in np.ndindex(3, 3):
        peaks &= energy >= padded[down:, right:][: len(energy), : energy.shape[1]]
    rows, columns = np.nonzero(peaks)
    order = np.argsort(-energy[rows, columns])
    if one_a_tile:
        tile = rows * TILES // len(energy) * TILES + columns * TILES // energy.shape[1]
        order = order[np.sort(np.unique(tile[order], return_index=True)[1])]
    # Some to spare, since a few will lie too close to another.
    order = order[: 4 * most]
    guesses = np.zeros((len(order), 5))
    guesses[:, X], guesses[:, Y] = columns[order], rows[order]
    guesses = guesses[_are_distinct(guesses, shape)][:most]

    # Doubling the gradients' angles lets the two sides of a stripe agree.
    windows = PatchFit(scene, guesses, replace(shape, sigma_px=0.7 * shape.sigma_px))
    slopes = slope_x.take(windows.pixel) + 1j * slope_y.take(windows.pixel)
    guesses[:, THETA] = np.angle((windows.envelope * slopes**2).sum(axis=1)) / 2 + math.pi / 2
    return guesses


def _are_distinct(patches: Floats, shape: Shape) -> Mask:
    """False for those that repeat an earlier patch, or are only what its fit leaves around it."""
    centres = patches[:, [X, Y]] / shape.sigma_px
    earlier, later = cKDTree(centres).query_pairs(5, output_type="ndarray").T
    gap_sigmas = np.hypot(*(centres[earlier] - centres[later]).T)
    amplitude = amplitudes(patches)
    halo = 0.4 * amplitude[earlier] * np.exp(-(gap_sigmas**2) / 8)
    distinct = np.ones(len(patches), np.bool_)
    distinct[later[(gap_sigmas < 1.5) | (amplitude[later] < halo)]] = False
    return distinct


def _settled(scene: Scene, patches: Floats, shape: Shape, min_amplitude: float) -> PatchFit:
    # The first step gives new guesses their amplitudes; only later ones move them.
    fit = _refitted(scene, PatchFit(scene, patches, shape).improved(), shape, min_amplitude)
    for _ in range(6):
        patches = fit.improved()
        moved = np.abs(patches - fit.patches)[:, [X, Y, THETA]]
        fit = _refitted(scene, patches, shape, min_amplitude)
        if moved.max(initial=0) < 0.1:
            break
    return fit


def _refitted(scene: Scene, patches: Floats, shape: Shape, min_amplitude: float) -> PatchFit:
    """Drops the faint, the strays, and the weaker of any two that have converged on one patch."""
    size = np.array(scene.levels.shape[::-1])
    beyond_border = np.abs(patches[:, [X, Y]] - (size - 1) / 2) - size / 2
    is_near = (beyond_border < 1.5 * shape.sigma_px).all(axis=1)
    patches = patches[is_near & (amplitudes(patches) > min_amplitude)]
    patches = patches[np.argsort(-amplitudes(patches))]
    return PatchFit(scene, patches[_are_distinct(patches, shape)], shape)
