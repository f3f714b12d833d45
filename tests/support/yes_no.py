"""Yes/no trials at several presentation times, from subjects who may set a criterion for each."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

TIMES_MS = np.linspace(20, 140, 7)
THRESHOLD_MS = 62


def timed_trials(subjects, drift, rng, repeats=20, cue_shift=0, is_between=False):
    """The criterion is higher by `drift` at the longest time than at the shortest.

    Every other trial, or every other subject, has a cue. It lowers the criterion by `cue_shift`,
    and leaves d′ as it is.
    """
    cells = np.meshgrid(range(subjects), TIMES_MS, [True, False], range(repeats), indexing="ij")
    subject, time_ms, has_target, repeat = (each.ravel() for each in cells)
    threshold_ms, criterion = rng.normal((THRESHOLD_MS, 0.85), (10, 0.25), (subjects, 2)).T
    d_prime = 4 * expit((time_ms - threshold_ms[subject]) / 18 - np.log(3))
    shift = drift * (time_ms - TIMES_MS.mean()) / np.ptp(TIMES_MS)
    cue = (subject if is_between else repeat) % 2
    shift -= cue_shift * (cue - 0.5)
    said_yes = rng.random(len(subject)) < ndtr(has_target * d_prime - criterion[subject] - shift)
    answer, response = np.where([has_target, said_yes], "yes", "no")
    columns = {"subject": subject, "time_ms": time_ms, "answer": answer, "response": response}
    return pd.DataFrame(columns).assign(cue=cue)
