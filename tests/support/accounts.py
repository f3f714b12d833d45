"""Logged-in clients."""

import re

from tests.support.server import PASSWORD


def logged_in(app, name, password=PASSWORD):
    """A client whose `submit` posts a form with its CSRF token."""
    client = app.test_client()

    def submit(path, form=None, page="/login", **options):
        token = re.search(r'name="csrf_token" value="(.*?)"', client.get(page).text)[1]
        data = {"csrf_token": token, **(form or {})}
        return client.open(path, data=data, follow_redirects=True, **{"method": "POST"} | options)

    client.submit = submit
    submit("/login", {"username": name, "password": password})
    return client
