"""Prints the figures of docs/contours.md.

Run it as `python -m benchmarks.contours`. It takes about two minutes.
"""

import numpy as np

from tests.support.models import model_outcomes, stimuli_of
from visavis_stimuli.alignments.arrays import Geometry, draw_array
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.false_alarms import count_false_alarms
from visavis_stimuli.alignments.foils import cue_test
from visavis_stimuli.alignments.paradigm import PARADIGM
from visavis_stimuli.png import encode_png, padded_png
from visavis_stimuli.registry import presets

PAIRS = 2000
PAIRS_AS_FILES = 300
FOILS = 2000


def _changed(preset: str, **fields: object) -> AlignmentDesign:
    design = presets()[preset][1].design
    return AlignmentDesign.model_validate(design.model_dump() | {"training_runs": []} | fields)


def _detector_rate(design: AlignmentDesign) -> float:
    return float(np.mean(model_outcomes(PARADIGM, design, list(stimuli_of(PARADIGM, design)))))


def _file_bytes(picture: Geometry) -> float:
    return len(padded_png(encode_png(draw_array(picture, 512))))


def _larger_file_rate(design: AlignmentDesign) -> float:
    test = cue_test([each.geometry for each in stimuli_of(PARADIGM, design)], _file_bytes)
    assert test
    return test.rate


def main() -> None:
    for label, measure, fields in (
        ("Detector, K = 6", _detector_rate, {"repeats": [PAIRS]}),
        ("Detector, K = 4", _detector_rate, {"repeats": [PAIRS], "neighbours": 4}),
        ("The larger file", _larger_file_rate, {"repeats": [PAIRS_AS_FILES]}),
    ):
        turns_deg = _changed("field-1993").turns_deg
        rates = [measure(_changed("field-1993", turns_deg=[each], **fields)) for each in turns_deg]
        print(f"| {label} |", " | ".join(f"{rate:.2f}" for rate in rates), "|")
    for preset, neighbours in (("alignments-yes-no", 6), ("field-1993", 6), ("field-1993", 4)):
        counts = count_false_alarms(_changed(preset, neighbours=neighbours), 0, FOILS, [1])
        print(
            f"{preset}, K = {neighbours}: {counts.mean():.2f} chains with NFA < 1 in a foil; "
            f"{(counts > 0).mean():.1%} of foils have any"
        )


if __name__ == "__main__":
    main()
