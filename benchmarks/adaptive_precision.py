"""Prints a table of docs/accuracy.md: how well each procedure recovers known thresholds."""

import sys

from tests.support.adaptive import recover

ADAPTIVE = "alignments-adaptive"
PROCEDURES = {
    "The paper's fixed design": ("alignments-200", {}),
    "Psi-marginal": (ADAPTIVE, {}),
    "Staircase": (ADAPTIVE, {"adaptive_method": "staircase"}),
}
ROWS = [
    *((task, name, *PROCEDURES[name]) for task in ("click", "places") for name in PROCEDURES),
    (
        "click",
        "Psi-marginal, until the interval is 1.8",
        ADAPTIVE,
        {"adaptive_trials": 120, "adaptive_interval": 1.8},
    ),
    ("yes/no", "Psi-marginal", ADAPTIVE, {"adaptive_trials": 120}),
]


def main(subjects: int = 1000) -> None:
    print("| Task | Procedure | Trials | RMSE | Bias | Coverage | With a threshold |")
    print("|---|---|---|---|---|---|---|")
    for task, name, preset, changes in ROWS:
        found = recover(preset, subjects, task, **changes)
        print(
            f"| {task} | {name} | {found.mean_trials:.0f} | {found.rmse:.2f} | {found.bias:+.2f} "
            f"| {found.coverage:.1%} | {found.fitted_share:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
