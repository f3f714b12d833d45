"""Signs that one session's answers are not those of an attentive person.

Each looks at that session alone, so a verdict never depends on who else took part.
"""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from visavis.analysis.trials import NO_CHOICE, Choices
from visavis_stimuli.array_types import Flags, Floats

FAST_MS = 300
SLIP_MS = 50
"""After a timed picture the answer can be ready when answers begin to count, so only a slip is
faster than this."""
ABOVE_CHANCE_P = 0.01
REPEATED_SHARE = 0.95
SAME_SPOT_SHARE = 0.05
"""Of the picture's width."""
_UNLIKELY_P = 0.05
_FEWEST_REPEATS = 5
_FEWEST_IN_A_ROW = 20
_FEWEST_AFFECTED = 3
_SPOTS_TRIED = 20
_CLOCK_SLACK, _CLOCK_SLACK_MS = 1.1, 2000
_LONGEST_CLAIM_MS = 60_000


def outruns_the_clock(claimed_ms: Floats, elapsed_ms: Floats) -> bool:
    """Whether the trials up to some answer claim more time than had passed when it arrived.

    Pauses and late deliveries only add to the time that passed. A very long trial counts for
    less, since it may have stood open in one browser while another went on.
    """
    so_far_ms = np.minimum(claimed_ms, _LONGEST_CLAIM_MS).cumsum()
    return bool((so_far_ms > _CLOCK_SLACK * elapsed_ms + _CLOCK_SLACK_MS).any())


def own_chance(response: Choices, answer: Choices) -> Floats:
    """Each trial's rate for someone who gave these same responses without looking."""
    given = np.bincount(response[response != NO_CHOICE], minlength=int(answer.max()) + 1)
    rates: Floats = given[answer] / len(response)
    return rates


def is_at_chance(
    correct: Flags, chance: Floats, easiest: Sequence[Flags], wider: Sequence[Flags]
) -> bool:
    """Whether no set of `easiest` trials, nor the whole session, was done better than chance.

    Too few trials show nothing either way. So each set must also score less than someone who
    knows half of the answers, and a set or the whole session clearly less. A guesser often does
    that well on one of two small sets. So it counts only if it is unlikely, or holds on the
    `wider` set around it.
    """
    half_known, parts = (1 + chance) / 2, [*easiest, np.ones_like(correct)]
    if any(_beats(correct[each], chance[each]) for each in parts):
        return False

    def knows_half(chosen: Flags) -> bool:
        return bool(correct[chosen].mean() >= half_known[chosen].mean())

    for own, around in zip(easiest, wider, strict=True):
        is_no_luck = knows_half(around) or _beats(correct[own], chance[own], _UNLIKELY_P)
        if knows_half(own) and is_no_luck:
            return False
    return any(_falls_short(correct[each], half_known[each]) for each in parts)


# With unequal rates the count varies less than this binomial, so both tests err on the safe side.
def _beats(correct: Flags, rates: Floats, p: float = ABOVE_CHANCE_P) -> bool:
    return bool(scipy.special.bdtrc(correct.sum() - 1, len(correct), rates.mean()) < p)


def _falls_short(correct: Flags, rates: Floats) -> bool:
    return bool(scipy.special.bdtr(correct.sum(), len(correct), rates.mean()) < _UNLIKELY_P)


def repeats_a_choice(response: Choices, answer: Choices) -> bool:
    """`answer` has the right choices. With none, a strong bias is a result, and no fault."""
    given = np.unique(response[response != NO_CHOICE])
    if (answer == NO_CHOICE).all():
        return len(given) == 1 and int((response != NO_CHOICE).sum()) >= _FEWEST_IN_A_ROW
    return any(_keeps_to((response == choice)[answer != choice]) for choice in given)


def repeats_a_click(clicks: NDArray[np.complex128], correct: Flags, width_px: int) -> bool:
    """`clicks` are x + iy, and NaN for a miss."""
    spots = clicks[:: max(1, len(clicks) // _SPOTS_TRIED)]
    near = (abs(clicks - spot) <= SAME_SPOT_SHARE * width_px for spot in spots)
    return any(_keeps_to(is_there[~(is_there & correct)]) for is_there in near)


def _keeps_to(is_same: Flags) -> bool:
    """Over the trials that called for another answer: nearly all of them, or half in a row."""
    count = np.count_nonzero(is_same)
    if count >= max(_FEWEST_REPEATS, REPEATED_SHARE * len(is_same)):
        return True
    needed = max(_FEWEST_IN_A_ROW, len(is_same) / 2)
    return bool(count >= needed and _longest_run(is_same) >= needed)


def _longest_run(is_same: Flags) -> int:
    breaks = np.flatnonzero(~np.concatenate([[False], is_same, [False]]))
    return int(np.diff(breaks).max()) - 1


def fast_limit_ms(locked_ms: Floats) -> Floats:
    """The reaction time below which nobody has looked, given when answers began to count."""
    return np.maximum(locked_ms + SLIP_MS, FAST_MS)


def affects_much(is_affected: Flags) -> bool:
    """Over a third of the trials."""
    count = np.count_nonzero(is_affected)
    return bool(count >= _FEWEST_AFFECTED and 3 * count > len(is_affected))
