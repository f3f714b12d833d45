"""What a model returns, read as an answer. Nothing that could mean two things is guessed at."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from visavis_stimuli.stimulus import Answer
from visavis_stimuli.task import YES_NO

_ROUNDING = 0.02
"""How far from 1 probabilities may add up, or one of them lie above it, after rounding."""
_YES_NO = dict.fromkeys(["y", "true", "present", "1", "1.0"], "yes")
_YES_NO |= dict.fromkeys(["n", "false", "absent", "0", "0.0"], "no")


class BadReply(ValueError):
    """Its message is a sentence for the model's author."""


def read_reply(reply: Any, choices: Sequence[str], rng: np.random.Generator) -> Answer:
    """With no choices, it is a click. None is no answer, and `rng` settles a tie."""
    if reply is None:
        return Answer()
    if not choices:
        return _click(reply)
    if not hasattr(reply, "items"):
        return Answer(choice=_choice(reply, choices))
    probabilities = _probabilities(reply, choices)
    best = max(probabilities.values())
    tied = [choice for choice in choices if probabilities[choice] == best]
    return Answer(choice=tied[rng.integers(len(tied))], probabilities=probabilities)


def choice_named(text: str, choices: Sequence[str]) -> str | None:
    """Letter case does not count, 3.0 is the choice 3, and True or 1 is yes."""
    if text in choices:
        return text
    text = text.strip().casefold()
    if tuple(choices) == YES_NO:
        text = _YES_NO.get(text, text)
    alike = [each for each in choices if each.casefold() == text or _number(each) == _number(text)]
    return alike[0] if len(alike) == 1 else None


def _number(text: str) -> float:
    """NaN, which equals nothing, if it is none."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def _plain(value: Any) -> Any:
    """Arrays, tensors and their scalars as Python's own values; a list of one as its item."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple) and len(value) == 1:
        return _plain(value[0])
    return value


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _click(reply: Any) -> Answer:
    pair = _plain(reply)
    if isinstance(pair, Mapping) and pair.keys() == {"x", "y"}:
        pair = pair["x"], pair["y"]
    if isinstance(pair, list | tuple) and len(pair) == 2:
        x, y = map(_plain, pair)
        if _is_finite(x) and _is_finite(y):
            return Answer(float(x), float(y))
    raise BadReply(f"It answered {reprlib.repr(reply)}, and must give a click's (x, y) in pixels.")


def _choice(reply: Any, choices: Sequence[str]) -> str:
    value = _plain(reply)
    if isinstance(value, str | Real) and (choice := choice_named(str(value), choices)):
        return choice
    hint = ""
    if isinstance(value, int):
        hint = " For a place in that list, return trial.choices[place]."
    elif isinstance(value, list | tuple) and len(value) == len(choices):
        hint = " For probabilities, return dict(zip(trial.choices, probabilities))."
    raise BadReply(f"{reprlib.repr(value)} is not one of the choices: {', '.join(choices)}.{hint}")


def _probabilities(reply: Any, choices: Sequence[str]) -> dict[str, float]:
    """Scaled to add up to 1, since a network may have more classes than the task has choices."""
    given: dict[str, float] = {}
    for key, value in reply.items():
        choice, probability = _choice(key, choices), _plain(value)
        if choice in given:
            raise BadReply(f"It gave {choice} two probabilities.")
        if not (_is_finite(probability) and 0 <= probability <= 1 + _ROUNDING):
            raise BadReply(
                f"It gave {choice} the probability {reprlib.repr(probability)}, which must be a "
                "number from 0 to 1. Logits need a softmax."
            )
        given[choice] = float(probability)
    total = sum(given.values())
    if len(given) < len(choices) and abs(total - 1) > _ROUNDING:
        left_out = ", ".join(each for each in choices if each not in given)
        raise BadReply(f"Its probabilities add up to {total:.3g}, and it gave none for {left_out}.")
    if not total:
        raise BadReply("It gave every choice the probability 0.")
    return {choice: given.get(choice, 0) / total for choice in choices}
