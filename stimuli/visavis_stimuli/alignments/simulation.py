"""Simulated subjects, for trying out the analyses. They are no model of vision.

The constants are tuned so that the three published designs give about the published detection
rates and reaction times. Other designs extrapolate from those, and nothing supports the effect of
a brief presentation beyond its direction.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, ndtri

from visavis_stimuli.alignments.arrays import Geometry
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.layout import hex_radius_px
from visavis_stimuli.paradigm import Answer, Stimulus

LOGITS_PER_DECADE = 0.75
SUBJECT_SD_LOGITS = 0.55
STIMULUS_SD_LOGITS = 0.9
LAPSE_RATE = 0.02


def simulate_subject(
    design: AlignmentDesign, stimuli: Sequence[Stimulus[Geometry]], rng: np.random.Generator
) -> list[tuple[Answer, float]]:
    count = len(stimuli)
    log10_nfa = np.array([stimulus.conditions["target_log10_nfa"] for stimulus in stimuli])
    salience = (
        _design_ease_logits(design)
        - LOGITS_PER_DECADE * log10_nfa
        + STIMULUS_SD_LOGITS * ndtri([_luck(stimulus.geometry) for stimulus in stimuli])
        + rng.normal(0, SUBJECT_SD_LOGITS)
    )
    seen = rng.random(count) < (1 - LAPSE_RATE) * expit(salience)

    search = np.where(seen, 0.25 + 0.9 * expit(-salience / 2), 1.35)
    spread = rng.lognormal(0, 0.25) * rng.lognormal(0, 0.4, count)
    rt_ms = design.presentation_ms + design.mask_ms + 350 + _pace_ms(design) * search * spread

    aim_px = rng.normal(0, 0.12 * hex_radius_px(design.elements), (count, 2)).clip(-15, 15)
    answers = []
    for stimulus, saw, choice, (dx, dy) in zip(
        stimuli, seen.tolist(), rng.random(count).tolist(), aim_px.tolist(), strict=True
    ):
        geometry = stimulus.geometry
        options = geometry["path"] if saw else range(len(geometry["x"]))
        element = options[int(choice * len(options))]
        answers.append(Answer(geometry["x"][element] + dx, geometry["y"][element] + dy))
    return list(zip(answers, rt_ms.tolist(), strict=True))


def _luck(geometry: Geometry) -> float:
    """Uniform in 0…1 and the same for every subject: the decimals of one random position."""
    return (round(geometry["x"][0] * 100) % 100 + 0.5) / 100


def _fineness(design: AlignmentDesign) -> float:
    """0 at the first experiment's frequency, and 1 at or above that of the other two."""
    return min(max(math.log(design.frequency / 0.077) / math.log(0.12 / 0.077), 0), 1)


def _design_ease_logits(design: AlignmentDesign) -> float:
    haste = 2 / (1 + design.presentation_ms / 1000) if design.presentation_ms else 0
    return 0.35 + 0.9 * _fineness(design) - haste


def _pace_ms(design: AlignmentDesign) -> float:
    return 700 if design.presentation_ms else 13_100 - 4_900 * _fineness(design)
