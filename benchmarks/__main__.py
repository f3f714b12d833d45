"""Prints the table of docs/speed.md."""

import sys
import time
from importlib import import_module

from benchmarks.harness import print_rows

PARTS = (
    "alignments",
    "priors",
    "commands",
    "importing",
    "observing",
    "saves",
    "adaptive",
    "heavy_work",
    "results",
    "mixed",
    "columns",
    "ranking",
    "timing",
    "release",
)

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. There are: {', '.join(PARTS)}.")
print("| Feature | Through | Input | Result | Peak memory | Against |\n|---|---|---|---|---|---|")
for part in sys.argv[1:] or PARTS:
    start = time.perf_counter()
    print_rows(import_module(f"benchmarks.{part}").run())
    print(f"{part} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
