"""The detector page's call."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path

from visavis.lab import Lab
from visavis.tools.angles import Angles
from visavis.tools.detection import Found, detect_in_file

# The largest image takes over half a gigabyte.
_turn_to_detect = threading.Lock()


@dataclass(frozen=True)
class Drawn(Found):
    """With its overlay ready, in place of the image's pixels."""

    overlay: bytes = b""

    def overlay_png(self) -> bytes:
        return self.overlay


def detect_upload(_lab: Lab, path: Path, name: str, neighbours: int, angles: Angles) -> Drawn:
    with _turn_to_detect, path.open("rb") as file:
        found = detect_in_file(file, name, neighbours, angles)
        return Drawn(**vars(replace(found, grey=None)), overlay=found.overlay_png())
