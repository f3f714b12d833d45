"""Prints a table of docs/accuracy.md: how often its intervals and its test are right."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command does, before NumPy loads.

import sys

import numpy as np

from tests.support import function_coverage as simulated
from tests.support.function_coverage import Design

POPULATION = 2000
RUNS = 2000
SIZES = (2, 3, 6, 12)
# Each with how many times as many trials its second condition has.
_DESIGNS = (
    (Design("logistic"), 1),
    (Design("logistic"), 3),
    (Design("logistic", levels=6, trials=20, rising=False), 1),
    (Design("normal", 0.25, levels=12, trials=8), 1),
    (Design("logistic", thresholds=(0.7, 0.22)), 1),
    (Design("logistic", 0.25, trials=20, thresholds=(0.46, 0.4)), 1),
    (Design("weibull"), 1),
    (Design("weibull", 0.25, trials=40, rising=False), 1),
    (Design("logistic", 0.03, levels=63, trials=2), 1),
    (Design("normal", None), 1),
    (Design("logistic", None, levels=9, trials=10), 1),
    (Design("normal", 0.15, trials=20, is_yes_no=True), 1),
)
_OWN = ("Each subject's threshold", "Each subject's slope", "True functions with p < 0.05")
_GROUP = ("Mean threshold", "Paired difference", "Unpaired difference", "Paired ratio of slopes")


def _say(shares: np.ndarray) -> str:
    """The lowest and highest percentage."""
    return "not shown" if np.isnan(shares).all() else f"{shares.min():.1%} to {shares.max():.1%}"


def _share(held: np.ndarray) -> np.ndarray:
    shown = np.isfinite(held).sum(axis=0)
    return np.nansum(held, axis=0) / np.where(shown, shown, np.nan)


if __name__ == "__main__":
    own, group = [], []
    for design, more in _DESIGNS:
        first, second = simulated.population(design, POPULATION, more_trials=more)
        own.append(simulated.own_coverage(first))
        group.append([_share(simulated.group_coverage(first, second, n, RUNS)) for n in SIZES])
        print(design, np.round(own[-1], 3), *np.round(group[-1], 3), file=sys.stderr)
    print("| Subjects |", " | ".join(map(str, SIZES)), "|\n|" + "---|" * (len(SIZES) + 1))
    for label, shares in zip(_GROUP, np.transpose(group), strict=True):
        print(f"| {label} |", " | ".join(map(_say, shares)), "|")
    for label, shares in zip(_OWN, np.transpose(own), strict=True):
        print(f"{label}: {_say(shares)}")
