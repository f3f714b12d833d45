"""Timing whole commands, and watching a server's memory."""

import sqlite3
import statistics
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.harness import Row, duration
from tests.support.server import VISAVIS, environment
from tests.support.subjects import CONTEXT


@contextmanager
def peak_mb(pid: int, every_s: float = 0.25) -> Iterator[list[float]]:
    """Its one entry is the most that a process and its children held, shared pages counted once."""
    peak, stopping = [0.0], threading.Event()

    def watch() -> None:
        while not stopping.wait(every_s):
            with suppress(psutil.Error):
                family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
                peak[0] = max(peak[0], sum(each.memory_full_info().pss for each in family) / 1e6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        stopping.set()
        watcher.join()


def _measured(arguments: Iterable[object], settings: dict[str, object]) -> tuple[float, float]:
    """A process's time in seconds, and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, arguments)),
        env=environment(**settings),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    with peak_mb(process.pid, 0.05) as peak:
        _, errors = process.communicate()
        took_s = time.perf_counter() - start
    assert process.returncode == 0, errors.decode()
    return took_s, peak[0]


def run_s(*arguments: object, program: str = VISAVIS, **settings: object) -> float:
    return _measured([program, *arguments], settings)[0]


def command(
    feature: str,
    size: str,
    *arguments: object,
    repeats: int = 1,
    program: str = VISAVIS,
    **settings: object,
) -> Row:
    runs = [_measured([program, *arguments], settings) for _ in range(repeats)]
    times, peaks = zip(*runs, strict=True)
    return Row(feature, "Command", size, duration(statistics.median(times)), max(peaks))


def add_simulated(data: Path, study: str, subjects: int, program: str = VISAVIS) -> Row:
    """With the columns that only a browser fills, so that exports do a real study's work."""
    arguments = ("simulate", study, "--subjects", subjects, "--data", data)
    row = command("`simulate`", f"{subjects:,} subjects, {study}", *arguments, program=program)
    measured = dict.fromkeys(
        ("gap_ms", "shown_ms", "frame_ms"), "round(abs(random() % 900000) / 100.0, 2)"
    )
    values = {name: repr(value) for name, value in CONTEXT.items()} | measured
    values["received_at"] = "1.8e9 + abs(random() % 1000000000) / 1e3"
    with closing(sqlite3.connect(data / "visavis.db", timeout=60)) as database, database:
        changes = ", ".join(f"{name} = {value}" for name, value in values.items())
        database.execute(
            f"UPDATE responses SET {changes} WHERE rt_ms IS NOT NULL AND input IS NULL"
        )
    return row
