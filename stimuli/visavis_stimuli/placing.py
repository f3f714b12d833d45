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


def placing_of(model: type) -> Placing:
    declared = [vars(each).get("placing", {}) for each in reversed(model.__mro__)]
    return {name: place for placing in declared for name, place in placing.items()}


def is_of_another_choice(name: str, placing: Placing, values: Mapping[str, object]) -> bool:
    """Whether a setting belongs to a task, an order or the like that `values` have not chosen."""
    other, *choices = placing.get(name, Place()).when or ("",)
    if not isinstance(chosen := values.get(other), str):
        return False
    return chosen not in choices or is_of_another_choice(other, placing, values)
