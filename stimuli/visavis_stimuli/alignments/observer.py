"""The detector as an observer. It knows the design, and of a trial only what is shown."""

import math
from dataclasses import replace
from typing import cast

from visavis_stimuli.alignments.arrays import Elements, orientations, positions
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.detector import Detection, detect
from visavis_stimuli.array_types import Floats
from visavis_stimuli.paradigm import Reply, View


def observe(design: AlignmentDesign, view: View) -> Reply:
    seen = cast(list[Elements], view.elements)
    found = [best_chain(design, each)[0] for each in seen]
    if design.task == "click":
        pick = found[0].pick
        return None if pick is None else (seen[0]["x"][pick], seen[0]["y"][pick])
    if design.task == "yes/no":
        return "yes" if found[0].significant else "no"
    log10_nfas = [_rank(each) for each in found]
    best = [at for at, each in enumerate(log10_nfas) if each == min(log10_nfas)]
    return view.choices[int(view.rng.choice(best))]


def best_chain(design: AlignmentDesign, elements: Elements) -> tuple[Detection, Floats]:
    """Over the design's kinds of contour; with the orientations in which it was found."""
    xy = positions(elements)
    searches = [(detect(xy, theta, design.neighbours), theta) for theta in tried(design, elements)]
    found, theta = min(searches, key=lambda search: _rank(search[0]))
    if found.log10_nfa is not None:
        found = replace(found, log10_nfa=found.log10_nfa + log10_searches(design))
    return found, theta


def tried(design: AlignmentDesign, elements: Elements) -> list[Floats]:
    """The orientations for each kind of contour, turned so that it would be a snake."""
    return [orientations(elements) - math.radians(tilt_deg) for tilt_deg in design.tilts_deg]


def log10_searches(design: AlignmentDesign) -> float:
    """Looking for both snakes and ladders doubles the number of tests, and so every NFA."""
    return math.log10(len(design.contours))


def _rank(found: Detection) -> float:
    return math.inf if found.log10_nfa is None else found.log10_nfa
