"""An adaptive step beside questplus, and a crowd of adaptive subjects."""

import asyncio
import json
import random
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import saves
from benchmarks.harness import Row, duration, median_s, peer_python
from benchmarks.processes import peak_mb
from tests.support.adaptive import experiment_of, reference_rates, stimuli_of
from tests.support.labs import add_study
from tests.support.programs import ROOT
from tests.support.server import Server
from visavis.adaptive.psi import Psi
from visavis.adaptive.simulation import take_session
from visavis.adaptive.tracks import LAG, Tracks
from visavis.opening import open_lab
from visavis.settings import load_settings

PRESET = "alignments-adaptive"
SUBJECTS = 1000
CROWD_TRIALS = 30


def _step() -> Row:
    case = json.loads((ROOT / "tests/data/questplus.json").read_text())["cases"][0]
    peer = [
        peer_python("questplus", "questplus==2023.1"),
        Path(__file__).with_name("questplus_peer.py"),
    ]
    theirs = json.loads(subprocess.check_output(peer, input=json.dumps(case), text=True))
    assert theirs["chosen"] == case["chosen_index"], "The peer was given another grid."
    rates = reference_rates(case)
    psi, times = Psi(rates.reshape(*rates.shape[:2], -1)), []
    for _ in range(10):
        hits, misses = np.zeros((2, len(rates)))
        for correct in case["correct"]:
            start = time.process_time()
            level = psi.information(psi.posterior(hits, misses)).argmax()
            (hits if correct else misses)[level] += 1
            times.append(time.process_time() - start)
    ours_s = statistics.median(times)
    return Row(
        "Psi-marginal step",
        "Python",
        f"A grid of {' × '.join(map(str, rates.shape))}",
        duration(ours_s),
        comparison=f"{theirs['step_s'] / ours_s:.0f} times as fast as questplus's QUEST+ step "
        f"({duration(theirs['step_s'])}), which has another criterion",
    )


def _session() -> Row:
    rng, pool = np.random.default_rng(0), stimuli_of(PRESET, "click")
    tracks = Tracks.of(experiment_of(PRESET), pool)
    correct = [each.conditions[tracks.adaptation.column] < rng.logistic(0.5, 1.3) for each in pool]
    session_s = median_s(lambda: take_session(tracks, correct, rng))
    return Row("A whole adaptive session", "Python", f"{PRESET}, 60 trials", duration(session_s))


async def _crowd(url: str) -> saves.Tally:
    """They arrive as in `saves`, and fetch each image as soon as a save has assigned it."""
    tally = saves.Tally()

    async def take_part(number: int) -> None:
        await asyncio.sleep(random.uniform(0, saves.ARRIVAL_S))
        size_px = random.choice([496, 620, 744, 992])
        async with saves.browser(url) as client:
            save = await saves.join_visavis(client, number, PRESET)

            def fetch(trial: int) -> asyncio.Task[bytes]:
                return asyncio.create_task(
                    saves.fetch(client, "GET", f"/api/image/{trial}/{size_px}")
                )

            images = []
            for trial in range(1, LAG + 2):
                images.append(fetch(trial))
                await images[-1]
            for trial in range(1, CROWD_TRIALS + 1):
                await asyncio.sleep(saves.PACE_S)
                tally.late_images += not images[trial].done()
                await tally.time(save(trial))
                images.append(fetch(trial + LAG + 1))
            await asyncio.gather(*images)

    await asyncio.gather(*map(take_part, range(SUBJECTS)))
    return tally


def _saves() -> Row:
    saves.allow_many_sockets()
    with TemporaryDirectory() as scratch:
        data = Path(scratch) / "data"
        with closing(open_lab(load_settings(data, built_in_studies=False))) as lab:
            add_study(lab, PRESET, experiment_of(PRESET).design.model_dump(warnings=False))
        with Server(data, built_in_studies=False) as server, peak_mb(server.process.pid, 1) as peak:
            tally = asyncio.run(_crowd(server.url))
        lost = len(tally.save_s) - saves.stored_by_people(data)
    return Row(
        "Adaptive saves in a crowd",
        "HTTP",
        f"{SUBJECTS:,} subjects with images, {CROWD_TRIALS} adaptive trials each",
        f"p99 {duration(tally.p99_s)}, {tally.errors} errors, "
        f"{lost} of {len(tally.save_s):,} lost, {tally.late_images} images late",
        peak[0],
    )


def run() -> Iterator[Row]:
    yield _step()
    yield _session()
    yield _saves()
