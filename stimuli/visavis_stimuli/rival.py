"""A built-in model that a study may add beside its paradigm's own, with its parameters."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from visavis_stimuli.observer import Reply, View


class Rival(BaseModel, ABC):
    """Its fields are its parameters, written like those of a design. Each has a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: ClassVar[str]
    """In study files and commands, and the model's name unless it is given another."""
    summary: ClassVar[str]
    """One line for the study form."""

    @classmethod
    def is_defined_for(cls, design: Any) -> bool:
        return True

    @abstractmethod
    def observe(self, design: Any, view: View) -> Reply:
        """It knows the design, and of the trial only what is shown."""

    @abstractmethod
    def describe(self, design: Any) -> str:
        """What it did, for a methods section, to follow the words “The model NAME”."""
