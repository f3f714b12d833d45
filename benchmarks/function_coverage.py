"""Prints a table of docs/accuracy.md: how often its intervals and its test are right."""

import sys

import numpy as np

from tests.support import function_coverage as simulated
from tests.support.function_coverage import Design

POPULATION = 2000
RUNS = 2000
SIZES = (2, 3, 6, 12, 50)
_ALIKE = (
    Design("logistic"),
    Design("logistic", levels=6, trials=20, rising=False),
    Design("normal", 0.25, levels=12, trials=8),
    Design("logistic", thresholds=(0.7, 0.22)),
    Design("logistic", 0.25, trials=20, thresholds=(0.46, 0.4)),
    Design("weibull"),
    Design("weibull", 0.25, trials=40, rising=False),
    Design("logistic", 0.03, levels=63, trials=2),
    Design("normal", None),
    Design("logistic", None, levels=9, trials=10),
    Design("normal", 0.15, trials=20, is_yes_no=True),
    Design("logistic", is_guess_known=False),
    Design("logistic", 0.03, is_guess_known=False),
)
# Each with what else differs in its second condition.
_UNLIKE = (
    (Design("logistic"), {"trials": 90}),
    (Design("logistic"), {"width": 0.8}),
    (Design("logistic"), {"width": 0.2}),
    (Design("logistic"), {"most_lapses": 0.15}),
    (Design("logistic", 0.03), {"width": 0.8}),
    (Design("logistic", is_guess_known=False), {"width": 0.8}),
    (Design("normal", None), {"most_lapses": 0.15}),
    (Design("normal", 0.1, trials=20, is_yes_no=True), {"guess": 0.3}),
)
_OWN = ("Each subject's threshold", "Each subject's slope", "True functions with p < 0.05")
_GROUP = ("Mean threshold", "Paired difference", "Unpaired difference", "Paired ratio of slopes")


def _say(shares: np.ndarray) -> str:
    """The lowest and highest percentage."""
    return "not shown" if np.isnan(shares).all() else f"{shares.min():.1%} to {shares.max():.1%}"


def _share(held: np.ndarray) -> np.ndarray:
    shown = np.isfinite(held).sum(axis=0)
    return np.nansum(held, axis=0) / np.where(shown, shown, np.nan)


def _print_table(designs: list[tuple[Design, dict]]) -> list:
    """Returns each design's `own_coverage`."""
    own, group = [], []
    for design, in_second in designs:
        first, second = simulated.population(design, POPULATION, **in_second)
        own.append(simulated.own_coverage(first))
        group.append([_share(simulated.group_coverage(first, second, n, RUNS)) for n in SIZES])
        print(design, in_second, np.round(own[-1], 3), *np.round(group[-1], 3), file=sys.stderr)
    print("| Subjects |", " | ".join(map(str, SIZES)), "|\n|" + "---|" * (len(SIZES) + 1))
    for label, shares in zip(_GROUP, np.transpose(group), strict=True):
        print(f"| {label} |", " | ".join(map(_say, shares)), "|")
    return own


if __name__ == "__main__":
    own = _print_table([(each, {}) for each in _ALIKE])
    _print_table(list(_UNLIKE))
    for label, shares in zip(_OWN, np.transpose(own), strict=True):
        print(f"{label}: {_say(shares)}")
