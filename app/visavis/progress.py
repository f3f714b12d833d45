"""A progress bar, for commands and scripts."""

from collections.abc import Iterable
from itertools import chain, pairwise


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


def follow_shares(label: str, shares: Iterable[float]) -> None:
    """For work that yields the share done."""
    follow(label, (now - before for before, now in pairwise(chain([0.0], shares, [1.0]))), 1)
