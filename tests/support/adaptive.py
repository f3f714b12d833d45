"""Subjects with known thresholds, taking adaptive sessions and the paper's fixed one."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from visavis.adaptive.simulation import take_session
from visavis.adaptive.tracks import Tracks
from visavis.analysis.psychometric import Psychometric
from visavis.analysis.psychometric_fits import fit_psychometric, fit_yes_no
from visavis.analysis.tested_levels import Searched
from visavis.studies.definition import Definition, from_preset

COLUMN = "target_log10_nfa"
SCALE, LAPSE, FALSE_ALARMS = 1.3, 0.02, 0.15


@dataclass(frozen=True)
class Recovery:
    """Errors are those of the subjects who got a threshold."""

    rmse: float
    bias: float
    coverage: float
    fitted_share: float
    mean_trials: float


def experiment_of(preset, **changes):
    """With no training."""
    definition = from_preset(preset).model_dump(warnings=False)
    definition["design"] |= changes | {"training_runs": []}
    return Definition(**definition).experiment


@cache
def stimuli_of(preset, task, seed=1):
    return [each for _, each in experiment_of(preset, task=task).sequence(seed, 1)]


def recover(preset, subjects, task="click", seed=1, mean=0.5, **changes):
    """Logistic subjects in log₁₀ NFA, whose thresholds differ with an SD of 0.9."""
    experiment, stimuli = experiment_of(preset, task=task, **changes), stimuli_of(preset, task)
    rng = np.random.default_rng(seed)
    levels = np.array([each.conditions[COLUMN] for each in stimuli])
    is_blank = np.array([each.answer == "no" for each in stimuli])
    guess = {"click": 0.03, "places": 0.5, "yes/no": FALSE_ALARMS}[task]
    at_d_prime_1 = logit((ndtr(ndtri(guess) + 1) - guess) / (1 - guess - LAPSE))
    truths = rng.normal(mean, 0.9, subjects)
    logits = (truths[:, None] - levels) / SCALE + (at_d_prime_1 if task == "yes/no" else 0)
    hits = rng.random(logits.shape) < guess + (1 - guess - LAPSE) * expit(logits) * ~is_blank
    shown, searched = [range(len(stimuli))] * subjects, None
    if experiment.adaptation:
        tracks = Tracks.of(experiment, stimuli)
        shown = [take_session(tracks, own != is_blank, rng) for own in hits]
        searched = Searched(*tracks.pool.tracks[0].ends, rising=False)
    observer, place = np.repeat(np.arange(subjects), list(map(len, shown))), np.concatenate(shown)
    hit, has_target = hits[observer, place], ~is_blank[place]
    table = [each[has_target] for each in (observer, levels[place], hit, np.ones(len(hit)))]
    if task == "yes/no":
        noise = (np.bincount(observer, each) for each in (hit & ~has_target, ~has_target))
        fits = fit_yes_no(*table, *noise, searched=searched)
    else:
        fits = fit_psychometric(*table, np.full(subjects, guess), searched=searched)
    found = [pair for pair in zip(fits, truths, strict=True) if isinstance(pair[0], Psychometric)]
    errors = np.array([fit.threshold - truth for fit, truth in found] or [np.nan])
    return Recovery(
        rmse=float(np.sqrt(np.mean(errors**2))),
        bias=float(errors.mean()),
        coverage=float(np.mean([fit.low <= truth <= fit.high for fit, truth in found] or np.nan)),
        fitted_share=len(found) / subjects,
        mean_trials=len(place) / subjects,
    )


def reference_rates(case):
    """Level × threshold × slope × lapse, for a case of questplus.json."""
    names = ("levels", "thresholds", "slopes_or_scales", "lapses")
    x, threshold, shape, lapse = np.meshgrid(*(case[name] for name in names), indexing="ij")
    if case["function"] == "weibull_dB":
        height = 1 - np.exp(-(10 ** (shape * (x - threshold) / 20)))
    else:
        height = expit((threshold - x) / shape)
    return case["guess"] + (1 - case["guess"] - lapse) * height
