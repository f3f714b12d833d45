"""Gabor arrays against stimupy, the detector against a k-d tree, and images to results."""

import io
import json
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from benchmarks.harness import Row, allocated_mb, duration, median_s, peer_python
from visavis_stimuli.alignments import detect
from visavis_stimuli.alignments.arrays import make_array, make_background, orientations, positions
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.images import detect_image
from visavis_stimuli.alignments.nfa import Floats
from visavis_stimuli.alignments.observer import observe
from visavis_stimuli.alignments.paradigm import PARADIGM
from visavis_stimuli.alignments.rivals import Bayesian
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.png import encode_png

DESIGNS = (AlignmentDesign(), AlignmentDesign(elements=600, frequency=0.12))


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for design in DESIGNS:
        yield _drawing(design, rng)
    for count in (600, 6000, 100_000):
        array = make_background(count, rng)
        yield _detection(f"{count:,} elements", positions(array), orientations(array))
    for design in DESIGNS:
        yield _bayesian(design, rng)
    # Long chains that all tie are the hardest to prune.
    grid = np.array(list(np.ndindex(317, 317)), float)
    yield _detection(f"{len(grid):,} parallel elements on a grid", grid, np.zeros(len(grid)))
    for design in DESIGNS:
        for size_px in (512, 1620):
            yield _image(design, size_px, rng)


def _bayesian(design: AlignmentDesign, rng: np.random.Generator) -> Row:
    stimulus = PARADIGM.make_stimulus(design, {"n": 7, "jitter_deg": 22.5, "turn_deg": 0}, rng)
    view = Experiment(PARADIGM, design).view(stimulus, "bayesian", (0, 1, 1))
    answer = partial(Bayesian().observe, design, view)
    ours_s, detector_s = median_s(answer, 200), median_s(partial(observe, design, view), 200)
    return Row(
        "The Bayesian observer",
        "Python",
        f"{design.elements} elements",
        duration(ours_s),
        allocated_mb(answer),
        f"{ours_s / detector_s:.1f} times the detector's time ({duration(detector_s)})",
    )


def _drawing(design: AlignmentDesign, rng: np.random.Generator) -> Row:
    def place_and_draw() -> None:
        PARADIGM.draw(make_array(design, 7, 22.5, 0, rng), PARADIGM.image_px)

    peer = subprocess.run(
        [peer_python("stimupy", "stimupy==1.2.0"), Path(__file__).with_name("stimupy_peer.py")],
        input=json.dumps(make_array(design, 7, 22.5, 0, rng)),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    ours_s, peer_s = median_s(place_and_draw, 50), float(peer.stdout)
    return Row(
        "Place and draw an array",
        "Python",
        f"{design.elements} elements",
        duration(ours_s),
        allocated_mb(place_and_draw),
        f"{peer_s / ours_s:.0f} times as fast as stimupy draws it ({duration(peer_s)})",
    )


def _detection(size: str, xy: Floats, theta: Floats) -> Row:
    repeats = max(100_000 // len(xy), 3)
    ours_s = median_s(lambda: detect(xy, theta), repeats)
    tree_s = median_s(lambda: cKDTree(xy).query(xy, 7), repeats)
    return Row(
        "Detect",
        "Python",
        size,
        duration(ours_s),
        allocated_mb(lambda: detect(xy, theta)),
        f"{ours_s / tree_s:.1f} times a cKDTree build and query ({duration(tree_s)})",
    )


def _image(design: AlignmentDesign, size_px: int, rng: np.random.Generator) -> Row:
    png = encode_png(PARADIGM.draw(make_array(design, 7, 22.5, 0, rng), size_px))
    return Row(
        "Image to result",
        "Python",
        f"{size_px} × {size_px} PNG, {design.elements} patches",
        duration(median_s(lambda: detect_image(io.BytesIO(png)), 9)),
        allocated_mb(lambda: detect_image(io.BytesIO(png))),
    )
