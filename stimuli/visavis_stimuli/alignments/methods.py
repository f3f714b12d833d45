"""The sentences for a methods section. The core adds deadline, rating, feedback and order."""

import math
from collections.abc import Callable, Sequence

from visavis_stimuli.alignments import grid
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.displays import GRID
from visavis_stimuli.alignments.layout import FIELD_PX, min_distance_px, target_spacing_px
from visavis_stimuli.words import count_of, joined

END_FACTOR_SHIFT = math.log10((math.pi / 2) ** 2 / (2 / math.pi) ** 2)
_FACTORS = {
    "n": "length",
    "turn_deg": "turning angle",
    "elements": "number of patches",
    "tilt_deg": "kind of contour",
    "patch_contrast": "contrast",
    "presentation_ms": "presentation time",
}
_POINTING = {"snake": "along it", "ladder": "across it"}
_TAKEN_OUT = (
    "every position was kept, and the target's patches exchanged orientations with as many others, "
    "chosen at random"
)
_LOWER_OF_TWO = " in each array, and chose the array with the lower, or at random in a tie"
_DECISIONS = {
    "click": ", significant or not, and clicked on its element nearest to its barycentre",
    "yes/no": ", and answered yes if that NFA was below 1",
    "intervals": _LOWER_OF_TWO,
    "places": _LOWER_OF_TWO,
}


def describe_design(design: AlignmentDesign) -> str:
    layout = _grid if design.display is GRID else _scattered
    parts = (_patches, layout, _foils, _repeats, _task, _model)
    return " ".join(sentence for part in parts for sentence in part(design))


def _patches(design: AlignmentDesign) -> list[str]:
    display = design.display
    source = "after Field, Hayes and Hess, 1993" if display is GRID else "Blusseau et al., 2015"
    contrast = "" if design.contrast == 1 else f", nominal contrast {_listed(design.contrasts)}"
    return [
        f"Each stimulus was an array of {_listed(design.element_counts)} Gabor patches (cosine "
        f"phase, {design.frequency:g} cycles per pixel, σ = "
        f"{display.sigma_px(design.frequency):.2f} pixels{contrast}) on mid-grey, defined on a "
        f"square of {display.image_px} pixels ({source})."
    ]


def _scattered(design: AlignmentDesign) -> list[str]:
    shape = "a straight line"
    if any(design.turns_deg):
        shape = (
            f"a path that turned by {_listed(design.turns_deg)}° at each inner element, left or "
            "right at random (after Field, Hayes and Hess, 1993)"
        )
    sentences = [
        f"The target was {_listed(design.lengths)} patches, "
        f"{_pixels(design, target_spacing_px)} apart on {shape}, {_oriented(design)}."
    ]
    if design.spacing_jitter:
        sentences.append(
            f"Each step along the path varied uniformly within ±{100 * design.spacing_jitter:g}%."
        )
    if design.position_jitter:
        sentences.append(
            "Target patches were then displaced across the path uniformly within "
            f"±{100 * design.position_jitter:g}% of their spacing, and kept their orientations."
        )
    sentences.append(
        "The other patches had uniform orientations, and were placed one by one at random in the "
        f"central {FIELD_PX} pixels, at least {_pixels(design, min_distance_px)} from "
        "any other patch."
    )
    return sentences


def _grid(design: AlignmentDesign) -> list[str]:
    def cells(count: float) -> str:
        return _pixels(design, lambda elements: count * grid.cell_px(elements))

    return [
        f"The square was a grid of cells of {cells(1)}, with one patch in each.",
        f"The target was a path of {_listed(design.lengths)} segments, one cell long, with a patch "
        f"at every midpoint, {_oriented(design)}.",
        f"It started {grid.START_CELLS} cells from the centre, heading for the centre ± β, and "
        f"turned between segments by β = {_listed(design.turns_deg)}°, left or right at random, "
        f"plus a uniform ±{grid.TURN_JITTER_DEG}°.",
        "A segment whose midpoint fell in an occupied cell was lengthened by quarters of a cell. A "
        "path was drawn again if it left the image, or if two of its patches lay within half a "
        "cell.",
        "The other patches had uniform orientations, and lay uniformly within "
        f"{cells(grid.SCATTER_CELLS)} of their cell's centre on each axis.",
    ]


def _oriented(design: AlignmentDesign) -> str:
    jitter = f"uniform jitter within ±{_listed(design.jitters_deg)}°"
    pointing = _POINTING[design.contours[0]]
    if len(design.contours) > 1:
        pointing = "along it (a snake) or across it (a ladder)"
    return f"each oriented {pointing} with {jitter if any(design.jitters_deg) else 'no jitter'}"


