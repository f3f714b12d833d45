"""Logging in, and creating the first account."""

from flask import Blueprint, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from visavis.accounts import logins, roster
from visavis.accounts.actors import Actor, Via, acting_as
from visavis.errors import Refused
from visavis.web.services import count_attempt, csrf, forget_attempts, lab

pages = Blueprint("login", __name__)


@pages.before_request
def check_csrf() -> None:
    csrf.protect()


@pages.route("/login", methods=["GET", "POST"])
def log_in() -> ResponseReturnValue:
    error = None
    if request.method == "POST":
        count_attempt(lab().settings.login_limit)
        if _start_session():
            forget_attempts(lab().settings.login_limit)
            wanted = request.args.get("next", "")
            home = url_for("admin.studies.index")
            return redirect(
                wanted if wanted.startswith(f"{home}/") and wanted.isprintable() else home, 303
            )
        error = "That name and password do not match."
    page = render_template("login.html", error=error, no_accounts=not roster.roles(lab()))
    return page, 401 if error else 200


@pages.route("/setup", methods=["GET", "POST"])
def set_up() -> ResponseReturnValue:
    if not roster.is_setup_token(lab(), request.args.get("token", "")):
        abort(403, "This link is not valid, or has been used already.")
    error = None
    if request.method == "POST":
        try:
            name, password = request.form["username"], request.form["password"]
            with acting_as(Actor(Via.ACCOUNT, logins.normal_name(name))):
                roster.add_account(lab(), name, password, only_if_first=True)
        except Refused as refusal:
            error = str(refusal)
        else:
            _start_session()
            return redirect(url_for("admin.studies.index"), 303)
    return render_template("login.html", error=error, first=True), 422 if error else 200


def _start_session() -> bool:
    token = logins.log_in(lab(), request.form["username"], request.form["password"])
    if token:
        session.clear()
        session["login"] = token
    return token is not None
