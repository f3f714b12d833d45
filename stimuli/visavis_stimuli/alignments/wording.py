"""What subjects read, and the sentences for a methods section."""

import math
from collections.abc import Sequence

from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.gabor import sigma_px
from visavis_stimuli.alignments.layout import FIELD_PX, IMAGE_PX, min_distance_px, target_spacing_px
from visavis_stimuli.paradigm import Timing

END_FACTOR_SHIFT = math.log10((math.pi / 2) ** 2 / (2 / math.pi) ** 2)

_TARGET = (
    "You will see images made of many small dashes. In every image, a few dashes follow one "
    "another to form a path, and each points roughly along it. The path's length, place and "
    "direction change from image to image."
)
_GUESS = "Some paths are very hard to see. If you are unsure, make your best guess."

TEXTS = {
    "instructions": f"{_TARGET}\n\nFind the path and click on any one of its dashes.\n\n"
    f"{_GUESS} There is no time limit, but try to spend no more than about 20 seconds on an image.",
    "instructions_timed": f"{_TARGET}\n\nLook at the centre before each image: it appears only "
    "briefly, and may be followed by a second image that holds no path. When the frame is empty, "
    f"click where you saw one of the path's dashes.\n\n{_GUESS}",
    "caption_plain": "A few of these dashes form a path. Can you find it?",
    "caption_marked": "Here it is. A click on any of the circled dashes is correct.",
    "caption_harder": "Often the path is harder to see, like this one.",
}


def describe_design(design: AlignmentDesign, timing: Timing) -> str:
    return " ".join([*_stimuli(design), _repeats(design), *_task(timing), *_model(design)])


def _stimuli(design: AlignmentDesign) -> list[str]:
    sentences = [
        f"Each stimulus was an array of {design.elements} Gabor patches (cosine phase, "
        f"{design.frequency:g} cycles per pixel, σ = {sigma_px(design.frequency):.2f} pixels) on "
        f"mid-grey, defined on a square of {IMAGE_PX} pixels (Blusseau et al., 2015)."
    ]
    shape = "a straight line"
    if any(design.turns_deg):
        shape = (
            f"a path that turned by {_listed(design.turns_deg)}° at each inner element, left or "
            "right at random (after Field, Hayes and Hess, 1993)"
        )
    jitter = f"uniform jitter within ±{_listed(design.jitters_deg)}°"
    sentences.append(
        f"The target was {_listed(design.lengths)} patches, "
        f"{target_spacing_px(design.elements):.1f} pixels apart on {shape}, each oriented along it "
        f"with {jitter if any(design.jitters_deg) else 'no jitter'}."
    )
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
        f"central {FIELD_PX} pixels, at least {min_distance_px(design.elements):.1f} pixels from "
        "any other patch."
    )
    return sentences


def _repeats(design: AlignmentDesign) -> str:
    jitters_by_repeats: dict[int, list[float]] = {}
    for jitter_deg, repeats in design.repeats_by_jitter().items():
        jitters_by_repeats.setdefault(repeats, []).append(jitter_deg)
    counts = []
    for repeats, jitters_deg in jitters_by_repeats.items():
        levels = f"{'each of ' * (len(jitters_deg) > 1)}±{_listed(jitters_deg, 'and')}°"
        where = levels if len(jitters_by_repeats) > 1 else "each jitter"
        counts.append(f"{repeats} trial{'s' * (repeats > 1)} at {where}")
    crossed = "length and turning angle" if len(design.turns_deg) > 1 else "length"
    return f"For each {crossed}, a sequence held {', and '.join(counts)}. Their order was random."


def _task(timing: Timing) -> list[str]:
    if timing.image_ms:
        mask = f" and masked for {timing.mask_ms} ms by an array with no target"
        shown = (
            f"After a fixation cross of {timing.fixation_ms} ms the array was shown for "
            f"{timing.image_ms} ms{mask if timing.mask_ms else ''}; subjects then clicked once in "
            "an empty frame, where they judged a target element to have been."
        )
    else:
        shown = (
            "Subjects were asked to click on an element of the target. The array stayed until "
            "the first click anywhere in it, right or wrong."
        )
    return [
        shown,
        "A click was correct when the nearest element belonged to the target.",
        f"Trials were separated by {timing.gap_ms} ms of grey.",
    ]


def _model(design: AlignmentDesign) -> list[str]:
    unlimited = ", whatever the presentation time" if design.presentation_ms else ""
    return [
        "The model observer was the a contrario detector of Blusseau et al., with "
        f"{design.neighbours} neighbours. It was given the exact positions and orientations"
        f"{unlimited}.",
        "Of the chains that it grew from them, it took the one with the lowest number of false "
        "alarms (NFA), significant or not, and clicked on its element nearest to its barycentre.",
        "With ω* the largest angle between a chain's elements and their links, the NFA's factor "
        "for the two ends was their probability (2ω*/π)², in place of the (πω*/2)² of the "
        f"paper's Eq. 5 and 6; this lowers every log₁₀ NFA by {END_FACTOR_SHIFT:.3f} and changes "
        "no ranking.",
        "A target's own NFA was computed in the same way from its elements, whether or not the "
        "detector found them.",
    ]


def _listed(values: Sequence[float], conjunction: str = "or") -> str:
    *most, last = (f"{value:g}" for value in sorted(values))
    return f"{', '.join(most)} {conjunction} {last}" if most else last
