"""Runs the application on granian."""

import asyncio
import ctypes
import gc
import logging
import platform
import re
import socket
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from visavis.errors import Refused
from visavis.jobs.delegating import WorkerProcess
from visavis.opening import open_lab
from visavis.processes import end_with_parent
from visavis.settings import Settings
from visavis.web.app import create_app, gateway_to
from visavis.web.gateway import Gateway, has_body

MAX_CONNECTIONS = 8192
PICTURES_AT_ONCE = 6
"""A crowd's other requests for pictures wait without a thread, and so hold up nothing else."""
_PICTURE_PATH = re.compile(r"/api/[^/]+/\d+/\d+$")
_M_ARENA_MAX = -8


def resolve_free_address(settings: Settings) -> str:
    """granian would share a port with another lab's server, and split its subjects between them."""
    try:
        family, _, _, _, address = socket.getaddrinfo(settings.host, settings.port)[0]
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        raise Refused(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from None
    return str(address[0])


def run(settings: Settings, address: str, greet: Callable[[], None]) -> None:
    """`greet` is pickled, and called in the serving process once that takes connections."""
    if sys.platform != "win32":
        import resource

        # Each subject holds a connection or two, and many systems start with 256 or 1,024 files.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = MAX_CONNECTIONS if hard == resource.RLIM_INFINITY else min(MAX_CONNECTIONS, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    gc.freeze()  # The collector then leaves what is loaded alone: shared pages, shorter pauses.
    Granian(
        "visavis",
        address=address,
        port=settings.port,
        interface=Interfaces.RSGI,
        http=HTTPModes.http1,
        websockets=False,
        backlog=MAX_CONNECTIONS,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        workers_kill_timeout=3,
    ).serve(target_loader=partial(_start_app, settings, greet), wrap_loader=False)


class _Served:
    """What granian calls."""

    def __init__(self, gateway: Gateway, worker: WorkerProcess, greet: Callable[[], None]) -> None:
        self._gateway = gateway
        self._worker = worker
        self._greet = greet
        self._room_for_pictures = asyncio.Semaphore(PICTURES_AT_ONCE)

    async def __call__(self, scope: Any, protocol: Any) -> None:
        # A request with a body could keep a place for as long as it stalls.
        if _PICTURE_PATH.search(scope.path) and not has_body(scope):
            async with self._room_for_pictures:
                await self._gateway(scope, protocol)
        else:
            await self._gateway(scope, protocol)

    def __rsgi_init__(self, loop: asyncio.AbstractEventLoop) -> None:
        loop.call_soon(self._greet)  # granian runs the loop once it serves.

    def __rsgi_del__(self, _loop: object) -> None:
        self._worker.stop()


def _start_app(settings: Settings, greet: Callable[[], None]) -> _Served:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # A save gives up the interpreter several times. At the default 5 ms, each would wait that
    # long to get it back from a results page or a figure.
    sys.setswitchinterval(0.001)
    if platform.libc_ver()[0] == "glibc":
        # It would give threads many heaps, each keeping the memory of its largest picture.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
    lab = open_lab(settings)
    end_with_parent()
    worker = WorkerProcess(lab, f"{socket.gethostname()} {settings.host}:{settings.port}")
    gateway = gateway_to(create_app(lab, worker))
    return _Served(gateway, worker, greet)
