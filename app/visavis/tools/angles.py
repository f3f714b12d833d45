"""The ways in which a table of elements may give its orientations."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Convention:
    y_is_up: bool
    is_clockwise: bool
    """As seen on the screen."""
    from_vertical: bool

    def __str__(self) -> str:
        turning = "clockwise" if self.is_clockwise else "anticlockwise"
        start = "vertical" if self.from_vertical else "horizontal"
        return f"{turning} from {start}, with y {'up' if self.y_is_up else 'down'}"

    @property
    def sign(self) -> int:
        """1 if its angles turn from the x axis toward the y axis, as the detector's do; else -1."""
        return 1 if self.is_clockwise != self.y_is_up else -1

    @property
    def zero_deg(self) -> int:
        return 90 if self.from_vertical else 0


CONVENTIONS = {
    "image": Convention(y_is_up=False, is_clockwise=True, from_vertical=False),
    "image-anticlockwise": Convention(y_is_up=False, is_clockwise=False, from_vertical=False),
    "image-vertical": Convention(y_is_up=False, is_clockwise=True, from_vertical=True),
    "maths": Convention(y_is_up=True, is_clockwise=False, from_vertical=False),
    "psychopy": Convention(y_is_up=True, is_clockwise=True, from_vertical=True),
}
UNITS = ("degrees", "radians")


@dataclass(frozen=True)
class Angles:
    """What the user says of a table's angles."""

    convention: str = "image"
    unit: str | None = None
    """None leaves it to the column's heading."""
