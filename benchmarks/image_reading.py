"""Prints the figures on images of "The detector" in docs/accuracy.md.

Run it as `python -m benchmarks.image_reading`. It takes a few minutes.
"""

import io
from collections import Counter

import numpy as np

from tests.stimuli.alignments.displays import DISPLAYS, NO_PATCHES, compare, eight_bits, encoded
from tests.stimuli.alignments.figures import READABLE, SPOILT, outcome
from visavis_stimuli.alignments.images import Unreadable, detect_image

# The tests use seeds near 0.
FIRST_SEED = 2000


def _generators(count: int) -> list[np.random.Generator]:
    return [np.random.default_rng(FIRST_SEED + seed) for seed in range(count)]


def _precision() -> Counter[str]:
    counts: Counter[str] = Counter()
    for make in DISPLAYS.values():
        for shown in map(make, _generators(10)):
            try:
                seen = detect_image(io.BytesIO(shown.file))
            except Unreadable:
                counts["images refused"] += 1
                continue
            found, spurious = compare(shown, seen.xy, seen.theta)
            counts.update(images=1, patches=len(shown.xy), found=found, spurious=spurious)
    return counts


def _without_patches() -> Counter[str]:
    counts: Counter[str] = Counter()
    for make in NO_PATCHES.values():
        for levels in map(make, _generators(30)):
            try:
                seen = detect_image(io.BytesIO(encoded(eight_bits(levels))))
                counts["with elements" if len(seen.xy) else "blank"] += 1
            except Unreadable:
                counts["refused"] += 1
    return counts


def main() -> None:
    print(f"{len(DISPLAYS)} kinds of display:", dict(_precision()))
    print(f"{len(NO_PATCHES)} kinds of picture with no patches:", dict(_without_patches()))
    for name, make in (READABLE | SPOILT).items():
        print(f"{name}:", dict(Counter(outcome(make(rng)) for rng in _generators(100))))


if __name__ == "__main__":
    main()
