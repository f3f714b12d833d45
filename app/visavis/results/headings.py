"""Columns that hold one thing for programs and show another to people."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from visavis.tabular.writing import Cell, Heading

_EXPONENT = re.compile(r"(?<=\d)e\+?(-?)0*(\d+)")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Coded(Heading):
    """Its cells are names for programs, such as rt_s."""

    labels: Mapping[Cell, str] = field(default_factory=dict, compare=False)

    def show(self, cell: Cell) -> str:
        return self.labels.get(cell) or super().show(cell)


@dataclass(frozen=True)
class Scientific(Heading):
    """Shows 1e-09 as 1 × 10⁻⁹."""

    def show(self, cell: Cell) -> str:
        return _EXPONENT.sub(
            lambda found: " × 10" + (found[1] + found[2]).translate(_RAISED), super().show(cell)
        )


def interval_headings(style: str) -> Sequence[Heading]:
    return [Scientific("low", "95% low", style), Scientific("high", "95% high", style)]


def say_p(p: float) -> str:
    """What follows the letter p in a paper."""
    return "< 0.001" if p < 0.001 else f"= {p:.3f}"
