"""The Flask application."""

import mimetypes
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import urlsplit

from flask import Flask, redirect, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from visavis.errors import Refused, Unavailable
from visavis.exports.report import data_url
from visavis.jobs.delegating import Worker
from visavis.lab import Lab
from visavis.resources import RESOURCES
from visavis.sessions.answers import AnswerBook
from visavis.sessions.pictures import Painter
from visavis.web import api, login, security, subject
from visavis.web.admin import admin
from visavis.web.errors import explain
from visavis.web.gateway import Gateway
from visavis.web.services import Services, csrf
from visavis.web.tools import demon

MAX_REQUEST_BYTES = 64_000
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(lab: Lab, worker: Worker | None = None) -> Flask:
    """With no worker, requests do their own heavy work, and builds wait for `work_off`."""
    # Windows's registry may call these plain text, which browsers refuse to run.
    for suffix, media_type in _STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = Flask(
        "visavis", template_folder=RESOURCES / "templates", static_folder=RESOURCES / "static"
    )
    app.config.update(
        SECRET_KEY=lab.secret_key,
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        SESSION_COOKIE_NAME="visavis",
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(days=7),
        # Subjects have no cookie to forge a request with; the experimenter's routes ask for CSRF.
        WTF_CSRF_CHECK_DEFAULT=False,
        WTF_CSRF_TIME_LIMIT=None,
    )
    app.extensions["visavis"] = Services(lab, AnswerBook(lab), Painter(lab), worker or Worker(lab))
    csrf.init_app(app)
    security.protect(app, lab.settings)
    for blueprint in (subject.pages, api.api, login.pages, admin, demon.pages):
        app.register_blueprint(blueprint)
    for kind in (Refused, Unavailable, HTTPException):
        app.register_error_handler(kind, explain)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters |= {"data_url": data_url, "utc": _utc, "short": _short}

    @app.get("/")
    def home() -> ResponseReturnValue:
        return redirect(url_for("admin.studies.index"))

    @app.get("/healthz")
    def health() -> ResponseReturnValue:
        lab.check_health()
        return {"status": "ok"}

    return app


def gateway_to(app: Flask) -> Gateway:
    shared: Services = app.extensions["visavis"]
    # Some proxies pass the public prefix on.
    prefix = urlsplit(shared.lab.settings.public_url).path.rstrip("/")
    save = partial(api.answers_at_once, shared.answers)
    return Gateway(app, MAX_REQUEST_BYTES, {"/api/answers": save, f"{prefix}/api/answers": save})


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _utc(unix_s: float) -> str:
    return datetime.fromtimestamp(unix_s, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
