"""Settings for a process of visavis's own. A script that imports visavis keeps its own."""

import gc
import os
import sys


def tune_interpreter() -> None:
    """Call it before the libraries load."""
    # The matrices here are small. BLAS's threads would only spin, and take cores from subjects.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The collector would walk through the libraries again and again as they load.
    gc.set_threshold(20_000)
    # At the default 5 ms, a thread in NumPy or in a transaction would mostly wait for another.
    sys.setswitchinterval(0.0005)
