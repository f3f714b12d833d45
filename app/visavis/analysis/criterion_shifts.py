"""How each observer's false alarms change with the conditions: a logistic regression of their own.

Nothing is pooled, so that its errors differ between subjects, and a mixed model allows for them.
"""

import numpy as np
from scipy.special import expit, logit

from visavis.analysis.trials import rows_by_group
from visavis_stimuli.array_types import Flags, Floats, Indices

_PRIOR_PRECISION = 0.25
"""As much as one more trial at the overall rate, which keeps a rate from 0 and 1."""
_MAX_STEPS, _LONGEST_STEP_LOGITS, _SETTLED_LOGITS = 50, 1, 1e-3


def criterion_shifts(observer: Indices, columns: Floats, said_yes: Flags, usual: Floats) -> Floats:
    """Observers × columns: the log odds that each column adds to the observer's `usual` rate.

    `columns` are trials × columns, with an SD of about 1. The trials have no target.
    """
    shifts = np.zeros((len(usual), columns.shape[1]))
    prior = _PRIOR_PRECISION * np.eye(columns.shape[1])
    for shift, rate, rows in zip(shifts, usual, rows_by_group(observer, len(usual)), strict=True):
        own, answers = columns[rows], said_yes[rows]
        for _ in range(_MAX_STEPS):
            rates = expit(logit(rate) + own @ shift)
            information = own.T * (rates * (1 - rates)) @ own + prior
            step = np.linalg.solve(information, (answers - rates) @ own - prior @ shift)
            shift += step / max(np.abs(step).max() / _LONGEST_STEP_LOGITS, 1)
            if np.abs(step).max() < _SETTLED_LOGITS:
                break
    return shifts
