"""Saves through the real HTTP interface: flat out beside psiTurk, and a crowd at a human pace."""

import asyncio
import os
import random
import re
import resource
import sqlite3
import subprocess
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import numpy as np
import psutil

from benchmarks.harness import Row, duration, peer_python
from benchmarks.processes import add_simulated, peak_mb
from tests.support.programs import eventually, free_port
from tests.support.server import PASSWORD, Server
from tests.support.subjects import HttpClient, new_code, plan_in, report

STUDY = "alignments-200"
TRIALS = 141
PACE_S = 5
CROWD_TRIALS = 18
ARRIVAL_S = 30
IMAGES_AHEAD = 30
DUE_SOON = 3
PUT_OFF_S = 2.5
Save = Callable[[int], Awaitable[object]]


@dataclass
class Tally:
    save_s: list[float] = field(default_factory=list)
    errors: int = 0
    late_images: int = 0

    async def time(self, save: Awaitable[object]) -> None:
        start = time.perf_counter()
        try:
            await save
            self.save_s.append(time.perf_counter() - start)
        except aiohttp.ClientError:
            self.errors += 1

    @property
    def p99_s(self) -> float:
        return float(np.quantile(self.save_s, 0.99))


def browser(url: str) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        url, raise_for_status=True, cookie_jar=aiohttp.CookieJar(unsafe=True)
    )


async def fetch(client: aiohttp.ClientSession, method: str, path: str, **options: object) -> bytes:
    async with client.request(method, path, **options) as response:
        return await response.read()


async def join_visavis(client: aiohttp.ClientSession, number: int, study: str = STUDY) -> Save:
    code = new_code()
    client.headers["Authorization"] = f"Bearer {code}"
    plan = plan_in((await fetch(client, "GET", f"/s/{study}")).decode())
    await fetch(
        client, "POST", f"/api/start/{study}", json={"code": code, "version": plan["version"]}
    )
    await fetch(client, "POST", "/api/open", json={"tab": "one", "study": study})
    return lambda trial: fetch(
        client, "POST", "/api/answers", json={"tab": "one", "answers": [report(trial)]}
    )


async def join_psiturk(client: aiohttp.ClientSession, number: int) -> Save:
    subject, trials = f"W{number}:A{number}", []
    await fetch(client, "GET", f"/exp?hitId=H&assignmentId=A{number}&workerId=W{number}&mode=debug")
    await fetch(client, "GET", f"/sync/{subject}")
    await fetch(client, "POST", "/inexp", data={"uniqueId": subject})

    def save(trial: int) -> Awaitable[object]:
        trials.append({"uniqueid": subject, "current_trial": trial, "trialdata": report(trial)})
        return fetch(
            client, "PUT", f"/sync/{subject}", json={"currenttrial": trial, "data": trials}
        )

    return save


async def flat_out(url: str, join: Callable[..., Awaitable[Save]]) -> tuple[Tally, float]:
    tally, clients = Tally(), [browser(url) for _ in range(32)]
    saves = await asyncio.gather(*(join(client, number) for number, client in enumerate(clients)))

    async def answer_all(save: Save) -> None:
        for trial in range(1, TRIALS + 1):
            await tally.time(save(trial))

    start = time.perf_counter()
    await asyncio.gather(*map(answer_all, saves))
    per_s = len(tally.save_s) / (time.perf_counter() - start)
    await asyncio.gather(*(client.close() for client in clients))
    return tally, per_s


async def keep_exporting(url: str, until: asyncio.Future[object]) -> int:
    exports = 0
    async with browser(url) as client:
        token = re.search(
            rb'name="csrf_token" value="(.*?)"', await fetch(client, "GET", "/login")
        )[1]
        form = {"csrf_token": token.decode(), "username": "admin", "password": PASSWORD}
        await fetch(client, "POST", "/login", data=form)
        while not until.done():
            async with client.get(f"/admin/studies/{STUDY}/data/csv?simulated=1") as response:
                async for _ in response.content.iter_any():
                    pass
            exports += 1
    return exports