def _foils(design: AlignmentDesign) -> list[str]:
    if design.task == "click":
        return []
    if design.task == "yes/no":
        return [
            "An array with no target was made from one with a target, whose conditions it took: "
            f"{_TAKEN_OUT}."
        ]
    return [f"Each array was paired with a foil made from it: {_TAKEN_OUT}."]


def _repeats(design: AlignmentDesign) -> list[str]:
    jitters_by_repeats: dict[int, list[float]] = {}
    for jitter_deg, repeats in design.repeats_by_jitter().items():
        jitters_by_repeats.setdefault(repeats, []).append(jitter_deg)
    counts = []
    for repeats, jitters_deg in jitters_by_repeats.items():
        levels = f"{'each of ' * (len(jitters_deg) > 1)}±{_listed(jitters_deg, 'and')}°"
        where = f" at {levels}" if len(jitters_by_repeats) > 1 else " at each jitter"
        counts.append(f"{count_of(repeats, 'trial')}{where * (len(design.jitters_deg) > 1)}")
    varied = [_FACTORS[name] for name, own in design.crossed_levels().items() if len(own) > 1]
    start = f"For each {joined(varied, 'and')}, a" if varied else "A"
    sentences = [f"{start} sequence held {', and '.join(counts)}."]
    if design.order != "adaptive":
        sentences.append("Their order was random.")
    if choices := design.trial.choices:
        nearly = ", to within one trial" if any(each % 2 for each in design.repeats) else ""
        sentences.append(
            f"In each condition “{choices[0]}” and “{choices[1]}” were right equally often{nearly}."
        )
    return sentences


def _task(design: AlignmentDesign) -> list[str]:
    timing = design.timing
    opening = (
        f"After a fixation cross of {timing.fixation_ms} ms the" if timing.fixation_ms else "The"
    )
    arrays = {
        "intervals": "two arrays were shown in turn, each",
        "places": "two arrays were shown side by side",
    }.get(design.task, "array was shown")
    if design.presentation_ms:
        mask = f" and masked for {timing.mask_ms} ms by an array with no target"
        how = f"for {_listed(design.presentations_ms)} ms{mask if timing.mask_ms else ''}"
    elif design.task == "click":
        how = "until the first click anywhere in it, right or wrong"
    else:
        how = "until the answer"
    if design.task == "intervals":
        how += f", with {timing.between_ms} ms of grey between them"
    return [
        f"{opening} {arrays} {how}.",
        _asked(design),
        f"Trials were separated by {timing.gap_ms} ms of grey.",
    ]


def _asked(design: AlignmentDesign) -> str:
    if design.task != "click":
        what = "whether it held a target" if design.task == "yes/no" else "which held the target"
        return f"Subjects said {what}, by key or button."
    asked = "Subjects were asked to click on an element of the target."
    if design.presentation_ms and not design.answer_during:
        asked = (
            "Subjects then clicked once in an empty frame, where they judged a target element to "
            "have been."
        )
    return f"{asked} A click was correct when the nearest element belonged to the target."


def _model(design: AlignmentDesign) -> list[str]:
    ignored = ["presentation time"] * bool(design.presentation_ms)
    ignored += ["contrast"] * (design.contrast != 1)
    unlimited = f", whatever the {joined(ignored, 'and')}" if ignored else ""
    ladders = []
    if "ladder" in design.contours:
        ladders = ["To find ladders, it turned every orientation by 90°."]
    if len(design.contours) > 1:
        ladders.append("It searched each array both ways, so every NFA was doubled.")
    return [
        "The model observer was the a contrario detector of Blusseau et al., with "
        f"{design.neighbours} neighbours. It was given the exact positions and orientations"
        f"{unlimited}.",
        "Of the chains that it grew from them, it took the one with the lowest number of false "
        f"alarms (NFA){_DECISIONS[design.task]}.",
        *ladders,
        "With ω* the largest angle between a chain's elements and their links, the NFA's factor "
        "for the two ends was their probability (2ω*/π)², in place of the (πω*/2)² of the "
        f"paper's Eq. 5 and 6; this lowers every log₁₀ NFA by {END_FACTOR_SHIFT:.3f} and changes "
        "no ranking.",
        "A target's own NFA was computed in the same way from its elements, whether or not the "
        "detector found them.",
    ]


def _pixels(design: AlignmentDesign, length_px: Callable[[int], float]) -> str:
    """A length for each number of elements, in the order in which those are listed."""
    lengths = [f"{round(length_px(count), 1):g}" for count in sorted(design.element_counts)]
    return f"{joined(lengths, 'or')} pixels"


def _listed(values: Sequence[float], conjunction: str = "or") -> str:
    return joined([f"{value:g}" for value in sorted(values)], conjunction)
