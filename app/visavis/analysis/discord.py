"""The stimuli on which two models have opposite outcomes. Only those can tell the two apart."""

from typing import NamedTuple

import numpy as np

from visavis_stimuli.array_types import Floats, Indices


class Discord(NamedTuple):
    """Stimuli, each list with the widest gap between the models' scores first."""

    first_only: Indices
    """Those on which the first model has the outcome, and the second has not."""
    second_only: Indices

    @property
    def most_balanced(self) -> int:
        return 2 * min(len(self.first_only), len(self.second_only))

    def in_turn(self) -> Indices:
        """One of each kind in turn, and then the rest of the commoner kind."""
        ranks = np.concatenate([np.arange(len(each)) for each in self])
        return np.concatenate(self)[np.argsort(ranks, kind="stable")]

    def balanced(self, count: int) -> Indices:
        """As many of one kind as of the other, so that neither model is the more accurate."""
        return self.in_turn()[: min(count - count % 2, self.most_balanced)]


def discord(outcomes: Floats, scores: Floats) -> Discord:
    """Both are two models × stimuli. An outcome is 1, 0, or NaN if there is no single one."""
    widest_first = np.argsort(-np.abs(scores[0] - scores[1]), kind="stable")
    lead = (outcomes[0] - outcomes[1])[widest_first]
    return Discord(widest_first[lead == 1], widest_first[lead == -1])
