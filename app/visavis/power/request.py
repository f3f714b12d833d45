"""What the experimenter asks of a power analysis. The command and the form both fill this in."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from visavis.validation import Checked, Text

MAX_SIZES = 24
"""Numbers of subjects × numbers of sequences."""


def _listed(values: Any) -> Any:
    return re.findall(r"[^\s,;]+", values) if isinstance(values, str) else values


_Logits = Annotated[float, Field(ge=0, le=10)]


class PowerRequest(Checked):
    """What is None is taken from the design, from pilots, or from typical values."""

    subjects: Annotated[
        tuple[Annotated[int, Field(ge=1, le=1000)], ...],
        BeforeValidator(_listed),
        Field(min_length=1, max_length=MAX_SIZES),
    ] = (6, 12, 24)
    sequences: Annotated[
        tuple[Annotated[int, Field(ge=1)], ...],
        BeforeValidator(_listed),
        Field(max_length=MAX_SIZES),
    ] = ()
    runs: int = Field(200, ge=10, le=5000)
    seed: int = Field(0, ge=0, lt=2**63)
    x: Text | None = Field(None, max_length=200)
    condition: Text | None = Field(None, max_length=200)
    effect: float | None = Field(None, ge=-1e6, le=1e6)
    effect_sd: float | None = Field(None, ge=0, le=1e6)
    threshold: float | None = Field(None, ge=-1e12, le=1e12)
    slope: float | None = Field(None, ge=-1e9, le=1e9)
    rate: float | None = Field(None, gt=0, lt=1)
    subject_sd: _Logits | None = None
    stimulus_sd: _Logits | None = None
