"""Prints a table of docs/accuracy.md: how often simulated subjects are flagged.

Run it as `python -m benchmarks.flags [PRESET]...`. It takes about ten minutes.
"""

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.support.conduct import guessing, honest, mixed, repeating, take
from tests.support.guessers import share_at_chance
from tests.support.labs import add_study
from visavis.lab import Lab
from visavis.opening import open_lab
from visavis.sessions.answers import AnswerBook
from visavis.settings import load_settings
from visavis.studies.definition import from_preset

PRESETS = (
    *("alignments-200", "alignments-brief", "alignments-yes-no", "field-1993"),
    *("alignments-adaptive", "light", "viewpoint", "interaction"),
)
HONEST, CARELESS = 300, 100
GUESSED_SHARE, BIASED_SHARE = 0.5, 0.9


def _row(lab: Lab, preset: str) -> list[str]:
    definition = from_preset(preset)
    design = definition.design.model_dump() | {"sequences": 1}
    study = add_study(lab, preset, design, paradigm=definition.paradigm)
    book, rng = AnswerBook(lab), np.random.default_rng(0)
    is_scored = study.task.has_right_answer
    extreme = mixed(guessing, GUESSED_SHARE) if is_scored else mixed(repeating, BIASED_SHARE)
    cells = [f"`{preset}`"]
    for behave, count in (
        (honest, HONEST),
        (extreme, HONEST),
        (guessing, CARELESS),
        (repeating, CARELESS),
    ):
        flags = [take(lab, book, study, behave, rng).flags for _ in range(count)]
        cells.append(f"{np.mean([bool(each) for each in flags]):.1%}")
        print(preset, dict(Counter(flag for each in flags for flag in each)), file=sys.stderr)
    return cells


def main() -> None:
    print("| Preset | Honest | Half guessing, or biased | Guessing | One answer |")
    print("|---|---|---|---|---|")
    for preset in sys.argv[1:] or PRESETS:
        with TemporaryDirectory() as folder:
            settings = load_settings(Path(folder), built_in_studies=False)
            with closing(open_lab(settings)) as lab:
                print("|", " | ".join(_row(lab, preset)), "|", flush=True)
    for repeats in (4, 8, 20):
        shares = (share_at_chance(each, repeats, 1000) for each in (np.inf, 0.5, 0.7, 0.85))
        print(f"At chance, in {6 * repeats} trials:", *(f"{each:.1%}" for each in shares))


if __name__ == "__main__":
    main()
