"""The Demon's page, for students. It holds no data, so it needs no login."""

from typing import Any

import numpy as np
from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from visavis.lab.demon import DemonQuestion, ask_demon
from visavis.validation import check
from visavis.web.services import count_attempt

pages = Blueprint("demon", __name__)


@pages.get("/demon")
def page() -> ResponseReturnValue:
    return render_template("demon.html")


@pages.get("/api/demon")
def solution() -> ResponseReturnValue:
    count_attempt("200 per second")  # A class may share one address.
    solved: dict[str, Any] = vars(ask_demon(check(DemonQuestion, request.args.to_dict())))
    return {name: np.asarray(value).tolist() for name, value in solved.items()}
