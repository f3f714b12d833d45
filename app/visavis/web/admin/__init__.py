"""The experimenter's pages. Every route here is behind the one login check below."""

from functools import cache
from importlib import import_module
from threading import Thread
from urllib.parse import urlsplit

from flask import Blueprint, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue

from visavis import accounts
from visavis.web.admin import data, design, inspector, recruitment, results, studies, subjects
from visavis.web.admin.shared import MAX_UPLOAD_BYTES
from visavis.web.services import csrf, lab
from visavis.web.tools import detector

admin = Blueprint("admin", __name__, url_prefix="/admin")
for area in (studies, design, subjects, results, inspector, recruitment, data, detector):
    admin.register_blueprint(area.pages)


@admin.before_request
def require_login() -> ResponseReturnValue | None:
    g.account = accounts.logged_in_name(lab(), session.get("login", ""))
    if g.account is None:
        if request.method in ("GET", "HEAD"):
            wanted = request.script_root + request.full_path.rstrip("?")
            return redirect(url_for("login.log_in", next=wanted))
        # Back to the form, whose page has kept what was typed.
        form = urlsplit(request.referrer or "")._replace(scheme="", netloc="").geturl()
        return redirect(url_for("login.log_in", next=form or None, unsaved=1))
    request.max_content_length = MAX_UPLOAD_BYTES
    csrf.protect()
    _load_matplotlib_ahead()
    return None


@cache
def _load_matplotlib_ahead() -> None:
    """It takes longer than a page may, and a server with only subjects never needs it."""
    Thread(target=import_module, args=["visavis.figures.drawing"], daemon=True).start()


@admin.post("/logout")
def log_out() -> ResponseReturnValue:
    accounts.log_out(lab(), session["login"])
    session.clear()
    return redirect(url_for("login.log_in"), 303)
