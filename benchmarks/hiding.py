"""Prints the figures of "Is the target hidden?" in docs/alignments.md.

Run it as `python -m benchmarks.hiding`. It takes a few minutes.
"""

import numpy as np

from tests.stimuli.alignments.false_targets import null_density_p, scattered_labels, strip_labels
from tests.support.models import model_outcomes
from visavis_stimuli.alignments.arrays import positions
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.hiding import DENSITY_RADII_SPACINGS, density_test, pick_by_position
from visavis_stimuli.alignments.paradigm import PARADIGM

JITTERS = ((0, 0), (0.15, 0), (0.3, 0), (0, 0.25), (0.15, 0.25), (0.3, 0.35))
RADII_R = (1.5, 1.95, 2.3, 3)
SEQUENCES = 10
NULL_RUNS = 1000


def _design_row(position_jitter: float, spacing_jitter: float) -> list[str]:
    design = AlignmentDesign(position_jitter=position_jitter, spacing_jitter=spacing_jitter)
    rng = np.random.default_rng(0)
    ratios, significant, by_position, by_model = [], 0, [], []
    for _ in range(SEQUENCES):
        planned = PARADIGM.test_conditions(design)
        stimuli = [PARADIGM.make_stimulus(design, each, rng) for each in planned]
        arrays = [each.geometry for each in stimuli]
        density = density_test(arrays, rng)
        assert density
        ratios.append(np.interp(RADII_R, 2 * DENSITY_RADII_SPACINGS, density.ratios))
        significant += density.p < 0.05
        by_position += [pick_by_position(design, positions(one)) in one["path"] for one in arrays]
        by_model += model_outcomes(PARADIGM, design, stimuli)
    return [
        f"{position_jitter:g}",
        f"{spacing_jitter:g}",
        *(f"{ratio - 1:+.0%}".replace("-", "−") for ratio in np.mean(ratios, axis=0)),
        str(significant),
        f"{np.mean(by_position):.0%}",
        f"{np.mean(by_model):.0%}",
    ]


def main() -> None:
    for jitters in JITTERS:
        print("|", " | ".join(_design_row(*jitters)), "|")
    rng = np.random.default_rng(0)
    for images in (10, 30, 126):
        for choose in (scattered_labels, strip_labels):
            p = np.array([null_density_p(choose, images, rng) for _ in range(NULL_RUNS)])
            print(f"{images} images, {choose.__name__}: p < 0.05 in {(p < 0.05).mean():.1%}")


if __name__ == "__main__":
    main()
