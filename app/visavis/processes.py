"""Using several cores, and what every process that visavis starts has in common."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Made = TypeVar("Made")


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


def end_with_parent() -> None:
    """After the parent's kill -9, a child would hold its port or wait for work for ever."""
    threading.Thread(target=_wait_for_parent, daemon=True).start()


def _wait_for_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
