"""Counts and lists in sentences, for messages and methods sections."""

from collections.abc import Iterable, Sequence

_MAX_LISTED = 80
_MAX_CHARACTERS = 80


def count_of(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 trial" and "1,200 trials"."""
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def joined(words: Iterable[str], conjunction: str = "and") -> str:
    """Such as "a, b and c"."""
    *others, last = list(words) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def say_list(cells: Sequence[str], most: int = _MAX_LISTED) -> str:
    """Users' text for a message, on one line: "a, b and 12 more"."""
    shown = [each[:_MAX_CHARACTERS] for each in cells[:most]]
    said = ", ".join(each if each.isprintable() else repr(each) for each in shown)
    return f"{said} and {len(cells) - most:,} more" if len(cells) > most else said