async def crowd(url: str, subjects: int) -> tuple[Tally, int]:
    """They arrive within half a minute, at four pixel ratios, and fetch as the runner does."""
    tally = Tally()

    async def take_part(number: int) -> None:
        await asyncio.sleep(random.uniform(0, ARRIVAL_S))
        size_px = random.choice([496, 620, 744, 992])
        async with browser(url) as client:
            save = await join_visavis(client, number)
            answered, fetched = 0, 0

            async def fetch_ahead() -> None:
                nonlocal fetched
                while answered < CROWD_TRIALS:
                    trial, put_off = fetched + 1, True
                    if trial <= answered + 1 + IMAGES_AHEAD:
                        early = (
                            {"Prefer": "respond-async"} if trial > answered + 1 + DUE_SOON else {}
                        )
                        async with client.get(
                            f"/api/image/{trial}/{size_px}", headers=early
                        ) as reply:
                            await reply.read()
                            put_off = reply.status == 202
                    if put_off:
                        await asyncio.sleep(PUT_OFF_S * random.uniform(0.5, 1.5))
                    else:
                        fetched = trial

            fetching = asyncio.create_task(fetch_ahead())
            for trial in range(1, CROWD_TRIALS + 1):
                await asyncio.sleep(PACE_S)
                await tally.time(save(trial))
                answered = trial
                tally.late_images += fetched <= trial
            await fetching

    everyone = asyncio.gather(*map(take_part, range(subjects)))
    exports = await keep_exporting(url, everyone)
    await everyone
    return tally, exports


def start_psiturk(folder: Path, port: int) -> subprocess.Popen[bytes]:
    python = peer_python("psiturk", "psiturk==3.3.1", "cryptography==36.0.2", "setuptools<80")
    quiet = {
        "env": os.environ | {"HOME": str(folder)},
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    subprocess.run([python.with_name("psiturk-setup-example")], cwd=folder, check=True, **quiet)
    example = folder / "psiturk-example"
    (example / "config.txt").write_text(
        f"[Server Parameters]\nhost = 127.0.0.1\nport = {port}\nthreads = 2\n"
    )
    subprocess.run([python, "-c", "import psiturk.experiment"], cwd=example, check=True, **quiet)
    server = subprocess.Popen([python.with_name("psiturk-server")], cwd=example, **quiet)

    def answers() -> bool:
        with suppress(ConnectionError):
            return bool(HttpClient(f"http://127.0.0.1:{port}").open("/"))
        return False

    eventually(answers)
    return server


def wait_until_built(data: Path) -> None:
    """By SQL, since opening a lab of the last release would upgrade it."""
    unbuilt = "SELECT id FROM studies WHERE NOT built"
    with closing(sqlite3.connect(data / "visavis.db")) as database:
        eventually(lambda: not database.execute(unbuilt).fetchall(), 300)


def stored_by_people(data: Path) -> int:
    query = "SELECT count(*) FROM responses JOIN sessions ON id = session_id WHERE kind = 'human'"
    with closing(sqlite3.connect(data / "visavis.db")) as database:
        return database.execute(query).fetchone()[0]


def allow_many_sockets() -> None:
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (8192, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )


def run() -> Iterator[Row]:
    allow_many_sockets()
    with TemporaryDirectory() as scratch:
        port, data = free_port(), Path(scratch) / "data"
        with start_psiturk(Path(scratch), port) as peer:
            try:
                theirs, their_rate = asyncio.run(flat_out(f"http://127.0.0.1:{port}", join_psiturk))
            finally:
                for process in [psutil.Process(peer.pid), *psutil.Process(peer.pid).children(True)]:
                    process.kill()
        with Server(data) as server:
            wait_until_built(data)
            with peak_mb(server.process.pid) as peak:
                ours, rate = asyncio.run(flat_out(server.url, join_visavis))
            yield Row(
                "Durable saves",
                "HTTP",
                "32 subjects, no think time",
                f"{rate:,.0f} a second, p99 {duration(ours.p99_s)}, {ours.errors} errors",
                peak[0],
                f"{rate / their_rate:.1f} times psiTurk's {their_rate:.0f} a second, and "
                f"1/{theirs.p99_s / ours.p99_s:.1f} of its p99 ({duration(theirs.p99_s)}, "
                f"{theirs.errors} errors)",
            )
            add_simulated(data, STUDY, 1000)
            before = stored_by_people(data)
            with peak_mb(server.process.pid, 1) as peak:
                tally, exports = asyncio.run(crowd(server.url, 1000))
            lost = len(tally.save_s) - (stored_by_people(data) - before)
            yield Row(
                "Saves in a crowd",
                "HTTP",
                f"1,000 subjects with images, during {exports} exports",
                f"p99 {duration(tally.p99_s)}, {tally.errors} errors, "
                f"{lost} of {len(tally.save_s):,} lost, {tally.late_images} images late",
                peak[0],
            )
