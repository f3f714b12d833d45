"""A picture of what the detector found."""

import io
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw
from scipy.spatial import cKDTree

from visavis_stimuli.alignments.detector import Detection
from visavis_stimuli.array_types import Floats

SIDE_PX = (1000, 2000)
"""The longer side: at least the first, so that marks are smooth, and at most the second."""
ELEMENT_COLOUR = "#f0e442"
BEST_COLOUR = "#d55e00"
OTHER_COLOUR = "#56b4e9"
NOT_SIGNIFICANT_COLOUR = "#222222"


def draw_overlay(
    grey: ArrayLike | None, xy: ArrayLike, theta: ArrayLike, detections: Sequence[Detection]
) -> bytes:
    """A PNG of the elements as dashes, over the image (levels 0…255) if there is one.

    The first chain is orange, or black if it is not significant, and the others are blue.
    """
    points = np.asarray(xy, np.float64).reshape(-1, 2)
    picture, points = _blank_page(points) if grey is None else _image_page(grey, points)
    gap_px = max(picture.size) / 20
    if len(points) > 1:
        gap_px = min(gap_px, float(np.median(cKDTree(points).query(points, [2])[0])))
    line_px = max(round(gap_px / 14), 1)
    pen = ImageDraw.Draw(picture)

    for rank, detection in reversed(list(enumerate(detections))):
        colour = OTHER_COLOUR if rank else BEST_COLOUR
        if not detection.significant:
            colour = NOT_SIGNIFICANT_COLOUR
        chain = points[detection.chain]
        pen.line(chain.ravel().tolist(), colour, line_px + 1)
        for centre in chain.tolist():
            pen.circle(centre, max(0.45 * gap_px, 2), outline=colour, width=line_px + 1)

    angles = np.asarray(theta, np.float64)
    half_dash = (0.35 if grey is None else 0.2) * gap_px * np.c_[np.cos(angles), np.sin(angles)]
    for dash in np.hstack([points - half_dash, points + half_dash]).tolist():
        pen.line(dash, "white" if grey is None else ELEMENT_COLOUR, line_px)

    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=3)
    return file.getvalue()


def _image_page(grey: ArrayLike, points: Floats) -> tuple[Image.Image, Floats]:
    picture = Image.fromarray(np.rint(np.clip(grey, 0, 255)).astype(np.uint8))
    zoom = np.clip(max(picture.size), *SIDE_PX) / max(picture.size)
    width, height = (max(round(side * zoom), 1) for side in picture.size)
    scale = np.divide((width, height), picture.size)
    return picture.resize((width, height)).convert("RGB"), (points + 0.5) * scale - 0.5


def _blank_page(points: Floats) -> tuple[Image.Image, Floats]:
    side_px = np.clip(30 * np.sqrt(len(points)), *SIDE_PX)
    margin_px = 0.04 * side_px
    if len(points):
        points = points - points.min(axis=0)
        points = points * (side_px - 2 * margin_px) / (points.max() or 1) + margin_px
    width, height = np.rint(points.max(axis=0, initial=margin_px) + margin_px).astype(int).tolist()
    return Image.new("RGB", (width, height), (128, 128, 128)), points
