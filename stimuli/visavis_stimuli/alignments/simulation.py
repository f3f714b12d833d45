"""Simulated subjects, for trying out the analyses. They are no model of vision.

The constants are tuned so that the three published designs give about the published detection
rates and reaction times, and the grid about those of Field, Hayes and Hess. Other designs
extrapolate from those, and nothing supports the effects of a brief presentation, of contrast or of
ladders beyond their direction.
"""

import math
from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from visavis_stimuli.alignments.arrays import Geometry
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.displays import GRID
from visavis_stimuli.alignments.layout import hex_radius_px
from visavis_stimuli.array_types import Floats
from visavis_stimuli.paradigm import Answer, Stimulus

LOGITS_PER_DECADE = 0.75
SUBJECT_SD_LOGITS = 0.55
STIMULUS_SD_LOGITS = 0.9
LAPSE_RATE = 0.02
GRID_LOGITS = -1.5
LADDER_LOGITS = -1.5
YES_WHEN_UNSEEN_LOGITS = -1.8
BIAS_SD_LOGITS = 0.4


def simulate_subject(
    design: AlignmentDesign, stimuli: Sequence[Stimulus[Geometry]], rng: np.random.Generator
) -> list[tuple[Answer, float]]:
    count = len(stimuli)
    salience = (
        _ease_logits(design, stimuli)
        - LOGITS_PER_DECADE * _levels(stimuli, "target_log10_nfa")
        + STIMULUS_SD_LOGITS
        * scipy.special.ndtri([_luck(stimulus.geometry) for stimulus in stimuli])
        + rng.normal(0, SUBJECT_SD_LOGITS)
    )
    salience[_levels(stimuli, "target_present", 1) == 0] = -np.inf
    seen = rng.random(count) < (1 - LAPSE_RATE) * scipy.special.expit(salience)

    search = np.where(seen, 0.25 + 0.9 * scipy.special.expit(-salience / 2), 1.35)
    spread = rng.lognormal(0, 0.25) * rng.lognormal(0, 0.4, count)
    task, shown_ms = design.trial, _shown_ms(design, stimuli)
    locked_ms = np.zeros(count)
    for ms in design.presentations_ms:
        locked_ms[shown_ms == ms] = task.locked_ms({"presentation_ms": ms})
    rt_ms = locked_ms + 350 + _pace_ms(design) * search * spread

    answers = (_choices if task.choices else _clicks)(design, stimuli, seen, rng)
    return list(zip(answers, rt_ms.tolist(), strict=True))


def _choices(
    design: AlignmentDesign,
    stimuli: Sequence[Stimulus[Geometry]],
    seen: NDArray[np.bool_],
    rng: np.random.Generator,
) -> list[Answer]:
    """Whoever sees no target guesses, with a bias of their own."""
    first, second = design.trial.choices
    bias = rng.normal(YES_WHEN_UNSEEN_LOGITS if design.task == "yes/no" else 0, BIAS_SD_LOGITS)
    guesses = np.where(rng.random(len(stimuli)) < scipy.special.expit(bias), first, second).tolist()
    return [
        Answer(choice=stimulus.answer if saw else guess)
        for stimulus, saw, guess in zip(stimuli, seen, guesses, strict=True)
    ]


def _clicks(
    design: AlignmentDesign,
    stimuli: Sequence[Stimulus[Geometry]],
    seen: NDArray[np.bool_],
    rng: np.random.Generator,
) -> list[Answer]:
    """Whoever sees no target clicks on any element."""
    count, last_px = len(stimuli), design.display.image_px - 1
    aim_sd_px = 0.12 * hex_radius_px(max(design.element_counts))
    aim_px = rng.normal(0, aim_sd_px, (count, 2)).clip(-15, 15)
    aimed_at: list[float] = []
    for stimulus, saw, choice in zip(
        stimuli, seen.tolist(), rng.random(count).tolist(), strict=True
    ):
        geometry = stimulus.geometry
        options = geometry["path"] if saw else range(len(geometry["x"]))
        element = options[int(choice * len(options))]
        aimed_at += geometry["x"][element], geometry["y"][element]
    clicks = (np.reshape(aimed_at, (-1, 2)) + aim_px).clip(0, last_px)
    return [Answer(x, y) for x, y in clicks.tolist()]


def _levels(stimuli: Sequence[Stimulus[Geometry]], name: str, otherwise: float = 0) -> Floats:
    """A study has only the conditions that it needs."""
    if stimuli and name in stimuli[0].conditions:
        return np.array([stimulus.conditions[name] for stimulus in stimuli], float)
    return np.full(len(stimuli), otherwise, float)


def _shown_ms(design: AlignmentDesign, stimuli: Sequence[Stimulus[Geometry]]) -> Floats:
    return _levels(stimuli, "presentation_ms", design.presentations_ms[0])


def _luck(geometry: Geometry) -> float:
    """Uniform in 0…1 and the same for every subject: the decimals of one random position."""
    return (round(geometry["x"][0] * 100) % 100 + 0.5) / 100


def _fineness(design: AlignmentDesign) -> float:
    """0 at the first experiment's frequency, and 1 at or above that of the other two."""
    return min(max(math.log(design.frequency / 0.077) / math.log(0.12 / 0.077), 0), 1)


def _ease_logits(design: AlignmentDesign, stimuli: Sequence[Stimulus[Geometry]]) -> Floats:
    """All that the NFA does not know of."""
    haste = 2 / (1 + _shown_ms(design, stimuli) / 1000) if design.presentation_ms else 0
    faintness = -np.log(_levels(stimuli, "patch_contrast", 1))
    grid = GRID_LOGITS if design.display is GRID else 0
    ladder = LADDER_LOGITS * (_levels(stimuli, "tilt_deg") > 0)
    ease: Floats = 0.35 + 0.9 * _fineness(design) - haste - faintness + grid + ladder
    return ease


def typical_answer_ms(design: AlignmentDesign) -> float:
    """Within a tenth of the mean reaction time of each published design."""
    return 350 + 0.85 * _pace_ms(design)


def _pace_ms(design: AlignmentDesign) -> float:
    """Under a deadline they hurry, and miss it now and then."""
    at_leisure_ms = 700 if design.presentation_ms else 13_100 - 4_900 * _fineness(design)
    return min(at_leisure_ms, design.deadline_ms / 3 or math.inf)
