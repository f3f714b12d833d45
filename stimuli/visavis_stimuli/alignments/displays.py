"""The two kinds of display, by the design's `layout`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from visavis_stimuli.alignments.grid import GRID_PX, cell_px, fill_grid
from visavis_stimuli.alignments.layout import FIELD_PX, IMAGE_PX, fill_field, target_spacing_px
from visavis_stimuli.array_types import Floats


@dataclass(frozen=True)
class Display:
    image_px: int
    field_px: int
    """The side of the central square that holds every centre."""
    sigmas_per_period: int
    spacing_px: Callable[[int], float]
    """A step along the target, among this many elements."""
    fill: Callable[[np.random.Generator, int, Floats], Floats]
    """Adds the background to the target's positions, up to this many elements."""

    def sigma_px(self, frequency: float) -> float:
        return 1 / (self.sigmas_per_period * frequency)


SCATTERED = Display(IMAGE_PX, FIELD_PX, 4, target_spacing_px, fill_field)
GRID = Display(GRID_PX, GRID_PX, 2, cell_px, fill_grid)
DISPLAYS = {"scattered": SCATTERED, "grid": GRID}
