"""Using several cores, and what every process that visavis starts has in common."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Made = TypeVar("Made")
_MOST_PROCESSES = 32


def core_count() -> int:
    """Those that this process may use, which in a container are fewer than the machine's."""
    has_affinity = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1


def made_ahead(
    make: Callable[[Item], Made], items: Iterable[Item], *, threads: int, ahead: int
) -> Generator[Future[Made], None, None]:
    """In their order. While the caller deals with one, the threads make up to `ahead` more."""
    pool = ThreadPoolExecutor(threads)
    started: deque[Future[Made]] = deque()
    try:
        for item in items:
            started.append(pool.submit(make, item))
            if len(started) > ahead:
                yield started.popleft()
        yield from started
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def on_all_cores(
    make: Callable[[Item], Made], items: Sequence[Item], *, fewest: int = 4, niceness: int = 0
) -> Iterator[Iterator[Made]]:
    """In their order, by processes that last as long as the block. All of it must pickle.

    With fewer items than `fewest`, starting them would take longer than the work.
    """
    if len(items) < fewest:
        yield map(make, items)
        return
    # A fork need not import anything again, but it would copy other threads' locks.
    may_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if may_fork else "spawn")
    count = min(len(items), core_count(), _MOST_PROCESSES)
    pool = futures.ProcessPoolExecutor(count, context, _join_pool, (niceness,))
    try:
        yield pool.map(make, items)
    finally:
        pool.shutdown(cancel_futures=True)


def _join_pool(niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which ends the pool.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if hasattr(os, "nice"):
        os.nice(niceness)
    end_with_parent()


def end_with_parent() -> None:
    """After the parent's kill -9, a child would hold its port or wait for work for ever."""
    threading.Thread(target=_wait_for_parent, daemon=True).start()


def _wait_for_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
