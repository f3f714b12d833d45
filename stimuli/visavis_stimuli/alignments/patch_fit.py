"""Least-squares fits of Gabor patches that share a size and frequency, but not a phase."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli.alignments.nfa import Floats

Pixels = NDArray[np.float32]

# A patch is one row of these; EVEN and ODD are the amplitudes of its cosine and sine.
X, Y, THETA, EVEN, ODD = range(5)
WINDOW_SIGMAS = 2.7


@dataclass(frozen=True)
class Shape:
    sigma_px: float
    wavenumber: float
    """Radians of stripe a pixel."""

    @property
    def cycles_per_sigma(self) -> float:
        return self.sigma_px * self.wavenumber / (2 * math.pi)


def amplitudes(patches: Floats) -> Floats:
    return np.hypot(patches[:, EVEN], patches[:, ODD])


class Fit:
    """The patches drawn over an image, each in a window of its own, and what they leave of it."""

    def __init__(self, image: Pixels, patches: Floats, shape: Shape) -> None:
        self.patches, self.shape = patches, shape
        height, width = image.shape
        radius_px = WINDOW_SIGMAS * shape.sigma_px + 0.5
        reach = math.floor(radius_px)
        down, right = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
        disc = down**2 + right**2 <= radius_px**2
        columns = np.rint(patches[:, [X]]).astype(np.int32) + right[disc].astype(np.int32)
        rows = np.rint(patches[:, [Y]]).astype(np.int32) + down[disc].astype(np.int32)
        # Pixels beyond the border weigh nothing, so a cut patch is fitted on the part that shows.
        self.inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        self.pixel = ((rows * width + columns) * self.inside).astype(np.intp)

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

        self.residual = image.copy()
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

    def energies(self) -> tuple[Pixels, Pixels]:
        """Sums of squares in each window: of the patch, and of what is left there."""
        left = self.residual.take(self.pixel) * self.inside
        return (self.drawn**2).sum(axis=1), (left**2).sum(axis=1)

    def noise_sd(self) -> float:
        """From the median residual, which patches not yet fitted barely move."""
        return 1.4826 * float(np.median(np.abs(self.residual[::2, ::2])))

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
