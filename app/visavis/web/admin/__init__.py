"""The experimenter's pages. Every route here is behind the one login check below."""

from functools import lru_cache
from threading import Thread
from urllib.parse import urlsplit

from flask import (
    Blueprint,
    Response,
    current_app,
    g,
    make_response,
    redirect,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue
from jinja2 import Environment
from werkzeug.http import parse_options_header

from visavis.accounts import logins
from visavis.accounts.actors import become
from visavis.accounts.history import Action, record_reading
from visavis.errors import Unavailable
from visavis.web.admin import (
    data,
    design,
    history,
    inspector,
    model_list,
    people,
    recruitment,
    results,
    studies,
    subjects,
    texts,
)
from visavis.web.admin.shared import MAX_UPLOAD_BYTES
from visavis.web.errors import explain
from visavis.web.services import csrf, lab
from visavis.web.tools import detector

admin = Blueprint("admin", __name__, url_prefix="/admin")
for area in (
    studies,
    texts,
    design,
    subjects,
    results,
    model_list,
    inspector,
    recruitment,
    data,
    detector,
    people,
    history,
):
    admin.register_blueprint(area.pages)


@admin.before_request
def require_login() -> ResponseReturnValue | None:
    g.account = logins.logged_in(lab(), session.get("login", ""))
    if g.account is None:
        if request.method in ("GET", "HEAD"):
            wanted = request.script_root + request.full_path.rstrip("?")
            return redirect(url_for("login.log_in", next=wanted))
        # Back to the form, whose page has kept what was typed.
        form = urlsplit(request.referrer or "")._replace(scheme="", netloc="").geturl()
        return redirect(url_for("login.log_in", next=form or None, unsaved=1))
    become(g.account)
    request.max_content_length = MAX_UPLOAD_BYTES
    csrf.protect()
    _prepare_results_ahead(current_app.jinja_env)
    return None


@admin.after_request
def record_download(response: Response) -> Response:
    """Whichever route sent the file, it is in the history of each study that it holds data of."""
    disposition, options = parse_options_header(response.headers.get("Content-Disposition"))
    if disposition == "attachment" and request.method != "HEAD" and "study" in g:
        try:
            for each in (g.study, *g.get("pooled_with", ())):
                record_reading(lab(), each, Action.DOWNLOADED, options["filename"])
        except Unavailable as error:
            response.close()
            return make_response(explain(error))
    return response


@lru_cache(1)
def _prepare_results_ahead(templates: Environment) -> None:
    """This takes longer than a page may, and a server with only subjects never needs it."""

    def prepare() -> None:
        from visavis.figures import drawing

        drawing.warm_up()
        templates.get_template("table.html")
        for name in ("study", "parts", "model_choice", "results", "agreement", "subjects"):
            templates.get_template(f"admin/{name}.html")

    Thread(target=prepare, daemon=True).start()


@admin.post("/logout")
def log_out() -> ResponseReturnValue:
    logins.log_out(lab(), session["login"])
    session.clear()
    return redirect(url_for("login.log_in"), 303)
