"""Digests of all that a released alignment study showed, scored and said."""

import hashlib
import json

import numpy as np

from visavis_stimuli.paradigm import Answer

SMALL = {"lengths": [5, 8], "jitters_deg": [9, 60], "repeats": [2, 1], "training_runs": [3]}
DESIGNS = {
    "plain": SMALL,
    "dense": SMALL | {"elements": 600, "frequency": 0.12, "neighbours": 4},
    "curved": SMALL | {"turns_deg": [0, 30, 60], "position_jitter": 0.15, "spacing_jitter": 0.25},
    "masked": SMALL | {"presentation_ms": 200, "mask_ms": 300, "lengths": [7]},
}


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def checksum(image):
    """Another processor may round a few pixels the other way, which would change a digest."""
    return int((image * np.random.default_rng(0).choice([-1, 1], image.shape)).sum())


def fingerprint(paradigm, design, stimuli, texts):
    geometry = stimuli[-1].geometry
    draws = [paradigm.draw, paradigm.draw_mask][: 1 + bool(design.mask_ms)]
    clicks = np.random.default_rng(0).uniform(0, 495, (300, 2)).tolist()
    return {
        "stimuli": digest([[each.geometry, each.conditions] for each in stimuli]),
        "pictures": [checksum(draw(geometry, px)) for draw in draws for px in (248, 496, 620)],
        "scores": digest([paradigm.score(geometry, Answer(x, y)) for x, y in clicks]),
        "table": digest(paradigm.geometry_table(geometry)),
        "illustrated": digest(
            [
                [each.caption_key, each.marks and each.marks.rings]
                for each in paradigm.illustrations(design)
            ]
        ),
        "texts": digest(sorted(texts.items())),
    }
