"""Where a setting stands in the study form, and when it applies."""

from collections.abc import Mapping
from dataclasses import dataclass

ORDER = "Sequences and feedback"
STIMULI = "More about the stimuli"
TIMING = "Timing"
ANSWERS = "Deadline and confidence"
MODELS = "Built-in models"
QUALITY = "Data quality"
ADAPTIVE = "Adaptive procedure"


@dataclass(frozen=True)
class Place:
    """A setting that has none is always in view."""

    fold: str = ""
    """The title of the fold that it is in. Settings of any section can share one."""
    when: tuple[str, ...] = ()
    """Another setting's name, then those of its values at which this one applies.

    Values are as the form writes them, and a switch is "on" or "". A name with a dot, such as
    `design.task`, is in another section. If that setting does not apply, neither does this one.
    """
    unless: tuple[str, ...] = ()
    """The same, for the values at which it does not apply."""


Placing = Mapping[str, Place]
"""By field name. A model's `placing` adds to those of its base classes."""
