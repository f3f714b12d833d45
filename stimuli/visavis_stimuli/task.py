"""A task is plain data for the runner: timed frames, then prompts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase, digits
from typing import Literal

from visavis_stimuli.stimulus import Conditions

MAX_CHOICES = 20
MASK = "mask"
PICTURE_NAMES = ("image", "image2", "image3", "image4")
YES_NO = ("yes", "no")
INTERVALS = ("first", "second")
PLACES = {2: ("left", "right"), 3: ("left", "middle", "right"), 4: ("1", "2", "3", "4")}

Kind = Literal["click", "yes/no", "intervals", "places", "labels"]
Duration = int | str
"""Milliseconds, or the name of the condition that holds each trial's."""


@dataclass(frozen=True)
class Timing:
    """The usual trial: grey gap, fixation, picture, mask. A zero skips its frame."""

    gap_ms: Duration = 500
    fixation_ms: Duration = 0
    image_ms: Duration = 0
    """Zero keeps the picture up until the answer."""
    mask_ms: Duration = 0
    between_ms: Duration = 500
    """The grey between two intervals."""


@dataclass(frozen=True)
class Frame:
    show: Literal["gap", "fixation", "image", "mask"]
    ms: Duration | None
    """None keeps it up until the answer."""
    pictures: tuple[str, ...] = ()
    """Side by side: of PICTURE_NAMES, or MASK."""


@dataclass(frozen=True)
class Prompt:
    kind: Literal["click", "choice", "rating"]
    options: tuple[str, ...] = ()
    keys: tuple[tuple[str, ...], ...] = ()
    """For each option. The first is the one that subjects are told."""
    from_frame: int | None = None
    """Answers count from this frame's onset, and end the frames. None waits for them all."""
    deadline_ms: int = 0
    """From when answers count. Zero is none."""


@dataclass(frozen=True)
class Feedback:
    after: Literal["trial", "run"]
    in_test_too: bool


@dataclass(frozen=True)
class Task:
    """Make one with the functions below. The design adds deadline, rating and feedback."""

    kind: Kind
    frames: tuple[Frame, ...]
    choices: tuple[str, ...] = ()
    has_right_answer: bool = True
    """Without one, analyses count how often the first choice is given."""
    answer_during: bool = False
    deadline_ms: int = 0
    confidence_levels: int = 0
    feedback: Feedback | None = None

    @property
    def pictures(self) -> tuple[str, ...]:
        """The names of all that a trial shows, each once."""
        return tuple(dict.fromkeys(name for frame in self.frames for name in frame.pictures))

    @property
    def prompts(self) -> tuple[Prompt, ...]:
        kind: Literal["click", "choice"] = "choice" if self.choices else "click"
        keys = _keys(len(self.choices))
        answer = Prompt(kind, self.choices, keys, self._answered_from, self.deadline_ms)
        levels = tuple(digits[1 : self.confidence_levels + 1])
        rating = Prompt("rating", levels, tuple((level,) for level in levels))
        return (answer, rating) if levels else (answer,)

    @property
    def varies_by_trial(self) -> bool:
        return any(isinstance(frame.ms, str) for frame in self.frames)

    def durations_ms(self, conditions: Conditions) -> list[float | None]:
        """Of each frame, in a trial with these conditions."""
        return [conditions[ms] if isinstance(ms := each.ms, str) else ms for each in self.frames]

    def locked_ms(self, conditions: Conditions) -> float:
        """From the first picture's onset until answers count."""
        first = next(at for at, frame in enumerate(self.frames) if frame.pictures)
        return sum(ms or 0 for ms in self.durations_ms(conditions)[first : self._answered_from])

    @property
    def _answered_from(self) -> int | None:
        last = max(at for at, frame in enumerate(self.frames) if frame.show == "image")
        return last if self.answer_during or self.frames[last].ms is None else None


def click(timing: Timing | None = None) -> Task:
    """One picture, and a click on its target."""
    return Task("click", _frames(timing, PICTURE_NAMES[:1]))


def yes_no(timing: Timing | None = None) -> Task:
    """One picture. Is the target there?"""
    return Task("yes/no", _frames(timing, PICTURE_NAMES[:1]), YES_NO)


def two_intervals(timing: Timing) -> Task:
    """Two pictures in turn. Which has the target?"""
    if not timing.image_ms:
        raise ValueError("Two intervals need a presentation time.")
    return Task("intervals", _frames(timing, PICTURE_NAMES[:1], PICTURE_NAMES[1:2]), INTERVALS)


def places(count: int, timing: Timing | None = None) -> Task:
    """Pictures side by side. Which has the target?"""
    if count not in PLACES:
        raise ValueError(f"There is room for 2 to 4 pictures side by side, not {count}.")
    return Task("places", _frames(timing, PICTURE_NAMES[:count]), PLACES[count])


def labels(choices: Sequence[str], timing: Timing | None = None, *, scored: bool = True) -> Task:
    """One picture, and a choice of labels. If it is not `scored`, none of them is right."""
    if not 2 <= len(set(choices)) == len(choices) <= MAX_CHOICES:
        raise ValueError(f"A choice needs 2 to {MAX_CHOICES} labels that all differ.")
    task = Task("labels", _frames(timing, PICTURE_NAMES[:1]), tuple(choices))
    return replace(task, has_right_answer=scored)


def _frames(timing: Timing | None, *intervals: tuple[str, ...]) -> tuple[Frame, ...]:
    timing = timing or Timing()
    if timing.mask_ms and not timing.image_ms:
        raise ValueError("A mask needs a timed image: set a presentation time, or no mask.")
    frames = [Frame("fixation", timing.fixation_ms)]
    for at, pictures in enumerate(intervals):
        frames += [
            Frame("gap", timing.between_ms if at else 0),
            Frame("image", timing.image_ms or None, pictures),
            Frame("mask", timing.mask_ms, (MASK,) * len(pictures)),
        ]
    return Frame("gap", timing.gap_ms), *(frame for frame in frames if frame.ms != 0)


def _keys(count: int) -> tuple[tuple[str, ...], ...]:
    if count == 2:
        return ("ArrowLeft", "1"), ("ArrowRight", "2")
    return tuple((key,) for key in (digits[1:] if count < 10 else ascii_lowercase)[:count])
