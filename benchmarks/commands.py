"""Commands as whole processes, start-up included."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Row, duration
from benchmarks.processes import command, peak_mb
from tests.support.server import Server
from visavis_stimuli.alignments.arrays import make_background


def run() -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for size in ("first start", "later start"):
            start = time.perf_counter()
            server = Server(folder / "data").launch()
            with peak_mb(server.process.pid) as peak:
                server.wait()
                elapsed_s = time.perf_counter() - start
            server.kill()
            yield Row("`serve`, until healthy", "Command", size, duration(elapsed_s), peak[0])
        for study in ("alignments-200", "alignments-600", "interaction-contrast"):
            yield command("`generate`", study, "generate", study, "--out", folder / study)
        images = sorted((folder / "alignments-600").glob("*.png"))
        large = make_background(100_000, np.random.default_rng())
        columns = ("x", "y", "theta_deg")
        table = np.transpose([large[name] for name in columns])
        np.savetxt(folder / "large.csv", table, "%.4f", ",", header=",".join(columns), comments="")
        inputs = {
            "one table of 600": [images[20].with_suffix(".csv")],
            "one table of 100,000": [folder / "large.csv"],
            "one image": [images[20]],
            "a folder of 141 images and 141 tables": [folder / "alignments-600"],
        }
        for size, files in inputs.items():
            repeats = 1 if files[0].is_dir() else 5
            yield command("`detect`", size, "detect", "--json", *files, repeats=repeats)
        for arrays in (1000, 10_000):
            yield command(
                "`false-alarms`",
                f"{arrays:,} arrays",
                "false-alarms",
                "alignments-200",
                "--arrays",
                arrays,
            )
        yield command("`--help`", "", "--help", repeats=5)
        yield command("`demon`", "exact", "demon", "--image-angle", 121, repeats=5)
