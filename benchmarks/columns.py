"""Thresholds by a table's own columns: on the page, by command and from Python."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from scipy.special import expit

from benchmarks.harness import Row, duration
from benchmarks.processes import add_simulated, command, peak_mb
from tests.support.browser import launch, log_in
from tests.support.server import Server, environment

STUDY = "paper"
FEATURE = "Weibull thresholds, slopes and differences in 6 conditions"
_SCRIPT = """
import sys, time
from visavis import analyze, open_lab
start = time.perf_counter()
trials = open_lab(sys.argv[1]).study(sys.argv[2]).trials(simulated=True)
print(time.perf_counter() - start)
start = time.perf_counter()
results = analyze(trials, x="jitter_deg", by="n", family="weibull")
results.thresholds, results.slopes, results.threshold_differences
print(time.perf_counter() - start)
"""


def run() -> Iterator[Row]:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder, page = Path(scratch), launch(playwright).new_page()
        data, subjects = folder / "data", 0
        (folder / "study.toml").write_text(
            f'name = "{STUDY}"\ntitle = "T"\nparadigm = "alignments"'
        )
        command("", "", "study", "add", folder / "study.toml", "--data", data)
        for total in (100, 1000):
            add_simulated(data, STUDY, total - subjects)
            subjects, size = total, f"{total:,} subjects"
            with Server(data, built_in_studies=False) as server:
                page.context.clear_cookies()
                log_in(page, server.url)
                query = "who=simulated&x=jitter_deg&by=n&family=weibull"
                with peak_mb(server.process.pid, 0.1) as peak:
                    start = time.perf_counter()
                    page.goto(f"{server.url}/admin/studies/{STUDY}/results?{query}", timeout=0)
                    first_s = time.perf_counter() - start
                assert page.locator("#table-threshold-differences").count()
                yield Row(FEATURE, "Page", size, duration(first_s), peak[0])
            table = folder / f"{total}.csv"
            command("", "", "export", STUDY, "--simulated", "--out", table, "--data", data)
            options = ("--x=jitter_deg", "--by=n", "--family=weibull")
            yield command(f"{FEATURE}, with every other table", size, "analyze", table, *options)
            yield from _from_python(data, size)
        for has_model in (False, True):
            _distinct_stimuli(300, 1000, has_model=has_model).to_csv(folder / "t.csv", index=False)
            size = "300,000 distinct stimuli" + ", and a model" * has_model
            yield command("`analyze`", size, "analyze", folder / "t.csv", "--json")


def _from_python(data: Path, size: str) -> Iterator[Row]:
    """From a DataFrame, with no limit set on BLAS's threads."""
    unset = {name: value for name, value in environment().items() if "THREADS" not in name}
    script = [sys.executable, "-c", _SCRIPT, str(data), STUDY]
    process = subprocess.Popen(script, env=unset, stdout=subprocess.PIPE)
    with peak_mb(process.pid, 0.05) as peak:
        printed, _ = process.communicate()
    reading_s, fitting_s = map(float, printed.split())
    yield Row("`study.trials()`", "Python", size, duration(reading_s))
    yield Row(FEATURE, "Python", size, duration(fitting_s), peak[0])


def _distinct_stimuli(subjects: int, each: int, *, has_model: bool) -> pd.DataFrame:
    """Every subject has stimuli of their own."""
    rng, at = np.random.default_rng(0), np.arange(subjects * each)
    log10_nfa = rng.normal(-2, 3, len(at)).round(6)
    people = pd.DataFrame(
        {
            "subject": [f"S{number // each:03}" for number in at],
            "stimulus": [f"study-s{number // each}-{number % each:03}" for number in at],
            "n": 4 + at % 6,
            "jitter_deg": 9 * (1 + at // 6 % 7),
            "target_log10_nfa": log10_nfa,
            "elements": 200,
            "correct": (rng.random(len(at)) < expit(-log10_nfa)).astype(int),
            "rt_ms": rng.gamma(4, 500, len(at)).round(1),
        }
    )
    model = people.assign(subject="model", correct=(log10_nfa < 0).astype(int), rt_ms=np.nan)
    return pd.concat([people, model]) if has_model else people
