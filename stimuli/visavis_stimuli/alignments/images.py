"""Images in, contours out: the detector on someone else's display."""

from dataclasses import dataclass

from visavis_stimuli.alignments.detector import Detection, detect_all
from visavis_stimuli.alignments.graph import check_neighbours
from visavis_stimuli.alignments.image_files import MAX_PIXELS, Source, read_image
from visavis_stimuli.alignments.overlay import draw_overlay
from visavis_stimuli.alignments.patch_fit import Pixels, Unreadable
from visavis_stimuli.alignments.patch_reading import find_elements, read_patches
from visavis_stimuli.array_types import Floats

__all__ = [
    "MAX_PIXELS",
    "ImageResult",
    "Unreadable",
    "detect_image",
    "draw_overlay",
    "find_elements",
    "read_image",
]


@dataclass(frozen=True)
class ImageResult:
    grey: Pixels
    xy: Floats
    theta: Floats
    detections: list[Detection]
    """As from `detect_all`; empty when the image is blank or its patches form no chain."""
    marks: int
    """How many things in the display, such as a letter or a fixation cross, were left out."""
    faintest: float
    """The share of the strong patches' contrast below which a patch would not have been found."""

    @property
    def best(self) -> Detection:
        return self.detections[0] if self.detections else Detection(None, [], None)

    def overlay_png(self) -> bytes:
        return draw_overlay(self.grey, self.xy, self.theta, self.detections)


def detect_image(source: Source, neighbours: int = 6) -> ImageResult:
    """The patches in an image file, and their chains. Raises Unreadable rather than guess."""
    check_neighbours(neighbours)
    grey = read_image(source)
    read = read_patches(grey)
    detections = detect_all(read.xy, read.theta, neighbours) if len(read.xy) else []
    return ImageResult(grey, read.xy, read.theta, detections, read.marks, read.faintest)
