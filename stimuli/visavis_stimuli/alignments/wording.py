"""What subjects read, and the sentences for a methods section."""

from collections.abc import Sequence

from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.gabor import sigma_px
from visavis_stimuli.alignments.layout import IMAGE_PX, min_distance_px, target_spacing_px
from visavis_stimuli.paradigm import Timing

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
    return " ".join([*_stimuli(design), *_task(timing), _model(design)])


def _stimuli(design: AlignmentDesign) -> list[str]:
    sentences = [
        f"Each stimulus was an array of {design.elements} Gabor patches ({design.frequency:g} "
        f"cycles per pixel, σ = {sigma_px(design.frequency):.2f} pixels) on mid-grey, defined on a "
        f"square of {IMAGE_PX} pixels (Blusseau et al., 2015)."
    ]
    shape = "a straight line"
    if any(design.turns_deg):
        shape = (
            f"a path that turned left or right by {_either(design.turns_deg)}° at each element "
            "(after Field, Hayes and Hess, 1993)"
        )
    sentences.append(
        f"The target was {_either(design.lengths)} patches, "
        f"{target_spacing_px(design.elements):.1f} pixels apart on {shape}, each oriented along it "
        f"with uniform jitter within ±{_either(design.jitters_deg)}°."
    )
    if design.position_jitter:
        sentences.append(
            "Target patches were displaced across the path uniformly within "
            f"±{100 * design.position_jitter:g}% of their spacing."
        )
    if design.spacing_jitter:
        sentences.append(
            f"Each step along the path varied uniformly within ±{100 * design.spacing_jitter:g}%."
        )
    sentences.append(
        "The other patches had uniform orientations and positions, at least "
        f"{min_distance_px(design.elements):.1f} pixels from any other patch."
    )
    return sentences


def _task(timing: Timing) -> list[str]:
    if timing.image_ms:
        mask = f" and masked for {timing.mask_ms} ms by an array with no target"
        shown = (
            f"After {timing.fixation_ms} ms of fixation the array was shown for {timing.image_ms} "
            f"ms{mask if timing.mask_ms else ''}; subjects then clicked in an empty frame where "
            "they had seen a target element."
        )
    else:
        shown = "The array stayed until the subject clicked on an element of the target."
    return [
        shown,
        "A click was correct when the nearest element belonged to the target.",
        f"Trials were separated by {timing.gap_ms} ms of grey.",
    ]


def _model(design: AlignmentDesign) -> str:
    return (
        f"The model observer was the a contrario detector of Blusseau et al., with "
        f"{design.neighbours} neighbours: from positions and orientations it found the chain with "
        "the lowest number of false alarms (NFA), and clicked on the chain's element nearest to "
        "its barycentre."
    )


def _either(values: Sequence[float]) -> str:
    *most, last = (f"{value:g}" for value in sorted(values))
    return f"{', '.join(most)} or {last}" if most else last
