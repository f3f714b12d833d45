"""The Demon's sheet: his random draw and spin, and pictures of it as SVG path data.

In space x points right, y up and z at the observer. The sheet spins about the x axis.
"""

import math
from dataclasses import dataclass

import numpy as np

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes import inference
from visavis_stimuli.bayes.demon import check_prior_and_seed, log_prior_density, project

Paths = dict[str, str]
"""Path data by name, with y down. The sheet's half side is 100."""

HALF_SIDE = 100
ARM = 90
ARC_RADIUS = 28
SCREEN_Z = 300
# The bystander who watches the spin stands to the observer's left, and a little higher.
BYSTANDER_AZIMUTH_DEG = -50
BYSTANDER_ELEVATION_DEG = 15
_SQUARE = HALF_SIDE * np.array([[-1.0, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0], [-1, -1, 0]])


@dataclass(frozen=True)
class Draw:
    world_deg: float
    """To a tenth of a degree."""
    slant_deg: float
    """From 0 to 90°: the other quarters of the turn give the same images."""
    image_deg: float
    """As the observer is told it: a whole number from 1 to 179."""


def draw_and_spin(prior_mean_deg: float, prior_sd_deg: float, seed: int) -> Draw:
    """One round: an angle from the prior, and a slant that is as likely as any other."""
    check_prior_and_seed(prior_mean_deg, prior_sd_deg, seed)
    # A stream of its own, or a matching draw with this seed would know the truth.
    (rng,) = np.random.default_rng(seed).spawn(1)
    angles_deg = np.arange(1, 1800) / 10
    prior = inference.normalise(log_prior_density(angles_deg, prior_mean_deg, prior_sd_deg))
    world_deg, slant_deg = rng.choice(angles_deg, p=prior), rng.uniform(0, 90)
    image_deg = np.clip(np.rint(project(world_deg, np.asarray(slant_deg))), 1, 179)
    return Draw(float(world_deg), slant_deg, float(image_deg))


def angle_paths(name: str, angle_deg: float, *, upside_down: bool = False) -> Paths:
    """An angle seen face on: its arms, at a length that tells nothing, and an arc between them."""
    tips = _arms(angle_deg)[:, :2] * (1, -1 if upside_down else 1)
    start, end = (_point(tip * ARC_RADIUS / ARM) for tip in tips[::2])
    arc = f"M{start}A{ARC_RADIUS} {ARC_RADIUS} 0 0 {int(not upside_down)} {end}"
    return {name: _path(tips), f"{name}-arc": arc}


def spin_paths(world_deg: float, slant_deg: float) -> Paths:
    """What a bystander sees: the sheet at this slant, and its projection on a screen."""
    cos, sin = math.cos(math.radians(slant_deg)), math.sin(math.radians(slant_deg))
    spin = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    arms = _arms(world_deg) @ spin
    shadow = arms * (1, 1, 0) + (0, 0, SCREEN_Z)
    return {
        "sheet": _seen_by_bystander(_SQUARE @ spin),
        "arms": _seen_by_bystander(arms),
        "rays": _seen_by_bystander(*np.stack([arms, shadow], axis=1)),
        "shadow": _seen_by_bystander(shadow),
    }


def stage_paths() -> Paths:
    """The parts of the bystander's view that never move."""
    return {
        "axle": _seen_by_bystander(1.3 * HALF_SIDE * np.array([[-1.0, 0, 0], [1, 0, 0]])),
        "screen": _seen_by_bystander(_SQUARE + np.array([0, 0, SCREEN_Z])),
    }


def _arms(angle_deg: float) -> Floats:
    """The left tip, the vertex and the right tip, before the spin."""
    half = math.radians(angle_deg) / 2
    across, up = ARM * math.sin(half), ARM * math.cos(half)
    return np.array([[-across, up, 0], [0, 0, 0], [across, up, 0]])


def _seen_by_bystander(*lines: Floats) -> str:
    around, above = math.radians(BYSTANDER_AZIMUTH_DEG), math.radians(BYSTANDER_ELEVATION_DEG)
    right = [math.cos(around), 0, -math.sin(around)]
    up = [-math.sin(around) * math.sin(above), math.cos(above), -math.cos(around) * math.sin(above)]
    onto_page = np.array([right, up]).T
    return "".join(_path(line @ onto_page) for line in lines)


def _path(points: Floats) -> str:
    return "M" + "L".join(map(_point, points))


def _point(point: Floats) -> str:
    x, y = point.tolist()
    return f"{x:.1f} {-y:.1f}"
