"""What every process that visavis starts has in common."""

import multiprocessing
import os
import threading


def core_count() -> int:
    """Those that this process may use, which in a container are fewer than the machine's."""
    has_affinity = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1


def end_with_parent() -> None:
    """After the parent's kill -9, a child would hold its port or wait for work for ever."""
    threading.Thread(target=_wait_for_parent, daemon=True).start()


def _wait_for_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
