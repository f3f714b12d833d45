import re

import pytest

from tests.support.labs import add_study
from tests.support.routes import private_routes
from tests.support.server import PASSWORD
from tests.support.subjects import Subject
from visavis.accounts import roster
from visavis.lab import Lab
from visavis.web.app import create_app


def post_form(client, path, **form):
    token = re.search(r'name="csrf_token" value="(.*?)"', client.get("/login").text)[1]
    return client.post(path, data={"csrf_token": token, **form})


def with_settings(lab, **changes):
    return create_app(
        Lab(lab.settings.model_copy(update=changes), lab.database, lab.secret_key)
    ).test_client()


def test_every_route_that_is_not_for_subjects_needs_a_login(lab, app, client):
    add_study(lab)
    Subject(client).start().finish()
    routes = private_routes(app)
    assert len(routes) > 50
    for _, method, path in routes:
        reply = client.open(path, method=method)
        assert (reply.status_code, reply.location.split("?")[0]) == (302, "/login"), path


def test_every_change_needs_a_csrf_token(app, admin):
    paths = [path for _, method, path in private_routes(app) if method == "POST"]
    assert {admin.post(path).status_code for path in [*paths, "/login"]} == {400}


def test_the_setup_link_works_once(lab, client):
    link = f"/setup?token={roster.setup_token(lab)}"
    assert client.get("/setup?token=guessé").status_code == 403
    assert "8 to" in post_form(client, link, username="admin", password="short").text
    assert post_form(client, link, username="Admin", password=PASSWORD).location == "/admin"
    assert client.get("/admin").status_code == 200
    assert post_form(client, link, username="second", password=PASSWORD).status_code == 403
    assert (list(roster.roles(lab)), roster.setup_token(lab)) == (["admin"], None)


def test_guessing_passwords_is_limited(lab, client):
    roster.add_account(lab, "admin", PASSWORD)
    statuses = [
        post_form(client, "/login", username="admin", password="wrong").status_code
        for _ in range(11)
    ]
    assert statuses == [401] * 10 + [429]
    assert post_form(client, "/login", username="admin", password=PASSWORD).status_code == 429


def test_new_sessions_are_limited_but_saves_are_not(lab):
    add_study(lab)
    client = with_settings(lab, start_limit="1 per hour")
    first = Subject(client).start()
    assert Subject(client).consent().status_code == 429
    assert first.finish().call("exit").status_code == 200


@pytest.mark.parametrize("end", ["reset", "logout"])
def test_a_copied_cookie_dies_with_its_login(lab, app, admin, end):
    copy = app.test_client()
    copy.set_cookie("visavis", admin.get_cookie("visavis").value)
    assert copy.get("/admin").status_code == 200
    roster.reset_password(lab, "admin", "another password") if end == "reset" else admin.submit(
        "/admin/logout"
    )
    assert copy.get("/admin").status_code == 302


def test_login_leads_only_to_admin_pages(lab, client):
    roster.add_account(lab, "admin", PASSWORD)
    for wanted, expected in (("//elsewhere.test", "/admin"), ("/admin/new", "/admin/new")):
        assert (
            post_form(client, f"/login?next={wanted}", username="admin", password=PASSWORD).location
            == expected
        )


def test_headers_and_cookies_are_strict(lab, client):
    reply = client.get("/login")
    assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
    assert "unsafe" not in reply.headers["Content-Security-Policy"]
    assert reply.headers["Cache-Control"] == "no-store"
    assert "HttpOnly; Path=/; SameSite=Lax" in reply.headers["Set-Cookie"]
    for path in ("/login", "/lab/gabor/login"):
        behind_proxy = with_settings(lab, public_url="https://lab.test/lab/gabor/")
        assert "Secure; HttpOnly; Path=/lab/gabor;" in behind_proxy.get(path).headers["Set-Cookie"]


def test_forwarded_headers_are_believed_only_when_a_proxy_is_declared(lab, client):
    headers = {"X-Forwarded-Prefix": "/lab"}
    assert client.get("/", headers=headers).location == "/admin"
    assert with_settings(lab, proxies=1).get("/", headers=headers).location == "/lab/admin"
