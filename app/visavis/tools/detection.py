"""The contour detector on a user's file: an image, or a table of elements."""

import math
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, BinaryIO

import numpy as np

from visavis.errors import Refused
from visavis.tabular.reading import TextTable, read_table
from visavis.tools.angles import CONVENTIONS, UNITS, Angles
from visavis_stimuli.alignments import MAX_ELEMENTS, Detection, detect_all
from visavis_stimuli.array_types import Floats

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_UNIT_OF_COLUMN = {"theta_deg": "degrees", "theta_rad": "radians", "theta": "degrees"}
# Headings that add up along a path may pass one turn, but hardly two.
_MAX_RADIANS = 4 * math.pi
_FAINTEST_WORTH_SAYING = 0.1


@dataclass(frozen=True)
class Found:
    file: str
    xy: Floats
    theta_deg: Floats
    """From the x axis toward the y axis, whatever the file's convention."""
    detections: list[Detection]
    """The best chain, then the other significant ones."""
    notes: list[str]
    """What was assumed or left out in reading the file."""
    grey: Any = None
    y_is_up: bool = False

    @property
    def verdict(self) -> str:
        if not len(self.xy):
            return "No Gabor patches: the image is one shade of grey throughout."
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
            "notes": self.notes,
        }

    def overlay_png(self) -> bytes:
        from visavis_stimuli.alignments.overlay import draw_overlay

        y_sign = -1 if self.y_is_up else 1
        theta = np.radians(y_sign * self.theta_deg % 180)
        return draw_overlay(self.grey, self.xy * (1, y_sign), theta, self.detections)


def readable_suffixes() -> list[str]:
    from visavis_stimuli.alignments.image_files import image_suffixes

    return [*TABLE_SUFFIXES, *sorted(image_suffixes())]


def detect_in_file(file: BinaryIO, name: str, neighbours: int, angles: Angles) -> Found:
    suffix = PurePath(name).suffix.lower()
    try:
        if _names_an_image(suffix):
            return _detect_in_image(file, name, neighbours)
        return _detect_in_table(file, name, neighbours, angles)
    except ValueError as error:
        raise Refused(f"{name}: {error}") from None


def _names_an_image(suffix: str) -> bool:
    """To list every suffix, Pillow imports all of its readers."""
    is_usual = suffix in (".png", ".jpg", ".jpeg")
    return is_usual or (suffix not in TABLE_SUFFIXES and suffix in readable_suffixes())


def _detect_in_image(file: BinaryIO, name: str, neighbours: int) -> Found:
    from visavis_stimuli.alignments.images import detect_image

    seen = detect_image(file, neighbours)
    notes = []
    if seen.marks:
        notes.append(f"Marks that are not patches, such as letters, left out: {seen.marks}.")
    if seen.faintest > _FAINTEST_WORTH_SAYING:
        notes.append(
            f"A patch with under {seen.faintest:.0%} of the strong ones' contrast would not show."
        )
    theta_deg = np.degrees(seen.theta).round(3)
    return Found(name, seen.xy.round(3), theta_deg, seen.detections, notes, seen.grey)


def _detect_in_table(file: BinaryIO, name: str, neighbours: int, angles: Angles) -> Found:
    if angles.convention not in CONVENTIONS or angles.unit not in (None, *UNITS):
        raise ValueError("There is no such convention or unit of angles.")
    convention = CONVENTIONS[angles.convention]
    table = read_table(file, name, ["x", "y"], _UNIT_OF_COLUMN, max_rows=MAX_ELEMENTS)
    xy = np.column_stack([table.numbers("x"), table.numbers("y")])
    given_deg, unit = _angles_deg(table, angles.unit)
    theta_deg = convention.zero_deg + convention.sign * given_deg
    detections = detect_all(xy, np.radians(theta_deg), neighbours)
    note = f"Angles were taken as {unit} {convention} (convention: {angles.convention})."
    return Found(name, xy, theta_deg, detections, [note], y_is_up=convention.y_is_up)


def _angles_deg(table: TextTable, stated_unit: str | None) -> tuple[Floats, str]:
    """A table's angles, and the unit that it had them in."""
    column = next((name for name in _UNIT_OF_COLUMN if name in table), None)
    if column is None:
        raise Refused(f"{table.source} has no column named {' or '.join(_UNIT_OF_COLUMN)}.")
    values, unit = table.numbers(column), stated_unit or _UNIT_OF_COLUMN[column]
    largest = np.abs(values).max()
    if unit == "radians" and np.median(np.abs(values)) > _MAX_RADIANS:
        raise ValueError(
            f"{column} reaches {largest:g}, so it is probably in degrees, and not radians. "
            "Choose that unit (--unit degrees)."
        )
    if not stated_unit and unit == "degrees" and largest < _MAX_RADIANS and (values % 1).any():
        raise ValueError(
            f"{column} stays within ±{largest:.3g}, so it is probably in radians. "
            "Choose the unit (--unit radians, or --unit degrees if it really is in degrees)."
        )
    return np.degrees(values) if unit == "radians" else values, unit
