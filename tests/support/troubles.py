"""A paradigm for a lab's own folder, whose stimuli go wrong as the design says.

Only while there is a file named `trouble` in the data folder, and only in a real build: a sample
has no training trials.
"""

import os
import signal
import time
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from visavis_stimuli import paradigm as base

SWITCH = Path(__file__).parents[1] / "trouble"


class TroubleDesign(base.Design):
    trouble: Literal["none", "slow", "error", "death"] = Field("none", title="Trouble")
    trials: int = Field(4, title="Trials")


class Troubles(base.Paradigm):
    def task(self, design):
        return base.labels(["left", "right"], base.Timing())

    def test_conditions(self, design):
        return [{"level": 1}] * design.trials

    def make_stimulus(self, design, conditions, rng):
        trouble = design.trouble if design.training_runs else "none"
        return base.Stimulus({"trouble": trouble, "grey": rng.uniform(0, 255)}, conditions, "left")

    def draw(self, geometry, size_px):
        print("Paradigms may print.", flush=True)
        trouble = geometry["trouble"] if SWITCH.exists() else "none"
        if trouble == "error":
            raise ArithmeticError("<b>The lamp</b> is out")
        if trouble == "death":
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.05 * (trouble == "slow"))
        return np.full((size_px, size_px), geometry["grey"], np.uint8)


PARADIGM = Troubles(name="troubles", design_type=TroubleDesign)
