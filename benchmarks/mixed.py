"""Mixed models beside lme4's glmer, the sufficiency test, and a power curve."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import Row, allocated_mb, duration, median_s
from tests.support.error_rates import Study, answered, hypothesis, intercepts
from visavis.analysis.mixed_model import MixedFit, MixedModel, Outcomes
from visavis.analysis.random_effects import RandomEffects
from visavis.analysis.term_tests import examine

# With no chance floor, which glmer has only through a slower link written in R.
FORMULA = "correct ~ log10_nfa + n + (1 | subject) + (1 | stimulus)"


def run() -> Iterator[Row]:
    for subjects in (32, 1000):
        yield _beside_glmer(subjects)
    for subjects in (12, 1000):
        yield _sufficiency(subjects)
    yield from _power()


def _trials(subjects: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return answered(Study(subjects).trials(rng), rng)


def _beside_glmer(subjects: int) -> Row:
    trials = _trials(subjects)

    def fit() -> MixedFit:
        factors = (intercepts(trials[name].to_numpy()) for name in ("subject", "stimulus"))
        outcomes = Outcomes(trials.correct.to_numpy() == 1, np.zeros(len(trials)))
        fixed = np.column_stack([np.ones(len(trials)), trials.log10_nfa, trials.n])
        return MixedModel(outcomes, fixed, RandomEffects(*factors)).fit

    own, spent = fit(), []
    for _ in range(5):
        start = time.process_time()
        fit()
        spent.append(time.process_time() - start)
    own_s, against = float(np.median(spent)), "R is not installed"
    if shutil.which("Rscript"):
        with TemporaryDirectory() as scratch:
            trials.to_csv(path := Path(scratch, "trials.csv"))
            peer = ["Rscript", Path(__file__).with_name("glmer_peer.R"), path, FORMULA]
            peer_s, log_likelihood = map(float, subprocess.check_output(peer).split())
        against = (
            f"{peer_s / own_s:.0f}× glmer ({duration(peer_s)}); log likelihoods "
            f"{abs(own.log_likelihood - log_likelihood):.1g} apart; no chance floor, CPU time"
        )
    size = f"{subjects:,} subjects × 126"
    return Row("Mixed model", "Python", size, duration(own_s), allocated_mb(fit), against)


def _sufficiency(subjects: int) -> Row:
    trials = _trials(subjects)

    def test() -> object:
        return examine(hypothesis(trials, ["log10_nfa"], ["n", "jitter_deg"]))

    took, size = duration(median_s(test, 3)), f"{subjects:,} subjects × 126"
    return Row("Sufficiency test, four fits", "Python", size, took, allocated_mb(test))


def _power() -> Iterator[Row]:
    visavis = Path(sys.executable).with_name("visavis")
    command = [visavis, "power", "alignments-200", "--subjects", "6,12,24", "--json"]
    size, start = "3 sizes × 200 runs", time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as power:
        rough_s = [time.perf_counter() - start for line in power.stderr if b"rough" in line]
    whole_s = time.perf_counter() - start
    assert power.returncode == 0
    yield Row("`power`, first answer", "Command", size, duration(min([*rough_s, whole_s])))
    yield Row("`power`", "Command", size, duration(whole_s))
