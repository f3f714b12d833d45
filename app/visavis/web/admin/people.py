"""The lab's accounts, each study's members, and one's own password."""

from flask import Blueprint, abort, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from visavis.accounts import logins, members, roster
from visavis.accounts.actors import require_administrator
from visavis.accounts.roster import Role
from visavis.errors import Refused
from visavis.studies.records import all_studies
from visavis.web.admin.shared import reported, study, study_blueprint
from visavis.web.services import count_attempt, forget_attempts, lab

pages = Blueprint("people", __name__)
accounts = Blueprint("accounts", __name__, url_prefix="/people")
accounts.before_request(require_administrator)
of_study = study_blueprint("members", "/members")
pages.register_blueprint(accounts)
pages.register_blueprint(of_study)


@accounts.get("")
def index() -> ResponseReturnValue:
    roles, by_study, studies = (
        roster.roles(lab()),
        members.members_by_study(lab()),
        all_studies(lab()),
    )
    studies_of = {
        name: [each.name for each in studies if name in by_study[each.id]] for name in roles
    }
    return render_template("admin/people.html", roles=roles, studies_of=studies_of)


# An account is named in the form, since "." and ".." are names that no address can hold.
@accounts.post("/add")
def add() -> ResponseReturnValue:
    name = request.form["account"]
    with reported(f"{logins.normal_name(name)} can log in now. Give them their password."):
        roster.add_account(lab(), name, request.form["password"], _posted_role())
    return redirect(url_for(".index"), 303)


@accounts.post("/reset")
def reset() -> ResponseReturnValue:
    name = request.form["account"]
    with reported(f"{name} has a new password, and their logins have ended."):
        roster.reset_password(lab(), name, request.form["password"])
    return redirect(url_for(".index"), 303)


@accounts.post("/role")
def change_role() -> ResponseReturnValue:
    name, role = request.form["account"], _posted_role()
    with reported(f"{name} is an {role}."):
        roster.set_role(lab(), name, role)
    return redirect(url_for("admin.studies.index" if name == g.account.name else ".index"), 303)


@accounts.post("/remove")
def remove() -> ResponseReturnValue:
    name = request.form["account"]
    with reported(f"The account {name} has been removed, and its logins have ended."):
        roster.remove_account(lab(), name)
    return redirect(url_for(".index"), 303)


def _posted_role() -> Role:
    try:
        return Role(request.form["role"])
    except ValueError:
        abort(400, "There is no such role.")


@pages.route("/account", methods=["GET", "POST"])
def own_account() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("admin/account.html")
    count_attempt(lab().settings.login_limit)
    with reported("Your password has been changed, and your other logins have ended."):
        old, new, again = (request.form[name] for name in ("old", "new", "again"))
        if new != again:
            raise Refused("The two new passwords differ.")
        session["login"] = logins.change_password(lab(), g.account.name, old, new)
        forget_attempts(lab().settings.login_limit)
    return redirect(url_for(".own_account"), 303)


@of_study.get("", endpoint="index")
def list_members() -> ResponseReturnValue:
    own = members.members_by_study(lab())[study().id]
    return render_template("admin/members.html", members=own, roles=roster.roles(lab()))


@of_study.post("/add")
def add_member() -> ResponseReturnValue:
    name = request.form["account"]
    with reported(f"{name} is a member."):
        members.change_members(lab(), study(), added=[name])
    return redirect(url_for(".index"), 303)


@of_study.post("/remove")
def remove_member() -> ResponseReturnValue:
    name = request.form["account"]
    with reported(f"{name} is no longer a member of {study().name}."):
        members.change_members(lab(), study(), removed=[name])
    return redirect(url_for("admin.studies.index" if name == g.account.name else ".index"), 303)
