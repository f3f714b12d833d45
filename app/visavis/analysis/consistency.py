"""Do subjects agree with the model as much as with each other? Mean κ (Geirhos et al. 2020)."""

from dataclasses import dataclass

import numpy as np

from visavis.analysis.agreement import Answers, count_pairs
from visavis.analysis.intervals import Interval, mean_interval
from visavis.analysis.trials import Floats, Indices, ratio

MAX_PEERS = 300
_JACKKNIFE_GROUPS = 20
_JACKKNIFE_SUBJECTS = 100
_SUBJECTS_AT_ONCE = 1000


@dataclass(frozen=True)
class Consistency:
    subjects: int
    """Those who share trials with another subject, and with the model if there is one."""
    between_subjects: Interval
    with_model: Interval
    difference: Interval


def consistency(answers: Answers, subjects: Indices, models: Indices) -> Consistency:
    """The intervals allow for the sampling of both subjects and stimuli.

    Each subject is compared with at most MAX_PEERS others, at random, so that time stays linear.
    """
    rng = np.random.default_rng(0)
    peers = rng.permutation(subjects)[:MAX_PEERS]
    terms = _terms(answers, subjects, peers, models)
    count = terms.shape[1]
    over_subjects = [mean_interval(each) for each in terms]
    if count < 3:  # One pair says nothing about the spread between pairs.
        return Consistency(count, *(Interval(each.value, np.nan, np.nan) for each in over_subjects))

    # The model answers each stimulus once, so however many subjects there are, its luck on these
    # stimuli remains. Leaving out a group of stimuli at a time measures that.
    few = peers[:_JACKKNIFE_SUBJECTS]
    groups = min(_JACKKNIFE_GROUPS, answers.seen.shape[1])
    group = rng.permutation(answers.seen.shape[1]) % groups
    rows = np.concatenate([few, models])
    own, own_models = np.split(np.arange(len(rows)), [len(few)])
    without = []
    for left_out in range(groups):
        kept = np.ix_(rows, group != left_out)
        rest = Answers(answers.seen[kept], answers.right[kept])
        without.append(_known_mean(_terms(rest, own, own, own_models)))
    intervals = []
    for mean, replicates in zip(over_subjects, np.transpose(without), strict=True):
        over_stimuli = mean_interval((groups - 1) * replicates)
        half = float(np.hypot(mean.high - mean.value, over_stimuli.high - over_stimuli.value))
        intervals.append(Interval(mean.value, mean.value - half, mean.value + half))
    return Consistency(count, *intervals)


def _terms(answers: Answers, subjects: Indices, peers: Indices, models: Indices) -> Floats:
    """Three rows, a column a subject, whose means are those of `Consistency`."""
    with_peers, with_model = np.empty((2, len(subjects)))
    for start in range(0, len(subjects), _SUBJECTS_AT_ONCE):
        some = slice(start, start + _SUBJECTS_AT_ONCE)
        kappa = count_pairs(answers, subjects[some], peers).kappa
        kappa[subjects[some, None] == peers] = np.nan
        with_peers[some] = _known_mean(kappa)
        with_model[some] = _known_mean(count_pairs(answers, subjects[some], models).kappa)
    usable = ~np.isnan(with_peers + with_model if len(models) else with_peers)
    with_peers, with_model = with_peers[usable], with_model[usable]
    # A subject is in every one of their pairs, so pairs are not independent. Doubling each
    # subject's deviation gives the variance of a mean over pairs (a U-statistic).
    between = 2 * with_peers - _known_mean(with_peers[None])
    return np.array([between, with_model, with_model - between])


def _known_mean(matrix: Floats) -> Floats:
    return ratio(np.nansum(matrix, axis=1), (~np.isnan(matrix)).sum(axis=1))
