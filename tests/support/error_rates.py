"""Studies in which the tested terms have no effect, for checking the mixed models' tests."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.support.programs import ROOT
from tests.support.yes_no import timed_trials
from visavis.analysis.mixed_model import Outcomes
from visavis.analysis.random_effects import Factor
from visavis.analysis.term_tests import ALPHA, Hypothesis, TermTest, examine
from visavis.analysis.terms import condition_term, free_curve
from visavis.results.request import AnalysisRequest
from visavis.results.testing.claims import Claim, finding_of
from visavis.tabular.frames import read_frame

REFERENCE = pd.read_csv(ROOT / "tests/data/mixed-trials.csv")
SEQUENCE = REFERENCE[REFERENCE.subject == 0].reset_index(drop=True)
SUBJECT_SD, STIMULUS_SD, LENGTH_SD, JITTER_SD = 0.5, 0.7, 0.15, 0.3


@dataclass(frozen=True)
class Study:
    """Subjects follow the NFA, and differ in the effects of length and jitter about a mean of 0."""

    subjects: int
    stimuli: int = 126
    sequences: int = 1
    slope_spread: float = 1
    is_bent: bool = False
    chance: float | None = None
    guessers: int = 0

    def trials(self, rng):
        rows = np.concatenate([rng.permutation(126)[: self.stimuli] for _ in range(self.sequences)])
        subject, place = np.indices((self.subjects, self.stimuli)).reshape(2, -1)
        stimulus = subject % self.sequences * self.stimuli + place
        trials = SEQUENCE.iloc[rows[stimulus]].assign(subject=subject, stimulus=stimulus)
        if self.chance:
            trials["chance"] = self.chance
        nfa, own = trials.log10_nfa, rng.normal(size=(3, self.subjects))[:, subject]
        logits = 0.1 - (3 * np.tanh(nfa / 2.5) if self.is_bent else 0.75 * nfa)
        logits += SUBJECT_SD * own[0] + rng.normal(0, STIMULUS_SD, len(rows))[stimulus]
        logits += self.slope_spread * LENGTH_SD * own[1] * (trials.n - 6.5)
        logits += self.slope_spread * JITTER_SD * own[2] * np.log2(trials.jitter_deg / 22.5)
        return trials.assign(logits=np.where(subject < self.guessers, -np.inf, logits))


def answered(trials, rng):
    rate = trials.chance + (1 - trials.chance) * 0.98 * expit(trials.logits)
    return trials.assign(correct=(rng.random(len(trials)) < rate).astype(int))


def intercepts(level):
    return Factor(level, np.ones((len(level), 1)), np.zeros(1, np.intp))


def hypothesis(trials, held, tested):
    def values(name):
        column = trials[name].to_numpy()
        return column.astype(str if column.dtype == object else float)

    return Hypothesis(
        Outcomes(trials.correct.to_numpy() == 1, trials.chance.to_numpy()),
        trials.subject.to_numpy(),
        trials.stimulus.to_numpy(),
        [free_curve(values(name)) for name in held],
        [condition_term(name, values(name)) for name in tested],
    )


def sufficiency(subjects, rng, **options):
    trials = answered(Study(subjects, **options).trials(rng), rng)
    return hypothesis(trials, ["log10_nfa"], ["n", "jitter_deg"])


def category(subjects, rng):
    """Four kinds of picture. Subjects differ in which they find easy."""
    trials = Study(subjects, slope_spread=0).trials(rng)
    kind = trials.stimulus.to_numpy() % 4
    logits = 0.5 + rng.normal(0, SUBJECT_SD, subjects)[trials.subject]
    logits += rng.normal(0, STIMULUS_SD, 126)[trials.stimulus]
    logits += rng.normal(0, 0.4, (subjects, 4))[trials.subject, kind]
    trials = trials.assign(kind=np.array([*"abcd"])[kind], chance=0.25, logits=logits)
    return hypothesis(answered(trials, rng), [], ["kind"])


def variant(subjects, rng):
    """Each of 40 pictures at three sizes. Subjects and pictures differ in the effect of size."""
    subject, stimulus, size = np.indices((subjects, 40, 3)).reshape(3, -1)
    by_subject, by_picture = rng.normal(size=(2, subjects)), rng.normal(size=(2, 40))
    logits = 0.5 + SUBJECT_SD * by_subject[0, subject] + STIMULUS_SD * by_picture[0, stimulus]
    logits += 0.4 * (by_subject[1, subject] + by_picture[1, stimulus]) * (size - 1)
    columns = {"subject": subject, "stimulus": stimulus, "level": size, "logits": logits}
    return hypothesis(answered(pd.DataFrame(columns).assign(chance=0.5), rng), [], ["level"])


def two_studies(subjects, rng):
    """Each has that many subjects, and its own stimuli."""
    trials = answered(Study(2 * subjects, sequences=2).trials(rng), rng)
    return hypothesis(trials.assign(study=trials.subject % 2), ["log10_nfa"], ["study"])


def small_group(subjects, rng):
    """That many subjects, beside four times as many who differ a third as much in skill."""
    trials = Study(5 * subjects, stimuli=40).trials(rng)
    is_few = trials.subject < subjects
    skill = rng.normal(0, np.sqrt(8) * SUBJECT_SD, 5 * subjects)[trials.subject]
    trials = trials.assign(group=is_few, logits=trials.logits + is_few * skill)
    return hypothesis(answered(trials, rng), ["log10_nfa"], ["group"])


def criterion(subjects, rng, shift=0.6, repeats=20, is_between=False):
    """Yes or no, at 7 times. A cue makes subjects say yes more often, and leaves their d′."""
    trials, asked = timed_trials(subjects, 0, rng, repeats, shift, is_between), []
    sources = [partial(read_frame, trials, "trials")]
    results = AnalysisRequest(x="time_ms", by=["cue"]).results(sources, lambda _: None, "")
    finding_of(results.dataset, Claim.SUFFICIENCY, asked.append)
    return asked[0]


def repeat(draw, subjects, runs, seed):
    """For each run: whether the first test rejected, and whether the first interval held 0.

    NaN where there was none.
    """
    rng, found = np.random.default_rng(seed), np.full((runs, 2), np.nan)
    for run in found:
        asked = draw(subjects, rng)
        first, *others = examine(asked, only=asked.tested[0].name).values()
        own = others[0] if others else first
        if isinstance(first, TermTest):
            run[0] = first.p < ALPHA
        if isinstance(own, TermTest) and (effect := own.effects[0]) and not np.isnan(effect.low):
            run[1] = effect.low < 0 < effect.high
    return found
