"""Between granian and Flask: a request takes one of the threads only once its body has arrived.

granian's own WSGI interface reads bodies in those threads with no time limit, so a few dozen
connections that stall would stop the server for good.
"""

import asyncio
import io
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from werkzeug.exceptions import RequestTimeout
from werkzeug.wsgi import ClosingIterator, FileWrapper

from visavis.web.security import HEADERS_AND_NO_STORE

REQUEST_THREADS = 64
BODY_TIMEOUT_S = 30
_LARGEST_IN_MEMORY_BYTES = 1_000_000
_FILE_OPENED_WITHIN_S = 5
Headers = list[tuple[str, str]]
Shortcut = Callable[[Any, bytes], Awaitable[bytes]]
"""From a POST's headers and body to JSON, without blocking. It must be safe to repeat."""
_JSON = [("Content-Type", "application/json"), *HEADERS_AND_NO_STORE]


class Gateway:
    def __init__(
        self, app: WSGIApplication, awaited_bytes: int, shortcuts: Mapping[str, Shortcut]
    ) -> None:
        """`app` must read more than `awaited_bytes` only for those whom it trusts with a thread.

        `shortcuts` are by path. If one fails, `app` gets the request, and says what is wrong.
        """
        self._shortcuts = shortcuts
        self._app = app
        self._awaited_bytes = awaited_bytes
        self._threads = ThreadPoolExecutor(REQUEST_THREADS, "request")

    async def __call__(self, scope: Any, protocol: Any) -> None:
        loop = asyncio.get_running_loop()
        try:
            body = await self._receive(scope, protocol)
        except TimeoutError:
            protocol.response_empty(408, [("Connection", "close")])
            return
        shortcut = self._shortcuts.get(scope.path)
        if shortcut and scope.method == "POST" and isinstance(body, io.BytesIO):
            with suppress(Exception):
                protocol.response_bytes(200, _JSON, await shortcut(scope.headers, body.getvalue()))
                return
        status, headers, content = await loop.run_in_executor(
            self._threads, self._respond, _environ(scope, body)
        )
        if isinstance(content, bytes):
            protocol.response_bytes(status, headers, content)
        else:
            # granian opens the file itself, and sends it only as fast as it is taken.
            protocol.response_file(status, headers, content.file.name)
            loop.call_later(_FILE_OPENED_WITHIN_S, content.close)

    async def _receive(self, scope: Any, protocol: Any) -> io.BufferedIOBase:
        if not has_body(scope):
            return io.BytesIO()
        chunks, start = (chunk async for chunk in protocol if chunk), bytearray()
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in chunks:
                start += chunk
                if len(start) > self._awaited_bytes:
                    return io.BufferedReader(_Upload(bytes(start), chunks))
        return io.BytesIO(start)

    def _respond(self, environ: WSGIEnvironment) -> tuple[int, Headers, Any]:
        started: list[Any] = []
        body: Iterable[bytes] = self._app(environ, lambda *said: started.extend(said))  # type: ignore[arg-type]
        status, headers = int(started[0][:3]), started[1]
        path = getattr(body.file, "name", None) if isinstance(body, FileWrapper) else None
        if path and Path(path).stat().st_size > _LARGEST_IN_MEMORY_BYTES:
            return status, headers, body
        with closing(ClosingIterator(body)) as chunks:
            return status, headers, b"".join(chunks)


class _Upload(io.RawIOBase):
    """A long body, whose rest is fetched as a request's thread reads it."""

    def __init__(self, start: bytes, rest: AsyncIterator[bytes]) -> None:
        self._unread = io.BytesIO(start)
        self._rest = rest
        self._loop = asyncio.get_running_loop()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._unread.readinto(buffer):
            return count
        self._unread = io.BytesIO(
            asyncio.run_coroutine_threadsafe(self._next_chunk(), self._loop).result()
        )
        return self._unread.readinto(buffer)

    async def _next_chunk(self) -> bytes:
        try:
            async with asyncio.timeout(BODY_TIMEOUT_S):
                return await anext(self._rest, b"")
        except TimeoutError:
            raise RequestTimeout from None


def has_body(scope: Any) -> bool:
    return "content-length" in scope.headers or "transfer-encoding" in scope.headers


def _environ(scope: Any, body: io.BufferedIOBase) -> WSGIEnvironment:
    host, _, port = scope.server.rpartition(":")
    environ = {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope.headers.items():
        if "_" in name:  # It could pass for a header that the proxy set.
            continue
        key = name.upper().replace("-", "_")
        key = key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"
        environ[key] = f"{environ[key]},{value}" if key in environ else value
    if "CONTENT_LENGTH" not in environ:  # With a length, Werkzeug notices a body that is cut short.
        environ["wsgi.input_terminated"] = True
    return environ
