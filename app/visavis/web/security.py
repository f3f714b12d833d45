"""Headers, cookies, and what is believed of a proxy."""

from collections.abc import Iterable
from typing import cast
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, request
from flask.sessions import SecureCookieSessionInterface
from werkzeug.middleware.proxy_fix import ProxyFix

from visavis.accounts.actors import VISITOR, acting_as
from visavis.settings import Settings

_HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    # These two isolate the page from other origins, for which browsers grant finer timers.
    ("Cross-Origin-Opener-Policy", "same-origin"),
    ("Cross-Origin-Embedder-Policy", "require-corp"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),  # Links may hold recruitment IDs.
]
HEADERS_AND_NO_STORE = [*_HEADERS, ("Cache-Control", "no-store")]
_FOR_FIGURES = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


class _Cookies(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure  # A lab on plain HTTP could not log in otherwise.

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root or "/"


def protect(app: Flask, settings: Settings) -> None:
    app.session_interface = _Cookies()
    app.after_request(_add_headers)
    wsgi = _as_visitor(cast(WSGIApplication, app.wsgi_app))
    if settings.public_url:
        wsgi = _at_public_url(wsgi, settings.public_url)
    if hops := settings.proxies:
        wsgi = ProxyFix(wsgi, x_for=hops, x_proto=1, x_host=1, x_prefix=1)
    app.wsgi_app = wsgi  # type: ignore[method-assign, assignment]


def _add_headers(response: Response) -> Response:
    response.headers.extend(_HEADERS if request.endpoint == "static" else HEADERS_AND_NO_STORE)
    if response.mimetype == "image/svg+xml":  # A figure in a tab of its own styles itself.
        response.headers["Content-Security-Policy"] = _FOR_FIGURES
    return response


def _as_visitor(app: WSGIApplication) -> WSGIApplication:
    """Until its login is checked. No request inherits the account of its thread's last one."""

    def visited(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with acting_as(VISITOR):
            return app(environ, start_response)

    return visited


def _at_public_url(app: WSGIApplication, public_url: str) -> WSGIApplication:
    url = urlsplit(public_url.rstrip("/"))

    def placed(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # Some proxies strip the prefix and some pass it on.
        if f"{environ['PATH_INFO']}/".startswith(f"{url.path}/"):
            environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(url.path)
        environ |= {"wsgi.url_scheme": url.scheme, "HTTP_HOST": url.netloc, "SCRIPT_NAME": url.path}
        return app(environ, start_response)

    return placed
