"""Targets that density does not give away, to measure the density test's error rate."""

import numpy as np

from visavis_stimuli.alignments.arrays import make_background, positions
from visavis_stimuli.alignments.hiding import density_test
from visavis_stimuli.alignments.layout import IMAGE_PX


def scattered_labels(xy, rng):
    return rng.permutation(len(xy))[:7].tolist()


def strip_labels(xy, rng):
    """All elements in a random strip the size of a target: like a target's, they are neighbours."""
    centre = IMAGE_PX / 2 + rng.uniform(-100, 100, 2)
    turned = (xy - centre) @ (1, 1j) * np.exp(1j * rng.uniform(0, np.pi))
    return np.flatnonzero((abs(turned.real) < 110) & (abs(turned.imag) < 16)).tolist()


def null_density_p(choose, images, rng):
    """The density test's p on arrays with no target, some of whose elements are called one."""
    arrays = [make_background(200, rng) for _ in range(images)]
    result = density_test([{**one, "path": choose(positions(one), rng)} for one in arrays], rng)
    return 1 if result is None else result.p
