"""Makes the arrays of a design, as the plain JSON that is stored."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

import numpy as np

from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.displays import DISPLAYS, GRID, SCATTERED, Display
from visavis_stimuli.alignments.gabor import draw_patches
from visavis_stimuli.alignments.grid import place_grid_path
from visavis_stimuli.alignments.layout import DECIMALS, place_path
from visavis_stimuli.array_types import Floats
from visavis_stimuli.paradigm import Conditions, Picture


class Elements(TypedDict):
    x: list[float]
    y: list[float]
    theta_deg: list[float]


class Foil(TypedDict):
    theta_deg: list[float]
    is_first: bool


class Geometry(Elements):
    frequency: float
    path: list[int]
    """The target's elements, in order along it. Empty if there is no target."""
    layout: NotRequired[str]
    """Scattered unless given."""
    contrast: NotRequired[float]
    """1 unless given."""
    mask: NotRequired[Elements]
    foil: NotRequired[Foil]
    """The other picture of two, which has the same positions."""


def positions(elements: Elements) -> Floats:
    return np.array([elements["x"], elements["y"]]).T


def orientations(elements: Elements) -> Floats:
    return np.radians(elements["theta_deg"])


def display_of(geometry: Geometry) -> Display:
    return DISPLAYS[geometry.get("layout", "scattered")]


def draw_array(geometry: Geometry, size_px: int) -> Picture:
    xy, theta, contrast = positions(geometry), orientations(geometry), geometry.get("contrast", 1)
    return draw_patches(xy, theta, geometry["frequency"], contrast, display_of(geometry), size_px)


def pictures_of(geometry: Geometry) -> Sequence[Geometry]:
    """In the order shown."""
    target = geometry.copy()
    if not (foil := target.pop("foil", None)):
        return [geometry]
    other: Geometry = {**target, "theta_deg": foil["theta_deg"], "path": []}
    return [other, target] if foil["is_first"] else [target, other]


def make_background(count: int, rng: np.random.Generator, display: Display = SCATTERED) -> Elements:
    """An array that never had a target."""
    return _stored(display.fill(rng, count, np.empty((0, 2))), rng.uniform(0, 180, count))


def make_array(
    design: AlignmentDesign,
    n: int,
    jitter_deg: float,
    turn_deg: float,
    rng: np.random.Generator,
    *,
    elements: int | None = None,
    tilt_deg: float | None = None,
    patch_contrast: float | None = None,
) -> Geometry:
    """An array with a target. A level that is not given is the design's first."""
    count = elements or design.element_counts[0]
    contrast = patch_contrast or design.contrasts[0]
    tilt_deg = design.tilts_deg[0] if tilt_deg is None else tilt_deg
    if design.display is GRID:
        path, direction_deg = place_grid_path(rng, count, n, turn_deg)
    else:
        path, direction_deg = place_path(
            rng, count, n, turn_deg, design.position_jitter, design.spacing_jitter
        )
    xy = design.display.fill(rng, count, path)
    theta_deg = rng.uniform(0, 180, count)
    theta_deg[:n] = direction_deg + tilt_deg + rng.uniform(-jitter_deg, jitter_deg, n)
    # Shuffled, so that an index says nothing about the target.
    order = rng.permutation(count)
    stored = _stored(xy[order], theta_deg[order])
    geometry: Geometry = {
        "x": stored["x"],
        "y": stored["y"],
        "theta_deg": stored["theta_deg"],
        "frequency": design.frequency,
        "path": order.argsort()[:n].tolist(),
    }
    if design.display is not SCATTERED:
        geometry["layout"] = design.layout
    if contrast != 1:
        geometry["contrast"] = contrast
    if design.mask_ms:
        geometry["mask"] = make_background(count, rng, design.display)
    return geometry


def array_for(
    design: AlignmentDesign, conditions: Conditions, rng: np.random.Generator
) -> Geometry:
    optional = {name: conditions.get(name) for name in ("elements", "tilt_deg", "patch_contrast")}
    n, jitter_deg, turn_deg = (conditions[name] for name in ("n", "jitter_deg", "turn_deg"))
    return make_array(design, n, jitter_deg, turn_deg, rng, **optional)


def without_target(geometry: Geometry, rng: np.random.Generator) -> Geometry:
    """The same positions in the same order. The path's elements get random orientations.

    They get them by exchange with others, so that the set of orientations stays the same too. A
    straight path fits a grid only near a diagonal, and an excess of diagonals would give it away.
    """
    theta_deg, path = np.array(geometry["theta_deg"]), geometry["path"]
    others = rng.choice(np.delete(np.arange(len(theta_deg)), path), len(path), replace=False)
    theta_deg[path], theta_deg[others] = theta_deg[others], theta_deg[path]
    return {**geometry, "theta_deg": theta_deg.tolist(), "path": []}


def _stored(xy: Floats, theta_deg: Floats) -> Elements:
    x, y = xy.T.tolist()
    return {"x": x, "y": y, "theta_deg": (theta_deg % 180).round(DECIMALS).tolist()}
