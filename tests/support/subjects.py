"""A scripted subject who speaks the runner's protocol, to a test client or a real server."""

import http.client
import json
import re
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from visavis.sessions.records import CODE_ALPHABET, CODE_LENGTH

CONTEXT = {
    **{"input": "mouse", "showings": 1, "resumed": 0, "gap_ms": 500.0, "shown_ms": 900.0},
    "onset_source": "presentation",
    **{"frame_ms": 16.7, "late_frames": 0, "hidden_ms": 0.0, "gap_hidden_ms": 0.0},
    **{"focus_losses": 0, "resizes": 0, "full_screen": 1, "pixel_ratio": 1.0},
    **{"viewport_width": 1366, "viewport_height": 768, "image_px": 496, "shown_px": 496.0},
}


def report(trial, **changes):
    answer = {} if "choice" in changes else {"x": 100.25 + trial % 300, "y": 200.5}
    return {"trial": trial, "rt_ms": 900.5 + trial} | answer | CONTEXT | changes


def new_code():
    return "".join(secrets.choice(CODE_ALPHABET) for _ in range(CODE_LENGTH))


def plan_in(page):
    return json.loads(re.search(r'id="plan">(.*?)</script>', page, re.DOTALL)[1])


@dataclass
class Reply:
    status_code: int
    data: bytes

    @property
    def text(self):
        return self.data.decode()

    @property
    def json(self):
        return json.loads(self.data)


class HttpClient:
    """The part of Flask's test client that a subject needs, over a socket."""

    def __init__(self, url):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)

    def open(self, path, method="GET", data=None, headers=None):
        try:
            self.connection.request(method, path, data, headers or {})
            response = self.connection.getresponse()
            return Reply(response.status, response.read())
        except (OSError, http.client.HTTPException) as error:
            self.connection.close()
            raise ConnectionError from error


class Subject:
    def __init__(self, client, study="small", query=""):
        self.client, self.study, self.query = client, study, query
        self.code, self.tab, self.stored = new_code(), "one", 0

    def call(self, path, body=None):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.code}"}
        return self.client.open(
            f"/api/{path}", method="GET" if body is None else "POST", data=data, headers=headers
        )

    def consent(self):
        self.plan = plan_in(self.client.open(f"/s/{self.study}{self.query}").text)
        return self.call(
            f"start/{self.study}{self.query}", {"code": self.code, "version": self.plan["version"]}
        )

    def open(self):
        return self.call("open", {"tab": self.tab, "study": self.study})

    def start(self):
        for step in (self.consent, self.open):
            reply = step()
            assert reply.status_code == 200, reply.text
        return self

    def send(self, *reports):
        return self.call("answers", {"tab": self.tab, "answers": reports})

    def answer(self, count=1, **changes):
        for _ in range(count):
            reply = self.send(report(self.stored + 1, **changes))
            assert reply.status_code == 200, reply.text
            self.stored = reply.json["stored"]
        return self

    def finish(self, **changes):
        return self.answer(sum(run["trials"] for run in self.plan["runs"]) - self.stored, **changes)
