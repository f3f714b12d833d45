"""Least-squares fits of Gabor patches that share a size and frequency, but not a phase."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.array_types import Floats

Pixels = NDArray[np.float32]
Mask = NDArray[np.bool_]

# A patch is one row of these; EVEN and ODD are the amplitudes of its cosine and sine.
X, Y, THETA, EVEN, ODD = range(5)
WINDOW_SIGMAS = 2.7
NOISE_PROBES = 300


class Unreadable(ValueError):
    """The image may hold a contour that the patches found in it would not show."""

    def __str__(self) -> str:
        return (
            f"The image could not be read reliably: {self.args[0]}. "
            "A table of its elements can be given instead."
        )


@dataclass(frozen=True)
class Scene:
    levels: Pixels
    """Zero on the ground, and wherever the display is not visible."""
    visible: Mask


@dataclass(frozen=True)
class Shape:
    sigma_px: float
    wavenumber: float
    """Radians of stripe a pixel."""

    @property
    def cycles_per_sigma(self) -> float:
        return self.sigma_px * self.wavenumber / (2 * math.pi)

    @property
    def unit_energy(self) -> float:
        """The sum of squares of a patch of amplitude 1, on average over phases."""
        return math.pi * self.sigma_px**2 / 2


def amplitudes(patches: Floats) -> Floats:
    return np.hypot(patches[:, EVEN], patches[:, ODD])


class PatchFit:
    """The patches drawn over an image, each in a window of its own, and what they leave of it."""

    def __init__(self, scene: Scene, patches: Floats, shape: Shape) -> None:
        self.scene, self.patches, self.shape = scene, patches, shape
        height, width = scene.levels.shape
        radius_px = WINDOW_SIGMAS * shape.sigma_px + 0.5
        reach = math.floor(radius_px)
        down, right = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
        disc = down**2 + right**2 <= radius_px**2
        columns = np.rint(patches[:, [X]]).astype(np.int32) + right[disc].astype(np.int32)
        rows = np.rint(patches[:, [Y]]).astype(np.int32) + down[disc].astype(np.int32)
        # Pixels that do not show weigh nothing, so a cut patch is fitted on the part that does.
        self.inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        self.pixel = ((rows * width + columns) * self.inside).astype(np.intp)
        self.inside &= scene.visible.take(self.pixel)

        x, y, theta, even, odd = patches.T[:, :, None].astype(np.float32)
        self.cos, self.sin = np.cos(theta), np.sin(theta)
        self.dx, self.dy = columns.astype(np.float32) - x, rows.astype(np.float32) - y
        self.across = self.dy * self.cos - self.dx * self.sin
        self.radius2 = (self.dx**2 + self.dy**2) / shape.sigma_px**2
        self.envelope = np.exp(self.radius2 / -2) * self.inside
        phase = shape.wavenumber * self.across
        self.even, self.odd = self.envelope * np.cos(phase), self.envelope * np.sin(phase)
        self.drawn = even * self.even + odd * self.odd
        self.slope_across = shape.wavenumber * (odd * self.even - even * self.odd)

        self.residual = scene.levels.copy()
        np.subtract.at(self.residual.ravel(), self.pixel.ravel(), self.drawn.ravel())

    def improved(self) -> Floats:
        """The patches after one Gauss-Newton step, each with its neighbours held still."""
        return self._moved(self._solve(self._derivatives()))

    def improved_with_shape(self) -> tuple[Floats, Shape]:
        """The same, with the shape moved by the median of what the patches ask for."""
        by_log_sigma, by_log_wavenumber = self.drawn * self.radius2, self.slope_across * self.across
        step = self._solve([*self._derivatives(), by_log_sigma, by_log_wavenumber])
        wider, finer = np.exp(np.median(step[:, 5:], axis=0).clip(-0.3, 0.3)).tolist()
        return self.improved(), Shape(self.shape.sigma_px * wider, self.shape.wavenumber * finer)

    def only(self, kept: Mask) -> "PatchFit":
        return self if kept.all() else PatchFit(self.scene, self.patches[kept], self.shape)

    def energies(self) -> Pixels:
        """Each patch's sum of squares."""
        energies: Pixels = (self.drawn**2).sum(axis=1)
        return energies

    def visible_shares(self) -> Pixels:
        shares: Pixels = (self.envelope**2).sum(axis=1) / (2 * self.shape.unit_energy)
        return shares

    def misfits(self) -> Pixels:
        """What is left under each patch beyond the noise, as a share of its energy.

        Pixels count by the envelope, so that a neighbour's misfit is not taken for its own.
        """
        left = self.residual.take(self.pixel) ** 2 - self._pixel_noise_variance
        own = (self.envelope * self.drawn**2).sum(axis=1)
        misfits: Pixels = (self.envelope * left).sum(axis=1) / (own + 1e-12)
        return misfits

    def noise_sd(self) -> float:
        """The SD of white noise that would disturb a patch as much as what is left does.

        It is measured with patches laid all over the residual, since real noise is seldom white.
        """
        rng = np.random.default_rng(0)
        places = rng.choice(np.flatnonzero(self.scene.visible), NOISE_PROBES)
        probes = np.zeros((NOISE_PROBES, 5))
        probes[:, Y], probes[:, X] = np.unravel_index(places, self.residual.shape)
        probes[:, THETA] = rng.uniform(0, math.pi, NOISE_PROBES)
        laid = PatchFit(self.scene, probes, self.shape)
        waves = np.stack([laid.even, laid.odd])
        responses = (waves * self.residual.take(laid.pixel)).sum(axis=2)
        return _robust_sd(responses / np.sqrt((waves**2).sum(axis=2) + 1e-12))

    @cached_property
    def _pixel_noise_variance(self) -> float:
        return _robust_sd(self.residual[self.scene.visible][::5]) ** 2

    def _derivatives(self) -> list[Pixels]:
        spread = self.drawn / self.shape.sigma_px**2
        along = self.dx * self.cos + self.dy * self.sin
        by_x = spread * self.dx + self.slope_across * self.sin
        by_y = spread * self.dy - self.slope_across * self.cos
        return [by_x, by_y, -self.slope_across * along, self.even, self.odd]

    def _solve(self, derivatives: list[Pixels]) -> Floats:
        jacobian = np.stack(derivatives, axis=1)
        normal = (jacobian @ jacobian.transpose(0, 2, 1)).astype(np.float64)
        gradient = jacobian @ self.residual.take(self.pixel)[:, :, None]
        # Slight damping keeps a patch with no amplitude yet, or few pixels, solvable.
        normal += np.eye(len(derivatives)) * (0.003 * normal + 1e-9)
        return np.linalg.solve(normal, gradient)[:, :, 0]

    def _moved(self, step: Floats) -> Floats:
        stride_px = min(0.6 * self.shape.sigma_px, 1 / self.shape.wavenumber)
        limits = np.array([stride_px, stride_px, 0.3])
        excess = np.abs(step[:, :EVEN] / limits).max(axis=1, keepdims=True)
        moved: Floats = self.patches + step / np.maximum(excess, 1)
        return moved


def _robust_sd(errors: Pixels) -> float:
    """From the median, which patches not yet fitted barely move."""
    return 1.4826 * float(np.median(np.abs(errors)))
