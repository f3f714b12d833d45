"""Makes one array of a design, as the plain JSON that is stored."""

from typing import NotRequired, TypedDict

import numpy as np

from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.layout import DECIMALS, fill_field, place_path
from visavis_stimuli.alignments.nfa import Floats


class Elements(TypedDict):
    x: list[float]
    y: list[float]
    theta_deg: list[float]


class Geometry(Elements):
    frequency: float
    path: list[int]
    """The target's elements, in order along it."""
    mask: NotRequired[Elements]


def positions(elements: Elements) -> Floats:
    return np.array([elements["x"], elements["y"]]).T


def orientations(elements: Elements) -> Floats:
    return np.radians(elements["theta_deg"])


def make_background(count: int, rng: np.random.Generator) -> Elements:
    """An array with no target."""
    return _stored(fill_field(rng, count, np.empty((0, 2))), rng.uniform(0, 180, count))


def make_array(
    design: AlignmentDesign, n: int, jitter_deg: float, turn_deg: float, rng: np.random.Generator
) -> Geometry:
    path, direction_deg = place_path(
        rng, design.elements, n, turn_deg, design.position_jitter, design.spacing_jitter
    )
    xy = fill_field(rng, design.elements, path)
    theta_deg = rng.uniform(0, 180, design.elements)
    theta_deg[:n] = direction_deg + rng.uniform(-jitter_deg, jitter_deg, n)
    # Shuffled, so that an index says nothing about the target.
    order = rng.permutation(design.elements)
    elements = _stored(xy[order], theta_deg[order])
    geometry: Geometry = {
        "x": elements["x"],
        "y": elements["y"],
        "theta_deg": elements["theta_deg"],
        "frequency": design.frequency,
        "path": order.argsort()[:n].tolist(),
    }
    if design.mask_ms:
        geometry["mask"] = make_background(design.elements, rng)
    return geometry


def _stored(xy: Floats, theta_deg: Floats) -> Elements:
    x, y = xy.T.tolist()
    return {"x": x, "y": y, "theta_deg": (theta_deg % 180).round(DECIMALS).tolist()}
