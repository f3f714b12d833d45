"""What the benchmarks share: timing, peers in environments of their own, and the result table."""

import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).parent / ".peers"


@dataclass(frozen=True)
class Row:
    feature: str
    interface: str
    size: str
    result: str
    memory_mb: float | None = None
    comparison: str = ""
    """The ratio to a peer or floor, with that peer's own figure."""


def median_s(work: Callable[[], object], repeats: int = 15) -> float:
    """The median time of `work`, after one call to warm it."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def allocated_mb(work: Callable[[], object]) -> float:
    """The most that Python and NumPy hold at once for `work`."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of an environment that holds one peer. Peers are never dependencies."""
    python = PEERS / name / "bin" / "python"
    installed = PEERS / name / "installed"
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS / name], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "--quiet", *requirements], check=True
        )
        installed.touch()
    return python


def print_rows(rows: Iterable[Row]) -> None:
    for row in rows:
        memory = "" if row.memory_mb is None else f"{row.memory_mb:.0f} MB"
        cells = [row.feature, row.interface, row.size, row.result, memory, row.comparison]
        print("| " + " | ".join(cells) + " |", flush=True)
