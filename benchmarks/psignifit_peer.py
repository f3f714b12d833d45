"""Times psignifit on the levels, hits and counts on standard input, in its own environment."""

import json
import sys
import time

import numpy as np
import psignifit

data = np.array(json.load(sys.stdin))
start = time.perf_counter()
psignifit.psignifit(data, sigmoid="neg_logistic", experiment_type="31AFC")  # Chance is 1 in 31.
print(time.perf_counter() - start)
