"""Progress bars: on a terminal, or through a file for a page."""

import json
import time
from collections.abc import Iterable
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
_NOTED_EVERY_S = 0.25


def follow(label: str, steps: Iterable[float], total: int) -> None:
    """Runs the steps behind a progress bar, on standard error."""
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    _, *bar = Progress.get_default_columns()
    columns = TextColumn("{task.description}", markup=False), *bar
    console = Console(stderr=True, markup=False)
    with Progress(*columns, console=console, redirect_stdout=False) as progress:
        task = progress.add_task(label, total=total)
        for step in steps:
            progress.advance(task, step)


def collect(label: str, items: Iterable[Item], total: int) -> list[Item]:
    """For work that yields its results."""
    made: list[Item] = []
    follow(label, (1 for _ in map(made.append, items)), total)
    return made


def follow_shares(label: str, shares: Iterable[float]) -> None:
    """For work that yields the share done."""
    follow(label, (now - before for before, now in pairwise(chain([0.0], shares, [1.0]))), 1)


def follow_in_file(path: Path, label: str, steps: Iterable[float], total: int) -> None:
    """For `noted_in`, in another process."""
    due_at = 0.0
    for done in accumulate(steps):
        if time.monotonic() >= due_at:
            path.write_text(json.dumps({"label": label, "done": done, "total": total}))
            due_at = time.monotonic() + _NOTED_EVERY_S


def noted_in(path: Path) -> dict[str, object]:
    """Empty before the work, after it, and in the moment of a new note."""
    try:
        return dict(json.loads(path.read_text()))
    except (OSError, ValueError):
        return {}
