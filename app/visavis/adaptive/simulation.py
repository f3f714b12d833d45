"""Adaptive sessions of subjects whose answers are known beforehand."""

from collections.abc import Sequence

import numpy as np

from visavis.adaptive.tracks import Pick, Tracks
from visavis_stimuli.array_types import Flags


def take_session(
    tracks: Tracks, correct: Sequence[bool] | Flags, rng: np.random.Generator
) -> list[int]:
    """The places in the pool that a subject is shown, in order.

    `correct` is what the subject would score on each stimulus of the pool.
    """
    return [pick.place for pick in picks_of_session(tracks, correct, rng)]


def picks_of_session(
    tracks: Tracks, correct: Sequence[bool] | Flags, rng: np.random.Generator
) -> list[Pick]:
    picks: list[Pick] = []
    answers: list[bool] = []
    while pick := tracks.pick(picks, answers, rng):
        picks.append(pick)
        answers.append(bool(correct[pick.place]))
    return picks
