"""The contour detector on a user's file: an image, or a table of elements."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, BinaryIO

import numpy as np

from visavis.analysis.trials import Floats
from visavis.errors import Refused
from visavis.tabular.reading import read_table
from visavis_stimuli.alignments import MAX_ELEMENTS, Detection, detect_all

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


@dataclass(frozen=True)
class Found:
    file: str
    xy: Floats
    theta_deg: Floats
    detections: list[Detection]
    """The best chain, then the other significant ones."""
    grey: Any = None

    @property
    def verdict(self) -> str:
        if not len(self.xy):
            return "No Gabor patches were found, so there is no contour."
        if not self.detections:
            return f"{len(self.xy):,} elements, which form no chain."
        best, *others = self.detections
        chain = f"{len(best.chain)} elements, log10 NFA {best.log10_nfa:.2f}"
        if not best.significant:
            return f"{len(self.xy):,} elements and no significant chain. The best has {chain}."
        more = f" Other significant chains: {len(others)}." if others else ""
        return f"{len(self.xy):,} elements. The best chain is significant: {chain}.{more}"

    def as_json(self) -> dict[str, Any]:
        best, *others = self.detections or [Detection(None, [], None)]
        return {
            "file": self.file,
            "elements": np.column_stack([self.xy, self.theta_deg]).tolist(),
            **vars(best),
            "significant": best.significant,
            "other_chains": [vars(each) for each in others],
        }

    def overlay_png(self) -> bytes:
        from visavis_stimuli.alignments.overlay import draw_overlay

        return draw_overlay(self.grey, self.xy, np.radians(self.theta_deg), self.detections)


def detect_in_file(file: BinaryIO, name: str, neighbours: int) -> Found:
    try:
        if PurePath(name).suffix.lower() in IMAGE_SUFFIXES:
            from visavis_stimuli.alignments.images import detect_image

            seen = detect_image(file, neighbours)
            theta_deg = np.degrees(seen.theta).round(3)
            return Found(name, seen.xy.round(3), theta_deg, seen.detections, seen.grey)
        table = read_table(file, name, ["x", "y", "theta_deg"], max_rows=MAX_ELEMENTS)
        xy = np.column_stack([table.numbers("x"), table.numbers("y")])
        theta_deg = table.numbers("theta_deg")
        return Found(name, xy, theta_deg, detect_all(xy, np.radians(theta_deg), neighbours))
    except ValueError as error:
        raise Refused(f"{name}: {error}") from None
