"""Test stimuli that were picked out of a larger study, the pool, as those that part two models."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

MAX_SELECTED = 1000
_Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]


class Selection(BaseModel):
    """It holds all that is needed to make them again, so the pool may be deleted or elsewhere."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    models: tuple[_Name, _Name]
    pool: _Name
    pool_stimuli: int = Field(ge=2)
    """How many test stimuli there were to choose from."""
    pool_seed: Annotated[str, Field(pattern=r"^[0-9]{1,19}$")]
    """As text, since a form's numbers cannot hold so many digits."""
    pool_design: dict[str, Any]
    stimuli: dict[_Name, tuple[int, int]] = Field(min_length=2, max_length=MAX_SELECTED)
    """By name: each one's sequence and trial in the pool."""

    @property
    def title(self) -> str:
        """For its study, until that is given another."""
        return f"Where {' and '.join(self.models)} differ"

    def describe(self) -> str:
        """For a methods section, after the description of the pool's stimuli."""
        first, second = self.models
        return (
            f"Sequences of that kind made a pool of {self.pool_stimuli:,} test stimuli (seed "
            f"{self.pool_seed}). The {len(self.stimuli)} test stimuli were selected from it as "
            f"ones on which the models “{first}” and “{second}” had opposite outcomes, half of "
            "them each way. They were therefore no random sample, and their conditions and right "
            "answers were not balanced."
        )
