"""Other accounts of how people find an alignment, as observers beside the detector."""

from dataclasses import replace
from typing import cast

import numpy as np
from pydantic import Field

from visavis_stimuli.alignments import observer as detector
from visavis_stimuli.alignments.arrays import Elements, positions
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.hiding import pick_by_position, say_position_cue
from visavis_stimuli.alignments.path_posterior import PathWeights, weigh_paths
from visavis_stimuli.array_types import Floats
from visavis_stimuli.paradigm import Reply, Rival, View


class Noisy(Rival):
    name = "noisy"
    summary = "The detector, with noise on each orientation."

    noise_sd_deg: float = Field(
        10, gt=0, le=90, title="Noise SD (degrees)", description="Normal, on each element alone."
    )

    def observe(self, design: AlignmentDesign, view: View) -> Reply:
        blurred = [
            each | {"theta_deg": view.rng.normal(each["theta_deg"], self.noise_sd_deg)}
            for each in view.elements
        ]
        return detector.observe(design, replace(view, elements=blurred))

    def describe(self, design: AlignmentDesign) -> str:
        return (
            f"was the detector, with independent normal noise of SD {self.noise_sd_deg:g}° on each "
            "orientation, drawn once for each stimulus."
        )


class Positions(Rival):
    name = "positions"
    summary = "Sees where the elements are, and no orientation."

    @classmethod
    def is_defined_for(cls, design: AlignmentDesign) -> bool:
        # In a choice, arrays with and without a target have the same positions.
        return design.task == "click"

    def observe(self, design: AlignmentDesign, view: View) -> Reply:
        xy = positions(_seen(view)[0])
        return _click(xy, pick_by_position(design, xy))

    def describe(self, design: AlignmentDesign) -> str:
        return f"saw no orientations, and clicked on {say_position_cue(design)}."


class Bayesian(Rival):
    name = "bayesian"
    summary = "Sums the evidence for every smooth path, like an association field."

    turn_sd_deg: float = Field(
        15,
        ge=2,
        le=90,
        title="Turn SD (degrees)",
        description="How far it expects a path to bend at each element.",
    )
    orientation_sd_deg: float = Field(
        20,
        ge=2,
        le=90,
        title="Orientation SD (degrees)",
        description="How far it expects an element to point off the path.",
    )

    @classmethod
    def is_defined_for(cls, design: AlignmentDesign) -> bool:
        return design.task != "yes/no"  # It has no criterion.

    def observe(self, design: AlignmentDesign, view: View) -> Reply:
        weights = [self._weights(design, each) for each in _seen(view)]
        if design.task == "click":
            return _click(positions(_seen(view)[0]), int(weights[0].by_element.argmax()))
        # The least positive number makes a tie of two arrays whose every weight is 0.
        totals = np.array([each.total for each in weights]) + np.finfo(np.float64).tiny
        return dict(zip(view.choices, (totals / totals.sum()).tolist(), strict=True))

    def describe(self, design: AlignmentDesign) -> str:
        kinds = ", as a snake and as a ladder" * (len(design.contours) > 1)
        pointing = "the normal to the path" if design.contours == ["ladder"] else "the path"
        decision = (
            "clicked on the element with the greatest weight of paths through it"
            if design.task == "click"
            else "chose the array with the greater total weight, and gave each array's share of "
            "the two totals as its probability"
        )
        return (
            "summed over all paths of the design's lengths on the detector's neighbour graph, made "
            f"symmetric{kinds}. It weighted each by von Mises densities on its turns (SD "
            f"{self.turn_sd_deg:g}°) and on its elements' orientations about {pointing} (SD "
            f"{self.orientation_sd_deg:g}°), and {decision}."
        )

    def _weights(self, design: AlignmentDesign, elements: Elements) -> PathWeights:
        xy, spreads = positions(elements), (self.turn_sd_deg, self.orientation_sd_deg)
        kinds = [
            weigh_paths(xy, theta, design.lengths, design.neighbours, *spreads)
            for theta in detector.tried(design, elements)
        ]
        by_element = np.sum([each.by_element for each in kinds], axis=0)
        return PathWeights(sum(each.total for each in kinds), by_element)


def _seen(view: View) -> list[Elements]:
    return cast(list[Elements], view.elements)


def _click(xy: Floats, element: int) -> tuple[float, float]:
    x, y = xy[element]
    return float(x), float(y)


RIVALS = (Noisy, Positions, Bayesian)
