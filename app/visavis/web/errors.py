"""Failures as replies: a page for people, JSON for the runner."""

import logging

from flask import jsonify, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, InternalServerError

from visavis.errors import Conflict, Forbidden, NotFound, Refused

log = logging.getLogger(__name__)
_STATUSES = {Forbidden: 403, NotFound: 404, Conflict: 409, Refused: 422}


def explain(error: Exception) -> ResponseReturnValue:
    headers = {}
    if isinstance(error, Refused):
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        code, message = error.code, str(error)
    elif isinstance(error, HTTPException):
        status, code, message = error.code or 500, "http", error.description or error.name
        if isinstance(error, CSRFError):
            message = "This form is out of date, and nothing was saved. Go back and send it again."
        elif isinstance(error, InternalServerError):
            code, message = "fault", "The server has a fault. Its log says what went wrong."
        elif status == 413:
            message = f"The request is larger than {request.max_content_length:,} bytes, the limit."
    else:
        log.error("%s", error)
        status, code, message = 503, "unavailable", "The database is not available. Try again."
        headers["Retry-After"] = "2"
    if request.path.startswith("/api/"):
        return jsonify(error=message, code=code), status, headers
    return render_template("error.html", message=message, status=status), status, headers
