"""The call that fits a claim's mixed models."""

from visavis.analysis.term_tests import Hypothesis, Tests, examine
from visavis.lab import Lab


def examine_in_steps(lab: Lab, hypothesis: Hypothesis) -> Tests:
    return examine(hypothesis, pause=lab.database.give_way)
