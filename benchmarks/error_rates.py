"""Prints the table of error rates in docs/accuracy.md. It takes 15 minutes on two cores."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from tests.support.error_rates import (
    category,
    criterion,
    repeat,
    small_group,
    sufficiency,
    two_studies,
    variant,
)


def _between_groups(subjects: int, rng: np.random.Generator) -> object:
    return criterion(2 * subjects, rng, repeats=8, is_between=True)


RUNS = 1000
SIZES = (2, 3, 6, 12)
STUDIES = {
    "Sufficiency": sufficiency,
    "Two studies, each of that many": two_studies,
    "That many, who differ three times as much, against four times as many": small_group,
    "Four categories of picture": category,
    "Each of 40 pictures at three sizes": variant,
    "Sufficiency, one subject guesses": partial(sufficiency, guessers=1),
    "Sufficiency, 24 stimuli": partial(sufficiency, stimuli=24),
    "Sufficiency, four sequences": partial(sufficiency, sequences=4),
    "Sufficiency, subjects differ three times as much": partial(sufficiency, slope_spread=3),
    "Sufficiency, a curve that is not logistic": partial(sufficiency, is_bent=True),
    "Sufficiency, two choices": partial(sufficiency, chance=0.5),
    "Yes/no, a cue that moves only the criterion, by 0.6": criterion,
    "The same by 0.2, in 112 trials": partial(criterion, shift=0.2, repeats=8),
    "The same by 0.6, between two groups of that many": _between_groups,
}


def _cell(found: np.ndarray) -> str:
    shares = [f"{100 * np.nanmean(each):.1f}" for each in found.T if np.isfinite(each).any()]
    untested = np.isnan(found[:, 0]).mean()
    return " / ".join(shares) + f" ({untested:.0%} untested)" * bool(untested >= 0.02)


if __name__ == "__main__":
    print("| Subjects |", " | ".join(map(str, SIZES)), "|\n|" + "---|" * (len(SIZES) + 1))
    with ProcessPoolExecutor() as pool:
        rows = {
            name: [pool.submit(repeat, draw, subjects, RUNS, (row, subjects)) for subjects in SIZES]
            for row, (name, draw) in enumerate(STUDIES.items())
        }
        for name, cells in rows.items():
            print(
                "|", " | ".join([name, *(_cell(each.result()) for each in cells)]), "|", flush=True
            )
