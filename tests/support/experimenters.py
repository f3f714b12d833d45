"""A scripted experimenter, logged in to a real server."""

import io
import re
import urllib.request

from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from tests.support.server import PASSWORD


class Experimenter:
    def __init__(self, url):
        self.url = url
        self._browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        self.post("/login", username="admin", password=PASSWORD)

    def get(self, path):
        with self._browser.open(self.url + path) as reply:
            return reply.read()

    def hidden_field(self, path, name):
        return re.search(f'name="{name}" value="(.*?)"', self.get(path).decode())[1]

    def post(self, path, **form):
        token = self.hidden_field("/login", "csrf_token")
        boundary, body = encode_multipart(form | {"csrf_token": token})
        headers = {"Content-Type": f'multipart/form-data; boundary="{boundary}"'}
        with self._browser.open(urllib.request.Request(self.url + path, body, headers)) as reply:
            return reply.read()

    def upload(self, path, name, content):
        return self.post(path, file=FileStorage(io.BytesIO(content), name))
